"""An agent as the ONNX model that Unity ML-Agents runs."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from gymnasium import Space
from gymnasium.spaces import Box
from torch import Tensor

from warpzone.common.spaces import choice_sizes, is_picture, leaves
from warpzone.errors import InputError
from warpzone.interop.onnx_model import best, traced
from warpzone.interop.unity.sensors import UNITY, Sensors
from warpzone.interop.unity.settings import UnitySettings
from warpzone.learners.agent import Agent

if TYPE_CHECKING:
    import onnx

_UNITY_OPSET = 9
_UNITY_VERSION = 3.0
_FORBIDDEN = -1e8

_Inputs = tuple[Sequence[Sequence[int]], Callable[[Sequence[Tensor]], list[Tensor]]]
"""The shape of each of Unity's sensors, and how they become the leaves of an observation."""


def unity_model(agent: Agent) -> "onnx.ModelProto":
    is_unitys = agent.env_id.startswith(UNITY)
    shapes, observed = _own_sensors(agent) if is_unitys else _sensor_each(agent.observation_space)
    inputs = {f"obs_{index}": torch.zeros(2, *shape) for index, shape in enumerate(shapes)}
    if sizes := choice_sizes(agent.action_space):
        inputs["action_masks"] = torch.ones(2, sum(sizes))
    temperature = float(agent.network.temperature)

    def act(*given: Tensor) -> dict[str, Tensor]:
        logits, means, stds = agent.outputs(observed(given[: len(shapes)]))
        outputs = {
            "version_number": torch.tensor([_UNITY_VERSION]),
            "memory_size": torch.tensor([0.0]),
        }
        if means is not None and stds is not None:
            noise = temperature * stds if temperature else None
            outputs |= _continuous(means, noise, agent.action_space)
        if sizes:
            outputs |= _discrete(logits, given[-1], sizes, temperature)
        return outputs

    return traced(agent.network, act, inputs, _UNITY_OPSET)


def _own_sensors(agent: Agent) -> _Inputs:
    """Those of the game or the recording that it learned from."""
    stored = {"observation_shapes": agent.env_settings.get("observation_shapes")}
    shapes = UnitySettings.parse(stored).observation_shapes or []
    sensors = Sensors.behind(agent.observation_space, shapes)
    if sensors is None or agent.needs.wrappers:
        raise InputError(
            f"{agent.source or 'the agent'} does not use Unity's sensors and actions as they are, "
            "so Unity could not run it"
        )

    def observed(given: Sequence[Tensor]) -> list[Tensor]:
        return [
            given[own[0].index] * 255  # Unity's pixels run from 0 to 1
            if own[0].is_camera
            else torch.cat([_flat(given[sensor.index]) for sensor in own], dim=1)
            for _, own in sorted(sensors.parts.items())  # as a `Dict` orders them
        ]

    return shapes, observed


def _sensor_each(space: Space) -> _Inputs:
    """One for each leaf of another environment's observations."""
    parts = leaves(space)
    return list(map(_sensor_shape, parts)), lambda given: list(map(_as_leaf, given, parts))


def _flat(batch: Tensor) -> Tensor:
    return batch if batch.ndim == 2 else batch.flatten(1)


def _channels_come_last(space: Box) -> bool:
    return len(space.shape) == 3 and space.shape[2] < space.shape[0]


def _sensor_shape(space: Any) -> tuple[int, ...]:
    """Unity's pictures have their channels first."""
    if not is_picture(space):
        return (math.prod(space.shape),)
    if _channels_come_last(space):
        return space.shape[2], *space.shape[:2]
    return (1, *space.shape)[-3:]


def _as_leaf(sensor: Tensor, space: Any) -> Tensor:
    if is_picture(space):
        sensor = (sensor.permute(0, 2, 3, 1) if _channels_come_last(space) else sensor) * 255
    return sensor if sensor.shape[1:] == space.shape else sensor.reshape(-1, *space.shape)


def _discrete(
    logits: Sequence[Tensor], masks: Tensor, sizes: list[int], temperature: float
) -> dict[str, Tensor]:
    ends = np.cumsum(sizes).tolist()
    allowed = [
        branch + (1 - masks[:, end - size : end]) * _FORBIDDEN
        for branch, size, end in zip(logits, sizes, ends, strict=True)
    ]
    chosen = best(allowed)
    if temperature:
        draws = [(branch / temperature).softmax(1).multinomial(1) for branch in allowed]
        chosen = torch.cat(draws, dim=1)
    return {
        "discrete_actions": chosen,
        "discrete_action_output_shape": torch.tensor([sizes], dtype=torch.float32),
        "deterministic_discrete_actions": best(allowed),
    }


def _continuous(means: Tensor, stds: Tensor | None, space: Space) -> dict[str, Tensor]:
    """Unity's actions run from -1 to 1, so a bounded action is scaled to that."""
    boxes = [leaf for leaf in leaves(space) if isinstance(leaf, Box)]
    bounds = np.hstack([np.stack([box.low.ravel(), box.high.ravel()]) for box in boxes])
    is_bounded = np.isfinite(bounds).all(axis=0) & (bounds[0] < bounds[1])
    low, high = torch.tensor(np.where(is_bounded, bounds, [[-1.0], [1.0]])).float()
    centre, reach = (high + low) / 2, (high - low) / 2

    def scaled(actions: Tensor) -> Tensor:
        return ((actions - centre) / reach).clamp(-1, 1)

    drawn = means if stds is None else means + stds * torch.randn_like(means)
    return {
        "continuous_actions": scaled(drawn),
        "continuous_action_output_shape": torch.tensor([float(len(is_bounded))]),
        "deterministic_continuous_actions": scaled(means),
    }
