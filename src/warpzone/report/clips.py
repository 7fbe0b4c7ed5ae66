"""A short video of an agent's first seconds."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

from warpzone.envs.games import KART, MARIO, game_of
from warpzone.envs.scene import Picture, Scene
from warpzone.learners.loading import Player
from warpzone.viewer.video import write_video

SECONDS = {MARIO: 20, KART: 10}
_STRIDE = 2


def record_clip(player: Player, rom: str | Path | None) -> bytes:
    """An mp4 of one episode, which is not picked for being good."""
    settings = player.env_settings | dict(game_of(player.env_id).measuring)
    scene: Scene
    if player.env_id == MARIO:
        from warpzone.mario.scene import MarioScene

        scene = MarioScene(settings | {"rom": rom})
    else:
        from warpzone.kart.scene import KartScene

        scene = KartScene(settings)
    frames = round(SECONDS[player.env_id] * scene.fps)
    pictures = itertools.islice(_pictures(player, scene), 0, frames, _STRIDE)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "clip.mp4")
        write_video(file, (picture() for picture in pictures), scene.fps / _STRIDE)
        return file.read_bytes()


def _pictures(player: Player, scene: Scene) -> Iterator[Picture]:
    player.seed(0)
    obs, state, has_ended = scene.reset(0), None, False
    while not has_ended:
        action, state = player.predict(obs, state)
        obs, _, terminated, truncated, info = scene.step(action)
        has_ended = terminated or truncated
        yield from scene.step_pictures()
    yield from scene.ending_pictures(info)
