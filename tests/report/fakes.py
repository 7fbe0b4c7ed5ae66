"""Run folders with chosen numbers in them."""

import json
import shutil

from warpzone.envs.registry import shipped_files
from warpzone.learners.loading import load_agent
from warpzone.runs.folder import Run


def fake_run(path, rewards=(1, 2, 3), agent=None, **config):
    """With `agent`, it holds that shipped agent and its game's settings."""
    run = Run(path)
    path.mkdir(parents=True)
    if agent:
        shutil.copy(shipped_files("agents")[agent], run.agent_file)
        player = load_agent(agent)
        config = {"env_id": player.env_id, "env": player.env_settings} | config
    run.write_config({"env_id": "CartPole-v1", "seed": 0, "steps": 300} | config)
    lines = [
        {"event": "training", "steps": 100 * n, "seconds": 6.0 * n, "reward": reward}
        for n, reward in enumerate(rewards, start=1)
    ]
    run.metrics_file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return run
