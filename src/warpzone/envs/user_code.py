"""A user's own environment, reward, wrappers and encoder.

A stored run or agent holds only their names. It never imports them: they must be given again.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium as gym
import numpy as np
from pydantic import Field

from warpzone.envs.game import Game
from warpzone.errors import InputError
from warpzone.settings import Settings

if TYPE_CHECKING:
    from torch import nn

Env: TypeAlias = str | os.PathLike[str] | Game | Callable[..., Any]
"""An id, `FILE.py:NAME`, `module:NAME`, a `Game`, or a class or function that makes one."""
Reward: TypeAlias = Callable[[np.ndarray, dict[str, Any]], np.ndarray]
"""From the rewards and the `info` of all environments, to new rewards."""
Wrapper: TypeAlias = Callable[[gym.Env], gym.Env]
Encoder: TypeAlias = Callable[[gym.Space], "nn.Module"]
"""From an observation space, to a module that turns a batch of observations into features."""


class CodeNames(Settings):
    """What a run or an agent was made with. They are for messages, and are never imported."""

    env: str | None = None
    reward: str | None = None
    wrappers: list[str] = Field(default=[])
    encoder: str | None = None


@dataclass(frozen=True)
class UserCode:
    game: Game | None = None
    """What `env` stood for, if it was more than an id."""
    env: str | None = None
    """How it was given."""
    reward: Reward | None = None
    wrappers: Sequence[Wrapper] = ()
    encoder: Encoder | None = None

    @property
    def names(self) -> CodeNames:
        return CodeNames(
            env=self.env,
            reward=self.reward and name_of(self.reward),
            wrappers=list(map(name_of, self.wrappers)),
            encoder=self.encoder and name_of(self.encoder),
        )

    def require(self, needed: CodeNames, who: str, *kinds: str) -> None:
        """Refuse to go on without any of those `kinds` of code that `who` was made with."""
        for kind in kinds:
            if (name := getattr(needed, kind)) and not getattr(self, kind):
                raise InputError(f"{who} was made with its own {kind}, {name}; give it again")


NO_CODE = UserCode()


def name_of(function: Any) -> str:
    function = getattr(function, "func", function)  # of a partial
    return getattr(function, "__name__", type(function).__name__)
