"""How many threads torch and Numba start, and how they wait. Both read this as they load."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_SPINS = 30_000  # under a millisecond, which bridges the gaps within a small update

is_forked = False
"""Whether this is a fork of a process that may have started threads, which a fork loses."""


def set_thread_defaults() -> None:
    """What the user has set stands."""
    # By default an idle thread spins for milliseconds, on a core that its partner may be waiting
    # for. Then one busy neighbour makes training many times slower.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", str(_SPINS))
    given = os.environ.get("OMP_NUM_THREADS") or os.environ.get("NUMBA_NUM_THREADS") or ""
    threads = int(given) if given.isdecimal() else _container_limit()
    if threads and "numba" not in sys.modules:  # it refuses a change once it has started
        for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
            os.environ.setdefault(name, str(threads))
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_use_one_thread)


def _use_one_thread() -> None:
    """In a fork, OpenMP would wait for ever for its parent's threads. Both libraries share it."""
    global is_forked
    numba, torch = sys.modules.get("numba"), sys.modules.get("torch")
    if not (numba or torch):
        return
    is_forked = True
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")  # for a torch that is yet to load
    if numba:
        numba.set_num_threads(1)
    else:
        os.environ["NUMBA_NUM_THREADS"] = "1"
    if torch:  # last, because starting Numba's threads resets OpenMP's count
        torch.set_num_threads(1)


def _container_limit() -> int | None:
    """Both libraries heed which cores are allowed, but not a limit such as `docker run --cpus`."""
    with suppress(OSError, ValueError):
        quota, period = map(int, _QUOTA.read_text().split())
        if quota / period < len(os.sched_getaffinity(0)):
            return math.ceil(quota / period)
    return None
