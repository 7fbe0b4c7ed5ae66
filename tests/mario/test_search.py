"""Search, the measure of progress that it gives, and the starts that training takes from it."""

import numpy as np
import pytest

from tests.command import warpzone
from tests.mario.playing import Player, machine, make, make_vec, movie_snapshot
from warpzone.demos.store import load_demonstrations
from warpzone.errors import InputError
from warpzone.mario import ram, search
from warpzone.mario import solve as solving
from warpzone.mario.actions import action_buttons
from warpzone.mario.cells import UNKNOWN, cell_of, distance_left, distance_table
from warpzone.mario.course import course_of
from warpzone.mario.guide import guided_levels
from warpzone.mario.movies.fm2 import read_movie
from warpzone.mario.movies.replay import play_movie
from warpzone.mario.solve import solve
from warpzone.mario.starts import start_in

pytestmark = pytest.mark.needs_rom


@pytest.fixture(autouse=True)
def first_win_will_do(monkeypatch):
    monkeypatch.setattr(solving, "_TRIES_PER_CELL", 0)


def test_solve_wins_the_mazes_and_its_demonstrations_replay(tmp_path):
    result = warpzone("solve", "--levels", "4-4,7-4,8-4", "--seed", 1, "--out", tmp_path)
    assert result.status == 0, result.err
    episodes = load_demonstrations(tmp_path).episodes
    assert [one.last_info["world"] for one in episodes] == [4, 7, 8]
    for episode in episodes:
        assert episode.last_info["flag_get"] and episode.source == "search"
        assert episode.replays_in(make(**episode.environment.settings))


def test_a_seed_decides_the_route():
    first, again, other = (solve("1-4", seed=seed)[0].actions.tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.endurance
def test_the_full_games_movie_passes_every_level_with_no_life_lost(tmp_path):
    solve(full_game=True, out=tmp_path / "game.fm2", set={"observation": "ram"})
    levels, lives = {}, set()
    for console in play_movie(make().simulation.machine, read_movie(tmp_path / "game.fm2")):
        memory = console["ram"]
        if ram.in_control(memory):
            levels[ram.level(memory)] = True
            lives.add(int(memory[ram.LIVES]))
    assert list(levels) == list(range(32)) and min(lives) == 2
    assert memory[ram.MODE] == ram.VICTORY


def test_actions_that_cannot_win_are_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(search, "_MOST_TRIES", 200)
    with pytest.raises(InputError, match="no way through 1-1 with these actions"):
        solve("1-1", set={"actions": ["right"]})


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--out", "level.fm2"], "needs --full-game"),
        (["--set", "sticky=0.25"], "takes no sticky"),
        (["--levels", "9-1"], "unknown level"),
    ],
)
def test_bad_arguments_are_refused(words, cause):
    result = warpzone("solve", *words)
    assert result.status == 1 and cause in result.err


def test_an_existing_movie_is_kept(tmp_path):
    (tmp_path / "mine.fm2").write_text("mine")
    assert "exists already" in warpzone("solve", "--full-game", "--out", tmp_path / "mine.fm2").err
    assert (tmp_path / "mine.fm2").read_text() == "mine"


def test_a_distance_is_found_by_its_cell_and_no_other():
    here, there = Player().ram.copy(), Player(movie_snapshot(600)).ram.copy()
    table = distance_table(np.array([cell_of(here), cell_of(there)]), np.array([320, np.inf]))
    assert (distance_left(table, here), distance_left(table, there)) == (320, UNKNOWN)


def test_in_a_maze_only_the_right_corridor_pays():
    start = start_in(machine(), course_of(machine().cartridge), "4-4")
    maze = search.Search(machine(), start, action_buttons("explorer"), 4, 0)
    maze.win(2)

    def pay_from_500_to_900(y, guided):
        there = np.flatnonzero((maze._cells["x"] == 900 // 16) & (maze._cells["y"] == y // 16))
        quickest = there[maze._tallies["steps"][there].argmin()]
        route = maze._routes[quickest, : int(maze._tallies["steps"][quickest])]
        env = make(levels="4-4", actions="explorer", guided=guided, reward={"step": 0})
        env.reset(seed=0)
        steps = [env.step(int(action)) for action in route]
        return sum(reward for _, reward, *_, info in steps if info["x_pos"] > 500)

    upper, lower = 64, 176
    assert pay_from_500_to_900(lower, guided=False) == pytest.approx(2.5, abs=0.2)
    assert pay_from_500_to_900(lower, guided="mazes") < 0.2
    assert pay_from_500_to_900(upper, guided=True) == pytest.approx(2.5, abs=0.3)


def test_only_mazes_that_the_actions_can_win_are_guided():
    levels, explorer = {"1-1", "4-4", "8-4"}, action_buttons("explorer")
    assert guided_levels("mazes", levels, explorer) == {"4-4", "8-4"}
    assert guided_levels("mazes", levels, action_buttons("runner")) == {"4-4"}
    assert guided_levels(True, levels, explorer) == levels


def test_route_starts_cover_the_level_and_are_marked_as_practice():
    info = make_vec(64, levels="4-4", actions="explorer", route_starts=1).reset(seed=0)[1]
    assert info["practice"].all() and info["x_pos"].min() < 500 and info["x_pos"].max() > 2200


def test_drills_in_a_maze_start_on_footholds_a_little_further_on():
    settings = {"actions": "explorer", "guided": True, "drills": 0.999, "footholds": 1}
    env = make_vec(64, levels="4-4", patience=1, **settings)
    env.reset(seed=0)
    games, table = env.simulation.states, env.simulation._guide.distances
    games["has_cleared"] = 1
    at_start = distance_left(table, games["console"]["ram"][0])
    info = env.step(np.zeros(64, int))[4]
    assert info["practice"].all() and len(set(info["y_pos"])) > 1
    gains = [at_start - distance_left(table, memory) for memory in games["console"]["ram"]]
    assert 0 < min(gains) < 250 < max(gains) <= 500
    assert not games["console"]["ram"][:, ram.FLIGHT].any()


def test_varied_lives_have_every_power_and_the_checkpoint():
    env = make_vec(64, levels="1-1", actions="runner", variety=1)
    info = env.reset(seed=0)[1]
    assert set(info["status"]) == {"small", "tall", "fireball"}
    assert set(info["x_pos"]) == {40, 1320} and set(info["time"]) == {400}
    assert len(set(info["score"])) > 60 and info["practice"].all()


def test_running_out_of_patience_can_cost():
    player = Player(patience=2, reward={"stall": -3, "step": 0})
    player.press(0, steps=2)
    assert player.rewards == [0, -3] and player.last.truncated
