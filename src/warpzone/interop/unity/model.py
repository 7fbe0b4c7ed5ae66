"""A policy as the ONNX model that Unity ML-Agents runs."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor

from warpzone.common.spaces import is_picture
from warpzone.interop.onnx_model import Policy, best, branch_sizes, traced

if TYPE_CHECKING:
    import onnx

_UNITY_OPSET = 9
_UNITY_VERSION = 3.0
_FORBIDDEN = -1e8


def unity_model(
    policy: Policy, sensors: Sequence[Sequence[int]] | None = None
) -> "onnx.ModelProto":
    """`sensors` are the shapes of Unity's observations, which joined make the policy's one."""
    observations, space = policy.observation_space, policy.action_space
    shapes = sensors or [_sensor_shape(observations)]
    inputs = {f"obs_{index}": torch.zeros(2, *shape) for index, shape in enumerate(shapes)}
    if not isinstance(space, Box):
        inputs["action_masks"] = torch.ones(2, sum(branch_sizes(space)))

    def act(*given: Tensor) -> dict[str, Tensor]:
        scores = policy.scores(_joined(given[: len(shapes)], observations))
        constants = {
            "version_number": torch.tensor([_UNITY_VERSION]),
            "memory_size": torch.tensor([0.0]),
        }
        if isinstance(space, Box):
            return constants | _continuous(scores[0], space, policy.noise)
        return constants | _discrete(scores, given[-1], branch_sizes(space), float(policy.noise))

    return traced(policy.network, act, inputs, _UNITY_OPSET)


def _channels_come_last(space: Box) -> bool:
    return len(space.shape) == 3 and space.shape[2] < space.shape[0]


def _sensor_shape(space: Box) -> tuple[int, ...]:
    """Unity's pictures have their channels first."""
    if not is_picture(space):
        return (math.prod(space.shape),)
    if _channels_come_last(space):
        return space.shape[2], *space.shape[:2]
    return (1, *space.shape)[-3:]


def _joined(sensors: Sequence[Tensor], space: Box) -> Tensor:
    if not is_picture(space):
        return torch.cat([x if x.ndim == 2 else x.flatten(1) for x in sensors], dim=1)
    picture = sensors[0] * 255  # Unity's pixels run from 0 to 1
    return picture.permute(0, 2, 3, 1) if _channels_come_last(space) else picture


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


def _continuous(means: Tensor, space: Box, spread: float | Tensor) -> dict[str, Tensor]:
    """Unity's actions run from -1 to 1, so a bounded action is scaled to that."""
    is_bounded = (space.bounded_below & space.bounded_above & (space.low < space.high)).ravel()
    low, high = (
        torch.tensor(np.where(is_bounded, bound.ravel(), unit)).float()
        for bound, unit in ((space.low, -1), (space.high, 1))
    )
    centre, reach = (high + low) / 2, (high - low) / 2

    def scaled(actions: Tensor) -> Tensor:
        return ((actions - centre) / reach).clamp(-1, 1)

    is_noisy = isinstance(spread, Tensor) or spread
    drawn = means + spread * torch.randn_like(means) if is_noisy else means
    return {
        "continuous_actions": scaled(drawn),
        "continuous_action_output_shape": torch.tensor([float(len(is_bounded))]),
        "deterministic_continuous_actions": scaled(means),
    }
