"""`warpzone study`."""


def study() -> None:
    raise NotImplementedError
