"""A space of each kind that warpzone handles, and episodes of random values in them."""

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from warpzone.common.spaces import choice_sizes, mapped
from warpzone.demos.environment import Environment
from warpzone.demos.recorder import Recorder

SPACES = [
    Box(-1, 1, ()),
    Box(0, 9, (2, 3), np.int16),
    Discrete(3, start=-1, dtype=np.int32),
    MultiDiscrete([[2, 3], [4, 2]]),
    MultiBinary(3),
    MultiBinary([2, 2]),
    Tuple([Box(15, 25, (2,)), Discrete(3)]),
    Dict(
        [
            ("speed", Box(0, 1, (2,), np.float64)),
            ("camera", Box(0, 255, (32, 32, 3), np.uint8)),
            ("arms", Tuple([MultiBinary(2), Dict(grip=Discrete(4))])),
        ]
    ),
]


def sampled_episode(observation_space, action_space, steps=4):
    """An episode, and its lists of observations and actions, and its masks."""
    observation_space.seed(0)
    observations = [observation_space.sample() for _ in range(steps + 1)]
    action_space.seed(1)
    actions = [action_space.sample() for _ in range(steps)]
    choices = sum(choice_sizes(action_space))
    masks = np.random.default_rng(0).random((steps, choices)) < 0.7 if choices else None
    environment = Environment("Sampled-v0", {}, observation_space, action_space)
    recorder = Recorder(environment, "random", 3, observations[0])
    for step, action in enumerate(actions):
        recorder.add(action, step, observations[step + 1], masks[step] if choices else None)
    return recorder.finish(True, False, {"won": True}), observations, actions, masks


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    mapped(lambda a, b: np.testing.assert_array_equal(a, b, strict=True), ours, theirs)
