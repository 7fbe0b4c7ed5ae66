"""Agents of format 1 and checkpoints of formats 1 and 2, as today's. This loads no torch.

Their weights had other names, their optimisers knew weights by position, and their continuous
actions were neither scaled nor rounded.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from gymnasium import Space

from warpzone.common.spaces import is_picture
from warpzone.errors import InputError

Arrays = dict[str, np.ndarray]

_ORDER = (
    *("encoder", "actions", "head", "critic", "value_head"),
    *("convolutions", "eyes", "codes", "layers"),
    *("maps", "pose", "offset", "top", "mix", "numbers", "table", "widen"),
    *("log_spread", "weight", "bias"),
)
"""The parts of weights' names, in the order in which an optimiser met them."""
_MUON_ORDER = (
    "encoder",
    "critic",
    "convolutions",
    "layers",
    "eyes",
    "pose",
    "top",
    "mix",
    "weight",
)


def upgraded_weights(weights: Arrays) -> Arrays:
    """Those of a policy or a Q-network."""
    if "head.weight" not in weights:
        return weights
    with _refusing_misfits():
        new = _renamed(_with_codes_joined(weights), weights)
    if (log_std := new.get("actions.continuous.log_std")) is not None:
        new["actions.continuous.centre"] = np.zeros_like(log_std)
        new["actions.continuous.reach"] = np.ones_like(log_std)
        new["actions.continuous.rounds"] = np.array(False)
    return new


def upgraded_checkpoint(state: dict[str, Any], observation_space: Space) -> dict[str, Any]:
    learner = state.get("learner")
    if not (isinstance(learner, dict) and "arena" in learner):
        return state
    with _refusing_misfits():
        upgraded = _upgraded_learner(learner, observation_space)
        return state | {
            "learner": upgraded,
            "averaged": upgraded_weights(_arrays(state["averaged"])),
        }


@contextmanager
def _refusing_misfits() -> Iterator[None]:
    try:
        yield
    except (LookupError, ValueError) as error:
        raise InputError(f"it is not as its format version says: {error!r}") from None


def _upgraded_learner(old: dict[str, Any], space: Space) -> dict[str, Any]:
    weights, runner = _arrays(old["network"]), _tree(old["arena"])
    new = {name: part for name, part in old.items() if name != "arena"}
    new["runner"] = runner | {"obs": {"0": runner["obs"]}}
    new["network"] = upgraded_weights(weights)
    new["optimiser"] = _upgraded_optimiser(old["optimiser"], weights)
    if cloner := old.get("cloner"):
        optimiser = _upgraded_optimiser(_tree(cloner)["optimiser"], weights)
        best = {"best": new["network"], "best_epoch": 0, "best_loss": 0.0}
        new["cloner"] = cloner | best | {"optimiser": optimiser}
    if gail := old.get("gail"):
        own = _arrays(_tree(gail)["discriminator"])
        new["gail"] = {
            "discriminator": _as_discriminator(_renamed(_with_codes_joined(own), own)),
            "optimiser": _as_discriminator(_upgraded_optimiser(gail["optimiser"], own)),
        }
    if "target" in old:
        new["target"] = upgraded_weights(_arrays(old["target"]))
        new["updates"] = 0
        waiting = {n: _arrays(batch) for n, batch in _tree(old.get("waiting", {})).items()}
        new["waiting"] = {n: b | {"obs": _typed(b["obs"], space)} for n, b in waiting.items()}
    elif rollout := old.get("waiting"):
        new["waiting"] = rollout | {
            "obs": _as_observed(_arrays(rollout)["obs"], space),
            "forbidden": None,
        }
    return new


def _as_observed(obs: np.ndarray, space: Any) -> np.ndarray:
    """A rollout kept them flattened, or with their channels first."""
    if obs[0].size != np.prod(space.shape):
        return obs  # they are a frozen encoder's features
    come_last = obs.ndim == 4 and len(space.shape) == 3 and space.shape[2] < space.shape[0]
    return _typed(
        (obs.transpose(0, 2, 3, 1) if come_last else obs).reshape(-1, *space.shape), space
    )


def _typed(obs: np.ndarray, space: Space) -> np.ndarray:
    return np.ascontiguousarray(obs, np.uint8 if is_picture(space) else np.float32)


