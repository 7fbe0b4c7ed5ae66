"""The keywords of `warpzone/KartRace-v0`. Importing them does not load Numba."""

import os
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from warpzone.kart.racing.state import MAX_KARTS
from warpzone.kart.settings import KartSettings

RACE_ID, TIME_TRIAL_ID = "warpzone/KartRace-v0", "warpzone/Kart-v0"
SCRIPTED, SHIPPED = "kart-scripted", "kart-race"
MAX_OPPONENTS = 64


class Flaws(NamedTuple):
    speed_limit: float
    """Metres a second, above which the driver lifts off."""
    reaction_seconds: float
    lapse_chance: float
    """At each step, of not attending for a moment."""


DIFFICULTIES = {
    "easy": Flaws(22.5, 0.5, 0.012),
    "normal": Flaws(25.5, 0.25, 0.006),
    "hard": Flaws(1000.0, 0.0, 0.0),
}


class RaceSettings(KartSettings):
    laps: int = Field(default=3, ge=1, le=99)
    """Laps in a race."""
    observation: Literal["default"] = "default"
    reward: Literal["default"] = "default"
    karts: int = Field(default=MAX_KARTS, ge=1, le=MAX_KARTS)
    """On the grid, learners included."""
    against: list[str] = Field(default=[], max_length=MAX_OPPONENTS)
    """The agents that take turns to fill the other karts. By default kart-scripted, or with a
    `difficulty`, kart-race."""
    difficulty: Literal["easy", "normal", "hard"] | None = None
    """Below "hard", opponents are slower, react late and make mistakes."""
    learners: int = Field(default=1, ge=1, le=MAX_KARTS)
    """The rows of a vector environment that share each race: the most that divide them evenly."""
    switched_off: list[Literal["boost", "oil", "rocket", "shield", "slipstream"]] = Field(
        default=[]
    )
    """These do nothing for a learner. It still gets such items, and can throw them away."""
    pass_reward: float = Field(default=0.5, ge=0)
    """Seconds of reward for each place gained, and taken off for each one lost."""
    contact_penalty: float = Field(default=0.1, ge=0)
    """Seconds taken off both karts' rewards for a contact, whoever caused it."""

    @property
    def opponents(self) -> list[str]:
        return self.against or [SHIPPED if self.difficulty else SCRIPTED]

    @property
    def flaws(self) -> Flaws:
        return DIFFICULTIES[self.difficulty or "hard"]

    @field_validator("against", "switched_off", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        names = given if isinstance(given, list | tuple) else [given]
        return [os.fspath(name) if isinstance(name, os.PathLike) else name for name in names]

    @model_validator(mode="after")
    def _check_learners(self) -> Self:
        if self.learners > self.karts:
            raise ValueError(f"{self.learners} learners do not fit in {self.karts} karts")
        return self
