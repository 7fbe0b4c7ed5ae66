"""The keys and defaults of a Unity ML-Agents 1.1 trainer configuration, read as it reads them."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from warpzone.common.trees import merged
from warpzone.errors import InputError
from warpzone.settings import Settings

# YAML reads 1.0e7 as text.
Whole = Annotated[
    int, Field(lt=2**63), BeforeValidator(lambda x: float(x) if isinstance(x, str) else x)
]
Count = Annotated[Whole, Field(ge=1)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
ScheduleKind = Literal["linear", "constant"]
NO_SEED = -1


def without_team(behaviour: str) -> str:
    """A game names one like "Walker?team=0", and a configuration like "Walker"."""
    return behaviour.partition("?")[0]


class Section(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Hyperparameters(Section):
    batch_size: Count = 1024
    buffer_size: Count = 10_240
    learning_rate: float = Field(default=3e-4, gt=0)
    beta: Weight = 0.005
    epsilon: Weight = 0.2
    lambd: Share = 0.95
    num_epoch: Count = 3
    shared_critic: bool = False
    learning_rate_schedule: ScheduleKind = "linear"
    beta_schedule: ScheduleKind = "linear"
    epsilon_schedule: ScheduleKind = "linear"

    @model_validator(mode="before")
    @classmethod
    def _follow_the_learning_rate(cls, values: Any) -> Any:
        if not isinstance(values, dict) or "learning_rate_schedule" not in values:
            return values
        kind = values["learning_rate_schedule"]
        return {"beta_schedule": kind, "epsilon_schedule": kind} | values


class Network(Section):
    normalize: bool = False
    hidden_units: Count = 128
    num_layers: int = Field(default=2, ge=1, le=16)
    vis_encode_type: str = "simple"
    goal_conditioning_type: str = "hyper"
    deterministic: bool = False
    memory: Any = None


class Signal(Section):
    gamma: Share = 0.99
    strength: Weight = 1.0
    network_settings: Network = Network()


class GAILSignal(Signal):
    demo_path: str
    learning_rate: float = Field(default=3e-4, gt=0)
    use_actions: bool = False
    use_vail: bool = False
    encoding_size: Count | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_encoding_size(cls, values: Any) -> Any:
        """An old name for `hidden_units`, which any `network_settings` overrule."""
        if not isinstance(values, dict) or not values.get("encoding_size"):
            return values
        return {"network_settings": {"hidden_units": values["encoding_size"]}} | values


class Signals(Section):
    extrinsic: Signal | None = None
    gail: GAILSignal | None = None
    curiosity: Any = None
    rnd: Any = None


class Cloning(Section):
    demo_path: str
    steps: Whole = Field(default=0, ge=0)
    strength: Weight = 1.0
    samples_per_update: Whole = Field(default=0, ge=0)
    num_epoch: Count | None = None
    batch_size: Count | None = None


class Behaviour(Section):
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
    framework: Any = None


class Constant(Section):
    seed: int = NO_SEED
    value: float = 0.0


class Uniform(Section):
    seed: int = NO_SEED
    min_value: float = 0.0
    max_value: float = 1.0


class Gaussian(Section):
    seed: int = NO_SEED
    mean: float = 1.0
    st_dev: float = 1.0


class MultiRange(Section):
    seed: int = NO_SEED
    intervals: list[tuple[float, float]] = Field(default=[(0.0, 1.0)])


_SAMPLERS: dict[str, type[Section]] = {
    "constant": Constant,
    "uniform": Uniform,
    "gaussian": Gaussian,
    "multirangeuniform": MultiRange,
}


class Sampler(Section):
    sampler_type: Literal["constant", "uniform", "gaussian", "multirangeuniform"]
    sampler_parameters: Constant | Uniform | Gaussian | MultiRange

    @model_validator(mode="before")
    @classmethod
    def _read_a_number(cls, values: Any) -> Any:
        if isinstance(values, dict):
            return values
        return {"sampler_type": "constant", "sampler_parameters": {"value": values}}

    @field_validator("sampler_parameters", mode="before")
    @classmethod
    def _read_as_its_type(cls, values: Any, info: ValidationInfo) -> Any:
        return _SAMPLERS[info.data.get("sampler_type", "constant")].parse(values)


class Criteria(Section):
    behavior: str
    measure: Literal["reward", "progress"] = "reward"
    min_lesson_length: Whole = 0
    signal_smoothing: bool = True
    threshold: float = 0.0
    require_reset: bool = False


class Lesson(Section):
    name: str
    value: Sampler
    completion_criteria: Criteria | None = None


class Parameter(Section):
    """One that never changes is a curriculum of one lesson."""

    curriculum: list[Lesson] = Field(min_length=1)

    @field_validator("curriculum")
    @classmethod
    def _can_finish(cls, lessons: list[Lesson]) -> list[Lesson]:
        if not all(lesson.completion_criteria for lesson in lessons[:-1]):
            raise ValueError("each lesson but the last needs completion_criteria")
        return lessons


class EnvSettings(Section):
    env_path: str | None = None
    env_args: list[str] | None = None
    base_port: int = 5005
    num_envs: int = 1
    num_areas: int = 1
    timeout_wait: int = 60
    seed: int = Field(default=NO_SEED, ge=NO_SEED)
    max_lifetime_restarts: int = 10
    restarts_rate_limit_n: int = 1
    restarts_rate_limit_period_s: int = 60


class EngineSettings(Section):
    width: int = 84
    height: int = 84
    quality_level: int = 5
    time_scale: float = 20
    target_frame_rate: int = -1
    capture_frame_rate: int = 60
    no_graphics: bool = False
    no_graphics_monitor: bool = False


class Configuration(Section):
    behaviors: dict[str, dict[str, Any] | None] = Field(default={})
    default_settings: dict[str, Any] | None = None
    env_settings: EnvSettings = EnvSettings()
    engine_settings: EngineSettings = EngineSettings()
    environment_parameters: dict[str, Parameter] = Field(default={})
    checkpoint_settings: dict[str, Any] = Field(default={})
    torch_settings: dict[str, Any] = Field(default={})
    debug: bool = False

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_sections(cls, values: dict[str, Any]) -> Any:
        return {key: value for key, value in values.items() if value is not None}

    @field_validator("environment_parameters", mode="before")
    @classmethod
    def _make_curricula(cls, parameters: Any) -> Any:
        if not isinstance(parameters, dict):
            return parameters
        return {
            name: value
            if isinstance(value, dict) and "curriculum" in value
            else {"curriculum": [{"name": name, "value": value}]}
            for name, value in parameters.items()
        }

    def written(self, name: str | None) -> dict[str, Any]:
        """What the file itself says of a behaviour."""
        return merged(self.default_settings or {}, self.behaviors.get(name or "") or {})

    def behaviour(self, name: str | None) -> Behaviour:
        """`default_settings` are completed first, so a behaviour inherits their defaults too."""
        own, defaults = self.behaviors.get(name or "") or {}, self.default_settings
        # Another trainer's own keys would be reported as unknown, which hides the cause.
        for values in (own, defaults or {}):
            if (trainer := str(values.get("trainer_type", "ppo"))) != "ppo":
                raise InputError(f"warpzone lacks trainer_type {trainer!r}, and has only ppo")
        if defaults is not None:
            own = merged(Behaviour.parse(defaults).model_dump(exclude_none=True), own)
        return Behaviour.parse(own)
