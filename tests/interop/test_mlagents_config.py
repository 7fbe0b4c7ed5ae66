import pytest
import yaml

import warpzone as package
from tests.command import warpzone
from tests.outside import shared_file
from warpzone.errors import InputError
from warpzone.learners.settings import Ramp, constant
from warpzone.training.config import Config
from warpzone.training.preset_files import read_recipe

FOLDER = shared_file("mlagents")
LACKING = {"Hallway": "network_settings.memory", "Pyramids": "reward_signals.curiosity"}
DEMO = {"demo_path": "a.demo"}


def load(file, **options):
    return Config.parse(read_recipe(file, **options))


@pytest.fixture
def written(tmp_path):
    def write(behaviour=None, **top):
        file = tmp_path / "trainer.yaml"
        file.write_text(yaml.safe_dump({"behaviors": {"Kart": behaviour}} | top))
        return file

    return write


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.yaml")), ids=lambda file: file.stem)
def test_each_of_unitys_files_trains_or_is_refused_by_name(file, tmp_path):
    words = ["--env", "CartPole-v1", "--steps", 1, "--set", "rollout_steps=4"]
    if "demo_path" in file.read_text():
        making = ["random", "--env", "CartPole-v1", "--episodes", 2, "--out", tmp_path / "demos"]
        assert warpzone("demos", "make", *making).status == 0
        words += ["--demos", tmp_path / "demos", "--set", "gail.updates=1"]
    result = warpzone("train", file, *words, "--out", tmp_path / "run")
    if file.stem in LACKING:
        assert f"{file}: warpzone lacks {LACKING[file.stem]}" in result.err
        assert "\n" not in result.err
        assert not (tmp_path / "run").exists()
    else:
        assert result.status == 0, result.err
        assert "Not used here: keep_checkpoints" in result.err
        assert ("gail: " in result.err) == ("gail" in file.read_text())
        assert package.load(tmp_path / "run").env_id == "CartPole-v1"


def test_pushblock_means_what_it_does_to_unity():
    config = load(FOLDER / "PushBlock.yaml")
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
    assert load(FOLDER / "Crawler.yaml").ppo.reward_strength == constant(0)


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
    assert (config.env_id, config.notes) == ("warpzone/Kart-v0", [])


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
        env_settings={"seed": 7, "num_envs": 4},
    )
    config = load(file, behavior="A")
    assert (config.ppo.entropy.start, config.ppo.gae_lambda, config.seed) == (0.5, 0.7, 7)
    assert config.notes == ["Not used here: env_settings.num_envs."]
    assert "--behavior; it lists A, B" in warpzone("train", file).err
    assert "which kart is not" in warpzone("train", "kart", "--behavior", "A").err


def test_cloning_alone_makes_as_many_passes_as_unity_would():
    config = load(FOLDER / "Crawler.yaml", cloning_only=True)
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
        ({}, {"environment_parameters": {"mass": 1}}, "lacks environment_parameters"),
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
        ({}, {"default": {"trainer": "ppo"}}, "old flat format"),
    ],
)
def test_what_we_lack_or_cannot_read_is_named(behaviour, top, cause, written):
    with pytest.raises(InputError, match=rf"trainer\.yaml: .*{cause}"):
        load(written(behaviour, **top))


def test_a_file_that_contains_itself_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "default_settings: &a {hyperparameters: *a}\nbehaviors: {A: *a}"
    )
    assert "levels of nesting" in warpzone("train", tmp_path / "a.yaml").err


def test_missing_demonstrations_are_named_with_the_way_out():
    error = warpzone("train", FOLDER / "PushBlock.yaml").err
    assert "ExpertPushBlock.demo; give others with --demos" in error


def test_unitys_basic_configuration_learns(tmp_path):
    changes = {"log_steps": 1000}
    run = package.train(
        FOLDER / "Basic.yaml", env="CartPole-v1", steps=15_000, out=tmp_path, set=changes
    )
    rewards = [line["reward"] for line in run.metrics() if "reward" in line]
    assert rewards[-2] > 1.5 * rewards[0]
