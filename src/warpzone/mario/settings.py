"""The keywords of `warpzone/Mario-v0`."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from warpzone.errors import InputError
from warpzone.mario.actions import action_buttons
from warpzone.mario.levels import GENERATED, generated_number, parse_levels
from warpzone.mario.sketch import PLANES
from warpzone.settings import Settings, reasons

MARIO = "warpzone/Mario-v0"
MAX_FRAME_STACK = 8
Observation = Literal["grey", "closeup", "tinted", "rgb", "ram", "surroundings", "sketch"]
PathText = Annotated[
    str, BeforeValidator(lambda p: os.fspath(p) if isinstance(p, os.PathLike) else p)
]
Share = Annotated[float, Field(ge=0, le=1)]


class Reward(Settings):
    """What each event adds to the reward. The defaults pay for clearing the level."""

    distance: float = 0.1
    """For each 16 pixels of ground to the right that this life has not covered before."""
    score: float = 0.0
    """For each 100 points."""
    clear: float = 10.0
    """For the flag or the axe. It must outweigh the ground on the way to a warp zone."""
    death: float = -1.0
    """For a lost life, or for leaving a single level by a warp."""
    stall: float = 0.0
    """For running out of `patience`."""
    step: float = -0.002
    """For each step."""


REWARDS = {"clear": Reward(), "paper": Reward(distance=1, score=1, clear=0, death=0, step=0)}


class MarioSettings(Settings):
    levels: list[str] = Field(["1-1"])
    """Levels, text files, "all", "lost" or "generated". Each episode draws one, with one life."""
    difficulty: tuple[Share, Share] = (0.0, 1.0)
    """Of generated levels, from 0 to 1: a number, or the range that each draws its own from."""
    generated_levels: int = Field(default=0, ge=0, le=10**9)
    """How many different levels "generated" stands for. 0 is no limit."""
    first_generated: int = Field(default=0, ge=0, le=10**15)
    """The number of the first of them. A number is the seed of its level."""
    full_game: bool = False
    """Play from 1-1 to the ending with three lives, instead of `levels`."""
    snapshots: list[PathText] = Field([])
    """Snapshot files to start episodes from, instead of `levels`."""
    actions: str | list[str | list[str]] = "simple"
    """The name of an action set, or a list of button combinations."""
    observation: Observation = "grey"
    """Grey is [frame_stack, size, size], oldest first; rgb is [240, 256, 3]; ram is [2048].
    Closeup is grey, of the part of the screen round Mario, with the sky black.
    Tinted is grey with two more planes for each frame, which hold colour.
    The other two are float vectors of the blocks and sprites around Mario, read from RAM."""
    size: Literal[84, 42] = 84
    frame_stack: int = Field(4, ge=1, le=MAX_FRAME_STACK)
    show_actions: bool = False
    """Mark the chosen buttons on the empty top edge of each grey frame."""
    rough: int = Field(default=0, ge=0, le=2)
    """Noise in each sketch, like a perception network's: 1 as a whole, 2 in each sprite too."""
    frame_skip: int = Field(4, ge=1, le=60)
    """Frames in a step."""
    sticky: float = Field(0.0, ge=0, lt=1)
    """The chance that a frame keeps the previous frame's buttons."""
    noop_max: int = Field(0, ge=0, le=600)
    """A level begins with 0 to this many idle frames."""
    reward: Reward = Reward()
    """"clear", "paper", or weights of your own."""
    patience: int = Field(0, ge=0, le=10**9)
    """Truncate an episode after this many steps without new ground. 0 never does."""
    practice: float = Field(0.0, ge=0, lt=1)
    """The chance that the episode after a failure starts shortly before that failure."""
    drills: float = Field(default=0.0, ge=0, lt=1)
    """After a first clear: the chance that an episode is a short retry of the last failure."""
    focus: float = Field(default=0.0, ge=0, lt=1)
    """The chance that any other episode is in the level of the last failure."""
    guided: bool | Literal["mazes"] = False
    """Measure new ground by the way left to the end, which search finds, instead of by x.
    "mazes" does so only in 4-4, 7-4 and 8-4."""
    route_starts: float = Field(default=0.0, ge=0, le=1)
    """The chance that an episode starts somewhere along the route that search finds."""
    footholds: float = Field(default=0.0, ge=0, le=1)
    """In a maze: the chance that a drill starts a little further on, where search stood."""
    variety: float = Field(default=0.0, ge=0, le=1)
    """The chance that an episode starts as a life in a long game might, big or at a checkpoint."""
    rom: PathText | None = None
    """The ROM. By default: `WARPZONE_ROM`, then the file of gym-super-mario-bros."""

    def unused(self) -> dict[str, str]:
        """The settings that have no effect beside the others, each with the reason."""
        has_frames = self.observation in ("grey", "closeup", "tinted")
        other_starts = "practice drills focus route_starts footholds variety"
        supply = "generated_levels first_generated"
        has_supply = GENERATED in self.levels and not self.full_game
        has_generated = has_supply or any(generated_number(n) is not None for n in self.levels)
        return reasons(
            (not has_frames, "size frame_stack show_actions", f"{self.observation} has no frames"),
            (self.observation != "sketch", "rough", "it is for the sketch observation"),
            (self.full_game, f"levels {other_starts}", "a full game always starts in 1-1"),
            (not has_supply, supply, f"levels does not have {GENERATED!r}"),
            (not has_generated, "difficulty", "no level is generated"),
            (bool(self.snapshots), "noop_max", "an episode starts from a snapshot at once"),
            (not self.drills, "footholds", "it moves drills, and drills is 0"),
            (not self.guided, "footholds", "it needs guided"),
            (not self.patience, "reward.stall", "patience is 0"),
        )

    @field_validator("levels", mode="before")
    @classmethod
    def _list_levels(cls, levels: Any) -> list[str]:
        is_whole = isinstance(levels, list | tuple | os.PathLike)
        return parse_levels(levels if is_whole else str(levels))

    @field_validator("difficulty", mode="before")
    @classmethod
    def _as_range(cls, difficulty: Any) -> Any:
        return difficulty if isinstance(difficulty, list | tuple) else (difficulty, difficulty)

    @field_validator("actions")
    @classmethod
    def _check_actions(cls, actions: Any) -> Any:
        action_buttons(actions)
        return actions

    @model_validator(mode="after")
    def _check_stack(self) -> Self:
        if self.observation == "tinted" and PLANES * self.frame_stack > MAX_FRAME_STACK:
            raise InputError(f"tinted frames need a frame_stack of 1 or 2, not {self.frame_stack}")
        return self

    @field_validator("reward", mode="before")
    @classmethod
    def _look_up_reward(cls, reward: Any) -> Any:
        if isinstance(reward, str) and reward not in REWARDS:
            raise InputError(f"unknown reward {reward!r}; known: {', '.join(REWARDS)}")
        return REWARDS[reward] if isinstance(reward, str) else reward
