"""The imitation library, on warpzone's kart and its scripted demonstrations."""

import tempfile

import numpy as np
import torch
from common import DEMONSTRATIONS, DISCRIMINATOR_UPDATES, KART_HIDDEN, KART_PPO, Turns, serve
from imitation.algorithms.adversarial.gail import GAIL
from imitation.algorithms.bc import BC
from imitation.data.types import Transitions
from imitation.rewards.reward_nets import BasicRewardNet
from imitation.util import logger
from on_sb3 import Karts, kart_learner
from stable_baselines3.common.policies import ActorCriticPolicy

from warpzone.kart.scripted import ScriptedDriver


def demonstrations() -> Transitions:
    env, driver = Karts(DEMONSTRATIONS), ScriptedDriver()
    obs, steps = env.reset(), []
    for _ in range(512):
        actions = driver.predict(obs)[0]
        next_obs, _, dones, infos = env.step(actions)
        steps.append((obs, actions, infos, next_obs, dones))
        obs = next_obs
    return Transitions(*map(np.concatenate, zip(*steps, strict=True)))


def gail(turns: Turns, threads: str) -> None:
    learner = kart_learner(threads)
    with tempfile.TemporaryDirectory() as folder:
        trainer = GAIL(
            demonstrations=demonstrations(),
            demo_batch_size=KART_PPO["batch_size"],
            n_disc_updates_per_round=DISCRIMINATOR_UPDATES,
            venv=learner.get_env(),
            gen_algo=learner,
            reward_net=BasicRewardNet(
                learner.observation_space, learner.action_space, hid_sizes=KART_HIDDEN
            ),
            allow_variable_horizon=True,
            log_dir=folder,
            custom_logger=logger.configure(folder, []),
        )
        while True:
            trainer.train(steps := 2 * trainer.gen_train_timesteps)
            turns.end(steps)


def bc(turns: Turns, threads: str) -> None:
    torch.set_num_threads(int(threads))
    env, lessons = Karts(1), demonstrations()
    spaces = {"observation_space": env.observation_space, "action_space": env.action_space}
    policy = ActorCriticPolicy(
        **spaces,
        lr_schedule=lambda _: 1e-3,
        net_arch={"pi": KART_HIDDEN, "vf": []},  # it would otherwise run a critic for nothing
        activation_fn=torch.nn.SiLU,
    )
    with tempfile.TemporaryDirectory() as folder:
        trainer = BC(
            **spaces,
            policy=policy,
            demonstrations=lessons,
            batch_size=KART_PPO["batch_size"],
            rng=np.random.default_rng(0),
            device="cpu",
            custom_logger=logger.configure(folder, []),
        )
        while True:
            trainer.train(n_epochs=2, progress_bar=False)
            turns.end(2 * len(lessons))


if __name__ == "__main__":
    serve(globals())
