import json
import subprocess
import sys

import numpy as np
import pytest
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import warpzone as package
from tests.command import needs_rom, warpzone
from warpzone.common.storage import Archive
from warpzone.errors import InputError
from warpzone.evaluation.episodes import EVALUATION, TRAINING, VALIDATION, stream_seed
from warpzone.evaluation.intervals import mean_interval, share_interval
from warpzone.training.config import Config
from warpzone.training.preset_files import preset_files, read_preset

TINY_KART = ["--steps", 256, "--track", "meadow", "--set", "num_envs=8"]
SMALL = ["kart", "--track", "meadow", "--set"]


@pytest.fixture(scope="module")
def kart_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "[b]kart"
    result = warpzone("train", "kart", "--out", folder, *TINY_KART, "--set", "gamma=0.9")
    assert result.status == 0, result.err
    assert "[b]kart" in result.out
    return folder


def test_importing_loads_neither_torch_nor_numba():
    code = "import sys, warpzone.cli.main; print({'torch', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_run_folder_is_complete(kart_run):
    config = yaml.safe_load((kart_run / "config.yaml").read_text())
    assert (config["format"], config["seed"], config["ppo"]["gamma"]) == (2, 0, 0.9)
    assert config["env"]["laps"] == 1
    assert "torch" in config["versions"]
    last = json.loads((kart_run / "metrics.jsonl").read_text().splitlines()[-1])
    logged = EventAccumulator(str(kart_run)).Reload().Scalars("training/entropy")[-1]
    assert (logged.step, logged.value) == (256, pytest.approx(last["entropy"]))


def test_a_runs_own_configuration_repeats_it(kart_run, tmp_path):
    assert warpzone("train", kart_run / "config.yaml", "--out", tmp_path).status == 0
    agent = "agent.safetensors"
    assert (tmp_path / agent).read_bytes() == (kart_run / agent).read_bytes()


def test_an_existing_run_is_never_overwritten(kart_run, tmp_path, monkeypatch):
    before = {file: file.read_bytes() for file in kart_run.iterdir()}
    result = warpzone("train", "kart", "--out", kart_run, *TINY_KART)
    assert result.status == 1
    assert "already holds a run" in result.err
    assert {file: file.read_bytes() for file in kart_run.iterdir()} == before

    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs/kart").mkdir(parents=True)
    assert "runs/kart-2" in warpzone("train", "kart", *TINY_KART).out
    assert "not an empty folder" in warpzone("train", "kart", "--out", "runs", *TINY_KART).err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["marie"], "neither a file nor a preset"),
        (["mario", "--levels", "9-1"], "unknown level '9-1'"),
        (["mario", "--rom", "missing.nes"], "missing.nes"),
        (["mario", "--rom", __file__], "not an NES ROM"),
        (["mario", "--set", "gama=0.9"], "unknown setting 'gama'"),
        (["mario", "--set", "dqn.gama=0.9"], "did you mean 'gamma'"),
        (["mario", "--set", "gamma=2"], "dqn.gamma: Input should be less than or equal to 1"),
        (["mario", "--set", "gamma"], "needs key=value"),
        (["mario", "--track", "meadow"], "--track is for warpzone/Kart-v0"),
        (["mario", "--steps", 1, "--minutes", 1], "not both"),
        (["kart", "--track", "nowhere"], "nowhere"),
        (["kart", "--env", "os:Nothing-v0"], "os has no 'Nothing-v0'"),
        (["kart", "--env", "CartPole-v1", "--set", "env.wheels=3"], "wheels"),
        (["kart", "--env", "GymV26Environment-v0"], "no Gymnasium environment"),
        (["kart", "--env", "CartPole-v1", "--set", "env.wrappers=[]"], "argument 'wrappers'"),
        ([*SMALL, "hidden=[8192,8192,8192,8192]"], "limit of 200,000,000 weights"),
        ([*SMALL, "rollout_steps=1e9"], "a rollout of 1,000,000,000 steps needs"),
        (
            [
                "kart",
                "--set",
                "track=[generated,generated,generated]",
                "--set",
                "generated_tracks=4000",
            ],
            "12,000 tracks",
        ),
        (["kart", "--from", "kart-scripted"], "no weights"),
        (["kart", "--demos", "somewhere"], "nothing here learns from --demos"),
        (["kart-imitation", "--demos", "somewhere"], "somewhere"),
        pytest.param(
            ["mario-ddqn-classic", "--set", "replay_steps=900000000"],
            "a replay of 900,000,000 steps needs",
            marks=needs_rom,
        ),
    ],
)
def test_bad_input_gets_one_line_and_no_folder(words, cause, tmp_path):
    result = warpzone("train", *words, "--out", tmp_path / "run")
    assert result.status == 1
    assert cause in result.err
    assert "\n" not in result.err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", preset_files())
