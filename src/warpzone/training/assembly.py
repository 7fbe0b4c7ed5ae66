"""Building a run's environment, agent and learner from its configuration."""

import copy
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import create_empty_array

from warpzone.demos.environment import Environment, setting_differences
from warpzone.demos.store import load_demonstrations
from warpzone.envs.games import MARIO
from warpzone.envs.making import make_vector_env
from warpzone.envs.registry import game_of
from warpzone.envs.user_code import NO_CODE, UserCode
from warpzone.errors import InputError
from warpzone.evaluation.episodes import TRAINING, stream_seed
from warpzone.learners.agent import Agent
from warpzone.learners.cloning import Examples
from warpzone.learners.distil import Distiller
from warpzone.learners.eye_training import EyeTrainer, take_over
from warpzone.learners.learner import Learner
from warpzone.learners.loading import load_agent
from warpzone.learners.networks import ActorCritic, calibrate
from warpzone.learners.registry import kind_of
from warpzone.learners.runner import EnvRunner
from warpzone.training.config import Config

_CALIBRATION_STEPS = 4096
_log = logging.getLogger(__name__)


class _Unplayed(VectorEnv[Any, Any, Any]):
    """An environment's spaces alone, for a run that never takes a step."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}  # noqa: RUF012
    num_envs = 1

    def __init__(self, environment: Environment) -> None:
        self.single_observation_space = environment.observation_space
        self.single_action_space = environment.action_space

    def reset(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        return create_empty_array(self.single_observation_space), {}


def assemble(
    config: Config, demos: Path | None, resuming: bool, code: UserCode = NO_CODE
) -> tuple[Learner, Agent]:
    """The learner, and the agent that its weights are handed to."""
    seed = stream_seed(TRAINING, config.seed)
    rng = np.random.default_rng(seed)
    demonstrations = load_demonstrations(demos) if demos else None
    if demonstrations and config.needs_no_env:
        arena = EnvRunner(_Unplayed(demonstrations.episodes[0].environment), seed)
    else:
        arena = EnvRunner(make_vector_env(config.env_id, config.num_envs, config.env, code), seed)
    settings = (code.game or game_of(config.env_id)).for_playing(config.env)
    agent = Agent(config.env_id, settings, arena.spaces, config.learner, rng, code=code)
    agent.network.to(_device(config.device))

    examples = None
    if demonstrations and isinstance(agent.network, ActorCritic):
        demonstrations.check_fits(*arena.spaces, config.env_id, config.env)
        examples = Examples.for_network(agent.network, *demonstrations.pairs())

    if resuming:
        pass  # the checkpoint holds the weights and their scaling
    elif config.start_from:
        _take_weights(agent, config.start_from)
    elif examples and config.needs_no_env:
        calibrate(agent.network, examples.obs[:: len(examples.obs) // _CALIBRATION_STEPS + 1])
    elif config.learner.network.standardise:
        calibrate(agent.network, agent.network.encoder.arrange(arena.sample_observations(rng)))

    if config.distil and isinstance(agent.network, ActorCritic):
        teacher, view = _teacher(config.distil.teacher, agent, arena)
        teacher.to(_device(config.device))
        if config.learner.network.eyes:
            take_over(teacher, agent.network)
        learner = EyeTrainer if config.learner.network.eyes else Distiller
        pupil = copy.deepcopy(agent.network)
        return learner(arena, pupil, teacher, view, config.learner, config.distil, rng), agent

    network = copy.deepcopy(agent.network)
    learner = kind_of(config.learner).learner
    return learner(arena, network, config.learner, rng, *([examples] if examples else [])), agent


def _device(name: str) -> torch.device:
    if name == "cpu":
        return torch.device("cpu")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda was asked for, but torch finds no CUDA GPU")
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _teacher(
    name: str, pupil: Agent, arena: EnvRunner
) -> tuple[ActorCritic, Callable[[], np.ndarray]]:
    """Its network, and a way to see the pupil's games as it does."""
    teacher = load_agent(name)
    network = teacher.network if isinstance(teacher, Agent) else None
    if not isinstance(network, ActorCritic) or network.value_head.out_features > 1:
        raise InputError(f"{teacher.source} cannot teach: that takes PPO without gail")
    assert isinstance(teacher, Agent)
    observation = teacher.env_settings.get("observation")
    if teacher.env_id == MARIO and observation in ("surroundings", "sketch"):
        _check_alike(
            teacher, pupil, apart_from=("observation", "size", "frame_stack", "show_actions")
        )
        return network, arena.env.simulation.seen_as(observation)  # type: ignore[attr-defined]
    _check_alike(teacher, pupil)
    return network, lambda: arena.obs


def _check_alike(other: Agent, agent: Agent, apart_from: tuple[str, ...] = ()) -> None:
    """Refuse an agent to which observations or actions mean something else."""
    for what in ("env_id", "observation_space", "action_space"):
        theirs, ours = getattr(other, what), getattr(agent, what)
        if theirs != ours and what.removesuffix("_space") not in apart_from:
            raise InputError(
                f"{other.source} has the {what.replace('_', ' ')} {theirs}, but this run has {ours}"
            )
    settings = other.env_settings | {name: agent.env_settings[name] for name in apart_from}
    if differences := setting_differences(agent.env_id, settings, agent.env_settings):
        raise InputError(f"{other.source} was trained with {'; '.join(differences)}")


def _take_weights(agent: Agent, name: str) -> None:
    teacher = load_agent(name)
    if not isinstance(teacher, Agent):
        raise InputError(f"{teacher.source} has no weights to start from")
    _check_alike(teacher, agent)
    theirs, ours = teacher.network.state_dict(), agent.network.state_dict()
    # A critic can be learned again, such as when GAIL adds a second reward.
    fitting = {k: v for k, v in theirs.items() if k in ours and v.shape == ours[k].shape}
    unfit = [k for k in {*theirs, *ours} - {*fitting} if not k.startswith(("value_head", "critic"))]
    if unfit or type(teacher.network) is not type(agent.network):
        raise InputError(f"{teacher.source} has another learner or network than this run")
    agent.network.load_state_dict(fitting, strict=False)
    _log.info("Starting from %s.", teacher.source)
