"""The commands' flags that belong to one game."""

from typing import Any

from warpzone.common.trees import merged, nested
from warpzone.envs.game import Game, Values
from warpzone.envs.player import Player
from warpzone.envs.registry import built_in_games
from warpzone.errors import InputError
from warpzone.settings import unknown_setting

_SPELLED = {"tracks": "track"}


def _given(flags: Values) -> dict[str, Any]:
    """Those that are None, false or empty were not given."""
    return {
        k: v for k, v in flags.items() if v is not None and v is not False and v not in ([], ())
    }


def game_for(game: Game, flags: Values) -> Game:
    """The game that extends this one, if the flags are that one's."""
    lacked = _given(flags).keys() - set(game.flags)
    fuller = (one for one in built_in_games() if one.extends == game.id and lacked & {*one.flags})
    return next(fuller, game)


def player_for(player: Player, flags: Values) -> Player:
    own = player.game
    game = game_for(own, flags)
    return player if game is own else game.adopted(player)


def settings_from_flags(game: Game, flags: Values) -> dict[str, Any]:
    given = _given(flags)
    for name in given.keys() - set(game.flags):
        flag = "--" + _SPELLED.get(name, name).replace("_", "-")
        owners = " or ".join(other.id for other in built_in_games() if name in other.flags)
        if not owners:
            raise InputError(unknown_setting(name, [*game.flags, "episodes", "seed", "actions"]))
        raise InputError(f"{flag} is for {owners}, but this is {game.id}")
    return game.settings_from_flags(**given)


def chosen_settings(
    game: Game, settings: Values, flags: Values, changes: Values | None = None
) -> dict[str, Any]:
    """What flags and `--set` ask for, over `settings`. Each takes effect or is refused."""
    before, chosen = game.completed(settings), dict[str, Any]()
    for key, change in (changes or {}).items():
        name, *rest = str(key).removeprefix("env.").split(".")
        chosen[name] = merged(chosen.get(name, before.get(name)), nested(rest, change))
    chosen |= settings_from_flags(game, flags)
    after, usual = game.completed(before | chosen), game.completed({})
    for name, reason in game.unused(after).items():
        if name in chosen and after[name] not in (before[name], usual[name]):
            raise InputError(f"{name} would have no effect: {reason}")
    return chosen


def either(one: Any, other: Any, names: str) -> Any:
    """The value of a keyword that has two spellings."""
    if one is not None and other is not None:
        raise InputError(f"give {names}, not both")
    return other if one is None else one
