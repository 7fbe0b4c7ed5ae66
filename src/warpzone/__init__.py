"""Train game-playing agents in minutes on a CPU.

Importing the package registers its Gymnasium ids, and loads neither torch nor Numba.
"""

import importlib
from typing import Any

import gymnasium

gymnasium.register(
    "warpzone/Mario-v0",
    entry_point="warpzone.mario.env:MarioEnv",
    vector_entry_point="warpzone.mario.env:MarioVectorEnv",
)
gymnasium.register(
    "warpzone/Kart-v0",
    entry_point="warpzone.kart.env:KartEnv",
    vector_entry_point="warpzone.kart.env:KartVectorEnv",
)

_FUNCTIONS = {
    "train": ("train", "train"),
    "resume": ("train", "resume"),
    "evaluate": ("evaluate", "evaluate"),
    "export": ("export", "export"),
    "load": ("agents", "load_agent"),
}


def __getattr__(name: str) -> Any:
    if name not in _FUNCTIONS:
        raise AttributeError(f"module 'warpzone' has no attribute {name!r}")
    module, function = _FUNCTIONS[name]
    return getattr(importlib.import_module(f"warpzone.workflows.{module}"), function)
