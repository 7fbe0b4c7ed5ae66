"""Making any Gymnasium environment by its id, in the form that the learners need."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode, VectorEnv

from warpzone.errors import InputError


def make_vector_env(
    env_id: str, num_envs: int, settings: Mapping[str, Any]
) -> VectorEnv[Any, Any, Any]:
    """Any registered environment, resetting in the same step."""
    # Gymnasium would import what stands before a colon, and ids come from strangers' files too.
    if env_id not in gym.registry:
        raise InputError(f"no Gymnasium environment is registered as {env_id!r}")
    if env_id.startswith("warpzone/"):
        return gym.make_vec(env_id, num_envs, **settings)
    # Other libraries' native vector environments neither reset so, nor seed as single ones do.
    same_step = {"autoreset_mode": AutoresetMode.SAME_STEP}
    try:
        return gym.make_vec(env_id, num_envs, "sync", vector_kwargs=same_step, **settings)
    except (gym.error.Error, TypeError) as error:
        raise InputError(f"cannot make {env_id}: {error}") from None
