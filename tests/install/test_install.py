"""warpzone as users install it: outside the checkout, from a wheel and from a git URL.

A new environment borrows from this one just the libraries that pyproject.toml asks for.
versions.py downloads them instead.
"""

import importlib.metadata
import os
import shlex
import shutil
import subprocess
import sys

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.install.versions import PROJECT, ROOT
from tests.outside import rom_path
from warpzone.common.extras import EXTRAS

BRIEFLY = "--steps", 4096, "--set", "num_envs=16"


def run(*words, **options):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def needed_for(requirements):
    """The installed distributions that some requirements lead to."""
    seen, waiting = set(), [Requirement(line) for line in requirements]
    while waiting:
        wanted = waiting.pop()
        for extra in ("", *wanted.extras):
            if (key := (canonicalize_name(wanted.name), extra)) not in seen:
                seen.add(key)
                more = map(Requirement, importlib.metadata.requires(wanted.name) or ())
                waiting += [r for r in more if not r.marker or r.marker.evaluate({"extra": extra})]
    return {name for name, _ in seen}


class User:
    """Someone with a new virtual environment."""

    def __init__(self, home):
        self.home, self.python = home, home / "venv/bin/python"
        hidden = ("PYTHONPATH", "WARPZONE_ROM")
        environment = {name: value for name, value in os.environ.items() if name not in hidden}
        self.options = {"cwd": home, "env": environment}
        run(sys.executable, "-m", "venv", home / "venv", "--without-pip")
        self.borrow(needed_for(["pip", *PROJECT["dependencies"]]))

    def borrow(self, names):
        (packages,) = self.home.glob("venv/lib/*/site-packages")
        for distribution in map(importlib.metadata.distribution, names):
            for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(distribution.locate_file(top))

    def pip(self, *words):
        run(self.python, "-m", "pip", *words, **self.options)

    def install(self, url):
        self.pip("install", f"warpzone @ {url}")

    def train(self, preset):
        command, out = self.home / "venv/bin/warpzone", self.home / "run"
        run(command, "train", preset, *BRIEFLY, "--out", out, **self.options)
        assert (out / "agent.safetensors").is_file()
        shutil.rmtree(out)

    def refusal(self, *words):
        command = [self.home / "venv/bin/warpzone", *map(str, words)]
        result = subprocess.run(command, capture_output=True, text=True, **self.options)
        assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
        return result.stderr.splitlines()[-1]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The URLs of a wheel and of a repository, both made of the working tree."""
    folder = tmp_path_factory.mktemp("sources")
    repository = folder / "repository"
    shutil.copytree(ROOT / "src", repository / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = "git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"
    for command in ("init", "add --all", "commit --no-verify --no-gpg-sign --message=Copy"):
        run(*git, *command.split())
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, repository)
    (wheel,) = folder.glob("*.whl")
    # The pip that comes with Python 3.11 wants a host in the URL.
    return wheel.as_uri(), repository.as_uri().replace("file://", "git+file://localhost")


def test_installed_copies_train_and_name_missing_extras(sources, tmp_path):
    wheel, repository = sources
    rom_path()
    user = User(tmp_path)
    user.install(wheel)
    user.train("kart")

    assert "pip install --no-deps gym-super-mario-bros" in user.refusal("train", "mario")
    export = "demos", "export", ROOT / "tests/released/1/kart-run/demos", "--out", "dataset"
    complaint, _, advice = user.refusal(*export).partition("; run: ")
    assert "[minari]" in complaint
    assert shlex.split(advice) == [str(user.python), "-m", "pip", "install", *EXTRAS["minari"]]

    user.pip("uninstall", "--yes", "warpzone")
    user.install(repository)
    user.borrow(["gym-super-mario-bros"])
    user.train("mario")


def test_the_advice_names_what_the_extras_hold():
    declared = dict(PROJECT["optional-dependencies"])
    assert declared.pop("all") == [f"warpzone[{','.join(sorted(declared))}]"]
    del declared["mario"]  # only its file is read
    assert declared == EXTRAS
