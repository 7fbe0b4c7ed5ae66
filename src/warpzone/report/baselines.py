"""Agents and demonstrations that stand in the tables beside the runs."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from warpzone.common.paths import user_path
from warpzone.demos.episode import Episode
from warpzone.demos.store import episode_files, load_demonstrations
from warpzone.envs.game import Game
from warpzone.envs.player import Player
from warpzone.errors import InputError
from warpzone.evaluation.demonstrate import endings_of
from warpzone.evaluation.figures import figures_of
from warpzone.learners.loading import find_agent, scripted_players
from warpzone.report.figures import over_places
from warpzone.report.judge import Asked
from warpzone.report.sameness import ground
from warpzone.report.variants import Variant, listed
from warpzone.runs.folder import Run
from warpzone.runs.result import Figures, Verdict
from warpzone.runs.study import StudyFolder


def is_run_or_study(name: str) -> bool:
    path = user_path(name)
    return Run(path).config_file.is_file() or StudyFolder(path).contents_file.is_file()


def is_demonstrations(name: str) -> bool:
    path = user_path(name)
    return bool(episode_files(path)) and not Run(path).agent_file.exists()


def check_baseline(name: str) -> None:
    if not (is_demonstrations(name) or name in scripted_players()):
        find_agent(name)


def tests_for(player: Player, variants: Sequence[Variant]) -> Iterator[tuple[str, Asked, Player]]:
    """Each test that the runs had, with the baseline set to play where they played it."""
    met = set()
    for trial in (trial for variant in variants for trial in variant.trials):
        for test, verdict in trial.verdicts.items():
            if (test, ground(verdict)) not in met:
                met.add((test, ground(verdict)))
                asked = {key: value for key, value in verdict.asked.items() if key != "actions"}
                yield test, asked, _in_game_of(player, trial.env_settings)


def _in_game_of(player: Player, settings: dict[str, object]) -> Player:
    """It keeps what it sees and can do, which only a game with declared settings can tell."""
    game, moved = player.game, copy.copy(player)
    if game.settings:
        theirs = game.for_playing(settings)
        moved.env_settings = theirs | game.meaning(player.env_settings)
    return moved


def read_demonstrations(name: str) -> list[Episode]:
    return load_demonstrations(user_path(name)).episodes


def recorded_verdict(episodes: Sequence[Episode], game: Game) -> Verdict:
    """What the episodes scored as they were recorded. Other settings make another place."""
    alike = defaultdict(list)
    for episode in episodes:
        alike[repr(episode.environment.settings)].append(episode)
    places: dict[str, Figures] = {}
    for number, group in enumerate(alike.values(), start=1):
        settings = game.completed(group[0].environment.settings)
        name = listed(list(game.places(settings, settings)))
        try:
            figures = figures_of(game, endings_of(group), settings)
        except KeyError as missing:
            raise InputError(f"its episodes did not record {missing}") from None
        places[f"{name} ({number})" if name in places else name] = figures
    sources = ", ".join(sorted({episode.source for episode in episodes}))
    overall = over_places(list(places.values()))
    return Verdict(asked={}, actions=f"as recorded ({sources})", places=places, overall=overall)


def tests_like(verdict: Verdict, variants: Sequence[Variant]) -> list[str]:
    """The names of those that were played in the same places, or else of the first."""
    judged = [(test, own) for variant in variants for _, test, own in variant.verdicts()]
    alike = [test for test, own in judged if own.places.keys() == verdict.places.keys()]
    return list(dict.fromkeys(alike)) or [judged[0][0] if judged else ""]


def short_name(name: str) -> str:
    """A run's own `demos` or `agent.safetensors` says nothing without its folder."""
    return "/".join(Path(name).parts[-2:]) or name
