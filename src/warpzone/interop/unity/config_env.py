"""What an ML-Agents configuration says of the game, as the settings of a Unity environment."""

from collections.abc import Iterator
from typing import Any

from warpzone.errors import InputError
from warpzone.interop.unity.schema import (
    NO_SEED,
    Configuration,
    Constant,
    EngineSettings,
    Gaussian,
    Lesson,
    Sampler,
    Uniform,
    without_team,
)
from warpzone.interop.unity.settings import UnitySettings

GAME_KEYS = {
    "env_args": "arguments",
    "num_envs": "players",
    "num_areas": "areas",
    "timeout_wait": "timeout",
} | {key: key for key in EngineSettings.model_fields if key != "no_graphics_monitor"}
"""Our name for each key of `env_settings` and `engine_settings` that has an effect."""


def game_settings(configuration: Configuration, name: str | None) -> dict[str, Any]:
    """Only those that depart from the defaults, which are the same here and there."""
    env: dict[str, Any] = {"behavior": name} if name else {}
    for section in (configuration.env_settings, configuration.engine_settings):
        changed = section.model_dump(exclude_defaults=True)
        env |= {GAME_KEYS[key]: value for key, value in changed.items() if key in GAME_KEYS}
    if parameters := configuration.environment_parameters:
        env["parameters"] = {
            key: _parameter(_reachable(own.curriculum, name)) for key, own in parameters.items()
        }
    try:
        UnitySettings.parse(env)
    except InputError as error:
        raise InputError(f"it gives the game's setting env.{error}") from None
    return env


def judged_behaviours(configuration: Configuration) -> list[str]:
    """Those whose results end a lesson."""
    parameters = configuration.environment_parameters.values()
    criteria = [one.completion_criteria for own in parameters for one in own.curriculum[:-1]]
    return list(dict.fromkeys(own.behavior for own in criteria if own))


def stalled_lessons(configuration: Configuration, name: str | None) -> Iterator[str]:
    for key, parameter in configuration.environment_parameters.items():
        last = (lessons := _reachable(parameter.curriculum, name))[-1]
        if last.completion_criteria and len(lessons) < len(parameter.curriculum):
            yield (
                f"environment_parameters.{key} stays at {last.name}, which ends by the results of "
                f"{last.completion_criteria.behavior}, and that does not learn here."
            )


def _reachable(lessons: list[Lesson], name: str | None) -> list[Lesson]:
    """As in ML-Agents, a lesson never ends if it waits for a behaviour that is not learning."""
    for count, lesson in enumerate(lessons, start=1):
        criteria = lesson.completion_criteria
        if name and criteria and criteria.behavior != without_team(name):
            return lessons[:count]
    return lessons


def _parameter(lessons: list[Lesson]) -> Any:
    if len(lessons) == 1:
        return _value(lessons[0].value)
    return [_lesson(lesson, lesson is lessons[-1]) for lesson in lessons]


def _lesson(lesson: Lesson, is_last: bool) -> dict[str, Any]:
    ours = {"name": lesson.name, "value": _value(lesson.value)}
    if lesson.completion_criteria and not is_last:
        ours["until"] = lesson.completion_criteria.model_dump(exclude={"behavior"})
    return ours


def _value(sampler: Sampler) -> Any:
    given = sampler.sampler_parameters
    if isinstance(given, Constant):
        return given.value
    seed = {} if given.seed == NO_SEED else {"seed": given.seed}
    if isinstance(given, Uniform):
        return {"uniform": [given.min_value, given.max_value], **seed}
    if isinstance(given, Gaussian):
        return {"gaussian": [given.mean, given.st_dev], **seed}
    return {"intervals": [list(interval) for interval in given.intervals], **seed}
