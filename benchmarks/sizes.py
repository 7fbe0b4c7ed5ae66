"""Rows of growth: one job, small and at ten times the size, each in a fresh process.

`python benchmarks/sizes.py JOB SIZE` prints the job's seconds and the megabytes that it added.
"""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from table import Line

import warpzone

Work = Callable[[], object]


def _stepping(game: str, count: int, folder: Path) -> Work:
    import gymnasium as gym

    def work() -> None:
        env = gym.make_vec(f"warpzone/{game}-v0", count)
        env.reset(seed=0)
        for _ in range(20):
            env.step(env.action_space.sample())

    return work


def _evaluation(agent: str, episodes: int, folder: Path) -> Work:
    return lambda: warpzone.evaluate(agent, episodes=episodes)


def _prediction(name: str, calls: int, folder: Path) -> Work:
    agent = warpzone.load(name)
    obs = agent.make_env().reset(seed=0)[0][0]
    return lambda: [agent.predict(obs)[0] for _ in range(calls)]


def _video(suffix: str, frames: int, folder: Path) -> Work:
    from warpzone.viewer.video import write_video

    env = warpzone.load("mario").make_env(render_mode="rgb_array")
    env.reset(seed=0)
    pictures = (env.step(np.array([2])) and env.render()[0] for _ in range(frames))
    return lambda: write_video(folder / f"film.{suffix}", pictures, fps=50)


def _filled_replay(steps: int) -> tuple:
    """With frames of 42x42, as the `mario` preset has."""
    from gymnasium.spaces import Box

    from warpzone.learners.priorities import Priorities
    from warpzone.learners.replay import Replay
    from warpzone.learners.runner import Step

    envs, rng = 250, np.random.default_rng(0)
    replay = Replay(Box(0, 255, (4, 42, 42), np.uint8), steps, envs, depth=4)
    priorities = Priorities(replay.records.size, alpha=0.5)
    film = rng.integers(256, size=(envs, 11, 42, 42), dtype=np.uint8)
    never = np.zeros(envs, bool)
    replay.begin(film[:, :4])
    for row in range(steps // envs):
        obs = film.take(range(row + 1, row + 5), axis=1, mode="wrap")
        replay.add(np.zeros(envs), Step(np.zeros(envs), never, never, {}), obs)
        priorities.admit(replay.slots(row, row + 1))
    return replay, priorities


def _replay(steps: int, folder: Path) -> Work:
    def work() -> None:
        (replay, priorities), rng = _filled_replay(steps), np.random.default_rng(0)
        for _ in range(steps // 1000):
            slots, _ = priorities.sample(256, 0.4, rng)
            replay.batch(slots, 4, 0.95)
            priorities.update(slots, rng.random(256))

    return work


def _checkpoint(steps: int, folder: Path) -> Work:
    from warpzone.runs.checkpoints import Checkpoints
    from warpzone.runs.folder import Run

    state, run = _filled_replay(steps)[0].state(), Run(Path(tempfile.mkdtemp(dir=folder)))
    return lambda: (Checkpoints(run).save(state), Checkpoints(run).load())


def _demonstrations(episodes: int, folder: Path) -> Work:
    from warpzone.demos.store import load_demonstrations
    from warpzone.evaluation.demonstrate import demonstrate, load_demonstrator

    demonstrate(load_demonstrator("kart-scripted"), folder, episodes)
    return lambda: load_demonstrations(folder).pairs()


def _generated_tracks(count: int, folder: Path) -> Work:
    import gymnasium as gym

    return lambda: gym.make("warpzone/Kart-v0", generated_tracks=count, track_seed=count)


def _track_file(points: int, folder: Path) -> Work:
    from warpzone.kart.track_file import read_track

    circle = points / 8 * np.exp(2j * np.pi * np.arange(points) / points)
    rows = np.column_stack([circle.real, circle.imag, np.full((points, 2), 6)])
    np.savetxt(folder / "t.csv", rows, delimiter=",", header="x_m,y_m,w_tr_right_m,w_tr_left_m")
    return lambda: read_track(folder / "t.csv", 1.0)


JOBS = {
    "mario-envs": ("Making Marios, and 20 steps", (1, 410, 4096), partial(_stepping, "Mario")),
    "kart-envs": ("Making karts, and 20 steps", (1, 410, 4096), partial(_stepping, "Kart")),
    "mario-eval": ("Episodes of `eval mario`", (100, 1000), partial(_evaluation, "mario")),
    "kart-eval": ("Episodes a track of `eval kart`", (10, 100), partial(_evaluation, "kart")),
    "mario-predict": ("Calls of Mario's `predict`", (1000, 10_000), partial(_prediction, "mario")),
    "kart-predict": ("Calls of the kart's `predict`", (1000, 10_000), partial(_prediction, "kart")),
    "mp4": ("Frames of mp4", (100, 1000), partial(_video, "mp4")),
    "gif": ("Frames of gif", (100, 1000), partial(_video, "gif")),
    "replay": ("Steps of prioritised replay, filled and sampled", (100_000, 1_000_000), _replay),
    "checkpoint": ("Steps of replay, saved and loaded", (50_000, 500_000), _checkpoint),
    "demos": ("Kart demonstrations loaded", (64, 640), _demonstrations),
    "tracks": ("Tracks generated", (256, 2560), _generated_tracks),
    "track-file": ("Points of a track file", (2000, 20_000), _track_file),
}


def run(name: str) -> Line:
    title, sizes, _ = JOBS[name]
    cells = []
    for size in sizes:
        answer = subprocess.check_output([sys.executable, __file__, name, str(size)], text=True)
        seconds, megabytes = map(float, answer.split())
        cells.append(f"{size:,}: {seconds:.2g} s, {megabytes:,.0f} MB")
    return Line(title, "; ".join(cells), "In proportion")


def _measure(name: str, size: int) -> tuple[float, float]:
    _, sizes, prepare = JOBS[name]
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        prepare(max(2, sizes[0] // 4), Path(first))()  # which loads the libraries and kernels
        work = prepare(size, Path(second))
        process, done = psutil.Process(), threading.Event()
        memory = [process.memory_info().rss]

        def watch() -> None:
            while not done.wait(0.01):
                memory.append(process.memory_info().rss)

        threading.Thread(target=watch).start()
        started = time.perf_counter()
        try:
            work()
        finally:
            done.set()
        return time.perf_counter() - started, (max(memory) - memory[0]) / 1e6


if __name__ == "__main__":
    print(*_measure(sys.argv[1], int(sys.argv[2])))
