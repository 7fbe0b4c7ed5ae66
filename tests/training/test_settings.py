"""Every setting takes effect or is refused, by one rule of merging."""

import sys

import gymnasium as gym
import numpy as np
import pytest
import yaml

import warpzone as package
from tests.command import needs_rom, warpzone
from tests.recordings import MARIO
from warpzone.common.trees import nested, settings_in, value_at
from warpzone.errors import InputError
from warpzone.learners.registry import learner_name
from warpzone.settings import Settings
from warpzone.training.preset_files import Preset, preset_files, read_preset
from warpzone.training.stages import stage_configs

RECORDS = ("description", "notes", "code", "inputs", "stages", "env_id")
OF_ONE_RUN = ("steps", "minutes", "start_from", "distil")
WORDS = {"activation": "tanh", "kind": "rmsprop", "device": "auto", "actions": "complex"}
WORDS |= {"observation": "paper", "reward": "positive", "track": "eight", "guided": False}


def configured(preset, **changes):
    return read_preset(preset).configured({k.replace("__", "."): v for k, v in changes.items()})


def another(name, value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1 if isinstance(value, int) else value * 0.9 or 0.01
    if isinstance(value, list):
        return value * 2 if name[-1] == "hidden" else value[:-1] or None
    return WORDS.get(name[-1]) if value else None


def outcome(make):
    try:
        return make()
    except InputError:
        return None


@pytest.mark.parametrize("preset", preset_files())
def test_each_setting_of_a_preset_changes_alone_and_in_every_stage_or_is_refused(preset):
    read, taken = read_preset(preset), 0
    before = dict(settings_in(read.configured().as_dict()))
    for name, value in before.items():
        new = another(name, value)
        if name[0] in RECORDS or new in (None, value):
            continue
        config = outcome(lambda: read.configured({".".join(name): new}))  # noqa: B023
        extended = outcome(Preset("mine.yaml", read.base, nested(name, new)).configured)
        assert extended == config, name
        if config:
            after, taken = dict(settings_in(config.as_dict())), taken + 1
            assert after.get(name, after.get(name[:-1])) == new  # a schedule may now be constant
            others = {key for key in after if after[key] != before.get(key)} - {name, name[:-1]}
            assert others <= ({("env", "actions")} if "full_game" in name else {("stages",)}), name
            stages = [] if name[0] in OF_ONE_RUN else [own for _, own in stage_configs(config)]
            for own in stages:
                assert value_at(own.as_dict(), name) in (new, None), name
    assert taken > 15


TINY = {"num_envs": 4, "steps": 64, "rollout_steps": 4}
OWN_DEMOS = {"own_demos.episodes": 2, "race_seconds": 2, "generated_tracks": 2}
PIXELS = {"num_envs": 4, "steps": 64, "validation": None}


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        (
            "vector-ppo",
            TINY
            | {"env_id": "Pendulum-v1", "validation.every_steps": 64, "validation.episodes": 1},
        ),
        ("kart-imitation", TINY | OWN_DEMOS | {"bc.epochs": 1}),
        ("bc", OWN_DEMOS | {"epochs": 2}),
        pytest.param(
            "mario",
            PIXELS | {"replay_steps": 99, "steps_per_update": 8, "batch_size": 8},
            marks=needs_rom,
        ),
    ],
)
def test_each_setting_of_a_learner_is_read_in_training_or_is_refused(
    preset, changes, tmp_path, monkeypatch
):
    read = set()

    def noting(settings, name):
        caller = sys._getframe(1).f_globals["__name__"]
        if caller.startswith("warpzone.") and not caller.endswith(("unused", "changes")):
            read.add((type(settings), name))
        return object.__getattribute__(settings, name)

    with monkeypatch.context() as patch:
        patch.setattr(Settings, "__getattribute__", noting, raising=False)
        run = package.train(preset, out=tmp_path / "run", set=changes)
        package.evaluate(
            run,
            episodes=1,
            **({"track": "meadow"} if "own_demos.episodes" in changes else {}),
            set={"patience": 2} if preset == "mario" else {},
        )

    learner = Preset("", run.config(), {}).configured().learner
    for name, value in settings_in(learner.model_dump(mode="json")):
        owner = learner
        for key in name[:-1]:
            owner = getattr(owner, key)
        new = another(name, value)
        if (type(owner), name[-1]) not in read and new not in (None, value):
            dotted = ".".join([learner_name(learner), *name])
            with pytest.raises(InputError):
                package.train(preset, out=tmp_path / dotted, set=changes | {dotted: new})
                pytest.fail(f"{dotted} is accepted and never read")


def test_a_short_name_means_what_is_in_use():
    assert configured("bc", epochs=1).ppo.bc.epochs == 1
    assert configured("bc", rate=0.5).ppo.bc.rate == 0.5
    assert configured("kart-imitation", epochs=2).ppo.epochs == 2
    assert configured("kart-imitation", held_out=0.3).ppo.bc.held_out == 0.3