def test_a_printed_preset_reads_back_the_same(name, tmp_path):
    assert name in warpzone("presets").out
    (tmp_path / "mine.yaml").write_text(warpzone("presets", name).out)
    assert Config.parse(read_preset(tmp_path / "mine.yaml").values) == Config.parse(
        read_preset(name).values
    )


def test_a_file_can_extend_a_preset(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: kart\nsteps: 5\nppo: {network: {hidden: [9]}}")
    mine = Config.parse(read_preset(tmp_path / "mine.yaml").values)
    assert (mine.steps, mine.minutes, mine.ppo.network.hidden) == (5, None, [9])
    assert mine.ppo.network.activation == "swish"
    (tmp_path / "mine.yaml").write_text("extends: mine.yaml")
    assert "not a preset" in warpzone("train", tmp_path / "mine.yaml").err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ppo: {gamma: 0.9}\nppo: {epochs: 2}", "mine.yaml, line 3: 'ppo' is given twice"),
        ("ppo: {gamma: 2}", "mine.yaml: ppo.gamma: Input should be less than or equal to 1"),
        ("seed: !!python/object/apply:os.getpid []", "mine.yaml is not valid YAML"),
        (
            "k0: &k0 {a: 1}\n"
            + "".join(f"k{n + 1}: &k{n + 1} {{<<: [*k{n}, *k{n}, *k{n}]}}\n" for n in range(14)),
            "mine.yaml is over the limit",
        ),
    ],
)
def test_a_fault_in_a_file_names_it(text, cause, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"extends: kart\n{text}")
    assert cause in warpzone("train", tmp_path / "mine.yaml", "--out", tmp_path / "run").err


def test_a_file_as_an_editor_saves_it(tmp_path):
    text = "# Mine\r\n\r\nextends: kart\r\nsteps: 1e6\r\nppo: {optimiser: {rate: 1e-3}}\r\n"
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
        mine = Config.parse(read_preset(tmp_path / "mine.yaml").values)
        assert (mine.steps, mine.ppo.optimiser.rate.end) == (1_000_000, 0.001)


def test_the_classic_presets_are_the_papers():
    mario = Config.parse(read_preset("mario-ddqn-classic").values)
    dqn = mario.dqn
    assert dqn.network.convolutions == [(32, 8, 4), (64, 4, 2), (128, 3, 1)]
    assert (dqn.network.hidden, dqn.optimiser.kind, dqn.gamma) == ([512], "rmsprop", 0.9)
    assert (dqn.double, dqn.duelling, dqn.n_step, dqn.priorities) == (True, False, 1, None)
    assert (dqn.epsilon.start, dqn.epsilon.end, dqn.playing_epsilon) == (1, 0.01, 0.01)
    assert (mario.steps, mario.validation.every_steps, dqn.clip_rewards) == (5e6, 50_000, True)

    kart = Config.parse(read_preset("kart-imitation-classic").values)
    ppo = kart.ppo
    assert (ppo.rollout_steps, ppo.rollout_steps * kart.num_envs, ppo.batch_size) == (
        64,
        10240,
        512,
    )
    assert (ppo.network.hidden, ppo.gamma, ppo.gae_lambda) == ([128, 128], 0.99, 0.95)
    assert (ppo.optimiser.rate.start, ppo.entropy.start, ppo.clip.start) == (3e-4, 0.005, 0.2)
    strengths = ppo.reward_strength, ppo.gail.strength, ppo.bc.strength
    assert [(ramp.start, ramp.end) for ramp in strengths] == [(0, 1), (0, 0.1), (1, 0)]


@needs_rom
def test_the_classic_recipe_logs_total_reward_and_mean_q(tmp_path):
    changes = {"replay_steps": 500, "warm_up_steps": 80, "validation.steps": 50}
    run = package.train("mario-ddqn-classic", out=tmp_path, steps=100, set=changes)
    assert {"total_reward", "mean_q"} <= run.metrics()[-1].keys()
    assert package.load(run).action_space.n == 15


