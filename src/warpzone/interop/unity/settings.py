"""The `env` settings of a Unity game. They can come from a stranger, so none names a program."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from warpzone.settings import Settings

Number = Annotated[float, Field(ge=-3.4e38, le=3.4e38)]
"""One that fits Unity's 32 bits."""
Side = Annotated[int, Field(ge=1, le=8192)]


class Sampler(Settings):
    """The game draws a new value from it whenever it reads the parameter."""

    uniform: tuple[Number, Number] | None = None
    """The lowest and the highest."""
    gaussian: tuple[Number, Number] | None = None
    """The mean and the standard deviation."""
    intervals: list[tuple[Number, Number]] | None = Field(default=None, min_length=1)
    """Uniform over all of these."""
    seed: int | None = Field(default=None, ge=0, lt=2**31)
    """By default it follows from the run's."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(kind is not None for kind in (self.uniform, self.gaussian, self.intervals)) != 1:
            raise ValueError("a sampler is one of uniform, gaussian and intervals")
        if any(low > high for low, high in self.intervals or [self.uniform or (0, 0)]):
            raise ValueError("a sampler's lowest value is above its highest")
        if self.gaussian and self.gaussian[1] < 0:
            raise ValueError("a standard deviation cannot be negative")
        return self


def _kind(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "curriculum"
    return "sampler" if isinstance(value, dict | Sampler) else "constant"


_Constant = Annotated[Number, Tag("constant")]
_Sampler = Annotated[Sampler, Tag("sampler")]


class Criteria(Settings):
    """When a lesson is complete. The names and meanings are ML-Agents'."""

    measure: Literal["reward", "progress"] = "reward"
    threshold: float = 0.0
    min_lesson_length: int = Field(default=0, ge=0, le=1_000_000)
    """In episodes."""
    signal_smoothing: bool = True
    require_reset: bool = False


class Lesson(Settings):
    name: str = ""
    value: Annotated[_Constant | _Sampler, Discriminator(_kind)]
    until: Criteria | None = None
    """The last lesson needs none."""


def _can_finish(lessons: list[Lesson]) -> list[Lesson]:
    if not lessons or not all(lesson.until for lesson in lessons[:-1]):
        raise ValueError("a curriculum needs lessons, and criteria for each but the last")
    return lessons


_Curriculum = Annotated[list[Lesson], AfterValidator(_can_finish), Tag("curriculum")]
Parameter = Annotated[_Constant | _Sampler | _Curriculum, Discriminator(_kind)]


class UnitySettings(Settings):
    behavior: str | None = None
    """The one that is played, with or without `?team=N`. By default, the game's only one."""
    observation_shapes: list[list[int]] | None = None
    """Of each sensor. A game with others is refused."""
    parameters: dict[Annotated[str, Field(pattern=r"^[ -~]{1,1000}$")], Parameter] = Field(
        default={}, max_length=10_000
    )
    """ML-Agents' environment parameters: each a number, a sampler, or a list of lessons."""
    max_episode_steps: int | None = Field(default=None, ge=1, lt=2**63)
    """After so many decisions an agent's episode counts as truncated. The game is not told."""

    players: int = Field(default=1, ge=1, le=64)
    """How many copies of a build run at once. ML-Agents calls it num_envs."""
    areas: int = Field(default=1, ge=1, le=4096)
    """In each copy, for a scene with a TrainingAreaReplicator."""
    arguments: list[str] = Field(default=[])
    """What the build must be started with. Arguments can make a Unity player overwrite files and
    load libraries, so these are only compared with those that the user gives after its path."""
    port: int = Field(default=5004, ge=1024, le=65_535)
    """That the Editor dials, on loopback. Builds are given free ones."""
    timeout: float = Field(default=60, gt=0, le=86_400)
    """Seconds that a game may take to connect, or to answer."""

    no_graphics: bool = False
    width: Side = 84
    height: Side = 84
    quality_level: int = Field(default=5, ge=0, le=1000)
    time_scale: float = Field(default=20, gt=0, le=1000)
    target_frame_rate: int = Field(default=-1, ge=-1, le=100_000)
    capture_frame_rate: int = Field(default=60, ge=0, le=100_000)
