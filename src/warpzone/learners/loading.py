"""Finding an agent by run folder, file or name, and giving it a user's code."""

import copy
import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

from warpzone.common.paths import user_path
from warpzone.envs.game import Game
from warpzone.envs.player import OwnPolicy, Player, Policy
from warpzone.envs.preparation import preparation_in
from warpzone.envs.registry import built_in_games, game_of, shipped_files
from warpzone.envs.sources import source_of
from warpzone.envs.user_code import Encoder, Env, Wrapper
from warpzone.errors import InputError
from warpzone.runs.folder import Run


def load_agent(
    name: str | os.PathLike[str],
    *,
    env: Env | None = None,
    wrappers: Sequence[Wrapper] = (),
    encoder: Encoder | None = None,
) -> Player:
    """An agent with `predict` and `make_env`, from a run's folder, a file or a shipped one's name.

    Loading runs no code but yours. One that trained with an `encoder` needs that again. Its
    `make_env` needs the same `env`, and any `wrappers` that change what it sees or does.
    """
    is_stored = user_path(name).is_file() or Run(user_path(name)).config_file.is_file()
    if not is_stored and (game := scripted_players().get(str(name))):
        return in_env(game.scripted(str(name)), env, wrappers)
    file, source = find_agent(name)
    from warpzone.learners.agent import Agent

    agent = Agent.load(file, encoder)
    agent.source = source
    try:
        agent.env_settings = agent.game.for_playing(agent.game.completed(agent.env_settings))
    except InputError as error:
        raise InputError(f"the agent {file} is damaged: {error}") from None
    return in_env(agent, env, wrappers)


load = load_agent


def find_agent(name: str | os.PathLike[str]) -> tuple[Path, str]:
    """Its file, and what to call it. A run or a file comes before a shipped agent."""
    path, shipped = user_path(name), shipped_files("agents")
    if Run(path).agent_file.is_file():
        return Run(path).agent_file, f"the run {path}"
    if path.is_file():
        return path, f"the file {path}"
    if Run(path).config_file.is_file():
        raise InputError(f"the run {path} has not saved an agent yet")
    if name in shipped:
        return shipped[str(name)], f"the shipped agent {name}"
    if name in scripted_players():
        raise InputError(f"{name} is scripted, so it has no weights")
    known = ", ".join([*shipped, *scripted_players()])
    raise InputError(f"{path} is not a run folder, an agent file or a shipped agent ({known})")


def scripted_players() -> dict[str, Game]:
    return {name: game for game in built_in_games() for name in game.scripted_names}


def as_player(
    agent: str | os.PathLike[str] | Policy,
    env: Env | None = None,
    wrappers: Sequence[Wrapper] = (),
    encoder: Encoder | None = None,
) -> Player:
    if isinstance(agent, str | os.PathLike):
        return load_agent(agent, env=env, wrappers=wrappers, encoder=encoder)
    if encoder:
        raise InputError("an encoder goes with the name of an agent, not with one that is loaded")
    if isinstance(agent, Player):
        return in_env(agent, env, wrappers)
    if not callable(getattr(agent, "predict", None)):
        raise InputError(f"{agent!r:.60} is not the name of an agent, and has no predict method")
    if env is None:
        raise InputError(f"give env=, to say what {type(agent).__name__} plays")
    return in_env(OwnPolicy(agent), env, wrappers)


def in_env(player: Player, env: Env | None, wrappers: Sequence[Wrapper] = ()) -> Player:
    """The same policy, in the user's environment and wrappers."""
    if env is None and not wrappers:
        return player
    player, had = copy.copy(player), player.code
    wrappers = wrappers or had.wrappers
    env_id, chosen, code = source_of(env, player.env_settings, None, wrappers, had.encoder)
    if env_id is None:
        player.code = dataclasses.replace(had, wrappers=code.wrappers)
        return player
    player.code, player.needs = code, player.needs.model_copy(update={"env": None})
    settings = player.env_settings
    if env_id != player.env_id:  # its keywords were for the other one
        is_prepared = not (game_of(player.env_id).settings or game_of(env_id).settings)
        settings = preparation_in(settings) if is_prepared else {}
    player.env_id = env_id
    player.env_settings = player.game.for_playing(settings | chosen)
    return player
