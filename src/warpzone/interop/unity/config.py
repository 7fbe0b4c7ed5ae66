"""A Unity ML-Agents trainer configuration, as the settings of a run."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from warpzone.common.trees import merged
from warpzone.errors import InputError
from warpzone.interop.unity.schema import Behaviour, Configuration, Network

_CONVOLUTIONS = {
    "simple": [[16, 8, 4], [32, 4, 2]],
    "nature_cnn": [[32, 8, 4], [64, 4, 2], [64, 3, 1]],
    "fully_connected": [],
}
_CLONING_EPOCHS = 3
_WITHOUT_EFFECT = ("checkpoint_interval", "keep_checkpoints", "even_checkpoints", "threaded")


def is_mlagents(values: Mapping[str, Any]) -> bool:
    return bool(values.keys() & {"behaviors", "default_settings"}) or _is_flat(values)


def _is_flat(values: Mapping[str, Any]) -> bool:
    return any(isinstance(section, dict) and "trainer" in section for section in values.values())


def translate(
    values: Mapping[str, Any], name: str | None = None, cloning_only: bool = False
) -> dict[str, Any]:
    """The settings of the behaviour `name`, with `notes` on all that is not taken over exactly."""
    if _is_flat(values):
        raise InputError(
            "this is ML-Agents' old flat format, with `trainer:`; "
            "convert it with `python -m mlagents.trainers.upgrade_config`"
        )
    configuration = Configuration.parse(values)
    name, behaviour = _chosen(configuration, name)
    if lacking := list(_lacking(configuration, behaviour)):
        raise InputError(f"warpzone lacks {'; '.join(lacking)}. Remove that to train without it")

    hyper = behaviour.hyperparameters
    seed = (configuration.env_settings or {}).get("seed", -1)
    notes = _cloning_departures(behaviour) if cloning_only else _departures(behaviour)
    return {
        "description": f"The ML-Agents behaviour {name}",
        "notes": [*notes, *_unused(configuration, behaviour)],
        # Each environment gives one piece of `time_horizon` steps, until the buffer is full.
        "num_envs": math.ceil(hyper.buffer_size / behaviour.time_horizon),
        "seed": 0 if seed == -1 else seed,
        "steps": 0 if cloning_only else behaviour.max_steps,
        "log_steps": behaviour.summary_freq,
        "demos": _demo_path(behaviour),
        "ppo": _ppo(behaviour) | (_cloning_alone(behaviour) if cloning_only else {}),
    }


def _chosen(configuration: Configuration, name: str | None) -> tuple[str, Behaviour]:
    listed, defaults = configuration.behaviors or {}, configuration.default_settings
    if name is None and len(listed) <= 1:
        name = next(iter(listed), "default_settings")
    if name is None or (name not in listed and defaults is None):
        raise InputError(
            f"choose a behaviour with --behavior; it lists {', '.join(listed) or 'none'}"
        )
    values = merged(defaults or {}, listed.get(name) or {})
    # Another trainer's own keys would be reported as unknown, which hides the cause.
    if (trainer := str(values.get("trainer_type", "ppo"))) != "ppo":
        raise InputError(f"warpzone lacks trainer_type {trainer!r}, and has only ppo")
    return name, Behaviour.parse(values)


def _lacking(configuration: Configuration, behaviour: Behaviour) -> Iterator[str]:
    signals, starts = behaviour.reward_signals, configuration.checkpoint_settings or {}
    if behaviour.network_settings.memory is not None:
        yield "network_settings.memory (a recurrent network)"
    for network in [behaviour.network_settings] + (
        [signals.gail.network_settings] if signals.gail else []
    ):
        if network.vis_encode_type not in _CONVOLUTIONS:
            yield f"vis_encode_type {network.vis_encode_type!r}"
    for signal in sorted(signals.model_fields_set - {"extrinsic", "gail"}):
        yield f"reward_signals.{signal}"
    if signals.gail and signals.gail.use_vail:
        yield "reward_signals.gail.use_vail"
    if behaviour.self_play is not None:
        yield "self_play"
    if behaviour.init_path:
        yield "init_path (--from takes a warpzone agent)"
    for key in ("initialize_from", "resume", "load_model", "inference"):
        if starts.get(key):
            yield f"checkpoint_settings.{key} (it cannot read ML-Agents' checkpoints)"
    if configuration.environment_parameters:
        yield "environment_parameters (--set env.NAME=VALUE gives a fixed one)"


def _demo_path(behaviour: Behaviour) -> str | None:
    users = behaviour.behavioral_cloning, behaviour.reward_signals.gail
    paths = {user.demo_path for user in users if user}
    if len(paths) > 1:
        raise InputError("warpzone lacks a separate demo_path for gail and behavioral_cloning")
    return paths.pop() if paths else None


def _ppo(behaviour: Behaviour) -> dict[str, Any]:
    hyper, extrinsic = behaviour.hyperparameters, behaviour.reward_signals.extrinsic

    def schedule(kind: str | None, start: float, end: float) -> Any:
        is_linear = (kind or hyper.learning_rate_schedule) == "linear"
        return {"start": start, "end": end} if is_linear else start

    return {
        "network": _network(behaviour.network_settings),
        "optimiser": {"rate": schedule(None, hyper.learning_rate, 1e-10)},
        "gamma": extrinsic.gamma if extrinsic else 0.99,
        "reward_strength": extrinsic.strength if extrinsic else 0,
        "gae_lambda": hyper.lambd,
        "rollout_steps": behaviour.time_horizon,
        "epochs": hyper.num_epoch,
        "batch_size": hyper.batch_size,
        "clip": schedule(hyper.epsilon_schedule, hyper.epsilon, 0.1),
        "clip_each_branch": True,
        "clip_values": True,
        "entropy": schedule(hyper.beta_schedule, hyper.beta, 1e-5),
        "shared_critic": hyper.shared_critic,
        "playing_temperature": 0 if behaviour.network_settings.deterministic else 1,
        "bc": _cloning(behaviour),
        "gail": _gail(behaviour),
    }


def _network(network: Network, units: int | None = None) -> dict[str, Any]:
    return {
        "convolutions": _CONVOLUTIONS[network.vis_encode_type],
        "hidden": [units or network.hidden_units] * network.num_layers,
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
        "network": _network(gail.network_settings, gail.encoding_size),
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
    # Cloning does not narrow the spread of continuous actions, so the agent must not sample.
    return {"bc": merged(_cloning(behaviour), passes), "gail": None, "playing_temperature": 0}


def _departures(behaviour: Behaviour) -> Iterator[str]:
    gail = behaviour.reward_signals.gail
    if behaviour.network_settings.normalize:
        yield "normalize: the mean and spread are measured once, at the start, with no clamp."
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
        yield "normalize: the mean and spread are those of the demonstrations, with no clamp."
    if behaviour.behavioral_cloning and behaviour.behavioral_cloning.samples_per_update:
        yield "behavioral_cloning.samples_per_update: each pass takes all the demonstrations."


def _unused(configuration: Configuration, behaviour: Behaviour) -> Iterator[str]:
    names = [name for name in _WITHOUT_EFFECT if name in behaviour.model_fields_set]
    if "goal_conditioning_type" in behaviour.network_settings.model_fields_set:
        names.append("goal_conditioning_type")
    for section in ("env_settings", "engine_settings", "checkpoint_settings", "torch_settings"):
        keys = getattr(configuration, section) or {}
        names += [f"{section}.{key}" for key in keys if (section, key) != ("env_settings", "seed")]
    if names:
        yield f"Not used here: {', '.join(names)}."
