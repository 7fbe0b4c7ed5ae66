"""Pictures into an mp4 or a gif, one at a time."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from warpzone.common.storage import check_new, replacing
from warpzone.errors import InputError

_MP4_MIN_HEIGHT = 480
# Browsers slow down a gif whose delays are very short.
_GIF_MAX_FPS = 30
_GIF_TICK = Fraction(1, 100)


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in _ENCODERS:
        raise InputError(f"cannot write {path}: a video's name must end in .mp4 or .gif")
    check_new(path)


def write_video(path: Path, frames: Iterable[np.ndarray], fps: float) -> int:
    """Write uint8 [height, width, 3] frames, whole or not at all. Returns how many were given."""
    check_video_path(path)
    count = 0

    def counted() -> Iterator[np.ndarray]:
        nonlocal count
        for frame in frames:
            count += 1
            yield frame

    with replacing(path) as draft, draft.open("wb") as file:
        suffix = path.suffix.lower()
        with av.open(file, "w", format=suffix[1:]) as container:
            _ENCODERS[suffix](container, counted(), Fraction(fps).limit_denominator(1000))
        if not count:
            raise InputError(f"cannot write {path}: there are no frames")
    return count


def _encode_mp4(container: OutputContainer, frames: Iterator[np.ndarray], fps: Fraction) -> None:
    stream = container.add_stream("libx264", fps, options={"crf": "20", "preset": "veryfast"})
    stream.codec_context.pix_fmt = "yuv420p"
    # Unless told, players guess the colour matrix from the picture's size.
    stream.codec_context.colorspace = Colorspace.ITU709
    stream.codec_context.color_range = ColorRange.MPEG
    convert = partial(
        VideoReformatter().reformat,
        dst_colorspace=Colorspace.ITU709,
        dst_color_range=ColorRange.MPEG,
    )
    for index, pixels in enumerate(frames):
        frame = _for_h264(pixels, convert)
        if index == 0:
            stream.codec_context.width, stream.codec_context.height = frame.width, frame.height
        frame.pts = index
        container.mux(stream.encode(frame))
    container.mux(stream.encode())


def _for_h264(pixels: np.ndarray, convert: Callable[..., av.VideoFrame]) -> av.VideoFrame:
    """H.264 keeps one colour for each 2x2 block, so it needs even sides and blurs pixel art."""
    height, width = pixels.shape[:2]
    if height >= _MP4_MIN_HEIGHT:
        if height % 2 or width % 2:
            pixels = np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], mode="edge")
        return convert(av.VideoFrame.from_ndarray(pixels, "rgb24"), format="yuv420p")
    # The colours are converted while the picture is still small, which is quicker.
    planes = convert(av.VideoFrame.from_ndarray(pixels, "rgb24"), format="yuv444p").to_ndarray()
    blocks = math.ceil(_MP4_MIN_HEIGHT / height / 2)
    enlarged = [
        plane.repeat(scale, axis=1).repeat(scale, axis=0).ravel()
        for plane, scale in zip(planes, (2 * blocks, blocks, blocks), strict=True)
    ]
    rows = np.concatenate(enlarged).reshape(-1, 2 * blocks * width)
    return av.VideoFrame.from_ndarray(rows, "yuv420p")


def _encode_gif(container: OutputContainer, frames: Iterator[np.ndarray], fps: Fraction) -> None:
    stride = math.ceil(fps / _GIF_MAX_FPS)
    stream = container.add_stream("gif", fps / stride)
    stream.codec_context.pix_fmt = "pal8"
    stream.codec_context.time_base = _GIF_TICK
    for index, pixels in enumerate(itertools.islice(frames, None, None, stride)):
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        frame.pts, frame.time_base = round(index * stride / fps / _GIF_TICK), _GIF_TICK
        if index == 0:
            stream.codec_context.width, stream.codec_context.height = frame.width, frame.height
            palette_filter = _palette_filter(frame)
        palette_filter.vpush(frame)
        container.mux(stream.encode(palette_filter.vpull()))
    container.mux(stream.encode())


def _palette_filter(first: av.VideoFrame) -> av.filter.Graph:
    """Gives each frame its own best 256 colours, so that no frame has to wait for later ones."""
    graph = av.filter.Graph()
    source = graph.add_buffer(
        width=first.width, height=first.height, format=first.format, time_base=_GIF_TICK
    )
    split = graph.add("split")
    choose = graph.add("palettegen", "stats_mode=single")
    use = graph.add("paletteuse", "new=1:dither=none")
    source.link_to(split)
    split.link_to(use, 0, 0)
    split.link_to(choose, 1, 0)
    choose.link_to(use, 0, 1)
    use.link_to(graph.add("buffersink"))
    graph.configure()
    return graph


_ENCODERS = {".mp4": _encode_mp4, ".gif": _encode_gif}
