import numpy as np
import pytest

from tests.nes.programs import NMI, machine_with, run, store
from warpzone.nes import ppu
from warpzone.nes.colours import GREYS, RGB
from warpzone.nes.picture import draw_small

ALL_ON = 0x1E
# Thirty-two different colours, so that a pixel tells which palette entry drew it.
PALETTE = np.array([*range(0x01, 0x0D), *range(0x11, 0x1D), *range(0x21, 0x29)])
# Wait until sprite 0's flag is clear and then set, and scroll 4 pixels.
SPLIT = store(0x2005, 0, 0) + "2c0220 70fb 2c0220 50fb" + store(0x2005, 4, 0) + "40"


def scene(tiles=(), sprites=(), ctrl=0, mask=ALL_ON, scroll=(0, 0), nmi="40"):
    """`tiles` maps places in the nametables to bytes. A sprite is (x, y, tile, attributes)."""
    code = store(0x2000, ctrl | 0x80) + store(0x2001, mask) + store(0x2005, *scroll)
    machine = machine_with(code, {NMI: nmi})
    console = machine.power_on()
    console["palette"], console["oam"] = PALETTE, 0xFF
    for place, byte in dict(tiles).items():
        console["nametables"][place] = byte
    for index, (x, y, tile, attributes) in enumerate(sprites):
        console["oam"][4 * index : 4 * index + 4] = y - 1, tile, attributes, x
    return machine, run(machine, 4, console=console)


def entries(**settings):
    """The palette entry of each pixel, as [y, x]."""
    machine, console = scene(**settings)
    return (machine.picture(console)[:, :, None] == RGB[PALETTE]).all(axis=3).argmax(axis=2)


def lit(**settings):
    """The (x, y) of each pixel that is not the backdrop."""
    return [(x, y) for y, x in np.argwhere(entries(**settings)).tolist()]


def test_attributes_colour_squares_of_four_tiles():
    picture = entries(tiles={0: 1, 2: 1, 64: 2, 66: 2, 0x3C0: 0b11_10_01_00})
    assert picture[0:17:16, 0:17:16].tolist() == [[1, 5], [10, 14]]
    assert np.count_nonzero(picture) == 4 * 64


@pytest.mark.parametrize(
    ("place", "ctrl", "scroll", "pixel"),
    [
        (33, 0, (0, 0), (8, 8)),
        (33, 0, (3, 5), (5, 3)),
        (0x400, 0, (3, 0), (253, 0)),
        (0x400, 1, (0, 0), (0, 0)),
        (0, 1, (3, 0), (253, 0)),
        (0, 0, (0, 5), (0, 235)),
    ],
)
def test_scrolling(place, ctrl, scroll, pixel):
    assert lit(tiles={place: 3}, ctrl=ctrl, scroll=scroll) == [pixel]


def test_sprite_zero_splits_the_scroll_below_its_line():
    tiles = {row * 32 + 2: 1 for row in range(30)}
    picture = entries(tiles=tiles, sprites=[(18, 100, 3, 0)], nmi=SPLIT)
    assert (picture > 0).argmax(axis=1).tolist() == [16] * 101 + [12] * 139


@pytest.mark.parametrize(
    ("sprite", "mask", "hits"),
    [
        ((7, 7, 3, 0), ALL_ON, True),
        ((7, 7, 3, ppu.BEHIND), ALL_ON, True),
        ((8, 7, 3, 0), ALL_ON, False),
        ((7, 7, 3, ppu.FLIP_ACROSS), ALL_ON, False),
        ((7, 7, 3, 0), ALL_ON & ~ppu.SPRITES_AT_LEFT, False),
        ((7, 7, 3, 0), ALL_ON & ~ppu.BACKGROUND_ON, False),
        ((254, 7, 3, 0), ALL_ON, True),
        ((255, 7, 3, 0), ALL_ON, False),
    ],
)
def test_sprite_zero_hits_only_where_both_are_opaque(sprite, mask, hits):
    _, console = scene(tiles={0: 1, 31: 1}, sprites=[sprite], mask=mask)
    assert bool(console["status"] & ppu.SPRITE_ZERO_HIT) == hits


