"""warpzone. Training goes through `warpzone.train`, with its logs and files."""

import itertools
import tempfile
from pathlib import Path
from typing import Any

import common
import gymnasium as gym
import numpy as np
import yaml
from common import Turns, at_random, serve

import warpzone
from warpzone.kart import observation

MARIO, KART = "warpzone/Mario-v0", "warpzone/Kart-v0"
NATURE = {
    "convolutions": common.NATURE_CONVOLUTIONS,
    "hidden": common.NATURE_HIDDEN,
    "standardise": False,
}
KART_NETWORK = {"hidden": common.KART_HIDDEN, "activation": "swish"}
SCRIPTED = {"agent": "kart-scripted", "episodes": common.DEMONSTRATIONS}
PRECISIONS = {"float32": False, "bfloat16": True}


def mario_single(turns: Turns) -> None:
    turns.play(at_random(gym.make(MARIO, levels="all")))


def mario_vector(turns: Turns) -> None:
    env, rng = gym.make_vec(MARIO, num_envs=64, levels="all"), np.random.default_rng()
    env.reset()
    turns.play(lambda: len(env.step(rng.integers(env.single_action_space.n, size=64))[0]))


def kart_race(turns: Turns) -> None:
    """The same, in 1,024 races whose eight karts all count."""
    kart_vector(turns, gym.make_vec("warpzone/KartRace-v0", num_envs=8 * 1024, learners=8))


def kart_vector(turns: Turns, env: Any = None) -> None:
    """A replay of the scripted driver's actions, so that episodes are of a usual length."""
    env, driver = env or gym.make_vec(KART, num_envs=1024), warpzone.load("kart-scripted")
    obs, recorded = env.reset(seed=0)[0], []
    for _ in range(800):
        recorded.append(driver.predict(obs[:, : observation.SIZE])[0])
        obs = env.step(recorded[-1])[0]

    def replay() -> int:
        env.reset(seed=0)
        return sum(len(env.step(actions)[0]) for actions in recorded)

    turns.play(replay)


def train(turns: Turns, recipe: dict, turn_steps: int) -> None:
    marks = [0]

    def on_report(report: object) -> None:
        marks.append(report.steps)
        turns.end(marks[-1] - marks[-2])

    run(recipe | {"log_steps": turn_steps}, on_report)


def run(recipe: dict, on_report: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "recipe.yaml")
        file.write_text(yaml.safe_dump(recipe | {"steps": 10**9, "checkpoint_seconds": 10**9}))
        warpzone.train(file, out=Path(folder, "run"), on_report=on_report)


def ppo(env_id: str, sizes: dict, **settings: object) -> dict:
    settings |= {name: sizes[name] for name in ("rollout_steps", "epochs", "batch_size")}
    settings |= {"optimiser": {"max_gradient_norm": 0.5}}
    return {"env_id": env_id, "num_envs": sizes["envs"], "ppo": settings}


def pixel_ppo(turns: Turns, precision: str) -> None:
    settings = {"network": NATURE, "shared_critic": True, "bfloat16": PRECISIONS[precision]}
    train(turns, ppo(MARIO, common.PIXEL_PPO, **settings), turn_steps=2048)


def pixel_dqn(turns: Turns, precision: str, overlap: str) -> None:
    dqn = common.PIXEL_DQN | {
        "network": NATURE,
        "optimiser": {"rate": 1e-4, "max_gradient_norm": 10},
        "warm_up_steps": 0,
        "overlap": overlap == "1",
        "bfloat16": PRECISIONS[precision],
    }
    train(turns, {"env_id": MARIO, "num_envs": 8, "dqn": dqn}, turn_steps=512)


def kart_ppo(turns: Turns) -> None:
    train(turns, ppo(KART, common.KART_PPO, network=KART_NETWORK), turn_steps=122_880)


def gail(turns: Turns) -> None:
    settings = {
        "network": {"hidden": common.KART_HIDDEN},
        "updates": common.DISCRIMINATOR_UPDATES,
        "batch_size": common.KART_PPO["batch_size"],
        "reward": "positive",
        "gradient_penalty": 0,  # as in the peer
    }
    recipe = ppo(KART, common.KART_PPO, network=KART_NETWORK, reward_strength=0, gail=settings)
    train(turns, recipe | {"own_demos": SCRIPTED}, turn_steps=122_880)


def bc(turns: Turns) -> None:
    from warpzone.demos.store import load_demonstrations
    from warpzone.evaluation.demonstrate import demonstrate, load_demonstrator

    settings = {"epochs": 100_000, "held_out": 0, "batch_size": common.KART_PPO["batch_size"]}
    recipe = ppo(KART, common.KART_PPO, network=KART_NETWORK, bc=settings)
    epochs, turn_epochs = itertools.count(1), 16
    with tempfile.TemporaryDirectory() as folder:
        demonstrate(load_demonstrator(SCRIPTED["agent"]), Path(folder), SCRIPTED["episodes"])
        samples = len(load_demonstrations(Path(folder)).pairs()[0])

        def on_report(_: object) -> None:
            if next(epochs) % turn_epochs == 0:
                turns.end(turn_epochs * samples)

        run(recipe | {"demos": folder}, on_report)


def train_kart(turns: Turns, own: str = "") -> None:
    """The whole call counts, with its set-up. Each turn has new tracks to generate."""
    reward = (lambda reward, info: reward - 0.1 * info["wrong_way"]) if own else None
    for seed in itertools.count():
        with tempfile.TemporaryDirectory() as folder:
            steps = 3_000_000 if seed else 1  # the first turn only warms up
            done = warpzone.train(
                "kart", steps=steps, reward=reward, out=folder, set={"track_seed": seed}
            )
            turns.end(done.metrics()[-1]["steps"])


if __name__ == "__main__":
    serve(globals())
