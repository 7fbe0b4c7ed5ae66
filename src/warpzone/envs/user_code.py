"""A user's own environment, reward, wrappers and encoder.

A stored run or agent holds only their names. It never imports them: they must be given again.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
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
    env: str | None = None
    """How it was given, if it was more than an id."""
    game: Game | None = None
    """What `env` stood for."""
    env_wrapper: Wrapper | None = None
    """Or, if it made one of our games, the wrappers that it put round that."""
    file: Path | None = None
    """Which `env` came from."""
    reward: Reward | None = None
    wrappers: Sequence[Wrapper] = ()
    encoder: Encoder | None = None
    changed: set[str] = field(default_factory=set)
    """Which of "observations" and "actions" the wrappers have so far been seen to change."""

    @property
    def all_wrappers(self) -> list[Wrapper]:
        return [*filter(None, [self.env_wrapper]), *self.wrappers]

    @property
    def names(self) -> CodeNames:
        return CodeNames(
            env=self.env,
            reward=name_of(self.reward) if self.reward else None,
            wrappers=list(map(name_of, self.wrappers)),
            encoder=name_of(self.encoder) if self.encoder else None,
        )

    def needed_to_play(self, wrappers_matter: bool) -> CodeNames:
        """Only what changes what an agent sees or does."""
        spared: dict[str, Any] = {"reward": None}
        if not wrappers_matter:
            spared |= {"wrappers": [], "env": self.env if self.game else None}
        return self.names.model_copy(update=spared)

    def require(self, needed: CodeNames, who: str, *kinds: str) -> None:
        """Refuse to go on without any of those `kinds` of code that `who` was made with."""
        for kind in kinds:
            if (name := getattr(needed, kind)) and not getattr(self, kind):
                name = f"[{', '.join(name)}]" if kind == "wrappers" else name
                given = name if kind == "env" else f"{kind}={name}"
                place = "" if given.startswith("--") else ", from Python"
                raise InputError(
                    f"{who} was made with code that it never loads by itself; "
                    f"give {given} again{place}"
                )


NO_CODE = UserCode()


def name_of(function: Any) -> str:
    function = getattr(function, "func", function)  # of a partial
    return getattr(function, "__name__", type(function).__name__)
