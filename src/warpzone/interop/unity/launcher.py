"""Where players come from: a build, which is started anew each time, or the Editor."""

import secrets
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from warpzone.errors import InputError
from warpzone.interop.unity.build import Build
from warpzone.interop.unity.connection import Connection
from warpzone.interop.unity.curriculum import Curriculum
from warpzone.interop.unity.sensors import Actuators, Sensors
from warpzone.interop.unity.settings import UnitySettings
from warpzone.interop.unity.side_channels import Statistics, engine_frames, parameter_frame


@dataclass(frozen=True)
class Behaviour:
    name: str
    """With its team only if the user chose one."""
    sensors: Sensors
    actuators: Actuators
    agents: int
    """How many decided first. There may be more."""


class Launcher:
    def __init__(self, build: Build | None) -> None:
        self.build = build
        self._editor: Connection | None = None
        """It connects once for each press of Play, so this serves every environment in turn."""
        self._behaviours: dict[str | None, Behaviour] = {}
        self._passed_over: set[str] = set()

    def check(self, settings: UnitySettings) -> None:
        if self.build and settings.arguments and not self.build.arguments:
            wanted = shlex.quote(f"{self.build.program} {shlex.join(settings.arguments)}")
            raise InputError(
                "the settings ask for arguments, which can make a build overwrite files or load "
                f"code; if you trust them, give --env {wanted.encode('unicode_escape').decode()}"
            )

    def connect(self, settings: UnitySettings, seeds: Sequence[int]) -> list[Connection]:
        """A player for each seed, or the Editor."""
        if self._editor and self._editor.is_open:
            return [self._editor]
        self.check(settings)
        # The Editor's one seed must serve training and evaluation alike, so it is a fresh one.
        seeds = seeds if self.build else [secrets.randbits(31)]
        connections = []
        try:
            for _ in seeds:
                connections.append(Connection(self.build, settings, self._passed_over))
            for connection, seed in zip(connections, seeds, strict=True):
                connection.greet(seed, settings.areas)
        except BaseException:
            for connection in connections:
                connection.close()
            raise
        self._editor = None if self.build else connections[0]
        return connections

    def release(self, connections: Sequence[Connection]) -> None:
        for connection in connections if self.build else ():
            connection.close()

    def close(self) -> None:
        if self._editor:
            self._editor.close()

    def behaviour(self, settings: UnitySettings) -> Behaviour:
        """A game describes one only when its first agent asks for a decision."""
        self.check(settings)
        if not (found := self._behaviours.get(settings.behavior)):
            connections = self.connect(settings, [0])
            try:
                found = _first_sight(connections[0], settings)
            finally:
                self.release(connections)
            self._behaviours |= {settings.behavior: found, found.name: found}
        if settings.observation_shapes not in (None, found.sensors.shapes):
            raise InputError(
                f"the game's {found.name!r} has sensors of the shapes {found.sensors.shapes}, "
                f"and these settings are for {settings.observation_shapes}"
            )
        return found


def _first_sight(connection: Connection, settings: UnitySettings) -> Behaviour:
    values = Curriculum(settings.parameters).values()
    frames = [parameter_frame(name, value, 0) for name, value in values.items()]
    connection.send_reset(engine_frames(settings) + b"".join(frames), None)
    groups = connection.receive_agents(settings.behavior, Statistics())
    names = sorted({name.partition("?")[0] for name, _ in groups})
    if len(names) > 1:
        raise InputError(f"choose a behaviour with --behavior; the game has {names!s:.200}")
    infos = [info for _, own in groups for info in own]
    with connection.reading():
        sensors, actuators = Sensors.of(infos), Actuators.of(connection.brains[groups[0][0]])
    return Behaviour(settings.behavior or names[0], sensors, actuators, len(infos))
