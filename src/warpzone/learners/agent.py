"""A trained agent: everything needed to act, in one file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box

from warpzone.common import spaces
from warpzone.envs.player import Player
from warpzone.envs.user_code import NO_CODE, Encoder, UserCode
from warpzone.errors import UNREADABLE, InputError
from warpzone.learners.agent_file import AgentFile
from warpzone.learners.registry import kind_of
from warpzone.learners.settings import LearnerSettings, PPOSettings
from warpzone.learners.state import restored, state_of
from warpzone.learners.weights import weights_from


class PolicyOutputs(NamedTuple):
    logits: list[torch.Tensor]
    """For each of `choice_sizes`, as [batch, choices], with no mask. For DQN they are Q-values."""
    means: torch.Tensor | None
    """[batch, numbers]: every `Box` action end to end, in the environment's units, unclipped."""
    stds: torch.Tensor | None
    """[numbers], in the same units, at a temperature of 1."""


class Agent(Player):
    def __init__(
        self,
        env_id: str,
        env_settings: dict[str, Any],
        env_spaces: tuple[Box, spaces.ActionSpace],
        settings: LearnerSettings,
        rng: np.random.Generator,
        source: str = "",
        code: UserCode = NO_CODE,
    ) -> None:
        super().__init__(env_id, env_settings, source)
        self.observation_space, self.action_space = env_spaces
        self.settings, self.code = settings, code
        with weights_from(rng):
            self.network = kind_of(settings).network(*env_spaces, settings)
        self._rng = np.random.default_rng()

    @property
    def is_deterministic(self) -> bool:
        return not (self.network.temperature or self.network.epsilon)

    def sample_actions(self) -> None:
        """From now on, `predict` draws its actions as it did in training."""
        if not isinstance(self.settings, PPOSettings) and not self.network.epsilon:
            raise InputError(f"{self.source or 'DQN'} has Q-values, and no policy to sample from")
        self.network.temperature = 1.0

    def outputs(self, leaves: Sequence[torch.Tensor]) -> PolicyOutputs:
        """From a batch of each leaf of the observations, in steps that can be traced for export."""
        (obs,), shape = leaves, self.observation_space.shape
        arranged = self.network.encoder.arrange(np.zeros((1, *shape), np.uint8)).shape
        obs = obs.float()
        if len(shape) == 3 and arranged[1:] == (shape[2], *shape[:2]) != shape:
            obs = obs.permute(0, 3, 1, 2)
        outputs = self.network.policy(obs.reshape(-1, *arranged[1:]))
        if not (sizes := spaces.choice_sizes(self.action_space)):
            return PolicyOutputs([], outputs, self.network.actions.log_spread.detach().exp())
        logits = [outputs[:, n * max(sizes) : n * max(sizes) + k] for n, k in enumerate(sizes)]
        return PolicyOutputs(logits, None, None)

    def seed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    @torch.no_grad()
    def predict(
        self,
        obs: np.ndarray,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Any]:
        """Act on one raw observation or a batch, as a Stable-Baselines3 model does."""
        chosen = self.network.play(self._batch(obs), self._rng, deterministic)
        actions = self.network.actions.for_env(chosen)
        return actions[0] if np.shape(obs) == self.observation_space.shape else actions, state

    @torch.no_grad()
    def value(self, obs: np.ndarray) -> np.ndarray:
        """The discounted reward that it expects from each observation: for DQN, the highest Q."""
        return self.network.value(self._batch(obs)).cpu().numpy()

    def _batch(self, obs: np.ndarray) -> torch.Tensor:
        obs, shape = np.asarray(obs), self.observation_space.shape
        if shape not in (obs.shape, obs.shape[1:]):
            raise InputError(
                f"this agent takes observations of shape {shape}, not {obs.shape}; "
                "agent.make_env() makes the environment that it was trained on"
            )
        if obs.dtype.kind not in "biuf" or not obs.size:
            raise InputError(f"observations must be numbers, not {obs.size} of {obs.dtype}")
        return self.network.encoder.arrange(obs.reshape(-1, *shape))

    def save(self, path: str | Path) -> None:
        both = self.observation_space, self.action_space
        weights = state_of(self.network)
        file = AgentFile(self.env_id, self.env_settings, both, self.needs, self.settings, weights)
        file.write(Path(path))

    @classmethod
    def load(cls, path: Path, encoder: Encoder | None = None) -> "Agent":
        file, code = AgentFile.read(path), UserCode(encoder=encoder)
        code.require(file.needs, f"the agent {path}", "encoder")
        rng = np.random.default_rng(0)
        try:
            agent = cls(
                file.env_id, file.env_settings, file.spaces, file.settings, rng, str(path), code
            )
            restored(agent.network, file.weights)
        except UNREADABLE as error:
            raise InputError(f"the agent {path} is damaged: {error!r:.200}") from None
        agent.needs = file.needs
        return agent
