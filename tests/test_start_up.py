import os
import subprocess
import sys

import numba
import pytest

from warpzone.jit import kernels as compiled
from warpzone.jit import threads


@pytest.mark.parametrize(
    "imports",
    [
        "import warpzone; assert 'gymnasium' not in sys.modules; import gymnasium",
        "import gymnasium, warpzone",
        "import warpzone, importlib.util as u; u.find_spec('gymnasium'); import gymnasium.vector",
    ],
)
def test_the_ids_are_registered_in_any_order_of_imports(imports):
    code = f"import sys; {imports}; print(gymnasium.spec('warpzone/Kart-v0').vector_entry_point)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("warpzone.kart.env:KartVectorEnv\n", "")


@pytest.mark.parametrize(
    ("quota", "given", "wanted"),
    [
        ("max 100000", {}, (None, None)),
        ("250000 100000", {}, ("3", "3")),
        ("1600000 100000", {}, (None, None)),
        ("250000 100000", {"OMP_NUM_THREADS": "1"}, ("1", "1")),
        ("max 100000", {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "4"}, ("1", "4")),
    ],
)
def test_threads_follow_the_user_and_then_a_containers_limit(
    quota, given, wanted, tmp_path, monkeypatch
):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(threads, "_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "environ", dict(given))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.delitem(sys.modules, "numba", raising=False)
    threads.set_thread_defaults()
    assert (os.environ.get("OMP_NUM_THREADS"), os.environ.get("NUMBA_NUM_THREADS")) == wanted


def test_a_wait_for_the_compiler_is_explained_once(caplog):
    compiled._announce.cache_clear()
    caplog.set_level("INFO", compiled.__name__)
    for module in ("someone_elses", "warpzone.kart.physics", "warpzone.kart.race"):

        def function():
            return 1

        function.__module__ = module
        numba.njit(function)()
    assert caplog.messages == ["Compiling the kart kernels. This happens once."]
