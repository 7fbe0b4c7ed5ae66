"""A trained agent: everything needed to act."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from gymnasium import Space
from gymnasium.spaces import Discrete, MultiDiscrete
from torch import Tensor, nn

from warpzone.common import spaces
from warpzone.common.storage import reading
from warpzone.envs.player import Player
from warpzone.envs.registry import built_in_games
from warpzone.envs.user_code import NO_CODE, CodeNames, Encoder, UserCode
from warpzone.errors import InputError
from warpzone.learners.agent_file import AgentFile
from warpzone.learners.encoders import Obs, as_obs
from warpzone.learners.networks import ActorCritic, Network
from warpzone.learners.registry import kind_of
from warpzone.learners.settings import LearnerSettings, NetworkSettings
from warpzone.learners.state import restored, state_of
from warpzone.learners.weights import weights_from


class PolicyOutputs(NamedTuple):
    logits: list[Tensor]
    """For each of `choice_sizes`, as [batch, choices], with no mask. For DQN they are Q-values."""
    means: Tensor | None
    """[batch, numbers]: every `Box` action end to end, in the environment's units, unclipped."""
    stds: Tensor | None
    """[numbers], in the same units, at a temperature of 1."""


class Agent(Player):
    def __init__(
        self,
        env_id: str,
        env_settings: dict[str, Any],
        env_spaces: tuple[Space, Space],
        settings: LearnerSettings,
        rng: np.random.Generator,
        source: str = "",
        code: UserCode = NO_CODE,
    ) -> None:
        super().__init__(env_id, env_settings, source)
        self.observation_space, self.action_space = env_spaces
        self.settings, self.code = settings, code
        self.needs = CodeNames(encoder=code.names.encoder)
        self.uses_masks = False
        """Whether it was trained with action masks."""
        make = self._users_encoder if code.encoder else self.games_encoder
        with weights_from(rng):
            self.network: Network = kind_of(settings).network(*env_spaces, settings, make)
        self._rng = np.random.default_rng()

    @property
    def is_deterministic(self) -> bool:
        return not (self.network.temperature or self.network.epsilon)

    def sampling(self) -> Self:
        if not isinstance(self.network, ActorCritic):
            return super().sampling()
        other = copy.copy(self)
        other.network = copy.copy(self.network)  # the same weights
        other.network.temperature = 1.0
        return other

    def seed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    @torch.no_grad()
    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[Any, Any]:
        """Act on one raw observation or a batch, as a Stable-Baselines3 model does.

        `action_masks` is one row, or one for each observation, in which 1 allows a choice.
        """
        batch, count = self._batch(obs)
        forbidden = self.network.actions.forbidden(self._masks(action_masks, count or 1))
        chosen = self.network.act(batch, forbidden, self._rng, deterministic)
        actions = self.network.actions.to_env(chosen)
        return actions if count else spaces.take(actions, 0), state

    @torch.no_grad()
    def value(self, obs: Any) -> np.ndarray:
        """The discounted reward that it expects from each observation: for DQN, the highest Q."""
        return self.network.value(self._batch(obs)[0]).cpu().numpy()

    def outputs(self, leaves: Sequence[Tensor]) -> PolicyOutputs:
        """From a batch of each leaf of the observations, in steps that can be traced for export."""
        obs = []
        for leaf, batch in zip(spaces.leaves(self.observation_space), leaves, strict=True):
            kind = torch.int64 if isinstance(leaf, Discrete | MultiDiscrete) else torch.float32
            obs.append(batch if batch.dtype == kind else batch.to(kind))  # or a cast is traced
        outputs, actions = self.network.policy(as_obs(obs)), self.network.actions
        logits = actions.discrete.branches(outputs) if actions.discrete else []
        if not (gaussian := actions.continuous):
            return PolicyOutputs(logits, None, None)
        means = gaussian.in_env_units(outputs[:, actions.outputs - gaussian.outputs :])
        return PolicyOutputs(logits, means, gaussian.reach * gaussian.log_std.detach().exp())

    def calibrate(self, obs: Any) -> None:
        """Fit the scaling of its inputs to a batch of observations, if its settings ask for any."""
        if self.settings.network.standardise:
            self.network.calibrate(self._batch(obs)[0])

    def save(self, path: str | Path) -> None:
        both = self.observation_space, self.action_space
        weights = state_of(self.network)
        file = AgentFile(
            self.env_id,
            self.env_settings,
            both,
            self.needs,
            self.settings,
            weights,
            self.uses_masks,
        )
        file.write(Path(path))

    @classmethod
    def load(cls, path: Path, encoder: Encoder | None = None) -> "Agent":
        """`encoder` is needed, and used, only if the agent was trained with one."""
        file = AgentFile.read(path)
        code = UserCode(encoder=encoder if file.needs.encoder else None)
        code.require(file.needs, f"the agent {path}", "encoder")
        plan = file.env_id, file.env_settings, file.spaces, file.settings
        with _blaming_the_encoder(path) if code.encoder else reading(path):
            agent = cls(*plan, np.random.default_rng(0), str(path), code)
            restored(agent.network, file.weights)
        agent.needs, agent.uses_masks = file.needs, file.uses_masks
        return agent

    def games_encoder(self, space: Space, settings: NetworkSettings) -> nn.Module | None:
        """The settings that ask for a built-in game's encoder work in any environment."""
        is_asked_for = settings.eyes or settings.codes
        for game in [self.game, *(built_in_games() if is_asked_for else ())]:
            if (module := game.encoder(space, settings)) is not None:
                return module
        return None

    def _users_encoder(self, space: Space, settings: NetworkSettings) -> nn.Module:
        if settings.eyes or settings.codes:
            raise InputError("network.eyes and network.codes choose an encoder, so give no other")
        assert self.code.encoder
        if isinstance(self.code.encoder, nn.Module):
            raise InputError("encoder must make a module: give `lambda space: MyModule(space)`")
        if (module := self.code.encoder(space)) is None:
            raise InputError("the encoder must make a torch.nn.Module, not None")
        return module

    def _batch(self, obs: Any) -> tuple[Obs, int]:
        """As the network takes it, and its length, or 0 for an observation that came alone."""
        space, parts, counts = self.observation_space, [], set()
        advice = "agent.make_env() makes the environment that it was trained on"
        try:
            given = spaces.leaf_values(space, obs)
        except (LookupError, TypeError):
            raise InputError(f"this agent takes observations like {space}; {advice}") from None
        for leaf, value in zip(spaces.leaves(space), map(np.asarray, given), strict=True):
            if leaf.shape not in (value.shape, value.shape[1:]):
                shapes = f"of shape {leaf.shape}, not {value.shape}"
                raise InputError(f"this agent takes observations {shapes}; {advice}")
            if value.dtype.kind not in "biuf" or not value.size:
                raise InputError(f"observations must be numbers, not {value.size} of {value.dtype}")
            counts.add(0 if value.shape == leaf.shape else len(value))
            parts.append(value.reshape(-1, *leaf.shape))
        if len(counts) > 1:
            raise InputError("the parts of the observations are batches of different lengths")
        return self.network.tensors(spaces.from_leaves(space, parts)), counts.pop()

    def _masks(self, action_masks: Any, count: int) -> np.ndarray | None:
        if action_masks is None:
            return None
        masks, width = np.asarray(action_masks), sum(spaces.choice_sizes(self.action_space))
        if masks.shape not in ((width,), (1, width), (count, width)):
            wanted = f"{(width,)} or {(count, width)}"
            raise InputError(f"action_masks must have the shape {wanted}, not {masks.shape}")
        return np.broadcast_to(masks != 0, (count, width))


@contextmanager
def _blaming_the_encoder(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"the agent {path} does not fit this encoder: {error}") from None
