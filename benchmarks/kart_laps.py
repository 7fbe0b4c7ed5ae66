"""Agents' laps beside the planner's: `python benchmarks/kart_laps.py AGENT ... [--track FILE ...]`.

Agents drive ten starts on the built-in tracks and any others given. The planner drives one.
"""

import argparse
from pathlib import Path

import warpzone
from warpzone.kart.layouts import built_in_tracks
from warpzone.kart.planner import plan_lap
from warpzone.kart.settings import KartSettings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="+")
    parser.add_argument("--track", nargs="*", default=[], help="track files")
    options = parser.parse_args()
    tracks = [*built_in_tracks(), *options.track]
    results = [warpzone.evaluate(agent, tracks=tracks)["tracks"] for agent in options.agents]

    print("| Track | Planner |", *(f"{agent} |" for agent in options.agents))
    for track in tracks:
        best = plan_lap(KartSettings(track=track)).lap_seconds
        cells = [describe(result[Path(track).stem], best) for result in results]
        print(f"| {Path(track).stem} | {best:.2f} |", *(f"{cell} |" for cell in cells), flush=True)


def describe(result: dict, best: float) -> str:
    if result["finish_rate"] < 1:
        return f"finishes {result['finish_rate']:.0%}"
    low, high = result["lap_seconds_interval"]
    seconds = result["lap_seconds"]
    return f"{seconds:.2f} ± {(high - low) / 2:.2f} ({seconds / best - 1:+.1%})"


if __name__ == "__main__":
    main()
