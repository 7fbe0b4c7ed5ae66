"""Refusing a job that cannot fit, before the system ends the process without a word."""

import psutil

from warpzone.errors import InputError


def check_memory(what: str, count: int, bytes_each: float, setting: str = "") -> None:
    """`what` has a place for the count, and `setting` is the one that lowers it."""
    needed, free = count * bytes_each, psutil.virtual_memory().available
    if needed > free:
        advice = f"; try {setting}={int(0.8 * free / bytes_each)}" if setting else ""
        raise InputError(
            f"{what.format(f'{count:,}')} needs {needed / 1e9:,.1f} GB, "
            f"but {free / 1e9:.1f} GB of memory is free{advice}"
        )
