"""A Unity ML-Agents trainer configuration, as the settings of a run."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from warpzone.common.trees import merged
from warpzone.errors import InputError
from warpzone.interop.unity.config_env import (
    GAME_KEYS,
    game_settings,
    judged_behaviours,
    stalled_lessons,
)
from warpzone.interop.unity.schema import (
    NO_SEED,
    Behaviour,
    Configuration,
    Hyperparameters,
    Network,
    without_team,
)

_CONVOLUTIONS = {
    "simple": [[16, 8, 4], [32, 4, 2]],
    "nature_cnn": [[32, 8, 4], [64, 4, 2], [64, 3, 1]],
    "fully_connected": [],
}
_CLONING_EPOCHS = 3
_INITIAL_STD = 1 / 3
"""ML-Agents starts at 1, and divides each continuous action by 3."""
_WITHOUT_EFFECT = (
    "checkpoint_interval",
    "keep_checkpoints",
    "even_checkpoints",
    "threaded",
    "framework",
)
_SECTIONS = Configuration.model_fields.keys() - {"debug"}


def is_mlagents(values: Mapping[str, Any]) -> bool:
    return bool(values.keys() & _SECTIONS or _flat_keys(values))


def _flat_keys(behaviours: Any) -> set[Any]:
    """Those of behaviours that are written as before June 2020, with no sections."""
    each = behaviours.values() if isinstance(behaviours, Mapping) else ()
    return {key for own in each if isinstance(own, dict) and "trainer" in own for key in own}


def _refuse_old_layouts(values: Mapping[str, Any]) -> None:
    old = "this is ML-Agents' old flat format, with `trainer:`"
    if _flat_keys(values):
        raise InputError(f"{old}; convert it with `python -m mlagents.trainers.upgrade_config`")
    # That converter leaves a file with `behaviors:` as it is.
    if keys := _flat_keys(values.get("behaviors")):
        steps = ["rename that to trainer_type"]
        for name, section in (("hyperparameters", Hyperparameters), ("network_settings", Network)):
            if own := [key for key in section.model_fields if key in keys]:
                steps.append(f"move {', '.join(own)} into a section {name}")
        if keys & {"use_recurrent", "memory_size", "sequence_length"}:
            steps.append("delete use_recurrent, memory_size and sequence_length")
        raise InputError("; ".join([old, *steps]))


def translate(
    values: Mapping[str, Any], name: str | None = None, cloning_only: bool = False
) -> dict[str, Any]:
    """The settings of the behaviour `name`, with `notes` on all that is not taken over exactly.

    They name no environment, and their `env` is for a Unity game.
    """
    _refuse_old_layouts(values)
    configuration = Configuration.parse(values)
    name = name or _only_behaviour(configuration)
    listed_name = name and _listed_name(configuration, name)
    behaviour = _supported(configuration, listed_name)

    if cloning_only:
        env, notes = {}, list(_cloning_departures(behaviour))
    else:
        env = game_settings(configuration, name)
        notes = [*_departures(behaviour), *stalled_lessons(configuration, name)]
    if any(map(configuration.checkpoint_settings.get, ("resume", "load_model", "inference"))):
        notes.append("checkpoint_settings: ML-Agents' checkpoints are not read; this trains anew.")
    if unused := list(_unused(configuration, listed_name, cloning_only)):
        notes.append(f"Not used here: {', '.join(unused)}.")
    ppo, seed = _ppo(behaviour), configuration.env_settings.seed
    return {
        "description": f"The ML-Agents behaviour {name}" if name else "Any ML-Agents behaviour",
        "notes": notes,
        "env": env,
        # Each environment gives one piece of `time_horizon` steps, until the buffer is full.
        "num_envs": math.ceil(behaviour.hyperparameters.buffer_size / ppo["rollout_steps"]),
        "seed": 0 if seed == NO_SEED else seed,
        "steps": 0 if cloning_only else behaviour.max_steps,
        "log_steps": behaviour.summary_freq,
        "demos": _demo_path(behaviour),
        "ppo": ppo | (_cloning_alone(behaviour) if cloning_only else {}),
    }


def _only_behaviour(configuration: Configuration) -> str | None:
    """None if the file means the same for every behaviour, so that the game decides."""
    listed, judged = list(configuration.behaviors), judged_behaviours(configuration)
    usable, refusals = [], []
    for name in listed:
        try:
            usable.append(_supported(configuration, name))
        except InputError as error:
            refusals.append(error)
    if refusals and not usable:
        raise refusals[0]  # no choice would help
    serves_all = not listed or (
        configuration.default_settings is not None
        and usable == [configuration.behaviour(None)] * len(listed)
    )
    named = list(dict.fromkeys([*listed, *judged]))
    if serves_all and not (judged and len(named) > 1):
        return None
    if len(listed) != 1:
        raise _must_choose(named)
    return listed[0]


def _listed_name(configuration: Configuration, name: str) -> str:
    listed, bare = configuration.behaviors, without_team(name)
    if listed and bare not in listed and configuration.default_settings is None:
        raise _must_choose(list(listed))
    return bare


def _must_choose(names: list[str]) -> InputError:
    return InputError(f"choose a behaviour with --behavior; it lists {', '.join(names):.300}")


def _supported(configuration: Configuration, name: str | None) -> Behaviour:
    behaviour = configuration.behaviour(name)
    if lacking := list(_lacking(configuration, behaviour)):
        raise InputError(f"warpzone lacks {'; '.join(lacking)}. Remove that to train without it")
    return behaviour


def _lacking(configuration: Configuration, behaviour: Behaviour) -> Iterator[str]:
    signals, starts = behaviour.reward_signals, configuration.checkpoint_settings
    if behaviour.network_settings.memory is not None:
        yield "network_settings.memory (a recurrent network)"
    for user in (behaviour, signals.gail):
        if user and (encoder := user.network_settings.vis_encode_type) not in _CONVOLUTIONS:
            yield f"vis_encode_type {encoder!r}"
    for signal in sorted(signals.model_fields_set - {"extrinsic", "gail"}):
        yield f"reward_signals.{signal}"
    if signals.gail and signals.gail.use_vail:
        yield "reward_signals.gail.use_vail"
    if behaviour.self_play is not None:
        yield "self_play"
    if behaviour.init_path:
        yield "init_path (--from takes a warpzone agent)"
    if starts.get("initialize_from") and not starts.get("resume"):
        yield "checkpoint_settings.initialize_from (--from takes a warpzone agent)"


def _demo_path(behaviour: Behaviour) -> str | None:
    users = behaviour.behavioral_cloning, behaviour.reward_signals.gail
    paths = {user.demo_path for user in users if user}
    if len(paths) > 1:
        raise InputError("warpzone lacks a separate demo_path for gail and behavioral_cloning")
    return paths.pop() if paths else None


def _ppo(behaviour: Behaviour) -> dict[str, Any]:
    hyper, extrinsic = behaviour.hyperparameters, behaviour.reward_signals.extrinsic

    def schedule(kind: str, start: float, end: float) -> Any:
        return {"start": start, "end": end} if kind == "linear" else start

    return {
        "network": _network(behaviour.network_settings),
        "optimiser": {"rate": schedule(hyper.learning_rate_schedule, hyper.learning_rate, 1e-10)},
        "gamma": extrinsic.gamma if extrinsic else 0.99,
        "reward_strength": extrinsic.strength if extrinsic else 0,
        "gae_lambda": hyper.lambd,
        "rollout_steps": min(behaviour.time_horizon, hyper.buffer_size),
        "epochs": hyper.num_epoch,
        "batch_size": hyper.batch_size,
        "clip": schedule(hyper.epsilon_schedule, hyper.epsilon, 0.1),
        "clip_each_branch": True,
        "clip_values": True,
        "entropy": schedule(hyper.beta_schedule, hyper.beta, 1e-5),
        "entropy_reduction": "mean",
        "initial_std": _INITIAL_STD,
        "shared_critic": hyper.shared_critic,
        "playing_temperature": 0 if behaviour.network_settings.deterministic else 1,
        "bc": _cloning(behaviour),
        "gail": _gail(behaviour),
    }


def _network(network: Network) -> dict[str, Any]:
    return {
        "convolutions": _CONVOLUTIONS[network.vis_encode_type],
        "picture_features": network.hidden_units,
        "picture_activation": "leaky_relu",
        "hidden": [network.hidden_units] * network.num_layers,
        "activation": "swish",
        "standardise": network.normalize,
    }


def _gail(behaviour: Behaviour) -> dict[str, Any] | None:
    hyper, gail = behaviour.hyperparameters, behaviour.reward_signals.gail
    if not gail:
        return None
    return {
        "strength": gail.strength,
        "gamma": gail.gamma,
        "reward": "positive",
        "use_actions": gail.use_actions,
        "network": _network(gail.network_settings),
        "rate": gail.learning_rate,
        "batch_size": hyper.batch_size,
        "updates": hyper.num_epoch * max(1, hyper.buffer_size // hyper.batch_size),
    }


def _cloning(behaviour: Behaviour) -> dict[str, Any] | None:
    """ML-Agents clones beside PPO, never before it, and its `strength` multiplies the rate."""
    hyper, cloning = behaviour.hyperparameters, behaviour.behavioral_cloning
    if not cloning:
        return None
    fading = {"start": cloning.strength, "end": 0, "steps": cloning.steps}
    return {
        "epochs": 0,
        "rate": hyper.learning_rate,
        "batch_size": cloning.batch_size or hyper.batch_size,
        "held_out": 0,
        "strength": fading if cloning.steps else cloning.strength,
        "critic_steps": 0,
    }


def _cloning_alone(behaviour: Behaviour) -> dict[str, Any]:
    """All the passes over the demonstrations that ML-Agents would make between its PPO updates."""
    hyper, cloning = behaviour.hyperparameters, behaviour.behavioral_cloning
    if not cloning:
        raise InputError(
            "with no environment to play, it needs a behavioral_cloning section; "
            "or train the preset bc"
        )
    updates = math.ceil(min(cloning.steps or math.inf, behaviour.max_steps) / hyper.buffer_size)
    passes = {
        "epochs": updates * (cloning.num_epoch or _CLONING_EPOCHS),
        "rate": hyper.learning_rate * cloning.strength,
    }
    # Cloning does not narrow the noise of continuous actions, so the agent must not sample.
    return {"bc": merged(_cloning(behaviour), passes), "gail": None, "playing_temperature": 0}


def _departures(behaviour: Behaviour) -> Iterator[str]:
    gail = behaviour.reward_signals.gail
    if behaviour.network_settings.normalize:
        yield "normalize: it is measured once, at the start, has no clamp, and covers pictures."
    if behaviour.network_settings.deterministic:
        yield "deterministic: it applies to the trained agent, and training still samples."
    if behaviour.behavioral_cloning:
        yield (
            "behavioral_cloning: one batch follows each PPO batch, in place of num_epoch passes "
            "of samples_per_update after each update."
        )
    if gail:
        yield "gail: the discriminator's gradient penalty is warpzone's own."
    if gail and gail.use_actions:
        yield "gail.use_actions: the discriminator sees the action, but not the done flag."


def _cloning_departures(behaviour: Behaviour) -> Iterator[str]:
    yield "With no play, only behavioral_cloning runs: PPO and reward_signals are left out."
    if behaviour.network_settings.normalize:
        yield "normalize: the mean and variance are those of the demonstrations, with no clamp."
    if behaviour.behavioral_cloning and behaviour.behavioral_cloning.samples_per_update:
        yield "behavioral_cloning.samples_per_update: each pass takes all the demonstrations."


def _unused(configuration: Configuration, name: str | None, cloning_only: bool) -> Iterator[str]:
    written = configuration.written(name)
    yield from (key for key in _WITHOUT_EFFECT if key in written)
    if "goal_conditioning_type" in written.get("network_settings", {}):
        yield "goal_conditioning_type"
    if cloning_only and configuration.environment_parameters:
        yield "environment_parameters"
    used = {"seed", *(() if cloning_only else GAME_KEYS)}
    sections = configuration.model_dump(exclude_unset=True, exclude_none=True)
    for section in ("env_settings", "engine_settings", "checkpoint_settings", "torch_settings"):
        yield from (f"{section}.{key}" for key in sections.get(section, {}) if key not in used)
