"""Makes mlagents_envs.npz: what a stand-in player sent, and what mlagents-envs made of it.

From the project's folder, once `python benchmarks unity` has installed the peer:

    python -m tests.unity.stand_in.build /tmp/builds everything
    benchmarks/.peers/mlagents/bin/python tests/unity/record_mlagents_envs.py /tmp/builds/Everything
"""

import socket
import sys
import tempfile
from pathlib import Path

import numpy as np
from mlagents_envs.base_env import ActionTuple
from mlagents_envs.environment import UnityEnvironment
from mlagents_envs.side_channel.stats_side_channel import StatsSideChannel

MESSAGES = 24
arrays = {}
with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
with tempfile.NamedTemporaryFile("r") as sent:
    options = {"additional_args": ["--record", sent.name], "side_channels": [StatsSideChannel()]}
    env = UnityEnvironment(sys.argv[1], base_port=port, **options)
    env.reset()
    (name,) = env.behavior_specs
    for number in range(MESSAGES):
        decisions, endings = env.get_steps(name)
        own = {"timed_out": endings.interrupted}
        for kind, steps in (("decisions", decisions), ("endings", endings)):
            own |= {f"{kind}_ids": steps.agent_id, f"{kind}_rewards": steps.reward}
            own |= {f"{kind}_sensor_{index}": values for index, values in enumerate(steps.obs)}
        if len(decisions):
            own["forbidden"] = np.concatenate(decisions.action_mask, axis=1)
            # Towards the goal, so that some episodes end before their time.
            steps = np.sign(decisions.obs[3] - decisions.obs[2]).astype(int)
            env.set_actions(name, ActionTuple(np.zeros(steps.shape), np.array([0, 2, 1])[steps]))
        arrays |= {f"{number}/{key}": values for key, values in own.items()}
        env.step()
    env.close()
    for number, line in enumerate(sent.readlines()[:MESSAGES]):
        arrays[f"{number}/message"] = np.frombuffer(bytes.fromhex(line), np.uint8)
np.savez_compressed(Path(__file__).with_name("mlagents_envs.npz"), **arrays)
