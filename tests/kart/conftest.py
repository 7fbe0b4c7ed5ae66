import gymnasium as gym
import numpy as np
import pytest

from tests.outside import shared_file
from warpzone.kart.env import KartEnv
from warpzone.kart.road import next_boxes, shape_at


class Rig:
    """One kart that a test can put anywhere on a track."""

    def __init__(self, track, **settings):
        self.env = KartEnv(track=track, **settings)
        self.obs, self.info = self.env.reset(seed=0)
        self.kart = self.env.simulation.states[0]
        self.track = self.env.simulation.tracks[0]

    def put(self, distance, offset=0.0, angle=0.0, speed=25.0, **fields):
        course = shape_at(self.track.nodes, float(distance))[0] + angle
        fields |= {"distance": distance, "offset": offset, "course": course, "speed": speed}
        for name, value in fields.items():
            self.kart[name] = value
        return self

    def next_boxes(self):
        return next_boxes(self.track.nodes, self.kart["distance"])

    def press(self, steps=1, accelerate=1, steer=0, drift=0, item=0):
        """Hold buttons, and return the reward that they earn."""
        total = 0.0
        for _ in range(steps):
            result = self.env.step(np.array([accelerate, steer, drift, item]))
            self.obs, reward, self.terminated, self.truncated, self.info = result
            total += reward
        return total


@pytest.fixture
def rig():
    return Rig


@pytest.fixture
def straight():
    """On `eight`: 13 m wide and straight for the first 150 m, with boxes at 92 m."""
    return lambda **settings: Rig("eight", **settings)


@pytest.fixture
def bend(tmp_path):
    """On a ring of radius 50 m and width 56 m, which bends to the left."""
    ring = 50 * np.exp(2j * np.pi * np.arange(60) / 60)
    path = tmp_path / "ring.csv"
    path.write_text("".join(f"{point.real},{point.imag},28,28\n" for point in ring))
    return lambda **settings: Rig(path, **settings)


@pytest.fixture
def race():
    def first_episodes(driver, num_envs, **settings):
        """Each kart's last info, and its return, for its first episode."""
        env = gym.make_vec("warpzone/Kart-v0", num_envs=num_envs, **settings)
        env.reset(seed=0)
        racing, state = np.ones(num_envs, bool), None
        results = {"return": np.zeros(num_envs)}
        while racing.any():
            actions, state = driver.predict(env.simulation.default_observation(), state)
            _, rewards, terminated, truncated, info = env.step(actions)
            results["return"] += rewards * racing
            ended = racing & (terminated | truncated)
            for name, values in info.get("final_info", {}).items():
                results.setdefault(name, np.zeros(num_envs))[ended] = values[ended]
            racing &= ~ended
        return results

    return first_episodes


@pytest.fixture
def real_tracks():
    return shared_file("tracks")
