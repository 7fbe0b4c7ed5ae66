"""Making any Gymnasium environment by its id, in the form that the learners need."""

import importlib
import importlib.util
import os
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import wrappers
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from PIL import Image
from pydantic import Field

from warpzone.common.extras import needs_extra
from warpzone.common.spaces import is_picture
from warpzone.envs.user_code import NO_CODE, UserCode
from warpzone.errors import InputError
from warpzone.settings import Settings

_MODULES_VARIABLE = "WARPZONE_ENV_MODULES"
_ATARI_SKIP = 4
_NOT_SETTINGS = {"id", "num_envs", "vectorization_mode", "vector_kwargs", "wrappers"}
_ADAPTERS = ("GymV21Environment-v0", "GymV26Environment-v0")
"""These import whichever module their `env_id` keyword names."""


class PixelSettings(Settings):
    """Pictures become a stack of small grey frames."""

    size: int = Field(default=84, ge=16, le=1024)
    stack: int = Field(default=4, ge=1, le=8)
    skip: int | None = Field(default=None, ge=1, le=100)
    """Frames that an action is held for. By default 4 for Atari, and otherwise 1."""


class Preparation(Settings):
    """The keys among another library's keywords that are ours, and say how to wrap it."""

    pixels: PixelSettings | None = None
    flatten: bool = False
    """Observations become one vector, with a one-hot code for each discrete part."""


def is_registered(env_id: str) -> bool:
    """Ids come from strangers' files too, so an id never decides which module is imported."""
    if env_id in _ADAPTERS:
        return False
    if env_id not in gym.registry:
        if env_id.startswith("ALE/") or importlib.util.find_spec("ale_py"):
            with needs_extra("atari"):
                import ale_py  # noqa: F401
        for module in os.environ.get(_MODULES_VARIABLE, "").replace(",", " ").split():
            try:
                importlib.import_module(module)
            except ImportError as error:
                raise InputError(f"{_MODULES_VARIABLE} names {module}: {error}") from None
    return env_id in gym.registry


def make_vector_env(
    env_id: str, num_envs: int, settings: Mapping[str, Any], code: UserCode = NO_CODE
) -> VectorEnv[Any, Any, Any]:
    """Any registered environment, resetting in the same step."""
    if not is_registered(env_id):
        raise InputError(_why_unplayable(env_id))
    if taken := settings.keys() & _NOT_SETTINGS:
        raise InputError(f"{taken.pop()} is not a setting of {env_id}")
    if env_id.startswith("warpzone/"):
        return gym.make_vec(env_id, num_envs, **settings)

    ours = Preparation.model_fields
    preparation = Preparation.parse({key: settings[key] for key in ours if key in settings})
    keywords = {key: value for key, value in settings.items() if key not in ours}
    skip = 1
    is_atari = str(gym.spec(env_id).entry_point).startswith("ale_py.")
    if preparation.pixels and is_atari and "frameskip" not in keywords:
        # Atari's sprites flicker, so skipping is left to the wrapper that merges two frames.
        keywords, skip = {"frameskip": 1, "obs_type": "grayscale"} | keywords, _ATARI_SKIP
    try:
        # Other libraries' native vector environments neither reset so, nor seed as single ones do.
        return gym.make_vec(
            env_id,
            num_envs,
            "sync",
            vector_kwargs={"autoreset_mode": AutoresetMode.SAME_STEP},
            wrappers=[_preparer(preparation, skip)],
            **keywords,
        )
    except (gym.error.Error, ImportError, TypeError, ValueError, AssertionError) as error:
        raise InputError(f"cannot make {env_id}: {' '.join(str(error).split())}") from None


def _why_unplayable(env_id: str) -> str:
    if env_id.startswith("unity/"):
        return (
            f"{env_id} runs only inside Unity, so it cannot be played here; an agent cloned from "
            "its demonstrations goes there by `warpzone export AGENT --format mlagents`"
        )
    return (
        f"no Gymnasium environment is registered as {env_id!r}, so it cannot be played; "
        f"if a module registers it, set {_MODULES_VARIABLE} to that module's name"
    )


def _preparer(preparation: Preparation, usual_skip: int) -> Callable[[gym.Env], Any]:
    def prepare(env: gym.Env) -> gym.Env:
        if pixels := preparation.pixels:
            env = _grey_stack(env, pixels, pixels.skip or usual_skip)
        if preparation.flatten:
            env = wrappers.FlattenObservation(env)
        space = env.observation_space
        if not isinstance(space, Box) and space.is_np_flattenable:
            raise InputError(
                f"observations must be a Box, not {space}; --set env.flatten=true makes them one"
            )
        return env

    return prepare


def _grey_stack(env: gym.Env, pixels: PixelSettings, skip: int) -> gym.Env:
    space, size = env.observation_space, (pixels.size, pixels.size)
    if not (isinstance(space, Box) and is_picture(space) and space.shape[2:] in [(), (1,), (3,)]):
        raise InputError(
            f"env.pixels needs grey or RGB bytes with the channels last, not {space}; "
            "use the preset vector-ppo or vector-dqn"
        )

    def shrink(picture: np.ndarray) -> np.ndarray:
        grey = Image.fromarray(picture.squeeze()).convert("L")
        return np.asarray(grey.resize(size, Image.Resampling.BOX))

    if skip > 1:
        env = wrappers.MaxAndSkipObservation(env, skip)
    env = wrappers.TransformObservation(env, shrink, Box(0, 255, size, np.uint8))
    return wrappers.FrameStackObservation(env, pixels.stack)
