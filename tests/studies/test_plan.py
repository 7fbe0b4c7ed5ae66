import contextlib
import socket

import numpy as np
import pytest

from tests.command import needs_rom, warpzone
from tests.report.fakes import OWN_GAME
from warpzone.errors import InputError
from warpzone.mario.levels import LEVELS
from warpzone.report.differences import differences
from warpzone.studies.bundles import unpack
from warpzone.studies.cluster import gpus_for
from warpzone.studies.plan import find_study, plan_jobs, read_study

KART = "recipe: kart\nsteps: 100\n"


def jobs_of(name, **options):
    file = find_study(name)
    return plan_jobs(read_study(file), file, **options)


def test_the_kart_ablation_has_the_papers_eight_runs_and_ppo_alone():
    jobs = jobs_of("kart-ablation")
    assert [job.seed for job in jobs] == [seed for seed in range(5) for _ in range(9)]

    def end(schedule):
        return schedule["end"] if isinstance(schedule, dict) else schedule

    def parts(config):
        ppo, demos = config["ppo"], config["own_demos"]
        cloning = ppo["bc"] and ppo["bc"]["strength"]["steps"]
        gail = ppo["gail"] and end(ppo["gail"]["strength"])
        return cloning, gail, end(ppo["reward_strength"]), demos and demos["episodes"]

    assert [parts(job.config) for job in jobs[:9]] == [
        (500_000, 0.1, 1, 80),
        (500_000, 0.1, 1, 20),
        (100_000, 0.1, 1, 20),
        (100_000, 0.01, 1, 20),
        (None, 0.1, 1, 20),
        (100_000, 0.1, 0, 20),
        (None, 0.1, 0, 20),
        (500_000, None, 0, 20),
        (None, None, 1, None),
    ]
    assert jobs[0].config["env"]["track"] not in jobs[0].tests["unseen tracks"]["tracks"]


@needs_rom
def test_the_mario_ablation_changes_one_thing_at_a_time():
    first, *others = (job.config for job in jobs_of("mario-ablation") if job.seed == 2)
    assert [list(differences([first, other])) for other in others] == [
        [("dqn.double", ["on", "off"])],
        [("dqn.priorities", ["off", "on"])],
        [("dqn.gamma", ["0.9", "0.97"])],
        [("dqn.gamma", ["0.9", "0.99"])],
    ]
    assert first["validation"]["stop_at"] is None


@needs_rom
def test_mario_levels_has_every_level():
    assert [job.config["env"]["levels"] for job in jobs_of("mario-levels")] == [[n] for n in LEVELS]


def test_flags_beat_a_variant_which_beats_the_shared_changes(tmp_path):
    text = KART + "seeds: [4]\nset: {gamma: 0.1}\nvariants:\n  off:\n  0.10: {ppo.gamma: 0.2}\n"
    (tmp_path / "s.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))

    def gammas(**options):
        jobs = jobs_of(tmp_path / "s.yaml", **options)
        return {job.variant: job.config["ppo"]["gamma"] for job in jobs}

    assert gammas() == {"off": 0.1, "0.10": 0.2}
    assert gammas(changes={"gamma": 0.3}, chosen=["0.10"]) == {"0.10": 0.3}


def test_a_variant_can_have_its_own_preset_and_environment(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: kart\nnum_envs: 3")
    variants = "variants: {a: {recipe: mine.yaml}, b: {env_id: CartPole-v1}}"
    (tmp_path / "s.yaml").write_text(KART + variants)
    a, b, *_ = jobs_of(tmp_path / "s.yaml")
    assert (a.config["num_envs"], b.config["env_id"], b.config["env"]) == (3, "CartPole-v1", {})


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        (KART, [], "s.yaml: variants: Field required"),
        (KART + "variant: {a: {}}", [], "did you mean 'variants'"),
        (KART + "variants: {a: {gama: 1}}", [], "variant 'a': unknown setting 'gama'"),
        (KART + "variants: {a: {}, a: {}}", [], "'a' is given twice"),
        (KART + "variants: {A b: {}, a-B: {}}", [], "need other names"),
        (KART + "variants: {a: {seed: 1}}", [], "cannot be set"),
        (KART + "variants: {a: {}}\nseeds: 1000000000", [], "seeds: give from 1 to 10,000"),
        (KART + "variants: {a: {}, b: {}}\nseeds: 6000", [], "at most 10,000 runs"),
        (KART + "variants: &v {a: *v}", [], "over the limit"),
        (KART + "variants: {a: {}}\ntests: {t: {tracks: [moon]}}", [], "moon: no such track"),
        (KART + "variants: {a: {}}\ntests: {t: {levels: 1-1}}", [], "--levels is for"),
        (KART + "variants: {a: {}}\ntests: {t: {actions: best}}", [], "'greedy' or 'sampled'"),
        (KART + "variants: {a: {}}\ntests: {t: {track_scale: 2}}", [], "would have no effect"),
        (KART + "variants: {a: {}}\nbaselines: [nobody]", [], "nobody is not a run folder"),
        (KART + "variants: {a: {env_id: CartPole-v1}}", ["--env", "Acrobot-v1"], "not both"),
        ("recipe: kart\nvariants: {a: {}}", [], "give `steps`"),
        (KART + "variants: {a: {}}", ["--variant", "b"], "has no variant 'b'"),
        (KART + "variants: {a: {}}", ["--workers", "0"], "1 or more"),
        (KART + "variants: {a: {}}", ["--ray", "local"], "HOST:PORT or auto"),
    ],
)
def test_a_bad_study_gets_one_line_and_no_folder(text, flags, words, tmp_path):
    (tmp_path / "s.yaml").write_text(text)
    result = warpzone("study", tmp_path / "s.yaml", "--out", tmp_path / "out", *flags)
    assert result.status == 1
    assert words in result.err
    assert "\n" not in result.err
    assert not (tmp_path / "out").exists()


