"""A behaviour of a Unity game, whose id is like `unity/3DBall`."""

from typing import TYPE_CHECKING, Any

import gymnasium as gym
from gymnasium.vector import VectorEnv

from warpzone.envs.game import Game, Measure, Values
from warpzone.envs.report_part import ReportPart
from warpzone.errors import InputError
from warpzone.interop.unity.build import EDITOR, Build
from warpzone.interop.unity.sensors import UNITY, behaviour_id
from warpzone.interop.unity.settings import UnitySettings

if TYPE_CHECKING:
    from warpzone.interop.unity.launcher import Launcher


class Unity(Game):
    """An id alone starts nothing. Only `claim` binds one to a build, or to the Editor."""

    settings = UnitySettings
    meaningful = ("observation_shapes",)
    measures = (Measure("reward", "Reward", of="reward"),)

    def __init__(self, env_id: str = "", launcher: "Launcher | None" = None) -> None:
        super().__init__(env_id)
        self._launcher = launcher

    @classmethod
    def claim(cls, source: str, settings: Values) -> "Unity | None":
        build = None if source == EDITOR else Build.named(source)
        if not build and source != EDITOR:
            return None
        from warpzone.interop.unity.launcher import Launcher

        launcher, known = Launcher(build), UnitySettings.model_fields
        own = UnitySettings.parse({key: value for key, value in settings.items() if key in known})
        return cls(behaviour_id(own.behavior or launcher.behaviour(own).name), launcher)

    def make(self, settings: Values, render: bool = False) -> gym.Env:
        launcher = self._bound()
        if render:
            raise InputError(
                "a Unity game is drawn only in its own window; to watch it there, run eval with "
                "--set time_scale=1 --set capture_frame_rate=0 --set width=1280 --set height=720"
            )
        from warpzone.interop.unity.env import UnityEnv

        return UnityEnv(launcher, **settings)

    def make_vector(self, num_envs: int, settings: Values) -> VectorEnv[Any, Any, Any]:
        """The game decides how many agents there are."""
        launcher = self._bound()
        from warpzone.interop.unity.vector_env import UnityVectorEnv

        return UnityVectorEnv(launcher, UnitySettings.parse(settings))

    def check(self, settings: Values) -> None:
        self._bound()

    def completed(self, settings: Values) -> dict[str, Any]:
        """With the game's sensors, which a model for Unity must take one by one."""
        values = super().completed(settings)
        if not self._launcher:
            return values
        found = self._launcher.behaviour(UnitySettings.parse(settings))
        return values | {"behavior": found.name, "observation_shapes": found.sensors.shapes}

    def unused(self, settings: Values) -> dict[str, str]:
        if not self._launcher:
            return {}
        if self._launcher.build:
            return {"port": "builds are given free ports"}
        return dict.fromkeys(("players", "no_graphics", "arguments"), "the Editor is not a build")

    def for_playing(self, settings: Values) -> dict[str, Any]:
        """A curriculum is at its last lesson, so that every agent meets the same task."""
        parameters = UnitySettings.parse(settings).model_dump(mode="json")["parameters"]
        last = {
            name: value[-1]["value"] if isinstance(value, list) else value
            for name, value in parameters.items()
        }
        return {**settings, "parameters": last} if last else dict(settings)

    def learns_from(self, env_id: str) -> bool:
        """As in ML-Agents, a recording may have been made under another behaviour's name."""
        return env_id.startswith(UNITY)

    def report_part(self) -> ReportPart:
        part = ReportPart()
        part.clip_seconds = 0  # Unity draws only in its own window
        return part

    def _bound(self) -> "Launcher":
        if not self._launcher:
            raise InputError(
                "this is played in Unity; give --env with the path of its build, "
                f"or --env {EDITOR} for the Editor"
            )
        return self._launcher
