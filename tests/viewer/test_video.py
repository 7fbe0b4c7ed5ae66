import av
import numpy as np
import pytest

from warpzone.errors import InputError
from warpzone.viewer.video import write_video

SKY, BRICK = (92, 148, 252), (200, 76, 12)


def sliding_brick(count, height=240, width=256):
    for index in range(count):
        frame = np.full((height, width, 3), SKY, np.uint8)
        frame[20:40, index : index + 20] = BRICK
        yield frame


def decode(path):
    with av.open(str(path)) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        return frames, video.duration / av.time_base


def test_mp4_keeps_every_frame_the_speed_and_sharp_edges(tmp_path):
    assert write_video(tmp_path / "a.mp4", sliding_brick(50), 50.007) == 50
    frames, seconds = decode(tmp_path / "a.mp4")
    assert len(frames) == 50
    assert seconds == pytest.approx(1, abs=0.01)
    expected = next(sliding_brick(1)).repeat(2, 0).repeat(2, 1)
    assert np.abs(frames[0].astype(int) - expected).mean() < 2
    assert np.abs(frames[0][60, 39:41].astype(int) - [BRICK, SKY]).max() < 40


@pytest.mark.parametrize("fps", [10, 50.007, 60])
def test_gif_keeps_the_speed_and_exact_colours(tmp_path, fps):
    count = round(fps)
    assert write_video(tmp_path / "a.GIF", sliding_brick(count, 60, 100), fps) == count
    frames, seconds = decode(tmp_path / "a.GIF")
    assert seconds == pytest.approx(1, abs=0.03)
    originals = list(sliding_brick(count, 60, 100))[:: count // len(frames)]
    np.testing.assert_array_equal(frames, originals)


def test_odd_sides_are_accepted(tmp_path):
    write_video(tmp_path / "a.mp4", sliding_brick(2, 481, 101), 30)
    assert decode(tmp_path / "a.mp4")[0][0].shape == (482, 102, 3)


def test_another_suffix_is_refused_before_any_frame_is_drawn(tmp_path):
    frames = sliding_brick(1)
    with pytest.raises(InputError, match=r"\.mp4 or \.gif"):
        write_video(tmp_path / "a.avi", frames, 30)
    assert len(list(frames)) == 1


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
def test_a_video_that_fails_leaves_nothing(tmp_path, name):
    def interrupted():
        yield from sliding_brick(3)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_video(tmp_path / name, interrupted(), 30)
    with pytest.raises(InputError, match="no frames"):
        write_video(tmp_path / name, [], 30)
    assert not list(tmp_path.iterdir())


def test_an_existing_video_is_kept(tmp_path):
    (tmp_path / "a.mp4").write_text("old")
    with pytest.raises(InputError, match="already exists"):
        write_video(tmp_path / "a.mp4", sliding_brick(1), 30)
    assert (tmp_path / "a.mp4").read_text() == "old"
