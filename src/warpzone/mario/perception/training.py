"""Teaching the perception network to feed the dense layers of a teacher that reads sketches."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, smooth_l1_loss

from warpzone.errors import InputError
from warpzone.learners.distil import Distiller
from warpzone.learners.losses import kl_from_teacher
from warpzone.learners.networks import ActorCritic
from warpzone.learners.settings import Progress
from warpzone.mario import sketch

_SCREEN = sketch.SCREEN_WIDTH, sketch.SCREEN_HEIGHT
_PARTS = sketch.GRID_NUMBERS, 2, sketch.PLAIN_NUMBERS - 2, sketch.CHOICES
_SCALING = "standardise.centre", "standardise.scale"
_SMALL_ERROR = 0.1  # beyond it a loss grows no faster, as some things cannot be seen
_WEIGHTS = {"grids_loss": 0.5, "position_loss": 0.2, "numbers_loss": 0.5, "choice_loss": 0.2}
# The first layer is large and still. The rest are few things, and each may be fatal.
_CELL_WEIGHTS = torch.cat(
    [torch.tensor([1.0, 3, 2, 1.5]).repeat_interleave(window.side**2) for window in sketch.WINDOWS]
)


def take_over(teacher: ActorCritic, student: ActorCritic) -> None:
    """Give the student the teacher's dense layers and heads, to follow its perception network."""
    centre, scale = map(teacher.net.encoder.state_dict().get, _SCALING)
    reads_sketches = scale is not None and len(scale) == sketch.SIZE
    if not reads_sketches or centre.any() or (scale != 1).any() or teacher.critic:
        raise InputError(
            "network.eyes needs a teacher with the sketch observation, shared_critic, "
            "and standardise off"
        )
    if repr(teacher.net.mlp) != repr(student.net.mlp):
        raise InputError("a student with network.eyes needs its teacher's dense layers and critic")
    student.net.mlp.load_state_dict(teacher.net.mlp.state_dict())


class PerceptionTrainer(Distiller):
    """Steps in a row look alike, so only the last of each rollout is learned from."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        take_over(self.teacher, self.network)

    @torch.no_grad()
    def collect(self, progress: Progress) -> tuple[Tensor, ...]:
        teacher, runner = self.teacher, self.runner
        for _ in range(self.settings.rollout_steps):
            logits = teacher.policy(teacher.tensors(self.teachers_view()))
            actions = teacher.actions.sample(logits, self.rng, self.distil.temperature)
            runner.step(teacher.actions.to_env(actions))
        truth: Any = teacher.tensors(self.teachers_view())
        return self.network.tensors(runner.obs), truth, teacher.policy(truth)  # type: ignore[return-value]

    def loss(self, *batch: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        pictures, truth, teacher_logits = batch
        true_grids, true_player, true_numbers, choice = truth.split(_PARTS, 1)
        with self.network.precision():
            seen = self.network.net.encoder.module.estimate(pictures, true_player)
        grids, player, numbers, _ = seen.sketch.split(_PARTS, 1)
        misses = (player - true_player) * truth.new_tensor(_SCREEN) / 4
        losses = {
            "grids_loss": ((grids - true_grids).square() @ _CELL_WEIGHTS.to(truth.device)).mean(),
            "position_loss": _cost(misses),
            "numbers_loss": _cost(numbers - true_numbers),
            "choice_loss": cross_entropy(seen.choice_logits, choice),
            "teacher_kl": kl_from_teacher(self.teacher.policy(seen.sketch), teacher_logits),
        }
        weights = _WEIGHTS | {"teacher_kl": self.distil.advice_weight}
        loss = torch.stack([weights[name] * value for name, value in losses.items()]).sum()
        return loss, losses


def _cost(misses: Tensor) -> Tensor:
    costs = smooth_l1_loss(misses, torch.zeros_like(misses), reduction="sum", beta=_SMALL_ERROR)
    return costs / len(misses)
