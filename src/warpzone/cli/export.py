"""`warpzone export`."""


def export() -> None:
    raise NotImplementedError
