"""Playing levels that are not in the ROM."""

import copy
import random
from dataclasses import replace

import numpy as np
import pytest

import warpzone
from tests.command import warpzone as command
from tests.mario.drawn import SHORT, WITH_A_PLANT, written, wrong_tiles
from tests.mario.fceux import play_in_fceux
from tests.mario.playing import RUN, Player, machine, make, make_vec
from tests.outside import rom_path, shared_file
from warpzone.envs.registry import game_of
from warpzone.errors import InputError
from warpzone.mario import ram, search
from warpzone.mario.actions import action_buttons
from warpzone.mario.courses import supply
from warpzone.mario.courses.catalogue import start_named
from warpzone.mario.courses.generator import generate
from warpzone.mario.courses.level import Level, Look
from warpzone.mario.courses.text import read_level
from warpzone.mario.movies.exporting import episode_to_movie
from warpzone.mario.movies.fm2 import Movie
from warpzone.mario.movies.replay import play_movie
from warpzone.mario.rom import read_lost_levels, read_rom, timing_of
from warpzone.mario.settings import MARIO
from warpzone.mario.snapshot import Snapshot
from warpzone.mario.starts import level_start
from warpzone.nes.buttons import Button
from warpzone.nes.cartridge import NTSC, PAL_FCEUX
from warpzone.nes.console import Machine

pytestmark = pytest.mark.needs_rom
ENEMY_IDS, ENEMY_FLAGS, ENEMY_Y, PLANT = 0x16, 0x0F, 0xCF, 0x0D
EXPLORER = action_buttons("explorer")
CORPUS = ["1-1", "1-2", "1-3", "3-1", "3-3", "4-1", "5-1", "5-3", "6-2", "6-3", "7-1", "8-1"]


def route_through(name):
    start = start_named(machine(), str(name), (0, 1))
    return search.Search(machine(), start, EXPLORER, 4, 0).win(0)


@pytest.mark.parametrize("name", CORPUS)
def test_the_corpus_has_its_tiles_in_place_and_is_won(name):
    file = shared_file(f"vglc/mario-{name}.txt")
    assert wrong_tiles(read_level(file)) == []
    assert len(route_through(file)) > 300


def test_generated_levels_have_their_tiles_in_place_and_are_won(length):
    for number in range(length(8, 200)):
        assert wrong_tiles(generate(number, (0, 1))[0]) == [], number
        assert len(route_through(f"generated-{number}")) > 100


@pytest.mark.parametrize("area", ["overworld", "underground", "castle", "water"])
def test_random_grids_are_drawn_exactly_or_refused(area, length):
    rng, drawn = random.Random(0), 0
    while drawn < length(8, 300):
        columns = [list("-" * 13 + "X") for _ in range(90)]
        for _ in range(rng.randrange(25)):
            x, y, symbol = rng.randrange(5, 90), rng.randrange(2, 14), rng.choice("XXXSS--oQ?hC*LU")
            width, height = rng.choice([(1, 1), (1, 12), (3, 3), (20, 1), (40, 1)])
            for cells in columns[x : x + rng.randint(1, width)]:
                cells[y : y + height] = symbol * len(cells[y : y + height])
        try:
            wrong = wrong_tiles(Level(tuple(map("".join, columns)), Look(area=area)))
        except InputError:
            continue
        assert wrong == []
        drawn += 1


@pytest.mark.parametrize(("text", "has_plant"), [(SHORT, False), (WITH_A_PLANT, True)])
def test_pipes_have_plants_if_one_is_drawn(text, has_plant, tmp_path):
    player = Player(levels=written(tmp_path, text))
    assert (player.info["x_pos"], player.info["time"]) == (40, 400)
    player.glide(400, 100)
    alive = player.ram[ENEMY_IDS:][:5][player.ram[ENEMY_FLAGS:][:5] > 0]
    assert sorted(alive) == [6, PLANT][: 1 + has_plant]


@pytest.mark.parametrize(
    ("symbols", "ids", "y"),
    [
        ("Egkrz", [6, 6, 0, 3, 2], 184),  # with their feet on the ground
        ("faG", [0x1B, 0x1D, 0x1F], 196),  # about the middle of their block
        ("~_", [0x29, 0x28], 192),
        ("KRWlpscd|^v", [0x0E, 0x0F, 0x10, 0x11, 0x0C, 7, 0x0A, 0x0B, 0x25, 0x26, 0x27], None),
        ("H%&w", [5, 0x14, 8, 0x15], None),
    ],
)
def test_each_symbol_brings_its_thing(symbols, ids, y, tmp_path):
    for symbol, expected in zip(symbols, ids, strict=True):
        env = make(levels=written(tmp_path, f"{symbol:->18}\n{'X' * 40}"), observation="ram")
        env.reset(seed=0)
        memories = (env.step(0)[0] for _ in range(60))
        memory = next(memory for memory in memories if memory[ENEMY_FLAGS:][:5].any())
        slot = (memory[ENEMY_FLAGS:][:5] == 1).argmax()
        assert memory[ENEMY_IDS + slot] == expected
        assert y is None or memory[ENEMY_Y + slot] == y