def _upgraded_optimiser(slots: Any, weights: Arrays) -> Arrays:
    """From keys such as "0.3.exp_avg": a rule, a weight's position in it, and a running value."""
    slots = _arrays(slots)
    names = [name for name in weights if not name.endswith((".centre", ".scale"))]
    rules = [sorted(names, key=lambda name: _position(name, _ORDER))]
    if any(key.endswith(".velocity") for key in slots):
        hidden = [n for n in names if weights[n].ndim > 1 and _position(n, _MUON_ORDER)]
        hidden.sort(key=lambda name: _position(name, _MUON_ORDER))
        rules = [hidden, [name for name in rules[0] if name not in hidden]]
    kinds: dict[str, Arrays] = {}
    for key, value in slots.items():
        rule, position, kind = key.split(".")
        name = rules[int(rule)][int(position)]
        if kind == "step" and f"{rule}.{position}.exp_avg" not in slots:
            continue  # only Adam uses its count
        shape = () if kind == "step" else weights[name].shape
        kinds.setdefault(kind, {})[name] = value.reshape(shape).astype(np.float32)
    return {
        f"{name}.{kind}": value
        for kind, own in kinds.items()
        for name, value in _renamed(_with_codes_joined(own, weights), weights).items()
    }


def _position(name: str, order: tuple[str, ...]) -> list[int]:
    """Empty if some part of the name is not in `order`."""
    parts = name.split(".")
    if not all(part.isdecimal() or part in order for part in parts):
        return []
    return [int(part) if part.isdecimal() else order.index(part) for part in parts]


def _with_codes_joined(arrays: Arrays, weights: Arrays | None = None) -> Arrays:
    """An embedding had a layer of its own, added to the first. Now the first reads it too.

    Given `weights`, the arrays are an optimiser's running values for them.
    """
    joined = {name: value for name, value in arrays.items() if ".widen." not in name}
    for net in ("encoder", "critic"):
        first, widen = f"{net}.layers.0.", f"{net}.codes.widen."
        if widen + "weight" not in (weights or arrays) or not np.ndim(
            arrays.get(first + "weight", 0)
        ):
            continue
        if weights is None:
            joined[first + "bias"] = arrays[first + "bias"] + arrays[widen + "bias"]
        unknown = np.zeros_like((weights or arrays)[widen + "weight"])
        matrix, width = arrays[first + "weight"], (weights or arrays)[f"{net}.scale"].size
        parts = matrix[:, :width], arrays.get(widen + "weight", unknown), matrix[:, width:]
        joined[first + "weight"] = np.hstack(parts)
    return joined


def _renamed(arrays: Arrays, weights: Arrays) -> Arrays:
    """`weights` show what kind of network the arrays are of."""
    inside = "encoder"
    if "encoder.eyes.maps.weight" in weights:
        inside = "encoder.module.backbone"
    elif "encoder.codes.table.weight" in weights:
        inside = "encoder.module"
    critic = "critic" if "critic.scale" in weights else "net"
    changes = {
        r"^encoder\.": "net.",
        r"^(net|critic)\.(centre|scale)": rf"\1.{inside}.standardise.\2",
        r"^(net|critic)\.convolutions": rf"\1.{inside}.convolutions",
        r"^(net|critic)\.eyes": r"\1.encoder.module.readout",
        r"^(net|critic)\.codes": r"\1.encoder.module",
        r"^(net|critic)\.layers": r"\1.mlp.hidden",
        r"^head": "net.mlp.heads.action",
        r"^value_head": f"{critic}.mlp.heads.value",
        r"^actions\.log_spread": "actions.continuous.log_std",
    }
    renamed = {}
    for name, value in arrays.items():
        for pattern, replacement in changes.items():
            name = re.sub(pattern, replacement, name)
        renamed[name] = value
    return renamed


def _as_discriminator(arrays: Arrays) -> Arrays:
    return {k.removeprefix("net.").replace(".action.", ".expert."): v for k, v in arrays.items()}


def _tree(stored: Any) -> dict[str, Any]:
    if not isinstance(stored, dict):
        raise InputError(f"expected a dictionary, not {type(stored).__name__}")
    return stored


def _arrays(stored: Any) -> Arrays:
    if not all(isinstance(value, np.ndarray) for value in _tree(stored).values()):
        raise InputError("expected only arrays")
    return stored
