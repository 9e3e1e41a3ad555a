"""Pictures, strips and animations: for a file, or for a notebook.

One view holds every frame. On an endless grid, finding it takes a dry run, which keeps only the
bounding boxes: evolving twice costs less than holding every generation.
"""

import base64
import io
from collections.abc import Iterable
from itertools import islice
from pathlib import PurePath
from typing import IO, Any, NamedTuple

import numpy as np

from lifelab._cells import Box
from lifelab._cells.box import checked_box
from lifelab._errors import InputError, import_extra, quoted
from lifelab._host.files import StrPath, check_writable, checked_path, file_errors, write_whole
from lifelab._host.memory import memory_errors
from lifelab._pictures.palette import THEMES, ColourScheme, Theme, theme_named, theme_on
from lifelab._pictures.picture import captioned, png, svg
from lifelab._rules import RuleLike
from lifelab._rules.about import Colour, checked_colour
from lifelab._rules.chance import Seed
from lifelab._view import animation
from lifelab._view.captions import labels_for
from lifelab._view.fields import Key, Style
from lifelab._view.scenes import Scene, SceneOptions, scene_of
from lifelab._view.sizes import Sizes, zoom_and_scale
from lifelab._view.times import Times

_FILMS = (*animation.SAVE_OPTIONS, "mp4")
_KINDS = ("png", "svg", "pdf", *_FILMS)


class Figure:
    """A picture that shows itself in a notebook. bytes(figure) is its file."""

    def __init__(self, data: bytes, kind: str) -> None:
        self._data, self._kind = data, kind

    def __bytes__(self) -> bytes:
        return self._data

    def __repr__(self) -> str:
        return f"<Figure: {self._kind.upper()}, {len(self._data):,} bytes>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        bundle, data = {"text/plain": repr(self)}, base64.b64encode(self._data).decode()
        if self._kind == "pdf":
            return bundle | {"application/pdf": data}
        if self._kind == "mp4":
            settings = f'controls loop style="max-width:100%" src="data:video/mp4;base64,{data}"'
            return bundle | {"text/html": f"<video {settings}></video>"}
        return bundle | captioned(self._data, "", "image/" + self._kind.replace("svg", "svg+xml"))


class _Look(NamedTuple):
    """The options of `render` that say how to lay a scene out."""

    box: Box | None
    magnification: tuple[int, int] | None  # A zoom and a scale.
    fps: float
    labels: Any
    legend: bool | None
    theme: Theme
    page: Theme | None  # One that suits the caller's colour.


@memory_errors()
def render(
    pattern: Any,
    path: StrPath | IO[bytes] | None = None,
    *,
    steps: int | None = None,
    every: int = 1,
    generations: Iterable[int] | None = None,
    rule: RuleLike | Iterable[RuleLike] | None = None,
    boundary: str | Iterable[str] | None = None,
    seed: Seed = None,
    field: str | Iterable[str] | None = None,
    box: Iterable[int] | None = None,
    cell_size: float | None = None,
    fps: float = 20,
    theme: str = "light",
    colours: Any = None,
    limits: Any = None,
    legend: bool | None = None,
    labels: bool | str | Iterable[object] | None = None,
    page: Any = None,
    format: str | None = None,
    progress: bool = False,
) -> Figure | None:
    """Draw a Pattern, a board under `rule`, a Simulation, some frames, or a space-time diagram.

    A .png, .svg or .pdf shows the last of `steps` generations (by default 0), or else a strip of
    those in `generations`, or of the frames. A .gif, .webp, .apng or .mp4 shows the start, each
    `every`-th generation and the last (by default 100). A stack, or a list of rules, is drawn side
    by side. A Simulation is left as it was. `path` may be an open binary file, and `format` takes
    the place of a suffix. With no path, the result shows itself in a notebook. With no format
    either, a run is a GIF and anything else a PNG.

    `field` names one or more fields of a record; by default all are drawn. `box` is (x, y, width,
    height), and by default holds all that is drawn. `cell_size` is in pixels: a whole number, or
    1/2, 1/4 and so on to zoom out. `theme` is "light" or "dark", and `page` colours the margins.

    For states, `colours` is a list or a dict, by state, of names, "#rrggbb" or (red, green, blue).
    For numbers it is a Matplotlib colour map, which runs over `limits`, (low, high). Either may be
    a dict by field. `legend` shows or hides the colour bar or the legend of states. `labels` is
    True, False, a text for each frame, or one for all, in which {generation} is filled in.
    """
    kind = _kind_for(path, format)
    if kind == "mp4":
        import_extra("av", "video")
    if not isinstance(legend, bool | np.bool_ | None):
        raise InputError(f"legend is True or False, not {quoted(legend)}")
    times = Times.checked(None if kind is None else kind in _FILMS, steps, every, generations)
    paper = checked_colour(page)
    look = _Look(
        box=None if box is None else checked_box(box),
        magnification=None if cell_size is None else zoom_and_scale(cell_size),
        fps=fps,
        labels=labels,
        legend=legend,
        theme=theme_named(theme),
        page=paper and _page(paper),
    )
    style = Style(field, colours, limits, theme)
    scene = scene_of(pattern, rule, SceneOptions(times, boundary, seed, style, progress))
    kind = kind or ("gif" if scene.animated else "png")
    data = _drawn(scene, kind, look)
    if path is None:
        return Figure(data, kind)
    if hasattr(path, "write"):
        with file_errors("write", "the picture"):
            path.write(data)
    else:
        with write_whole(path) as file:
            file.write(data)
    return None


