"""Making good use of the machine that a learner runs on."""

import ctypes
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """glibc hands large blocks back as they are freed, and each update would fault them in anew."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # the most that it allows
        mallopt(_M_TRIM_THRESHOLD, 512 << 20)


@contextmanager
def explaining_full_gpu() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise MemoryError(
            "the GPU's memory is full; lower batch_size, num_envs or rollout_steps, "
            "or use --device cpu"
        ) from None


def has_bfloat16() -> bool:
    """Whether the CPU multiplies such numbers itself. Elsewhere they are slower than float32."""
    return torch.cpu._is_avx512_bf16_supported()


def sent(batch: Tensor, device: torch.device) -> Tensor:
    """From pinned memory, a copy to a GPU runs while the CPU goes on."""
    return batch.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else batch


def as_floats(pixels: Tensor) -> Tensor:
    """NumPy converts bytes many times as fast as torch."""
    if pixels.is_cpu and pixels.dtype == torch.uint8:
        return torch.from_numpy(pixels.numpy().astype(np.float32))
    return pixels.float()


def joined(parts: Sequence[Tensor]) -> Tensor:
    """`torch.cat`. NumPy asks for huge pages, so a large result is faulted in far sooner."""
    if parts[0].is_cpu and parts[0].is_contiguous():
        return torch.from_numpy(np.concatenate([part.numpy() for part in parts]))
    return torch.cat(list(parts))


def take_rows(values: Tensor, rows: np.ndarray) -> Tensor:
    """`values[rows]`, several times as fast on a CPU."""
    if not values.is_cpu:
        return values[rows]
    if values.ndim == 4 and not values.is_contiguous():
        # Taken in the order in which they lie in memory, pictures are copied as whole rows.
        return take_rows(values.permute(0, 2, 3, 1).contiguous(), rows).permute(0, 3, 1, 2)
    return torch.from_numpy(values.numpy().take(rows, axis=0))
