"""All that the rest of warpzone knows of an environment. The defaults suit any of Gymnasium's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.envs.registered import make_registered
from warpzone.errors import InputError
from warpzone.settings import Settings

if TYPE_CHECKING:
    from torch import nn

    from warpzone.demos.episode import Episode
    from warpzone.envs.controls import Controls
    from warpzone.envs.player import Player, Policy
    from warpzone.envs.report_part import ReportPart
    from warpzone.envs.scene import Rival, Scene

Values = Mapping[str, Any]
"""An environment's settings, by name."""
Endings = Mapping[str, np.ndarray]
"""With a value for each of some episodes: its `reward`, its `length` and its last `info`."""


@dataclass(frozen=True)
class Measure:
    """One figure of results, reports and metrics."""

    key: str
    """One that ends in `_rate` is a share of episodes, and any other is a mean."""
    heading: str
    of: str | None = None
    """The key of an episode's last `info` that holds it. If none, `Game.measure` works it out."""
    style: str = ",.2f"
    among: str | None = None
    """An `info` flag. Episodes that end without it do not count."""
    higher_is_better: bool = True

    def __post_init__(self) -> None:
        if self.key in ("event", "steps", "seconds", "episodes"):
            raise InputError(f"a measure cannot be called {self.key!r}, which metrics use already")

    @property
    def is_rate(self) -> bool:
        return self.key.endswith("_rate")


