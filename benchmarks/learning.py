"""Rows of time to 90%: a preset trains unchanged, and the agents that it saved are measured."""

import math
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from start_up import COMMAND
from table import Line

import warpzone

MINUTES = {"mario": 2.5, "mario-ddqn": 6.0}
LEVELS = {"1-1": 1, "2-1": 3, "3-2": 3, "6-1": 3}
"""How many times those minutes each level may take."""
_GOAL = 0.9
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
        for seconds, agent in _saved_agents(Path(folder), preset, level, seed, limit):
            result = _measure(agent, level, _SCREENING_EPISODES, seed)
            # Among many tests one will be lucky, so only a second, on other seeds, counts.
            if result["clear_rate"] >= _GOAL:
                result = _measure(agent, level, _EPISODES, seed + 1)
                if result["clear_rate"] >= _GOAL:
                    return seconds, f"seed {seed}: {_clock(seconds)}, {_describe(result)}"
        return math.inf, f"seed {seed}: only {_describe(result)} after {_clock(seconds)}"


def _saved_agents(
    folder: Path, preset: str, level: str, seed: int, limit: float
) -> list[tuple[float, Path]]:
    """Each agent that the command saved, and the seconds from its launch until that existed."""
    options = ["--levels", level, "--seed", str(seed), "--checkpoint-seconds", "10"]
    command = [*COMMAND, "train", preset, "--out", folder / "run", *options]
    latest, agents, seen = folder / "run" / "agent.safetensors", [], None
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        is_running = True
        while is_running:
            time.sleep(0.25)
            is_running = process.poll() is None
            if latest.exists() and (stamp := latest.stat().st_mtime_ns) != seen:
                copy, seen = shutil.copy(latest, folder / f"{stamp}.safetensors"), stamp
                agents.append((time.perf_counter() - started, copy))
            if time.perf_counter() - started > limit:
                process.send_signal(signal.SIGTERM)
                limit = math.inf
    if not agents:
        raise subprocess.CalledProcessError(process.returncode, command)
    return agents


def _measure(agent: Path, level: str, episodes: int, seed: int) -> dict:
    return warpzone.evaluate(agent, levels=level, episodes=episodes, seed=seed)["levels"][level]


def _describe(result: dict) -> str:
    low, high = result["clear_rate_interval"]
    return f"{result['clear_rate']:.0%} of {result['episodes']}, {low:.0%} to {high:.0%}"


def _clock(seconds: float) -> str:
    return "not reached" if math.isinf(seconds) else "{}:{:02}".format(*divmod(round(seconds), 60))
