"""Measure the kart game: `python benchmarks/kart_env.py speed` or `... laps [TRACK ...]`."""

import argparse
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

from warpzone.kart.layouts import built_in_tracks
from warpzone.kart.planner import plan_lap
from warpzone.kart.scripted import ScriptedDriver
from warpzone.kart.settings import KartSettings


def print_speed(num_envs: int, steps: int, **settings: str) -> None:
    """Time a replay of the scripted driver's actions, so that episodes are of a usual length."""
    env = gym.make_vec("warpzone/Kart-v0", num_envs=num_envs, **settings)
    driver = ScriptedDriver()
    env.reset(seed=0)
    recorded = []
    for _ in range(steps):
        recorded.append(driver.predict(env.unwrapped.simulation.default_observation())[0])
        env.step(recorded[-1])
    env.reset(seed=0)
    started = time.perf_counter()
    for actions in recorded:
        env.step(actions)
    rate = num_envs * steps / (time.perf_counter() - started)
    print(f"{num_envs:5} karts, {settings or 'defaults'}: {rate:,.0f} steps/s")


def scripted_lap_seconds(settings: KartSettings) -> float:
    env = gym.make("warpzone/Kart-v0", **settings.model_dump())
    driver = ScriptedDriver()
    obs, info = env.reset(seed=0)
    while not info["finished"]:
        obs, _, _, truncated, info = env.step(driver.predict(obs)[0])
        if truncated:
            return np.nan
    return info["lap_seconds"]


def print_laps(tracks: list[str]) -> None:
    print("| Track | Scripted | Planner | Planner, no drift or items |")
    for track in tracks:
        settings = KartSettings(track=track)
        laps = (
            scripted_lap_seconds(settings),
            plan_lap(settings).lap_seconds,
            plan_lap(KartSettings(track=track, drift=False, items=False)).lap_seconds,
        )
        print(f"| {Path(track).stem} |", *(f"{seconds:.2f} |" for seconds in laps), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "laps"])
    parser.add_argument("tracks", nargs="*", help="names or files; the built-in tracks if none")
    arguments = parser.parse_args()
    if arguments.what == "speed":
        print_speed(1024, 800)
        print_speed(1024, 100, observation="paper")
        print_speed(1, 2000)
    else:
        print_laps(arguments.tracks or list(built_in_tracks()))
