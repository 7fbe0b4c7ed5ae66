"""Who is owed which reward, and who gets which action, with messages written out by hand."""

import gymnasium as gym
import numpy as np
import psutil
import pytest

from tests.unity.scripted import WALK, choices, dial, editor, free_port, message, says
from tests.unity.stand_in.scene import Behaviour
from warpzone.errors import GameFailed, InputError
from warpzone.interop.unity import connection
from warpzone.interop.unity.game import Unity
from warpzone.interop.unity.messages import Message
from warpzone.interop.unity.server import Server

OTHER, RIVALS = Behaviour("Other?team=0", branches=(2,)), WALK._replace(name="Walk?team=1")


def own_numbers(env):
    """Each slot's action is its number."""
    return np.arange(env.num_envs)[:, None]


def test_agents_that_decide_at_different_times_and_come_and_go():
    requests = [
        message(says(7, 1, reward=9), says(8, 2)),
        message(says(8, 3, reward=0.5, forbidden=(False, True, False, False))),
        message(says(7, 4, reward=2, done=True, timed_out=True), says(99, 0, done=True)),
        message(says(8, 5, 1, done=True), says(9, 6, 9), says(8, 7, 9), says(10, 8)),
        message(says(10, 9, reward=-1), says(9, 10, reward=3)),
        message(says(8, 0)),
    ]
    with editor(*requests) as (game, settings, answers):
        env = game.make_vector(64, settings)
        obs, info = env.reset(seed=1)
        assert game.id == "unity/Walk"
        assert obs.tolist() == [[1], [2]]

        obs, rewards, terminated, truncated, info = env.step(own_numbers(env))
        assert info["needs_action"].tolist() == [False, True]
        assert (obs[1], rewards.tolist()) == ([3], [0, 0.5])
        assert info["action_mask"][1].tolist() == [True, False, True, True]

        obs, rewards, terminated, truncated, info = env.step(own_numbers(env))
        assert not info["needs_action"].any()
        assert not terminated.any()
        assert (truncated.tolist(), rewards.tolist()) == ([True, False], [2, 0])
        assert info["final_obs"][0] == [4]

        obs, rewards, terminated, truncated, info = env.step(own_numbers(env))
        assert env.num_envs == 3
        assert (obs.tolist(), rewards.tolist()) == ([[6], [7], [8]], [0, 1, 0])
        assert terminated.tolist() == [False, True, False]
        assert info["final_obs"][1] == [5]

        obs, rewards, *_ = env.step(own_numbers(env))
        assert rewards.tolist() == [3, 0, -1]
        env.step(own_numbers(env))
    sent = [choices(answer).get(WALK.name) for answer in answers[3:-1]]
    assert sent == [[0, 1], [1], None, [0, 1, 2], [2, 0]]
    assert answers[-1].header.status == 400
    assert not answers[0].input.welcome.capabilities.analytics


def test_episodes_that_never_end_can_be_cut():
    requests = [message(says(1, sees, reward=sees, done=sees == 3)) for sees in range(7)]
    with editor(*requests, max_episode_steps=2) as (game, settings, _):
        env = game.make_vector(1, settings)
        env.reset()
        steps = [env.step(own_numbers(env)) for _ in range(6)]
    assert [step[1].item() for step in steps] == [1, 2, 3, 0, 5, 6]
    assert [(step[2] + 2 * step[3]).item() for step in steps] == [0, 2, 1, 0, 0, 2]
    assert steps[1][0] == steps[1][4]["final_obs"][0] == [2]


def test_teams_share_a_behaviour_and_others_get_no_actions(caplog):
    first = message(says(1, 1), says(2, 2, behaviour=OTHER), says(3, 3, behaviour=RIVALS))
    grouped = message(says(3, 4, reward=1, behaviour=RIVALS))
    grouped.output.step.behaviours[0].agents.values[0].group_reward = 2
    requests = first, message(says(2, 0, behaviour=OTHER)), grouped
    with editor(*requests, behavior="Walk") as (game, settings, answers):
        env = game.make_vector(1, settings)
        assert env.reset()[0].tolist() == [[1], [3]]
        assert env.step(own_numbers(env))[1].tolist() == [0, 3]
    assert list(map(choices, answers[3:5])) == [{WALK.name: [0], RIVALS.name: [1]}, {}]
    assert answers[4].input.HasField("step")  # or Unity would go on waiting for those agents
    assert caplog.text.count("'Other?team=0' gets no actions") == 1


