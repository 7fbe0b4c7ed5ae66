"""The picture processor's registers and memory. picture.py draws what they describe."""

from warpzone.jit.kernels import Record, kernel
from warpzone.nes.state import HEIGHT, WIDTH

DOTS_PER_LINE = 341
# $2000
STEP_DOWN, HIGH_SPRITE_TILES, HIGH_BACKGROUND_TILES, TALL_SPRITES, NMI_ON = 4, 8, 16, 32, 128
# $2001
BACKGROUND_AT_LEFT, SPRITES_AT_LEFT, BACKGROUND_ON, SPRITES_ON = 2, 4, 8, 16
# $2002
SPRITE_ZERO_HIT, VBLANK = 64, 128
# A sprite's attributes
BEHIND, FLIP_ACROSS, FLIP_DOWN = 32, 64, 128

_NAMETABLES, _PALETTE = 0x2000, 0x3F00


@kernel
def read_register(console: Record, board: Record, register: int) -> int:
    value = 0
    if register == 2:
        value = console.status
        console.status &= ~VBLANK
        console.second_write = 0
    elif register == 4:
        value = console.oam[console.oam_address]
    elif register == 7:
        address = _advance(console)
        value = console.read_buffer  # all but the palette answer one read late
        if address < _NAMETABLES:
            console.read_buffer = board.chr[address]
        else:
            console.read_buffer = console.nametables[_nametable_index(board, address)]
        if address >= _PALETTE:
            value = console.palette[_palette_index(address)]
    return value


@kernel
def write_register(console: Record, board: Record, register: int, value: int) -> None:
    if register == 0:
        if value & ~console.ctrl & NMI_ON and console.status & VBLANK:
            console.nmi_pending = 1
        console.ctrl = value
        console.next_address = console.next_address & 0x73FF | (value & 3) << 10
    elif register == 1:
        console.mask = value
    elif register == 3:
        console.oam_address = value
    elif register == 4:
        console.oam[console.oam_address] = value
        console.oam_address += 1
    elif register == 5:
        if console.second_write:
            console.next_address = (
                console.next_address & 0x0C1F | (value & 7) << 12 | value >> 3 << 5
            )
        else:
            console.next_address = console.next_address & 0x7FE0 | value >> 3
            console.fine_x = value & 7
        console.second_write ^= 1
    elif register == 6:
        if console.second_write:
            console.next_address = console.next_address & 0x7F00 | value
            console.vram_address = console.next_address
        else:
            console.next_address = console.next_address & 0x00FF | (value & 0x3F) << 8
        console.second_write ^= 1
    elif register == 7:
        address = _advance(console)
        if address >= _PALETTE:
            console.palette[_palette_index(address)] = value & 0x3F
        elif address >= _NAMETABLES:
            console.nametables[_nametable_index(board, address)] = value


@kernel
def _advance(console: Record) -> int:
    address = console.vram_address & 0x3FFF
    console.vram_address += 32 if console.ctrl & STEP_DOWN else 1
    return address


@kernel
def _nametable_index(board: Record, address: int) -> int:
    return (address >> board.nametable_shift & 1) << 10 | address & 0x3FF


@kernel
def _palette_index(address: int) -> int:
    # The sprites' transparent entries are the background's.
    return address & (0x1F if address & 3 else 0x0F)


@kernel
def begin_picture(console: Record) -> None:
    address = console.next_address
    console.scroll_y = (address >> 11 & 1) * HEIGHT + (address >> 5 & 31) * 8 + (address >> 12 & 7)
    record_lines(console, 0)


@kernel
def record_lines(console: Record, first: int) -> None:
    """Note that lines from `first` down are drawn with the registers as they are now."""
    address = console.next_address
    scroll_x = (address >> 10 & 1) * WIDTH + (address & 31) * 8 + console.fine_x
    setting = scroll_x | (console.ctrl & ~(NMI_ON | 7)) << 16 | console.mask << 24
    console.lines[first:] = setting


