"""The pixels of any box at any zoom, at a cost set by the pixels and not by the population.

A pixel is a square of 2^zoom cells on the plane's own grid of such squares, so panning never makes
the picture shimmer. From zoom 3 up it is one look-up: in the shades of a tree's nodes, or in a
pyramid of a bitmap's counts. Both are worked out once and kept while the cells live.
"""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from lifelab._cells.bitmap import Bitmap, bands, occupied
from lifelab._cells.box import Box, aligned
from lifelab._cells.nodes import LEAF_LEVEL, Integers
from lifelab._cells.quadtree import Cells, Quadtree, level_for

Pixels = NDArray[np.uint8]
_Value = TypeVar("_Value", bound=Cells)
_Result = TypeVar("_Result")


def window(cells: Cells, x: int, y: int, width: int, height: int, zoom: int) -> Pixels:
    """Return (height, width) pixels of 2^zoom cells a side; the first one holds the cell (x, y).

    At zoom 0 a pixel is a state. Above, it is 255 times the share of its cells that are occupied,
    rounded up, so that a single cell always shows.
    """
    view = Box(x >> zoom, y >> zoom, width, height)
    if zoom == 0:
        return cells.bitmap(view).to_states()
    pixels = np.zeros((height, width), np.uint8)
    extent = cells.box if isinstance(cells, Bitmap) else cells.bounding_box
    seen = view.intersection(extent and in_pixels(extent, zoom))
    if seen is None:
        return pixels
    if zoom < LEAF_LEVEL:
        shades = _shaded(_counts(cells, seen, zoom), zoom)
    elif isinstance(cells, Bitmap):
        shades = _bitmap_shades(cells, seen, zoom)
    else:
        shades = _tree_shades(cells, seen, zoom)
    _part(pixels, view, seen)[:] = shades
    return pixels


def in_pixels(box: Box, zoom: int) -> Box:
    """Return the pixels that a box of cells touches."""
    return Box(*(edge >> zoom for edge in aligned(box, zoom)))


def _kept(function: Callable[[_Value], _Result]) -> Callable[[_Value], _Result]:
    """Remember what `function` makes of some cells for as long as they live."""
    results: WeakKeyDictionary[_Value, _Result] = WeakKeyDictionary()

    @wraps(function)
    def recall(cells: _Value) -> _Result:
        if cells not in results:
            results[cells] = function(cells)
        return results[cells]

    return recall


def _part(array: Integers, box: Box, part: Box) -> Integers:
    """Return the view of `part` in an array that covers `box`."""
    return array[part.y - box.y : part.bottom - box.y, part.x - box.x : part.right - box.x]


def _shaded(counts: Integers, zoom: int) -> Pixels:
    """Return ceil(255 * counts / 4^zoom)."""
    shift = min(2 * zoom, 56)  # No bitmap has the 2^48 cells that would tell a larger one apart.
    scaled = counts.astype(np.min_scalar_type((256 << shift) - 1))
    scaled *= 255
    scaled += (1 << shift) - 1
    scaled >>= shift
    return scaled.astype(np.uint8)


def _counts(cells: Cells, view: Box, zoom: int) -> Pixels:
    """Count the occupied cells in each pixel of `view`, at a zoom where a pixel fits in a byte."""
    side, per_byte = 1 << zoom, 8 >> zoom
    words = occupied(cells.bitmap(Box(*(edge << zoom for edge in view))).words)
    octets = words.view(np.uint8).reshape(view.height, side, -1)
    counts = np.empty((view.height, octets.shape[2], per_byte), np.uint8)
    for field in range(per_byte):
        mask = np.uint8(((1 << side) - 1) << field * side)
        counts[..., field] = np.bitwise_count(octets & mask).sum(axis=1, dtype=np.uint8)
    return counts.reshape(view.height, -1)[:, : view.width]


