"""Move cells between the store and a Quadtree, whose leaves are 8 x 8 and not 32 x 32.

The work follows the number of distinct nodes in the tree, never its area or the store's size.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Quadtree
from lifelab._cells.nodes import widened
from lifelab._engines.hashlife.solver import BASE_LEVEL, LEAF_LEVEL
from lifelab._engines.hashlife.store import Store
from lifelab._engines.hashlife.table import Refs, interned, new_table, pieces, uint
from lifelab._host.jit import kernel

LEAF_WORDS = 16  # For each plane.
_LEAVES_AT_ONCE = 128


class Outline(NamedTuple):
    """One tree of the store, numbered level by level as in a Quadtree."""

    leaves: NDArray[np.uint64]
    levels: list[Refs]  # from BASE_LEVEL up


def room_for(tree: Quadtree, level: int) -> tuple[int, int]:
    """Return the nodes and the leaves that `plant` may add."""
    nodes = sum(len(tree.children(above)) for above in range(BASE_LEVEL, level + 1))
    return nodes, len(tree.children(LEAF_LEVEL))


def plant(store: Store, tree: Quadtree, level: int) -> int:
    """Add the square of a level that has the tree at its top left, and return its reference."""
    blocks = tree.children(LEAF_LEVEL)
    references = np.empty(len(blocks), np.int32)
    for start in range(0, len(blocks), _LEAVES_AT_ONCE):
        some = slice(start, start + _LEAVES_AT_ONCE)
        small = tree.leaves[tree.children(LEAF_LEVEL - 1)[blocks[some]]]
        # Axes: leaf, y of 16, x of 16, y of 8, x of 8, plane, row.
        octets = small.view(np.uint8).reshape(-1, 2, 2, 2, 2, tree.planes, 8)
        rows = octets.transpose(0, 5, 1, 3, 6, 2, 4).reshape(len(octets), -1)
        references[some] = -interned(store.leaves, np.ascontiguousarray(rows).view(np.uint64))
    for above in range(BASE_LEVEL, level + 1):
        nodes = tree.children(above)
        parts = [interned(store.nodes, references[nodes[piece]]) for piece in pieces(nodes)]
        references = np.concatenate(parts)
    return int(references[-1])


def outline(store: Store, root: int, level: int, guess: int) -> Outline:
    """Return the distinct nodes and leaves under a root that is not empty, about `guess` in all."""
    starts = np.empty(level - LEAF_LEVEL + 2, np.int64)
    capacity = 2 * (guess + level)
    while True:
        found, children = np.empty(capacity, np.int32), np.empty((capacity, 4), np.int32)
        if _number(
            store.nodes.rows, root, found, children, np.zeros(2 * capacity, np.int32), starts
        ):
            break
        capacity *= 4
    *levels, leaves = (slice(*pair) for pair in pairwise(starts.tolist()))
    return Outline(store.leaves.rows[-found[leaves]], [children[part] for part in levels[::-1]])


def population(tree: Outline) -> int:
    """Return the number of cells that are not in state 0."""
    planes = tree.leaves.reshape(len(tree.leaves), -1, LEAF_WORDS)
    counts = np.bitwise_count(np.bitwise_or.reduce(planes, axis=1)).sum(axis=1, dtype=np.int64)
    for level, nodes in enumerate(tree.levels, start=BASE_LEVEL):
        counts = widened(counts, 1 << 2 * level).take(nodes).sum(axis=1)
    return int(counts[-1])


def quadtree(tree: Outline, x: int, y: int) -> Quadtree:
    """Return the tree with its leaves cut into sixteen."""
    planes = tree.leaves.shape[1] // LEAF_WORDS
    octets = tree.leaves.view(np.uint8).reshape(-1, planes, 2, 2, 8, 2, 2)
    small = np.ascontiguousarray(octets.transpose(0, 2, 5, 3, 6, 1, 4))
    leaves, numbers = _distinct(small.view(np.uint64).reshape(-1, planes))
    quarters, numbers = _distinct(numbers.view(np.uint64).reshape(-1, 2))
    return Quadtree(leaves, [quarters.view(np.int32), numbers.reshape(-1, 4), *tree.levels], x, y)


def _distinct(rows: NDArray[np.uint64]) -> tuple[NDArray[Any], Refs]:
    """Return the distinct rows, with zeros first, and each given row's place among them."""
    table = new_table(len(rows) + 1, rows.shape[1], np.uint64)
    numbers = interned(table, rows)
    return table.rows[: numbers.max() + 1].copy(), numbers


@kernel
def _number(
    rows: Refs, root: int, found: Refs, children: Refs, slots: Refs, starts: NDArray[np.int64]
) -> bool:
    """List the references under a root, from the top level down. Return False if they do not fit.

    Each level begins at its entry in `starts`, with the empty square. `slots` is a blank index.
    """
    found[0], found[1], starts[0] = 0, root, 0
    count = 2
    for depth in range(1, len(starts) - 1):
        starts[depth], found[count] = count, 0
        count += 1
        for parent in range(starts[depth - 1], starts[depth]):
            if count + 5 > len(found):
                return False
            for quadrant in range(4):
                child = rows[found[parent], quadrant]
                place = np.int64(uint(np.uint32(child * 0x9E3779B1)) * uint(len(slots)) >> uint(32))
                while slots[place] and found[slots[place]] != child:
                    place = (place + 1) % len(slots)
                if child and not slots[place]:
                    slots[place], found[count] = count, child
                    count += 1
                children[parent, quadrant] = slots[place] - starts[depth] if child else 0
    starts[-1] = count
    return True