def test_starting_from_an_agent(kart_run, tmp_path):
    start = ["--from", kart_run, "--steps", 0, "--track", "meadow"]
    assert warpzone("train", "kart", "--out", tmp_path / "a", *start).status == 0
    obs = package.load(kart_run).make_env(4).reset(seed=0)[0]
    assert (package.load(tmp_path / "a").value(obs) == package.load(kart_run).value(obs)).all()
    refused = warpzone("train", "kart", "--out", tmp_path / "b", *start, "--set", "hidden=[7]")
    assert "ppo.network.hidden=[128, 128], not [7]" in refused.err


def test_predict_takes_one_observation_or_a_batch(kart_run):
    agent = package.load(kart_run)
    obs = agent.make_env(num_envs=3).reset(seed=0)[0]
    actions, state = agent.predict(obs, deterministic=True)
    assert (actions.shape, state) == ((3, 4), None)
    assert (agent.predict(obs[1], deterministic=True)[0] == actions[1]).all()
    with pytest.raises(InputError, match="shape"):
        agent.predict(obs[:, 1:])


def test_damaged_and_newer_agents_are_refused(kart_run, tmp_path):
    file = tmp_path / "agent.safetensors"
    file.write_bytes((kart_run / "agent.safetensors").read_bytes()[:-9])
    assert "is damaged" in warpzone("eval", file).err
    file.write_bytes(file.read_bytes() + bytes(9))
    assert "do not match their checksum" in warpzone("eval", file).err
    Archive("agent", version=99).save(file, {})
    assert "format version 99" in warpzone("eval", file).err
    assert "not agent" in warpzone("eval", kart_run / "checkpoint.safetensors").err


def test_eval_prints_one_json_object_for_tracks():
    result = warpzone("eval", "kart-scripted", "--track", "meadow", "--track", "eight", "--json")
    tracks = json.loads(result.out)["tracks"]
    assert list(tracks) == ["meadow", "eight"]
    assert (tracks["meadow"]["episodes"], tracks["meadow"]["finish_rate"]) == (10, 1)
    assert 25 < tracks["meadow"]["lap_seconds"] < 32
    assert tracks["meadow"]["drift_boosts"] > 0
    assert "scripted driver" in result.err


def test_no_finished_lap_is_null(kart_run):
    result = warpzone("eval", kart_run, "--track", "switchback", "--episodes", 1, "--json")
    track = json.loads(result.out)["tracks"]["switchback"]
    assert (track["finish_rate"], track["lap_seconds"]) == (0, None)


@needs_rom
def test_the_shipped_mario_clears_the_first_level():
    result = warpzone("eval", "mario", "--json")
    level = json.loads(result.out)["levels"]["1-1"]
    assert level["episodes"] == 100
    assert level["clear_rate"] >= 0.9
    assert "full game  episodes 2" in warpzone("eval", "mario", "--full-game", "--episodes", 2).out


def test_the_shipped_kart_beats_the_scripted_driver():
    trained, scripted = (package.evaluate(name)["tracks"] for name in ("kart", "kart-scripted"))
    assert len(trained) >= 6
    for name, track in trained.items():
        assert track["finish_rate"] == 1
        assert track["lap_seconds"] < scripted[name]["lap_seconds"]


def test_a_cloned_driver_does_not_collapse_when_ppo_starts(tmp_path):
    changes = {"num_envs": 256, "own_demos.episodes": 12, "generated_tracks": 12, "bc.epochs": 15}
    changes |= {"bc.critic_steps": 30_000, "bc.strength": 0.1}
    laps = []
    for steps in (0, 80_000):
        run = package.train("kart-imitation", out=tmp_path / str(steps), steps=steps, set=changes)
        laps.append(package.evaluate(run, tracks=["meadow"])["tracks"]["meadow"])
    assert laps[0]["finish_rate"] == laps[1]["finish_rate"] == 1
    assert laps[1]["lap_seconds"] < 1.05 * laps[0]["lap_seconds"]


def test_training_validation_and_evaluation_never_share_a_seed():
    seeds = [[stream_seed(use, n) for n in range(50)] for use in (TRAINING, VALIDATION, EVALUATION)]
    assert max(seeds[0]) + 2**40 < min(seeds[1]) < max(seeds[1]) + 2**40 < min(seeds[2])


def test_intervals_against_textbook_values():
    assert share_interval(93, 100) == pytest.approx([0.8625, 0.9657], abs=1e-4)
    assert share_interval(10, 10) == pytest.approx([0.7225, 1], abs=1e-4)
    assert mean_interval(np.array([1.0, 2.0, 3.0])) == pytest.approx([-0.484, 4.484], abs=1e-3)
