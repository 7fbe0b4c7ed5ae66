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

from peers import ENVIRONMENT, MLAGENTS, mlagents_folder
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
_BUFFER, _TIMED_BUFFERS = 10_240, 4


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
    # From the middle of one buffer to the middle of another, which spans whole updates.
    first = 3 * _BUFFER // 2
    last = first + _TIMED_BUFFERS * _BUFFER
    with tempfile.TemporaryDirectory() as scratch:
        clock, config = Path(scratch, "clock.json"), Path(scratch, "kart.yaml")
        build = _prepare(Path(scratch, "game"), "kart", "--clock", clock)
        text = (CONFIGS / "kart.yaml").read_text()
        config.write_text(text.replace("max_steps: 204800", f"max_steps: {last + _BUFFER // 2}"))
        TRAINERS[trainer](config, build, seed)
        timed = [row for row in json.loads(clock.read_text()) if first <= row[1] <= last]
    seconds, decisions = (timed[-1][column] - timed[0][column] for column in (0, 1))
    return decisions / seconds, 1 - sum(waited for *_, waited in timed[1:]) / seconds


def _interval(values: list[float]) -> str:
    from scipy import stats

    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return f"{statistics.mean(values):.3g} ± {(high - low) / 2:.2g}"


def main() -> None:
    from scipy import stats

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", help=", ".join(GAMES))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--models", type=Path, help="keeps them, and skips those that it has")
    options = parser.parse_args()
    if set(options.games) - set(GAMES) or options.seeds < 2:
        parser.error(f"give at least 2 seeds, and games among {', '.join(GAMES)}")
    print(f"| Game | warpzone | {MLAGENTS.title} | Difference |\n|---|---|---|---|", flush=True)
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
