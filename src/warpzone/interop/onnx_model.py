"""A policy as an ONNX model."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from warpzone.common.extras import needs_extra
from warpzone.common.spaces import ActionSpace

with needs_extra("onnx"):
    import onnx

_PLAIN_OPSET = 17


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
            actions = best(scores) + torch.tensor(np.ravel(space.start))
        dtype = torch.from_numpy(np.zeros(1, space.dtype)).dtype
        return {"actions": actions.reshape(-1, *(space.shape or ())).to(dtype)}

    example = torch.from_numpy(np.zeros((2, *observations.shape), observations.dtype))
    return traced(policy.network, act, {"obs": example}, _PLAIN_OPSET)


def branch_sizes(space: ActionSpace) -> list[int]:
    assert not isinstance(space, Box)
    return np.ravel(space.n if isinstance(space, Discrete) else space.nvec).tolist()


def best(logits: Sequence[Tensor]) -> Tensor:
    return torch.cat([branch.argmax(1, keepdim=True) for branch in logits], dim=1)


class _Graph(nn.Module):
    def __init__(self, network: nn.Module, act: Callable[..., Mapping[str, Tensor]]) -> None:
        super().__init__()
        self.network, self._act = network, act

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self._act(*inputs).values())


@torch.no_grad()
def traced(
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