def _page(paper: Colour) -> Theme:
    """Return the colours of a page, whose text is dark or plain white."""
    look = theme_on(paper)
    return look if look.alive == THEMES["light"].alive else look._replace(alive=(255, 255, 255))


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
            raise InputError(f"{path}: end the name with one of .{', .'.join(_KINDS)}")
        check_writable(path)
    return next((each for each in (kind, suffix) if isinstance(each, str) and each in _KINDS), None)


def _drawn(scene: Scene, kind: str, look: _Look) -> bytes:
    """Return the file. One board of states, with nothing written by it, is just its cells."""
    sizes = Sizes(scene, kind, look.magnification)
    times = animation.timetable(sizes.frames if scene.animated else 0, look.fps)
    labels = labels_for(scene.captions, scene.boards, True if look.labels is None else look.labels)
    box = look.box or scene.box or sizes.box_round_all()
    sizes.canvas(box)  # Any refusal comes before the run that finds the keys.
    keys = [_shown(key, look.legend) for key in scene.find_keys()]
    is_bare = sizes.boards * len(keys) == 1 and keys[0].names is None
    if look.labels is None and (is_bare or not (scene.animated or sizes.boards > 1)):
        labels = [""] * len(labels)
    shots = iter(scene.shots())

    if is_bare and not (any(labels) or look.page or kind == "pdf"):
        canvas = sizes.canvas(box, keys[0].scheme)
        if kind == "svg":
            (frame,) = next(shots)
            return svg(canvas.size, frame.title(), canvas.svg_elements(frame))
        size, images = canvas.size, (canvas.image(frame) for (frame,) in shots)
    else:
        from lifelab._view import printing  # It brings Matplotlib.

        page, count = sizes.page(box, keys, labels, look.page or look.theme), sizes.boards
        if kind == "pdf":
            return printing.pdf(page, list(shots), labels)
        if kind == "svg":
            listed = list(shots)
            return svg(page.size, listed[0][0].title(), printing.svg_elements(page, listed, labels))
        raster = printing.Raster(page, small_palette=kind in animation.SAVE_OPTIONS)
        size, firsts = page.size, range(0, len(labels), count)
        images = (raster.image([*islice(shots, count)], labels[at : at + count]) for at in firsts)
    if kind == "png":
        return png(next(images))
    if kind == "mp4":
        return animation.video(images, size, look.fps)
    return animation.animation(images, times, kind)


def _shown(key: Key, legend: bool | None) -> Key:
    """Return the key with no names, unless it is to be drawn. Numbers and records need theirs."""
    if not isinstance(key.scheme, ColourScheme):
        return key if legend or legend is None else key._replace(names=None)
    if legend or (legend is None and key.field):  # Zoomed out, the legend must still hold.
        return key._replace(scheme=key.scheme._replace(tinted=len(key.scheme.states) > 2))
    return key._replace(names=None)
