"""The one rule by which `--set`, `extends`, stages and studies change settings.

A mapping changes only the keys that it names, and anything else takes the place of what was there.
A key may be dotted, and may leave out leading names where that is clear.
"""

import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from warpzone.common.trees import Name, merged, nested, settings_in, value_at
from warpzone.envs.registry import game_of
from warpzone.errors import InputError
from warpzone.learners.registry import LEARNERS
from warpzone.learners.settings import DistilSettings
from warpzone.settings import Settings, unknown_setting
from warpzone.training.config import Config, OwnDemoSettings, ValidationSettings

Tree = dict[str, Any]

_SECTIONS: dict[str, type[Settings]] = {name: kind.settings for name, kind in LEARNERS.items()}
_SECTIONS["distil"] = DistilSettings
_LENGTHS = {"steps": {"share": 1.0}, "share": {"steps": None}}
"""A schedule's two ways to say how long it takes, each with what it makes of the other."""
_OWN_TO_A_STAGE = {"description", "notes", "stages", "start_from", "distil", "steps", "minutes"}


def changed(
    values: Mapping[str, Any], changes: Mapping[str, Any], reaches_stages: bool = True
) -> Tree:
    """`changes` over `values`, one after another, and over the stages' own values too."""
    values, lengths = completed(values), []
    for key, change in changes.items():
        name = full_name(str(key), values)
        tree = nested(name, change)
        values = merged(values, tree, _schedule_beneath)
        if name == ("env_id",):
            values = completed(values)
        if name in (("steps",), ("minutes",)) and change is not None:
            values["minutes" if name == ("steps",) else "steps"] = None
        for own, value in settings_in(tree):
            if own[0] in _SECTIONS and own[-1] in _LENGTHS and value not in (None, 1):
                lengths.append(own)
            is_shared = own[0] not in _OWN_TO_A_STAGE and value != {}
            if is_shared and reaches_stages and "stages" not in changes:
                _reach_stages(values, own)
    for name in lengths:
        schedule = value_at(values, name[:-1])
        if isinstance(schedule, dict) and schedule.get("start", 0) == schedule.get("end"):
            raise InputError(f"{'.'.join(name)} would have no effect: its start and end are equal")
    return values


def completed(values: Mapping[str, Any]) -> Tree:
    """With defaults and names such as `reward: paper` spelled out, so that a part can be changed.

    A section that is not valid yet is left as it is, since a later change may mend it.
    """
    values = copy.deepcopy(dict(values))
    sections = _SECTIONS | {
        "env": game_of(str(values.get("env_id"))).settings,
        "validation": ValidationSettings,
        "own_demos": OwnDemoSettings,
    }
    for name, kind in sections.items():
        section = values.get(name, {} if name == "env" else None)
        if kind and isinstance(section, Mapping):
            with suppress(InputError):
                values[name] = kind.parse(section).model_dump(mode="json")
    return values


def _schedule_beneath(base: Any, change: Mapping[str, Any], name: Name) -> Any:
    """A number is a schedule that starts and ends there."""
    is_schedule = "start" in base if isinstance(base, dict) else type(base) in (int, float)
    if not (is_schedule and name[:1] and name[0] in _SECTIONS):
        return base
    if {"start", "end"} <= change.keys():
        return {}  # a whole schedule owes nothing to the last one's length
    base = base if isinstance(base, dict) else {"start": base, "end": base}
    for length in change.keys() & _LENGTHS.keys():
        base = base | (_LENGTHS[length] if change[length] is not None else {})
    return base


def _reach_stages(values: Tree, name: Name) -> None:
    stages = values.get("stages")
    for stage in stages if isinstance(stages, list) else ():
        own = stage.get("settings") if isinstance(stage, dict) else None
        if not isinstance(own, dict):
            continue
        tree: Tree = {}
        for key, change in own.items():
            with suppress(InputError):  # which making the stage will report
                tree = merged(tree, nested(full_name(str(key), values), change), _schedule_beneath)
        if _overlaps(tree, name):
            if _says_what_a_stage_is(name, values):
                raise InputError(
                    f"the stage {stage.get('name')} has its own {'.'.join(name)}; "
                    "edit the stages in the file that `warpzone presets NAME` prints"
                )
            stage["settings"] = merged(
                tree, nested(name, value_at(values, name)), _schedule_beneath
            )


def _overlaps(tree: Any, name: Name) -> bool:
    if not name or not isinstance(tree, dict):
        return True
    return name[0] in tree and _overlaps(tree[name[0]], name[1:])


def _says_what_a_stage_is(name: Name, values: Tree) -> bool:
    if name[0] == "env":
        return len(name) == 1 or name[1] in game_of(str(values.get("env_id"))).meaningful
    return name[0] in _SECTIONS and name[1:2] in ((), ("network",), ("hold_eyes",))


def full_name(key: str, values: Mapping[str, Any]) -> Name:
    first, *rest = key.split(".")
    if first in Config.model_fields:
        return first, *rest
    known = list(_short_names(values))
    if match := next((name for name in known if name[-1] == first), None):
        return *match, *rest
    names = {name[-1] for name in known} | set(Config.model_fields)
    advice = "`warpzone presets NAME` shows them all"
    if not game_of(str(values.get("env_id"))).settings:
        advice = f"a keyword of the environment is env.{first}, and {advice}"
    raise InputError(unknown_setting(first, names, advice))


def _short_names(values: Mapping[str, Any]) -> Iterator[Name]:
    """Those that need no leading names, with the likeliest meaning of a word first."""
    learner = next((name for name in LEARNERS if values.get(name) is not None), "ppo")
    own = _SECTIONS[learner]().model_dump()
    given = values.get(learner) if isinstance(values.get(learner), dict) else {}
    parts = {name: part for name, part in dict(given or {}).items() if isinstance(part, dict)}
    if values.get("steps") == 0:  # only cloning happens
        yield from ((learner, "bc", name) for name in parts.get("bc", ()))
    yield from ((learner, name) for name in own)
    if game := game_of(str(values.get("env_id"))).settings:
        yield from (("env", name) for name in game.model_fields)
    for part in ("network", "optimiser"):
        yield from ((learner, part, name) for name in own[part])
    for part in ("bc", "gail", "priorities"):
        yield from ((learner, part, name) for name in parts.get(part, ()))
