"""Which cells a view shows: a box of pixels at a zoom."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Box, Cells
from lifelab._cells.bitmap import bands
from lifelab._cells.box import grown
from lifelab._cells.grids import grid_box
from lifelab._cells.window import Pixels, in_pixels, window
from lifelab._formats import Document
from lifelab._rules import Grid, Rule


class Viewport(NamedTuple):
    """A `box` that is counted in pixels of 2^`zoom` cells a side."""

    box: Box
    zoom: int

    @classmethod
    def of(cls, cells: Box, zoom: int) -> "Viewport":
        """Return the view of a box of cells at this zoom."""
        return cls(in_pixels(cells, zoom), zoom)

    @classmethod
    def fitting(cls, cells: Box, width: int, height: int) -> "Viewport":
        """Return the closest view of a box of cells in at most width x height pixels, or 2 x 2."""
        width, height = max(width, 2), max(height, 2)
        zoom = max((cells.width - 1) // width, (cells.height - 1) // height, 0).bit_length()
        view = cls.of(cells, zoom)
        fits = view.box.width <= width and view.box.height <= height
        return view if fits else cls.of(cells, zoom + 1)

    def pixels(self, cells: Cells) -> Pixels:
        """Return the states in view, or if zoomed out the densities."""
        (x, y, width, height), zoom = self
        return window(cells, x << zoom, y << zoom, width, height, zoom)

    def samples(self, cells: Cells) -> Pixels:
        """Return the state of one occupied cell in each pixel, or 0. This looks at every cell."""
        (x, y, width, height), zoom = self
        samples = np.empty((height, width), np.uint8)
        for rows in bands(height, width << 2 * zoom >> 4):
            band = Box(x, y + rows.start, width, rows.stop - rows.start)
            states = cells.bitmap(Box(*(edge << zoom for edge in band))).to_states()
            for _ in range(zoom):
                states = states[::2] | states[1::2] * (states[::2] == 0)
                states = states[:, ::2] | states[:, 1::2] * (states[:, ::2] == 0)
            samples[rows] = states
        return samples

    def means(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Return each pixel's mean of an array that lies from (0, 0), or NaN beyond the array."""
        (x, y, width, height), zoom = self
        means = np.full((height, width), np.nan)
        whole = in_pixels(Box(0, 0, *values.shape[::-1]), zoom)
        left, right = max(x, 0), min(x + width, whole.right)
        top, bottom = max(y, 0), min(y + height, whole.bottom)
        if left < right and top < bottom:
            part = values[top << zoom : bottom << zoom, left << zoom : right << zoom]
            for _ in "yx" if zoom else ():
                part = _row_means(part, zoom).T
            means[top - y : bottom - y, left - x : right - x] = part
        return means

    def outside(self, grid: Grid | None) -> NDArray[np.bool_]:
        """Tell which pixels lie beyond the grid."""
        x, y, width, height = self.box
        outside = np.zeros((height, width), np.bool_)
        if grid:
            inside = in_pixels(grid_box(grid), self.zoom)
            if grid.width:
                outside[:, : max(inside.x - x, 0)] = outside[:, max(inside.right - x, 0) :] = True
            if grid.height:
                outside[: max(inside.y - y, 0)] = outside[max(inside.bottom - y, 0) :] = True
        return outside


def _row_means(rows: NDArray[Any], zoom: int) -> NDArray[np.float64]:
    """Return the mean of each 2^`zoom` rows. Adding in pairs is far quicker than `reduceat`."""
    halvings, count = min(zoom, len(rows).bit_length()), len(rows)
    for _ in range(halvings):
        sums = rows[::2].astype(np.float64)
        sums[: len(rows) // 2] += rows[1::2]
        rows = sums
    rows /= np.diff(np.arange(0, count, 1 << halvings), append=count)[:, None]
    return rows


def is_bounded(rule: Rule) -> bool:
    """Tell whether the grid is finite, so that one view holds all that can happen."""
    return rule.grid is not None and rule.grid.finite


def natural_box(document: Document) -> Box:
    """Return what a view shows unless told otherwise: the grid, or the cells and a margin."""
    return document.frame if is_bounded(document.rule) else with_margin(document.frame)


def with_margin(box: Box) -> Box:
    """Return the box with a little room on every side."""
    return grown(box, max(2, max(box.width, box.height) // 40))
