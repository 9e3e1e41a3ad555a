"""Images and their times as a GIF, WebP, APNG or MP4 file."""

import io
import math
from bisect import bisect_right
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from PIL import Image

from lifelab._errors import InputError, TooLargeError, import_extra, quoted

MOST_SECONDS = 600  # Equal frames are merged, and a GIF's frame lasts at most 655 seconds.
MOST_FPS = 50  # Browsers slow down frames shorter than 20 ms.
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "gif": {"format": "GIF", "optimize": False},
    "webp": {"format": "WEBP", "lossless": True, "method": 1, "quality": 30},
    "apng": {"format": "PNG"},
}
_MINUTE = 60_000
_BT709 = 1  # FFmpeg's number for HDTV's colours.


def timetable(frames: int, fps: float) -> list[int]:
    """Return when each frame starts and the last ends: milliseconds, in whole hundredths."""
    if not isinstance(fps, Real) or not 0 < fps <= MOST_FPS:
        raise InputError(f"fps must be above 0 and at most {MOST_FPS}, not {quoted(fps)}")
    if frames > MOST_SECONDS * fps:
        raise TooLargeError(
            f"an animation lasts at most {MOST_SECONDS} seconds; use a larger `every` or `fps`"
        )
    return [10 * math.floor(100 * frame / fps) for frame in range(frames + 1)]


def animation(images: Iterable[Image.Image], times: list[int], kind: str) -> bytes:
    """Return the file that shows each image from one time to the next, over and over."""
    shown, options = list(images), SAVE_OPTIONS[kind]
    if kind == "apng":
        # A frame lasts at most 65 s, and Pillow merges equal ones unless they blend differently.
        # So each minute starts a frame, with the other way of blending. Opaque, they look alike.
        starts = sorted({*times[:-1], *range(0, times[-1], _MINUTE)})
        shown = [shown[bisect_right(times, start) - 1] for start in starts]
        options = options | {"blend": [start // _MINUTE % 2 for start in starts]}
        times = [*starts, times[-1]]
    first, *rest = shown
    durations = [end - start for start, end in pairwise(times)]
    duration = durations if rest else durations[0]
    file = io.BytesIO()
    first.save(file, save_all=True, append_images=rest, duration=duration, loop=0, **options)
    return file.getvalue()


def video(images: Iterable[Image.Image], size: tuple[int, int], fps: float) -> bytes:
    """Return an MP4 of the kind that browsers and slides play: H.264, in HDTV's colours."""
    av, file = import_extra("av", "video"), io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        rate = Fraction(float(fps)).limit_denominator(1000)
        stream = container.add_stream("libx264", rate, {"crf": "16", "preset": "veryfast"})
        stream.width, stream.height = (side + side % 2 for side in size)  # Pairs share a hue.
        stream.pix_fmt = "yuv420p"
        codec = stream.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        margins = (0, size[1] % 2), (0, size[0] % 2), (0, 0)
        for image in images:
            pixels = np.pad(np.asarray(image.convert("RGB")), margins, "edge")
            frame = av.VideoFrame.from_ndarray(pixels)
            container.mux(stream.encode(frame.reformat(format="yuv420p", dst_colorspace="ITU709")))
        container.mux(stream.encode())
    return file.getvalue()
