"""Move cells between the store and a Quadtree, whose leaves are 8 x 8 whatever the rule.

The work follows the number of distinct nodes in the tree, never its area or the store's size.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Quadtree
from lifelab._cells.nodes import LEAF_LEVEL, Integers
from lifelab._compiler.leaf import LeafShape
from lifelab._engines.hashlife.hash_table import (
    NODE_COLUMNS,
    RESULT,
    Refs,
    interned,
    new_table,
    pieces,
)
from lifelab._engines.hashlife.store import Store

Octets = NDArray[np.uint8]

_LEAVES_AT_ONCE = 256
_FEW = 64  # Python sorts fewer numbers than this sooner than NumPy does.
_NODE_BYTES, _SMALL_LEAF_BYTES = 64, 24  # At the peak of copying, less the cells.


class Square(NamedTuple):
    """A node of the store in its place: it has side 2^level, and its top left is at (x, y)."""

    node: int
    level: int
    x: int
    y: int


def room_for(tree: Quadtree, level: int, shape: LeafShape) -> tuple[int, int]:
    """Return the nodes and the leaves that `plant` may add."""
    counts = {above: len(tree.children(above)) for above in range(LEAF_LEVEL + 1, level + 1)}
    counts[LEAF_LEVEL], counts[LEAF_LEVEL - 1] = len(tree.leaves), 4 * len(tree.leaves)
    return sum(counts[above] for above in counts if above > shape.level), counts[shape.level]


def plant(store: Store, tree: Quadtree, level: int) -> int:
    """Add the square of a level that has the tree at its top left, and return its node."""
    start = max(store.shape.level, LEAF_LEVEL)
    count = len(tree.children(start) if start > LEAF_LEVEL else tree.leaves)
    references = np.empty(count, np.int32)
    for first in range(0, count, _LEAVES_AT_ONCE):
        some = np.arange(first, min(first + _LEAVES_AT_ONCE, count))
        octets = _rows_of_cells(tree, start, some)
        if store.shape.level < LEAF_LEVEL:
            quadrants = _planted(store, _quartered(octets))
            references[some] = interned(store.nodes, quadrants.reshape(-1, 4))
        else:
            references[some] = _planted(store, octets)
    for above in range(start + 1, level + 1):
        nodes = tree.children(above)
        parts = [interned(store.nodes, references[nodes[piece]]) for piece in pieces(nodes)]
        references = np.concatenate(parts)
    return int(references[-1])


def quadtree(store: Store, square: Square) -> Quadtree:
    """Return a copy of a square's cells."""
    if not square.node:
        return Quadtree.empty(store.shape.planes)
    found, levels = np.array([0, square.node], np.int32), []
    for _ in range(max(store.shape.level, LEAF_LEVEL), square.level):
        children, found = children_of(store, found)
        children[:] = found.searchsorted(children)
        levels.append(children)
    if store.shape.level < LEAF_LEVEL:
        octets = _joined(leaf_octets(store, -store.nodes.rows[found, :RESULT].ravel()))
        return Quadtree(octets.view(np.uint64)[..., 0], levels[::-1], square.x, square.y)
    leaves, lowest = _cut_small(store, found)
    return Quadtree(leaves, lowest + levels[::-1], square.x, square.y)


def copy_bytes(store: Store, square: Square) -> int:
    """Return about the most memory that `quadtree` takes."""
    found, nodes = np.array([square.node], np.int32), 0
    for _ in range(store.shape.level, square.level):
        nodes, found = nodes + len(found), children_of(store, found)[1]
    small_leaves = len(found) * store.shape.side**2 // 64
    return nodes * _NODE_BYTES + small_leaves * (_SMALL_LEAF_BYTES + 16 * store.shape.planes)


def children_of(store: Store, nodes: Refs) -> tuple[Refs, Refs]:
    """Return the row numbers of some nodes' children, and the distinct ones among them in order."""
    children = np.abs(store.nodes.rows.take(nodes, axis=0)[:, :RESULT])
    return children, in_order(children)


