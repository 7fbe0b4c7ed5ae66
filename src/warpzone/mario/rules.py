"""Episodes of Mario: steps, cut-scenes, progress, endings and rewards."""

import numpy as np

from warpzone.jit.intrinsics import copy_bytes
from warpzone.jit.kernels import Record, kernel, random_unit
from warpzone.mario import ram
from warpzone.mario.cells import UNKNOWN, distance_left
from warpzone.mario.course import COURSE, install, own_distances
from warpzone.mario.settings import MAX_FRAME_STACK, Reward
from warpzone.nes.console import run_frame
from warpzone.nes.state import CONSOLE

# What a step led to
NOTHING, CLEARED, DIED, WARPED, STALLED, DRILLED = range(6)

BUTTON_LOG_FRAMES = 4096
_LONGEST_CUT_SCENE = 4000
_LONGEST_STRIDE = 16  # pixels in a frame; any more is a pipe or a maze loop moving Mario
_LONGEST_GAIN = 64  # pixels in a step; any more is a pipe
_LAST_LEVEL = 31
_SAVES, _FRAMES_BETWEEN_SAVES = 3, 32

RULES = np.dtype(
    [
        *[(name, np.float64) for name in ("sticky", "practice", "drills")],
        *[(name, np.float64) for name in ("focus", "route_starts", "footholds", "variety")],
        *[(name, np.int64) for name in ("frame_skip", "noop_max", "patience", "full_game")],
        ("is_guided", np.uint8, 32),  # by level
        ("swaps_courses", np.int64),  # if not, every game has the cartridge's own
        ("reward", [(name, np.float64) for name in Reward.model_fields]),
    ],
    align=True,
)

GAME = np.dtype(
    [
        ("console", CONSOLE),
        ("rng", np.uint64),
        ("level", np.int64),
        ("levels_cleared", np.int64),
        ("outcome", np.int64),
        ("practising", np.int64),
        ("x", np.int64),
        ("steps_without_gain", np.int64),
        ("furthest", np.int32, ram.AREAS),
        ("newest_frame", np.int64),
        ("frames_to_next_save", np.int64),
        ("drill_frames_left", np.int64),
        ("has_cleared", np.int64),
        ("has_failed", np.int64),
        ("weak_spot", CONSOLE),  # shortly before the last failure outside a drill
        ("saves", CONSOLE, _SAVES),  # recent moments to practise from, oldest first
        ("button_log", np.uint8, BUTTON_LOG_FRAMES),  # a ring, by frame number
        ("frames", np.uint8, MAX_FRAME_STACK * 84 * 84),  # a ring of grey frames
        ("nearest", np.int64),  # the least distance left in this life, when guided
        ("last_screen_left", np.int64),  # as they were a step ago
        ("last_sprites", np.uint8, 256),
        ("course", COURSE),
        ("weak_course", COURSE),  # that of `weak_spot`
        ("steps_played", np.int64),  # since the seed
    ],
    align=True,
)


@kernel
def enter_course(game: Record, board: Record, rules: Record, course: Record) -> None:
    game.course = course
    if rules.swaps_courses:
        install(course, board)


@kernel
def begin_episode(game: Record, board: Record, rules: Record, start: Record, idle: bool) -> None:
    game.console = start
    for _ in range(int(random_unit(game) * (rules.noop_max + 1)) if idle else 0):
        _play_frame(game, board, 0)
    _skip_cut_scene(game, board, False)
    game.levels_cleared = 0
    game.practising = game.drill_frames_left = 0
    _begin_life(game)
    game.outcome = NOTHING


@kernel
def _begin_life(game: Record) -> None:
    game.level = ram.level(game.console.ram)
    game.x = ram.x_position(game.console.ram)
    game.furthest[:] = 0
    game.nearest = UNKNOWN
    _keep_sprites(game)
    game.steps_without_gain = 0
    game.frames_to_next_save = _FRAMES_BETWEEN_SAVES
    for slot in range(_SAVES):
        game.saves[slot] = game.console


