"""Rows of steps a second: a peer and warpzone take turns, each in processes of its own."""

import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numba
from peers import ENVIRONMENT, PEERS, python_of
from table import Line, spread

CORES = numba.config.NUMBA_NUM_THREADS
_SCRIPTS = {
    "stable-retro": "on_stable_retro",
    "gym-super-mario-bros": "on_gym_mario",
    "sb3": "on_sb3",
    "imitation": "on_imitation",
    "warpzone": "on_warpzone",
}


class Race(NamedTuple):
    title: str
    ours: Sequence[str]
    """Set-ups, each a contender's name and words. A side races with the quickest of its own."""
    target: str
    peer: str | None = None
    theirs: Sequence[str] = ()
    processes: int = 1
    """So many copies of the peer run at once, and their rates add up."""


def _on_threads(name: str) -> list[str]:
    return [f"{name} {threads}" for threads in sorted({1, CORES})]


def _pixel_races(suffix: str, title: str, precision: str) -> dict[str, Race]:
    ppo, dqn = (
        [f"pixel_ppo {precision}"],
        [f"pixel_dqn {precision} {overlap}" for overlap in (0, 1)],
    )
    return {
        f"pixel-ppo{suffix}": Race(f"Pixel PPO{title}", ppo, "4x", "sb3", ["pixel_ppo"]),
        f"pixel-dqn{suffix}": Race(
            f"Pixel DQN{title}", dqn, "2x", "sb3", ["pixel_dqn 1", "pixel_dqn 8"]
        ),
    }


RACES = {
    "mario-vector": Race(
        "Mario, 64 environments", ["mario_vector"], "35x", "stable-retro", ["play"], CORES
    ),
    "mario-single": Race("Mario, `gym.make`", ["mario_single"], "25x", "stable-retro", ["play"]),
    "mario-gym": Race("Mario, `gym.make`", ["mario_single"], "", "gym-super-mario-bros", ["play"]),
    "kart-vector": Race("The kart, 1,024 environments", ["kart_vector"], "2,000,000"),
    "kart-race": Race("The kart, 1,024 races of eight", ["kart_race"], "2,000,000"),
    **_pixel_races("", "", "float32"),
    **_pixel_races("-bf16", ", in bfloat16", "bfloat16"),
    "kart-ppo": Race("Kart PPO", ["kart_ppo"], "3x", "sb3", _on_threads("kart_ppo")),
    "train-kart": Race("`train kart`", ["train_kart"], "10x", "sb3", _on_threads("kart_ppo")),
    "own-reward": Race(
        "`train kart` with `reward=`", ["train_kart own"], "0.8x", "warpzone", ["train_kart"]
    ),
    "gail": Race("GAIL", ["gail"], "4x", "imitation", _on_threads("gail")),
    "bc": Race("BC, in samples", ["bc"], "4x", "imitation", _on_threads("bc")),
}


def run(race: Race, rounds: int, python_313: str) -> Line:
    with ExitStack() as stack:

        def quickest(python: str | Path, script: str, set_ups: Sequence[str], count: int) -> list:
            ready = [
                stack.enter_context(_started(python, script, words, count)) for words in set_ups
            ]
            return max(ready, key=_turn) if len(ready) > 1 else ready[0]

        runners = [quickest(sys.executable, "on_warpzone", race.ours, 1)]
        if race.peer:
            python = python_of(race.peer, python_313) if race.peer in PEERS else sys.executable
            runners.append(quickest(python, _SCRIPTS[race.peer], race.theirs, race.processes))
        # Taking turns spreads a busy moment over both.
        rates = zip(*([_turn(runner) for runner in runners] for _ in range(rounds)), strict=True)
        ours, *theirs = rates
    line = Line(race.title, spread(ours, "{:,.0f}") + " a second", race.target)
    if not race.peer:
        return line
    title = PEERS[race.peer].title if race.peer in PEERS else "Without it"
    return line._replace(
        peer=f"{title}: {spread(theirs[0], '{:,.0f}')}",
        ratio=f"{statistics.median(ours) / statistics.median(theirs[0]):.3g}x",
    )


@contextmanager
def _started(python: str | Path, script: str, words: str, count: int) -> Iterator[list]:
    """Processes that have warmed up, and wait for their turn. They end when their input does."""
    command = [python, Path(__file__).parent / "contenders" / f"{script}.py", *words.split()]
    options = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "text": True,
        "env": ENVIRONMENT,
    }
    with ExitStack() as stack:
        processes = [
            stack.enter_context(subprocess.Popen(command, **options)) for _ in range(count)
        ]
        _rate(processes)
        yield processes


def _turn(processes: list[subprocess.Popen]) -> float:
    for process in processes:
        print(file=process.stdin, flush=True)
    return _rate(processes)


def _rate(processes: list[subprocess.Popen]) -> float:
    answers = [process.stdout.readline() for process in processes]
    if not all(answers):
        raise subprocess.CalledProcessError(processes[0].wait(), processes[0].args)
    return sum(map(float, answers))
