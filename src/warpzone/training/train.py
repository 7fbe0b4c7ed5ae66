"""Starting a run."""

import itertools
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from warpzone.common.paths import user_path
from warpzone.demos.store import load_demonstrations
from warpzone.envs.flags import either, settings_from_flags
from warpzone.envs.registered import is_registered
from warpzone.envs.registry import game_of
from warpzone.envs.sources import Source, source_of
from warpzone.envs.user_code import CodeNames, Encoder, Env, Reward, Wrapper
from warpzone.errors import InputError
from warpzone.interop.unity.sensors import UNITY
from warpzone.runs.folder import Run
from warpzone.training import demonstrations
from warpzone.training.changes import refuse_unused_in
from warpzone.training.config import Config
from warpzone.training.inputs import with_inputs
from warpzone.training.preset_files import Preset, in_recorded_env, read_preset
from warpzone.training.reports import OnReport
from warpzone.training.resume import budget_of, given, go_on, open_trainer


def train(
    recipe: str | Path,
    *,
    out: str | Path | None = None,
    seed: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    env: Env | None = None,
    reward: Reward | None = None,
    wrappers: Sequence[Wrapper] = (),
    encoder: Encoder | None = None,
    levels: str | Sequence[str] | None = None,
    track: str | Path | Sequence[str | Path] | None = None,
    tracks: Sequence[str | Path] | None = None,
    behavior: str | None = None,
    demos: str | Path | None = None,
    start_from: str | Path | Run | None = None,
    device: str | None = None,
    checkpoint_seconds: float | None = None,
    rom: str | Path | None = None,
    set: Mapping[str, Any] | None = None,
    on_report: OnReport = lambda report: None,
) -> Run:
    """Train an agent into a new run folder, and return that run.

    Args:
        recipe: A preset's name, or a YAML file of ours or of Unity ML-Agents.
        out: A new or empty folder. By default runs/PRESET.
        steps: The budget, summed over environments. Or give `minutes`.
        env: A Gymnasium id, "file.py:Name", a `Game`, or a class or function that makes one.
        reward: `(rewards, info) -> rewards`, on arrays over all environments.
        wrappers: Gymnasium's, put round each environment in this order.
        encoder: `(space) -> torch module`, from a batch of observations to features.
        demos: Demonstrations for cloning and GAIL.
        start_from: An agent whose weights, network and observation to begin with.
        set: Changes to any setting, such as `{"gamma": 0.9}`.
        on_report: Gets each `Report`. If it raises an exception, the run is saved and ends.
    """
    began, set = time.monotonic(), dict(set or {})
    preset = read_preset(recipe, behavior)
    demos = _demos_of(preset, set.pop("demos", demos))
    known = env_keywords(preset.values, set) | given(behavior=behavior)
    source = source_of(env, known, reward, wrappers, encoder)
    if "env_id" in set:
        source = source._replace(env_id=str(either(env, set.pop("env_id"), "--env or env_id")))
    _require_code(preset, source)

    # The folder appears only once everything has been accepted.
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        examples = demonstrations.as_ours(Path(demos), scratch) if demos else None
        preset = _in_its_env(preset, source, examples, behavior, steps)
        game = source.code.game or game_of(str(preset.base.get("env_id")))
        flags = {"levels": levels, "tracks": either(track, tracks, "track or tracks"), "rom": rom}
        chosen = {"env": settings_from_flags(game, flags) | _behavior(preset, behavior)}
        chosen |= given(seed=seed, device=device, checkpoint_seconds=checkpoint_seconds)
        chosen |= given(demos=demos, start_from=start_from and _whole_path(start_from))
        config = planned(preset, source, chosen | budget_of(steps, minutes), set)
        run = Run(user_path(out)) if out else _fresh_run(Path(recipe).stem)
        run.check_unused()
        if config.stages:
            with run.locked():
                run.check_unused()
                run.write_config(config.as_dict())
            return go_on(run, config, source.code, on_report, began)

        examples = demonstrations.gather(config, source.code, scratch, examples)
        with open_trainer(run, config, source.code, examples) as trainer:
            refuse_unused_in(trainer.spaces, preset.base, config, source.code)
            with run.locked():
                run.check_unused()
                run.write_config(config.as_dict())
                if examples:
                    demonstrations.keep_copy(examples, run)
                trainer.train(began, on_report)
    return run


def planned(preset: Preset, source: Source, *layers: Mapping[str, Any]) -> Config:
    """What a run would store. `preset` must be in the source's environment already."""
    config = preset.configured({"env": source.settings}, *layers)
    game = source.code.game or game_of(config.env_id)
    if not config.needs_no_env:
        game.check(config.env)  # before the seconds that torch takes to load
    found = {"env": game.completed(config.env), "code": source.code.names}
    return with_inputs(config.model_copy(update=found), source.code)


def _behavior(preset: Preset, name: str | None) -> dict[str, str]:
    if name and str(preset.base.get("env_id")).startswith(UNITY):
        return {"behavior": name}
    if name and not preset.is_mlagents:
        raise InputError("--behavior is for a Unity game, or a file of Unity ML-Agents")
    return {}


def _demos_of(preset: Preset, chosen: object) -> str | None:
    if chosen:
        return _whole_path(chosen)
    named = preset.values.get("demos")
    if named and not Path(demos := _whole_path(named)).exists():
        raise InputError(f"{preset.name} wants demonstrations at {demos}; give others with --demos")
    return _whole_path(named) if named else None


def env_keywords(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """As far as they are known before the environment is."""
    keywords: dict[str, Any] = {}
    for layer in layers:
        keywords |= layer["env"] if isinstance(layer.get("env"), dict) else {}
        keywords |= {key[4:]: layer[key] for key in layer if str(key).startswith("env.")}
    return keywords


def _require_code(preset: Preset, source: Source) -> None:
    """A run's own config.yaml would otherwise train something else."""
    needed = CodeNames.parse(preset.values.get("code") or {})
    kinds = ["reward", "wrappers", "encoder"] + ["env"] * (source.env_id is None)
    source.code.require(needed, preset.name, *kinds)


def _in_its_env(
    preset: Preset, source: Source, examples: Path | None, behavior: str | None, steps: int | None
) -> Preset:
    recorded = None
    if examples and preset.values.get("env_from_demos") and not source.env_id:
        recorded = load_demonstrations(examples).episodes[0].environment
    if examples and (steps == 0 or (recorded and not is_registered(recorded.id))):
        preset = read_preset(preset.name, behavior, cloning_only=True)
    if source.env_id:
        return preset.in_env(source.env_id)
    return in_recorded_env(preset, recorded) if recorded else preset


def _whole_path(name: Any) -> str:
    path = user_path(name if isinstance(name, Run) else str(name))
    return str(path.resolve() if path.exists() else name)


def _fresh_run(name: str) -> Run:
    names = (name if number == 1 else f"{name}-{number}" for number in itertools.count(1))
    return Run(next(path for path in map(Path("runs").joinpath, names) if not path.exists()))
