import numpy as np

from tests.recordings import KART, MARIO
from warpzone.envs.registry import game_of
from warpzone.learners.loading import load_agent
from warpzone.mario import ram
from warpzone.viewer.play import rival_of

RIGHT = 1


def scene_of(env_id, settings, rival=None):
    return game_of(env_id).scene(game_of(env_id).make(settings), rival)


def test_marios_pictures_are_the_frames_that_a_step_played():
    by_step, by_frame = (scene_of(MARIO, {"frame_skip": skip, "sticky": 0.25}) for skip in (4, 1))
    by_step.reset(seed=0), by_frame.reset(seed=0)
    for action in np.random.default_rng(0).integers(1, 5, 15):
        by_step.step(action)
        pictures = [picture() for picture in by_step.step_pictures()]
        assert len(pictures) == 4
        for picture in pictures:
            by_frame.step(action)
            np.testing.assert_array_equal(picture, by_frame.still())


def test_marios_cut_scenes_are_shown_and_his_ending_leaves_the_game_alone():
    scene = scene_of(MARIO, {"full_game": True})
    scene.reset(seed=0)
    memory = scene.unwrapped.simulation.states[0]["console"]["ram"]
    while memory[ram.LIVES] == 2:
        info = scene.step(RIGHT)[-1]
    pictures = [picture() for picture in scene.step_pictures()]
    assert len(pictures) > 3 * scene.fps
    np.testing.assert_array_equal(pictures[-1], scene.still())
    before = scene.unwrapped.simulation.states.tobytes()
    assert len(list(scene.ending_pictures(info))) == 150
    assert scene.unwrapped.simulation.states.tobytes() == before


def test_the_kart_moves_in_every_frame_and_drawing_does_not_change_the_race():
    drawn, undrawn = scene_of(KART, {"track": "meadow"}), scene_of(KART, {"track": "meadow"})
    drawn.reset(seed=0), undrawn.reset(seed=0)
    for _ in range(4):
        drawn.step([1, 1, 0, 0]), undrawn.step([1, 1, 0, 0])
        assert len({picture().tobytes() for picture in drawn.step_pictures()}) == 6
    assert (
        drawn.unwrapped.simulation.states.tobytes() == undrawn.unwrapped.simulation.states.tobytes()
    )


def test_the_ghost_drives_the_players_track_and_is_drawn():
    settings = {"track": ["meadow", "harbour", "eight"], "laps": 2}
    player = load_agent("kart-scripted")
    scene = scene_of(KART, settings, rival_of(player, game_of(KART), settings))
    for seed in range(3):
        obs, has_ended = scene.reset(seed=seed)[0], False
        while not has_ended:
            obs, _, has_ended, _, info = scene.step(player.predict(obs)[0])
        seconds = f"{scene.unwrapped.simulation.states[0]['seconds']:.2f} s"
        assert scene.describe_ending(info, False).count(seconds) == 2

    alone = scene_of(KART, settings)
    scene.reset(seed=0), alone.reset(seed=0)
    for _ in range(10):
        scene.step([0, 0, 0, 0]), alone.step([0, 0, 0, 0])
    assert (scene.still() != alone.still()).any(axis=2).sum() > 500
