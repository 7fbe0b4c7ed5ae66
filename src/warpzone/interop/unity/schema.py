"""The keys and defaults of a Unity ML-Agents 1.1 trainer configuration."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from warpzone.settings import Settings

# YAML reads 1.0e7 as text.
Whole = Annotated[
    int, Field(lt=2**63), BeforeValidator(lambda x: float(x) if isinstance(x, str) else x)
]
Count = Annotated[Whole, Field(ge=1)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
ScheduleKind = Literal["linear", "constant"]


class Hyperparameters(Settings):
    batch_size: Count = 1024
    buffer_size: Count = 10_240
    learning_rate: float = Field(default=3e-4, gt=0)
    beta: Weight = 0.005
    epsilon: Weight = 0.2
    lambd: Share = 0.95
    num_epoch: Count = 3
    shared_critic: bool = False
    learning_rate_schedule: ScheduleKind = "linear"
    beta_schedule: ScheduleKind | None = None
    epsilon_schedule: ScheduleKind | None = None


class Network(Settings):
    normalize: bool = False
    hidden_units: Count = 128
    num_layers: int = Field(default=2, ge=1, le=16)
    vis_encode_type: str = "simple"
    goal_conditioning_type: str = "hyper"
    deterministic: bool = False
    memory: Any = None


class Signal(Settings):
    gamma: Share = 0.99
    strength: Weight = 1.0
    network_settings: Network = Network()


class GAILSignal(Signal):
    demo_path: str
    learning_rate: float = Field(default=3e-4, gt=0)
    use_actions: bool = False
    use_vail: bool = False
    encoding_size: Count | None = None


class Signals(Settings):
    extrinsic: Signal | None = None
    gail: GAILSignal | None = None
    curiosity: Any = None
    rnd: Any = None


class Cloning(Settings):
    demo_path: str
    steps: Whole = Field(default=0, ge=0)
    strength: Weight = 1.0
    samples_per_update: Whole = Field(default=0, ge=0)
    num_epoch: Count | None = None
    batch_size: Count | None = None


class Behaviour(Settings):
    trainer_type: str = "ppo"
    hyperparameters: Hyperparameters = Hyperparameters()
    network_settings: Network = Network()
    reward_signals: Signals = Signals(extrinsic=Signal())
    behavioral_cloning: Cloning | None = None
    max_steps: Count = 500_000
    time_horizon: Count = 64
    summary_freq: Count = 50_000
    checkpoint_interval: Count = 500_000
    keep_checkpoints: int = 5
    even_checkpoints: bool = False
    threaded: bool = False
    init_path: str | None = None
    self_play: Any = None


class Configuration(Settings):
    behaviors: dict[str, dict[str, Any] | None] | None = None
    default_settings: dict[str, Any] | None = None
    env_settings: dict[str, Any] | None = None
    engine_settings: dict[str, Any] | None = None
    environment_parameters: dict[str, Any] | None = None
    checkpoint_settings: dict[str, Any] | None = None
    torch_settings: dict[str, Any] | None = None
    debug: bool = False
