"""The games' Gymnasium ids. Loading Gymnasium for their sake would double `--help`'s time."""

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from warpzone.envs.registry import BUILT_IN


def register_with_gymnasium() -> None:
    """Now if it is loaded, and otherwise as soon as it is."""
    if "gymnasium" in sys.modules:
        _register(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _Lookout())


def _register(gymnasium: ModuleType) -> None:
    for name, (package, game) in BUILT_IN.items():
        stem = f"{package}.env:{game}"
        gymnasium.register(name, entry_point=f"{stem}Env", vector_entry_point=f"{stem}VectorEnv")


class _Lookout:
    """An import hook that lets the usual ones find Gymnasium, and registers once it has run."""

    def __init__(self) -> None:
        self._is_asking = False

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name != "gymnasium" or self._is_asking:
            return None
        self._is_asking = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._is_asking = False
        if spec is not None:
            run = spec.loader.exec_module

            def run_and_register(module: ModuleType) -> None:
                run(module)
                if module.__name__ == name:
                    _register(module)

            spec.loader.exec_module = run_and_register
        return spec
