"""The tables of nodes and leaves, which grow to fill a budget and are then collected.

Rows never move, so references outlive both. Making room can take seconds, so it is written as
generators, whose caller may pause between any two pieces.

Invariant: the rows of the universe's tree can always be read, even if making room is broken off.
Rows can be added only while `ready`.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.hashlife.table import (
    AHEAD,
    CURSOR,
    FREE,
    MAX_ROWS,
    NO_REFERENCE,
    RESULT,
    SLOTS_PER_ROW,
    UNKNOWN,
    Refs,
    Table,
    aligned_rows,
    index_rows,
    new_table,
    uint,
)
from lifelab._errors import TooLargeError
from lifelab._host.jit import kernel, prefetch
from lifelab._host.memory import size_text

Chore = Iterator[None]

_GROWTH = 3
_PIECE = 1 << 23  # Bytes of a table that are dealt with between pauses.
_LEAST_SHARE = 0.15  # Of the spare budget, for each table: what a pattern needs of them changes.
# Shares of a table that may stay in use after a collection.
_WITH_RESULTS, _WITHOUT_RESULTS = 0.7, 0.9
_NO_SLOTS = np.empty(0, np.uint32)


class Store:
    """Two tables, nodes first, that together take at most `budget` bytes."""

    def __init__(self, leaf_words: int, budget: int, limit: int, room: tuple[int, int]) -> None:
        """Start with `room` free rows in each table. `limit` is the budget that messages name."""
        self._budget, self._limit = budget, limit
        self._row_bytes = [size + 1 + 4 * SLOTS_PER_ROW for size in (20, 8 * leaf_words)]
        self._full_grown = False
        nodes, leaves = self._plan([0, 0], [rows + 1 for rows in room])
        self.tables = [
            new_table(nodes, RESULT + 1, np.int32),
            new_table(leaves, leaf_words, np.uint64),
        ]
        self.ready = True

    @property
    def nodes(self) -> Table:
        return self.tables[0]

    @property
    def leaves(self) -> Table:
        return self.tables[1]

    def has(self, room: tuple[int, int]) -> bool:
        """Return whether this many nodes and leaves can be added now."""
        nodes, leaves = self.tables
        return self.ready and bool(nodes.counts[FREE] >= room[0] and leaves.counts[FREE] >= room[1])

    def make_room(self, room: tuple[int, int], roots: Callable[[], Refs]) -> Chore:
        """Grow or collect, keeping at least what `roots()` refers to."""
        grow, self.ready = self.ready and not self._full_grown, False
        if grow:
            sizes = [len(table.rows) for table in self.tables]
            needs = [sizes[i] - int(self.tables[i].counts[FREE]) + room[i] for i in (0, 1)]
            plan = self._plan(sizes, needs)
            growing = [i for i in (1, 0) if plan[i] > sizes[i]]
            # An index is as easily rebuilt as copied. Dropping it pays for copying the rows.
            for which in growing:
                self.tables[which] = self.tables[which]._replace(slots=_NO_SLOTS)
            for which in growing:
                yield from self._enlarge(which, plan[which])
            for which in growing:
                yield from self._index(which)
        else:
            yield from self._collect(roots(), room)
        self.ready = True

    def too_large(self) -> TooLargeError:
        """Return the error for a pattern whose tree does not fit."""
        return TooLargeError(
            f"HashLife needs more than {size_text(self._limit)} of memory for this pattern; "
            "allow more memory, or ask for fewer steps"
        )

    def _plan(self, sizes: list[int], needs: list[int]) -> list[int]:
        """Return the tables' next sizes, given their present ones and the rows that they need."""
        pairs = list(zip(sizes, needs, strict=True))
        wanted = [size if need <= size else _GROWTH * need for size, need in pairs]
        # While rows are copied they exist twice. So the last growth is a large one.
        if 4 * self._bytes(wanted) > self._budget or max(wanted) > MAX_ROWS:
            self._full_grown = True
            wanted = [max(pair) for pair in pairs]
            spare = self._budget - self._bytes(wanted)
            if spare < 0:
                raise self.too_large()
            for which, row_bytes in enumerate(self._row_bytes):
                share = needs[which] * row_bytes / self._bytes(needs)
                share = min(max(share, _LEAST_SHARE), 1 - _LEAST_SHARE)
                wanted[which] += int(share * spare) // row_bytes
        return [min(rows, MAX_ROWS) for rows in wanted]

    def _bytes(self, sizes: list[int]) -> int:
        return sum(rows * size for rows, size in zip(sizes, self._row_bytes, strict=True))

    def _enlarge(self, which: int, capacity: int) -> Chore:
        old = self.tables[which]
        rows = aligned_rows(capacity, old.rows.shape[1], old.rows.dtype)
        used = np.zeros(capacity, np.bool_)
        for start, stop in _pieces(old.rows):
            rows[start:stop], used[start:stop] = old.rows[start:stop], old.used[start:stop]
            yield
        self.tables[which] = old._replace(rows=rows, used=used)

    def _with_slots(self, which: int) -> Table:
        """Return a table, with space for an index of the right size."""
        table = self.tables[which]
        if not len(table.slots):
            slots = np.empty(SLOTS_PER_ROW * len(table.rows), np.uint32)
            self.tables[which] = table._replace(slots=slots)
        return self.tables[which]

    def _index(self, which: int) -> Chore:
        table = self._with_slots(which)
        yield from _clear(table.slots)
        table.counts[CURSOR], table.counts[FREE] = 0, len(table.rows)
        for start, stop in _pieces(table.rows):
            index_rows(table, start, stop)
            yield

    def _collect(self, roots: Refs, room: tuple[int, int]) -> Chore:
        """Free what the roots do not lead to. Results lead on too, unless that frees too little."""
        nodes, leaves = self._with_slots(0), self.leaves
        for columns, share in ((RESULT + 1, _WITH_RESULTS), (RESULT, _WITHOUT_RESULTS)):
            for table in self.tables:
                yield from _clear(table.used)
                table.used[0] = True
            # The index is about to be rebuilt, so its space serves as the queue.
            queue = nodes.slots.view(np.int32)
            counts = np.zeros(3, np.int64)
            while not _mark(nodes.rows, nodes.used, leaves.used, roots, columns, queue, counts):
                yield
            fits = all(
                counts[1 + which] < share * (len(table.rows) - room[which])
                for which, table in enumerate(self.tables)
            )
            if fits:
                break
        for start, stop in _pieces(nodes.rows):
            _forget_results(nodes.rows, nodes.used, leaves.used, start, stop)
            yield
        for which in (0, 1):
            yield from self._index(which)
        if not fits and self._full_grown:
            raise self.too_large()


