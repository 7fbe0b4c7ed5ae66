"""Numba kernels, cached in the user's cache folder, and the random numbers that they draw."""

import functools
import hashlib
import logging
import pickle
import re
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numba
import numpy as np
from numba.core import event
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.core.sigutils import normalize_signature

from warpzone.jit import threads
from warpzone.jit.cache import cache_file, keep, recall

Record: TypeAlias = Any
"""One element of a structured array. Kernels read its fields as attributes."""

_PACKAGE = Path(__file__).parents[1]
_READ_BY_NO_KERNEL = ("common", "envs", "errors.py", "settings.py")
_IMPORT = re.compile(r"^from warpzone((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)
_one_caller = threading.Lock()
_log = logging.getLogger(__name__)


class _Announcer(event.Listener):
    """Says what the wait is for. Numba tells it only of functions that are not in the cache."""

    def on_start(self, happening: event.Event) -> None:
        package, *modules = str(happening.data["dispatcher"].py_func.__module__).split(".")
        if package == "warpzone" and modules:
            _announce(modules[0])

    def on_end(self, happening: event.Event) -> None:
        pass


@functools.cache
def _announce(part: str) -> None:
    _log.info("Compiling the %s kernels. This happens once.", part)


event.register("numba:compile", _Announcer())


@functools.cache
def source_digest(module: str) -> str:
    """A hash of a warpzone module and of every warpzone module that it imports, however far."""
    sources: dict[Path, str] = {}
    waiting = [_PACKAGE.joinpath(*module.split(".")[1:])]
    while waiting:
        file = waiting.pop().with_suffix(".py")
        if file in sources or not file.is_file():
            continue
        if file.relative_to(_PACKAGE).parts[0] in _READ_BY_NO_KERNEL:
            continue
        sources[file] = file.read_text(encoding="utf-8")
        for dotted, names in _IMPORT.findall(sources[file]):
            parent = _PACKAGE.joinpath(*dotted.split("."))
            waiting += [parent, *(parent / name for name in re.findall(r"\w+", names))]
    return hashlib.sha256("".join(sorted(sources.values())).encode()).hexdigest()[:16]


class _KernelCache(NullCache):
    """Numba's own misses changes in the kernels that one calls, and fails on a damaged file.

    This uses Numba's private parts, so pyproject.toml allows only the releases that are tested.
    """

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self._function = function
        self._options = options

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        stored = recall(self._file(signature, context.codegen()))
        return stored and CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # whose addresses hold in this process alone
            keep(self._file(signature, compiled.codegen), dumps(compiled._reduce()))

    def _file(self, signature: Any, codegen: Any) -> Path:
        module, name = self._function.__module__, self._function.__qualname__
        tools = sys.version, np.__version__, numba.__version__, bool(numba.config.BOUNDSCHECK)
        code = source_digest(module), module, name, self._options, signature
        return cache_file("kernels", code, tools, codegen.magic_tuple())


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile with Numba, as `@kernel` or `@kernel(parallel=True)`.

    Only Python can call a parallel kernel. It may do so from any thread or forked process.
    """
    if function is None:
        return functools.partial(kernel, **options)
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    compiled._cache = _KernelCache(function, **options)
    if not options.pop("parallel", False):
        return compiled
    serial = kernel(function, **options)

    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        if threads.is_forked:
            return serial(*arguments)
        if _serves_many_callers():
            return compiled(*arguments)
        with _one_caller:
            return compiled(*arguments)

    return run


@functools.cache
def _serves_many_callers() -> bool:
    """Without OpenMP, as on macOS, Numba has threads that end the process if two callers meet."""
    numba.get_num_threads()  # which makes it choose
    return numba.threading_layer() != "workqueue"


def callback(function: Callable[..., Any], signature: Any) -> Any:
    """Compile a function that other native code can call at its `.address`."""
    compiled: Any = CFunc(function, normalize_signature(signature), {}, {"error_model": "numpy"})
    compiled._cache = _KernelCache(function)
    compiled.compile()
    return compiled


@kernel
def random_unit(owner: Record) -> float:
    """Draw from [0, 1) by SplitMix64, advancing the record's uint64 `rng` field."""
    owner.rng += np.uint64(0x9E3779B97F4A7C15)
    bits = owner.rng
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
