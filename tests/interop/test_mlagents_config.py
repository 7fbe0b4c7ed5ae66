import copy
import json

import pytest
import yaml

import warpzone as package
from tests.command import warpzone
from tests.interop.record_mlagents_readings import CASES, READINGS, SECTIONS, digest
from tests.outside import shared_file
from tests.toys import CUES, Echo
from warpzone.errors import InputError
from warpzone.interop.unity.config import translate
from warpzone.interop.unity.schema import Configuration
from warpzone.learners.settings import Ramp, constant
from warpzone.training.config import Config
from warpzone.training.preset_files import read_preset

UNITYS = json.loads(READINGS.read_text())
DEMO = {"demo_path": "a.demo"}
LESSON = {"name": "first", "value": 1}


def example(name):
    return shared_file(f"mlagents-more/config/{name}")


def load(file, **options):
    return Config.parse(read_preset(file, **options).values | {"env_id": "unity/Game"})


@pytest.fixture
def written(tmp_path):
    def write(behaviour=None, **top):
        file = tmp_path / "trainer.yaml"
        file.write_text(yaml.safe_dump({"behaviors": {"Kart": behaviour}} | top))
        return file

    return write


@pytest.mark.parametrize("name", UNITYS)
def test_a_file_is_read_as_unitys_parser_reads_it_or_refused_by_name(name):
    values = CASES.get(name) or yaml.safe_load(example(name).read_text())
    configuration = Configuration.parse(values)
    game = [configuration.model_dump()[section] for section in SECTIONS]
    assert digest(game) == UNITYS[name]["game"]
    for behaviour, unitys in UNITYS[name]["behaviors"].items():
        if isinstance(unitys, str):
            assert (
                digest(configuration.behaviour(behaviour).model_dump(exclude={"framework"}))
                == unitys
            )
            config = Config.parse(translate(values, behaviour) | {"env_id": "unity/Game"})
            assert config.env["behavior"] == behaviour
            continue
        for choice in (behaviour, None):
            with pytest.raises(InputError, match=f"lacks .*{'.*'.join(unitys)}"):
                translate(values, choice)


def test_every_example_and_case_has_been_read_by_unitys_parser():
    files = {file.relative_to(example("")).as_posix() for file in example("").rglob("*.yaml")}
    assert len(files) == 39 and set(UNITYS) == files | set(CASES)


def test_a_file_with_gail_and_cloning_trains_in_another_environment(tmp_path):
    making = ["random", "--env", "CartPole-v1", "--episodes", 2, "--out", tmp_path / "demos"]
    assert warpzone("demos", "make", *making).status == 0
    words = ["--env", "CartPole-v1", "--demos", tmp_path / "demos", "--steps", 1]
    words += ["--set", "rollout_steps=4", "--set", "gail.updates=1", "--out", tmp_path / "run"]
    result = warpzone("train", example("imitation/PushBlock.yaml"), *words)
    assert result.status == 0, result.err
    assert "Not used here: keep_checkpoints" in result.err and "gail: " in result.err
    assert package.load(tmp_path / "run").env_id == "CartPole-v1"


def test_pushblock_means_what_it_does_to_unity():
    config = load(example("imitation/PushBlock.yaml"))
    ppo, bc, gail = config.ppo, config.ppo.bc, config.ppo.gail
    assert (config.steps, config.log_steps) == (100_000, 60_000)
    assert (config.num_envs, ppo.rollout_steps, ppo.batch_size, ppo.epochs) == (32, 64, 128, 3)
    assert (ppo.network.hidden, ppo.network.standardise) == ([256, 256], False)
    assert ppo.optimiser.rate == Ramp(start=3e-4, end=1e-10)
    assert (ppo.clip, ppo.entropy) == (Ramp(start=0.2, end=0.1), Ramp(start=0.01, end=1e-5))
    assert (bc.epochs, bc.rate, bc.batch_size, bc.critic_steps) == (0, 3e-4, 128, 0)
    assert bc.strength == Ramp(start=1, end=0, steps=50_000)
    assert (gail.strength, gail.reward, gail.updates) == (constant(0.01), "positive", 3 * 16)
    assert gail.network.hidden == [128, 128]
    assert config.demos.endswith("ExpertPushBlock.demo")


def test_listing_only_gail_drops_the_games_reward():
    assert load(example("imitation/Crawler.yaml")).ppo.reward_strength == constant(0)


