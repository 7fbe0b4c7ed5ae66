"""`kart-scripted`: a rule-based driver that needs nothing but the default observation."""

import numpy as np
from pydantic import Field

from warpzone.errors import InputError
from warpzone.kart import observation as seen
from warpzone.kart.physics import DRIFT_TURN, DRIFT_TURN_RANGE, GRIP_TURN, TOP_SPEED
from warpzone.kart.state import (
    ACCELERATE,
    ACTION_CHOICES,
    DRIFT,
    LEFT,
    RIGHT,
    STEER,
    STEP_SECONDS,
    STRAIGHT,
    USE_ITEM,
)
from warpzone.settings import Settings

_METRES = np.array(seen.LOOK_AHEAD_METRES)
_AIM_SECONDS = 0.55
_STEERING_LAG_SECONDS = 0.05
_CORNER_TURN_RATE = 1.25
_BRAKING = 12.0
_DRIFT_CURVATURE = 1 / 75


class ScriptedSettings(Settings):
    reaction_seconds: float = Field(default=0.0, ge=0, le=0.5)
    """How long a decision takes to reach the buttons, to the nearest 0.1 s."""
    mistake_rate: float = Field(default=0.0, ge=0, le=1)
    """The share of decisions that steer at random, unless asked to be deterministic."""


class ScriptedDriver:
    """Aims at a point ahead, lifts off for corners, drifts round them, uses items on straights."""

    def __init__(self, settings: ScriptedSettings | None = None, seed: int | None = None) -> None:
        self.settings = settings or ScriptedSettings()
        self._rng = np.random.default_rng(seed)

    def predict(
        self,
        obs: np.ndarray,
        state: np.ndarray | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Act on one observation or a batch. `state` holds the decisions still on their way."""
        obs = np.asarray(obs)
        if obs.ndim not in (1, 2) or obs.shape[-1] != seen.SIZE:
            raise InputError(
                f"the scripted driver needs the kart's default observation of {seen.SIZE} numbers, "
                f"not shape {obs.shape}"
            )
        batch = np.atleast_2d(obs)
        delay = round(self.settings.reaction_seconds / STEP_SECONDS)
        if state is None:
            state = np.zeros((len(batch), delay, len(ACTION_CHOICES)), np.int64)
        if episode_start is not None:
            state = np.where(np.reshape(episode_start, (-1, 1, 1)), 0, state)
        decisions = _decide(batch, state)
        if not deterministic:
            slips = self._rng.random(len(batch)) < self.settings.mistake_rate
            decisions[slips, STEER] = self._rng.integers(ACTION_CHOICES[STEER], size=slips.sum())
        queue = np.concatenate([state, decisions[:, None]], axis=1)
        return queue[:, 0].reshape(*obs.shape[:-1], -1), queue[:, 1:]


def _decide(obs: np.ndarray, pending: np.ndarray) -> np.ndarray:
    speed = obs[:, seen.SPEED] * seen.SPEED_UNIT + TOP_SPEED
    points = obs[:, seen.ROAD :].reshape(len(obs), len(_METRES), seen.POINT_SIZE)
    curvature = seen.curvature_of(points[..., seen.POINT_BEND])
    place, course, side = _foresee(obs, speed, pending)
    lead = np.abs(place)

    aim_metres = lead + np.maximum(_AIM_SECONDS * speed, 7)
    to_aim = (_aim(obs, points, aim_metres) - place) * np.exp(-1j * course)
    bearing = np.clip(np.angle(to_aim), -np.pi / 2, np.pi / 2)
    # Pure pursuit: the turn rate of the circle that passes through the aim.
    wanted = 2 * np.maximum(speed, 10) * np.sin(bearing) / np.maximum(np.abs(to_aim), 1)

    corner = _at(curvature, lead + 0.2 * speed)
    starts = (side == 0) & (np.abs(corner) > _DRIFT_CURVATURE) & (wanted * np.sign(corner) > 0.5)
    holds = (wanted * side > 0.05) & (obs[:, seen.BIG_BOOST_READY] == 0)
    push = np.where(holds, (wanted - DRIFT_TURN * side) / DRIFT_TURN_RANGE, wanted / GRIP_TURN)

    corner_speed = _CORNER_TURN_RATE / (np.abs(curvature) + 1e-6)
    room_to_slow = np.maximum(_METRES - lead[:, None] - 4, 0)
    safe_speed = np.sqrt(corner_speed**2 + 2 * _BRAKING * room_to_slow).min(axis=1)
    safe_speed = np.where(np.abs(wanted) > DRIFT_TURN + DRIFT_TURN_RANGE, 0, safe_speed)

    actions = np.zeros((len(obs), len(ACTION_CHOICES)), np.int64)
    actions[:, ACCELERATE] = speed < np.maximum(safe_speed, 10)
    actions[:, STEER] = np.select([push > 0.4, push < -0.4], [LEFT, RIGHT], STRAIGHT)
    actions[:, DRIFT] = starts | holds
    actions[:, USE_ITEM] = (obs[:, seen.HAS_ITEM] == 1) & (np.abs(curvature).max(axis=1) < 1 / 28)
    return actions


def _foresee(
    obs: np.ndarray, speed: np.ndarray, pending: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Roughly where the kart will be, its course and its drift, once `pending` has been played."""
    place = np.zeros(len(obs), complex)
    course = obs[:, seen.TURN_RATE] * _STEERING_LAG_SECONDS
    side = obs[:, seen.DRIFT_SIDE]
    for action in pending.swapaxes(0, 1):
        steer = (action[:, STEER] == LEFT) * 1 - (action[:, STEER] == RIGHT)
        side = np.where(side == 0, steer, side) * action[:, DRIFT]
        rate = np.where(side == 0, GRIP_TURN * steer, DRIFT_TURN * side + DRIFT_TURN_RANGE * steer)
        place = place + speed * STEP_SECONDS * np.exp(1j * course)
        course = course + rate * STEP_SECONDS
    return place, course, side


def _aim(obs: np.ndarray, points: np.ndarray, metres: np.ndarray) -> np.ndarray:
    """A point on the road as ahead + i left: on the centre line, or in line with item boxes."""
    scaled = points[..., seen.POINT_AHEAD] + 1j * points[..., seen.POINT_LEFT]
    centre = _METRES + scaled * seen.point_unit(_METRES)
    offset = (obs[:, seen.RIGHT_ROOM] - obs[:, seen.LEFT_ROOM]) / 2
    box_offset = (obs[:, seen.BOX_SIDE] + offset) * seen.SIDEWAYS_METRES
    along = np.exp(1j * np.angle(_at(centre, metres + 1) - _at(centre, metres - 1)))
    return _at(centre, metres) + 1j * along * box_offset * (obs[:, seen.BOX_NEARNESS] > 0.4)


def _at(values: np.ndarray, metres: np.ndarray) -> np.ndarray:
    """Interpolate each kart's row of values, one for each point ahead."""
    position = np.interp(metres, _METRES, np.arange(len(_METRES)))
    weights = np.maximum(1 - np.abs(position[:, None] - np.arange(len(_METRES))), 0)
    return (values * weights).sum(axis=1)