def _pieces(array: NDArray[Any]) -> Iterator[tuple[int, int]]:
    step = _PIECE // array.strides[0]
    return ((start, min(start + step, len(array))) for start in range(0, len(array), step))


def _clear(array: NDArray[Any]) -> Chore:
    for start, stop in _pieces(array):
        array[start:stop] = 0
        yield


_VISITED, _NODES, _LEAVES = range(3)
_VISITS_PER_PIECE = 200_000


@kernel
def _mark(
    rows: Refs,
    used_nodes: NDArray[np.bool_],
    used_leaves: NDArray[np.bool_],
    roots: Refs,
    columns: int,
    queue: Refs,
    counts: NDArray[np.int64],
) -> bool:
    """Go on marking what the roots lead to, breadth first. Return True when that is done."""
    visited, nodes, leaves = counts[_VISITED], counts[_NODES], counts[_LEAVES]
    references = roots if visited == 0 else roots[:0]
    for _ in range(_VISITS_PER_PIECE):
        for reference in references:
            if reference > 0 and not used_nodes[reference]:
                used_nodes[reference], queue[nodes] = True, reference
                nodes += 1
            elif NO_REFERENCE < reference < 0 and not used_leaves[-reference]:
                used_leaves[-reference] = True
                leaves += 1
        if visited == nodes:
            break
        prefetch(rows, queue[min(visited + AHEAD, nodes - 1)])
        references = rows[uint(queue[visited]), :columns]
        visited += 1
    else:
        visited -= 1  # Its references have not been followed.
    counts[_VISITED], counts[_NODES], counts[_LEAVES] = visited, nodes, leaves
    return bool(visited == nodes)


@kernel
def _forget_results(
    rows: Refs, used_nodes: NDArray[np.bool_], used_leaves: NDArray[np.bool_], start: int, stop: int
) -> None:
    """Forget the results that were not marked."""
    for node in range(start, stop):
        if used_nodes[node]:
            result = rows[node, RESULT]
            used = used_nodes if result > 0 else used_leaves
            if result > NO_REFERENCE and not used[abs(result)]:
                rows[node, RESULT] = UNKNOWN
