"""Time the kart environment: `python benchmarks/kart_env.py`."""

import time

import gymnasium as gym

from warpzone.kart.scripted import ScriptedDriver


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


if __name__ == "__main__":
    print_speed(1024, 800)
    print_speed(1024, 100, observation="paper")
    print_speed(1, 2000)
