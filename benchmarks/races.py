"""The tables of docs/races.md: `python benchmarks/races.py [TABLE ...] [--agent A] [--races N]`.

Races are on generated tracks of a seed that no training or tuning used.
`snapshots` needs a run as its agent, and `window` a display.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import warpzone
from warpzone.evaluation.episodes import EVALUATION, stream_seed
from warpzone.evaluation.episodes import alone as alone_in
from warpzone.evaluation.intervals import mean_interval, share_interval
from warpzone.kart.racing.env import KartRaceVectorEnv
from warpzone.kart.racing.opponents import as_racer
from warpzone.kart.racing.settings import DIFFICULTIES
from warpzone.kart.racing.state import AIDS
from warpzone.learners.state import restored
from warpzone.runs.checkpoints import Checkpoints
from warpzone.runs.folder import Run
from warpzone.viewer.watch import scene_for
from warpzone.viewer.window import open_window

TRACKS = {"track_seed": 20_270_104, "generated_tracks": 256, "compound_corners": 0.5}


def race(agent: str, count: int, **settings: object) -> dict[str, np.ndarray]:
    """Each race's last info, in the order of their seeds. Those that end are dropped."""
    player, env = as_racer(warpzone.load(agent)), KartRaceVectorEnv(count, **TRACKS, **settings)
    (obs, results), simulation = env.reset(seed=stream_seed(EVALUATION, 0)), env.simulation
    racing = np.arange(count)
    while len(racing):
        _, finished, late = simulation.step(player.predict(obs, deterministic=True)[0], obs)
        if (ended := finished | late).any():
            for name, values in simulation.info().items():
                results[name][racing[ended]] = values[ended]
            racing, obs, simulation.states = racing[~ended], obs[~ended], simulation.states[~ended]
    return results


def mean(values: np.ndarray, style: str = ".2f") -> str:
    low, high = mean_interval(values)
    return f"{values.mean():{style}} ± {(high - low) / 2:{style}}"


def row(title: str, agent: str, count: int, **settings: object) -> None:
    ends = race(agent, count, **settings)
    low, high = share_interval(ends["won"].sum(), count)
    wins = f"{ends['won'].mean():.1%} ({low:.1%} to {high:.1%})"
    means = mean(ends["place"]), mean(ends["contacts"], ".1f"), mean(ends["spins"], ".1f")
    print("", title, f"{count:,}", wins, *means, "", sep=" | ", flush=True)


def opponents(agent: str, count: int) -> None:
    row("The racer against `kart`", agent, count, against="kart")
    row("`kart` in its place", "kart", count, against="kart")
    row("The racer against `kart-scripted`", agent, count, against="kart-scripted")


def alone(agent: str, count: int) -> None:
    own, other = (race(name, count, karts=1) for name in (agent, "kart"))
    assert own["finished"].all() and other["finished"].all()
    slower = own["seconds"] / other["seconds"] - 1
    print(f"Alone, over {count:,} races, it takes {mean(slower, '.2%')} longer than `kart`.")


def snapshots(run: str, count: int) -> None:
    past_selves = Checkpoints(Run(Path(run))).load()["learner"]["past_selves"]
    with tempfile.TemporaryDirectory() as folder:
        for number in range(len(past_selves)):
            past, file = warpzone.load(run), Path(folder, "past.safetensors")
            restored(past.network, past_selves[str(number)])
            past.save(file)
            row(f"Against itself at {number / len(past_selves):.0%}", run, count, against=file)


def aids(agent: str, count: int) -> None:
    for aid in AIDS:
        row(f"Without its {aid}", agent, count, against=agent, switched_off=aid)


def difficulties(agent: str, count: int) -> None:
    for name in DIFFICULTIES:
        title = f"`kart-scripted` against `{name}`"
        row(title, "kart-scripted", count, against=agent, difficulty=name)


def window(agent: str, count: int) -> None:
    """One lap in a real window, which drops the frames that it has no time for."""
    player, drawn = warpzone.load(agent), []
    scene = scene_for(player, {"track": "meadow", "laps": 1, "against": agent})
    next(iter(alone_in(player, scene, 7))), scene.still()  # which loads the kernels
    steps, due = alone_in(player, scene, 7), 0
    with open_window("warpzone", scene.size, scene.fps) as shown:
        began = time.process_time()
        for picture in (picture for _ in steps for picture in scene.step_pictures()):
            shown.show(lambda picture=picture: drawn.append(1) or picture())
            due += 1
        each = (time.process_time() - began) / len(drawn) * 1000
    print(f"The window drew {len(drawn):,} of {due:,} frames, in {each:.1f} ms of CPU each.")


def main() -> None:
    tables = {
        one.__name__: one for one in (opponents, alone, aids, difficulties, snapshots, window)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables)[:-2], metavar="|".join(tables))
    parser.add_argument("--agent", default="kart-race")
    parser.add_argument("--races", type=int, default=512, help="for each row; a multiple of 8")
    options = parser.parse_args()
    print("| | Races | Wins | Mean place | Contacts | Spins |\n|---|---|---|---|---|---|")
    for name in options.tables:
        tables[name](options.agent, options.races)


if __name__ == "__main__":
    main()