def in_order(numbers: Refs) -> Refs:
    """Return the distinct numbers, sorted. This takes less time and space than `np.unique`."""
    if numbers.size < _FEW:
        return np.array(sorted(set(numbers.ravel().tolist())), numbers.dtype)
    ordered = np.sort(numbers, axis=None)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def leaf_octets(store: Store, numbers: Refs) -> Octets:
    """Return the bits of some leaves, in shape (leaves, planes, bytes)."""
    planes, size = store.shape.planes, store.shape.plane_bytes
    octets = store.leaves.rows.take(numbers, axis=0).view(np.uint8)
    return octets[:, : planes * size].reshape(-1, planes, size)


def _planted(store: Store, octets: Octets) -> Refs:
    """Return the references of leaves with these bits."""
    return -interned(store.leaves, _keys(octets.reshape(len(octets), -1)))


def _keys(octets: Octets) -> NDArray[np.int32]:
    """Return rows of bytes as a table's keys, which are padded to a multiple of 16 bytes."""
    keys = np.zeros((len(octets), -(-octets.shape[1] & -16)), np.uint8)
    keys[:, : octets.shape[1]] = octets
    return keys.view(np.int32)


def _rows_of_cells(tree: Quadtree, level: int, nodes: NDArray[np.intp]) -> Octets:
    """Return the bits of some nodes of a level, in shape (nodes, planes, bytes)."""
    grid: Integers = nodes.reshape(-1, 1, 1)
    for above in range(level, LEAF_LEVEL, -1):
        children = tree.children(above)[grid].reshape(*grid.shape, 2, 2)
        grid = children.transpose(0, 1, 3, 2, 4).reshape(len(nodes), 2 * grid.shape[1], -1)
    # Axes: node, y and x of the small leaf, plane, row.
    octets = tree.leaves[grid].view(np.uint8).reshape(*grid.shape, tree.planes, 8)
    return octets.transpose(0, 3, 1, 4, 2).reshape(len(nodes), tree.planes, -1)


def _cut_small(store: Store, numbers: Refs) -> tuple[NDArray[np.uint64], list[Refs]]:
    """Return the 8 x 8 leaves that some of the store's are made of, and the levels between."""
    planes, across = store.shape.planes, store.shape.side // 8
    small = new_table(len(numbers) * across**2, 2 * planes + 2 * planes % 4)
    grid = np.empty((len(numbers), across, across), np.int32)
    for piece in pieces(numbers):
        octets = leaf_octets(store, numbers[piece]).reshape(-1, planes, across, 8, across)
        keys = _keys(octets.transpose(0, 2, 4, 1, 3).reshape(-1, 8 * planes))
        grid[piece] = interned(small, keys).reshape(-1, across, across)
    leaves = small.rows[: grid.max() + 1, : 2 * planes].copy().view(np.uint64)
    del small
    levels = []
    while across := across // 2:
        keys = grid.reshape(-1, 2, across, 2).transpose(0, 2, 1, 3).reshape(-1, 4)
        table = new_table(len(keys), NODE_COLUMNS)
        grid = interned(table, keys)
        levels.append(table.rows[: grid.max() + 1, :RESULT].copy())
    return leaves, levels


def _quartered(octets: Octets) -> Octets:
    """Return the four 4 x 4 quadrants of each 8 x 8 square."""
    bits = np.unpackbits(octets, axis=-1, bitorder="little").reshape(len(octets), -1, 2, 4, 2, 4)
    quadrants = bits.transpose(0, 2, 4, 1, 3, 5).reshape(4 * len(octets), -1, 16)
    return np.packbits(quadrants, axis=-1, bitorder="little")


def _joined(octets: Octets) -> Octets:
    """Undo `_quartered`."""
    count = len(octets) // 4
    bits = np.unpackbits(octets, axis=-1, bitorder="little").reshape(count, 2, 2, -1, 4, 4)
    squares = bits.transpose(0, 3, 1, 4, 2, 5).reshape(count, -1, 64)
    return np.packbits(squares, axis=-1, bitorder="little")
