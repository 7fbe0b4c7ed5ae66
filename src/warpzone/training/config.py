"""A run's complete configuration."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, create_model, model_validator

from warpzone.envs.registry import game_of
from warpzone.envs.user_code import CodeNames
from warpzone.learners.registry import LEARNERS, learner_name
from warpzone.learners.settings import (
    DistilSettings,
    LearnerSettings,
    PPOSettings,
    SelfPlaySettings,
)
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


if TYPE_CHECKING:
    _WithLearners = Settings
else:
    _sections = {name: (kind.settings | None, None) for name, kind in LEARNERS.items()}
    _WithLearners = create_model("_WithLearners", __base__=Settings, **_sections)


class Config(_WithLearners):
    """It has a section for each learner, of which one is given."""

    description: Annotated[str, BeforeValidator(lambda text: text or "")] = ""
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
    """Steps between lines of metrics. A short run has them closer."""
    validation: ValidationSettings | None = None
    start_from: str | None = None
    """An agent whose weights to begin with."""
    demos: str | None = None
    own_demos: OwnDemoSettings | None = None
    distil: DistilSettings | None = None
    self_play: SelfPlaySettings | None = None
    stages: list[Stage] = Field(default=[], max_length=16)
    code: CodeNames = CodeNames()
    """The user's own code that the run was made with."""
    inputs: dict[str, str] = Field(default={})
    """For each setting that names files, a digest of their contents."""

    @model_validator(mode="before")
    @classmethod
    def _complete_env(cls, values: Any) -> Any:
        if not isinstance(env := values.get("env", {}), Mapping):
            return values
        return {**values, "env": game_of(str(values.get("env_id"))).completed(env)}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if (self.steps is None) == (self.minutes is None):
            raise ValueError("give a budget in steps or in minutes, and not both")
        if len(self._learners) != 1:
            raise ValueError(f"give settings for one learner: {' or '.join(LEARNERS)}")
        learner = self.learner
        if self.imitates and not (self.demos or self.own_demos):
            raise ValueError("bc and gail need demonstrations: give --demos")
        if self.demos and not isinstance(learner, PPOSettings):
            raise ValueError(
                f"{learner_name(learner)} cannot learn from --demos; use the preset bc, "
                "or a PPO preset with --set bc={}"
            )
        if self.demos and not self.imitates:
            raise ValueError("nothing here learns from --demos; add --set bc={} or --set gail={}")
        can_distil = isinstance(learner, PPOSettings) and not (self.imitates or learner.hold_eyes)
        if self.distil and not can_distil:
            raise ValueError("distil needs ppo, without bc, gail or hold_eyes")
        if self.stages and self.imitates:
            raise ValueError("a run in stages cannot have demonstrations")
        if sum(stage.share for stage in self.stages) >= 1:
            raise ValueError("the shares of the stages leave no budget for the last")
        if len({stage.name for stage in self.stages}) < len(self.stages):
            raise ValueError("two stages have one name")
        return self

    @property
    def _learners(self) -> list[LearnerSettings]:
        return [settings for name in LEARNERS if (settings := getattr(self, name))]

    @property
    def learner(self) -> LearnerSettings:
        return self._learners[0]

    @property
    def imitates(self) -> bool:
        return self.learner.imitates

    @property
    def needs_no_env(self) -> bool:
        """Nothing is played, and the demonstrations say all that must be known of the spaces."""
        return self.steps == 0 and self.env_from_demos and bool(self.demos)

    def as_dict(self) -> dict[str, Any]:
        values = self.model_dump(mode="json", exclude=set(LEARNERS))
        last = {name: values.pop(name) for name in ("distil", "stages", "code", "inputs")}
        return values | {learner_name(self.learner): self.learner.model_dump(mode="json")} | last
