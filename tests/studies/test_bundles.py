from warpzone.studies.bundles import Visit, files_in, unpack
from warpzone.studies.job import Job


def test_replay_that_a_worker_drops_is_dropped_at_home(tmp_path):
    visit, home = (
        Visit(Job("a", {"env_id": "CartPole-v1", "env": {}}, {}), {}, {}, tmp_path / "worker"),
        tmp_path / "home",
    )
    visit.run.replay_folder.mkdir(parents=True)
    for new, old in (("first", "none"), ("second", "first")):
        (visit.run.replay_folder / new).write_text(new)
        (visit.run.replay_folder / old).unlink(missing_ok=True)
        unpack(visit.news(), home)
        assert [file.read_text() for file in files_in(home)] == [new]
