"""What `--env` or `env=` stands for. Only what the user gives just now is ever imported."""

import copy
import hashlib
import importlib.util
import inspect
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import gymnasium as gym
from gymnasium.wrappers import TimeLimit

from warpzone.common.paths import user_path
from warpzone.envs.game import Game, Values
from warpzone.envs.making import explaining_failure
from warpzone.envs.registered import import_users_module, is_registered, look_in, make_with
from warpzone.envs.registry import FAMILIES, built_in_games, game_of, register_game
from warpzone.envs.user_code import Encoder, Env, Reward, UserCode, Wrapper, name_of
from warpzone.errors import InputError


class Source(NamedTuple):
    env_id: str | None
    """None if no `env` was given."""
    settings: dict[str, Any]
    """Those that a user's function made one of our games with."""
    code: UserCode


def source_of(
    env: Env | None,
    settings: Values,
    reward: Reward | None = None,
    wrappers: Sequence[Wrapper] = (),
    encoder: Encoder | None = None,
) -> Source:
    """`settings` are those that the environment will be made with, as far as they are known."""
    if not isinstance(wrappers, Sequence) or isinstance(wrappers, str):
        raise InputError("wrappers must be a list, such as [MyWrapper]")
    for kind, function in [
        ("reward", reward),
        ("encoder", encoder),
        *(("wrapper", w) for w in wrappers),
    ]:
        if function is not None and not callable(function):
            raise InputError(f"a {kind} must be a function or a class, not {function!r:.60}")
    given: dict[str, Any] = {"reward": reward, "wrappers": tuple(wrappers), "encoder": encoder}
    found, file = _found(env, settings) if isinstance(env, str | os.PathLike) else (env, None)
    if found is None or isinstance(found, str):
        return Source(found, {}, UserCode(**given))

    name = f"--env {shlex.quote(os.fspath(env))}" if isinstance(env, str | os.PathLike) else None
    given |= {"env": name or f"env={name_of(env)}", "file": file}
    if isinstance(found, type) and issubclass(found, Game):
        found = found()
    if isinstance(found, Game):
        register_game(found)
        return Source(found.id, {}, UserCode(game=found, **given))
    if not callable(found):
        raise InputError(
            f"env must be an id, or a class or function that makes an environment, "
            f"not {found!r:.60}; many copies are played at once"
        )
    return _from_maker(found, settings, given)


def _found(env: str | os.PathLike[str], settings: Values) -> tuple[Any, Path | None]:
    """An id, a game or a maker, and the file that holds it."""
    text = os.fspath(env)
    where, colon, name = text.rpartition(":")
    if text.lower().endswith(".py"):
        where, colon, name = text, ":", ""
    if colon and where.lower().endswith(".py"):
        module = _import_file(user_path(where))
    elif colon and len(where) > 1 and all(map(str.isidentifier, where.split("."))):
        module = import_users_module(where, "--env")
    else:
        if not is_registered(text):
            for family in FAMILIES:
                if game := game_of(f"{family}/").claim(text, settings):
                    return game, None
        return text, None
    file = Path(module.__file__) if getattr(module, "__file__", None) else None  # type: ignore[arg-type]
    if hasattr(module, name):
        return getattr(module, name), file
    if is_registered(name):
        return game_of(name), file
    classes = [key for key, value in vars(module).items() if _is_own_class(value, module)]
    advice = f", such as {where}:{classes[0]}" if classes else ""
    problem = f"{where} has no {name!r}" if name else f"{where} needs a name after it"
    raise InputError(f"{problem}; name a class or function that makes the environment{advice}")


def _is_own_class(value: Any, module: ModuleType) -> bool:
    is_class = isinstance(value, type) and issubclass(value, gym.Env | Game)
    return is_class and value.__module__ == module.__name__


def _import_file(path: Path) -> ModuleType:
    """Under a name of its own, since a file may well be called `random.py` or `env.py`."""
    if not path.is_file():
        raise InputError(f"there is no file at {path}")
    path = path.resolve()
    name = f"_env_{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:16]}"
    if name not in sys.modules:
        look_in(path.parent)
        spec: Any = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _from_maker(maker: Callable[..., Any], settings: Values, given: dict[str, Any]) -> Source:
    """One environment is made, to see what it is."""
    game = _Made(maker)
    needed = {key: settings[key] for key in game.required if key in settings}
    with explaining_failure(name_of(maker)):
        sample = game.make(needed)
    core: Any = sample.unwrapped
    for built_in in built_in_games():
        if type(own := _settings_of(core)) is built_in.settings:
            # It stays that game, so flags can change its settings beneath the user's wrappers.
            def same_wrappers(other: gym.Env) -> gym.Env:
                return copy.deepcopy(sample, {id(core): other})

            chosen = own.model_dump(mode="json", exclude_unset=True)
            return Source(built_in.id, chosen, UserCode(env_wrapper=same_wrappers, **given))
    with closing(sample):
        game.id = game.title = core.spec.id if core.spec else f"user/{type(core).__name__}"
    return Source(game.id, {}, UserCode(game=game, **given))


def _settings_of(env: gym.Env) -> Any:
    return getattr(getattr(env, "simulation", None), "settings", None)


class _Made(Game):
    """What a user's class or function makes. Its settings are that one's keywords."""

    def __init__(self, maker: Callable[..., Any]) -> None:
        super().__init__()
        self._maker, self._keywords = maker, inspect.signature(maker).parameters
        self.required = [key for key, one in self._keywords.items() if one.default is one.empty]

    def make(self, settings: Values, render: bool = False) -> gym.Env:
        keywords, limit = dict(settings), None
        if "max_episode_steps" not in self._keywords:
            limit = keywords.pop("max_episode_steps", None)
        env = make_with(self._maker, keywords, render, self._maker)
        return TimeLimit(env, limit) if limit else env