def test_a_mapping_changes_only_what_it_names():
    reward = configured("mario-ddqn-classic", reward__death=-5).env["reward"]
    assert reward == {"distance": 1, "score": 1, "clear": 0, "death": -5, "stall": 0, "step": 0}
    optimiser = configured("kart", optimiser={"rate": 0.001}).ppo.optimiser
    assert (optimiser.kind, optimiser.rate.end, optimiser.max_gradient_norm) == ("muon", 0.001, 1)


def test_schedules():
    epsilon = configured("mario", epsilon__share=0.9).dqn.epsilon
    assert (epsilon.start, epsilon.end, epsilon.share, epsilon.steps) == (1, 0.1, 0.9, None)
    entropy = configured("mario-ppo", entropy__end=0).ppo.entropy
    assert (entropy.start, entropy.end) == (0.02, 0)
    assert configured("mario", rate={"start": 1e-3, "end": 0}).dqn.optimiser.rate.steps is None


def test_a_change_reaches_stages_that_have_their_own_value():
    stages = stage_configs(configured("mario-all", rate=1e-5))
    assert [own.ppo.optimiser.rate.start for _, own in stages] == [1e-5] * 8


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train bc --set gamma=0.5", "ppo.gamma would have no effect"),
        ("train mario-ppo --set entropy.steps=5", "its start and end are equal"),
        ("train mario --set observation=ram --set frame_stack=2", "ram has no frames"),
        ("train mario-all --set observation=grey", "the stage bold-teacher has its own"),
        ("train kart --set own_demos.agent=kart", "neither bc nor gail is on"),
        ("train vector-ppo --set convolutions=[[8,2,1]]", "have no picture"),
        ("eval kart --track harbour --track-scale 3", "no track is from a file"),
        ("eval mario --set sticky=0", "always measured with sticky=0.25"),
        ("train mario --from mario --set activation=tanh", "activation=relu, not tanh"),
        ("train mario-ppo --from mario", "only a dqn run can start from it"),
        ("train mario --demos .", "dqn cannot learn from --demos; use the preset bc"),
        ("train kart --set n_steps=8", "Stable-Baselines3 for our rollout_steps"),
        ("train kart --set ppo.lambd=0.9", "ML-Agents for our gae_lambda"),
        ("train vector-ppo --set g=9", "a keyword of the environment is env.g"),
    ],
)
def test_what_would_be_ignored_is_refused(words, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cause in warpzone(*words.split()).err
    assert not list(tmp_path.iterdir())


def test_a_starting_agent_brings_its_network_and_observation(tmp_path):
    run = package.train("kart", start_from="kart", steps=0, track="meadow", out=tmp_path)
    shipped = package.load("kart")
    obs = shipped.make_env(2, track="meadow").reset(seed=0)[0]
    np.testing.assert_array_equal(package.load(run).value(obs), shipped.value(obs))
    config = configured("mario-ppo", start_from="mario-all")
    assert (config.env["observation"], config.ppo.network.eyes) == ("tinted", True)


def test_stages_that_nothing_uses_are_skipped():
    assert configured("mario-all", start_from="mario-all").stages == []


def test_an_extension_is_all_trained(tmp_path):
    staged = {"start_from": "stages/a", "stages": [{"name": "a", "share": 0.75}]}
    run = package.train("vector-ppo", out=tmp_path, set=TINY | staged | {"steps": 256})
    assert run.steps() == 64
    assert package.resume(run, steps=512).steps() == 64 + 256


@pytest.mark.parametrize("level", ["4-4", "7-4", "8-4"])
def test_the_tuned_presets_can_win_a_maze_with_no_flag(level):
    env = configured("mario", levels=level).env
    assert (env["route_starts"], env["footholds"]) == (0.3, 0.4)
    assert env["actions"] == ("explorer" if level == "8-4" else "jumper")
    assert configured("mario", levels=level, route_starts=0).env["route_starts"] == 0


@needs_rom
def test_training_from_snapshots_is_measured_in_their_level(tmp_path):
    env = gym.make(MARIO, levels="4-1").unwrapped
    env.reset(seed=0)
    env.snapshot().save(tmp_path / "a.snapshot")
    assert configured("mario", snapshots=[str(tmp_path / "a.snapshot")]).env["levels"] == ["4-1"]


def circle(path, radius):
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    rows = np.column_stack([radius * np.cos(angles), radius * np.sin(angles), *np.full((2, 60), 6)])
    np.savetxt(path, rows, delimiter=",")


def test_a_track_file_is_measured_beside_generated_ones_and_known_by_its_contents(tmp_path):
    circle(file := tmp_path / "my.csv", 60)
    changes = TINY | {"generated_tracks": 2, "race_seconds": 0.2}
    run = package.train("kart", track=["generated", file], set=changes, out=tmp_path / "run")
    assert {"my", "meadow"} <= package.evaluate(run, episodes=1)["tracks"].keys()
    circle(file, 90)
    with pytest.raises(InputError, match=r"my\.csv \(env\.track\) has changed"):
        package.resume(run, steps=128)


def test_a_short_run_logs_a_curve(tmp_path):
    run = package.train("kart", track="meadow", set=TINY | {"steps": 640}, out=tmp_path)
    assert len(run.metrics()) == 20


def test_an_empty_description(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: kart\ndescription:")
    assert yaml.safe_load(warpzone("presets", tmp_path / "mine.yaml").out)["description"] == ""
