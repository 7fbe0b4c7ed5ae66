"""Long random play: nothing escapes, sticks, stops being finite, or takes more and more memory."""

import gymnasium as gym
import numpy as np
import psutil
import pytest

from tests.command import needs_rom
from warpzone.kart.physics import BOOST_SPEED, KART_RADIUS
from warpzone.kart.track import CHECKPOINT_METRES, NODE_METRES
from warpzone.mario import ram

MOST_GROWTH = 16 << 20


def random_play(env, steps, most_held):
    """Yields each step's info, and each episode's length so far. Actions are held for a while."""
    rng, count = np.random.default_rng(0), env.num_envs
    env.reset(seed=0)
    space = env.single_action_space
    choices, shape = getattr(space, "nvec", None), (count, *space.shape)
    actions, lengths = np.zeros(shape, int), np.zeros(count, int)
    held, turns = rng.integers(1, most_held + 1, count), steps // count + 1
    for turn in range(turns):
        changing = rng.random(count) * held < 1
        actions[changing] = rng.integers(space.n if choices is None else choices, size=shape)[
            changing
        ]
        obs, rewards, terminated, truncated, info = env.step(actions)
        assert np.isfinite(rewards).all() and (obs.dtype == np.uint8 or np.isfinite(obs).all())
        lengths += 1
        yield info, lengths
        lengths[terminated | truncated] = 0
        if turn == turns // 10:
            memory = psutil.Process().memory_info().rss
    assert psutil.Process().memory_info().rss - memory < MOST_GROWTH


@pytest.mark.parametrize(("observation", "steps"), [("default", 100_000_000), ("paper", 2_000_000)])
def test_karts(observation, steps, length):
    settings = {
        "generated_tracks": length(16, 1024),
        "compound_corners": 0.5,
        "reward": observation,
    }
    env = gym.make_vec("warpzone/Kart-v0", length(64, 2048), observation=observation, **settings)
    karts, tracks = env.simulation.states, env.simulation.tracks
    widths = np.concatenate([track.nodes["half_width"] for track in tracks])
    counts = np.array([len(track.nodes) for track in tracks])
    starts, furthest = np.cumsum(counts) - counts, 0
    for _, lengths in random_play(env, length(30_000, steps), most_held=10):
        first, count = starts[karts["track"]], counts[karts["track"]]
        node = np.floor(karts["distance"] / NODE_METRES).astype(int)
        room = np.maximum(widths[first + node % count], widths[first + (node + 1) % count])
        assert (np.abs(karts["offset"]) <= room - KART_RADIUS + 1e-5).all()
        assert ((karts["speed"] >= 0) & (karts["speed"] <= BOOST_SPEED)).all()
        # Each checkpoint gives 10 s.
        assert (lengths <= 100 * (count * NODE_METRES / CHECKPOINT_METRES + 1)).all()
        furthest = max(furthest, karts["distance"].max())
    assert furthest > 100


@needs_rom
def test_mario(length):
    settings = {"levels": "all", "actions": "paper", "sticky": 0.25, "noop_max": 30}
    env = gym.make_vec("warpzone/Mario-v0", length(32, 256), **settings)
    memory, levels = env.simulation.states["console"]["ram"], set()
    for info, lengths in random_play(env, length(10_000, 10_000_000), most_held=16):
        level = (info["world"] - 1) * 4 + info["stage"] - 1
        assert (level == env.simulation.states["level"]).all()
        assert (memory[:, ram.PLAYER_STATE] == ram.CONTROLLED).all()
        screen = (
            memory[:, ram.SCREEN_PAGE].view(np.int8).astype(int) * 256 + memory[:, ram.SCREEN_X]
        )
        assert (np.abs(info["x_pos"] - screen - 128) <= 144).all()
        assert ((info["x_pos"] > -256) & (info["x_pos"] < 8192)).all()
        # The clock has 401 ticks of 20 frames, and a step is 4 frames.
        assert lengths.max() <= 2010
        levels.update(level.tolist())
    assert len(levels) >= length(20, 32) and max(levels) < 32
