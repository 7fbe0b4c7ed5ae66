"""The exceptions that users are meant to read."""

from collections.abc import Callable
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line that names the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(line.strip() for line in message.splitlines()))


class Damaged(InputError):
    """A file is not as warpzone wrote it."""


class GameFailed(InputError):
    """A game in another process crashed, hung or sent nonsense. What was learned is still sound."""


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended a run early. It was saved first, in the folder that this names."""


EXPLAINED = (InputError, OSError, ArithmeticError, MemoryError)
"""Those whose message is all that a user needs."""


def call_parser(parser: Callable[..., _Result], *arguments: Any, **keywords: Any) -> _Result:
    """Call another library on a file's contents. It may refuse them with any exception at all.

    Never pass a function of ours, whose bugs would then look like damage.
    """
    try:
        return parser(*arguments, **keywords)
    except (OSError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise InputError(f"{type(error).__name__}: {error!s:.200}") from error
