"""Pictures, strips and animations: for a file, or for a notebook.

One view holds every frame. On an endless grid, finding it takes a dry run, which keeps only the
bounding boxes: evolving twice costs less than holding every generation.
"""

import io
import math
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import PurePath
from typing import IO, Any

from numpy.typing import ArrayLike

from lifelab._cells import Box
from lifelab._cells.box import checked_box
from lifelab._cells.text import number_text
from lifelab._errors import InputError, TooLargeError, quoted, whole_number
from lifelab._host.files import StrPath, check_writable, checked_path, file_errors, write_whole
from lifelab._host.memory import memory_errors
from lifelab._pattern import Pattern
from lifelab._pictures.picture import Canvas, captioned, png, svg
from lifelab._pictures.viewport import Viewport, with_margin
from lifelab._rules import Rule, RuleLike
from lifelab._rules.chance import Seed
from lifelab._view import animation
from lifelab._view.scenes import Scene, SceneOptions, scene_of
from lifelab._view.strip import MOST_PANELS, Strip, panel_side

MOST_PIXELS_A_SIDE = 16_383  # WebP's limit.
MOST_PIXELS = 400_000_000  # In all frames together, since Pillow holds them all.
MOST_SVG_CELLS = 2048 * 2048

_KINDS = ("png", "svg", *animation.SAVE_OPTIONS)


class Figure:
    """A picture that shows itself in a notebook. bytes(figure) is its file."""

    def __init__(self, data: bytes, kind: str) -> None:
        self._data, self._kind = data, kind

    def __bytes__(self) -> bytes:
        return self._data

    def __repr__(self) -> str:
        return f"<Figure: {self._kind.upper()}, {len(self._data):,} bytes>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        kind = "image/" + self._kind.replace("svg", "svg+xml")
        return {"text/plain": repr(self), **captioned(self._data, "", kind)}


@memory_errors()
def render(
    pattern: Pattern | ArrayLike | Iterable[Pattern | ArrayLike],
    path: StrPath | IO[bytes] | None = None,
    *,
    steps: int | None = None,
    every: int = 1,
    generations: Iterable[int] | None = None,
    rule: RuleLike | None = None,
    seed: Seed = None,
    box: Iterable[int] | None = None,
    cell_size: float | None = None,
    fps: float = 20,
    theme: str = "light",
    colours: Iterable[Any] | Mapping[Any, Any] | None = None,
    format: str | None = None,
    progress: bool = False,
) -> Figure | None:
    """Draw a Pattern, an array under `rule`, a sequence of either, or a space-time diagram.

    A .png or .svg shows the last of `steps` generations (by default 0), or else a labelled strip of
    those in `generations`, or of the sequence. A .gif, .webp or .apng shows the start, each
    `every`-th generation and the last (by default 100). `path` may be an open binary file, and
    `format` takes the place of a suffix. With no path, the result shows itself in a notebook.
    With no format either, a run is a GIF and anything else a PNG.

    `box` is (x, y, width, height), and by default holds all that is drawn. `cell_size` is in
    pixels: a whole number, or 1/2, 1/4 and so on to zoom out. `theme` is "light" or "dark".
    `colours` is a list or a dict, by state, of names, "#rrggbb" or (red, green, blue).
    """
    kind = _kind_for(path, format)
    options = SceneOptions(
        animated=None if kind is None else kind in animation.SAVE_OPTIONS,
        steps=None if steps is None else whole_number(steps, "steps"),
        every=whole_number(every, "every", least=1),
        generations=generations,
        seed=seed,
        theme=theme,
        colours=colours,
        progress=progress,
    )
    magnification = None if cell_size is None else _zoom_and_scale(cell_size)
    view = None if box is None else checked_box(box)
    scene = scene_of(pattern, None if rule is None else Rule(rule), options)
    data, kind = _drawn(scene, kind, view, magnification, fps)
    if path is None:
        return Figure(data, kind)
    if hasattr(path, "write"):
        with file_errors("write", "the picture"):
            path.write(data)
    else:
        with write_whole(path) as file:
            file.write(data)
    return None


