"""How many generated levels `solve` wins, and the environment's speed on them.

Speeds are steps for each second of CPU time, on one thread, of 64 games that mostly run right.
"""

import argparse
import time

import gymnasium as gym
import numba
import numpy as np

import warpzone
from warpzone.errors import InputError
from warpzone.mario.courses.supply import UNLIMITED

GAMES, WARM_UP, STEPS, ROUNDS = 64, 600, 300, 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500, help="levels to solve")
    parser.add_argument("--first", type=int, default=4 * UNLIMITED, help="the first one's number")
    options = parser.parse_args()
    won: list[str] = []
    supply = {"generated_levels": options.count, "first_generated": options.first}
    try:
        warpzone.solve(
            "generated",
            set=supply | {"observation": "ram"},
            shorten=False,
            on_win=lambda level, _: won.append(level),
        )
    except InputError as error:
        print(error)
    print(f"solve won {len(won)} of {options.count}", flush=True)

    numba.set_num_threads(1)
    real, generated = speeds(["all", "generated"])
    print(f"{real:,.0f} steps/s on the 32 levels, {generated:,.0f} on generated ones")
    print(f"ratio {generated / real:.2f}")


def speeds(supplies: list[str]) -> list[float]:
    """They take turns, and each has the median of its rounds."""
    envs = [gym.make_vec("warpzone/Mario-v0", GAMES, levels=levels) for levels in supplies]
    rng = np.random.default_rng(0)

    def speed(env: gym.vector.VectorEnv, steps: int) -> float:
        actions, began = rng.choice([1, 3, 4, 4, 4], (steps, GAMES)), time.process_time()
        for action in actions:
            env.step(action)
        return actions.size / (time.process_time() - began)

    for env in envs:
        env.reset(seed=0)
        speed(env, WARM_UP)
    return np.median([[speed(env, STEPS) for env in envs] for _ in range(ROUNDS)], 0).tolist()


if __name__ == "__main__":
    main()
