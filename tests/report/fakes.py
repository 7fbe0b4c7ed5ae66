"""Run folders with chosen numbers in them."""

import csv
import io
import json
import shutil
from pathlib import Path

from warpzone.envs.registry import shipped_files
from warpzone.learners.agent_file import AgentFile
from warpzone.runs.folder import Run
from warpzone.runs.result import Result, Verdict, write_result

KART, MARIO = "warpzone/Kart-v0", "warpzone/Mario-v0"
OWN_GAME = f"{Path(__file__).with_name('own_game.py')}:Corridor"


def fake_run(path, rewards=(1, 2, 3), agent=None, **config):
    """With `agent`, it holds that shipped agent and its game's settings."""
    run = Run(path)
    path.mkdir(parents=True)
    if agent:
        shutil.copy(shipped_files("agents")[agent], run.agent_file)
        stored = AgentFile.read(run.agent_file)
        config = {"env_id": stored.env_id, "env": stored.env_settings} | config
    run.write_config({"env_id": "CartPole-v1", "seed": 0, "steps": 300} | config)
    for n, reward in enumerate(rewards, start=1):
        log(run, "training", 100 * n, 6.0 * n, reward=reward)
    return run


def log(run, event, steps, seconds, **values):
    with run.metrics_file.open("a") as file:
        file.write(
            json.dumps({"event": event, "steps": steps, "seconds": seconds, **values}) + "\n"
        )


def judged(run, place="meadow", asked=None, inputs=None, actions="greedy", traces=(), **figures):
    figures = {"episodes": 10, **figures}
    verdict = Verdict(
        asked=asked or {},
        inputs=inputs or {},
        actions=actions,
        places={place: figures},
        overall=figures,
        traces=traces,
    )
    write_result(run, Result(steps=run.steps(), verdicts={"": verdict}))
    return run.path


def records(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))
