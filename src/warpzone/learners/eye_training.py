"""Giving eyes to a teacher that reads sketches. Its own layers are kept as they are."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, smooth_l1_loss

from warpzone.errors import InputError
from warpzone.learners.distil import Distiller, departure
from warpzone.learners.networks import ActorCritic
from warpzone.learners.settings import Progress
from warpzone.mario import sketch

_SCREEN = sketch.SCREEN_WIDTH, sketch.SCREEN_HEIGHT
_PARTS = sketch.GRID_NUMBERS, 2, sketch.PLAIN_NUMBERS - 2, sketch.CHOICES
_SMALL_ERROR = 0.1  # beyond it a loss grows no faster, as some things cannot be seen
_WEIGHTS = {"grids_loss": 0.5, "position_loss": 0.2, "numbers_loss": 0.5, "choice_loss": 0.2}
# The first layer is large and still. The rest are few things, and each may be fatal.
_CARE = torch.cat(
    [torch.tensor([1.0, 3, 2, 1.5]).repeat_interleave(window.side**2) for window in sketch.WINDOWS]
)


def take_over(teacher: ActorCritic, pupil: ActorCritic) -> None:
    """Give the pupil the teacher's layers, to follow its eyes."""
    theirs, ours = teacher.state_dict(), pupil.state_dict()
    centre, scale = theirs.pop("encoder.centre"), theirs.pop("encoder.scale")
    if len(scale) != sketch.SIZE or centre.any() or (scale != 1).any() or teacher.critic:
        raise InputError(
            "eyes need a teacher with the sketch observation, shared_critic, and standardise off"
        )
    wanted = {
        name: value.shape for name, value in ours.items() if "layers" in name or "head" in name
    }
    same_units = teacher.encoder.settings.activation == pupil.encoder.settings.activation
    if wanted != {name: value.shape for name, value in theirs.items()} or not same_units:
        raise InputError("a pupil with eyes needs its teacher's dense layers and critic")
    pupil.load_state_dict(theirs, strict=False)


class EyeTrainer(Distiller):
    """Steps in a row look alike, so only the last of each rollout is learned from."""

    @torch.no_grad()
    def _play(self, progress: Progress) -> list[Tensor]:
        teacher, arena = self._teacher.requires_grad_(False), self.arena
        for _ in range(self.settings.rollout_steps):
            advice = teacher.policy(teacher.encoder.arrange(self._teachers_view()))
            actions = teacher.actions.sample(advice, self.rng, self._lessons.temperature)
            arena.step(teacher.actions.for_env(actions))
        truth = teacher.encoder.arrange(self._teachers_view())
        return [self.network.encoder.arrange(arena.obs), truth, teacher.policy(truth)]

    def _loss(self, obs: Tensor, *targets: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        truth, advice = targets
        true_grids, true_player, true_numbers, choice = truth.split(_PARTS, 1)
        seen = self.network.encoder.look(obs, true_player)
        grids, player, numbers, _ = seen.sketch.split(_PARTS, 1)
        misses = (player - true_player) * truth.new_tensor(_SCREEN) / 4
        losses = {
            "grids_loss": ((grids - true_grids).square() @ _CARE.to(truth.device)).mean(),
            "position_loss": _cost(misses),
            "numbers_loss": _cost(numbers - true_numbers),
            "choice_loss": cross_entropy(seen.choice_logits, choice),
            "teacher_kl": departure(self._teacher.policy(seen.sketch), advice),
        }
        weights = _WEIGHTS | {"teacher_kl": self._lessons.advice_weight}
        loss = torch.stack([weights[name] * value for name, value in losses.items()]).sum()
        return loss, losses


def _cost(misses: Tensor) -> Tensor:
    costs = smooth_l1_loss(misses, torch.zeros_like(misses), reduction="sum", beta=_SMALL_ERROR)
    return costs / len(misses)
