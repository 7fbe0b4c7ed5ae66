"""No policy that ignores its observation scores on a measure of success."""

import json

import numpy as np
import pytest

import warpzone as package
from tests.command import needs_rom, warpzone
from tests.recordings import KART, MARIO, make_demonstrations
from warpzone.envs.registry import game_of
from warpzone.evaluation.demonstrate import summarise
from warpzone.evaluation.figures import figures_of
from warpzone.kart.layouts import built_in_tracks
from warpzone.kart.pace import scripted_seconds


class Blind:
    """It repeats a list of actions, or with none, draws them at random."""

    def __init__(self, *actions, choices=None):
        self.actions, self.choices, self.rng = actions, choices, np.random.default_rng(0)

    def predict(self, obs, state=None):
        step = state or 0
        if not self.actions:
            return self.rng.integers(self.choices, size=(len(obs), *np.shape(self.choices))), None
        return np.array([self.actions[step % len(self.actions)]] * len(obs)), step + 1


@pytest.mark.parametrize("action", [[1, 0, 0, 0], [1, 0, 0, 1], [1, 1, 1, 1]])
def test_a_kart_that_the_walls_lead_round_is_never_on_pace(action):
    tracks = package.evaluate(Blind(action), env=KART, episodes=2)["tracks"]
    assert [track["on_pace_rate"] for track in tracks.values()] == [0] * 7
    if action == [1, 0, 0, 0]:
        assert all(track["finish_rate"] == 1 for track in tracks.values())


@needs_rom
@pytest.mark.parametrize("blind", [Blind(3), Blind(4, 4, 4, 4, 3), Blind(choices=5)])
def test_a_blind_mario_clears_nothing(blind):
    result = package.evaluate(blind, env=MARIO, episodes=10, set={"patience": 20})
    assert result["levels"]["1-1"]["clear_rate"] == 0


def test_on_pace_is_within_107_percent_and_only_finished_races_count_towards_laps():
    (scripted,) = scripted_seconds([built_in_tracks()["meadow"]], laps=2)
    assert scripted == pytest.approx(55.5, abs=1.5)
    endings = {
        "seconds": np.array([1.069, 1.071, 0.1]) * scripted,
        "finished": np.array([1, 1, 0]),
        "wall_hits": np.array([4, 8, 0]),
    }
    others = ("track", "length", "lap_seconds", "drift_boosts", "items_used")
    endings |= dict.fromkeys(others, np.zeros(3))
    figures = figures_of(game_of(KART), endings, {"track": "meadow", "laps": 2})
    assert (figures["on_pace_rate"], figures["finish_rate"]) == (1 / 3, 2 / 3)
    assert (figures["wall_hits"], figures["wall_hits_episodes"]) == (3, 2)


def test_eval_leads_with_it_and_says_how_actions_were_picked():
    said = warpzone("eval", "kart", "--track", "meadow", "--episodes", 4).out
    assert "Actions are greedy.\nmeadow  episodes 4  on pace rate 100.0%" in said
    words = "eval", "kart", "--track", "meadow", "--episodes", 4, "--json"
    greedy, sampled = (
        json.loads(warpzone(*words, "--actions", way).out) for way in ("greedy", "sampled")
    )
    assert (greedy["actions"], sampled["actions"]) == ("greedy", "sampled")
    assert greedy["tracks"] != sampled["tracks"]


def test_a_slow_demonstration_is_not_a_win(tmp_path):
    race = {"track": "meadow"}
    demos = make_demonstrations("kart-scripted", tmp_path, 2, 0, race, mistake_rate=0.7)
    assert all(episode.last_info["finished"] for episode in demos.episodes)
    assert summarise(demos)["won"] == 0


@needs_rom
def test_the_shipped_mario_all_can_play():
    levels = package.evaluate("mario-all", levels="1-1,1-4", episodes=4)["levels"]
    assert sum(level["clear_rate"] for level in levels.values()) >= 1.5
