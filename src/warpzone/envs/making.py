"""Making a game's environments in the form that learners need, with a user's code round them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorEnv

from warpzone.common.spaces import checked_spaces
from warpzone.envs.conforming import Conforming, Together
from warpzone.envs.game import Game, Values
from warpzone.envs.preparation import Preparation, preparation_in
from warpzone.envs.registered import is_atari
from warpzone.envs.registry import game_of
from warpzone.envs.user_code import NO_CODE, UserCode
from warpzone.envs.user_wrappers import Rewarded, Wrapped
from warpzone.errors import InputError

_ATARI_SKIP = 4


def make_vector_env(
    env_id: str,
    num_envs: int,
    settings: Values,
    code: UserCode = NO_CODE,
    is_training: bool = True,
) -> VectorEnv[Any, Any, Any]:
    """It resets in the same step. Outside training, its rewards are the game's own."""
    game = code.game or game_of(env_id)
    env = own = game.make_vector(num_envs, settings)
    if own is None:
        with ExitStack() as made:  # which closes them if a later one fails
            singles = [
                made.enter_context(make_env(env_id, settings, code, is_training))
                for _ in range(num_envs)
            ]
            env = Together(singles)
            made.pop_all()
    elif code.all_wrappers:
        env = _each_wrapped(game, own, code, is_training)
    assert env is not None
    return Rewarded(env, code.reward) if code.reward and is_training else env


def _each_wrapped(game: Game, own: Any, code: UserCode, is_training: bool) -> Together:
    if not hasattr(own, "singles"):
        own.close()
        raise InputError(f"{game.title} cannot have wrappers, as its agents share one environment")
    env = Together([_wrapped(game, single, code, is_training) for single in own.singles()])
    env.unwrapped.simulation = own.simulation  # type: ignore[attr-defined]
    return env


def make_env(
    env_id: str,
    settings: Values,
    code: UserCode = NO_CODE,
    is_training: bool = False,
    render: bool = False,
) -> gym.Env:
    game = code.game or game_of(env_id)
    ours = {} if game.settings else preparation_in(settings)
    preparation, skip = Preparation.parse(ours), 1
    keywords = {key: value for key, value in settings.items() if key not in ours}
    if preparation.pixels and "frameskip" not in keywords and is_atari(env_id):
        # Atari's sprites flicker, so skipping is left to the wrapper that merges two frames.
        keywords, skip = {"frameskip": 1, "obs_type": "grayscale"} | keywords, _ATARI_SKIP
    with explaining_failure(game.title):
        env = game.make(keywords, render)
    env = _conforming(game, env)
    return preparation.wrap(_wrapped(game, env, code, is_training), skip)


@contextmanager
def explaining_failure(name: str) -> Iterator[None]:
    """These are how environments refuse a keyword, or say that they lack a library."""
    try:
        yield
    except InputError:
        raise
    except (gym.error.Error, ImportError, TypeError, ValueError, AssertionError) as error:
        raise InputError(f"cannot make {name}: {' '.join(str(error).split())}") from error


def _wrapped(game: Game, env: gym.Env, code: UserCode, is_training: bool) -> gym.Env:
    return _conforming(game, Wrapped(env, code, is_training), True) if code.all_wrappers else env


def _conforming(game: Game, env: gym.Env, is_last: bool = False) -> gym.Env:
    try:
        checked_spaces(env.observation_space, env.action_space)
    except InputError:
        if is_last:
            raise
        return env  # wrappers may yet make something of it
    return Conforming(env, game.title)
