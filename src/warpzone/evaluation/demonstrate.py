"""Demonstrations made by an agent, the scripted driver or chance, and what a folder holds."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.demos.environment import Environment, setting_differences
from warpzone.demos.episode import Episode, Source
from warpzone.demos.recorder import Recorder
from warpzone.demos.store import Demonstrations, EpisodeWriter, load_demonstrations
from warpzone.envs import registry
from warpzone.envs.games import KART, game_of
from warpzone.envs.making import make_vector_env
from warpzone.errors import InputError
from warpzone.evaluation.episodes import check_episodes, episode_steps
from warpzone.learners.loading import SCRIPTED, load_agent

RANDOM = "random"
_MAX_ENVS = 64

Policy = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Demonstrator:
    name: str
    source: Source
    env_id: str
    env_settings: Mapping[str, Any]
    make_env: Callable[..., VectorEnv]
    start: Callable[[Any, int], Policy]
    """From a vector environment and a seed, the policy for one episode in each of its copies."""


def make_demonstrations(
    agent: str | Path,
    out: Path,
    episodes: int,
    seed: int = 0,
    env_settings: Mapping[str, Any] | None = None,
    reaction_seconds: float = 0,
    mistake_rate: float = 0,
    env_id: str | None = None,
) -> Demonstrations:
    """Add episodes to `out`, and return all that it holds. `env_id` is for the agent "random"."""
    demonstrator = load_demonstrator(agent, reaction_seconds, mistake_rate, env_id)
    return demonstrate(demonstrator, out, episodes, seed, env_settings or {})


def load_demonstrator(
    agent: str | Path,
    reaction_seconds: float = 0,
    mistake_rate: float = 0,
    env_id: str | None = None,
) -> Demonstrator:
    if agent == SCRIPTED:
        flaws = {"reaction_seconds": reaction_seconds, "mistake_rate": mistake_rate}
        demonstrator = _scripted(flaws)
    elif reaction_seconds or mistake_rate:
        raise InputError(f"only {SCRIPTED} takes a reaction time and a mistake rate")
    else:
        demonstrator = _random(env_id or KART) if agent == RANDOM else _trained(agent)
    if env_id not in (None, demonstrator.env_id):
        raise InputError(f"{demonstrator.name} plays {demonstrator.env_id}, not {env_id}")
    return demonstrator


def demonstrate(
    demonstrator: Demonstrator, out: Path, episodes: int, seed: int, overrides: Mapping[str, Any]
) -> Demonstrations:
    check_episodes(episodes, seed)
    env = _checked_env(demonstrator, min(episodes, _MAX_ENVS), overrides)
    settings = {**demonstrator.env_settings, **overrides}
    spaces = env.single_observation_space, env.single_action_space
    writer = EpisodeWriter(Path(out), Environment(demonstrator.env_id, settings, *spaces))
    first_seed = writer.fresh_seed(seed)
    for done in range(0, episodes, env.num_envs):
        count = min(env.num_envs, episodes - done)
        for episode in _play(demonstrator, env, writer.environment, first_seed + done, count):
            writer.add(episode)
    env.close()
    return load_demonstrations(out)


def summarise(demonstrations: Demonstrations) -> dict[str, Any]:
    episodes = demonstrations.episodes
    environment = episodes[0].environment
    success = game_of(environment.id).success
    return {
        "env_id": environment.id,
        "env_settings": registry.game_of(environment.id).meaning(environment.settings),
        "observation_space": str(environment.observation_space),
        "action_space": str(environment.action_space),
        "episodes": len(episodes),
        "steps": sum(map(len, episodes)),
        "sources": dict(Counter(episode.source for episode in episodes)),
        "won": sum(bool(one.last_info.get(success)) for one in episodes) if success else None,
        "truncated": sum(episode.truncated for episode in episodes),
        "mean_return": round(float(np.mean([episode.rewards.sum() for episode in episodes])), 3),
    }


def _checked_env(demonstrator: Demonstrator, count: int, overrides: Mapping[str, Any]) -> VectorEnv:
    if settings := game_of(demonstrator.env_id).settings:
        settings.parse(overrides)
    try:
        return demonstrator.make_env(count, **overrides)
    except TypeError as error:  # how other environments refuse a keyword
        raise InputError(f"cannot make {demonstrator.env_id}: {error}") from None


def _play(
    demonstrator: Demonstrator, env: VectorEnv, environment: Environment, seed: int, count: int
) -> Iterator[Episode]:
    """The first episode of `count` copies. Later ones would not follow from a seed alone."""
    obs, _ = env.reset(seed=seed)
    policy = demonstrator.start(env, seed)
    playing = {
        i: Recorder(environment, demonstrator.source, seed + i, obs[i]) for i in range(count)
    }
    for _ in episode_steps(environment.id):
        actions = policy(obs)
        obs, rewards, terminated, truncated, info = env.step(actions)
        # An environment that resets in the same step has moved the ending aside.
        last_obs, last_info = info.get("final_obs", obs), info.get("final_info", info)
        for i, recorder in list(playing.items()):
            has_ended = terminated[i] or truncated[i]
            recorder.add(actions[i], rewards[i], last_obs[i] if has_ended else obs[i])
            if has_ended:
                del playing[i]
                own_info = {
                    name: values[i]
                    for name, values in last_info.items()
                    if isinstance(values, np.ndarray) and not name.startswith("_")
                }
                yield recorder.finish(terminated[i], truncated[i], own_info)
        if not playing:
            return


def _scripted(settings: Mapping[str, float]) -> Demonstrator:
    # Loads Numba, which `summarise` can do without.
    from warpzone.kart.scripted import ScriptedDriver, ScriptedSettings

    parsed = ScriptedSettings.parse(settings)

    def start(env: Any, seed: int) -> Policy:
        # The driver reads the default observation, whichever one is being recorded.
        policy = _policy_of(ScriptedDriver(parsed, seed))
        return lambda obs: policy(env.simulation.default_observation())

    return Demonstrator("the scripted driver", "scripted", KART, {}, _env_maker(KART), start)


def _random(env_id: str) -> Demonstrator:
    def start(env: Any, seed: int) -> Policy:
        env.action_space.seed(seed)
        return lambda obs: env.action_space.sample()

    return Demonstrator("random actions", "random", env_id, {}, _env_maker(env_id), start)


def _trained(agent: str | Path) -> Demonstrator:
    player = load_agent(agent)

    def make_env(num_envs: int, **overrides: Any) -> VectorEnv:
        own = player.env_settings
        if differences := setting_differences(player.env_id, own, own | overrides):
            raise InputError(f"{player.source} was trained with {'; '.join(differences)}")
        return player.make_env(num_envs, **overrides)

    def start(env: Any, seed: int) -> Policy:
        player.seed(seed)
        return _policy_of(player)

    return Demonstrator(player.source, "agent", player.env_id, player.env_settings, make_env, start)


def _env_maker(env_id: str) -> Callable[..., VectorEnv]:
    return lambda num_envs, **settings: make_vector_env(env_id, num_envs, settings)


def _policy_of(predictor: Any) -> Policy:
    state = None

    def policy(obs: np.ndarray) -> np.ndarray:
        nonlocal state
        actions, state = predictor.predict(obs, state)
        return actions

    return policy
