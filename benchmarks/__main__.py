"""Time warpzone beside its peers, and print a Markdown table. docs/speed.md has the method."""

import argparse
import fnmatch
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial

# The peers must start from the user's environment, before importing warpzone adds to it.
import peers  # isort: skip

import learning
import sizes
import start_up
import table
import throughput
import torch
import unity

from warpzone.learners.machine import has_bfloat16
from warpzone.mario.rom import find_rom

Rows = dict[str, Callable[[], table.Line]]


def all_rows(options: argparse.Namespace) -> tuple[Rows, list[str]]:
    """Every row, and the names of those that run unless others are asked for."""
    rows: Rows = {
        name: partial(throughput.run, race, options.rounds, options.python_313)
        for name, race in throughput.RACES.items()
    }
    rows["unity"] = partial(unity.speed, options.rounds)
    rows["help"] = partial(start_up.help_line, options.rounds)
    for preset in ("mario", "kart"):
        rows[f"warm-start-{preset}"] = partial(start_up.warm_start, preset, options.rounds)
        rows[f"first-start-{preset}"] = partial(start_up.first_start, preset)
    usual = [name for name in rows if has_bfloat16() or not name.endswith("bf16")]
    for preset in learning.MINUTES:
        for level in learning.LEVELS:
            rows[f"learn-{preset}-{level}"] = partial(
                learning.time_to_goal, preset, level, options.rounds
            )
    return rows | {f"size-{name}": partial(sizes.run, name) for name in sizes.JOBS}, usual


def main() -> None:
    parser = argparse.ArgumentParser("python benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", help="names, or patterns like 'pixel-*'")
    parser.add_argument("--list", action="store_true", help="name the rows")
    parser.add_argument("--rounds", type=int, default=3, help="turns or seeds in each median")
    parser.add_argument("--python-313", default="python3.13", help="for gym-super-mario-bros")
    options = parser.parse_args()
    rows, usual = all_rows(options)
    if options.list:
        print(*rows, sep="\n")
        return
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if unknown := [pattern for pattern in options.rows if not fnmatch.filter(rows, pattern)]:
        parser.error(f"no row is called {unknown[0]}; --list names them")
    names = [name for pattern in options.rows for name in fnmatch.filter(rows, pattern)] or usual

    os.environ["WARPZONE_ROM"] = peers.ENVIRONMENT["WARPZONE_ROM"] = str(find_rom())
    half = "with" if has_bfloat16() else "without"
    vectors = torch.backends.cpu.get_cpu_capability()
    print(f"{throughput.CORES} cores, {vectors}, {half} bfloat16. Medians of {options.rounds}.\n")
    print(table.HEAD, flush=True)
    failures = []
    for name in names:
        try:
            print(rows[name](), flush=True)
        except (subprocess.CalledProcessError, OSError) as error:
            failures.append(f"{name} failed: {error}")
    sys.exit("\n".join(failures) or None)


main()