def test_each_copy_holds_its_own_level_and_plays_as_it_does_alone(tmp_path):
    levels = ["1-2", written(tmp_path), "lost-1-1", "generated"]
    settings = {"levels": levels, "observation": "ram", "sticky": 0.25, "practice": 0.5}
    many, alone = make_vec(12, **settings), [make(**settings) for _ in range(12)]
    many.simulation._boards = many.simulation._boards.repeat(5)  # as on five threads
    many.reset(seed=0)
    for index, env in enumerate(alone):
        env.reset(seed=index)
    seen, endings = set(), 0
    for actions in np.random.default_rng(0).choice([3, 3, 4], (150, 12)):
        obs = many.step(actions)[0]
        for index, env in enumerate(alone):
            own, _, terminated, *_ = env.step(actions[index])
            endings += terminated
            assert (obs[index] == (env.reset()[0] if terminated else own)).all()
            seen.add(env.simulation.level(0))
    assert endings > 12 and {"1-2", "mine", "lost-1-1"} < seen
    assert machine().board["prg"].tobytes() == machine().cartridge.prg


def test_a_real_level_plays_the_same_beside_others(tmp_path):
    plain, mixed = Player(levels="4-1"), make(levels=written(tmp_path), actions=[["right", "B"]])
    start = plain.env.snapshot()
    mixed.reset(seed=0)
    mixed.reset(options={"snapshot": start})
    while not plain.ended:
        plain.press(RUN)
        mixed.step(0)
    assert plain.info["x_pos"] > 300 and mixed.snapshot().console == plain.console


def test_the_supply_moves_on_unless_it_is_limited():
    def numbers(steps_played, **settings):
        env = make_vec(16, levels="generated", observation="ram", **settings)
        env.reset(seed=0)
        env.states["steps_played"] = steps_played
        env.reset()
        return {int(env.simulation.level(n).removeprefix("generated-")) for n in range(16)}

    assert len(numbers(0)) == 16 and min(numbers(0)) > supply.WINDOW
    assert max(numbers(1)) < supply.WINDOW <= 1000 <= min(numbers(1000 * supply.STEPS_PER_LEVEL))
    assert numbers(10**6, generated_levels=3, first_generated=10) == {10, 11, 12}
    (place,) = game_of(MARIO).places({"levels": "generated", "generated_levels": 3}, {}).values()
    assert place["first_generated"] > supply.UNLIMITED and place["generated_levels"] == 0


def test_a_copied_environment_goes_on_alike():
    env = make(levels="generated-3", observation="ram")
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    assert all((env.step(3)[0] == twin.step(3)[0]).all() for _ in range(50))


def test_each_drawn_level_is_guided_by_its_own_route(tmp_path):
    far = written(tmp_path, "X" * 90, "far.txt")
    settings = {"actions": "explorer", "guided": True, "reward": {"step": 0, "distance": 16}}
    env = make_vec(32, levels=[written(tmp_path), far], route_starts=1, **settings)
    x = env.reset(seed=0)[1]["x_pos"]
    is_far = np.array([env.simulation.level(n) == "far" for n in range(32)])
    assert x[~is_far].max() < 38 * 16 < 60 * 16 < x[is_far].max()
    env.step(np.ones(32, int))
    left = env.states["nearest"] + np.where(is_far, x - 92 * 16, x - 38 * 16)
    assert np.median(abs(left[is_far])) < 100 and np.median(abs(left[~is_far])) < 100


def test_a_snapshot_carries_its_level(tmp_path):
    file = written(tmp_path)
    player = Player(levels=file)
    player.press(RUN, 10)
    player.env.snapshot().save(tmp_path / "here")
    player.press(RUN, 100)
    (tmp_path / "mine.txt").unlink()
    again = Player(snapshots=[tmp_path / "here"])
    again.press(RUN, 100)
    assert again.ended and again.console == player.console
    with pytest.raises(InputError, match="the snapshot is of 'mine', but"):
        Player(Snapshot.load(tmp_path / "here"))
    settings = {"snapshots": [tmp_path / "here"]}
    assert game_of(MARIO).called_for(settings | {"levels": ["1-1", file]}) == {"levels": [file]}
    with pytest.raises(InputError, match="is of 'mine', so give its file in --levels"):
        game_of(MARIO).called_for(settings)