@kernel
def play_step(
    game: Record, board: Record, rules: Record, distances: np.ndarray, buttons: int
) -> tuple[float, bool]:
    """Returns the reward and whether the episode is over for good. Sets `game.outcome`.

    `distances` are the guide's, which measure progress in the guided levels.
    """
    memory = game.console.ram
    _keep_sprites(game)
    score_before = ram.score(memory)
    gain, outcome = 0, NOTHING
    for _ in range(rules.frame_skip):
        sticks = random_unit(game) < rules.sticky
        _play_frame(game, board, np.int64(game.console.buttons) if sticks else buttons)
        gain += _new_ground(game)
        if not ram.in_control(memory):
            outcome = _skip_cut_scene(game, board, True)
            game.x = ram.x_position(memory)
            break
    own = own_distances(game.course, distances)
    if len(own) > 0 if game.course.key else rules.is_guided[game.level & 31] > 0:
        gain = _way_gained(game, own) if outcome == NOTHING else 0

    game.levels_cleared += outcome == CLEARED
    over = outcome != NOTHING
    if over and rules.full_game and not (outcome == CLEARED and game.level == _LAST_LEVEL):
        # With A still held, the first jump of the new level or life would be ignored.
        game.console.buttons = 0
        _skip_cut_scene(game, board, False)
        over = not ram.in_control(memory)
        _begin_life(game)

    game.steps_without_gain = 0 if gain else game.steps_without_gain + 1
    if outcome == NOTHING and 0 < rules.patience <= game.steps_without_gain:
        outcome = STALLED
    # A drill ends only on new ground, or standing still until its end would cost nothing.
    if outcome == NOTHING and gain and 0 < game.drill_frames_left <= rules.frame_skip:
        outcome = DRILLED
    elif game.drill_frames_left > rules.frame_skip:
        game.drill_frames_left -= rules.frame_skip
    if gain and outcome == NOTHING and rules.practice + rules.drills > 0:
        _keep_recent_saves(game, rules.frame_skip)
    game.outcome = outcome

    pay = rules.reward
    reward = (
        pay.step + pay.distance * gain / 16 + pay.score * (ram.score(memory) - score_before) / 100
    )
    if outcome == CLEARED:
        reward += pay.clear
    elif outcome == DIED or (outcome == WARPED and over):
        reward += pay.death
    elif outcome == STALLED:
        reward += pay.stall
    return reward, over


@kernel
def _play_frame(game: Record, board: Record, buttons: int) -> None:
    game.button_log[game.console.frame % BUTTON_LOG_FRAMES] = buttons
    run_frame(game.console, board, buttons)


@kernel
def _new_ground(game: Record) -> int:
    """Pixels just gained beyond the furthest point on this map, so no ground pays twice."""
    memory = game.console.ram
    before, game.x = game.x, ram.x_position(memory)
    if not 0 < game.x - before <= _LONGEST_STRIDE:
        return 0
    area = ram.area(memory)
    gain = max(0, game.x - max(before, game.furthest[area]))
    game.furthest[area] = max(game.furthest[area], game.x)
    return gain


@kernel
def _way_gained(game: Record, distances: np.ndarray) -> int:
    """Pixels just gained on the way to the end. A wrong turn in a maze gains none."""
    before = game.nearest
    game.nearest = min(before, distance_left(distances, game.console.ram))
    return min(before - game.nearest, _LONGEST_GAIN) if before < UNKNOWN else 0


@kernel
def _keep_sprites(game: Record) -> None:
    game.last_screen_left = ram.screen_left(game.console.ram)
    copy_bytes(game.console.ram[ram.SPRITES :], game.last_sprites[:])


@kernel
def _skip_cut_scene(game: Record, board: Record, stop_at_outcome: bool) -> int:
    """Play on, with the buttons as they are, until the player has control or the game is lost."""
    memory = game.console.ram
    for _ in range(_LONGEST_CUT_SCENE):
        if stop_at_outcome:
            if ram.has_cleared(memory):
                return CLEARED
            if ram.has_died(memory):
                return DIED
            if ram.level(memory) != game.level:
                return WARPED
        if ram.in_control(memory):
            return NOTHING
        if memory[ram.MODE] == ram.GAME_OVER:
            break
        _play_frame(game, board, np.int64(game.console.buttons))
    return DIED


@kernel
def _keep_recent_saves(game: Record, frames: int) -> None:
    game.frames_to_next_save -= frames
    if game.frames_to_next_save <= 0:
        game.frames_to_next_save = _FRAMES_BETWEEN_SAVES
        for slot in range(_SAVES - 1):
            game.saves[slot] = game.saves[slot + 1]
        game.saves[_SAVES - 1] = game.console
