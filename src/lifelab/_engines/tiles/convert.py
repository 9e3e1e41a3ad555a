"""Cells into tiles and back. Tiles are a whole number of 8 x 8 leaves, so only bytes move.

Cells are read a batch of leaves at a time, so that loading needs little memory beside the pool.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Bitmap, Box, Cells, Quadtree
from lifelab._cells.bitmap import Leaves, Words
from lifelab._cells.nodes import offset
from lifelab._engines.tiles.pool import SIDE

_ACROSS = SIDE // 8  # Leaves along a tile's side, and bytes in its row.
_ROW = np.dtype((np.void, _ACROSS))
_NEAREST_LEVEL = 6  # A node of 64 x 64 is the nearest in size to a tile.
_SMALL_AREA = 1024  # Tiles. A bitmap this small is cheap however empty.
_SPARSEST_BITMAP = 8  # Its area over that of the tiles with cells.


def least_tiles(cells: Cells) -> int:
    """Return about the fewest tiles that could run the cells, without expanding them."""
    if isinstance(cells, Bitmap) or cells.level <= _NEAREST_LEVEL:
        return cells.population // SIDE**2
    return cells.count(_NEAREST_LEVEL)


def corner_for(cells: Cells) -> tuple[int, int]:
    """Return a point near the cells from which they can be cut into leaves with no shifting."""
    if isinstance(cells, Bitmap):
        return cells.box.x, cells.box.y
    x, y, _, _ = cells.bounding_box or Box(0, 0, 0, 0)
    return x - (x - cells.x) % 8, y - (y - cells.y) % 8


def leaves_of(cells: Cells) -> Iterator[Leaves]:
    """Yield batches of leaves, placed from `corner_for(cells)`."""
    if isinstance(cells, Bitmap):
        yield from cells.leaf_bands(cells.box)
        return
    x, y = corner_for(cells)
    for columns, rows, words in cells.leaf_bands():
        yield Leaves(offset(columns, (cells.x - x) // 8), offset(rows, (cells.y - y) // 8), words)


def cells_in(tiles: Words, places: NDArray[np.int64], x: int, y: int) -> Cells:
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
        tile_rows = lines.reshape(planes, height, SIDE, width)
        tile_rows[:, rows, :, columns] = octets.view(_ROW)[..., 0]
        return bitmap

    squares = octets.reshape(-1, planes, _ACROSS, 8, _ACROSS).transpose(0, 2, 4, 1, 3)
    leaves = np.ascontiguousarray(squares).view(np.uint64)[..., 0]
    tile, down, across = np.nonzero(leaves.any(axis=3))
    columns, rows = _ACROSS * columns[tile] + across, _ACROSS * rows[tile] + down
    return Quadtree.from_leaves(columns, rows, leaves[tile, down, across], box.x, box.y)