class Game:
    """Override what is particular to a game. Only `make`, or a Gymnasium id, is needed."""

    id: str = ""
    title: str = ""
    settings: type[Settings] | None = None
    """Declares its keywords. Without it they are passed on unchecked."""
    extends: str | None = None
    """The id of a game with the same actions, whose observation is the start of this one's."""
    meaningful: tuple[str, ...] = ()
    """The settings that change what observations or actions mean, which equal spaces can hide."""
    observation_settings: tuple[str, ...] = ()
    """Those of them in which a teacher with its own `teachers_view` may differ."""
    training_only: tuple[str, ...] = ()
    """Settings that an agent leaves behind when it plays."""
    kept_in_validation: tuple[str, ...] = ()
    """Those of them that validation keeps."""
    file_settings: tuple[str, ...] = ()
    """Settings and flags that can name a file, or a list of them."""
    flags: tuple[str, ...] = ()
    """The keywords that `settings_from_flags` takes."""
    measuring: Values = {}  # noqa: RUF012
    """The settings under which results are measured."""
    measures: Sequence[Measure] = (
        Measure("success_rate", "Successes", of="is_success", style=".1%"),
        Measure("reward", "Reward", of="reward"),
    )
    """The first leads every table. If it is a rate, it is the measure of success."""
    episodes: int = 100
    """How many `eval` plays in each place."""
    places_are: str = "places"
    """What results call its places, such as "levels"."""
    scripted_names: tuple[str, ...] = ()
    recordings: Mapping[str, str] = {}
    """By suffix, what other programs' recordings of it are called."""

    def __init__(self, env_id: str = "") -> None:
        self.id = env_id or self.id or f"user/{type(self).__name__}"
        self.title = self.title or self.id

    @classmethod
    def claim(cls, source: str, settings: Values) -> "Game | None":
        """For a family of games: the one that `--env SOURCE` stands for, if any."""
        return None

    def make(self, settings: Values, render: bool = False) -> gym.Env:
        """One environment. With `render`, its `render()` must give an RGB array."""
        return make_registered(self.id, settings, render)

    def make_vector(self, num_envs: int, settings: Values) -> VectorEnv[Any, Any, Any] | None:
        """A quicker way than many of `make`, if there is one. It must reset in the same step."""
        return None

    def completed(self, settings: Values) -> dict[str, Any]:
        """Checked, and with every default filled in."""
        if self.settings is None:
            return dict(settings)
        return self.settings.parse(settings).model_dump(mode="json")

    def check(self, settings: Values) -> None:
        """Refuse what could not be made, such as a missing file, before any slow work."""

    def unused(self, settings: Values) -> dict[str, str]:
        """The settings that have no effect beside the others, each with the reason."""
        return {}

    def called_for(self, settings: Values) -> dict[str, Any]:
        """Changes that training with these settings needs. The user's own word stands over them."""
        return {}

    def for_playing(self, settings: Values) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if key not in self.training_only}

    def learns_from(self, env_id: str) -> bool:
        """Whether demonstrations with that id can be its own, if all else about them fits."""
        return env_id == self.id

    def meaning(self, settings: Values) -> dict[str, Any]:
        """The values of the settings that change what observations or actions mean."""
        fields = self.settings.model_fields if self.settings else {}
        defaults = {name: field.default for name, field in fields.items()}
        return {name: settings.get(name, defaults.get(name)) for name in self.meaningful}

    def settings_from_flags(self, **flags: Any) -> dict[str, Any]:
        """The settings that the commands' flags stand for. Only given ones are passed."""
        return flags

    def is_built_in(self, name: str) -> bool:
        """Whether, in one of `file_settings`, it names no file, even if there is one called so."""
        return False

    def located(self, settings: Values) -> dict[str, Any]:
        """With any file that it finds by itself named, so that another machine can be sent it."""
        return dict(settings)

    def places(self, settings: Values, chosen: Values) -> dict[str, Values]:
        """By name, the changes of settings that give each place where an agent is measured.

        `settings` are the agent's with `chosen` over them, which the user asked for just now.
        """
        return {"": {}}

    def results(self, places: dict[str, Any]) -> dict[str, Any]:
        """The figures of each place, as `eval --json` lays them out."""
        return places.get("", {self.places_are: places})

    def measure(self, endings: Endings, settings: Values) -> dict[str, np.ndarray]:
        """Under each measure's key, a value for each episode, or NaN where it does not count."""
        return self.read_measures(endings)

    def read_measures(self, endings: Endings) -> dict[str, np.ndarray]:
        """The measures that cost nothing, because `endings` hold them."""
        values = {}
        for measure in self.measures:
            if measure.of and {measure.of, measure.among or measure.of} <= endings.keys():
                own = endings[measure.of].astype(float)
                own = np.nan_to_num(own) if measure.is_rate else own
                counts = endings[measure.among] == 1 if measure.among else True
                values[measure.key] = np.where(counts, own, np.nan)
        return values

    def real_attempts(self, endings: Endings) -> Endings:
        """Of training's episodes, those that began as measured ones do."""
        return endings

    def scripted(self, name: str, **flaws: float) -> "Player":
        """The rule-based player with one of the `scripted_names`."""
        raise NotImplementedError

    def adopted(self, player: "Player") -> "Player":
        """A player of the game that it `extends`, as one of its own."""
        raise NotImplementedError

    def add_opponents(self, env: VectorEnv[Any, Any, Any], policies: Sequence["Policy"]) -> None:
        """Let these play some of the opponents in one of its vector environments."""
        raise InputError(f"self_play needs a game with opponents, and {self.title} has none")

    def scene(self, env: gym.Env, rival: "Rival | None" = None) -> "Scene":
        """How one of `make`'s environments is shown. It may be inside a user's wrappers."""
        from warpzone.envs.scene import Scene

        return Scene(env)

    def for_a_person(self, settings: Values, is_recorded: bool) -> dict[str, Any]:
        """The settings with which someone plays it by hand."""
        return dict(settings)

    def controls(self, settings: Values) -> "Controls":
        raise InputError(f"{self.title} has no controls, so it cannot be played by hand")

    def for_a_rival(self, settings: Values) -> dict[str, Any]:
        """The settings that put a ghost in the same race as a person with these."""
        raise InputError(f"--against races a ghost, and {self.title} has none")

    def read_recording(
        self, path: Path, like: Values, settings: Values, **flags: Any
    ) -> list["Episode"]:
        """One of `recordings`, with the meanings of `like` and the changes of `settings`."""
        raise NotImplementedError

    def encoder(self, space: gym.Space, network: Any) -> "nn.Module | None":
        """Its own module from observations to features, if a `network`'s settings ask for it."""
        return None

    def teachers_view(
        self, env: VectorEnv[Any, Any, Any], teacher: Values
    ) -> Callable[[], np.ndarray] | None:
        """A way to see `env` as a teacher with those settings does, if it sees privileged state."""
        return None

    def report_part(self) -> "ReportPart":
        from warpzone.envs.report_part import ReportPart

        return ReportPart()
