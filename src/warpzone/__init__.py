"""Train game-playing agents in minutes on a CPU.

Importing the package registers its Gymnasium ids, and loads no large library.
"""

import importlib
from typing import Any

from warpzone.registration import register_with_gymnasium
from warpzone.threads import set_thread_defaults

set_thread_defaults()
register_with_gymnasium()

_FUNCTIONS = {
    "train": ("train", "train"),
    "resume": ("train", "resume"),
    "evaluate": ("evaluate", "evaluate"),
    "export": ("export", "export"),
    "solve": ("solve", "solve"),
    "load": ("agents", "load_agent"),
}


def __getattr__(name: str) -> Any:
    if name not in _FUNCTIONS:
        raise AttributeError(f"module 'warpzone' has no attribute {name!r}")
    module, function = _FUNCTIONS[name]
    return getattr(importlib.import_module(f"warpzone.workflows.{module}"), function)
