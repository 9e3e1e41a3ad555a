"""Cells into tiles and back. Tiles are a whole number of 8 x 8 leaves, so only bytes move.

Cells are read a batch of leaves at a time, so that loading needs little memory beside the pool.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Bitmap, Box, Cells, Quadtree
from lifelab._cells.bitmap import Words
from lifelab._engines.tiles.pool import SIDE

_ACROSS = SIDE // 8  # Leaves along a tile's side, and bytes in its row.
_ROW = np.dtype((np.void, _ACROSS))
_BATCH = 4096  # Leaves.
_BLOCK_LEVELS = 3  # From a leaf up to a node of 64 x 64, the nearest in size to a tile.
_SMALL_AREA = 1024  # Tiles. A bitmap this small is cheap however empty.
_SPARSEST_BITMAP = 8  # Its area over that of the tiles with cells.


class Leaves(NamedTuple):
    """Leaves that are not empty, with their places counted in leaves."""

    columns: NDArray[np.int64]
    rows: NDArray[np.int64]
    words: Words  # (n, planes)


def least_tiles(cells: Cells) -> int:
    """Return about the fewest tiles that could run the cells, without expanding them."""
    if isinstance(cells, Bitmap) or len(cells.levels) <= _BLOCK_LEVELS:
        return cells.population // SIDE**2
    # In a tree whose leaves are the blocks, with one cell in each that is not empty, count cells.
    marks = np.ones((len(cells.levels[_BLOCK_LEVELS - 1]), 1), np.uint64)
    marks[0] = 0
    return Quadtree(marks, cells.levels[_BLOCK_LEVELS:], 0, 0).population


def origin_of(cells: Cells) -> tuple[int, int]:
    """Return a point near the cells from which they can be cut into leaves with no shifting."""
    if isinstance(cells, Bitmap):
        return cells.box.x, cells.box.y
    x, y, _, _ = cells.bounding_box or Box(0, 0, 0, 0)
    return x - (x - cells.x) % 8, y - (y - cells.y) % 8


def leaves_of(cells: Cells) -> Iterator[Leaves]:
    """Yield batches of leaves, placed from `origin_of(cells)`."""
    return _bitmap_leaves(cells) if isinstance(cells, Bitmap) else _tree_leaves(cells)


def _bitmap_leaves(bitmap: Bitmap) -> Iterator[Leaves]:
    planes, height, words = bitmap.words.shape
    depth = 8 * max(1, _BATCH // max(1, 8 * words))
    for top in range(0, height, depth):
        band = bitmap.words[:, top : top + depth]
        if band.any():
            padded = np.zeros((planes, -(-band.shape[1] // 8) * 8, words), np.uint64)
            padded[:, : band.shape[1]] = band
            lines = padded.view(np.uint8).reshape(planes, -1, 8, 8 * words)
            grid = np.ascontiguousarray(lines.transpose(1, 3, 0, 2)).view(np.uint64)[..., 0]
            rows, columns = np.nonzero(grid.any(axis=2))
            yield Leaves(columns.astype(np.int64), rows + np.int64(top // 8), grid[rows, columns])


def _tree_leaves(tree: Quadtree) -> Iterator[Leaves]:
    # Places wrap round at 2^64 in a deep tree, but their distances from the origin still fit.
    x, y = origin_of(tree)
    left, top = (np.uint64(offset // 8 % 2**64) for offset in (x - tree.x, y - tree.y))
    corner = np.zeros(1, np.uint64)
    pending = [(len(tree.levels), np.array([tree.root]), corner, corner)] if tree.root else []
    while pending:
        height, nodes, columns, rows = pending.pop()
        if not height:
            places = (columns - left).view(np.int64), (rows - top).view(np.int64)
            yield Leaves(*places, tree.leaves[nodes])
            continue
        children = tree.levels[height - 1][nodes]
        parents, quadrants = np.nonzero(children)
        nodes = children[parents, quadrants]
        columns = 2 * columns[parents] + (quadrants & 1).astype(np.uint64)
        rows = 2 * rows[parents] + (quadrants >> 1).astype(np.uint64)
        for first in reversed(range(0, len(nodes), _BATCH)):
            batch = slice(first, first + _BATCH)
            pending.append((height - 1, nodes[batch], columns[batch], rows[batch]))


def cells_of(tiles: Words, places: NDArray[np.int64], x: int, y: int) -> Cells:
    """Return a copy of the cells in some tiles, where the tile at place (0, 0) starts at (x, y)."""
    planes = tiles.shape[1] // SIDE
    occupied = np.flatnonzero(np.bitwise_or.reduce(tiles, axis=1))
    if not len(occupied):
        return Quadtree.empty(planes)
    columns, rows = places[occupied].T
    left, top = int(columns.min()), int(rows.min())
    columns, rows = columns - left, rows - top
    width, height = int(columns.max()) + 1, int(rows.max()) + 1
    box = Box(x + SIDE * left, y + SIDE * top, SIDE * width, SIDE * height)
    octets = tiles[occupied].view(np.uint8).reshape(-1, planes, SIDE, 8)[..., :_ACROSS]

    if width * height <= max(_SMALL_AREA, _SPARSEST_BITMAP * len(occupied)):
        bitmap = Bitmap.blank(box, planes)
        lines = bitmap.words.view(np.uint8)[..., : _ACROSS * width].view(_ROW)
        lines.reshape(planes, height, SIDE, width)[:, rows, :, columns] = octets.view(_ROW)[..., 0]
        return bitmap

    squares = octets.reshape(-1, planes, _ACROSS, 8, _ACROSS).transpose(0, 2, 4, 1, 3)
    leaves = np.ascontiguousarray(squares).view(np.uint64)[..., 0]
    tile, down, across = np.nonzero(leaves.any(axis=3))
    columns, rows = _ACROSS * columns[tile] + across, _ACROSS * rows[tile] + down
    return Quadtree.from_leaves(columns, rows, leaves[tile, down, across], box.x, box.y)