def test_the_defaults_are_unitys(written):
    config = load(written())
    ppo = config.ppo
    assert (config.steps, config.num_envs * ppo.rollout_steps) == (500_000, 10_240)
    assert (ppo.batch_size, ppo.gamma, ppo.gae_lambda, ppo.entropy.start) == (
        1024,
        0.99,
        0.95,
        0.005,
    )
    assert (ppo.network.hidden, ppo.network.activation) == ([128, 128], "swish")
    assert (ppo.clip_each_branch, ppo.clip_values, ppo.shared_critic) == (True, True, False)
    assert (ppo.entropy_reduction, ppo.initial_std) == ("mean", pytest.approx(1 / 3))
    assert (ppo.network.picture_activation, ppo.network.picture_features) == ("leaky_relu", 128)
    assert config.notes == []


def test_unset_schedules_follow_the_learning_rates(written):
    hyper = {"learning_rate_schedule": "constant", "beta_schedule": "linear"}
    ppo = load(written({"hyperparameters": hyper})).ppo
    assert (ppo.optimiser.rate, ppo.clip, ppo.entropy.end) == (constant(3e-4), constant(0.2), 1e-5)


def test_a_file_as_windows_saves_it_with_numbers_that_yaml_reads_as_text(tmp_path):
    lines = "behaviors:", " A:", "  max_steps: 5.0e5", "  hyperparameters: {learning_rate: 1e-4}"
    (tmp_path / "a.yaml").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    config = load(tmp_path / "a.yaml")
    assert (config.steps, config.ppo.optimiser.rate.start) == (500_000, 1e-4)


def test_behaviours_are_chosen_by_name_and_merged_over_the_default_settings(written):
    file = written(
        behaviors={"A": {"hyperparameters": {"beta": 0.5}}, "B": {}},
        default_settings={"hyperparameters": {"beta": 0.1, "lambd": 0.7}},
        env_settings={"seed": 7, "base_port": 4000},
    )
    config = load(file, behavior="A")
    assert (config.ppo.entropy.start, config.ppo.gae_lambda, config.seed) == (0.5, 0.7, 7)
    assert config.notes == ["Not used here: env_settings.base_port."]
    assert "--behavior; it lists A, B" in warpzone("train", file).err
    assert "is for a Unity game" in warpzone("train", "kart", "--behavior", "A").err


@pytest.mark.parametrize(
    ("values", "behaviour"),
    [
        ({"behaviors": {}, "default_settings": None}, None),
        ({"engine_settings": {"width": 84}}, None),
        ({"default_settings": {"max_steps": 9}}, None),
        ({"default_settings": {"max_steps": 9}, "behaviors": {"A": {"max_steps": 9}}}, None),
        ({"default_settings": {"max_steps": 9}, "behaviors": {"A": {"max_steps": 8}}}, "A"),
        ({"behaviors": {"A": {}}}, "A"),
    ],
)
def test_the_game_decides_the_behaviour_where_that_changes_nothing(values, behaviour):
    assert translate(values)["env"].get("behavior") == behaviour
    assert translate(values, "A?team=1")["steps"] == translate(values)["steps"]
    if values.get("default_settings") or not behaviour:
        assert translate(values, "B")["env"] == {"behavior": "B"}
    else:
        with pytest.raises(InputError, match="it lists A"):
            translate(values, "B")


def test_what_is_said_of_the_game_becomes_its_settings():
    translated = translate(CASES["game"])
    until = {"measure": "reward", "threshold": 0.5, "min_lesson_length": 0}
    until |= {"signal_smoothing": True, "require_reset": False}
    assert translated["env"] == {
        "behavior": "A",
        "arguments": ["--level", "3"],
        "players": 4,
        "areas": 2,
        "timeout": 9,
        "time_scale": 5,
        "no_graphics": True,
        "parameters": {
            "mass": 2,
            "scale": 3,
            "wind": {"uniform": [-1, 1]},
            "drag": {"gaussian": [1, 0.5], "seed": 7},
            "height": [
                {"name": "1", "value": 1, "until": until},
                {"name": "last", "value": {"intervals": [[1, 2], [4, 5]]}},
            ],
        },
    }
    assert "Builds" not in str(translated) and "env_id" not in translated
    assert translated["notes"][-1] == "Not used here: env_settings.env_path."


def test_a_lesson_that_waits_for_another_behaviour_stays():
    values = yaml.safe_load(example("ppo/WallJump_curriculum.yaml").read_text())
    translated = translate(values, "BigWallJump")
    big, small = translated["env"]["parameters"].values()
    assert [lesson.get("until", {}).get("threshold") for lesson in big] == [0.1, 0.3, 0.5, None]
    assert small == 1.5 and "small_wall_height stays at Lesson0" in translated["notes"][0]


