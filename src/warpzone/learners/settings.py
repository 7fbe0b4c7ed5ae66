"""Every setting of the learners. Importing them does not load torch."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from warpzone.settings import Settings

_AS_GOOD_AS_ZERO = 1e-4  # of a learning rate's highest value


class Progress(NamedTuple):
    steps: int
    share: float
    """How much of the run's budget, in steps or in minutes, is spent: 0 to 1."""
    total_steps: int | None = None
    """The budget, if it is in steps."""

    def is_warming_up(self, warm_up_steps: float, steps_ahead: int = 0) -> bool:
        """A warm-up is cut short where the next steps would take it past half of the budget."""
        total = self.total_steps
        share = (self.steps + steps_ahead) / total if total else self.share
        return self.steps < warm_up_steps and (share <= 0.5 or total == 0)


class Ramp(Settings):
    """A value that moves in a straight line from `start` to `end`, and then stays there."""

    start: float = Field(ge=0)
    end: float = Field(ge=0)
    share: float = Field(default=1.0, gt=0, le=1)
    """The share of the run's budget that the move takes."""
    steps: int | None = Field(default=None, gt=0)
    """Or the number of steps that it takes."""

    def at(self, progress: Progress) -> float:
        moved = progress.steps / self.steps if self.steps else progress.share / self.share
        return self.start + (self.end - self.start) * min(moved, 1.0)

    @model_serializer(mode="wrap")
    def _briefly(self, dump: Any) -> Any:
        if self.start == self.end:
            return self.start
        return {key: value for key, value in dump(self).items() if value is not None}


def constant(value: float) -> Ramp:
    return Ramp(start=value, end=value)


Schedule = Annotated[
    Ramp, BeforeValidator(lambda x: x if isinstance(x, dict | Ramp) else {"start": x, "end": x})
]
"""A number, or a `Ramp`."""
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1, le=10**9)]
Width = Annotated[int, Field(ge=1, le=8192)]
Activation = Literal["relu", "leaky_relu", "swish", "tanh"]


class NetworkSettings(Settings):
    convolutions: list[tuple[Width, Width, Width]] = Field(
        default=[(16, 8, 4), (32, 4, 2), (32, 3, 1)], max_length=16
    )
    """Filters, size and stride of each layer. Only pictures go through these."""
    hidden: list[Width] = Field(default=[128, 128], min_length=1, max_length=16)
    """Units in each dense layer."""
    activation: Activation = "relu"
    picture_activation: Activation | None = None
    """That of the convolutions and of `picture_features`, if it differs."""
    picture_features: Width | None = None
    """The width of one more dense layer after each picture's convolutions."""
    codes: int = Field(default=0, ge=0, le=1_000_000)
    """If above 0, a vector's last number picks one of this many embeddings."""
    code_width: Width = 32
    """The width of each embedding."""
    eyes: bool = False
    """The encoder is a game's perception network, which estimates its privileged state."""
    layer_norm: bool = False
    """Normalise each dense layer before its activation."""
    standardise: bool = True
    """Scale inputs by the mean and deviation of early observations. If off, pixels are 0 to 1."""


class OptimiserSettings(Settings):
    kind: Literal["adam", "rmsprop", "muon"] = "adam"
    """Muon orthogonalises the steps of hidden layers, and leaves the rest to Adam."""
    rate: Schedule = constant(3e-4)
    """The learning rate."""
    momentum: float = Field(default=0.9, ge=0, lt=1)
    """Adam's beta1, and Muon's."""
    decay: float = Field(default=0.999, ge=0, lt=1)
    """Adam's beta2, or RMSprop's alpha: of the running mean of squared gradients."""
    smoothing: float = Field(default=1e-8, gt=0)
    """Their eps, which is added to the root of that mean."""
    max_gradient_norm: float | None = Field(default=None, gt=0)

    def rate_at(self, progress: Progress) -> float:
        """The learning rate, which is never 0 within the budget, as nothing would be learned."""
        ramp, rate = self.rate, self.rate.at(progress)
        if ramp.end <= ramp.start * _AS_GOOD_AS_ZERO:
            rate = max(rate, ramp.start + (ramp.end - ramp.start) * progress.share)
        return rate or max(ramp.start, ramp.end) * _AS_GOOD_AS_ZERO


class LearnerSettings(Settings):
    network: NetworkSettings = NetworkSettings()
    optimiser: OptimiserSettings = OptimiserSettings()
    gamma: Share = 0.99
    batch_size: Count = 256
    average_steps: int = Field(default=0, ge=0)
    """The agent is a running mean of the weights over about this many steps. 0 takes the latest."""
    overlap: bool | None = None
    """Play while learning from what was played just before. If not given: only on a GPU."""
    bfloat16: bool | None = None
    """Train in half precision. If not given: only a large network, on a CPU that is made for it."""

    @property
    def imitates(self) -> bool:
        """Whether it learns from demonstrations."""
        return False


