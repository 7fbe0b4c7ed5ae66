"""Real processes, killed at random moments, and often in the middle of a checkpoint."""

import multiprocessing
import signal
import time

import numpy as np
import pytest

import warpzone
from tests.command import needs_rom
from tests.training.test_resume import KART, MARIO, SMALL_REPLAY, outcome
from warpzone.runs.folder import Run

IMITATION = {"own_demos.episodes": 2, "bc.epochs": 2, "bc.critic_steps": 200, "track": "meadow"}
RECIPES = [
    pytest.param("mario-ddqn", MARIO | SMALL_REPLAY | {"steps_per_update": 32}, marks=needs_rom),
    pytest.param(
        "mario-ppo", MARIO | {"rollout_steps": 16}, marks=[needs_rom, pytest.mark.endurance]
    ),
    ("kart", KART | {"overlap": True}),
    ("kart-imitation", KART | IMITATION),
]
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["warpzone.training.assembly", "tests.faults.test_kills"])


def train_or_resume(preset, changes, folder, has_reported):
    from warpzone.runs import checkpoints
    from warpzone.training import trainer

    trainer._WORK_PER_CHECKPOINT = 1
    checkpoints._MOST_BYTES_INSIDE, checkpoints._BYTES_IN_A_PART = 0, 100_000

    def on_report(_):
        has_reported.value = True

    if Run(folder).config_file.exists():
        warpzone.resume(folder, on_report=on_report)
    else:
        options = {"steps": 3000, "checkpoint_seconds": 0, "set": changes}
        warpzone.train(preset, out=folder, on_report=on_report, **options)


class Sitting:
    def __init__(self, *job):
        self.has_reported = PROCESSES.RawValue("b")
        self.process = PROCESSES.Process(target=train_or_resume, args=(*job, self.has_reported))
        self.process.start()

    def wait_for_a_report(self):
        while self.process.is_alive() and not self.has_reported.value:
            time.sleep(0.002)

    def is_killed_after(self, seconds):
        self.process.join(seconds)
        self.process.kill()
        self.process.join()
        assert self.process.exitcode in (0, -signal.SIGKILL)
        return self.process.exitcode != 0


@pytest.mark.parametrize(("preset", "changes"), RECIPES)
def test_kills_lose_nothing(preset, changes, tmp_path, length):
    # In a process like the others, since sums depend on the number of threads.
    assert not Sitting(preset, changes, tmp_path / "whole").is_killed_after(None)
    whole = outcome(Run(tmp_path / "whole"))
    rng, kills, wanted = np.random.default_rng(0), 0, length(1, 25)
    getting_ready, reach = 0.0, 0.3
    while kills < wanted:
        folder = tmp_path / f"after-{kills}-{time.time_ns()}"
        while True:
            began, sitting = time.monotonic(), Sitting(preset, changes, folder)
            if kills >= wanted:
                seconds = None
            elif getting_ready and rng.random() < 0.25:
                seconds = rng.uniform(0, getting_ready)
            else:
                sitting.wait_for_a_report()
                getting_ready, seconds = time.monotonic() - began, rng.uniform(0, reach)
            if not sitting.is_killed_after(seconds):
                break
            kills += 1
        reach *= 0.9  # on a quick machine, runs could end before every kill
        assert outcome(Run(folder)) == whole
        assert [file.name for file in folder.glob("**/.*")] == [".lock"]
