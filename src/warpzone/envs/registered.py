"""Environments by their Gymnasium id."""

import functools
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from warpzone.common.extras import needs_extra
from warpzone.errors import InputError

_MODULES_VARIABLE = "WARPZONE_ENV_MODULES"
_ADAPTERS = ("GymV21Environment-v0", "GymV26Environment-v0")
"""These import whichever module their `env_id` keyword names."""


def is_registered(env_id: str) -> bool:
    """Ids come from strangers' files too, so an id never decides which module is imported."""
    if env_id in _ADAPTERS:
        return False
    if env_id not in gym.registry:
        for module in os.environ.get(_MODULES_VARIABLE, "").replace(",", " ").split():
            import_users_module(module, _MODULES_VARIABLE)
    if env_id not in gym.registry and (
        env_id.startswith("ALE/") or importlib.util.find_spec("ale_py")
    ):
        with needs_extra("atari"):
            import ale_py  # noqa: F401
    return env_id in gym.registry


def is_atari(env_id: str) -> bool:
    return is_registered(env_id) and str(gym.spec(env_id).entry_point).startswith("ale_py.")


def import_users_module(name: str, named_by: str) -> ModuleType:
    """As `python -m` would, it looks in the current folder too."""
    look_in(Path.cwd())
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(f"{named_by} names {name}: {error}") from None


def look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()


def make_registered(env_id: str, keywords: Mapping[str, Any], render: bool) -> gym.Env:
    if not is_registered(env_id):
        raise InputError(
            f"no Gymnasium environment is registered as {env_id!r}; give --env FILE.py:NAME, "
            f"or set {_MODULES_VARIABLE} to the name of a module that registers it"
        )
    if "id" in keywords:
        raise InputError(f"id is not a setting of {env_id}")
    # What Gymnasium's checker would only warn of, `Conforming` converts or refuses.
    keywords = {**keywords, "disable_env_checker": True}
    maker: Any = gym.spec(env_id).entry_point
    maker = load_env_creator(maker) if isinstance(maker, str) else maker
    return make_with(functools.partial(gym.make, env_id), keywords, render, maker)


def make_with(
    make: Callable[..., Any], keywords: Mapping[str, Any], render: bool, maker: Any
) -> gym.Env:
    """`maker` is what `make` calls. Not every environment that renders takes `render_mode`."""
    if render and any(
        one.name == "render_mode" or one.kind == one.VAR_KEYWORD
        for one in inspect.signature(maker).parameters.values()
    ):
        keywords = {**keywords, "render_mode": "rgb_array"}
    env = make(**keywords)
    if not isinstance(env, gym.Env):
        raise TypeError(f"it is {env!r:.60}, not a gymnasium.Env")
    if render:
        env.unwrapped.render_mode = "rgb_array"
    return env
