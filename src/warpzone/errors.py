"""The exceptions that users are meant to read."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line that names the cause."""


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended a run early. It was saved first, in the folder that this names."""
