import av
import numpy as np
import pytest

from warpzone.envs.player import Player
from warpzone.errors import InputError
from warpzone.kart.scene import KartScene
from warpzone.learners.loading import load_agent
from warpzone.viewer import watch as workflow
from warpzone.viewer.watch import watch

SPRINT = {"track": "meadow", "race_seconds": 0.3}


class RunsRight(Player):
    def __init__(self):
        super().__init__("warpzone/Mario-v0", {"actions": ["right+B"]}, "a test")

    def seed(self, seed):
        self.last_seed = seed

    def predict(self, obs, state, *_):
        return np.zeros(len(obs), int), None


@pytest.fixture
def unwritten_video(monkeypatch, tmp_path):
    """Plays everything and draws nothing."""
    monkeypatch.setattr(KartScene, "_picture", lambda *_: np.zeros((1, 1, 3)))
    monkeypatch.setattr(workflow, "write_video", lambda path, frames, fps: len(list(frames)))
    return tmp_path / "a.mp4"


def frames_and_rate(path):
    with av.open(str(path)) as video:
        frames = [frame.to_ndarray(format="gray")[::8, ::8] for frame in video.decode(video=0)]
        return np.array(frames), float(video.streams.video[0].average_rate)


def test_a_kart_video_has_sixty_frames_a_second(tmp_path):
    said = []
    watch(load_agent("kart-scripted"), SPRINT, tmp_path / "a.mp4", say=said.append)
    frames, rate = frames_and_rate(tmp_path / "a.mp4")
    assert (len(frames), rate) == (3 * 6 + 120, 60)
    assert said[0] == "Episode 1: ran out of time on meadow, 0% of the way"


def test_a_mario_video_goes_on_past_his_death(tmp_path):
    said = []
    watch(RunsRight(), video=tmp_path / "a.mp4", say=said.append)
    frames, rate = frames_and_rate(tmp_path / "a.mp4")
    assert rate == pytest.approx(50, abs=0.01)
    assert len(frames) > 200
    assert np.abs(frames[-150].astype(int) - frames[-110]).max() > 30
    assert said[0].startswith("Episode 1: died in 1-1 at x=")


def test_until_clear_shows_the_first_success_and_says_which(unwritten_video):
    # The scripted driver finishes only the first of these in time.
    race = {"track": ["meadow", "eight", "serpent", "harbour"], "race_seconds": 32}
    player, every, first = load_agent("kart-scripted"), [], []
    watch(player, race, unwritten_video, episodes=8, seed=1, say=every.append)
    attempt = next(number for number, line in enumerate(every, 1) if "finished" in line)
    assert attempt > 1
    watch(player, race, unwritten_video, seed=1, until_clear=True, say=first.append)
    assert f"attempt {attempt}, with --seed {attempt}" in first[0]
    assert first[1].split(": ", 1)[1] == every[attempt - 1].split(": ", 1)[1]


def test_until_clear_gives_up_and_writes_nothing(tmp_path):
    player = RunsRight()
    with pytest.raises(InputError, match=r"none of 50 attempts.*died in 1-1"):
        watch(player, video=tmp_path / "a.mp4", until_clear=True)
    assert player.last_seed == 49
    assert not list(tmp_path.iterdir())


def test_no_display_points_to_video(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match="--video"):
        watch(RunsRight())


def test_a_window_shows_every_episode_and_closes(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("warpzone.viewer.pacer.Pacer.wait_for_frame", lambda _: False)
    said = []
    watch(RunsRight(), episodes=2, say=said.append)
    assert [line[:15] for line in said] == ["Episode 1: died", "Episode 2: died"]
