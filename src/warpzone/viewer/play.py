"""A person plays in a window, and may record demonstrations or race a ghost."""

import itertools
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpzone.demos.environment import Environment
from warpzone.demos.episode import Episode
from warpzone.demos.recorder import Recorder
from warpzone.demos.store import EpisodeWriter, episode_files
from warpzone.envs import controls
from warpzone.envs.game import Game, Values
from warpzone.envs.player import Player
from warpzone.envs.scene import Picture, Rival, Scene
from warpzone.errors import InputError
from warpzone.evaluation.episodes import alone
from warpzone.training.preset_files import environment_of
from warpzone.viewer.window import Window, WindowClosed, open_window, require_display

_OTHER_KEYS = "P: pause    R: restart    Esc: quit"


def play(
    game: Game,
    settings: Values,
    record: Path | None = None,
    against: Player | None = None,
    seed: int = 0,
    say: Callable[[str], None] = print,
) -> None:
    """Play episodes until the window is closed. Each is added to `record` as soon as it ends."""
    settings = game.for_a_person({**_meaning_in(record, game), **settings}, bool(record))
    rival = rival_of(against, game, settings) if against else None
    require_display("playing needs one, though `warpzone watch AGENT --video FILE` does not")
    scene, buttons = game.scene(game.make(settings, render=True), rival), game.controls(settings)
    environment = Environment(game.id, settings, scene.observation_space, scene.action_space)
    writer = EpisodeWriter(record, environment) if record else None

    # The first step may have to compile, which would freeze the game as it starts.
    scene.reset(seed=seed)
    scene.step(buttons.action_for(set()))
    with open_window("warpzone", scene.size, scene.fps) as window:
        sitting = _Sitting(scene, buttons, window, writer, say)
        for episode_seed in itertools.count(writer.fresh_seed(seed) if writer else seed):
            with suppress(_Restart):
                sitting.play_episode(episode_seed)
    if writer:
        say(f"Episodes in {writer.folder}: {writer.count}")


def rival_of(player: Player, game: Game, settings: Values) -> Rival:
    course = game.for_a_rival(settings)
    if player.env_id != game.id:
        raise InputError(f"--against needs an agent of {game.id}, and {player.source} is not one")
    env = player.make_single_env(course)
    return Rival(env, lambda seed: iter(alone(player, env, seed)))


def _meaning_in(folder: Path | None, game: Game) -> dict[str, Any]:
    """So that more can be added to it."""
    files = episode_files(folder) if folder else []
    recorded = Episode.load(files[0]).environment if files else None
    return game.meaning(recorded.settings) if recorded and recorded.id == game.id else {}


def settings_that_fit(game: Game, learner: str, flags: Values) -> dict[str, Any]:
    """What a recording needs to teach a preset, a YAML file or an agent."""
    env_id, settings = environment_of(learner, flags)
    if env_id != game.id:
        raise InputError(f"--for {learner} is for {env_id}, but this is {game.id}")
    return game.meaning(settings)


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
        obs, _ = scene.reset(seed=seed)
        recorder = Recorder(writer.environment, "person", seed, obs) if writer else None
        self._wait(scene.still, "Press a control to start" + (" recording" if writer else ""))
        self._show(scene.opening_pictures())
        while True:
            if not recorder:
                self._show(scene.live_pictures(self._action))
            action = self._action()
            obs, reward, terminated, truncated, info = scene.step(action)
            if recorder:
                recorder.add(action, reward, obs)
            if terminated or truncated:
                break
            try:
                self._show(scene.step_pictures())
            except WindowClosed:
                if writer and recorder and scene.is_worth_keeping(info):
                    writer.add(recorder.finish(False, True, info))
                raise

        # Saved before anything more is shown, since any frame may close the window.
        if writer and recorder:
            writer.add(recorder.finish(terminated, truncated, info))
        ending = scene.describe_ending(info, truncated)
        self.say(f"You {ending}" + (f". Saved as episode {writer.count}" if writer else ""))
        self._show(scene.step_pictures())
        self._show(scene.ending_pictures(info))
        if scene.ends_on_results:
            self._wait(scene.still, "Press a control to go on")

    def _action(self) -> Any:
        return self.buttons.action_for(self.window.inputs.take())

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