def _kind_for(path: Any, format: object) -> str | None:
    """Return the format that is asked for, if one is. Refuse a place that cannot be written."""
    kind = format.lower().removeprefix(".") if isinstance(format, str) else format
    if format is not None and kind not in _KINDS:
        raise InputError(f"format must be one of {', '.join(_KINDS)}, not {quoted(format)}")
    if isinstance(path, io.TextIOBase) or getattr(path, "closed", False):
        raise InputError("the file must be open, and in binary mode: open(name, 'wb')")
    if path is None or hasattr(path, "write"):
        suffix = PurePath(str(getattr(path, "name", ""))).suffix.lower()[1:]
    else:
        suffix = checked_path(path).suffix.lower()[1:]
        if not kind and suffix not in _KINDS:
            raise InputError(f"{path}: end the name with .png, .svg, .gif, .webp or .apng")
        check_writable(path)
    return next((each for each in (kind, suffix) if isinstance(each, str) and each in _KINDS), None)


def _drawn(
    scene: Scene,
    kind: str | None,
    box: Box | None,
    magnification: tuple[int, int] | None,
    fps: float,
) -> tuple[bytes, str]:
    """Return the file, and its format."""
    kind = kind or ("gif" if scene.animated else "png")
    times = animation.timetable(scene.length if scene.animated else 0, fps)
    if not scene.animated and scene.length > MOST_PANELS:
        raise TooLargeError(
            f"a strip has at most {MOST_PANELS} frames, not {scene.length:,}; "
            "choose some with `generations` or `every`, or make a .gif"
        )
    box = box or scene.box or _box_round_all(scene, magnification, kind)
    canvas = _canvas(scene, box, magnification, kind)
    if scene.animated:
        return animation.animation(map(canvas.image, scene.frames()), times, kind), kind
    frames = list(scene.frames())
    if len(frames) == 1:
        if kind == "svg":
            return svg(canvas.size, frames[0].title(), canvas.svg_elements(frames[0])), kind
        return png(canvas.image(frames[0])), kind
    strip = Strip(canvas, frames)
    _check_size(strip.size, 1)
    if kind == "svg":
        return svg(strip.size, frames[0].title(), strip.svg_elements()), kind
    return png(strip.image()), kind


def _box_round_all(scene: Scene, magnification: tuple[int, int] | None, kind: str) -> Box:
    """Return a box round all the frames. Refuse as soon as it is too large."""
    box = None
    for frame in scene.frames():
        if frame.cells.bounding_box and frame.extent.union(box) != box:
            box = frame.extent.union(box)
            _canvas(scene, with_margin(box), magnification, kind)
    return with_margin(box or frame.extent)


def _canvas(scene: Scene, box: Box, magnification: tuple[int, int] | None, kind: str) -> Canvas:
    """Return the canvas for a box of cells, or refuse one that is past a limit."""
    if not (box.width and box.height):
        raise InputError("the box's width and height must be at least 1")
    if magnification is None:
        side = 2048 if scene.length == 1 else 1024 if scene.animated else panel_side(scene.length)
        side = min(side, math.isqrt(MOST_PIXELS // scene.length) - 1)
        return Canvas.fitting(box, side, scene.scheme)
    zoom, scale = magnification
    canvas = Canvas(Viewport.of(box, zoom), scale, scene.scheme)
    _check_size(canvas.size, scene.length)
    _, _, width, height = canvas.view.box
    if kind == "svg" and width * height * scene.length > MOST_SVG_CELLS:
        raise TooLargeError(f"an SVG shows at most {MOST_SVG_CELLS:,} cells; use a box, or .png")
    return canvas


def _check_size(size: tuple[int, int], frames: int) -> None:
    (width, height), advice = size, "use a smaller cell size or box"
    text = f"{number_text(width)} x {number_text(height)} pixels"
    if max(width, height) > MOST_PIXELS_A_SIDE:
        limit = f"a side is at most {MOST_PIXELS_A_SIDE:,}"
        raise TooLargeError(f"that is {text}, and {limit}; {advice}")
    if frames * width * height > MOST_PIXELS:
        raise TooLargeError(
            f"that is {frames:,} frames of {text}, and the limit is {MOST_PIXELS:,} pixels in all; "
            f"{advice}, or fewer frames"
        )


def _zoom_and_scale(cell_size: float) -> tuple[int, int]:
    if isinstance(cell_size, Real) and 1 <= cell_size < math.inf and cell_size % 1 == 0:
        return 0, int(cell_size)
    if isinstance(cell_size, Real) and 0 < cell_size < 1 and math.frexp(cell_size)[0] == 0.5:
        return 1 - math.frexp(cell_size)[1], 1
    raise InputError(
        "the cell size must be a whole number of pixels, or 0.5, 0.25 and so on, "
        f"not {quoted(cell_size)}"
    )
