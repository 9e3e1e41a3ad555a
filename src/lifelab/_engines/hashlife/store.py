"""The tables of nodes and leaves, which grow to fill a budget and are then collected.

Rows never move, so references outlive both. Making room can take seconds, so it is written as
generators, whose caller may pause between any two pieces.

Invariant: the rows of the universe's tree can always be read, even if making room is broken off.
Rows can be added only while `ready`.
"""

from collections.abc import Callable, Iterator

import numpy as np

from lifelab._engines.hashlife.collector import collect
from lifelab._engines.hashlife.table import (
    CURSOR,
    FREE,
    MAX_ROWS,
    RESULT,
    SLOTS_PER_ROW,
    Refs,
    Table,
    index_rows,
    new_table,
    pieces,
)
from lifelab._errors import TooLargeError
from lifelab._host.alignment import aligned_zeros
from lifelab._host.memory import size_text

Chore = Iterator[None]

_GROWTH = 3
_LEAST_SHARE = 0.1  # Of the spare budget, for each table: what a pattern needs of them changes.
_NO_SLOTS = np.empty(0, np.uint32)


class Store:
    """Two tables, nodes first, that together take at most `budget` bytes."""

    def __init__(self, leaf_words: int, budget: int, limit: int, room: tuple[int, int]) -> None:
        """Start with `room` free rows in each table. `limit` is the budget that messages name."""
        self._budget, self._limit = budget, limit
        self._row_bytes = [size + 1 + 4 * SLOTS_PER_ROW for size in (20, 8 * leaf_words)]
        self._full_grown = False
        self._past_needs = [[0, 0]]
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
            wanted = self._shared_out([max(pair) for pair in pairs], needs)
        self._past_needs.append(needs)
        return [min(rows, MAX_ROWS) for rows in wanted]

    def _shared_out(self, sizes: list[int], needs: list[int]) -> list[int]:
        """Add the rest of the budget to the tables, in the ratio in which they lately filled."""
        spare = self._budget - self._bytes(sizes)
        if spare < 0:
            raise self.too_large()
        past = [past for past in self._past_needs if 2 * self._bytes(past) <= self._bytes(needs)]
        added = [max(now - then, 1) for now, then in zip(needs, past[-1], strict=True)]
        share = self._bytes([added[0], 0]) / self._bytes(added)
        for_nodes = int(spare * min(max(share, _LEAST_SHARE), 1 - _LEAST_SHARE))
        parts = zip(sizes, (for_nodes, spare - for_nodes), self._row_bytes, strict=True)
        return [size + part // row_bytes for size, part, row_bytes in parts]

    def _bytes(self, sizes: list[int]) -> int:
        return sum(rows * size for rows, size in zip(sizes, self._row_bytes, strict=True))

    def _enlarge(self, which: int, capacity: int) -> Chore:
        old = self.tables[which]
        rows = aligned_zeros((capacity, old.rows.shape[1]), old.rows.dtype)
        merits = np.zeros(capacity, np.uint8)
        for piece in pieces(old.rows):
            rows[piece], merits[piece] = old.rows[piece], old.merits[piece]
            yield
        self.tables[which] = old._replace(rows=rows, merits=merits)

    def _with_slots(self, which: int) -> Table:
        """Return a table, with space for an index of the right size."""
        table = self.tables[which]
        if not len(table.slots):
            slots = np.empty(SLOTS_PER_ROW * len(table.rows), np.uint32)
            self.tables[which] = table._replace(slots=slots)
        return self.tables[which]

    def _index(self, which: int) -> Chore:
        table = self._with_slots(which)
        for piece in pieces(table.rows):
            table.slots.reshape(-1, SLOTS_PER_ROW)[piece] = 0
            yield
        table.counts[CURSOR], table.counts[FREE] = 0, len(table.rows)
        for piece in pieces(table.rows):
            index_rows(table, piece.start, piece.stop)
            yield

    def _collect(self, roots: Refs, room: tuple[int, int]) -> Chore:
        nodes, leaves = self._with_slots(0), self._with_slots(1)
        fits = yield from collect(nodes, leaves, roots, room)
        for which in (0, 1):
            yield from self._index(which)
        if not fits and self._full_grown:
            raise self.too_large()
