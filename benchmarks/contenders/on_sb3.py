"""Stable-Baselines3, on Stable Retro and on warpzone's kart."""

import gymnasium as gym
import numpy as np
import torch
from common import KART_HIDDEN, KART_PPO, PIXEL_DQN, PIXEL_PPO, Turns, serve
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnv


class Karts(VecEnv):
    """Our native vector environment, which is far quicker than any wrapping of single ones."""

    def __init__(self, count: int) -> None:
        self.env = env = gym.make_vec("warpzone:warpzone/Kart-v0", num_envs=count)
        super().__init__(count, env.single_observation_space, env.single_action_space)

    def reset(self) -> np.ndarray:
        return self.env.reset()[0]

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> tuple:
        obs, rewards, terminated, truncated, info = self.env.step(self.actions)
        infos: list[dict] = [{} for _ in obs]
        for index in np.flatnonzero(terminated | truncated):
            last = info["final_obs"][index]
            infos[index] = {"terminal_observation": last, "TimeLimit.truncated": truncated[index]}
        return obs, rewards, terminated | truncated, infos

    def get_attr(self, name: str, indices: object = None) -> list:
        return [getattr(self.env, name)] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = None  # training calls none of these


def marios(count: int) -> VecEnv:
    from on_stable_retro import Mario

    # A process can hold only one emulator.
    return SubprocVecEnv([Mario] * count) if count > 1 else DummyVecEnv([Mario])


def ppo(policy: str, env: VecEnv, sizes: dict, **network: object) -> PPO:
    return PPO(
        policy,
        env,
        n_steps=sizes["rollout_steps"],
        n_epochs=sizes["epochs"],
        batch_size=sizes["batch_size"],
        policy_kwargs=network,
        device="cpu",
    )


def kart_learner(threads: str) -> PPO:
    torch.set_num_threads(int(threads))
    env = Karts(KART_PPO["envs"])
    return ppo("MlpPolicy", env, KART_PPO, net_arch=KART_HIDDEN, activation_fn=torch.nn.SiLU)


def learn(turns: Turns, model: BaseAlgorithm, steps: int) -> None:
    while True:
        before = model.num_timesteps
        model.learn(steps, reset_num_timesteps=False)
        turns.end(model.num_timesteps - before)


def pixel_ppo(turns: Turns) -> None:
    learn(turns, ppo("CnnPolicy", marios(PIXEL_PPO["envs"]), PIXEL_PPO), steps=1024)


def pixel_dqn(turns: Turns, envs: str) -> None:
    model = DQN(
        "CnnPolicy",
        marios(int(envs)),
        buffer_size=PIXEL_DQN["replay_steps"],
        learning_starts=0,
        batch_size=PIXEL_DQN["batch_size"],
        train_freq=max(1, PIXEL_DQN["steps_per_update"] // int(envs)),
        gradient_steps=max(1, int(envs) // PIXEL_DQN["steps_per_update"]),
        target_update_interval=PIXEL_DQN["target_steps"],
        device="cpu",
    )
    learn(turns, model, steps=256)


def kart_ppo(turns: Turns, threads: str) -> None:
    learn(turns, kart_learner(threads), steps=40_960)


if __name__ == "__main__":
    serve(globals())
