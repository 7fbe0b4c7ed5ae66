"""Rows of waiting: the wall-clock time of whole commands."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from table import Line, spread

COMMAND = [sys.executable, "-m", "warpzone"]
# Each makes its first updates, saves the run and exits.
_FIRST_STEPS = {
    "mario": ["--steps", "1024", "--set", "warm_up_steps=0", "--set", "validation=null"],
    "kart": ["--steps", "1"],
}


def _seconds(*words: str | Path, **variables: str) -> float:
    started = time.perf_counter()
    command = [*COMMAND, *words]
    subprocess.run(command, env=os.environ | variables, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def _start(preset: str, **variables: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        return _seconds("train", preset, "--out", out, *_FIRST_STEPS[preset], **variables)


def help_line(rounds: int) -> Line:
    times = [_seconds("--help") for _ in range(3 * rounds + 1)][1:]
    return Line("`--help`", spread(times, "{:.2f}") + " s", "0.3 s")


def warm_start(preset: str, rounds: int) -> Line:
    times = [_start(preset) for _ in range(rounds + 1)][1:]
    return Line(f"`train {preset}`, a warm start", spread(times, "{:.1f}") + " s", "5 s")


def first_start(preset: str) -> Line:
    with tempfile.TemporaryDirectory() as cache:
        seconds = _start(preset, WARPZONE_CACHE=cache)
    return Line(f"`train {preset}`, a first-ever start", f"{seconds:.0f} s", "60 s")
