"""Time `train kart` beside Stable-Baselines3's PPO: `python benchmarks/kart_training.py`.

The peer has the kart paper's sizes, our own vector environment, and its better thread count. The
first run installs it under benchmarks/.peers.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch

import warpzone

PEER = Path(__file__).parent / ".peers" / "stable-baselines3"
ROUNDS, PEER_STEPS, OUR_STEPS = 3, 51_200, 3_000_000


def install_peer() -> None:
    if not PEER.exists():
        # Without its dependencies, so that both sides use the same torch and Gymnasium.
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", PEER]
        subprocess.run([*install, "stable-baselines3==2.9.0"], check=True)
    sys.path.append(str(PEER))


def peer_rate(threads: int) -> float:
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecEnv

    class Karts(VecEnv):
        def __init__(self, count: int) -> None:
            self.env = env = gym.make_vec("warpzone/Kart-v0", num_envs=count)
            super().__init__(count, env.single_observation_space, env.single_action_space)

        def reset(self) -> np.ndarray:
            return self.env.reset()[0]

        def step_async(self, actions: np.ndarray) -> None:
            self.actions = actions

        def step_wait(self) -> tuple:
            obs, rewards, terminated, truncated, info = self.env.step(self.actions)
            infos: list[dict] = [{} for _ in obs]
            for index in np.flatnonzero(truncated):
                last = info["final_obs"][index]
                infos[index] = {"terminal_observation": last, "TimeLimit.truncated": True}
            return obs, rewards, terminated | truncated, infos

        def get_attr(self, name: str, indices: object = None) -> list:
            return [getattr(self.env, name)] * self.num_envs

        close = set_attr = env_method = env_is_wrapped = None  # training calls none of these

    usual_threads = torch.get_num_threads()
    torch.set_num_threads(threads)
    sizes = {"n_steps": 64, "batch_size": 512, "n_epochs": 3}
    model = PPO(
        "MlpPolicy", Karts(160), policy_kwargs={"net_arch": [128, 128]}, device="cpu", **sizes
    )
    started = time.perf_counter()
    model.learn(PEER_STEPS)
    torch.set_num_threads(usual_threads)
    return PEER_STEPS / (time.perf_counter() - started)


def our_rate() -> float:
    """The whole call counts, with its set-up and its files."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run = warpzone.train("kart", steps=OUR_STEPS, out=folder)
        return run.metrics()[-1]["steps"] / (time.perf_counter() - started)


def main() -> None:
    install_peer()
    cores = torch.get_num_threads()
    contenders = {
        "Stable-Baselines3, 1 thread": lambda: peer_rate(1),
        f"Stable-Baselines3, {cores} threads": lambda: peer_rate(cores),
        "warpzone train kart": our_rate,
    }
    rounds = [[measure() for measure in contenders.values()] for _ in range(ROUNDS)]
    medians = []
    for name, rates in zip(contenders, zip(*rounds, strict=True), strict=True):
        medians.append(statistics.median(rates))
        print(f"{name:32}{medians[-1]:9,.0f} steps/s ({min(rates):,.0f} to {max(rates):,.0f})")
    print(f"{medians[-1] / max(medians[:-1]):.1f} times Stable-Baselines3")


if __name__ == "__main__":
    main()
