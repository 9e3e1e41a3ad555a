"""Free the rows that are not needed and are worth least.

The universe and the tasks must stay. Results are only a cache, but without them the solver repeats
work at every level. So nodes are also kept, with their results, in order of *priority*: how often a
result was asked for, weighted by its level, and fading with each collection. Keeping the newest
would not do, since a periodic pattern next wants just what it used longest ago.

Invariant: the children of a row that stays, stay. No row's children change, so a collection that
was broken off can simply be begun again.
"""

from collections.abc import Generator, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.hashlife.hash_table import (
    NO_REFERENCE,
    NODE,
    RESULT,
    TOP_PRIORITY,
    UNKNOWN,
    HashTable,
    Priorities,
    Refs,
    pieces,
)
from lifelab._host.jit import kernel
from lifelab._host.pointers import pointer, prefetch, view

_KEPT = 0.65  # The share of a table that the cache may fill after a collection.
_FULLEST = 0.9  # With more than this in use, all the time would go on collecting.
_MARKED = TOP_PRIORITY + 1  # A bit beside the priority.
_GRADES = (_MARKED, TOP_PRIORITY, 104, 84, 66, 50, 37, 26, 17, 10, 5, 1)
_VISITS_PER_PIECE = 100_000
_AHEAD = 16  # Nodes between starting to load one and visiting it.
_NO_SEEDS = np.empty(0, np.int32)

# The state of marking: how many seeds are sown, nodes visited, and nodes and leaves marked.
_SOWN, _VISITED, _NODES, _LEAVES = range(4)


def collect(
    nodes: HashTable, leaves: HashTable, roots: Refs, room: tuple[int, int]
) -> Generator[None, None, bool]:
    """Free rows, in pieces, and spoil the index of nodes. Return whether enough are now free."""
    sizes = np.array([len(nodes.rows), len(leaves.rows)]) - room
    # The last nodes to be kept bring their children, which can be too many. Then none are kept.
    for share in (_KEPT, 0):
        marked = yield from _mark_all(nodes, leaves, roots, (share * sizes).astype(np.int64))
        if fits := bool((marked < _FULLEST * sizes).all()):
            break
    for piece in pieces(nodes.rows):
        _forget_results(nodes.rows, nodes.priorities, leaves.priorities, piece.start, piece.stop)
        yield
    for priorities in _pieces_of_priorities(nodes, leaves):
        priority = priorities & TOP_PRIORITY
        priorities[:] = np.maximum(priority - (priority >> 3), 1) * (priorities >= _MARKED)
        yield
    return fits


def _pieces_of_priorities(*tables: HashTable) -> Iterator[Priorities]:
    return (table.priorities[piece] for table in tables for piece in pieces(table.rows))


def _mark_all(
    nodes: HashTable, leaves: HashTable, roots: Refs, limits: NDArray[np.int64]
) -> Generator[None, None, NDArray[np.int64]]:
    """Mark the roots' trees, then more up to `limits`. Return the nodes and leaves marked."""
    for priorities in _pieces_of_priorities(nodes, leaves):
        priorities &= TOP_PRIORITY
        yield
    nodes.priorities[0] = leaves.priorities[0] = _MARKED
    state, queue = np.zeros(4, np.int64), nodes.slots.view(np.int32)
    marked = state[_NODES:]

    def mark(seeds: Refs, *, needed: bool = False) -> Iterator[None]:
        state[_SOWN] = 0
        tables = nodes.rows, nodes.priorities, leaves.priorities
        while not _mark(*tables, seeds, needed, limits, queue, state):
            yield

    yield from mark(roots, needed=True)
    state[_VISITED] = 0  # Go round the same nodes again, for their results.
    yield from mark(_NO_SEEDS)
    for high, low in pairwise(_GRADES):
        for piece in pieces(nodes.rows):
            if (marked >= limits).any():
                return marked
            priorities = nodes.priorities[piece]
            seeds = np.flatnonzero((low <= priorities) & (priorities < high)) + piece.start
            yield from mark(seeds.astype(np.int32))
            yield
    return marked


@kernel
def _mark(
    rows: Refs,
    nodes: Priorities,
    leaves: Priorities,
    seeds: Refs,
    needed: bool,
    limits: NDArray[np.int64],
    queue: Refs,
    state: NDArray[np.int64],
) -> bool:
    """Do a piece of marking from `seeds`, breadth first, and return True if no more is left.

    Seeds that are `needed` are all marked, with their children. Other seeds bring their results as
    well, and are marked only while there are fewer marked nodes and leaves than `limits`.
    """
    sown, visited = state[_SOWN], state[_VISITED]
    node_count, leaf_count = state[_NODES], state[_LEAVES]
    records, finished = view(pointer(rows), NODE), False
    for _ in range(_VISITS_PER_PIECE):
        spare = node_count < limits[0] and leaf_count < limits[1] and not needed
        if (needed or spare) and sown < len(seeds) and node_count < visited + _AHEAD:
            references = seeds[sown : sown + 1]
            sown += 1
        elif visited < node_count:
            prefetch(records[queue[min(visited + _AHEAD, node_count - 1)]])
            references = rows[queue[visited], : RESULT + spare]
            visited += 1
        else:
            finished = True
            break
        for reference in references:
            if reference > 0 and nodes[reference] < _MARKED:
                nodes[reference] |= _MARKED
                queue[node_count] = reference
                prefetch(records[reference])
                node_count += 1
            elif NO_REFERENCE < reference < 0 and leaves[-reference] < _MARKED:
                leaves[-reference] |= _MARKED
                leaf_count += 1
    state[_SOWN], state[_VISITED] = sown, visited
    state[_NODES], state[_LEAVES] = node_count, leaf_count
    return finished


@kernel
def _forget_results(
    rows: Refs, nodes: Priorities, leaves: Priorities, start: int, stop: int
) -> None:
    """Forget the results that were not marked."""
    for node in range(start, stop):
        if nodes[node] >= _MARKED:
            result = rows[node, RESULT]
            priorities = nodes if result > 0 else leaves
            if result > NO_REFERENCE and priorities[abs(result)] < _MARKED:
                rows[node, RESULT] = UNKNOWN
