"""A trained agent: everything needed to act, in one file."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box

from warpzone.common import spaces
from warpzone.common.storage import Archive
from warpzone.envs.player import Player
from warpzone.errors import UNREADABLE, InputError
from warpzone.learners.networks import ActorCritic, QNetwork
from warpzone.learners.settings import DQNSettings, PPOSettings
from warpzone.learners.state import restored, state_of
from warpzone.learners.weights import weights_from

_ARCHIVE = Archive("agent", version=1)
_LEARNERS: dict[str, Any] = {"dqn": DQNSettings, "ppo": PPOSettings}


class Agent(Player):
    def __init__(
        self,
        env_id: str,
        env_settings: dict[str, Any],
        env_spaces: tuple[Box, spaces.ActionSpace],
        settings: DQNSettings | PPOSettings,
        rng: np.random.Generator,
        source: str = "",
    ) -> None:
        super().__init__(env_id, env_settings, source)
        self.observation_space, self.action_space = env_spaces
        self.settings = settings
        with weights_from(rng):
            self.network = (
                QNetwork(*env_spaces, settings)
                if isinstance(settings, DQNSettings)
                else ActorCritic(*env_spaces, settings)
            )
        self._rng = np.random.default_rng()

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
        kind = "dqn" if isinstance(self.settings, DQNSettings) else "ppo"
        contents = {
            "env_id": self.env_id,
            "env_settings": self.env_settings,
            "observation_space": spaces.space_to_tree(self.observation_space),
            "action_space": spaces.space_to_tree(self.action_space),
            "learner": kind,
            "settings": self.settings.model_dump(mode="json"),
            "weights": state_of(self.network),
        }
        _ARCHIVE.save(Path(path), contents)

    @classmethod
    def load(cls, path: Path) -> "Agent":
        stored = _ARCHIVE.load(path)
        try:
            described = (
                spaces.space_from_tree(stored[f"{kind}_space"])
                for kind in ("observation", "action")
            )
            agent = cls(
                str(stored["env_id"]),
                dict(stored["env_settings"]),
                spaces.checked_spaces(*described),
                _LEARNERS[stored["learner"]].parse(stored["settings"]),
                np.random.default_rng(0),
                source=str(path),
            )
            restored(agent.network, stored["weights"])
        except UNREADABLE as error:
            raise InputError(f"the agent {path} is damaged: {error!r:.200}") from None
        return agent
