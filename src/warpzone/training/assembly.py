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
from warpzone.demos.store import Demonstrations, load_demonstrations
from warpzone.envs.making import make_vector_env
from warpzone.envs.registry import game_of
from warpzone.envs.user_code import NO_CODE, UserCode
from warpzone.errors import InputError
from warpzone.evaluation.episodes import TRAINING, stream_seed
from warpzone.learners.actions import masked
from warpzone.learners.agent import Agent
from warpzone.learners.cloning import Examples
from warpzone.learners.distil import Distiller
from warpzone.learners.learner import Learner
from warpzone.learners.loading import load_agent
from warpzone.learners.machine import chosen_device
from warpzone.learners.networks import ActorCritic, Network
from warpzone.learners.registry import kind_of
from warpzone.learners.runner import EnvRunner
from warpzone.learners.self_play import SelfPlay
from warpzone.training.config import Config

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
    demonstrations = load_demonstrations(demos) if demos else None
    if demonstrations and config.needs_no_env:
        env: VectorEnv[Any, Any, Any] = _Unplayed(demonstrations.episodes[0].environment)
    else:
        env = make_vector_env(config.env_id, config.num_envs, config.env, code)
    try:
        learner, agent = _assemble_in(env, config, demonstrations, resuming, code)
        if config.self_play:
            learner = SelfPlay(learner, agent, config.self_play)
            agent.game.add_opponents(env, learner.past_selves)
        return learner, agent
    except BaseException:
        env.close()  # it may be a program that is running
        raise


def _assemble_in(
    env: VectorEnv[Any, Any, Any],
    config: Config,
    demonstrations: Demonstrations | None,
    resuming: bool,
    code: UserCode,
) -> tuple[Learner, Agent]:
    seed, device = stream_seed(TRAINING, config.seed), chosen_device(config.device)
    rng, runner = np.random.default_rng(seed), EnvRunner(env, seed, config.num_envs)
    settings = (code.game or game_of(config.env_id)).for_playing(config.env)
    agent = Agent(config.env_id, settings, runner.spaces, config.learner, rng, code=code)
    agent.network.move_to(device)

    examples = masks = None
    if demonstrations and config.learner.imitates:
        demonstrations.check_fits(*runner.spaces, config.env_id, config.env)
        masks = demonstrations.action_masks()
        examples = Examples.for_network(agent.network, *demonstrations.pairs(), masks)
    agent.uses_masks = runner.masks is not None or masks is not None

    if resuming:
        pass  # the checkpoint holds the weights and their scaling
    elif config.start_from:
        _take_weights(agent, config.start_from)
    elif config.learner.network.standardise and not code.encoder:
        if examples and config.needs_no_env:
            agent.network.calibrate(examples.some_obs())
        else:
            agent.network.calibrate(_random_play(runner, agent.network, rng))

    network: Any = copy.deepcopy(agent.network)
    if config.distil:
        teacher, view = _teacher(config.distil.teacher, agent, runner)
        teacher.move_to(device)
        distiller: Any = getattr(network.custom_encoder, "distiller", Distiller)
        return distiller(runner, network, teacher, view, config.learner, config.distil, rng), agent
    imitation = (examples, agent.games_encoder) if examples else ()
    return kind_of(config.learner).learner(runner, network, config.learner, rng, *imitation), agent


@torch.no_grad()
def _random_play(runner: EnvRunner, network: Network, rng: np.random.Generator) -> Any:
    """The observations of a moment's play that heeds nothing but the action masks."""
    actions = network.actions

    def choose() -> Any:
        untrained = torch.zeros(runner.env.num_envs, actions.outputs, device=network.device)
        outputs = masked(untrained, actions.forbidden(runner.masks))
        return actions.to_env(actions.sample(outputs, rng))

    return network.tensors(runner.sample_observations(choose, rng))


def _teacher(name: str, student: Agent, runner: EnvRunner) -> tuple[ActorCritic, Callable[[], Any]]:
    """Its network, and a way to see the student's games as it does."""
    teacher = load_agent(name, encoder=student.code.encoder)
    network = teacher.network if isinstance(teacher, Agent) else None
    if not isinstance(network, ActorCritic) or network.rewards > 1:
        raise InputError(f"{teacher.source} cannot teach: that takes PPO without gail")
    assert isinstance(teacher, Agent)
    is_same_game = teacher.env_id == student.env_id
    view = student.game.teachers_view(runner.env, teacher.env_settings) if is_same_game else None
    _check_alike(teacher, student, sees_otherwise=view is not None)
    return network, view or (lambda: runner.obs)


def _check_alike(other: Agent, agent: Agent, sees_otherwise: bool = False) -> None:
    """Refuse an agent to which observations or actions mean something else."""
    for what in ("env_id", "action_space", *(() if sees_otherwise else ("observation_space",))):
        theirs, ours = getattr(other, what), getattr(agent, what)
        if theirs != ours:
            raise InputError(
                f"{other.source} has the {what.replace('_', ' ')} {theirs}, but this run has {ours}"
            )
    free = agent.game.observation_settings if sees_otherwise else ()
    settings = other.env_settings | {name: agent.env_settings[name] for name in free}
    if differences := setting_differences(agent.env_id, settings, agent.env_settings):
        raise InputError(f"{other.source} was trained with {'; '.join(differences)}")


def _widened(name: str, theirs: torch.Tensor, ours: torch.Tensor | None) -> torch.Tensor:
    """For more inputs, which begin unscaled and with no weight, so that it acts as it did."""
    if ours is None or ours.shape[:-1] != theirs.shape[:-1] or ours.numel() <= theirs.numel():
        return theirs
    missing = ours.shape[-1] - theirs.shape[-1]
    return torch.nn.functional.pad(theirs, (0, missing), value=float(name.endswith(".scale")))


def _take_weights(agent: Agent, name: str) -> None:
    earlier = load_agent(name, encoder=agent.code.encoder)
    if not isinstance(earlier, Agent):
        raise InputError(f"{earlier.source} has no weights to start from")
    theirs, ours = earlier.network.state_dict(), agent.network.state_dict()
    if earlier.env_id == agent.game.extends:
        agent.game.adopted(earlier)  # which refuses one that sees something else
        theirs = {name: _widened(name, theirs[name], ours.get(name)) for name in theirs}
    else:
        _check_alike(earlier, agent)
    # A critic can be learned again, such as when GAIL adds a second reward.
    fitting = {k: v for k, v in theirs.items() if k in ours and v.shape == ours[k].shape}
    critic = "critic.", "net.mlp.heads.value."
    unfit = [key for key in {*theirs, *ours} - {*fitting} if not key.startswith(critic)]
    if unfit or type(earlier.network) is not type(agent.network):
        raise InputError(f"{earlier.source} has another learner or network than this run")
    agent.network.load_state_dict(fitting, strict=False)
    _log.info("Starting from %s.", earlier.source)
