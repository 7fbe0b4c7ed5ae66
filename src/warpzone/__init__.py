"""Train game-playing agents in minutes on a CPU.

Importing the package registers its Gymnasium ids, and loads no large library.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from warpzone.envs.registration import register_with_gymnasium
from warpzone.jit.threads import set_thread_defaults

if TYPE_CHECKING:
    from warpzone.envs.game import Game, Measure
    from warpzone.envs.scene import Scene
    from warpzone.evaluation.evaluate import evaluate
    from warpzone.interop.export import export
    from warpzone.learners.loading import load
    from warpzone.mario.solve import solve
    from warpzone.training.reports import Report
    from warpzone.training.resume import resume
    from warpzone.training.train import train

__all__ = [
    "Game",
    "Measure",
    "Report",
    "Scene",
    "evaluate",
    "export",
    "load",
    "resume",
    "solve",
    "train",
]
_MODULES = {
    "Game": "envs.game",
    "Measure": "envs.game",
    "Report": "training.reports",
    "Scene": "envs.scene",
    "evaluate": "evaluation.evaluate",
    "export": "interop.export",
    "load": "learners.loading",
    "resume": "training.resume",
    "solve": "mario.solve",
    "train": "training.train",
}

set_thread_defaults()
register_with_gymnasium()
# pygame greets standard output when imported, which would spoil `--json`.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


def __getattr__(name: str) -> Any:
    if name in ("kart", "mario"):
        return importlib.import_module(f"warpzone.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'warpzone' has no attribute {name!r}")
    return getattr(importlib.import_module(f"warpzone.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
