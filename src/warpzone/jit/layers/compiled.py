"""The one way in to the compiled layers."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any, TypeVar, cast

from torch import nn

from warpzone.jit.layers.chain import Chain
from warpzone.jit.layers.log_probs import CompiledLogProbs
from warpzone.jit.layers.modules import LogProbs

Module = TypeVar("Module", bound=nn.Module)


def compiled(module: Module) -> Module:
    """The same module, with the same parameters under the same names, but quicker on a CPU.

    In each `nn.Sequential`, however deep, the runs of layers that `Chain` knows become one call,
    as `LogProbs` does. torch still runs all other layers, and every layer on a GPU, under
    autocast, or for export.
    """
    if isinstance(module, LogProbs):
        return cast(Module, CompiledLogProbs(module.sizes.tolist()))
    for name, child in module.named_children():
        setattr(module, name, compiled(child))
    if type(module) is not nn.Sequential:
        return module
    # `named_children` would leave out a layer that is used twice.
    every = module.named_modules(remove_duplicate=False)
    layers = OrderedDict((name, layer) for name, layer in every if name and "." not in name)
    return cast(Module, CompiledSequential(layers).train(module.training))


class CompiledSequential(nn.Sequential):
    def __init__(self, *layers: Any) -> None:
        super().__init__(*layers)
        self._steps: list[Any] = []
        waiting = list(_flattened(self))
        while waiting:
            chain = Chain.leading(waiting)
            self._steps.append(chain or waiting[0])
            del waiting[: len(chain.modules) if chain else 1]

    def forward(self, inputs: Any) -> Any:
        for step in self._steps:
            inputs = step(inputs)
        return inputs


def _flattened(sequence: nn.Sequential) -> Iterator[nn.Module]:
    for layer in sequence:
        yield from _flattened(layer) if type(layer) is CompiledSequential else [layer]
