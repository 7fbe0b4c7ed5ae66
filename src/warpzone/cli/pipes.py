"""A reader that stops reading, as `head` does, must not end the work."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

_CLOSED = (errno.EPIPE, errno.EINVAL)  # the second is what Windows says


class _Unbreakable:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._or_discard(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._or_discard(self._stream.flush)

    def _or_discard(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            if error.errno not in _CLOSED:
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextmanager
def surviving_closed_pipes() -> Iterator[None]:
    out: Any = _Unbreakable(sys.stdout)
    err: Any = _Unbreakable(sys.stderr)
    with redirect_stdout(out), redirect_stderr(err):
        try:
            yield
        finally:
            out.flush()
