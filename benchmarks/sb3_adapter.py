"""Steps a second of CPU time, with random actions: native, through SB3VecEnv, and in DummyVecEnv.

Run it on one core: NUMBA_NUM_THREADS=1 python benchmarks/sb3_adapter.py
"""

import time
from functools import partial

import gymnasium as gym
from stable_baselines3.common.vec_env import DummyVecEnv

from warpzone.sb3 import SB3VecEnv

GAMES = [("warpzone/Mario-v0", 64, {}), ("warpzone/Kart-v0", 256, {"track": "meadow"})]
SECONDS = 2


def speed(env, actions) -> float:
    env.reset()
    env.step(actions[0])
    steps, start = 0, time.process_time()
    while (spent := time.process_time() - start) < SECONDS:
        env.step(actions[steps % len(actions)])
        steps += 1
    return steps * env.num_envs / spent


for env_id, count, settings in GAMES:
    native = gym.make_vec(env_id, count, **settings)
    native.action_space.seed(0)
    actions = [native.action_space.sample() for _ in range(100)]
    for name, env in {
        "native": native,
        "SB3VecEnv": SB3VecEnv(native),
        "SB3VecEnv, every_info": SB3VecEnv(native, every_info=True),
        "DummyVecEnv": DummyVecEnv([partial(gym.make, env_id, **settings)] * count),
    }.items():
        print(f"{env_id} x {count}, {name}: {speed(env, actions):,.0f}")
