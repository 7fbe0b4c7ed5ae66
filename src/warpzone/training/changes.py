"""From a preset and a user's changes to a new run's configuration.

Every change takes effect or is refused.
"""

from collections.abc import Mapping
from typing import Any

from gymnasium import Space

from warpzone.common.trees import settings_in, value_at
from warpzone.envs.preparation import preparation_in
from warpzone.envs.registry import game_of
from warpzone.envs.user_code import UserCode
from warpzone.errors import InputError
from warpzone.learners.agent_file import AgentFile
from warpzone.learners.loading import find_agent
from warpzone.learners.registry import LEARNERS, learner_name
from warpzone.learners.unused import unused_in_spaces, unused_of_distil, unused_of_learner
from warpzone.settings import reasons
from warpzone.training.config import Config
from warpzone.training.merging import Tree, changed, completed
from warpzone.training.stages import names_a_stage, stage_configs, without_unused_stages

_SHAPE_A_NETWORK = {"network", "shared_critic", "duelling"}


def with_changes(values: Mapping[str, Any], *layers: Mapping[str, Any]) -> Config:
    """Each layer over the last. Beneath them go what the game and a starting agent call for."""
    asked = _layered(values, layers)
    brought, source = _brought(asked)
    base = _layered(values, [_called_for(Config.parse(asked))])
    base = changed(base, brought, reaches_stages=False)
    config = Config.parse(_layered(base, layers))
    for name, theirs in settings_in(brought):
        if not _equal(ours := value_at(config.as_dict(), name), theirs):
            raise InputError(
                f"{source} was trained with {'.'.join(name)}={theirs}, not {ours}; "
                "a run that starts from it must keep that"
            )
    config = without_unused_stages(config)
    only_clones = base.get("steps") == config.steps == 0
    runs = [config, *(own for _, own in stage_configs(config))]
    unused = [_unused(own, only_clones) for own in runs]
    in_all = {name: why for name, why in unused[0].items() if all(name in one for one in unused)}
    _refuse_changes(base, config, in_all)
    return config


def refuse_unused_in(
    spaces: tuple[Space, Space], base: Mapping[str, Any], config: Config, code: UserCode
) -> None:
    """What can be told only once the environment has been made."""
    unused = _under("env", code.game.unused(config.env) if code.game else {})
    if not config.start_from:
        unused |= _under(
            learner_name(config.learner), unused_in_spaces(*spaces, bool(code.encoder))
        )
    _refuse_changes(completed(base), config, unused)


def _layered(values: Mapping[str, Any], layers: Any) -> Tree:
    result = completed(values)
    for layer in filter(None, layers):
        result = changed(result, layer)
    return result


def _called_for(config: Config) -> Tree:
    game = game_of(config.env_id)
    changes = game.called_for(config.env)
    if config.imitates or config.distil or config.stages:  # which have meanings of their own
        changes = {name: value for name, value in changes.items() if name not in game.meaningful}
    return {"env": changes} if changes else {}


def _brought(values: Tree) -> tuple[Tree, str]:
    """The settings that give a starting agent's weights their meaning, and what it is called."""
    name = values.get("start_from")
    if not isinstance(name, str) or not name or (values.get("stages") and names_a_stage(name)):
        return {}, ""
    path, source = find_agent(name)
    agent = AgentFile.read(path)
    learner, game = learner_name(agent.settings), game_of(agent.env_id)
    if values.get(learner) is None:
        raise InputError(
            f"{source} learned by {learner}, so only a {learner} run can start from it"
        )
    brought = {learner: agent.settings.model_dump(mode="json", include=_SHAPE_A_NETWORK)}
    if agent.env_id == values.get("env_id"):
        own = game.meaning if game.settings else preparation_in
        brought |= {"env": env} if (env := own(agent.env_settings)) else {}
    return brought, source


def _equal(one: Any, other: Any) -> bool:
    return str(one).lower() == str(other).lower()


def _unused(config: Config, only_clones: bool) -> dict[str, str]:
    counts_steps = bool(config.validation and config.validation.steps)
    game = game_of(config.env_id)
    own = reasons(
        (bool(config.demos), "own_demos", "demonstrations are given"),
        (not config.imitates, "own_demos", "neither bc nor gail is on"),
        (only_clones, "validation log_steps", "with 0 steps nothing is played"),
        (counts_steps, "validation.episodes validation.stop_at", "validation.steps is set"),
        (not game.measures[0].is_rate, "validation.stop_at", "the game has no rate of success"),
    )
    learner = unused_of_learner(config.learner, config.distil, only_clones)
    return (
        own
        | _under(learner_name(config.learner), learner)
        | _under("distil", unused_of_distil(config.learner))
        | _under("env", game.unused(config.env))
    )


def _under(section: str, unused: dict[str, str]) -> dict[str, str]:
    return {f"{section}.{name}": reason for name, reason in unused.items()}


def _refuse_changes(before: Tree, config: Config, unused: dict[str, str]) -> None:
    after = config.as_dict()
    bare: Tree = {"env_id": config.env_id, "validation": {"every_steps": 1}}
    bare |= {name: {} for name in LEARNERS} | {"ppo": {"bc": {}, "gail": {}}}
    bare["distil"] = {"teacher": ""}
    usual = {name: field.default for name, field in Config.model_fields.items()} | completed(bare)
    for dotted, reason in unused.items():
        section = tuple(dotted.split("."))
        for name, value in settings_in(value_at(after, section), section):
            if value not in (None, value_at(before, name), value_at(usual, name)):
                raise InputError(f"{'.'.join(name)} would have no effect: {reason}")
