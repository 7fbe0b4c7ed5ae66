"""Train game-playing agents in minutes on a CPU.

Importing the package registers its Gymnasium ids, and loads no large library.
"""

import importlib
from typing import Any

from warpzone.envs.registration import register_with_gymnasium
from warpzone.jit.threads import set_thread_defaults

set_thread_defaults()
register_with_gymnasium()

_FUNCTIONS = {
    "train": ("training.train", "train"),
    "resume": ("training.train", "resume"),
    "evaluate": ("evaluation.evaluate", "evaluate"),
    "export": ("interop.export", "export"),
    "solve": ("mario.solve", "solve"),
    "load": ("learners.loading", "load_agent"),
}


def __getattr__(name: str) -> Any:
    if name not in _FUNCTIONS:
        raise AttributeError(f"module 'warpzone' has no attribute {name!r}")
    module, function = _FUNCTIONS[name]
    return getattr(importlib.import_module(f"warpzone.{module}"), function)
