"""A person plays in a window, and may record demonstrations or race a ghost."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpzone.demos.environment import Environment
from warpzone.demos.recorder import Recorder
from warpzone.demos.store import EpisodeWriter
from warpzone.envs import controls, registry
from warpzone.envs.games import KART
from warpzone.envs.scene import Picture, Scene
from warpzone.errors import InputError
from warpzone.kart.scene import KartScene
from warpzone.learners.loading import Player
from warpzone.mario.actions import action_buttons
from warpzone.mario.scene import MarioScene
from warpzone.training.preset_files import environment_of
from warpzone.viewer.window import Window, WindowClosed, open_window, require_display

_LIKE_THE_CONSOLE = {"actions": controls.EVERY_MARIO_ACTION, "frame_skip": 1}
_FIRST_TRACK = {"track": "meadow"}
_OTHER_KEYS = "P: pause    R: restart    Esc: quit"


def play(
    env_id: str,
    settings: Mapping[str, Any],
    record: Path | None = None,
    against: Player | None = None,
    seed: int = 0,
    say: Callable[[str], None] = print,
) -> None:
    """Play episodes until the window is closed. Each is added to `record` as soon as it ends."""
    if against and not env_id == against.env_id == KART:
        raise InputError(
            "--against races a ghost, so it needs the kart and an agent that drives it"
        )
    require_display("playing needs one, though `warpzone watch AGENT --video FILE` does not")
    scene: Scene
    if env_id == KART:
        settings = {**_FIRST_TRACK, **settings}
        scene, buttons = KartScene(settings, against), controls.kart_controls()
    else:
        # A recording must have an agent's few actions and long steps. Free play need not.
        settings = settings if record else {**_LIKE_THE_CONSOLE, **settings}
        scene = MarioScene(settings)
        buttons = controls.mario_controls(action_buttons(scene.settings.actions))
    environment = Environment(env_id, settings, scene.env.observation_space, scene.env.action_space)
    writer = EpisodeWriter(record, environment) if record else None

    # The first step may have to compile, which would freeze the game as it starts.
    scene.reset(seed)
    scene.step(buttons.action_for(set()))
    with open_window("warpzone", scene.size, scene.fps) as window:
        sitting = _Sitting(scene, buttons, window, writer, say)
        for episode_seed in itertools.count(writer.fresh_seed(seed) if writer else seed):
            with suppress(_Restart):
                sitting.play_episode(episode_seed)
    if writer:
        say(f"Episodes in {writer.folder}: {writer.count}")


def settings_that_fit(env_id: str, learner: str) -> dict[str, Any]:
    """What a recording needs to teach a preset, a YAML file or an agent."""
    its_env_id, settings = environment_of(learner)
    if its_env_id != env_id:
        raise InputError(f"--for {learner} is for {its_env_id}, but this is {env_id}")
    return registry.game_of(env_id).meaning(settings)


class _Restart(Exception):
    """The player asked for a new episode."""


@dataclass(frozen=True)
class _Sitting:
    scene: Scene
    buttons: controls.Controls
    window: Window
    writer: EpisodeWriter | None
    say: Callable[[str], None]

    def play_episode(self, seed: int) -> None:
        scene, writer = self.scene, self.writer
        obs = scene.reset(seed)
        recorder = Recorder(writer.environment, "person", seed, obs) if writer else None
        self._wait(scene.still, "Press a control to start" + (" recording" if writer else ""))
        while True:
            action = self.buttons.action_for(self.window.inputs.take())
            obs, reward, terminated, truncated, info = scene.step(action)
            if recorder:
                recorder.add(action, reward, obs)
            if terminated or truncated:
                break
            try:
                self._show(scene.step_pictures())
            except WindowClosed:
                # A full game can take an hour, and its cleared levels are worth keeping.
                if writer and recorder and info.get("levels_cleared"):
                    writer.add(recorder.finish(False, True, info))
                raise

        # Saved before anything more is shown, since any frame may close the window.
        if writer and recorder:
            writer.add(recorder.finish(terminated, truncated, info))
        ending = scene.describe_ending(info, truncated)
        self.say(f"You {ending}" + (f". Saved as episode {writer.count}" if writer else ""))
        self._show(scene.step_pictures())
        self._show(scene.ending_pictures(info))

    def _show(self, pictures: Iterable[Picture]) -> None:
        for picture in pictures:
            self.window.show(picture)
            if self.window.inputs.take_press(controls.PAUSE):
                self._wait(picture, "Paused. Press a control to go on")
            if self.window.inputs.take_press(controls.RESTART):
                raise _Restart

    def _wait(self, picture: Picture, message: str) -> None:
        inputs, pixels = self.window.inputs, picture()
        inputs.forget_presses()
        while not (inputs.take_press(controls.PAUSE) or inputs.was_pressed(self.buttons.inputs)):
            self.window.show(lambda: pixels, (message, self.buttons.guide, _OTHER_KEYS))
            if inputs.take_press(controls.RESTART):
                raise _Restart
