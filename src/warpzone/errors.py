"""The exceptions that users are meant to read."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line that names the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(line.strip() for line in message.splitlines()))


class Damaged(InputError):
    """A file is not as warpzone wrote it."""


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended a run early. It was saved first, in the folder that this names."""


EXPLAINED = (InputError, OSError, ArithmeticError, MemoryError)
"""Those whose message is all that a user needs."""
UNREADABLE = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)
"""What libraries raise when a file's contents have the wrong type, shape or size."""
