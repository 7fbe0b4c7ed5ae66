"""Our kart as a Unity scene, with the paper's observations and reward, and its `.demo` file."""

import itertools

import numpy as np
from google.protobuf.proto import serialize_length_prefixed

from tests.unity.stand_in.scene import Action, Behaviour, Record, describe, fill
from warpzone.interop.unity import messages
from warpzone.kart.env import KartVectorEnv
from warpzone.kart.state import ACTION_CHOICES

KART = Behaviour("Kart?team=0", branches=tuple(ACTION_CHOICES))
_BRAIN_OFFSET = 33


class Karts:
    def __init__(self, count, seed):
        self.env = KartVectorEnv(count or 32, track="meadow", observation="paper", reward="paper")
        self.parameters, self.statistics = {}, []
        self.env.reset(seed=seed * 1000)
        self.reset()

    def reset(self):
        self.obs, _ = self.env.reset()
        self.rewards, self.endings = np.zeros(self.env.num_envs), []

    def records(self):
        endings, self.endings = self.endings, []
        rows = enumerate(zip(self.obs, self.rewards.tolist(), strict=True))
        return endings + [Record(KART, kart, [obs], reward) for kart, (obs, reward) in rows]

    def step(self, actions):
        buttons = np.array([actions[kart].discrete for kart in range(self.env.num_envs)])
        self.obs, self.rewards, terminated, truncated, info = self.env.step(buttons)
        for kart in np.flatnonzero(terminated | truncated).tolist():
            last, reward = [info["final_obs"][kart]], self.rewards[kart].item()
            self.endings.append(Record(KART, kart, last, reward, True, not terminated[kart]))
            self.statistics.append(("Kart/Finished", float(terminated[kart]), 0))
            self.rewards[kart] = 0


def write_scripted_demo(path, races=10):
    """As Unity's recorder does, so each record holds the action before it."""
    from warpzone.kart.scripted import ScriptedDriver, ScriptedSettings

    scene, driver = Karts(1, 0), ScriptedDriver(ScriptedSettings(mistake_rate=0.05), seed=0)
    records, ended, last = [], 0, [0] * len(KART.branches)
    while ended < races:
        for record in scene.records()[: 1 if ended == races - 1 else 2]:
            records.append(stored := messages.Record())
            fill(stored.info, record)
            stored.action.discrete.extend(last)
            if record.done:
                ended, last = ended + 1, [0] * len(last)
        last = driver.predict(scene.env.simulation.default_observation())[0][0].tolist()
        scene.step({0: Action([], last)})

    brain = messages.Brain()
    describe(brain, KART)
    meta = messages.Meta(api_version=1, name="Scripted", records=len(records), episodes=races + 1)
    with path.open("wb") as file:
        serialize_length_prefixed(meta, file)
        file.seek(_BRAIN_OFFSET)
        for message in itertools.chain([brain], records):
            serialize_length_prefixed(message, file)
        file.write(meta.SerializeToString())
