"""An agent plays, in a window or into a video."""

import functools
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from warpzone.envs.game import Values
from warpzone.envs.player import Player
from warpzone.envs.scene import Picture, Scene
from warpzone.errors import InputError
from warpzone.evaluation.episodes import alone, as_columns, check_episodes
from warpzone.evaluation.figures import successes
from warpzone.viewer.video import check_video_path, write_video
from warpzone.viewer.window import open_window, require_display

MAX_ATTEMPTS = 50


def watch(
    player: Player,
    overrides: Values | None = None,
    video: Path | None = None,
    episodes: int = 1,
    seed: int = 0,
    until_clear: bool = False,
    say: Callable[[str], None] = print,
) -> None:
    """Show episodes with the seeds `seed`, `seed + 1` and so on, and `say` how each ended."""
    check_episodes(episodes, seed)
    if until_clear and episodes != 1:
        raise InputError("--until-clear shows one episode, so it cannot go with --episodes")
    if video:
        check_video_path(video)
    else:
        require_display("give --video FILE.mp4 to watch without one")
    with closing(scene_for(player, overrides or {})) as scene:
        scene.reset(seed=seed)
        size = scene.size
        if until_clear:
            settings = {**player.env_settings, **(overrides or {})}
            first_seed, seed = seed, _first_winning_seed(player, scene, settings, seed)
            say(f"Showing the first success: attempt {seed - first_seed + 1}, with --seed {seed}")

        def pictures() -> Iterator[Picture]:
            for number in range(1, episodes + 1):
                on_end = functools.partial(_tell, say, number)
                yield from episode_pictures(player, scene, seed + number - 1, on_end, False, True)

        if video:
            frames = write_video(video, (picture() for picture in pictures()), scene.fps)
            say(f"Wrote {video} ({frames / scene.fps:.0f} s)")
        else:
            with open_window(f"warpzone: {player.source}", size, scene.fps) as window:
                for picture in pictures():
                    window.show(picture)


def _tell(say: Callable[[str], None], number: int, ending: str) -> None:
    say(f"Episode {number}: {ending}")


def scene_for(player: Player, overrides: Values) -> Scene:
    return player.game.scene(player.make_single_env(overrides, render=True))


def episode_pictures(
    player: Player,
    scene: Scene,
    seed: int,
    on_end: Callable[[str], None] = lambda ending: None,
    greedy: bool = False,
    from_the_start: bool = False,
) -> Iterator[Picture]:
    """Of an episode that depends on `seed` alone. `on_end` is told how it went."""
    steps = alone(player, scene, seed, greedy)
    yield from scene.opening_pictures() if from_the_start else ()
    for step in steps:  # noqa: B007
        yield from scene.step_pictures()
    on_end(scene.describe_ending(step.last_info(0), bool(step.truncated[0])))
    yield from scene.ending_pictures(step.last_info(0))


def _first_winning_seed(player: Player, scene: Scene, settings: Values, first_seed: int) -> int:
    for seed in range(first_seed, first_seed + MAX_ATTEMPTS):
        episode = alone(player, scene, seed)
        (last,) = deque(episode, maxlen=1)
        won = successes(player.game, as_columns(episode.endings), settings)
        if won is None:
            raise InputError(f"--until-clear needs `is_success` in the info of {player.game.title}")
        if won[0]:
            return seed
    ending = scene.describe_ending(last.last_info(0), bool(last.truncated[0]))
    raise InputError(
        f"none of {MAX_ATTEMPTS} attempts succeeded (the last {ending}); "
        "train for longer, or leave out --until-clear"
    )