class PrioritySettings(Settings):
    alpha: Share = 0.5
    """How sharply sampling follows the error."""
    beta: Schedule = Ramp(start=0.4, end=1.0)
    """How fully the loss corrects for that."""


class DQNSettings(LearnerSettings):
    double: bool = True
    """The online network picks the next action, and the target network values it."""
    duelling: bool = False
    n_step: int = Field(default=1, ge=1, le=100)
    priorities: PrioritySettings | None = None
    """Prioritised replay. Without it, sampling is uniform."""
    replay_steps: Count = 1_000_000
    warm_up_steps: int = Field(default=10_000, ge=0)
    """Steps played before the first update, up to half of the budget."""
    steps_per_update: Count = 4
    target_steps: Count = 10_000
    """Steps between copies to the target network."""
    clip_rewards: bool = False
    """To [-1, 1]."""
    epsilon: Schedule = Ramp(start=1.0, end=0.05, share=0.1)
    epsilon_spread: float = Field(default=1.0, gt=0, le=1)
    """The last environment explores this many times as much as the first."""
    playing_epsilon: Share = 0.0
    """The agent's probability of a random action outside training."""


class CloningSettings(Settings):
    epochs: int = Field(default=10, ge=0, le=100_000)
    """Passes over the demonstrations before any play."""
    rate: float = Field(default=1e-3, gt=0)
    batch_size: Count = 512
    held_out: float = Field(default=0.1, ge=0, lt=1)
    """The share of episodes that only measure."""
    strength: Schedule = constant(0.0)
    """During play, a cloning step at this multiple of `rate` follows each PPO step."""
    critic_steps: int = Field(default=50_000, ge=0)
    """A cloned policy is held still for this many steps, while the critic catches up."""


class GAILSettings(Settings):
    strength: Schedule = constant(1.0)
    gamma: Share = 0.99
    reward: Literal["centred", "positive"] = "centred"
    """"positive" is the original -ln(1 - D), which also pays for merely staying alive."""
    network: NetworkSettings = NetworkSettings()
    rate: float = Field(default=3e-4, gt=0)
    batch_size: Count = 512
    updates: Count = 4
    """Discriminator steps for each rollout."""
    use_actions: bool = True
    """If off, the discriminator sees only observations."""
    gradient_penalty: float = Field(default=1.0, ge=0)


class PPOSettings(LearnerSettings):
    rollout_steps: Count = 64
    """Steps that each environment plays between updates."""
    epochs: Count = 3
    gae_lambda: Share = 0.95
    clip: Schedule = constant(0.2)
    clip_each_branch: bool = False
    """Clip each part of an action alone, as Unity ML-Agents does."""
    clip_values: bool = False
    entropy: Schedule = constant(0.01)
    entropy_reduction: Literal["sum", "mean"] = "sum"
    """Over continuous actions. Unity ML-Agents takes the mean."""
    initial_std: float = Field(default=1.0, gt=0, le=100)
    """Of continuous actions, where their bounds are -1 and 1."""
    value_weight: float = Field(default=0.5, ge=0)
    shared_critic: bool = False
    """The critic reads the policy's features, instead of having a network of its own."""
    reward_scale: float = Field(default=1.0, gt=0)
    reward_strength: Schedule = constant(1.0)
    """The weight of the game's reward, beside GAIL's."""
    playing_temperature: float = Field(default=1.0, ge=0)
    """Outside training, below 1 favours the likeliest actions, and 0 always takes them."""
    bc: CloningSettings | None = None
    gail: GAILSettings | None = None
    hold_eyes: bool = False
    """Freeze the encoder. Each observation is then encoded only once, as it is played."""

    @property
    def imitates(self) -> bool:
        return bool(self.bc or self.gail)

    @model_validator(mode="after")
    def _check_frozen_encoder(self) -> Self:
        if self.hold_eyes and (self.imitates or not self.shared_critic):
            raise ValueError("hold_eyes needs shared_critic, without bc or gail")
        return self


class DistilSettings(Settings):
    """With these, PPO's network learns from a teacher and not from rewards."""

    teacher: str
    """A PPO agent with the same actions."""
    temperature: float = Field(default=1.0, gt=0)
    """Below 1, the teacher's advice favours its likeliest actions."""
    teacher_share: Schedule = Ramp(start=1.0, end=0.0, share=0.2)
    """The share of the environments in which the teacher plays, and not the student."""
    advice_weight: float = Field(default=0.3, ge=0)
    """For a perception network: the weight of the teacher's KL divergence in its loss."""


class SelfPlaySettings(Settings):
    """With these, frozen copies of the learner are among its opponents."""

    snapshots: int = Field(default=5, ge=1, le=32)
    """How many are taken, at even shares of the budget from its start."""
