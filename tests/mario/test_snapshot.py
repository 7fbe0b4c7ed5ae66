import dataclasses

import numpy as np
import pytest

from tests.mario.playing import RUN, Player, make, make_vec
from warpzone.common.storage import Archive
from warpzone.errors import InputError
from warpzone.mario.snapshot import Snapshot
from warpzone.nes.buttons import Button
from warpzone.nes.state import CONSOLE


@pytest.fixture
def jumping():
    player = Player(levels="4-1", observation="ram")
    player.press(RUN, steps=10)
    player.press(RUN | Button.A, steps=2)
    return player


def test_a_saved_snapshot_plays_on_as_the_original_does(jumping, tmp_path):
    jumping.env.snapshot().save(tmp_path / "jump")
    twin = Player(Snapshot.load(tmp_path / "jump"), observation="ram", noop_max=30)
    for player in (jumping, twin):
        player.press(RUN | Button.A, steps=30)
    assert twin.console == jumping.console


def test_a_snapshot_does_not_change_as_the_game_goes_on(jumping):
    snapshot, x = jumping.env.snapshot(), jumping.info["x_pos"]
    jumping.press(RUN, steps=5)
    Player(snapshot).press(RUN, steps=5)
    assert Player(snapshot).info["x_pos"] == x


def test_every_episode_can_start_from_files(jumping, tmp_path):
    jumping.env.snapshot().save(tmp_path / "jump")
    env = make_vec(2, snapshots=[tmp_path / "jump"], patience=1, observation="ram", noop_max=30)
    obs, _ = env.reset(seed=0)
    assert (obs == jumping.ram).all()
    while not (step := env.step(np.zeros(2, int)))[3].all():
        pass
    assert (step[0] == jumping.ram).all()
    assert env.snapshot(1).console == jumping.console


def test_a_snapshot_of_another_revision_is_refused(jumping):
    other = dataclasses.replace(jumping.env.snapshot(), rom_md5="8e3630186e35d477231bf8fd50e54cdd")
    with pytest.raises(InputError, match=r"NTSC.*European"):
        Player(other)


@pytest.mark.parametrize(("name", "value"), [("cycle", -(2**60)), ("frame_start_dot", 2**60)])
def test_a_snapshot_that_would_never_finish_a_frame_is_refused(jumping, name, value):
    snapshot = jumping.env.snapshot()
    snapshot.console[name] = value
    with pytest.raises(InputError, match="clocks disagree"):
        Player(snapshot)


@pytest.mark.parametrize("seed", range(5))
def test_a_snapshot_of_noise_ends_as_a_lost_game(jumping, seed):
    noise = np.frombuffer(bytearray(np.random.default_rng(seed).bytes(CONSOLE.itemsize)), CONSOLE)
    noise["cycle"] = noise["frame_start_dot"] = 0
    player = Player(dataclasses.replace(jumping.env.snapshot(), console=noise[0]))
    player.press(RUN)
    assert player.last.terminated


def test_damaged_files_are_refused(jumping, tmp_path):
    path, archive = tmp_path / "jump", Archive("snapshot", version=2)
    jumping.env.snapshot().save(path)
    stored = archive.load(path)
    stored["console"]["ram"] = np.zeros(7, np.uint8)
    archive.save(path, stored)
    with pytest.raises(InputError, match="damaged"):
        Snapshot.load(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="damaged"):
        make(snapshots=[path])


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"level": "1-2"}, "unknown reset option"), ({"snapshot": "absent"}, "no snapshot file")],
)
def test_bad_reset_options(options, reason):
    with pytest.raises(InputError, match=reason):
        make().reset(options=options)


@pytest.mark.parametrize("name", ["cycle", "frame_start_dot"])
@pytest.mark.parametrize("value", [-(2**63), 2**49, 2**63 - 1])
def test_a_game_whose_clocks_were_doctored_plays_on(jumping, name, value):
    jumping.env.simulation.states["console"][name] = value
    x = jumping.info["x_pos"]
    jumping.press(RUN)
    assert jumping.info["x_pos"] > x
