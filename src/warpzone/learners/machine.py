"""Making good use of the machine that a learner runs on."""

import ctypes
import functools
import os
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor

from warpzone.errors import InputError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def chosen_device(name: str) -> torch.device:
    """From "cpu", "cuda" or "auto". A GPU is set to give the same results on every run."""
    if name == "cpu" or not torch.cuda.is_available():
        if name == "cuda":
            raise InputError("--device cuda was asked for, but torch finds no CUDA GPU")
        return torch.device("cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.backends.cudnn.benchmark = False
    # A user's encoder may hold an operation with no such form. torch then names it, and goes on.
    torch.use_deterministic_algorithms(True, warn_only=True)
    return torch.device("cuda")


@contextmanager
def explaining_full_gpu() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise MemoryError(
            "the GPU's memory is full; lower batch_size, num_envs or rollout_steps, "
            "or use --device cpu"
        ) from None


def keep_freed_memory() -> None:
    """glibc hands large blocks back as they are freed, and each update would fault them in anew."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # the most that it allows
        mallopt(_M_TRIM_THRESHOLD, 512 << 20)


@functools.cache
def has_bfloat16() -> bool:
    """Whether the CPU multiplies such numbers itself. Elsewhere they are slower than float32."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and get_host_cpu_features().get("avx512bf16", False)


def sent(batch: Tensor, device: torch.device) -> Tensor:
    """From pinned memory, a copy to a GPU runs while the CPU goes on."""
    return batch.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else batch


def joined(parts: Sequence[Any]) -> Any:
    """`torch.cat`, also of tuples of tensors. NumPy's huge pages are faulted in far sooner."""
    if isinstance(parts[0], tuple):
        return tuple(map(joined, zip(*parts, strict=True)))
    if parts[0].is_cpu:
        return torch.from_numpy(np.concatenate([part.numpy() for part in parts]))
    return torch.cat(list(parts))


def take_rows(values: Any, rows: np.ndarray | slice) -> Any:
    """`values[rows]`, of a tensor, None or a tuple of those. NumPy is several times as fast."""
    if values is None:
        return None
    if isinstance(values, tuple):
        return tuple([take_rows(part, rows) for part in values])
    if values.is_cpu and type(rows) is np.ndarray:
        return torch.from_numpy(values.numpy().take(rows, axis=0))
    return values[rows]
