import os
import subprocess
import sys

import pytest

from warpzone.jit import kernels as compiled
from warpzone.jit.layers import units


def half(folder, monkeypatch):
    """From a kernel that this process has not met, and whether that had to be compiled."""
    monkeypatch.setenv("WARPZONE_CACHE", str(folder))
    sigmoid = compiled.kernel(units._sigmoid.py_func)
    return sigmoid(0.0), bool(sigmoid._cache_misses)


@pytest.mark.parametrize("harm", [lambda data: b"", lambda data: data[:-9] + bytes(9)])
def test_a_damaged_kernel_is_compiled_again(harm, tmp_path, monkeypatch):
    assert [half(tmp_path, monkeypatch) for _ in range(2)] == [(0.5, True), (0.5, False)]
    (file,) = (tmp_path / "kernels").iterdir()
    file.write_bytes(harm(file.read_bytes()))
    assert [half(tmp_path, monkeypatch) for _ in range(2)] == [(0.5, True), (0.5, False)]


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert [half(tmp_path / "file", monkeypatch) for _ in range(2)] == [(0.5, True)] * 2


def test_processes_share_a_cache_and_can_check_bounds(tmp_path):
    code = """
import numpy as np, pytest
from warpzone.jit.layers.repeats import _same
pixels, words = np.zeros(16, np.uint8), np.zeros(1, np.int64)
assert _same(pixels, words, 0, 8)
with pytest.raises(IndexError):
    _same(pixels, words, 0, 9)
"""
    env = os.environ | {"WARPZONE_CACHE": str(tmp_path), "NUMBA_BOUNDSCHECK": "1"}
    processes = [subprocess.Popen([sys.executable, "-c", code], env=env) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(list((tmp_path / "kernels").iterdir())) == 1
