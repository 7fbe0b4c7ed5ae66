"""The Gymnasium contract, starts, observations and settings."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tests.mario.playing import RUN, Player, make, make_vec
from tests.nes.programs import ines
from warpzone.errors import InputError
from warpzone.mario import ram
from warpzone.mario.actions import ACTION_SETS, action_buttons
from warpzone.mario.levels import LEVELS, parse_levels
from warpzone.nes.buttons import Button

RIGHT = 1  # in the default action set
# Each level's map, by the game's own table of areas: its type times 32, plus its number.
AREAS = [
    *(37, 64, 38, 96, 40, 1, 39, 98, 36, 53, 32, 99, 34, 65, 44, 97),
    *(42, 49, 38, 98, 46, 35, 45, 96, 51, 1, 39, 100, 48, 50, 33, 101),
]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"observation": "rgb", "render_mode": "rgb_array"},
        {"observation": "ram", "full_game": True},
        {"levels": "all", "sticky": 0.25, "noop_max": 30, "practice": 0.5, "size": 42},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("error")
def test_check_env(settings):
    check_env(make(**settings))


@pytest.mark.parametrize(
    "settings",
    [{"levels": "all", "noop_max": 30, "practice": 0.5, "patience": 20}, {"full_game": True}],
    ids=str,
)
def test_vector_equals_single_across_episode_ends(settings):
    settings = settings | {"sticky": 0.25, "actions": "right_only"}
    vector, singles = make_vec(3, **settings), [make(**settings) for _ in range(3)]
    obs, _ = vector.reset(seed=5)
    assert np.array_equal(obs, [env.reset(seed=5 + i)[0] for i, env in enumerate(singles)])
    endings = 0
    for actions in np.random.default_rng(0).integers(5, size=(800, 3)):
        obs, rewards, terminated, truncated, infos = vector.step(actions)
        for i, env in enumerate(singles):
            one, *results, info = env.step(actions[i])
            assert results == [rewards[i], terminated[i], truncated[i]]
            if terminated[i] or truncated[i]:
                endings += 1
                assert np.array_equal(one, infos["final_obs"][i])
                assert info == {name: infos["final_info"][name][i] for name in info}
                one, info = env.reset()
            assert np.array_equal(one, obs[i])
            assert info == {name: infos[name][i] for name in info}
    assert endings >= 2


@pytest.mark.parametrize(("level", "area"), list(zip(LEVELS, AREAS, strict=True)))
def test_each_level_starts_small_at_its_beginning(level, area):
    player = Player(levels=level)
    info = player.info
    assert (f"{info['world']}-{info['stage']}", ram.area(player.ram)) == (level, area)
    assert (info["x_pos"], info["status"], info["score"], info["life"]) == (40, "small", 0, 2)
    assert info["time"] in (300, 400)
    player.press(0, steps=8)  # longer than the usual idle start
    player.press(RUN, steps=4)
    assert not player.ended and player.info["x_pos"] > 40


def test_episodes_draw_from_the_given_levels():
    _, info = make_vec(40, levels="1-2, 4-1").reset(seed=0)
    assert set(zip(info["world"], info["stage"], strict=True)) == {(1, 2), (4, 1)}


def test_idle_starts_cover_their_whole_range():
    env = make_vec(300, noop_max=30, observation="ram")
    env.reset(seed=0)
    idle = env.simulation.states["console"]["frame"] - Player().console["frame"]
    assert set(idle) == set(range(31))


@pytest.mark.parametrize("sticky", [0, 0.25])
def test_each_frame_keeps_the_previous_buttons_by_chance(sticky):
    env = make_vec(400, sticky=sticky, frame_skip=2, observation="ram")
    env.reset(seed=0)
    env.step(np.full(400, RIGHT))
    games = env.simulation.states
    frame = games["console"]["frame"][0]
    stuck = (games["button_log"][:, frame - 2 : frame] == 0).mean(axis=0)
    assert stuck == pytest.approx([sticky, sticky**2], rel=0.4)


def test_practice_starts_shortly_before_a_failure():
    env = make(practice=0.999)
    env.reset(seed=0)
    while not (step := env.step(RIGHT))[2]:
        assert not step[4]["practice"]
    _, info = env.reset()
    assert info["practice"] and 40 < info["x_pos"] < step[4]["x_pos"] - 64
    while not env.step(RIGHT)[2]:
        pass
    _, info = env.reset(seed=0)
    assert (info["practice"], info["x_pos"]) == (False, 40)


def test_drills_begin_after_a_clear_and_repeat_the_last_failure_briefly():
    env = make(drills=0.999)
    env.reset(seed=0)
    while not (step := env.step(RIGHT))[2]:
        pass
    assert not env.reset()[1]["practice"]
    env.unwrapped.simulation.states["console"]["ram"][0, ram.MODE] = ram.VICTORY
    assert env.step(0)[4]["flag_get"]
    for _ in range(2):
        _, info = env.reset()
        assert info["practice"] and 40 < info["x_pos"] < step[4]["x_pos"] - 64
        env.unwrapped.simulation.states["console"]["ram"][0, 0x079F] = 20  # a star
        env.unwrapped.simulation.states["console"]["ram"][0, ram.X_SPEED] = 0
        assert [env.step(0)[2:4] for _ in range(45)] == [(False, False)] * 45
        assert any(env.step(RIGHT)[3] for _ in range(3))


def test_focus_goes_back_to_the_level_of_the_last_failure():
    env = make(levels="all", focus=0.999, patience=1)
    level = env.reset(seed=0)[1]
    for _ in range(8):
        while not env.step(0)[3]:
            pass
        info = env.reset()[1]
        assert (info["world"], info["stage"]) == (level["world"], level["stage"])
        assert not info["practice"]


def test_tinted_frames_are_grey_then_marios_own_colours_then_warmth():
    tinted, grey = (Player(observation=kind, frame_stack=2) for kind in ("tinted", "grey"))
    for player in (tinted, grey):
        player.press(RUN, steps=8)
    assert np.array_equal(tinted.last.obs[::3], grey.last.obs)
    _, mario, warmth = tinted.last.obs[3:]
    rows, columns = np.nonzero(mario)
    left = tinted.info["x_pos"] - ram.screen_left(tinted.ram)
    assert abs(columns * 256 / 84 - left - 4).max() < 10
    assert abs(rows * 240 / 84 - 200).max() < 12
    assert warmth[30, 2] == (255 + 0x5C - 0xFC) // 2  # the sky
    with pytest.raises(InputError, match="frame_stack of 1 or 2"):
        make(observation="tinted")


def test_the_stack_holds_the_last_frames_oldest_first():
    stacked, plain = Player(frame_stack=3), Player(frame_stack=1)
    for player in (stacked, plain):
        player.press(RUN, steps=10)
    frames = [plain.steps[0].obs[0]] * 2 + [step.obs[0] for step in plain.steps]
    for index, step in enumerate(stacked.steps):
        assert np.array_equal(step.obs, frames[index : index + 3])


def test_each_kind_of_observation_shows_the_same_game():
    players = [Player(observation=kind) for kind in ("grey", "rgb", "ram")]
    for player in players:
        player.press(RUN, steps=20)
    grey, rgb, memory = (player.last.obs for player in players)
    assert np.array_equal(memory, players[0].ram)
    assert grey[-1].mean() == pytest.approx((rgb @ [0.299, 0.587, 0.114]).mean(), abs=0.6)


def test_show_actions_marks_the_chosen_buttons():
    player = Player(show_actions=True)
    player.press(Button.A | Button.RIGHT)
    before, now = player.last.obs[-2:, 0, 5::11] // 255
    assert (before.tolist(), now.tolist()) == ([0] * 8, [1, 0, 0, 0, 0, 0, 0, 1])


@pytest.mark.parametrize("observation", ["grey", "rgb", "ram"])
def test_what_a_step_returns_is_the_callers_to_keep(observation):
    env = make_vec(2, observation=observation)
    env.reset(seed=0)
    *arrays, info = env.step(np.full(2, RIGHT))
    kept = [*arrays, *info.values()]
    copies = [array.copy() for array in kept]
    for _ in range(100):
        env.step(np.full(2, RIGHT))
    assert all(map(np.array_equal, kept, copies))


def test_the_background_is_right_after_many_resets():
    fresh = {level: make(levels=level).reset()[0] for level in LEVELS}
    env = make(levels="all")
    env.reset(seed=0)
    for _ in range(300):
        for _ in range(20):
            env.step(RIGHT)
        obs, info = env.reset()
        assert np.array_equal(obs, fresh[f"{info['world']}-{info['stage']}"])


def test_action_sets():
    sizes = {name: len(set(action_buttons(name))) for name in ACTION_SETS}
    assert sizes == {
        "right_only": 5,
        "simple": 7,
        "complex": 12,
        "paper": 15,
        "runner": 4,
        "jumper": 5,
        "explorer": 7,
    }
    assert action_buttons(["NOOP", "right + a", ["left", "B"]]) == [0, 0x81, 0x42]


def test_naming_levels():
    assert parse_levels(["4-2,1-1", "4-2"]) == ["4-2", "1-1"]
    assert len(parse_levels("ALL")) == 32


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"levels": "9-1"}, "unknown level '9-1'"),
        ({"levels": []}, "unknown level"),
        ({"level": "1-1"}, "did you mean 'levels'"),
        ({"actions": "all"}, "unknown action set"),
        ({"actions": ["start"]}, "unknown button"),
        ({"reward": "fun"}, "unknown reward"),
        ({"sticky": 1}, "sticky"),
        ({"frame_stack": 9}, "frame_stack"),
        ({"rom": "absent.nes"}, "cannot read the ROM absent.nes"),
    ],
)
def test_bad_settings_are_named(settings, reason):
    with pytest.raises(InputError, match=reason):
        gym.make("warpzone/Mario-v0", **settings)


def test_another_game_in_the_rom_variable_is_refused(tmp_path, monkeypatch):
    (tmp_path / "other.nes").write_bytes(ines(bytes(0x8000)))
    monkeypatch.setenv("WARPZONE_ROM", str(tmp_path / "other.nes"))
    with pytest.raises(InputError, match=r"other\.nes is not Super Mario Bros"):
        gym.make("warpzone/Mario-v0")
