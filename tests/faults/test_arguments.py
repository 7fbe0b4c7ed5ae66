"""Every argument of every command, with odd values: it gets to work, or says what is wrong."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import typer

from tests.command import Result, needs_rom, warpzone
from tests.outside import EUROPEAN_MD5
from tests.training.test_resume import Killed, kill
from warpzone.cli.main import app
from warpzone.mario.movies.fm2 import Movie, write_movie
from warpzone.nes.buttons import Button

SAMPLES = Path(__file__).parents[1] / "released" / "1"
ODD = [
    *("", " ", "-1", "0", "0.5", "nan", "inf", "1e999", "9" * 30, "x", "a\nb", "\udcff", "[/b]"),
    *("~nobody/x", "x" * 300, ".", "movie.fm2", "movie.fm2/x.mp4", "run", "run/config.yaml"),
    *("=", "x=[", "env=3", "env.x.y=1", "hidden.x=1", "track=[]", "levels={}", "env_id=[1]"),
]
STARTING_A_GAME = np.where(np.arange(260) == 40, Button.START, 0).astype(np.uint8)
GOOD = {
    "train": "kart --out new --track meadow --set num_envs=2",
    "resume": "run --steps 999",
    "eval": "run",
    "watch": "run --video new.mp4",
    "play": "kart",
    "solve": "",
    "replay": "movie.fm2",
    "study": "kart-ablation --variant PPO",
    "report": "run",
    "export": "run --out new.onnx",
    "presets": "kart",
    "demos make": "random --out new --track meadow",
    "demos import": "movie.fm2 --out new",
    "demos export": "run/demos --out new",
    "levels make": "--out new",
    "levels export": "generated-1 --out new.ips",
    "demos info": "run/demos",
}
WORK = [
    "warpzone.envs.batched.Batch.step",
    "warpzone.mario.search.Search.win",
    "warpzone.studies.study._work",
    "warpzone.training.trainer.Trainer._learn",
    "warpzone.interop.onnx_model.plain_model",
]


def commands(group=None, prefix=""):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        is_group = hasattr(command, "commands")
        yield from commands(command, f"{name} ") if is_group else [(prefix + name, command)]


@needs_rom
@pytest.mark.parametrize("name", dict(commands()))
def test_odd_arguments(name, tmp_path, monkeypatch, length):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    for target in WORK:
        monkeypatch.setattr(target, lambda *_: kill())
    rng, good, faults = np.random.default_rng(0), GOOD[name].split(), {}
    takers = [one for one in dict(commands())[name].params if not getattr(one, "is_flag", False)]

    def outcome(folder, words):
        shutil.copytree(SAMPLES / "kart-run", tmp_path / folder / "run")
        monkeypatch.chdir(tmp_path / folder)
        write_movie(Path("movie.fm2"), Movie(EUROPEAN_MD5, True, STARTING_A_GAME))
        try:
            return warpzone(*name.split(), *words)
        except Killed:
            return Result(0, "", "")

    control = outcome("control", good)
    assert control.status == 0, control.err
    for parameter in takers:
        for index in rng.permutation(len(ODD))[: length(1, None)]:
            flag, value = parameter.opts[0], ODD[index]
            words = [*good, flag, value] if flag.startswith("--") else [value, *good[1:]]
            try:
                result = outcome(f"{parameter.name}-{index}", words)
            except Exception as error:
                faults[f"{flag} {value!r:.40}"] = f"{error!r:.100}"
                continue
            if result.status and not result.err.splitlines()[-1].startswith("Error: "):
                faults[f"{flag} {value!r:.40}"] = result.err[-100:]
    assert not faults, "\n".join(map(str, faults.items()))
