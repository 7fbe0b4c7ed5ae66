"""Demonstrations made by an agent, a scripted player or chance, and what a folder holds."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from warpzone.common.spaces import take
from warpzone.demos.environment import Environment, setting_differences
from warpzone.demos.episode import Episode, Source
from warpzone.demos.recorder import Recorder
from warpzone.demos.store import Demonstrations, EpisodeWriter, load_demonstrations
from warpzone.envs.game import Game, Values
from warpzone.envs.player import Player
from warpzone.envs.registry import game_of
from warpzone.envs.uneven import NEEDS_ACTION
from warpzone.envs.user_code import Env
from warpzone.errors import InputError
from warpzone.evaluation.episodes import Episodes, as_columns, check_episodes
from warpzone.evaluation.figures import successes
from warpzone.evaluation.random_player import RandomPlayer
from warpzone.learners.loading import in_env, load_agent, scripted_players

RANDOM = "random"
_MAX_ENVS = 64


def load_demonstrator(agent: str | Path, env: Env | None = None, **flaws: float) -> Player:
    """`flaws` are a scripted player's `reaction_seconds` and `mistake_rate`."""
    if game := scripted_players().get(str(agent)):
        player = game.scripted(str(agent), **flaws)
    elif any(flaws.values()):
        names = " and ".join(scripted_players())
        raise InputError(f"only {names} takes a reaction time and a mistake rate")
    elif agent == RANDOM:
        return in_env(RandomPlayer(), env)
    else:
        player = load_agent(agent)
    moved = in_env(player, env)
    if moved.env_id != player.env_id:
        raise InputError(f"{player.source} plays {player.env_id}, not {moved.env_id}")
    return moved


def demonstrate(
    player: Player, out: Path, episodes: int, seed: int = 0, overrides: Values | None = None
) -> Demonstrations:
    """Add episodes to `out`, and return all that it holds."""
    check_episodes(episodes, seed)
    settings = {**player.env_settings, **(overrides or {})}
    player.game.completed(settings)
    differences = setting_differences(player.env_id, player.env_settings, settings)
    if differences and player.kind == "agent":
        raise InputError(f"{player.source} was trained with {'; '.join(differences)}")
    at_once = min(episodes, _MAX_ENVS)
    with closing(player.make_env(at_once, **settings)) as env:
        spaces = env.single_observation_space, env.single_action_space
        writer = EpisodeWriter(Path(out), Environment(player.env_id, settings, *spaces))
        first_seed = writer.fresh_seed(seed)
        for done in range(0, episodes, at_once):
            player.seed(own_seed := first_seed + done)
            playing = Episodes(player, env, own_seed, min(at_once, episodes - done))
            for episode in _recorded(playing, writer.environment, player.kind, own_seed):
                writer.add(episode)
    return load_demonstrations(out)


def _recorded(
    playing: Episodes, environment: Environment, source: Source, seed: int
) -> Iterator[Episode]:
    """A decision is complete once its slot decides again, or its episode ends."""
    recorders: dict[int, Recorder] = {}
    decisions: dict[int, tuple[Any, np.ndarray | None]] = {}
    earned: dict[int, float] = {}

    def complete(slot: int, next_obs: Any) -> None:
        action, mask = decisions.pop(slot)
        recorders[slot].add(action, earned.pop(slot), next_obs, mask)

    for number, step in enumerate(playing):
        for slot in np.flatnonzero(step.acted).tolist():
            if slot in decisions:
                complete(slot, take(step.obs, slot))
            else:
                follows_from_seed = number == 0 and NEEDS_ACTION not in step.info
                own_seed = seed + slot if follows_from_seed else None
                recorders[slot] = Recorder(environment, source, own_seed, take(step.obs, slot))
            mask = None if step.masks is None else step.masks[slot]
            decisions[slot], earned[slot] = (take(step.actions, slot), mask), 0.0
        for slot in earned:
            earned[slot] += float(step.rewards[slot])
        for slot in np.flatnonzero(step.ended).tolist():
            complete(slot, step.last_obs(slot))
            ends = step.terminated[slot], step.truncated[slot]
            yield recorders.pop(slot).finish(*ends, step.last_info(slot))


def summarise(demonstrations: Demonstrations) -> dict[str, Any]:
    episodes = demonstrations.episodes
    environment = episodes[0].environment
    game = game_of(environment.id)
    return {
        "env_id": environment.id,
        "env_settings": game.meaning(environment.settings),
        "observation_space": str(environment.observation_space),
        "action_space": str(environment.action_space),
        "episodes": len(episodes),
        "steps": sum(map(len, episodes)),
        "sources": dict(Counter(episode.source for episode in episodes)),
        "won": _wins(game, episodes),
        "truncated": sum(episode.truncated for episode in episodes),
        "mean_return": round(float(np.mean([episode.rewards.sum() for episode in episodes])), 3),
    }


def _wins(game: Game, episodes: list[Episode]) -> int | None:
    """None if the game cannot tell, as when a track's file is not on this machine."""
    alike: dict[str, list[Episode]] = {}
    for episode in episodes:
        alike.setdefault(json.dumps(episode.environment.settings, default=str), []).append(episode)
    wins = 0
    for group in alike.values():
        try:
            won = successes(game, endings_of(group), group[0].environment.settings)
        except InputError:
            won = None
        if won is None:
            return None
        wins += int(won.sum())
    return wins


def endings_of(episodes: list[Episode]) -> dict[str, np.ndarray]:
    totals = [{"reward": one.rewards.sum(), "length": len(one)} for one in episodes]
    return as_columns([one.last_info | own for one, own in zip(episodes, totals, strict=True)])
