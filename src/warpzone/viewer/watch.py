"""An agent plays, in a window or into a video."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from warpzone.envs.games import KART, MARIO, game_of
from warpzone.envs.scene import Picture, Scene
from warpzone.errors import InputError
from warpzone.evaluation.episodes import check_episodes
from warpzone.kart.scene import KartScene
from warpzone.learners.loading import Player
from warpzone.mario.scene import MarioScene
from warpzone.viewer.video import check_video_path, write_video
from warpzone.viewer.window import open_window, require_display

MAX_ATTEMPTS = 50
_SCENES: dict[str, Callable[[Mapping[str, Any]], Scene]] = {
    MARIO: MarioScene,
    KART: KartScene,
}


def watch(
    player: Player,
    overrides: Mapping[str, Any] | None = None,
    video: Path | None = None,
    episodes: int = 1,
    seed: int = 0,
    until_clear: bool = False,
    say: Callable[[str], None] = print,
) -> None:
    """Show episodes with the seeds `seed`, `seed + 1` and so on, and `say` how each ended."""
    if player.env_id not in _SCENES:
        raise InputError(f"only Mario and the kart can be watched, not {player.env_id}")
    check_episodes(episodes, seed)
    if until_clear and episodes != 1:
        raise InputError("--until-clear shows one episode, so it cannot go with --episodes")
    if video:
        check_video_path(video)
    else:
        require_display("give --video FILE.mp4 to watch without one")
    scene = _SCENES[player.env_id]({**player.env_settings, **(overrides or {})})
    if until_clear:
        first_seed, seed = seed, _first_winning_seed(player, scene, seed)
        say(f"Showing the first success: attempt {seed - first_seed + 1}, with --seed {seed}")

    pictures = _pictures(player, scene, range(seed, seed + episodes), say)
    if video:
        frames = write_video(video, (picture() for picture in pictures), scene.fps)
        say(f"Wrote {video} ({frames / scene.fps:.0f} s)")
    else:
        with open_window(f"warpzone: {player.source}", scene.size, scene.fps) as window:
            for picture in pictures:
                window.show(picture)


def _first_winning_seed(player: Player, scene: Scene, first_seed: int) -> int:
    for seed in range(first_seed, first_seed + MAX_ATTEMPTS):
        *_, (info, truncated) = _steps(player, scene, seed)
        if info[str(game_of(player.env_id).success)]:
            return seed
    raise InputError(
        f"none of {MAX_ATTEMPTS} attempts succeeded (the last "
        f"{scene.describe_ending(info, truncated)}); train for longer, or leave out --until-clear"
    )


def _pictures(
    player: Player, scene: Scene, seeds: range, say: Callable[[str], None]
) -> Iterator[Picture]:
    for number, seed in enumerate(seeds, start=1):
        for result in _steps(player, scene, seed):  # noqa: B007
            yield from scene.step_pictures()
        info, truncated = result
        say(f"Episode {number}: {scene.describe_ending(info, truncated)}")
        yield from scene.ending_pictures(info)


def _steps(player: Player, scene: Scene, seed: int) -> Iterator[tuple[dict[str, Any], bool]]:
    """Play an episode that depends on `seed` alone. Yields each step's info and `truncated`."""
    player.seed(seed)
    obs, state, has_ended = scene.reset(seed), None, False
    while not has_ended:
        action, state = player.predict(obs, state)
        obs, _, terminated, truncated, info = scene.step(action)
        has_ended = terminated or truncated
        yield info, truncated
