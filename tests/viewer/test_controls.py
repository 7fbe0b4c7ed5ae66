import pygame as pg
import pytest

from warpzone.envs.inputs import Inputs, keys
from warpzone.kart.controls import CONTROLS
from warpzone.mario.actions import ACTION_SETS, EVERY_ACTION, action_buttons
from warpzone.mario.controls import controls_for


def down(key):
    return pg.Event(pg.KEYDOWN, key=key)


def up(key):
    return pg.Event(pg.KEYUP, key=key)


def stick(value):
    return pg.Event(pg.CONTROLLERAXISMOTION, axis=pg.CONTROLLER_AXIS_LEFTX, value=value)


def kart_actions(*events_by_decision):
    inputs, actions = Inputs(), []
    for events in events_by_decision:
        for event in events:
            inputs.handle(event)
        actions.append(CONTROLS.action_for(inputs.take()).tolist())
    return actions


@pytest.mark.parametrize(
    ("held", "action"),
    [
        ([], [0, 0, 0, 0]),
        ([pg.K_w, pg.K_a], [1, 1, 0, 0]),
        ([pg.K_d, pg.K_SPACE], [0, 2, 1, 0]),
        ([pg.K_UP, pg.K_RIGHT, pg.K_u], [1, 2, 0, 1]),
        ([pg.K_LEFT, pg.K_d], [0, 0, 0, 0]),
    ],
)
def test_kart_keys(held, action):
    assert kart_actions(map(down, held), []) == [action, action]


def test_a_tap_between_two_decisions_counts_once():
    assert kart_actions([down(pg.K_u), up(pg.K_u)], []) == [[0, 0, 0, 1], [0, 0, 0, 0]]


def test_letting_go_between_two_decisions_is_not_lost_either():
    again = [up(pg.K_SPACE), down(pg.K_SPACE)]
    actions = kart_actions([down(pg.K_SPACE)], again, [], [])
    assert [action[2] for action in actions] == [1, 0, 1, 1]


def test_a_gamepad_drives_and_its_stick_has_a_dead_zone():
    press = pg.Event(pg.CONTROLLERBUTTONDOWN, button=pg.CONTROLLER_BUTTON_A)
    pushes = [[stick(value)] for value in (3000, -20000, -30000, 30000, 0)]
    actions = kart_actions([press], *pushes)
    assert actions == [[1, steer, 0, 0] for steer in (0, 0, 1, 1, 2, 0)]


@pytest.mark.parametrize(
    ("actions", "held", "expected"),
    [
        (EVERY_ACTION, [pg.K_LEFT, pg.K_DOWN, pg.K_x, pg.K_z], "left+down+A+B"),
        (EVERY_ACTION, [pg.K_LEFT, pg.K_RIGHT, pg.K_SPACE], "A"),
        (ACTION_SETS["simple"], [pg.K_d, pg.K_x, pg.K_z], "right+A+B"),
        (ACTION_SETS["simple"], [pg.K_LEFT, pg.K_x], "A"),
        (ACTION_SETS["simple"], [pg.K_LEFT, pg.K_z], "left"),
        (ACTION_SETS["simple"], [pg.K_DOWN, pg.K_z], "NOOP"),
        (ACTION_SETS["runner"], [pg.K_RIGHT, pg.K_x], "right+A+B"),
    ],
)
def test_mario_gets_the_nearest_action_of_his_set(actions, held, expected):
    assert actions[controls_for(action_buttons(actions)).action_for(keys(*held))] == expected
