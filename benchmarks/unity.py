"""Unity's trainer and warpzone, each with the same YAML and the same stand-in player.

`python benchmarks/unity.py` prints the table of what they learn. docs/unity.md has the method.
"""

import argparse
import json
import socket
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml
from peers import ENVIRONMENT, MLAGENTS, mlagents_folder
from scipy import stats
from table import Line, spread

sys.path.insert(0, str(ROOT := Path(__file__).parents[1]))
from tests.unity.stand_in.build import write_build

CONFIGS = ROOT / "tests/unity/configs"
GAMES = {
    "grid": "Vectors with masks; agents decide at different times, come and go",
    "camera": "A camera",
    "slide": "Continuous actions",
    "kart": "The kart, by the paper's recipe",
}
_WARPZONE = [sys.executable, "-m", "warpzone"]
_EPISODES, _UNSEEN_SEED = 200, 1_000_000
_TIMED_UPDATES, _TIMED_STEPS = 3, 38_400
"""Unity's trainer overfills its buffer of 10,240, so it needs this many steps for the third."""


def train_theirs(config: Path, build: Path, seed: int) -> Path:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--env", build, "--seed", seed, "--base-port", port, "--run-id", "run"]
    environment = {name: value for name, value in ENVIRONMENT.items() if name != "PYTHONPATH"}
    _run([mlagents_folder() / "mlagents-learn", config, *options], build.parent, environment)
    return next(build.parent.glob("results/run/*.onnx"))


def train_ours(config: Path, build: Path, seed: int) -> Path:
    folder = build.parent
    _run([*_WARPZONE, "train", config, "--env", build, "--seed", seed, "--out", "run"], folder)
    _run([*_WARPZONE, "export", "run", "--format", "mlagents", "--out", "run.onnx"], folder)
    return folder / "run.onnx"


TRAINERS = {"warpzone": train_ours, "mlagents": train_theirs}


def _run(command: list, folder: Path, environment: dict[str, str] = ENVIRONMENT) -> None:
    words = list(map(str, command))
    subprocess.run(words, cwd=folder, env=environment, stdout=sys.stderr, check=True)


def _prepare(folder: Path, game: str, *options: object) -> Path:
    folder.mkdir(parents=True)
    if game == "kart":
        from tests.unity.stand_in.karts import write_scripted_demo

        write_scripted_demo(folder / "Scripted.demo")
    return write_build(folder, game, *options)


def reward(trainer: str, game: str, seed: int, results: Path) -> float:
    """Of the exported model, in the game itself. One that `results` holds is not trained again."""
    from tests.unity.stand_in.inference import model_rewards

    model = results / f"{trainer}-{game}-{seed}.onnx"
    if not model.exists():
        with tempfile.TemporaryDirectory() as scratch:
            build = _prepare(Path(scratch, "game"), game)
            made = TRAINERS[trainer](CONFIGS / f"{game}.yaml", build, seed)
            model.write_bytes(made.read_bytes())
    return statistics.mean(model_rewards(model, game, _EPISODES, _UNSEEN_SEED + seed))


def speed(rounds: int) -> Line:
    """The player keeps the clock, from the end of the first update to the end of the last."""
    rates: dict[str, list[float]] = {trainer: [] for trainer in TRAINERS}
    shares: dict[str, list[float]] = {trainer: [] for trainer in TRAINERS}
    for seed in range(rounds):
        for trainer in TRAINERS:
            rate, share = _timed(trainer, seed)
            rates[trainer].append(rate)
            shares[trainer].append(share)
    ours, theirs = (
        f"{spread(rates[name], '{:,.0f}')} a second, {statistics.median(shares[name]):.0%} "
        "of the time in the player"
        for name in TRAINERS
    )
    ratio = statistics.median(rates["warpzone"]) / statistics.median(rates["mlagents"])
    title = "A stand-in Unity player, by the kart paper's recipe"
    return Line(title, ours, "3x", f"{MLAGENTS.title}: {theirs}", f"{ratio:.1f}x")


def _timed(trainer: str, seed: int) -> tuple[float, float]:
    """Decisions a second, and the share of the time that the player spent between its calls."""
    with tempfile.TemporaryDirectory() as scratch:
        clock, config = Path(scratch, "clock.json"), Path(scratch, "kart.yaml")
        build = _prepare(Path(scratch, "game"), "kart", "--clock", clock)
        values = yaml.safe_load((CONFIGS / "kart.yaml").read_text())
        values["behaviors"]["Kart"]["max_steps"] = _TIMED_STEPS
        config.write_text(yaml.safe_dump(values))
        TRAINERS[trainer](config, build, seed)
        rows = np.array(json.loads(clock.read_text()))
    times, decisions, waits = rows[(rows[:, 1] > 1000) & (rows[:, 1] < _TIMED_STEPS)].T
    first, *_, last = sorted(np.argsort(waits)[-_TIMED_UPDATES:])  # the longest waits
    seconds = times[last] - times[first]
    waited = waits[first + 1 : last + 1].sum()
    return (decisions[last] - decisions[first]) / seconds, 1 - waited / seconds


def _interval(values: list[float]) -> str:
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return f"{statistics.mean(values):.3g} ± {(high - low) / 2:.2g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", help=", ".join(GAMES))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--models", type=Path, help="keeps them, and skips those that it has")
    options = parser.parse_args()
    if set(options.games) - set(GAMES) or options.seeds < 2:
        parser.error(f"give at least 2 seeds, and games among {', '.join(GAMES)}")
    print(
        f"| Game | warpzone | {MLAGENTS.title} | warpzone's lead |\n|---|---|---|---|", flush=True
    )
    with tempfile.TemporaryDirectory() as scratch:
        (models := options.models or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for game in options.games or GAMES:
            ours, theirs = (
                [reward(trainer, game, seed, models) for seed in range(1, options.seeds + 1)]
                for trainer in TRAINERS
            )
            low, high = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
            cells = GAMES[game], _interval(ours), _interval(theirs), f"{low:+.2g} to {high:+.2g}"
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
