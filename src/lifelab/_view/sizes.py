"""How large `render` draws a scene, and the limits on that."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from lifelab._cells import Box
from lifelab._cells.text import number_text
from lifelab._errors import InputError, TooLargeError, quoted
from lifelab._host.counts import ceil_div
from lifelab._pictures.palette import ColourScheme, Theme, scheme_for
from lifelab._pictures.picture import Canvas
from lifelab._pictures.scales import ColourScale
from lifelab._pictures.viewport import Viewport, with_margin
from lifelab._view.fields import Key
from lifelab._view.scenes import MOST_PANELS, Scene

if TYPE_CHECKING:
    from lifelab._view.page import Page

MOST_PIXELS_A_SIDE = 16_383  # WebP's limit.
MOST_PIXELS = 400_000_000  # In all frames together, since Pillow holds them all.
MOST_SVG_CELLS = 2048 * 2048

_MOST_COLUMNS, _PAGE_WIDTH = 10, 1400  # Of a strip.
_SMALLEST_SIDE = 16


class Sizes:
    """A scene as so many `frames` of a file, with so many `boards` in each."""

    def __init__(self, scene: Scene, kind: str, magnification: tuple[int, int] | None) -> None:
        self._scene, self._kind, self._magnification = scene, kind, magnification
        self.boards = scene.boards if scene.animated else len(scene.captions)
        self.frames = len(scene.captions) // self.boards
        if self.boards > MOST_PANELS:
            raise TooLargeError(
                f"a strip has at most {MOST_PANELS} frames, not {self.boards:,}; "
                "choose some with `generations` or `every`, or make a .gif"
            )
        # A stack has a row for each time.
        across = scene.boards if scene.boards > 1 else self.boards
        self._columns = ceil_div(across, ceil_div(across, _MOST_COLUMNS))
        self._held = 1 if kind == "mp4" else self.frames  # A video is packed as it comes.
        side = 1024 if self.frames > 1 else 2048
        side = side if self.boards == 1 else min(max(_PAGE_WIDTH // self._columns, 200), 400)
        self._side = min(side, math.isqrt(MOST_PIXELS // (self._held * self.boards)) - 1)

    def box_round_all(self) -> Box:
        """Return a box round all the frames. Refuse as soon as it is too large."""
        box = None
        for (frame,) in self._scene.shots():
            is_occupied = isinstance(frame.cells, np.ndarray) or frame.cells.bounding_box
            if is_occupied and frame.extent.union(box) != box:
                box = frame.extent.union(box)
                self.canvas(with_margin(box))
        return with_margin(box or frame.extent)

    def canvas(
        self, box: Box, scheme: ColourScheme | ColourScale | None = None, side: int = 0
    ) -> Canvas:
        """Return the canvas for a box of cells, or refuse one that is past a limit."""
        if not (box.width and box.height):
            raise InputError("the box's width and height must be at least 1")
        if self._magnification is None:
            return Canvas.fitting(box, side or self._side, scheme or scheme_for(2))
        zoom, scale = self._magnification
        canvas = Canvas(Viewport.of(box, zoom), scale, scheme or scheme_for(2))
        _check_size(canvas.size, self._held * self.boards)
        _, _, width, height = canvas.view.box
        if self._kind == "svg" and width * height * self.boards > MOST_SVG_CELLS:
            raise TooLargeError(
                f"an SVG shows at most {MOST_SVG_CELLS:,} cells; use a box, or .png"
            )
        return canvas

    def page(self, box: Box, keys: Sequence[Key], labels: Sequence[str], look: Theme) -> "Page":
        """Return the page. Unless the caller chose the panels' size, they shrink until it fits."""
        from lifelab._view.page import Page

        side = self._side if len(keys) == 1 else min(self._side, 512)
        while True:
            canvases = [self.canvas(box, key.scheme, side) for key in keys]
            page = Page(canvases, keys, self.boards, self._columns, labels, look)
            try:
                _check_size(page.size, self._held)
            except TooLargeError:
                if self._magnification or (side := side * 3 // 4) < _SMALLEST_SIDE:
                    raise
            else:
                return page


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


def zoom_and_scale(cell_size: float) -> tuple[int, int]:
    if isinstance(cell_size, Real) and 1 <= cell_size < math.inf and cell_size % 1 == 0:
        return 0, int(cell_size)
    if isinstance(cell_size, Real) and 0 < cell_size < 1 and math.frexp(cell_size)[0] == 0.5:
        return 1 - math.frexp(cell_size)[1], 1
    raise InputError(
        "the cell size must be a whole number of pixels, or 0.5, 0.25 and so on, "
        f"not {quoted(cell_size)}"
    )
