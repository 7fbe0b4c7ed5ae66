"""Rows of time to 90%: a preset trains unchanged, and the agents that it saved are measured."""

import math
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import psutil
from start_up import COMMAND
from table import Line

import warpzone
from warpzone.runs.folder import Run

MINUTES = {"mario": 2.5, "mario-ddqn": 6.0, "mario-ppo": 2.5}
LEVELS = {"1-1": 1, "2-1": 3, "3-2": 3, "6-1": 3}
"""How many times those minutes each level may take."""
_GOAL, _PROMISING = 0.9, 0.8
_GIVE_UP = 2  # times the target
_SCREENING_EPISODES, _EPISODES = 100, 300


def time_to_goal(preset: str, level: str, seeds: int) -> Line:
    target = MINUTES[preset] * LEVELS[level]
    # Drawn afresh, so that no tuning can have used them.
    chosen = random.sample(range(10**6, 10**7), seeds)
    runs = [_run(preset, level, seed, 60 * target * _GIVE_UP) for seed in chosen]
    median = statistics.median(seconds for seconds, _ in runs)
    ours = f"{_clock(median)} ({'; '.join(story for _, story in runs)})"
    return Line(f"`train {preset}` to 90% on {level}", ours, _clock(60 * target))


def _run(preset: str, level: str, seed: int, limit: float) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as folder:
        run = Run(Path(folder, "run"))
        options = ["--levels", level, "--seed", str(seed), "--checkpoint-seconds", "10"]
        with closing(_pauses(run, [*COMMAND, "train", preset, *options], limit)) as pauses:
            for seconds in pauses:
                result = _measure(run.agent_file, level, _SCREENING_EPISODES, seed)
                # Among many tests one will be lucky, so only a second, on other seeds, counts.
                if result["clear_rate"] >= _GOAL:
                    result = _measure(run.agent_file, level, _EPISODES, seed + 1)
                    if result["clear_rate"] >= _GOAL:
                        return seconds, f"seed {seed}: {_clock(seconds)}, {_describe(result)}"
        return math.inf, f"seed {seed}: only {_describe(result)} after {_clock(seconds)}"


def _pauses(run: Run, command: list[str], limit: float) -> Iterator[float]:
    """Suspends the command after each promising agent that it saves, and gives its time."""
    origin, seen = time.perf_counter(), None
    with psutil.Popen([*command, "--out", run.path], stdout=sys.stderr) as process:
        try:
            while process.poll() is None and time.perf_counter() - origin < limit:
                time.sleep(0.25)
                saved = run.agent_file.exists() and run.agent_file.stat().st_mtime_ns
                if saved and saved != seen and _is_promising(run) and process.poll() is None:
                    process.suspend()
                    seconds = time.perf_counter() - origin
                    yield seconds
                    origin = time.perf_counter() - seconds
                    process.resume()
                seen = saved
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, command)
        finally:
            if process.poll() is None:
                process.kill()
    yield time.perf_counter() - origin


def _is_promising(run: Run) -> bool:
    rates = [row["clear_rate"] for row in run.metrics() if row["event"] == "validation"]
    return max(rates, default=0) >= _PROMISING


def _measure(agent: Path, level: str, episodes: int, seed: int) -> dict:
    return warpzone.evaluate(agent, levels=level, episodes=episodes, seed=seed)["levels"][level]


def _describe(result: dict) -> str:
    low, high = result["clear_rate_interval"]
    return f"{result['clear_rate']:.0%} of {result['episodes']}, {low:.0%} to {high:.0%}"


def _clock(seconds: float) -> str:
    return "not reached" if math.isinf(seconds) else "{}:{:02}".format(*divmod(round(seconds), 60))