@kernel
def line_setting(console: Record, line: int) -> tuple[int, int, int]:
    """The scroll across, $2000 and $2001 with which a line was drawn."""
    setting = console.lines[line]
    return setting & 0x1FF, setting >> 16 & 0xFF, setting >> 24 & 0xFF


@kernel
def _background_cell(board: Record, x: int, y: int) -> tuple[int, int, int]:
    """The nametable, row and column at a pixel of the 512 by 480 plane that the screen shows."""
    table = _nametable_index(board, (x >> 8 & 1) << 10 | (y // HEIGHT & 1) << 11)
    return table, y % HEIGHT >> 3 & 31, x >> 3 & 31


@kernel
def background_tile(console: Record, board: Record, ctrl: int, x: int, y: int) -> int:
    table, row, column = _background_cell(board, x, y)
    return console.nametables[table | row << 5 | column] | (
        256 if ctrl & HIGH_BACKGROUND_TILES else 0
    )


@kernel
def background_palette(console: Record, board: Record, x: int, y: int) -> int:
    table, row, column = _background_cell(board, x, y)
    attributes = console.nametables[table | 0x3C0 | row >> 2 << 3 | column >> 2]
    return attributes >> ((row & 2) << 1 | column & 2) & 3


@kernel
def background_entry(console: Record, board: Record, x: int, line: int) -> int:
    """The palette entry of the background at a pixel of the screen; 0 where it is transparent."""
    scroll_x, ctrl, mask = line_setting(console, line)
    if not mask & BACKGROUND_ON or (x < 8 and not mask & BACKGROUND_AT_LEFT):
        return 0
    y = console.scroll_y + line
    tile = background_tile(console, board, ctrl, scroll_x + x, y)
    colour = _tile_pixel(board, tile, y & 7, (scroll_x + x) & 7)
    return background_palette(console, board, scroll_x + x, y) * 4 + colour if colour else 0


@kernel
def _tile_pixel(board: Record, tile: int, row: int, column: int) -> int:
    at = tile * 16 + row
    return board.chr[at] >> (7 - column) & 1 | (board.chr[at + 8] >> (7 - column) & 1) << 1


@kernel
def sprite_height(ctrl: int) -> int:
    return 16 if ctrl & TALL_SPRITES else 8


@kernel
def sprite_row(console: Record, ctrl: int, sprite: int, row: int) -> tuple[int, int]:
    """The tile, and the row in it, that a sprite shows `row` lines below its top."""
    number, attributes = console.oam[sprite * 4 + 1], console.oam[sprite * 4 + 2]
    if attributes & FLIP_DOWN:
        row = sprite_height(ctrl) - 1 - row
    if ctrl & TALL_SPRITES:
        return (number & 1) * 256 + (number & 0xFE) + (row >> 3 & 1), row & 7
    return number + (256 if ctrl & HIGH_SPRITE_TILES else 0), row & 7


@kernel
def sprite_zero_dot(console: Record, board: Record) -> int:
    """The dots from the top of the picture until sprite 0 first meets the background, or -1."""
    top, attributes, left = console.oam[0] + 1, console.oam[2], console.oam[3]
    if not console.mask & SPRITES_ON:
        return -1
    first_x = 0 if console.mask & SPRITES_AT_LEFT else 8
    for line in range(top, min(top + sprite_height(console.ctrl), HEIGHT)):
        tile, row = sprite_row(console, console.ctrl, 0, line - top)
        if not board.planes[tile, 0, row] | board.planes[tile, 1, row]:
            continue
        for x in range(max(left, first_x), min(left + 8, WIDTH - 1)):
            column = (x - left) ^ (7 if attributes & FLIP_ACROSS else 0)
            if _tile_pixel(board, tile, row, column) and background_entry(console, board, x, line):
                return line * DOTS_PER_LINE + x + 1
    return -1
