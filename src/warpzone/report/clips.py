"""A short video of an agent's first seconds."""

import itertools
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from warpzone.envs.game import Game
from warpzone.envs.player import Player
from warpzone.evaluation.evaluate import picking
from warpzone.report.figures import measures_in, trusted
from warpzone.report.judge import places_played
from warpzone.report.results import scores, where_played
from warpzone.report.sameness import ground
from warpzone.report.sections import Clip
from warpzone.report.standings import can_rank, merit
from warpzone.report.variants import Trial
from warpzone.runs.result import Verdict
from warpzone.viewer.video import write_video
from warpzone.viewer.watch import episode_pictures, scene_for

_MOST_FPS = 31


def run_to_film(trials: Sequence[Trial], game: Game) -> tuple[Trial, Verdict, str]:
    """The best of those that had the first one's first test, and a clause that says so."""
    test, first = next(iter(trials[0].verdicts.items()))
    rivals = [t for t in trials if test in t.verdicts and ground(t.verdicts[test]) == ground(first)]
    figures = [trusted(game, t.verdicts[test], t.verdicts[test].overall) for t in rivals]
    scored = [scores(measures_in(game, figures), [own]) for own in figures]
    if len(rivals) == 1 or not can_rank(game, scored):
        return trials[0], first, ""
    best, _ = max(zip(rivals, scored, strict=True), key=lambda pair: merit(pair[1]))
    where = f" judged on {where}" if (where := where_played(first, game)) else ""
    return best, best.verdicts[test], f", the best of the {len(rivals)} runs{where}"


def film(player: Player, verdict: Verdict, whose: str, rom: str | Path | None) -> Clip:
    """One episode in the first place of a test, which is not picked for being good."""
    game, actions = player.game, verdict.asked.get("actions")
    player = picking(player, actions)[0]
    seconds = game.report_part().clip_seconds
    places = places_played(game, player.env_settings, verdict.asked | {"rom": rom})
    place, settings = next(iter(places.items()))
    scene = scene_for(player, settings | dict(game.measuring))
    with closing(scene), tempfile.TemporaryDirectory() as scratch:
        stride = int(scene.fps // _MOST_FPS) + 1
        pictures = episode_pictures(player, scene, 0, greedy=actions == "greedy")
        shown = itertools.islice(pictures, 0, round(seconds * scene.fps), stride)
        file = Path(scratch, "clip.mp4")
        write_video(file, (picture() for picture in shown), scene.fps / stride)
        where = f" on {place}" if place else ""
        return Clip(file.read_bytes(), f"Up to {seconds:g} s of one episode{where}, by {whose}.")
