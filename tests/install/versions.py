"""Installs warpzone from wheels alone into new environments, and runs the platform tests in each.

    python -m tests.install.versions lowest python3.14

`lowest` is the oldest Python and the lowest version of each library that pyproject.toml allows.
Python and a CPU build of torch come from conda-forge, through micromamba.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = sorted(set(PROJECT["optional-dependencies"]) - {"all", "mario"})
_TESTS = "tests/nes", "tests/platforms"


def lowest_versions():
    lines = [line for extra in EXTRAS for line in PROJECT["optional-dependencies"][extra]]
    return {
        wanted.name: bound.version
        for wanted in map(Requirement, PROJECT["dependencies"] + lines)
        for bound in wanted.specifier
        if bound.operator == ">="
    }


def check(name, home):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

    def run(*words):
        subprocess.run(words, cwd=ROOT, env=environment, check=True)

    if name == "lowest":
        python, pins = PROJECT["requires-python"].removeprefix(">="), lowest_versions()
        torch = f"={pins['torch']}"
    else:
        python, pins = name.removeprefix("python"), {}
        (torch,) = (
            r.specifier for r in map(Requirement, PROJECT["dependencies"]) if r.name == "torch"
        )
    packages = f"python={python}", f"pytorch-cpu{torch}", "pip"
    run("micromamba", "create", "-qy", "-p", home, "-c", "conda-forge", *packages)
    install = (
        home / "bin/python",
        "-m",
        "pip",
        "install",
        "-q",
        "--only-binary=:all:",
        "--no-compile",
    )
    run(*install, f".[{','.join(EXTRAS)}]", "pytest", *map("==".join, pins.items()))
    run(*install, "--no-deps", "gym-super-mario-bros")
    run(home / "bin/python", "-m", "pytest", "-q", "--no-skips", *_TESTS)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            check(name, Path(folder) / name)
