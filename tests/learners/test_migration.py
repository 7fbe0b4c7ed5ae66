"""Agents and runs of the first release act as they did. It recorded `outputs.yaml` itself."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

import warpzone
from tests.learners.sample_envs import observations
from warpzone.learners.dqn import DQN
from warpzone.learners.learner import Learner
from warpzone.learners.migration import upgraded_checkpoint
from warpzone.learners.ppo import PPO
from warpzone.runs.checkpoints import CHECKPOINT

RELEASED = Path(__file__).parent / "released"
RECORDED = yaml.safe_load((RELEASED / "outputs.yaml").read_text())


@pytest.mark.parametrize("name", RECORDED)
def test_an_agent_acts_as_it_did(name):
    agent, then = warpzone.load(RELEASED / name if "run" in name else name), RECORDED[name]
    obs = observations(agent.observation_space)
    agent.seed(0)
    assert agent.predict(obs, deterministic=True)[0].tolist() == then["best"]
    assert agent.predict(obs)[0].tolist() == then["sampled"]
    assert agent.value(obs) == pytest.approx(then["values"], rel=1e-4, abs=1e-4)
    with torch.no_grad():
        outputs = agent.network.policy(agent.network.tensors(obs))[0].numpy()
    assert outputs == pytest.approx(then["outputs"], rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("name", ["box-run", "picture-run"])
def test_a_run_goes_on_as_it_would_have(name, tmp_path, monkeypatch):
    for learner in (DQN, PPO):  # that release left the last batch waiting
        monkeypatch.setattr(learner, "finish", Learner.finish)
    run = warpzone.resume(shutil.copytree(RELEASED / name, tmp_path / name), steps=96)
    agent = warpzone.load(run)
    values = agent.value(observations(agent.observation_space))
    assert values == pytest.approx(RECORDED[name]["values_after_resuming"], abs=1e-4)


def test_a_run_with_embeddings_keeps_what_its_optimiser_knew(tmp_path):
    folder = shutil.copytree(RELEASED / "codes-run", tmp_path / "run")
    old = CHECKPOINT.load(folder / "checkpoint.safetensors")
    new = upgraded_checkpoint(old, warpzone.load(folder).observation_space)["learner"]["optimiser"]
    old = old["learner"]["optimiser"]
    assert np.array_equal(new["net.encoder.module.table.weight.exp_avg"], old["1.0.exp_avg"])
    assert np.array_equal(new["critic.mlp.hidden.0.weight.velocity"][:, :3], old["0.2.velocity"])
    assert warpzone.resume(folder, steps=96).metrics()[-1]["steps"] == 96
