"""The same messages give us what they gave mlagents-envs 1.1.0. See record_mlagents_envs.py."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from tests.unity.scripted import editor


def recorded():
    steps = defaultdict(dict)
    with np.load(Path(__file__).with_name("mlagents_envs.npz")) as file:
        for key, values in file.items():
            number, name = key.split("/")
            steps[int(number)][name] = values
    return [steps[number] for number in sorted(steps)]


def assert_same_observation(ours, theirs, kind, row):
    colour, grey, place, goal, stacked = (theirs[f"{kind}_sensor_{n}"][row] for n in range(5))
    assert np.array_equal(ours["vector"], [*place, *goal])
    for key, picture in (("camera_0", colour), ("camera_1", grey), ("camera_4", stacked)):
        np.testing.assert_allclose(ours[key] / 255, picture, atol=1e-7)


def test_observations_rewards_masks_and_endings_are_those_of_mlagents_envs():
    steps, slots, seen = recorded(), {}, Counter()
    with editor(*(step["message"].tobytes() for step in steps)) as (game, settings, _):
        env = game.make_vector(1, settings)
        obs, info = env.reset()
        rewards, terminated, truncated = np.zeros((3, env.num_envs), bool)
        for number, theirs in enumerate(steps):
            if number:
                idle = np.zeros((env.num_envs, 2), int)
                actions = {"continuous": idle / 1, "discrete": idle}
                obs, rewards, terminated, truncated, info = env.step(actions)
            owed = np.zeros(env.num_envs)
            assert (terminated | truncated).sum() == len(theirs["endings_ids"])
            for row, agent in enumerate(theirs["endings_ids"]):
                slot, timed_out = slots.pop(agent), theirs["timed_out"][row]
                assert (terminated[slot], truncated[slot]) == (not timed_out, timed_out)
                assert_same_observation(info["final_obs"][slot], theirs, "endings", row)
                owed[slot] = theirs["endings_rewards"][row]
                seen["timeouts" if timed_out else "arrivals"] += 1
            assert info["needs_action"].sum() == len(theirs["decisions_ids"])
            for row, agent in enumerate(theirs["decisions_ids"]):
                if agent in slots:  # Unity's trainer, too, drops the reward before a first decision
                    owed[slots[agent]] = theirs["decisions_rewards"][row]
                slot = slots.setdefault(agent, env._players[0].slots[agent])
                assert info["needs_action"][slot]
                assert np.array_equal(info["action_mask"][slot], ~theirs["forbidden"][row])
                assert_same_observation(
                    {k: v[slot] for k, v in obs.items()}, theirs, "decisions", row
                )
                seen["masks"] += theirs["forbidden"][row].any()
            assert np.array_equal(rewards, owed)
    assert min(seen[kind] for kind in ("timeouts", "arrivals", "masks")) > 0
