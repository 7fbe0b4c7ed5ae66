"""The conversation with one Unity player, from the handshake to whatever ends it."""

import logging
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from warpzone.errors import GameFailed
from warpzone.interop.unity.build import Build, Process
from warpzone.interop.unity.messages import GO_ON, RESET, DecodeError, Message
from warpzone.interop.unity.server import Server
from warpzone.interop.unity.settings import UnitySettings
from warpzone.interop.unity.side_channels import Statistics

_PROTOCOL = "1.5.0"
_TRAINER = "1.1.0"
"""The version of Unity's own trainer that speaks as we do. Some packages check it."""
_CAPABILITIES = dict.fromkeys(
    ("base", "joined_pngs", "channel_map", "mixed_actions", "variable_length", "groups"), True
)
_POLL_SECONDS = 0.1
_log = logging.getLogger(__name__)

Groups = list[tuple[str, list[Any]]]
"""The `AgentInfo` records of a message, under the full name of each team's behaviour."""


class Connection:
    def __init__(self, build: Build | None, settings: UnitySettings, passed_over: set[str]) -> None:
        """Starts a build, or without one listens for the Editor.

        `passed_over` gathers the behaviours that get no actions, so that each is named once.
        """
        self._timeout = settings.timeout
        self._title = build.program.name if build else "the Unity Editor"
        self._server = Server(0 if build else settings.port)
        port = self._server.port
        try:
            self._process = Process(build, port, settings.no_graphics) if build else None
        except BaseException:
            self._server.close()
            raise
        self._finalizer = weakref.finalize(self, _close, self._server, self._process, False)
        self.brains: dict[str, Any] = {}
        """By a behaviour's full name, its `Brain`, which comes only with its first agent."""
        self.user: object = None
        """A token of whoever last reset the scene."""
        self.is_waiting = False
        """For our answer. It is, between calls, unless one was interrupted."""
        self._passed_over = passed_over

    @property
    def is_open(self) -> bool:
        return self._finalizer.alive

    def close(self) -> None:
        self._finalizer()

    def greet(self, seed: int, areas: int) -> None:
        if not self._process:
            _log.info("Listening on port %d. Press Play in the Unity Editor.", self._server.port)
        version = self._receive(self._deadline(), "did not connect").greeting.protocol_version
        if version.partition(".")[0] != _PROTOCOL[0]:
            self.fail(f"speaks version {version!r:.20} of ML-Agents' protocol, and we speak 1")
        welcome = {
            "seed": seed,
            "protocol_version": _PROTOCOL,
            "package_version": _TRAINER,
            "capabilities": _CAPABILITIES,
            "areas": areas,
        }
        self.send(Message(input={"welcome": welcome}))
        self._receive(self._deadline())

    def send(self, answer: Any) -> None:
        answer.header.status, self.is_waiting = GO_ON, False
        self._server.answer(answer.SerializeToString())

    def send_reset(self, side_channels: bytes, user: object) -> None:
        if not self.is_waiting:
            self._receive(self._deadline())
        self.user = user
        self.send(Message(input={"step": {"command": RESET, "side_channels": side_channels}}))

    def receive_agents(self, behaviour: str | None, statistics: Statistics) -> Groups:
        """The next message that has agents of that behaviour, or of any. Others get no actions."""
        deadline = self._deadline()
        while True:
            output, groups = self._receive(deadline), []
            with self.reading():
                statistics.read(output.step.side_channels)
            for group in output.step.behaviours:
                if not (infos := group.agents.values[:]):
                    continue
                if group.name not in self.brains:
                    self.fail(f"sent agents of {group.name!r:.60} without describing it")
                if behaviour in (None, group.name, group.name.partition("?")[0]):
                    groups.append((group.name, infos))
                else:
                    self._pass_over(group.name)
            if groups:
                return groups
            if time.monotonic() > deadline:
                others = ", ".join(map(repr, sorted(self.brains)))[:200] or "none"
                self.fail(
                    f"had no agent of {behaviour or 'any behaviour'!r:.60} for "
                    f"{self._timeout:g} s (env.timeout); its behaviours are {others}, "
                    "of which --behavior chooses one"
                )
            self.send(Message(input={"step": {}}))

    def _pass_over(self, name: str) -> None:
        if name not in self._passed_over:
            self._passed_over.add(name)
            _log.warning(
                "The behaviour %.60r gets no actions. To have it play, give it a model and the "
                "Behavior Type Inference Only.",
                name,
            )

    def _deadline(self) -> float:
        return time.monotonic() + self._timeout

    def _receive(self, deadline: float, silence: str = "did not answer") -> Any:
        while (data := self._server.receive(_POLL_SECONDS)) is None:
            if self._process and (ending := self._process.ending()):
                self.fail(ending)
            if time.monotonic() > deadline:
                self.fail(f"{silence} within {self._timeout:g} s (env.timeout)")
        try:
            message = Message.FromString(data)
        except DecodeError:
            self.fail("sent something that is not a message of ML-Agents")
        if message.header.status != GO_ON:
            self.fail((self._process and self._process.ending()) or "stopped playing")
        self.is_waiting = True
        self.brains |= {brain.name: brain for brain in message.output.greeting.brains}
        return message.output

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Put round the decoding of what it sent."""
        try:
            yield
        except GameFailed:
            raise
        except ValueError as error:
            self.fail(f"sent a message that makes no sense: {error}")

    def fail(self, what: str) -> NoReturn:
        if self._finalizer.detach():
            _close(self._server, self._process, True)
        log = self._process.log if self._process else "its Console"
        raise GameFailed(f"{self._title} {what}; see {log}") from None


def _close(server: Server, process: Process | None, has_failed: bool) -> None:
    try:
        server.close()
    finally:
        if process:
            process.close(will_quit=bool(server.peer) and not has_failed, keep_log=has_failed)
