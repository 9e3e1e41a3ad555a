"""Count and bound the cells of a square where it lies in the store, without a copy of its tree.

Each measure goes down from the root, and holds only the nodes of the level that it is at.
"""

import numpy as np

from lifelab._cells import Box
from lifelab._cells.nodes import Integers, widened
from lifelab._engines.hashlife.hash_table import RESULT, Refs, pieces
from lifelab._engines.hashlife.store import Store
from lifelab._engines.hashlife.trees import Square, children_of, in_order, leaf_octets

_FEW = 256  # So few squares are quicker listed than merged with their equals.
_WEST, _EAST, _NORTH, _SOUTH = slice(0, 4, 2), slice(1, 4, 2), slice(0, 2), slice(2, 4)


def occurrences(store: Store, square: Square, level: int) -> tuple[Refs, Integers]:
    """Return the rows of a level that are under a square, and how often each is not empty."""
    found, above = np.array([square.node], np.int32), square.level
    while above > level and len(found) < _FEW:
        children = store.nodes.rows.take(found, axis=0)[:, :RESULT].ravel()
        found, above = children.compress(children), above - 1
    found, counts = np.abs(found), (found != 0).astype(np.int64)
    for _ in range(level, above):
        children, found = children_of(store, found)
        # A level can have four times the squares of the one above. Most never come near 64 bits.
        parents = counts if above - level < 24 else widened(counts, 4 * int(counts.sum()))
        counts = np.zeros(len(found), parents.dtype)
        for piece in pieces(children):
            np.add.at(counts, found.searchsorted(children[piece].ravel()), parents[piece].repeat(4))
        counts[found == 0] = 0
    return found, counts


def count(store: Store, square: Square, level: int) -> int:
    """Return how many squares of a level, no lower than the leaves', are not empty."""
    return int(occurrences(store, square, level)[1].sum())


def population(store: Store, square: Square) -> int:
    """Return the number of cells that are not in state 0."""
    leaves, counts = occurrences(store, square, store.shape.level)
    counts = widened(counts, int(counts.sum()) * store.shape.side**2)
    total = 0
    for piece in pieces(leaves):
        occupied = np.bitwise_or.reduce(leaf_octets(store, leaves[piece]), axis=1)
        cells = np.bitwise_count(occupied.view(f"u{min(occupied.shape[1], 8)}"))
        total += int(counts[piece] @ cells.sum(axis=1, dtype=np.int64))
    return total


def bounding_box(store: Store, square: Square) -> Box | None:
    """Return the smallest box that holds every cell not in state 0, or None."""
    if not square.node:
        return None
    side = 1 << square.level
    left, right = _gap(store, square, _WEST, _EAST), _gap(store, square, _EAST, _WEST)
    top, bottom = _gap(store, square, _NORTH, _SOUTH), _gap(store, square, _SOUTH, _NORTH)
    return Box(square.x + left, square.y + top, side - left - right, side - top - bottom)


def _gap(store: Store, square: Square, near: slice, far: slice) -> int:
    """Return how many empty rows or columns lie between the near edge and the first cell."""
    found, distance = np.array([square.node], np.int32), 0
    for _ in range(store.shape.level, square.level):
        children = store.nodes.rows[found, :RESULT]
        is_near = bool(children[:, near].any())
        distance = 2 * distance + (not is_near)
        found = in_order(children[:, near if is_near else far])
    side = store.shape.side
    shadow = np.bitwise_or.reduce(leaf_octets(store, -found), axis=(0, 1))
    cells = np.unpackbits(shadow, bitorder="little").reshape(side, side)
    lines = cells.max(axis=0 if near in (_WEST, _EAST) else 1)
    return distance * side + int((lines if near in (_WEST, _NORTH) else lines[::-1]).argmax())
