"""A run's complete configuration, and the user's changes to it."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from warpzone.envs.games import game_of
from warpzone.errors import InputError
from warpzone.learners.settings import DistilSettings, DQNSettings, PPOSettings
from warpzone.settings import Settings


class ValidationSettings(Settings):
    """Tests of the frozen agent during training, on seeds that `eval` never uses."""

    every_steps: int = Field(ge=1)
    episodes: int = Field(default=100, ge=1, le=10_000)
    steps: int | None = Field(default=None, ge=10)
    """Instead of whole episodes, play this many steps, and log their total reward and mean Q."""
    stop_at: float | None = Field(default=None, gt=0, le=1)
    """End the run once this share of episodes succeeds, twice in a row."""


class OwnDemoSettings(Settings):
    """How a run makes its demonstrations when it is given none."""

    agent: str
    episodes: int = Field(default=20, ge=1, le=100_000)
    reaction_seconds: float = Field(default=0.0, ge=0)
    mistake_rate: float = Field(default=0.0, ge=0, le=1)


class Stage(Settings):
    """A run that comes first, to make an agent that a later one starts from or learns from."""

    name: str = Field(pattern=r"^[a-z0-9-]{1,40}$")
    share: float = Field(gt=0, lt=1)
    """Of the whole budget."""
    settings: dict[str, Any] = Field(default={})
    """Where it differs from the last stage."""


class Config(Settings):
    description: str = ""
    notes: list[str] = Field(default=[])
    """Printed as the run starts, such as where it departs from an ML-Agents file."""
    env_id: str
    env: dict[str, Any] = Field(default={})
    """The environment's keywords."""
    env_from_demos: bool = False
    """Given `demos`, take the environment that they were made in."""
    num_envs: int = Field(default=64, ge=1, le=65_536)
    seed: int = Field(default=0, ge=0)
    steps: int | None = Field(default=None, ge=0)
    """The budget, in steps summed over environments."""
    minutes: float | None = Field(default=None, gt=0)
    """Or in minutes."""
    device: Literal["cpu", "cuda", "auto"] = "cpu"
    checkpoint_seconds: float = Field(default=60.0, ge=0)
    """The least time between checkpoints. Slow ones are spaced further, to cost under 5%."""
    log_steps: int = Field(default=10_000, ge=1)
    validation: ValidationSettings | None = None
    start_from: str | None = None
    """An agent whose weights to begin with."""
    demos: str | None = None
    own_demos: OwnDemoSettings | None = None
    dqn: DQNSettings | None = None
    ppo: PPOSettings | None = None
    distil: DistilSettings | None = None
    stages: list[Stage] = Field(default=[], max_length=16)

    @model_validator(mode="before")
    @classmethod
    def _complete_env(cls, values: Any) -> Any:
        settings = game_of(str(values.get("env_id"))).settings
        if settings is None or not isinstance(values.get("env", {}), Mapping):
            return values
        return {**values, "env": settings.parse(values.get("env", {})).model_dump(mode="json")}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if (self.steps is None) == (self.minutes is None):
            raise ValueError("give a budget in steps or in minutes, and not both")
        if (self.dqn is None) == (self.ppo is None):
            raise ValueError("give settings for one learner: dqn or ppo")
        if self.imitates and not (self.demos or self.own_demos):
            raise ValueError("bc and gail need demonstrations: give --demos")
        if self.demos and not self.imitates:
            raise ValueError("nothing here learns from --demos; add --set bc={} or --set gail={}")
        if self.distil and (not self.ppo or self.imitates or self.ppo.hold_eyes):
            raise ValueError("distil needs ppo, without bc, gail or hold_eyes")
        if self.stages and self.imitates:
            raise ValueError("a recipe in stages cannot have demonstrations")
        if sum(stage.share for stage in self.stages) >= 1:
            raise ValueError("the shares of the stages leave no budget for the last")
        if len({stage.name for stage in self.stages}) < len(self.stages):
            raise ValueError("two stages have one name")
        return self

    @property
    def learner(self) -> DQNSettings | PPOSettings:
        learner = self.dqn or self.ppo
        assert learner is not None
        return learner

    @property
    def imitates(self) -> bool:
        return bool(self.ppo and (self.ppo.bc or self.ppo.gail))

    @property
    def needs_no_env(self) -> bool:
        """Nothing is played, and the demonstrations say all that must be known of the spaces."""
        return self.steps == 0 and self.env_from_demos and bool(self.demos)

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"ppo" if self.dqn else "dqn"})


def with_changes(values: Mapping[str, Any], changes: Mapping[str, Any]) -> Config:
    """Apply changes like {"ppo.gamma": 0.9}. Leading names can be left out where that is clear."""
    values = copy.deepcopy(dict(values))
    for key, value in changes.items():
        *parents, leaf = _full_name(key, values)
        branch = values
        for parent in parents:
            if not isinstance(branch.get(parent), dict):
                branch[parent] = {}
            branch = branch[parent]
        branch[leaf] = value
        if not parents and value is not None and leaf in ("steps", "minutes"):
            values["minutes" if leaf == "steps" else "steps"] = None
    return Config.parse(values)


def _full_name(key: str, values: Mapping[str, Any]) -> list[str]:
    first = key.split(".")[0]
    if first in Config.model_fields:
        return key.split(".")
    learner, settings = (
        ("dqn", DQNSettings) if values.get("dqn") is not None else ("ppo", PPOSettings)
    )
    env_settings = game_of(str(values.get("env_id"))).settings
    known = [(learner, *name) for name in _names(settings().model_dump())]
    known += [("env", name) for name in (env_settings.model_fields if env_settings else ())]
    matches = sorted((name for name in known if name[-1] == first), key=len)
    if not matches:
        raise InputError(f"unknown setting {key!r}; `warpzone presets NAME` shows them all")
    return [*matches[0][:-1], *key.split(".")]


def _names(tree: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    for key, value in tree.items():
        yield (key,)
        if key in ("network", "optimiser"):
            yield from ((key, name) for name in value)
