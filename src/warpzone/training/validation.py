"""Testing the frozen agent while it trains."""

from collections.abc import Callable
from typing import Any

import numpy as np

from warpzone.envs.games import game_of
from warpzone.evaluation.episodes import VALIDATION, play_episodes, stream_seed
from warpzone.learners.agent import Agent
from warpzone.learners.runner import EnvRunner
from warpzone.training.config import Config

_ENVS_FOR_STEPS = 10


def validate(
    agent: Agent, config: Config, steps_trained: int, on_step: Callable[[], None]
) -> tuple[dict[str, float], bool]:
    """The metrics, and whether the agent is good enough for the run to end."""
    settings, game = config.validation, game_of(config.env_id)
    assert settings is not None
    # Patience stays on: an agent that is stuck has failed, and waiting for the clock is slow.
    kept = ("patience", "guided", "rom")
    overrides: dict[str, Any] = {key: config.env[key] for key in kept if key in game.training_only}
    seed = stream_seed(VALIDATION, config.seed, steps_trained)
    if settings.steps:
        return _play_steps(agent, settings.steps, seed, overrides, on_step), False

    overrides |= game.measuring
    endings = play_episodes(agent, settings.episodes, seed, overrides, on_step)
    metrics = summarise(endings, config.env_id)
    if not settings.stop_at or metrics.get(game.success_rate, 0) < settings.stop_at:
        return metrics, False
    # Among many tests one will be lucky, so a second must agree.
    again = summarise(
        play_episodes(agent, settings.episodes, seed + 2**32, overrides, on_step), config.env_id
    )
    return again, again[game.success_rate] >= settings.stop_at


def summarise(endings: dict[str, np.ndarray], env_id: str) -> dict[str, float]:
    """Metrics of some episodes. Practice starts are not real attempts, so they are left out."""
    game = game_of(env_id)
    if "practice" in endings and "practice" in game.training_only:
        endings = {name: values[~endings["practice"]] for name, values in endings.items()}
    if not len(endings.get("reward", ())):
        return {}
    shown = ("reward", "length", "x_pos", "wall_hits", "drift_boosts", "items_used")
    metrics = {"episodes": len(endings["reward"])}
    metrics |= {name: endings[name].mean().item() for name in shown if name in endings}
    if game.success:
        succeeded = endings[game.success]
        metrics[game.success_rate] = succeeded.mean().item()
        if "lap_seconds" in endings and succeeded.any():
            metrics["lap_seconds"] = endings["lap_seconds"][succeeded].mean().item()
    return dict(metrics)


def _play_steps(
    agent: Agent, steps: int, seed: int, overrides: dict[str, Any], on_step: Callable[[], None]
) -> dict[str, float]:
    agent.seed(seed)
    arena = EnvRunner(agent.make_env(_ENVS_FOR_STEPS, **overrides), seed)
    total, values = 0.0, []
    while arena.steps < steps:
        on_step()
        values.append(agent.value(arena.obs).mean())
        total += arena.step(agent.predict(arena.obs)[0]).rewards.sum().item()
    metrics = {"total_reward": total, "mean_q": float(np.mean(values))}
    return metrics | summarise(arena.take_endings(), agent.env_id)
