"""What the game keeps where in RAM, and what those bytes mean."""

import numpy as np

from warpzone.jit.kernels import kernel

FRAME_COUNTER = 0x0009
PLAYER_STATE = 0x000E
FLIGHT = 0x001D  # 0 on the ground, 1 jumping or swimming, 2 falling, 3 climbing
FACING = 0x0033  # 1 right, 2 left
X_SPEED, Y_SPEED = 0x0057, 0x009F
X_PAGE, X_IN_PAGE = 0x006D, 0x0086
Y_SCREEN = 0x00B5  # 1 on the screen, 0 above it, 2 and more down a pit
Y_IN_SCREEN, Y_DRAWN = 0x00CE, 0x03B8
SPRITES = 0x0200  # 64 of y, tile, attributes and x
BLOCKS = 0x0500  # two pages of 13 rows of 16 blocks, used in turn
MAZE_CHECKS_PASSED, MAZE_CHECKS = 0x06D9, 0x06DA
FIREBALL_SPRITES = 0x06F1  # where in SPRITES each of Mario's two fireballs is
GRAVITY = 0x0709  # weak while a jump is held
SCREEN_PAGE, SCREEN_X = 0x071A, 0x071C
LOADING_PAGE = 0x0725  # ahead of the screen; a maze checks Mario as this changes
MAZE_CHECK_IS_DUE = 0x0745
IN_CLOUDS = 0x0743  # a bonus area, which Mario leaves by falling
AREA_TYPE, AREA_OF_TYPE = 0x074E, 0x074F
PIPE_AREA, PIPE_PAGE = 0x0750, 0x0751  # where any pipe would lead now
IS_SMALL, POWER = 0x0754, 0x0756
LIVES, STAGE, COINS, WORLD, AREA_IN_WORLD = 0x075A, 0x075C, 0x075E, 0x075F, 0x0760
MODE, MODE_TASK = 0x0770, 0x0772
TIMER_PHASE = 0x077F  # frames until the slow timers tick, up to 17
INJURY_TIMER, STAR_TIMER = 0x079E, 0x079F
RANDOM = 0x07A7  # a shift register of 7 bytes
SCORE_DIGITS, COIN_DIGITS, TIME_DIGITS = 0x07DD, 0x07ED, 0x07F8

# PLAYER_STATE
ON_FLAGPOLE, LEAVING_LEVEL, LOSING_LIFE, CONTROLLED, DYING = 4, 5, 6, 8, 11
# MODE
TITLE, PLAYING, VICTORY, GAME_OVER = 0, 1, 2, 3
# MODE_TASK. Before this one the area is loading, and PLAYER_STATE is stale.
RUNNING = 3

AREAS = 128
BLOCK_ROWS, FIRST_BLOCK_Y = 13, 32
HIDDEN_COIN_BLOCK = 0x5F


@kernel
def x_position(ram: np.ndarray) -> int:
    """A maze's loop can send Mario back to just before the map's first page."""
    return np.int8(ram[X_PAGE]) * 256 + ram[X_IN_PAGE]


@kernel
def y_position(ram: np.ndarray) -> int:
    return 255 - ram[Y_DRAWN] + (255 if ram[Y_SCREEN] == 0 else 0)


@kernel
def y_from_top(ram: np.ndarray) -> int:
    """Of big Mario's head, which is 16 pixels above small Mario's."""
    return (np.int8(ram[Y_SCREEN]) - 1) * 256 + ram[Y_IN_SCREEN]


@kernel
def screen_left(ram: np.ndarray) -> int:
    return np.int8(ram[SCREEN_PAGE]) * 256 + ram[SCREEN_X]


@kernel
def block(ram: np.ndarray, column: int, row: int) -> int:
    """What Mario can touch there, or 0. Only columns on or near the screen are known."""
    return ram[BLOCKS + ((column >> 4 & 1) * BLOCK_ROWS + row) * 16 + (column & 15)]


@kernel
def level(ram: np.ndarray) -> int:
    """0 for 1-1, up to 31 for 8-4."""
    return ram[WORLD] * 4 + ram[STAGE]


@kernel
def area(ram: np.ndarray) -> int:
    """Which map Mario is on, below `AREAS`. A level's pipes and vines lead to others."""
    return (ram[AREA_TYPE] & 3) * 32 + (ram[AREA_OF_TYPE] & 31)


@kernel
def decimal(ram: np.ndarray, address: int, digits: int) -> int:
    number = 0
    for place in range(digits):
        number = number * 10 + ram[address + place]
    return number


@kernel
def score(ram: np.ndarray) -> int:
    return decimal(ram, SCORE_DIGITS, 6) * 10


@kernel
def _state(ram: np.ndarray) -> int:
    return int(ram[PLAYER_STATE]) if ram[MODE] == PLAYING and ram[MODE_TASK] == RUNNING else -1


@kernel
def _below_screen(ram: np.ndarray) -> bool:
    return 2 <= ram[Y_SCREEN] < 0x80


@kernel
def in_control(ram: np.ndarray) -> bool:
    return _state(ram) == CONTROLLED and not _below_screen(ram)


@kernel
def has_cleared(ram: np.ndarray) -> bool:
    return ram[MODE] == VICTORY or ON_FLAGPOLE <= _state(ram) <= LEAVING_LEVEL


@kernel
def has_died(ram: np.ndarray) -> bool:
    state = _state(ram)
    in_pit = state == CONTROLLED and _below_screen(ram) and not ram[IN_CLOUDS]
    return in_pit or state in (DYING, LOSING_LIFE)
