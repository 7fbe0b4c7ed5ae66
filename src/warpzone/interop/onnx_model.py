"""A policy as an ONNX model: a plain one, or the one that Unity ML-Agents runs."""

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from warpzone.common.extras import needs_extra
from warpzone.common.spaces import ActionSpace, is_picture

with needs_extra("onnx"):
    import onnx

_PLAIN_OPSET, _UNITY_OPSET = 17, 9
_UNITY_VERSION = 3.0
_FORBIDDEN = -1e8


@dataclass(frozen=True)
class Policy:
    observation_space: Box
    action_space: ActionSpace
    network: nn.Module
    scores: Callable[[Tensor], list[Tensor]]
    """A float batch of raw observations to each branch's logits, or to one tensor of means."""
    noise: float | Tensor
    """The temperature of discrete actions, or the spread of continuous ones. 0 takes the best."""


def plain_model(policy: Policy) -> onnx.ModelProto:
    """`obs` to `actions`, both as the environment has them, with no sampling."""
    observations, space = policy.observation_space, policy.action_space

    def act(obs: Tensor) -> dict[str, Tensor]:
        scores = policy.scores(obs.float())
        if isinstance(space, Box):
            low, high = (torch.tensor(x.ravel()).float() for x in (space.low, space.high))
            actions = scores[0].maximum(low).minimum(high)
        else:
            actions = _best(scores) + torch.tensor(np.ravel(space.start))
        dtype = torch.from_numpy(np.zeros(1, space.dtype)).dtype
        return {"actions": actions.reshape(-1, *(space.shape or ())).to(dtype)}

    example = torch.from_numpy(np.zeros((2, *observations.shape), observations.dtype))
    return _traced(policy.network, act, {"obs": example}, _PLAIN_OPSET)


def unity_model(policy: Policy, sensors: Sequence[Sequence[int]] | None = None) -> onnx.ModelProto:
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

    return _traced(policy.network, act, inputs, _UNITY_OPSET)


def branch_sizes(space: ActionSpace) -> list[int]:
    assert not isinstance(space, Box)
    return np.ravel(space.n if isinstance(space, Discrete) else space.nvec).tolist()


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


def _best(logits: Sequence[Tensor]) -> Tensor:
    return torch.cat([branch.argmax(1, keepdim=True) for branch in logits], dim=1)


def _discrete(
    logits: Sequence[Tensor], masks: Tensor, sizes: list[int], temperature: float
) -> dict[str, Tensor]:
    ends = np.cumsum(sizes).tolist()
    allowed = [
        branch + (1 - masks[:, end - size : end]) * _FORBIDDEN
        for branch, size, end in zip(logits, sizes, ends, strict=True)
    ]
    chosen = _best(allowed)
    if temperature:
        draws = [(branch / temperature).softmax(1).multinomial(1) for branch in allowed]
        chosen = torch.cat(draws, dim=1)
    return {
        "discrete_actions": chosen,
        "discrete_action_output_shape": torch.tensor([sizes], dtype=torch.float32),
        "deterministic_discrete_actions": _best(allowed),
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


class _Graph(nn.Module):
    def __init__(self, network: nn.Module, act: Callable[..., Mapping[str, Tensor]]) -> None:
        super().__init__()
        self.network, self._act = network, act

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self._act(*inputs).values())


@torch.no_grad()
def _traced(
    network: nn.Module,
    act: Callable[..., Mapping[str, Tensor]],
    inputs: Mapping[str, Tensor],
    opset: int,
) -> onnx.ModelProto:
    """The examples are batches of two, which tells a batch from a constant, whose length is one."""
    file = io.BytesIO()
    with torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
        outputs = act(*inputs.values())
        # Only torch's tracing exporter reaches down to Unity's opset.
        torch.onnx.export(
            _Graph(network, act),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=opset,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in inputs},
        )
    model = onnx.load_from_string(file.getvalue())
    for output, example in zip(model.graph.output, outputs.values(), strict=True):
        shape = ["batch" if len(example) == 2 else 1, *example.shape[1:]]
        kind = output.type.tensor_type.elem_type
        output.CopyFrom(onnx.helper.make_tensor_value_info(output.name, kind, shape))
    return model
