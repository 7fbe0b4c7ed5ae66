"""`warpzone solve`."""


def solve() -> None:
    raise NotImplementedError
