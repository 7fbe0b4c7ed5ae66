import av
import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from tests.mario.playing import MOVIE
from tests.outside import EUROPEAN_MD5, rom_path, shared_file
from warpzone.cli.replay import replay as replay_command
from warpzone.errors import InputError
from warpzone.mario.movies.fm2 import Movie, write_movie
from warpzone.mario.movies.replay import replay


def run_command(*arguments):
    app = typer.Typer()
    app.command()(replay_command)
    arguments = [*arguments, "--rom", rom_path()]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def idle_movie(folder, pal=True):
    write_movie(folder / "idle.fm2", Movie(EUROPEAN_MD5, pal, np.zeros(40, np.uint8)))
    return folder / "idle.fm2"


def test_the_32_level_movie_equals_fceuxs_trace(tmp_path):
    output = run_command(shared_file(MOVIE), "--ram", tmp_path / "ram.npy")
    assert "56,423 frames" in output and "8-4" in output
    memory = np.load(tmp_path / "ram.npy")
    assert (memory.shape, memory.dtype) == ((56_424, 2048), np.uint8)
    trace_file = shared_file("fceux/all-32-levels-pal.trace.csv.gz")
    trace = np.loadtxt(trace_file, int, delimiter=",", skiprows=1)[60:]
    ours = memory[:, [0x75F, 0x75C, 0x86, 0xCE, 0x0E, 0x770, 0x09]].astype(int)
    ours[:, 2] += 256 * memory[:, 0x6D].astype(int)
    assert np.array_equal(ours[trace[:, 0]], trace[:, 1:8])


def test_a_video_has_a_picture_for_each_frame(tmp_path):
    run_command(idle_movie(tmp_path), "--video", tmp_path / "title.mp4")
    with av.open(tmp_path / "title.mp4") as video:
        assert float(video.streams.video[0].average_rate) == pytest.approx(50, abs=0.1)
        pictures = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(pictures) == 40
    assert pictures[-1].std() > 30


@pytest.mark.parametrize(
    ("pal", "asked", "used"),
    [(True, None, "pal-fceux"), (False, None, "ntsc"), (True, "pal", "pal")],
)
def test_the_movie_chooses_the_timing_unless_the_user_does(tmp_path, pal, asked, used):
    assert replay(idle_movie(tmp_path, pal), rom=rom_path(), timing=asked).timing.name == used


@pytest.mark.parametrize(("flag", "name"), [("--ram", "a.npy"), ("--video", "a.mp4")])
def test_an_existing_file_is_kept(flag, name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        run_command(idle_movie(tmp_path), flag, tmp_path / name)
    assert (tmp_path / name).read_text() == "mine"


def test_a_movie_of_another_revision_is_refused_naming_both():
    with pytest.raises(InputError, match=r"recorded on the .*NTSC.* this is the European"):
        run_command(shared_file("fceux/other-revision-ntsc.fm2.zip"))


@pytest.mark.parametrize(
    ("option", "value", "reason"),
    [
        ("--timing", "secam", "unknown timing"),
        ("--video", "a.avi", r"\.mp4"),
        ("--ram", "idle.fm2", r"\.npy"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(
    tmp_path, monkeypatch, option, value, reason
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=reason):
        run_command(idle_movie(tmp_path), "--ram", "ram.npy", option, value)
    assert [path.name for path in tmp_path.iterdir()] == ["idle.fm2"]
