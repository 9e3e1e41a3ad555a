"""The two halves of every quadtree operation, each done a whole level at a time.

Going down, a node of the result is named by the tuple of source nodes that it is made from, and
equal tuples are merged. Going up, nodes with equal children are merged. So the work follows the
number of distinct nodes, never the area, and nothing recurses however deep the tree.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._cells.bitmap import Words
from lifelab._host.memory import require_memory

Nodes = NDArray[np.int32]
Indices = NDArray[np.intp]
Integers = NDArray[Any]  # Of a NumPy integer type, or Python integers as objects.

LEAF_LEVEL = 3  # A node of level k is a square of side 2^k.
_BYTES_PER_TUPLE = 400  # Its four children's tuples, and the keys that sort them.


def distinct(rows: Integers) -> tuple[Indices, Indices]:
    """Sort rows of natural numbers: return an index for each distinct one, and each row's rank."""
    key = rows[:, 0]
    for column in rows.T[1:]:
        key = _narrow(key, 2**32)
        column = _narrow(column, 2**31)
        key = key * (int(column.max()) + 1) + column
    return _ranked(key)


def _narrow(values: Integers, bound: int) -> NDArray[np.int64]:
    """Return int64 values below `bound` that are in the same order."""
    return (values if values.max() < bound else _ranked(values)[1]).astype(np.int64, copy=False)


def _ranked(values: Integers) -> tuple[Indices, Indices]:
    order = values.argsort()
    ordered = values[order]
    is_new = np.ones(len(values), np.bool_)
    is_new[1:] = ordered[1:] != ordered[:-1]
    ranks = np.empty(len(values), np.intp)
    ranks[order] = is_new.cumsum() - 1
    return order[is_new], ranks


def descend(
    root: Sequence[int], level: int, split: Callable[[int, Nodes], Nodes]
) -> tuple[Nodes, list[Nodes]]:
    """Split the tuple `root` down to the leaves; return their tuples, and the levels above them.

    `split(level, tuples)` gives the four children of each tuple, in shape (n, 4, len(root)).
    """
    tuples = np.array([root], np.int32)
    levels = []
    size = 0
    for parent_level in range(level, LEAF_LEVEL, -1):
        size += 16 * len(tuples)
        need = size + _BYTES_PER_TUPLE * len(tuples)
        require_memory(need, "rearranging this pattern", "crop it first")
        children = split(parent_level, tuples).reshape(-1, len(root))
        kept, ranks = distinct(children)
        tuples = children[kept]
        levels.append(ranks.astype(np.int32).reshape(-1, 4))
    return tuples, levels[::-1]


def intern(leaves: Words, levels: Sequence[Nodes]) -> tuple[Words, list[Nodes]]:
    """Merge equal nodes, and sort each level, so that its empty node comes first.

    If every node is reachable, equal squares of cells give equal arrays.
    """
    leaves, names = _merged(leaves)
    merged = []
    for nodes in levels:
        nodes, names = _merged(names[nodes])
        merged.append(nodes)
    return leaves, merged


def _merged(rows: Integers) -> tuple[Integers, Nodes]:
    """Return the distinct rows, with a row of zeros first, and each given row's place in them."""
    rows = np.concatenate([np.zeros((1, rows.shape[1]), rows.dtype), rows])
    kept, ranks = distinct(rows)
    return rows[kept], ranks[1:].astype(np.int32)


def total(counts: Integers, levels: Sequence[Nodes]) -> int:
    """Return the sum, over the root's square, of a count for each node below the first level."""
    most = int(counts.max())
    for height, nodes in enumerate(levels, start=1):
        counts = widened(counts, most << 2 * height).take(nodes).sum(axis=1)
    return int(counts[-1])


def widened(values: Integers, reach: int) -> Integers:
    """Return the values as int64 if sums as large as `reach` are safe there, else as objects."""
    return values.astype(np.int64 if reach < 2**62 else object, copy=False)


def offset(values: Integers, by: int) -> Integers:
    """Return `values + by` exactly: in int64 where the results fit, else as Python integers."""
    if not len(values):
        return values.astype(np.int64)
    low, high = int(values.min()), int(values.max())
    moved = widened(values, max(-low, high, abs(by))) + by
    return widened(moved, max(-low - by, high + by))
