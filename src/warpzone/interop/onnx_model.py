"""A policy as an ONNX model."""

import copy
import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from gymnasium import Space
from gymnasium.spaces import Box, MultiBinary
from torch import Tensor, nn

from warpzone.common.extras import needs_extra
from warpzone.common.spaces import Leaf, choice_sizes, leaf_names, leaves
from warpzone.errors import InputError

if TYPE_CHECKING:
    from warpzone.learners.agent import Agent

with needs_extra("onnx"):
    import onnx

_PLAIN_OPSET = 17


def plain_model(agent: "Agent") -> onnx.ModelProto:
    """Observations to the best actions, both as the environment has them."""
    observations, space = agent.observation_space, agent.action_space
    seen, done = _named("obs", observations), _named("actions", space)
    inputs = dict(
        zip(map(_traced_name, seen, seen.values()), _samples(observations, 2), strict=True)
    )
    sizes = choice_sizes(space)
    if agent.uses_masks:
        inputs["action_mask"] = torch.ones(2, sum(sizes), dtype=torch.bool)

    def act(*given: Tensor) -> dict[str, Tensor]:
        logits, means, _ = agent.outputs(given[: len(seen)])
        if agent.uses_masks:
            pairs = zip(logits, given[-1].split(sizes, dim=1), strict=True)
            logits = [_allowed(branch, mask) for branch, mask in pairs]
        outputs, branch, column = {}, 0, 0
        for name, leaf in done.items():
            size = math.prod(leaf.shape)
            if isinstance(leaf, Box):
                assert means is not None
                own = _within(means[:, column : column + size], leaf, agent.network.actions.rounds)
                column += size
            else:
                start = np.ravel(0 if isinstance(leaf, MultiBinary) else leaf.start)
                own = best(logits[branch : branch + size]) + torch.tensor(start.astype(np.int64))
                branch += size
            outputs[_traced_name(name, leaf)] = own.reshape(-1, *leaf.shape).to(_torch_type(leaf))
        return outputs

    model = traced(agent.network, act, inputs, _PLAIN_OPSET)
    _restore_types(model.graph, seen | done)
    return model


def _named(prefix: str, space: Space) -> dict[str, Any]:
    names = [f"{prefix}.{name}" if name else prefix for name in leaf_names(space)]
    if len(set(names)) < len(names):
        raise InputError(f"two parts of {space} would have the same name in the model")
    return dict(zip(names, leaves(space), strict=True))


def _allowed(logits: Tensor, mask: Tensor) -> Tensor:
    """As in `predict`, a mask that allows nothing counts as none."""
    return logits.masked_fill(~mask & mask.any(dim=1, keepdim=True), -math.inf)


def _within(means: Tensor, space: Box, rounds: bool) -> Tensor:
    # In single precision, a bound such as 0.1 would lie outside a float64 space.
    means = means.double() if space.dtype == np.float64 else means
    low, high = (torch.tensor(x.astype(float).ravel()).to(means) for x in (space.low, space.high))
    means = means.maximum(low).minimum(high)
    if space.dtype.kind == "f":
        return means
    return (means.round() if rounds else means).long()


def _is_widened(space: Leaf) -> bool:
    """torch cannot export these types, so they are traced as int64."""
    return space.dtype in (np.uint16, np.uint32, np.uint64)


def _torch_type(space: Leaf) -> torch.dtype:
    return torch.int64 if _is_widened(space) else torch.from_numpy(np.zeros(1, space.dtype)).dtype


def _traced_name(name: str, space: Leaf) -> str:
    return f"int64 of {name}" if _is_widened(space) else name


def _restore_types(graph: onnx.GraphProto, spaces: Mapping[str, Leaf]) -> None:
    widened = {_traced_name(name, leaf): name for name, leaf in spaces.items() if _is_widened(leaf)}
    for value in (*graph.input, *graph.output):
        if name := widened.get(value.name):
            kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(spaces[name].dtype))
            if value in graph.input:
                cast = onnx.helper.make_node(
                    "Cast", [name], [value.name], to=onnx.TensorProto.INT64
                )
                graph.node.insert(0, cast)
            else:
                graph.node.append(onnx.helper.make_node("Cast", [value.name], [name], to=kind))
            value.name, value.type.tensor_type.elem_type = name, kind


def _samples(space: Space, count: int) -> list[Tensor]:
    """A batch of each leaf."""
    batches = []
    for number, leaf in enumerate(copy.deepcopy(leaves(space))):
        leaf.seed(number)
        batch = np.stack([leaf.sample() for _ in range(count)])
        batches.append(torch.from_numpy(batch.astype(np.int64) if _is_widened(leaf) else batch))
    return batches


@torch.no_grad()
def check_traceable(agent: "Agent") -> None:
    """A trace records one run, so it is wrong for an encoder whose steps depend on its input."""

    def scores(*given: Tensor) -> dict[str, Tensor]:
        logits, means, _ = agent.outputs(given)
        return {"scores": torch.cat(logits if means is None else [*logits, means], dim=1)}

    graph, samples = _Graph(agent.network, scores), _samples(agent.observation_space, 17)
    with warnings.catch_warnings(action="ignore"):
        trace = torch.jit.trace(graph, [one[:2] for one in samples], check_trace=False)
    for batch in (samples, *([one[n : n + 1] for one in samples] for n in range(17))):
        expected = graph(*batch)
        try:
            torch.testing.assert_close(trace(*batch), expected, rtol=1e-3, atol=1e-3)
        except (AssertionError, RuntimeError):
            raise InputError(
                f"the encoder {agent.needs.encoder} cannot be exported, since it makes Python "
                "values of tensors; write x.shape[0] for len(x), and torch.where for an if"
            ) from None


def best(logits: Sequence[Tensor]) -> Tensor:
    return torch.cat([branch.argmax(1, keepdim=True) for branch in logits], dim=1)


class _Graph(nn.Module):
    def __init__(self, network: nn.Module, act: Callable[..., Mapping[str, Tensor]]) -> None:
        super().__init__()
        self.network, self._act = network, act
        self.training = network.training  # the exporter puts every part back in this mode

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
        try:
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
        except torch.onnx.OnnxExporterError as error:
            raise InputError(f"the network has no form in ONNX: {error!s:.200}") from None
    model = onnx.load_from_string(file.getvalue())
    # The exporter leaves out an input that the network ignores, and the shapes of some outputs.
    for values, examples in ((model.graph.input, inputs), (model.graph.output, outputs)):
        del values[:]
        values.extend(_declared(name, example) for name, example in examples.items())
    return model


def _declared(name: str, example: Tensor) -> onnx.ValueInfoProto:
    shape = ["batch" if len(example) == 2 else 1, *example.shape[1:]]
    kind = onnx.helper.np_dtype_to_tensor_dtype(example.numpy().dtype)
    return onnx.helper.make_tensor_value_info(name, kind, shape)