@pytest.mark.parametrize(
    ("flip", "pixel"), [(0, (20, 30)), (0x40, (27, 30)), (0x80, (20, 37)), (0xC0, (27, 37))]
)
def test_sprites_flip(flip, pixel):
    assert lit(sprites=[(20, 30, 3, flip)]) == [pixel]


@pytest.mark.parametrize(("flip", "column"), [(0, [18, 18, 19, 0]), (0x80, [0, 19, 18, 18])])
def test_tall_sprites_are_two_tiles(flip, column):
    picture = entries(sprites=[(20, 30, 2, flip)], ctrl=ppu.TALL_SPRITES)
    assert picture[[30, 37, 38, 45], 20].tolist() == column


def test_each_layer_can_use_the_upper_tiles():
    machine, console = scene(sprites=[(20, 30, 3, 0)], ctrl=ppu.HIGH_SPRITE_TILES)
    assert (machine.picture(console) == RGB[PALETTE[0]]).all()
    assert lit(tiles={0: 3}, sprites=[(20, 30, 3, 0)], ctrl=ppu.HIGH_BACKGROUND_TILES) == [(20, 30)]


def test_the_first_sprite_wins_a_pixel():
    picture = entries(sprites=[(20, 30, 3, 0), (20, 30, 1, 1)])
    assert picture[30, 20:22].tolist() == [19, 21]


def test_a_sprite_behind_the_background_also_hides_later_sprites():
    picture = entries(tiles={33: 2}, sprites=[(12, 8, 1, ppu.BEHIND), (10, 8, 1, 1)])
    assert picture[8, 8:21].tolist() == [2, 2, 21, 21, 2, 2, 2, 2, 17, 17, 17, 17, 0]


def test_a_line_shows_only_eight_sprites():
    sprites = [(10 * index, 30, 3, 0) for index in range(8)] + [(100, 34, 1, 0)]
    assert np.flatnonzero(entries(sprites=sprites)[:, 100]).tolist() == [38, 39, 40, 41]


def test_sprites_do_not_wrap_at_the_edges():
    assert lit(sprites=[(255, 239, 1, 0), (255, 9, 3, ppu.FLIP_ACROSS)]) == [(255, 239)]


@pytest.mark.parametrize(
    ("mask", "background", "sprite"),
    [(0x1E, 8, 8), (0x1C, 4, 8), (0x1A, 8, 4), (0x16, 0, 8), (0x0E, 8, 0)],
)
def test_the_mask_hides_layers_and_their_left_edges(mask, background, sprite):
    picture = entries(tiles={1: 1}, sprites=[(4, 30, 1, 0)], mask=mask, scroll=(4, 0))
    assert np.count_nonzero(picture[[0, 30]], axis=1).tolist() == [background, sprite]


@pytest.mark.parametrize("size", [84, 42])
@pytest.mark.parametrize("seed", range(3))
def test_grey_is_an_area_resize_of_the_colour_frame(size, seed):
    rng = np.random.default_rng(seed)
    machine = machine_with(store(0x2001, ALL_ON) + store(0x2005, 37, 11), tiles=rng.bytes(4096))
    console = run(machine, 3)
    for name in ("nametables", "oam", "palette"):
        console[name] = rng.integers(256, size=console[name].shape)
    grey = np.empty((size, size), np.uint8)
    draw_small(console, machine.board, GREYS, grey)

    exact = machine.picture(console) @ [0.299, 0.587, 0.114]
    for _ in range(2):
        exact = exact.repeat(size, axis=0).reshape(size, len(exact), -1).mean(axis=1).T
    assert exact.std() > 5
    assert np.abs(grey - exact).max() < 1.25
