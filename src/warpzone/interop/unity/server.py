"""The gRPC server that one Unity player dials. Each call waits here until it is answered."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from warpzone.common.extras import needs_extra
from warpzone.errors import InputError
from warpzone.interop.unity.messages import CLOSE, METHOD, SERVICE, Message

os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # or a port in use is reported twice
with needs_extra("mlagents"):
    import grpc

_LOOPBACK = "127.0.0.1"
_OPTIONS = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", 1 << 30)]
_GOODBYE = Message(header={"status": CLOSE}).SerializeToString()


class Server:
    def __init__(self, port: int) -> None:
        """Port 0 is any free one."""
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._answers: SimpleQueue[bytes] = SimpleQueue()
        self.peer: str | None = None
        """Who dialled."""
        self._worker = _Daemon()
        methods = {METHOD: grpc.unary_unary_rpc_method_handler(self._exchange)}
        handler = grpc.method_handlers_generic_handler(SERVICE, methods)
        self._server = grpc.server(self._worker, [handler], options=_OPTIONS)
        try:
            self.port = self._server.add_insecure_port(f"{_LOOPBACK}:{port}")
        except RuntimeError:
            raise InputError(f"port {port} is in use, perhaps by another trainer") from None
        self._worker.start()
        self._server.start()

    def receive(self, seconds: float) -> bytes | None:
        with suppress(Empty):
            return self._requests.get(timeout=seconds)
        return None

    def answer(self, message: bytes) -> None:
        self._answers.put(message)

    def close(self) -> None:
        """A player that is waiting is told to quit. Any other does so when its next call fails."""
        self.answer(_GOODBYE)
        self._server.stop(grace=1).wait()
        self._worker.shutdown()

    def _exchange(self, request: bytes, context: Any) -> bytes:
        self.peer = self.peer or context.peer()
        if context.peer() != self.peer:  # a second game must not be mistaken for the first
            return _GOODBYE
        self._requests.put(request)
        answer = self._answers.get()
        if not context.is_active():
            self._requests.put(_GOODBYE)
        return answer


class _Daemon(Executor, threading.Thread):
    """Python could not exit while a thread of the usual pool held a call."""

    def __init__(self) -> None:
        threading.Thread.__init__(self, daemon=True)
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future:
        future: Future = Future()
        self._jobs.put(lambda: future.set_result(function(*arguments, **keywords)))
        return future

    def run(self) -> None:
        for job in iter(self._jobs.get, None):
            job()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._jobs.put(None)
