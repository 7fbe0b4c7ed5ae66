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
_THREADS = sorted({1, CORES})
_SCRIPTS = {
    "stable-retro": "on_stable_retro",
    "gym-super-mario-bros": "on_gym_mario",
    "sb3": "on_sb3",
    "imitation": "on_imitation",
}


class Race(NamedTuple):
    title: str
    ours: str
    """A contender's name and words."""
    target: str
    peer: str | None = None
    set_ups: Sequence[str] = ()
    """The peer tries each of these contenders once, and races with the quickest."""
    processes: int = 1
    """So many copies of the peer run at once, and their rates add up."""


_KART_PPO = [f"kart_ppo {threads}" for threads in _THREADS]
_PIXEL_DQN = ["pixel_dqn 1", "pixel_dqn 4"]
RACES = {
    "mario-vector": Race(
        "Mario, 64 environments", "mario_vector", "35x", "stable-retro", ["play"], CORES
    ),
    "mario-single": Race("Mario, `gym.make`", "mario_single", "25x", "stable-retro", ["play"]),
    "mario-gym": Race("Mario, `gym.make`", "mario_single", "", "gym-super-mario-bros", ["play"]),
    "kart-vector": Race("The kart, 1,024 environments", "kart_vector", "2,000,000"),
    "pixel-ppo": Race("Pixel PPO", "pixel_ppo usual", "4x", "sb3", ["pixel_ppo"]),
    "pixel-dqn": Race("Pixel DQN", "pixel_dqn usual", "2x", "sb3", _PIXEL_DQN),
    "pixel-ppo-fp32": Race("Pixel PPO, float32", "pixel_ppo float32", "", "sb3", ["pixel_ppo"]),
    "pixel-dqn-fp32": Race("Pixel DQN, float32", "pixel_dqn float32", "", "sb3", _PIXEL_DQN),
    "kart-ppo": Race("Kart PPO", "kart_ppo", "3x", "sb3", _KART_PPO),
    "train-kart": Race("`train kart`, with its set-up", "train_kart", "10x", "sb3", _KART_PPO),
    "gail": Race("GAIL", "gail", "4x", "imitation", [f"gail {count}" for count in _THREADS]),
    "bc": Race("BC, in samples", "bc", "4x", "imitation", [f"bc {count}" for count in _THREADS]),
}


def run(race: Race, rounds: int, python_313: str) -> Line:
    with ExitStack() as stack:
        rivals = []
        if race.peer:
            command = python_of(race.peer, python_313), _SCRIPTS[race.peer]
            for set_up in race.set_ups:
                rivals.append(stack.enter_context(_started(*command, set_up, race.processes)))
        runners = [stack.enter_context(_started(sys.executable, "on_warpzone", race.ours))]
        runners += [max(rivals, key=_turn)] if len(rivals) > 1 else rivals
        # Taking turns spreads a busy moment over both.
        rates = zip(*([_turn(runner) for runner in runners] for _ in range(rounds)), strict=True)
        ours, *theirs = rates
    line = Line(race.title, spread(ours, "{:,.0f}") + " a second", race.target)
    if not race.peer:
        return line
    return line._replace(
        peer=f"{PEERS[race.peer].title}: {spread(theirs[0], '{:,.0f}')}",
        ratio=f"{statistics.median(ours) / statistics.median(theirs[0]):.1f}x",
    )


@contextmanager
def _started(python: str | Path, script: str, words: str, count: int = 1) -> Iterator[list]:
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
