"""Parallel kernels and torch, called from forked processes and from several threads."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TWO_THREADS = os.environ | {"OMP_NUM_THREADS": "2", "NUMBA_NUM_THREADS": "2"}
AT_ONCE = """
import gymnasium as gym, numpy as np, warpzone
from concurrent.futures import ThreadPoolExecutor

def drive(env):
    env.reset(seed=0)
    return sum(env.step(np.ones((512, 4), int))[1].sum() for _ in range(100))

envs = [gym.make_vec("warpzone/Kart-v0", 512) for _ in range(2)]
assert list(ThreadPoolExecutor(2).map(drive, envs)) == [drive(envs[0])] * 2
"""


@pytest.mark.needs_rom
@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_pool_can_do_what_its_parent_has_done():
    script = Path(__file__).with_name("forking.py")
    subprocess.run([sys.executable, script], env=TWO_THREADS, check=True)


def test_two_threads_can_step_environments_with_the_threads_that_numba_has_on_macos():
    environment = TWO_THREADS | {"NUMBA_THREADING_LAYER": "workqueue"}
    subprocess.run([sys.executable, "-c", AT_ONCE], env=environment, check=True)