def test_what_a_resumed_run_saved_loads(written):
    config = load(written(checkpoint_settings={"resume": True, "initialize_from": "ignored"}))
    assert "trains anew" in config.notes[0]


def test_a_horizon_longer_than_the_buffer_does_not_delay_updates(written):
    config = load(written({"time_horizon": 1000, "hyperparameters": {"buffer_size": 256}}))
    assert config.num_envs * config.ppo.rollout_steps == 256


def test_cloning_alone_makes_as_many_passes_as_unity_would():
    config = load(example("imitation/Crawler.yaml"), cloning_only=True)
    # 50,000 steps are three buffers of 20,240, each followed by three passes at half the rate.
    assert (config.steps, config.ppo.bc.epochs, config.ppo.bc.rate) == (0, 9, 1.5e-4)
    assert config.ppo.gail is None


@pytest.mark.parametrize(
    ("behaviour", "top", "cause"),
    [
        ({"trainer_type": "sac", "hyperparameters": {"tau": 1}}, {}, "lacks trainer_type 'sac'"),
        ({"self_play": {}}, {}, "lacks self_play"),
        ({"init_path": "old.pt"}, {}, "lacks init_path"),
        ({"network_settings": {"vis_encode_type": "resnet"}}, {}, "vis_encode_type 'resnet'"),
        ({"reward_signals": {"rnd": None}}, {}, "lacks reward_signals.rnd"),
        ({"reward_signals": {"gail": DEMO | {"use_vail": True}}}, {}, "gail.use_vail"),
        ({}, {"environment_parameters": {"mass": {"sampler_type": "beta"}}}, "mass.*not 'beta'"),
        ({}, {"environment_parameters": {"a": {"curriculum": [LESSON] * 2}}}, "needs completion"),
        ({}, {"env_settings": {"num_envs": 0}}, "env.players"),
        ({}, {"engine_settings": {"timescale": 1}}, "did you mean 'time_scale'"),
        ({}, {"checkpoint_settings": {"initialize_from": "a"}}, "initialize_from"),
        (
            {"reward_signals": {"gail": DEMO}, "behavioral_cloning": {"demo_path": "b.demo"}},
            {},
            "separate demo_path",
        ),
        ({"hyperparameters": {"lambda": 1}}, {}, "did you mean 'lambd'"),
        ({"max_steps": "many"}, {}, "max_steps"),
        ({"time_horizon": 0}, {}, "time_horizon"),
        ({"reward_signals": {"gail": {}}}, {}, "gail.demo_path"),
        ([1], {}, "behaviors.Kart"),
        ({}, {"default": {"trainer": "ppo"}}, "old flat format.*upgrade_config"),
        (
            {"trainer": "ppo", "beta": 0.1, "hidden_units": 32},
            {},
            "trainer_type; move beta into a section hyperparameters; move hidden_units into",
        ),
    ],
)
def test_what_we_lack_or_cannot_read_is_named(behaviour, top, cause, written):
    with pytest.raises(InputError, match=rf"trainer\.yaml: .*{cause}"):
        load(written(behaviour, **top))


def places(tree):
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


@pytest.mark.parametrize("name", ["game", "defaults_without_extrinsic"])
def test_a_wrong_value_anywhere_is_taken_or_refused_in_one_line(name):
    values, outcomes = copy.deepcopy(CASES[name]), set()
    for tree, key in places(values):
        right = tree[key]
        for tree[key] in (None, True, -1, 1e400, 10**400, "x", "1e999", [], [[1]], {}, {1: None}):
            try:
                outcomes.add(type(translate(values)))
            except InputError as error:
                outcomes.add(type(error))
        tree[key] = right
    assert outcomes == {dict, InputError}


def test_a_file_that_contains_itself_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "default_settings: &a {hyperparameters: *a}\nbehaviors: {A: *a}"
    )
    assert "levels of nesting" in warpzone("train", tmp_path / "a.yaml").err


def test_missing_demonstrations_are_named_with_the_way_out():
    error = warpzone("train", example("imitation/PushBlock.yaml")).err
    assert "ExpertPushBlock.demo; give others with --demos" in error


def test_unitys_basic_configuration_learns(tmp_path):
    run = package.train(example("ppo/Basic.yaml"), env=Echo, steps=3000, out=tmp_path)
    actions, _ = package.load(run).predict(CUES, deterministic=True)
    assert actions.tolist() == Echo().answers.tolist()