def test_among_several_behaviours_one_must_be_chosen(monkeypatch):
    both = message(says(1, 1), says(2, 2, behaviour=OTHER))
    with pytest.raises(InputError, match=r"--behavior; the game has \['Other', 'Walk'\]"):
        editor(both).__enter__()
    refusal = pytest.raises(GameFailed, match=r"no agent of 'Run'.* 'Other\?team=0', 'Walk")
    with editor(both, both, behavior="Walk") as (game, settings, _), refusal:
        game.make_vector(1, settings)
        monkeypatch.setattr(connection, "_POLL_SECONDS", 60)
        monkeypatch.setattr(connection.Connection, "_deadline", lambda self: 0)
        game.make_vector(1, settings | {"behavior": "Run"})


def test_environments_take_turns_with_the_editors_one_connection():
    with editor(*(message(says(1, sees)) for sees in range(4))) as (game, settings, answers):
        assert game.completed(settings)["observation_shapes"] == [[1]]
        training, validation = game.make_vector(1, settings), game.make_vector(1, settings)
        training.reset(seed=1)
        assert not training.review(0.5)
        assert validation.reset(seed=2)[0] == [[1]]
        validation.close()
        assert training.review(0.5)
        with pytest.raises(gym.error.ResetNeeded):
            training.step(own_numbers(training))
        assert training.reset()[0] == [[2]]

        assert training.step(own_numbers(training))[0] == [[3]]
        with pytest.raises(InputError, match=r"shapes \[\[1\]\], and these settings are for"):
            game.completed(settings | {"observation_shapes": [[2]]})
        with pytest.raises(InputError, match="does not fit MultiDiscrete"):
            training.step(np.array([[4]]))
    assert [answer.input.step.command for answer in answers[1:-1]] == [1, 1, 1, 1, 0]


def _with(change):
    request = message(says(1, 1))
    change(request.output, request.output.step.behaviours[0].agents.values[0])
    return request


@pytest.mark.parametrize(
    ("nonsense", "words"),
    [
        (b"\xff" * 9, "is not a message of ML-Agents"),
        (Message(header={"status": 400}), "stopped playing"),
        (message(says(1, 1, reward=np.inf)), "a reward that is not finite"),
        (message(says(1, np.nan)), "an observation that is not finite"),
        (message(says(1, 1), says(1, 2)), "two agents with one id"),
        (message(says(1, 1, behaviour=WALK._replace(branches=(5,)))), "have changed"),
        (_with(lambda _, info: info.observations[0].floats.values.append(0)), "same sensors"),
        (_with(lambda out, _: setattr(out.step, "side_channels", b"x" * 21)), "cut short"),
        (_with(lambda out, _: setattr(out.step.behaviours[0], "name", "X")), "without describing"),
    ],
)
def test_nonsense_gets_one_line(nonsense, words):
    with editor(message(says(1, 1)), nonsense) as (game, settings, _):
        env = game.make_vector(1, settings)
        env.reset()
        with pytest.raises(GameFailed, match=f"^the Unity Editor .*{words}.*; see its Console$"):
            env.step(own_numbers(env))


def test_another_protocol_and_an_editor_that_never_plays_are_named():
    with pytest.raises(GameFailed, match=r"speaks version '0\.15\.0'"):
        editor(version="0.15.0").__enter__()
    with pytest.raises(GameFailed, match=r"did not connect within 0\.1 s"):
        Unity.claim("unity", {"port": free_port(), "timeout": 0.1})


def test_it_listens_on_loopback_alone_and_shares_no_port():
    server = Server(0)
    try:
        own = [one for one in psutil.Process().net_connections() if one.laddr.port == server.port]
        assert {one.laddr.ip.removeprefix("::ffff:") for one in own} == {"127.0.0.1"}
        with pytest.raises(InputError, match=f"port {server.port} is in use"):
            Server(server.port)
    finally:
        server.close()


def test_a_second_game_is_sent_away():
    server, answers = Server(0), []
    server.peer = "the first"
    dial(server.port, [], answers)
    assert server.receive(0) is None
    server.close()
    assert [answer.header.status for answer in answers] == [400]