def test_a_folder_with_other_things_in_it_is_left_alone(tmp_path):
    (tmp_path / "s.yaml").write_text(KART + "variants: {a: {}}")
    assert "not an empty folder" in warpzone("study", tmp_path / "s.yaml", "--out", tmp_path).err
    assert [path.name for path in tmp_path.iterdir()] == ["s.yaml"]


def test_an_address_without_a_cluster_is_refused():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        result = warpzone("study", "kart-ablation", "--ray", f"127.0.0.1:{ours.getsockname()[1]}")
    assert "no Ray cluster answers at 127.0.0.1" in result.err


def test_a_users_code_is_not_sent_to_ray(tmp_path):
    (tmp_path / "s.yaml").write_text("recipe: vector-ppo\nsteps: 1\nvariants: {a: {}}")
    with socket.create_server(("127.0.0.1", 0)) as ours:
        flags = "--env", OWN_GAME, "--ray", f"127.0.0.1:{ours.getsockname()[1]}"
        assert "cannot be sent to Ray" in warpzone("study", tmp_path / "s.yaml", *flags).err


def test_a_ray_task_asks_for_a_gpu_if_its_run_would_use_one(tmp_path):
    variants = "variants: {a: {}, b: {device: auto}, c: {device: cuda}}\nseeds: 1"
    (tmp_path / "s.yaml").write_text(KART + variants)
    cpu, auto, cuda = jobs_of(tmp_path / "s.yaml")
    assert [gpus_for(job, has_gpus=True) for job in (cpu, auto, cuda)] == [0, 1, 1]
    assert gpus_for(auto, has_gpus=False) == 0
    with pytest.raises(InputError, match="has no GPU"):
        gpus_for(cuda, has_gpus=False)


def test_a_bundle_stays_inside_its_folder(tmp_path):
    with pytest.raises(ValueError, match="outside"):
        unpack({"../stray": np.zeros(1, np.uint8)}, tmp_path / "run")
    assert not (tmp_path / "stray").exists()


@needs_rom
def test_a_level_is_found_beside_the_study_and_a_folder_is_no_level(tmp_path):
    (tmp_path / "mine.txt").write_text("XXXX")
    (tmp_path / "generated").mkdir()
    (tmp_path / "s.yaml").write_text(
        "recipe: mario-ppo\nsteps: 1\nseeds: 1\nvariants: {a: {levels: [generated, mine.txt]}}"
    )
    with contextlib.chdir(tmp_path):
        (job,) = jobs_of("s.yaml")
    assert job.config["env"]["levels"] == ["generated", str(tmp_path / "mine.txt")]
    assert len(job.config["inputs"]["env.levels"].split()) == 1
