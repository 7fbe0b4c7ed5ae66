"""Time the Mario environment beside Stable Retro: `python benchmarks/mario_env.py`.

Both play random actions, four frames a step, into stacks of four grey 84x84 frames. The first run
installs Stable Retro under benchmarks/.peers.
"""

import argparse
import statistics
import subprocess
import sys
import time
import venv
from contextlib import ExitStack
from pathlib import Path

import gymnasium as gym
import numba
import numpy as np

from warpzone.mario.rom import find_rom

HERE = Path(__file__).parent
PEER = HERE / ".peers" / "stable-retro"
PEER_PACKAGES = ["stable-retro==1.0.1", "opencv-python-headless"]


def install_peer() -> Path:
    python = PEER / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        venv.create(PEER, with_pip=True)
    quietly = ["--quiet", "--disable-pip-version-check"]
    subprocess.run([python, "-m", "pip", "install", *quietly, *PEER_PACKAGES], check=True)
    return python


def peer_rate(processes: list[subprocess.Popen[str]], seconds: float) -> float:
    for process in processes:
        print(seconds, file=process.stdin, flush=True)
    return sum(float(process.stdout.readline()) for process in processes)


def our_rate(env: gym.Env | gym.vector.VectorEnv, seconds: float) -> float:
    shape, rng = env.action_space.shape, np.random.default_rng()
    choices = int(getattr(env, "single_action_space", env.action_space).n)
    steps, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        for actions in rng.integers(choices, size=(16, *shape)):
            _, _, terminated, truncated, _ = env.step(actions)
            if not shape and (terminated or truncated):
                env.reset()
            steps += actions.size
    return steps / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="the length of each measurement")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--num-envs", type=int, default=64)
    options = parser.parse_args()
    cores = numba.get_num_threads()

    command = [install_peer(), HERE / "stable_retro_loop.py", find_rom()]
    vector = gym.make_vec("warpzone/Mario-v0", num_envs=options.num_envs, levels="all")
    single = gym.make("warpzone/Mario-v0", levels="all")
    for env in (vector, single):
        env.reset(seed=0)
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        peers = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(cores)]
        contenders = [
            (f"Stable Retro, a process on each of {cores} cores", peer_rate, peers),
            (f"warpzone, {options.num_envs} environments on {cores} cores", our_rate, vector),
            ("Stable Retro, one process", peer_rate, peers[:1]),
            ("warpzone, one environment", our_rate, single),
        ]
        # Taking turns spreads a busy moment over all of them. The first round only warms up.
        rounds = [
            [measure(subject, options.seconds) for _, measure, subject in contenders]
            for _ in range(options.rounds + 1)
        ][1:]

    medians = []
    for (name, _, _), rates in zip(contenders, zip(*rounds, strict=True), strict=True):
        medians.append(statistics.median(rates))
        print(f"{name:45}{medians[-1]:9,.0f} steps/s ({min(rates):,.0f} to {max(rates):,.0f})")
    print(f"Vector: {medians[1] / medians[0]:.1f} times Stable Retro")
    print(f"Single: {medians[3] / medians[2]:.1f} times Stable Retro")


if __name__ == "__main__":
    main()
