"""Each page's examples, run in order as they are written, on budgets that are cut to a moment."""

import itertools
import re
import shlex
import shutil
import textwrap
from pathlib import Path

import pygame
import pytest
import typer
from stable_baselines3 import PPO

from tests.command import warpzone
from tests.interop.unity_records import demo_bytes, record, vector
from tests.outside import rom_path
from tests.unity.stand_in.build import write_build
from warpzone.cli.main import app
from warpzone.demos.store import load_demonstrations
from warpzone.interop.minari_dataset import write_local_dataset
from warpzone.mario.movies.exporting import play_into_movie
from warpzone.mario.movies.fm2 import write_movie
from warpzone.training import resume
from warpzone.training.config import Config
from warpzone.training.merging import changed
from warpzone.training.preset_files import Preset
from warpzone.viewer.pacer import Pacer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n((?s:.*?))^```$|(?<=\n\n)((?:    .*\n)+)", re.MULTILINE)
SHORTER = {
    "eval": "--episodes 1",
    "report": "--episodes 1",
    "demos make": "--episodes 1",
    "solve --levels": "--levels 8-3",
}
TESTED_ELSEWHERE = ("solve --full-game", "study mario-", "study kart-")
"""These take minutes, or a cluster, so here they are only parsed."""
NOT_OURS = (
    "pip ",
    "make ",
    "python ",
    "pytest ",
    "export ",
    "tensorboard ",
    "x_m,",
    "0.0,",
    "5.0,",
)


def examples(page):
    for language, fenced, indented in BLOCK.findall(page.read_text(encoding="utf-8")):
        yield language, fenced or textwrap.dedent(indented)


def briefly(config):
    small = {"steps": 0 if config.steps == 0 else 64, "num_envs": 4, "validation": None}
    small |= {"dqn": {"replay_steps": 100}} if config.dqn else {"ppo": {"rollout_steps": 4}}
    if config.own_demos:
        small["own_demos"] = {"episodes": 1}
    if config.ppo and config.ppo.bc:
        small["ppo"]["bc"] = {"epochs": 1}
    if "generated_tracks" in config.env:
        small["env"] = {"generated_tracks": 2}
    if config.env.get("levels", [])[1:]:
        small["env"] = {"levels": "8-3"}
    return Config.parse(changed(config.as_dict(), small))


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """Someone with the files that the pages speak of, who soon closes each window."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    configured, learn, frames = Preset.configured, PPO.learn, itertools.count(1)
    monkeypatch.setattr(Preset, "configured", lambda *given: briefly(configured(*given)))
    monkeypatch.setattr(resume, "budget_of", lambda *given: {"steps": 128} if any(given) else {})
    monkeypatch.setattr(PPO, "learn", lambda model, _: learn(model, 0))

    def wait_for_frame(_):
        if next(frames) % 3 == 0:
            pygame.event.post(pygame.Event(pygame.QUIT))
        return True

    monkeypatch.setattr(Pacer, "wait_for_frame", wait_for_frame)
    shutil.copy(rom_path(), "game.nes")
    for name in ("run.fm2", "MOVIE.fm2"):
        write_movie(Path(name), play_into_movie({"full_game": True}, 0, [1] * 10)[0])
    Path("Assets/Demonstrations").mkdir(parents=True)
    records = [record(vector(step, 1), action={"discrete": [step % 4]}) for step in range(9)]
    Path("Assets/Demonstrations/Kart.demo").write_bytes(demo_bytes(records))
    Path("Builds").mkdir()
    write_build("Builds", "solo").rename("Builds/Kart.x86_64")
    Path("config.yaml").write_text("default_settings: {trainer_type: ppo}")
    demos = load_demonstrations(ROOT / "tests/released/1/kart-run/demos")
    write_local_dataset("cartpole/expert-v0", demos.episodes)


def run_commands(text):
    variables = {}
    for line in text.replace("\\\n", " ").splitlines():
        for name, value in variables.items():
            line = line.replace(f"${name}", value)
        words = shlex.split(line, comments=True)
        if not words or line.startswith(NOT_OURS):
            continue
        if "=" in words[0]:
            variables.update([words[0].split("=", 1)])
            continue
        assert words.pop(0) == "warpzone", line
        said = " ".join(words)
        if said.startswith(TESTED_ELSEWHERE):
            typer.main.get_command(app).commands[words[0]].make_context(words[0], words[1:])
            continue
        words = [found for w in words for found in (sorted(Path().glob(w)) if "*" in w else [w])]
        more = next((flags for start, flags in SHORTER.items() if said.startswith(start)), "")
        result = warpzone(*words, *more.split())
        assert result.status == 0, f"{line}\n{result.err}"


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.stem)
def test_the_examples_run(page, reader):
    names = {}
    for language, text in examples(page):
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "text":  # a file, named by the comment on its first line
            Path(text.split()[1]).write_text(text)
        elif language == "yaml":
            Path("example.yaml").write_text(text)
            is_study = "variants:" in text
            study = "study example.yaml --seeds 1 --steps 1 --variant far-sighted --set num_envs=2"
            run_commands(f"warpzone {study if is_study else 'train example.yaml'}")
        else:
            run_commands(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