def test_solve_keeps_what_it_wins_and_names_what_it_does_not(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_MOST_TRIES", 600)
    walled = written(tmp_path, "area: castle\n" + ("-" * 20 + "X\n") * 11 + "X" * 30, "walled.txt")
    result = command("solve", "--levels", f"{walled},{written(tmp_path)}", "--out", tmp_path / "d")
    assert "mine  won" in result.out and len(list((tmp_path / "d").iterdir())) == 1
    assert "no way through walled" in result.err and "as far as column 20;" in result.err
    with pytest.raises(InputError, match="mine is not in the ROM, so it makes no movie"):
        episode_to_movie(warpzone.solve(tmp_path / "mine.txt")[0])


def test_a_run_resumes_exactly_from_another_folder_and_knows_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path)
    small = {"num_envs": 4, "validation": None, "rollout_steps": 16, "env.patience": 5}
    options = {"levels": "mine.txt,generated", "set": small | {"ppo.optimiser.rate": 1e-3}}
    whole = warpzone.train("mario-ppo", out="whole", steps=256, **options)
    warpzone.train("mario-ppo", out="halves", steps=128, **options)
    monkeypatch.chdir(tmp_path / "whole")
    halves = warpzone.resume(tmp_path / "halves", steps=256)
    weights = [warpzone.load(tmp_path / run.path).network.state_dict() for run in (whole, halves)]
    assert all(values.equal(weights[1][name]) for name, values in weights[0].items())
    results = warpzone.evaluate(halves, episodes=2, set={"patience": 5})
    assert list(results["levels"]) == ["mine", "generated"]
    written(tmp_path, WITH_A_PLANT)
    with pytest.raises(InputError, match=r"mine\.txt \(env\.levels\) has changed"):
        warpzone.resume(halves, steps=512)


def test_the_lost_levels_start_in_their_own_areas():
    starts = [start_named(machine(), f"lost-{w}-{s}", (0, 1)) for w in "1234" for s in "1234"]
    memories = np.array([start["console"]["ram"] for start in starts])
    assert memories[:, ram.AREA_TYPE].tolist() == [1, 2, 1, 3, 1, 1, 1, 3, 1, 0, 1, 3, 1, 1, 1, 3]
    assert len({ram.area(memory) for memory in memories}) == 16


def test_a_hack_has_its_own_timing_and_its_own_walks_to_pipes():
    cartridge = read_lost_levels()
    assert timing_of(cartridge) == NTSC
    hack = Machine(cartridge, NTSC, recompile=False)
    areas = [level_start(hack, level)["ram"][ram.AREA_IN_WORLD] for level in ("2-3", "3-3")]
    assert areas == [2, 3]
    with pytest.raises(InputError, match="does not start 1-1 as Super Mario Bros"):
        level_start(Machine(replace(cartridge, prg=bytes([2]) * 0x8000), NTSC, False), "1-1")


def patched_rom(folder, level):
    assert command("levels", "export", level, "--out", folder / "level.ips").status == 0
    rom, patch = bytearray(rom_path().read_bytes()), (folder / "level.ips").read_bytes()
    assert patch.startswith(b"PATCH")
    patch = patch[5:]
    while patch != b"EOF":
        offset, size = int.from_bytes(patch[:3]), int.from_bytes(patch[3:5])
        rom[offset : offset + size], patch = patch[5 : 5 + size], patch[5 + size :]
    (folder / "patched.nes").write_bytes(rom)
    return folder / "patched.nes"


def winning_movie(level, md5):
    """From power-on, with the environment's RAM after each step, by frame."""
    env = make(levels=level, actions="explorer", observation="ram")
    env.reset(seed=0)
    game, console = env.simulation.states[0], machine().power_on()
    buttons = np.zeros(game["console"]["frame"], np.uint8).tolist()
    while (console["ram"][ram.MODE], console["ram"][ram.MODE_TASK]) != (ram.TITLE, ram.RUNNING):
        machine().run_frame(console)
    buttons[console["frame"]], memories = Button.START, {}
    for action in route_through(level):
        memory = env.step(action)[0]
        frames = range(len(buttons), game["console"]["frame"])
        buttons += game["button_log"].take(frames, mode="wrap").tolist()
        memories[len(buttons)] = memory
    return Movie(md5, True, np.array(buttons + [0] * 1200, np.uint8)), memories


def test_a_patched_rom_is_a_hack_that_plays_as_the_level_does(tmp_path, caplog):
    level = written(tmp_path, WITH_A_PLANT)
    cartridge = read_rom(patched_rom(tmp_path, level))
    assert "Hacks are untested" in caplog.text and timing_of(cartridge) == PAL_FCEUX
    movie, ours = winning_movie(level, cartridge.md5)
    played = play_movie(Machine(cartridge, PAL_FCEUX, recompile=False), movie)
    theirs = [console["ram"].copy() for console in played]
    assert all((theirs[frame] == memory).all() for frame, memory in ours.items())
    assert theirs[-1][ram.STAGE] == 1


@pytest.mark.endurance
@pytest.mark.parametrize("level", ["generated-0", "generated-1", "generated-2", "generated-6"])
def test_fceux_plays_a_patch_with_the_same_ram(level, tmp_path):
    rom = patched_rom(tmp_path, level)
    movie, ours = winning_movie(level, read_rom(rom).md5)
    theirs, _ = play_in_fceux(tmp_path, movie, "pal-fceux", rom=rom)
    assert [frame for frame, memory in ours.items() if (theirs[frame] != memory).any()] == []
    assert ram.level(theirs[-1]) > 0
