"""The tables of nodes and leaves, which grow to fill a budget and are then collected.

Rows never move, so references outlive both. Making room can take seconds, so it is written as
generators, whose caller may pause between any two pieces.

Invariant: the rows of the universe's tree can always be read, even if making room is broken off.
Rows can be added only while `ready`.
"""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._compiler.leaf import LeafShape
from lifelab._engines.hashlife.collector import collect
from lifelab._engines.hashlife.hash_table import (
    FREE_ROWS,
    MAX_ROWS,
    NODE_COLUMNS,
    SLOTS_PER_ROW,
    HashTable,
    Refs,
    index_rows,
    new_table,
    pieces,
    reset_claims,
    stretch,
)
from lifelab._errors import TooLargeError
from lifelab._host.alignment import aligned_zeros
from lifelab._host.memory import size_text
from lifelab._host.threads import in_parallel, taken_from

Chore = Iterator[None]

_GROWTH = 3
_FIRST_BYTES = 1 << 19  # Of each table, so that a small job never has to grow one.
_RESERVE = 100  # Times the rows that are wanted now.
_LEAST_RESERVED = 1 << 20  # Bytes of rows. Below this, copies are cheaper than a large array.
_LEAST_SHARE = 0.1  # Of the spare budget, for each table: what a pattern needs of them changes.
_ROWS_PER_WORKER = 1 << 16  # Fewer are not worth waking a thread for.
_PIECES_PER_PAUSE = 4
_NO_SLOTS = np.empty(0, np.uint32)


class Store:
    """Two tables, nodes first, that together take at most `budget` bytes."""

    def __init__(
        self, shape: LeafShape, workers: int, budget: int, limit: int, room: tuple[int, int]
    ) -> None:
        """Start with `room` free rows in each table. `limit` is the budget that messages name."""
        self.shape = shape
        self._workers, self._budget, self._limit = workers, budget, limit
        self._row_bytes = [size + 1 + 4 * SLOTS_PER_ROW for size in (20, shape.size)]
        self._full_grown = False
        self._past_needs = [[0, 0]]
        nodes, leaves = self._plan([0, 0], [rows + 1 for rows in room])
        self.tables = [
            new_table(nodes, NODE_COLUMNS, workers),
            new_table(leaves, shape.size // 4, workers),
        ]
        self._reserves = [table.rows for table in self.tables]
        self.ready = True

    @property
    def nodes(self) -> HashTable:
        return self.tables[0]

    @property
    def leaves(self) -> HashTable:
        return self.tables[1]

    def has(self, room: tuple[int, int]) -> bool:
        """Return whether this many nodes and leaves can be added now."""
        nodes, leaves = self.tables
        return self.ready and _free(nodes) >= room[0] and _free(leaves) >= room[1]

    def room_for(self, rows: tuple[int, int]) -> tuple[int, int]:
        """Return the room in which every worker can add this many nodes and leaves at once."""
        nodes, leaves = rows[0] + stretch(self.nodes), rows[1] + stretch(self.leaves)
        return self._workers * nodes, self._workers * leaves

    def used(self) -> tuple[int, int]:
        """Return the nodes and leaves that are in use, or claimed."""
        nodes, leaves = self.tables
        return len(nodes.rows) - _free(nodes), len(leaves.rows) - _free(leaves)

    @property
    def full_grown(self) -> bool:
        """Whether the next room will be made by collecting."""
        return self._full_grown

    def make_room(self, room: tuple[int, int], roots: Callable[[], Refs]) -> Chore:
        """Grow or collect, keeping at least what `roots()` refers to."""
        grow, self.ready = self.ready and not self._full_grown, False
        if grow:
            sizes = [len(table.rows) for table in self.tables]
            needs = [used + more for used, more in zip(self.used(), room, strict=True)]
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
        first = min(_FIRST_BYTES, self._budget // 16)
        wanted = [
            max(size if need <= size else _GROWTH * need, first // row_bytes)
            for (size, need), row_bytes in zip(pairs, self._row_bytes, strict=True)
        ]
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
        if len(self._reserves[which]) < capacity:
            # Memory that is never touched costs nothing, and may save the next copies.
            spare = min(_RESERVE * capacity, self._budget // (16 * self._row_bytes[which]))
            length = max(capacity, spare if old.rows.nbytes > _LEAST_RESERVED else 0)
            rows = aligned_zeros((length, old.rows.shape[1]), old.rows.dtype)
            yield from self._in_pieces(
                lambda piece: np.copyto(rows[piece], old.rows[piece]), old.rows
            )
            self._reserves[which] = rows
        priorities = np.zeros(capacity, np.uint8)
        priorities[: len(old.rows)] = old.priorities
        self.tables[which] = old._replace(
            rows=self._reserves[which][:capacity], priorities=priorities
        )

    def _with_slots(self, which: int) -> HashTable:
        """Return a table, with space for an index of the right size."""
        table = self.tables[which]
        if not len(table.slots):
            slots = np.empty(SLOTS_PER_ROW * len(table.rows), np.uint32)
            self.tables[which] = table._replace(slots=slots)
        return self.tables[which]

    def _index(self, which: int) -> Chore:
        table = self._with_slots(which)
        slots = table.slots.reshape(-1, SLOTS_PER_ROW)
        yield from self._in_pieces(lambda piece: slots[piece].fill(0), slots)
        reset_claims(table)
        yield from self._in_pieces(lambda piece: index_rows(table, piece.start, piece.stop), slots)

    def _in_pieces(self, job: Callable[[slice], object], rows: NDArray[Any]) -> Chore:
        """Do a job on all the rows, with a pause after each worker has done a few pieces."""
        workers = max(1, min(self._workers, len(rows) // _ROWS_PER_WORKER))
        waiting = pieces(rows)
        while some := deque(islice(waiting, workers * _PIECES_PER_PAUSE)):
            in_parallel(lambda _: [job(piece) for piece in taken_from(some)], workers)
            yield

    def _collect(self, roots: Refs, room: tuple[int, int]) -> Chore:
        nodes, leaves = self._with_slots(0), self._with_slots(1)
        fits = yield from collect(nodes, leaves, roots, room)
        for which in (0, 1):
            yield from self._index(which)
        if not fits and self._full_grown:
            raise self.too_large()


def _free(table: HashTable) -> int:
    return int(table.claims[0, FREE_ROWS])
