"""Testing the frozen agent while it trains."""

from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

import numpy as np

from warpzone.envs.game import Endings, Game
from warpzone.errors import InputError
from warpzone.evaluation.episodes import MAX_EPISODES, VALIDATION, Episodes, as_columns, stream_seed
from warpzone.evaluation.figures import Evaluator
from warpzone.learners.agent import Agent
from warpzone.training.config import Config

_ENVS_FOR_STEPS = 10


def validate(
    agent: Agent, config: Config, steps_trained: int, on_step: Callable[[], None]
) -> tuple[dict[str, float], bool]:
    """The metrics, and whether the agent is good enough for the run to end."""
    settings, game = config.validation, agent.game
    assert settings is not None
    overrides: dict[str, Any] = {key: config.env[key] for key in game.kept_in_validation}
    seed = stream_seed(VALIDATION, config.seed, steps_trained)
    if settings.steps:
        return _play_steps(agent, settings.steps, seed, overrides, on_step), False

    overrides |= game.measuring
    leading = game.measures[0]

    def test(seed: int) -> tuple[dict[str, float], bool]:
        endings = Evaluator(agent, on_step=on_step).play(settings.episodes, seed, overrides)
        metrics = _means(endings, game.measure(endings, agent.env_settings | overrides))
        if settings.stop_at and leading.key not in metrics:
            raise InputError(f"validation.stop_at needs `{leading.of}` in the last step's info")
        return metrics, bool(settings.stop_at and metrics[leading.key] >= settings.stop_at)

    metrics, has_passed = test(seed)
    # Among many tests one will be lucky, so a second must agree.
    return test(seed + 2**32) if has_passed else (metrics, False)


def summarise(endings: Endings, game: Game) -> dict[str, float]:
    """Metrics of episodes that were played anyway."""
    endings = game.real_attempts(endings)
    return _means(endings, game.read_measures(endings)) if len(endings.get("length", ())) else {}


def _means(endings: Endings, measured: Mapping[str, np.ndarray]) -> dict[str, float]:
    columns = {"reward": endings["reward"], "length": endings["length"], **measured}
    known = {name: values[~np.isnan(values)] for name, values in columns.items()}
    means = {name: float(values.mean()) for name, values in known.items() if len(values)}
    return {"episodes": len(endings["length"]), **means}


def _play_steps(
    agent: Agent, steps: int, seed: int, overrides: dict[str, Any], on_step: Callable[[], None]
) -> dict[str, float]:
    agent.seed(seed)
    total, values = 0.0, list[float]()
    with closing(agent.make_env(_ENVS_FOR_STEPS, **overrides)) as env:
        episodes = Episodes(agent, env, seed, max(steps, MAX_EPISODES))
        for step in episodes:
            on_step()
            values += agent.value(step.obs)[step.acted].tolist()
            total += step.rewards.sum().item()
            if len(values) >= steps:
                break
    metrics = {"total_reward": total, "mean_q": float(np.mean(values))}
    return metrics | summarise(as_columns(episodes.endings), agent.game)
