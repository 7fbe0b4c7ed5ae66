"""Every step of a budget is put to use, on whatever machine."""

import numpy as np
import pytest
import torch

from tests.toys import CUES, Echo, best, dqn, learner_for, ppo, train, trained
from warpzone.errors import InputError
from warpzone.learners import machine, optimiser
from warpzone.learners.settings import OptimiserSettings, Progress
from warpzone.runs.checkpoints import CHECKPOINT

CONTRARY = CUES[np.arange(90) % 3], (np.arange(90) + 1) % 3 - 1, np.arange(90) // 9


def test_dqn_learns_within_a_budget_that_is_shorter_than_its_warm_up():
    agent, history = trained(Echo, dqn(warm_up_steps=10_000), steps=900)
    assert best(agent, CUES).tolist() == [-1, 0, 1]
    assert ["loss" in metrics for metrics in history].index(True) == 450 // 16


def test_a_cloned_policy_learns_from_rewards_within_a_short_budget():
    agent, _ = trained(Echo, ppo(bc={"epochs": 2, "critic_steps": 10**6}), 4000, CONTRARY)
    assert best(agent, CUES).tolist() == [-1, 0, 1]


@pytest.mark.parametrize(
    "settings",
    [dqn(steps_per_update=999), dqn(overlap=True), ppo(overlap=True), ppo(bc={"epochs": 0})],
)
def test_the_shortest_run_still_changes_the_policy(settings):
    pairs = CONTRARY if settings.imitates else None
    before, after = (trained(Echo, settings, steps, pairs)[0].network for steps in (0, 1))
    assert not torch.equal(*(one.policy(torch.tensor(CUES)) for one in (before, after)))


def test_warm_ups_take_at_most_half_of_a_budget_in_minutes():
    assert [Progress(10, share).is_warming_up(1000) for share in (0.4, 0.6)] == [True, False]
    learner, _ = learner_for(Echo, ppo(bc={"epochs": 99}), CONTRARY)
    learner.advance(Progress(0, 0.4))
    assert learner.is_pretraining
    learner.advance(Progress(0, 0.6))
    assert not learner.is_pretraining


@pytest.mark.parametrize(
    ("rate", "wanted"),
    [
        ({"start": 4, "end": 0, "steps": 100}, 1),
        ({"start": 4, "end": 1e-10, "share": 0.1}, 1),
        ({"start": 4, "end": 0, "steps": 600}, 2),
        ({"start": 4, "end": 0.5, "steps": 100}, 0.5),
    ],
)
def test_a_rate_falls_to_zero_no_sooner_than_the_budget_ends(rate, wanted):
    settings = OptimiserSettings.parse({"rate": rate})
    assert settings.rate_at(Progress(300, 0.75, 400)) == pytest.approx(wanted)


@pytest.mark.parametrize("learner", [dqn, ppo])
def test_the_logged_rate_is_never_zero(learner):
    for rate in ({"start": 0.01, "end": 0, "steps": 10}, {"start": 0, "end": 0.01}):
        _, history = trained(Echo, learner(optimiser={"rate": rate}), steps=300)
        assert min(one["learning_rate"] for one in history if "learning_rate" in one) > 0
    with pytest.raises(InputError, match="rate is 0"):
        learner_for(Echo, learner(optimiser={"rate": 0}))


def test_cloning_keeps_its_best_epoch_even_across_a_resume(tmp_path):
    rng = np.random.default_rng(0)
    obs = rng.random((60, 3), np.float32)
    actions = np.where(rng.random(60) < 0.5, obs.argmax(1), rng.integers(3, size=60)) - 1
    settings = ppo(bc={"epochs": 60, "rate": 0.1, "held_out": 0.5})
    (first, _), (second, agent) = (
        learner_for(Echo, settings, (obs, actions, np.arange(60) % 2)) for _ in range(2)
    )
    history = [first.advance(Progress(0, 1, 0)) for _ in range(50)]
    CHECKPOINT.save(tmp_path / "checkpoint", first.state())
    second.restore(CHECKPOINT.load(tmp_path / "checkpoint"))
    history += train(second, 0)
    losses = [metrics["bc_held_out_loss"] for metrics in history]
    assert history[-1]["bc_best_epoch"] == np.argmin(losses) + 1 < 50
    (logits,) = agent.outputs([torch.tensor(obs[1::2])]).logits
    kept = torch.nn.functional.cross_entropy(logits, torch.tensor(actions[1::2] + 1)).item()
    assert kept == pytest.approx(min(losses), abs=1e-5) and kept < losses[-1] - 0.1


@pytest.mark.parametrize("bfloat16", [None, False])
def test_muon_heeds_bfloat16(bfloat16, monkeypatch):
    kinds, growth = set(), optimiser._growth
    monkeypatch.setattr(optimiser, "has_bfloat16", lambda: True)
    monkeypatch.setattr(optimiser, "_growth", lambda gram: kinds.add(gram.dtype) or growth(gram))
    large = {"network": {"hidden": [128, 128]}, "optimiser": {"kind": "muon"}}
    trained(Echo, dqn(**large, bfloat16=bfloat16), steps=1)
    assert (torch.bfloat16 in kinds) == (bfloat16 is None)


def test_a_gpu_is_made_to_repeat_itself(monkeypatch):
    asked = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "use_deterministic_algorithms", lambda on, **_: asked.append(on))
    monkeypatch.setattr(machine.os, "environ", {})
    assert machine.chosen_device("cpu").type == "cpu" and not asked
    assert machine.chosen_device("auto").type == "cuda" and asked == [True]
    assert machine.os.environ == {"CUBLAS_WORKSPACE_CONFIG": ":4096:8"}


def test_a_full_gpu_is_one_line():
    full = pytest.raises(MemoryError, match=r"^the GPU's memory is full; lower batch_size.*cpu$")
    with full, machine.explaining_full_gpu():
        raise torch.OutOfMemoryError("CUDA out of memory.\nTried to allocate 2.00 GiB")
