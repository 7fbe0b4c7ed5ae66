"""Plain torch layers that `compiled` knows, beside torch's own."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

IMPOSSIBLE = -1e30
"""A logit or Q-value. Minus infinity would make the entropy NaN."""
_SMALLEST_STD = 0.1


def is_compilable(inputs: Tensor) -> bool:
    """Otherwise torch must do the work: on a GPU, or for export."""
    return inputs.is_cpu and not (torch.compiler.is_compiling() or torch.jit.is_tracing())


class Standardise(nn.Module):
    """A fixed centre and scale: for each number of a row, or one for all of a picture's pixels."""

    centre: Tensor
    scale: Tensor

    def __init__(self, width: int, scale: float = 1.0) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.full((width,), scale))

    def fit(self, batch: Tensor) -> None:
        std, mean = torch.std_mean(batch.reshape(-1, len(self.scale)).float(), 0)
        self.centre.copy_(mean)
        # A number that has not varied yet may do so later.
        self.scale.copy_(1 / torch.where(std > 0, std.clamp(_SMALLEST_STD), 1))

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.dtype != torch.uint8 or inputs.ndim != 4:
            return (inputs - self.centre) * self.scale
        # Convolutions want channels side by side, and bytes are the quickest form to move.
        if not inputs.is_contiguous(memory_format=torch.channels_last):
            inputs = torch.stack(inputs.unbind(1), dim=-1).permute(0, 3, 1, 2)
        is_autocast = torch.is_autocast_enabled(inputs.device.type)
        pixels = inputs.to(torch.bfloat16 if is_autocast else self.scale.dtype)
        return pixels.sub_(self.centre[0]).mul_(self.scale[0])


class FlattenMaps(nn.Module):
    """[batch, channel, y, x] to rows with the channels innermost, as they lie in memory."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)


class Heads(nn.ModuleDict):
    """Linear layers that all read the same features, in full precision. Gives a tuple."""

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        if not torch.is_autocast_enabled(features.device.type):
            return tuple(head(features) for head in self.values())
        with torch.autocast(features.device.type, enabled=False):
            return self.forward(features.float())


class LogProbs(nn.Module):
    """Of categorical distributions with these `sizes`, whose logits are padded to the widest."""

    padding: Tensor

    def __init__(self, sizes: Sequence[int]) -> None:
        super().__init__()
        self.sizes = np.array(sizes)
        is_unused = np.arange(max(sizes)) >= self.sizes[:, None]
        self.register_buffer("padding", torch.tensor(is_unused) * IMPOSSIBLE, persistent=False)

    def forward(self, logits: Tensor, choices: Tensor) -> tuple[Tensor, Tensor]:
        """Each choice's log-probability, as [branch, batch], and the mean entropy of a row."""
        log_probs = (logits.reshape(-1, *self.padding.shape) + self.padding).log_softmax(2)
        entropy = -(log_probs.exp() * log_probs).sum() / len(logits)
        return log_probs.gather(2, choices[..., None])[..., 0].T, entropy