def _bitmap_shades(bitmap: Bitmap, view: Box, zoom: int) -> Pixels:
    pyramid = _pyramid(bitmap)
    level = min(zoom, LEAF_LEVEL + len(pyramid) - 1)
    counts = pyramid[level - LEAF_LEVEL]
    if level < zoom:
        counts = _gathered(counts, in_pixels(bitmap.box, level), zoom - level)
    return _shaded(_part(counts, in_pixels(bitmap.box, zoom), view), zoom)


@_kept
def _pyramid(bitmap: Bitmap) -> list[Integers]:
    """Return the counts of the whole bitmap's pixels at zoom 3, 4 and so on, until 2x2 are left."""
    level, box = LEAF_LEVEL, in_pixels(bitmap.box, LEAF_LEVEL)
    counts: Integers = np.empty((box.height, box.width), np.uint8)
    for rows in bands(box.height, box.width):
        band = Box(box.x, box.y + rows.start, box.width, rows.stop - rows.start)
        counts[rows] = _counts(bitmap, band, LEAF_LEVEL)
    pyramid = [counts]
    while max(counts.shape) > 2:
        level, coarse = level + 1, in_pixels(box, 1)
        sums = np.zeros((coarse.height, coarse.width), np.min_scalar_type(4**level))
        for row, column in np.ndindex(2, 2):
            quarter = counts[row::2, column::2]
            place = Box((box.x + column) >> 1, (box.y + row) >> 1, *quarter.shape[::-1])
            _part(sums, coarse, place)[:] += quarter
        counts, box = sums, coarse
        pyramid.append(counts)
    return pyramid


def _gathered(amounts: Integers, box: Box, zoom: int) -> Integers:
    """Add up the few `amounts` that cover `box` into the pixels that they fall in at `zoom`."""
    coarse = in_pixels(box, zoom)
    totals = np.zeros((coarse.height, coarse.width), object)
    for (row, column), amount in np.ndenumerate(amounts.astype(object)):
        totals[((box.y + row) >> zoom) - coarse.y, ((box.x + column) >> zoom) - coarse.x] += amount
    return totals


def _tree_shades(tree: Quadtree, view: Box, zoom: int) -> Pixels:
    if zoom >= tree.level or (tree.x | tree.y) % (1 << zoom):
        tree = _on_pixel_grid(tree)
    densities = _densities(tree)
    if zoom < tree.level:
        corner = view._replace(x=view.x - (tree.x >> zoom), y=view.y - (tree.y >> zoom))
        shades = np.ceil(255 * densities[zoom - LEAF_LEVEL]).astype(np.uint8)
        return shades.take(tree.node_grid(zoom, corner))
    # A pixel is larger than the root's children, so each of them lies within one.
    level = tree.level - 1
    box = Box(tree.x >> level, tree.y >> level, 2, 2)
    totals = _gathered(densities[-2][tree.levels[-1][-1]].reshape(2, 2), box, zoom - level)
    totals = _part(totals, in_pixels(box, zoom - level), view).astype(np.float64)
    shares = np.ldexp(totals, -2 * min(zoom - level, 8))  # Smaller ones round up to 1 alike.
    pixels: Pixels = np.ceil(255 * shares).astype(np.uint8)
    return pixels


@_kept
def _on_pixel_grid(tree: Quadtree) -> Quadtree:
    """Return the same cells in a tree whose root's children lie on multiples of their side."""
    box = tree.bounding_box or Box(0, 0, 1, 1)
    level = level_for(max(box.width, box.height))
    corner = aligned(box, level)
    return tree.framed(corner.x, corner.y, level + 1)


@_kept
def _densities(tree: Quadtree) -> list[NDArray[np.float64]]:
    """Return the occupied share of every node, from the leaves up; 0 only if it is empty."""
    densities = [np.bitwise_count(occupied(tree.leaves.T)) / 64]
    for nodes in tree.levels:
        nw, ne, sw, se = densities[-1][nodes.T]
        shares = np.maximum((nw + ne + sw + se) / 4, 1e-30)
        shares[0] = 0
        densities.append(shares)
    return densities
