"""Measuring an agent as `warpzone eval` does, while its game traces those same episodes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gymnasium.vector import VectorEnv

from warpzone.common.paths import digest
from warpzone.envs.flags import settings_from_flags
from warpzone.envs.game import Game
from warpzone.envs.player import Player
from warpzone.envs.report_part import Trace
from warpzone.evaluation.evaluate import measure
from warpzone.report.figures import over_places
from warpzone.report.sameness import HOW_TO_PLAY
from warpzone.runs.result import Verdict

Asked = Mapping[str, Any]
"""Keywords for `evaluate`."""


def judge(player: Player, asked: Asked, rom: str | Path | None = None) -> Verdict:
    part, traces = player.game.report_part(), list[Trace]()
    inputs = files_played(player.game, player.env_settings, asked)
    episodes, begun = asked.get("episodes") or player.game.episodes, 0

    def observe(env: VectorEnv[Any, Any, Any]) -> VectorEnv[Any, Any, Any]:
        """A place's episodes are played in rounds, and its last may not need every copy."""
        nonlocal begun
        count = min(env.num_envs, episodes - begun)
        begun = (begun + count) % episodes
        return part.tracing(env, count, traces)

    measured = measure(
        player,
        flags_of(asked) | {"rom": rom},
        observe=observe,
        **{key: asked[key] for key in HOW_TO_PLAY if key in asked},
    )
    return Verdict(
        asked=dict(asked),
        inputs=inputs,
        actions=measured.actions,
        places=measured.places,
        overall=over_places(list(measured.places.values())),
        traces=traces,
    )


def flags_of(asked: Asked) -> dict[str, Any]:
    return {key: value for key, value in asked.items() if key not in HOW_TO_PLAY}


def places_played(game: Game, settings: Mapping[str, Any], asked: Asked) -> dict[str, Any]:
    """By name, the settings of each."""
    chosen = settings_from_flags(game, flags_of(asked))
    settings = game.for_playing(settings) | chosen
    return {name: settings | dict(own) for name, own in game.places(settings, chosen).items()}


def files_played(game: Game, settings: Mapping[str, Any], asked: Asked) -> dict[str, str]:
    """By path, a digest of each."""
    places = places_played(game, settings, asked).values()
    values = [place.get(key) for place in places for key in game.file_settings]
    names = [name for value in values for name in (value if isinstance(value, list) else [value])]
    return {n: digest(Path(n)) for n in names if isinstance(n, str) and Path(n).is_file()}
