"""A scene of agents, which keeps to the order in which Unity's Academy steps its own."""

import itertools
import random
import struct
import zlib
from typing import NamedTuple

import numpy as np
from google.protobuf.wrappers_pb2 import BytesValue


class Behaviour(NamedTuple):
    name: str
    continuous: int = 0
    branches: tuple = ()


class Record(NamedTuple):
    behaviour: Behaviour
    id: int
    sensed: list
    """For each sensor, an array of floats. One of bytes is a camera, which is sent as PNGs."""
    reward: float
    done: bool = False
    timed_out: bool = False
    forbidden: tuple = ()


class Action(NamedTuple):
    continuous: list
    discrete: list


class Agent:
    behaviour: Behaviour
    max_decisions = 20
    lives = None
    """After so many episodes it is destroyed, and later another is made."""

    def __init__(self, scene, period=1):
        self.scene, self.rng, self.period = scene, scene.rng, period
        self.id, self.episodes = next(scene.ids), 0
        self.restart()

    def restart(self):
        self.reward, self.decisions = 0.0, 0
        self.begin()

    def forbidden(self):
        return ()

    def tick(self):
        """Each step of the physics, whether it has decided or not."""

    def record(self, **ending):
        reward, self.reward = self.reward, 0.0
        forbidden = () if ending else self.forbidden()
        return Record(self.behaviour, self.id, self.sense(), reward, forbidden=forbidden, **ending)

    def end(self, timed_out=False):
        self.scene.endings.append(self.record(done=True, timed_out=timed_out))
        self.episodes += 1
        if self.episodes == self.lives:
            self.scene.replace(self)
        else:
            self.restart()


class Scene:
    def __init__(self, kinds, count, seed, periods=(1,)):
        self.rng, self.ids = random.Random(seed), itertools.count(1)
        self.parameters, self.statistics = {}, []
        self.ticks, self.endings, self.births = 0, [], []
        self.agents = []
        for kind, (number, period) in itertools.product(
            kinds, zip(range(count), itertools.cycle(periods), strict=False)
        ):
            # With several periods, half of the agents come late.
            late = 7 * (number % 2) * (len(periods) > 1)
            self.births.append((late, kind, period))

    def parameter(self, name, default):
        return self.parameters[name]() if name in self.parameters else default

    def replace(self, agent):
        self.agents.remove(agent)
        self.births.append((self.ticks + self.rng.randrange(1, 6), type(agent), agent.period))

    def reset(self):
        for agent in self.agents:
            agent.restart()

    def records(self):
        """The endings since the last call, and then the agents that must decide."""
        self.agents += [kind(self, each) for tick, kind, each in self.births if tick <= self.ticks]
        self.births = [birth for birth in self.births if birth[0] > self.ticks]
        endings, self.endings = self.endings, []
        due = [agent for agent in self.agents if (self.ticks + agent.id) % agent.period == 0]
        return endings + [agent.record() for agent in due]

    def step(self, actions):
        self.ticks += 1
        for agent in list(self.agents):
            agent.tick()
            if agent.id in actions:
                episodes = agent.episodes
                agent.decisions += 1
                agent.act(actions[agent.id])
                if agent.episodes == episodes and agent.decisions == agent.max_decisions:
                    agent.end(timed_out=True)


def pngs(picture):
    """Channel-first bytes as Unity sends them: RGB files end to end, and black where they lack."""
    channels, height, width = picture.shape
    planes = np.zeros((-(-channels // 3) * 3, height, width), np.uint8)
    planes[:channels] = picture

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    def file(rgb):
        rows = np.zeros((height, 1 + 3 * width), np.uint8)
        rows[:, 1:] = rgb.transpose(1, 2, 0).reshape(height, -1)
        head = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
        chunks = head, b"IDAT" + zlib.compress(rows.tobytes(), 1), b"IEND"
        return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))

    return b"".join(map(file, planes.reshape(-1, 3, height, width)))


def fill(info, record):
    """Write a record into an `AgentInfo` message."""
    info.id, info.reward = record.id, record.reward
    info.done, info.timed_out = record.done, record.timed_out
    info.forbidden_actions.extend(record.forbidden)
    for number, sensed in enumerate(record.sensed):
        observation = info.observations.add(shape=sensed.shape, name=f"Sensor{number}")
        observation.dimension_properties.extend((1, 2, 2) if sensed.ndim == 3 else (1,))
        if sensed.dtype == np.uint8:
            observation.compression, observation.png = 1, pngs(sensed)
        else:
            # A packed field is laid out as bytes are, and this is far quicker than a list.
            packed = BytesValue(value=sensed.astype("<f4").tobytes()).SerializeToString()
            observation.floats.MergeFromString(packed)


def describe(brain, behaviour):
    """Write a behaviour into a `Brain` message."""
    brain.name, brain.is_training = behaviour.name, True
    brain.actions.continuous = behaviour.continuous
    brain.actions.branch_count = len(behaviour.branches)
    brain.actions.branches.extend(behaviour.branches)
