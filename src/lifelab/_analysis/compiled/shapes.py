"""What a cluster does when it is alone, worked out once for each shape and kept in a memo.

A *shape* is a cluster's entries, wherever it lies. The memo holds only those that are periodic.

Invariant: an answer depends on the cluster and the span, and never on what the memo holds.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._analysis.compiled.lists import (
    Integers,
    Records,
    coordinates,
    int64,
    records,
    same,
    sort,
)
from lifelab._analysis.compiled.tiling import (
    ENVELOPE_PLANE,
    LIVE_PLANE,
    Tiling,
    advance,
    list_cells,
    load,
)
from lifelab._engines.tiles.hash_index import HashIndex, new_index, slot_finder
from lifelab._host.jit import helper
from lifelab._host.structs import struct

APERIODIC, NO_ROOM = 0, -1  # In place of a shape's index.

_BULKIEST = 1 << 23  # Cells in all the forms of a shape together.
_SHAPE = (
    *("start", "size", "span"),  # its key: a stretch of `store`, and the span of its envelope or 0
    *("period", "dx", "dy"),
    *("count", "first"),  # how many were left, and the first pattern to leave one
)


@struct
class Memo(NamedTuple):
    """The periodic shapes seen so far, from index 1."""

    by_key: HashIndex  # the shapes by their entries and span
    shapes: Records
    boxes: NDArray[np.float64]  # of each shape, as `contacts` describes
    store: Integers  # for each shape its entries, and then each form as its population and cells
    totals: Records  # one record: how much of `shapes` and of `store` is used

    def known(self) -> Records:
        """Return the part of `shapes` that is in use. This is not for kernels."""
        return self.shapes[: self.totals["shapes"][0] + 1]


def new_memo(cells: int) -> Memo:
    """Return a memo with room for all the shapes of any one pattern of about this many cells."""
    count, totals = cells // 4, records(1, "shapes", "stored")
    store = np.zeros(min(16 * cells, 4 * cells + _BULKIEST), np.int64)
    return Memo(new_index(count), records(count, *_SHAPE), np.zeros((count, 8)), store, totals)


@helper
def recall(memo: Memo, entries: Integers, span: int) -> int:
    """Return the index of a shape in the memo, or APERIODIC."""
    return int64(memo.by_key[_slot(memo, entries, span)])


@helper
def _has_key(index: int, key: tuple[Memo, Integers, int]) -> bool:
    memo, entries, span = key
    shape = memo.shapes[index]
    alike = shape.size == len(entries) and shape.span == span
    return alike and same(entries, memo.store[shape.start :], 0)


_find_slot = slot_finder(_has_key)


@helper
def _slot(memo: Memo, entries: Integers, span: int) -> int:
    digest = span
    for entry in entries:
        digest = (digest + entry + (entry >> 24)) * 0x2545F4914F6CDD1D
    return _find_slot(memo.by_key, digest, (memo, entries, span))


@helper
def study(
    memo: Memo,
    trial: Tiling,
    entries: Integers,
    span: int,
    touching: bool,
    scratch: Integers,
    stop: Integers,
) -> int:
    """Run a new shape alone, and return its index in the memo, or APERIODIC or NO_ROOM.

    It must recur within the span. A `touching` cluster must also have the same envelope.
    """
    totals = memo.totals[0]
    if totals.shapes + 1 == len(memo.shapes) or totals.stored + 2 * len(entries) > len(memo.store):
        return NO_ROOM
    shape, key = memo.shapes[totals.shapes + 1], memo.store[totals.stored :]
    shape.start, shape.size, shape.span, shape.count = totals.stored, len(entries), 0, 0
    cells, population = key[len(entries) :], 0
    for index, entry in enumerate(entries):
        key[index], cells[population] = entry, entry >> 1
        population += entry & 1
    cells = cells[:population]

    bulk = _find_period(trial, cells, span, shape, scratch, stop)
    if not shape.period:
        return APERIODIC
    if touching:
        shape.span = span
        advance(trial, scratch[: span - shape.period])
        if not _has_envelope(trial, entries, scratch):
            return APERIODIC
    if len(entries) + bulk > len(key):
        return NO_ROOM
    totals.shapes += 1
    totals.stored += len(entries) + bulk
    load(trial, cells, 1)
    _record_forms(trial, shape, key[len(entries) :], memo.boxes[totals.shapes], scratch)
    memo.by_key[_slot(memo, entries, shape.span)] = totals.shapes
    return int(totals.shapes)


@helper
def _find_period(
    trial: Tiling, cells: Integers, span: int, shape: Any, scratch: Integers, stop: Integers
) -> int:
    """Fill in a shape's period, or 0, and its motion. Return the store that its forms need."""
    totals, bulk, shape.period = trial.totals[0], 0, 0
    load(trial, cells, 1)
    for generation in range(1, span + 1):
        advance(trial, scratch[:1])
        bulk += 1 + totals.population
        if totals.full or bulk > _BULKIEST or not totals.population or stop[0]:
            break
        if totals.population == len(cells):
            sort(scratch[: list_cells(trial, LIVE_PLANE, scratch)])
            if same(cells, scratch, scratch[0] - cells[0]):
                shape.period = generation
                shape.dx, shape.dy = coordinates(scratch[0] - cells[0])
                break
    return bulk


@helper
def _has_envelope(trial: Tiling, entries: Integers, scratch: Integers) -> bool:
    if list_cells(trial, ENVELOPE_PLANE, scratch) != len(entries):
        return False
    sort(scratch[: len(entries)])
    difference = trial.totals[0].full
    for index, entry in enumerate(entries):
        difference |= scratch[index] ^ entry >> 1
    return not difference


@helper
def _record_forms(
    trial: Tiling, shape: Any, store: Integers, box: NDArray[np.float64], scratch: Integers
) -> None:
    """Run one period, to store each form and to find the box that glides along with them."""
    vx, vy, end = shape.dx / shape.period, shape.dy / shape.period, 0
    box[0] = box[1] = box[2] = box[3] = np.inf
    box[4], box[5], box[6], box[7] = vx, vy, -vx, -vy
    for generation in range(shape.period):
        store[end] = list_cells(trial, LIVE_PLANE, store[end + 1 :])
        for cell in store[end + 1 : end + 1 + store[end]]:
            column, row = coordinates(cell)
            x, y = column - vx * generation, row - vy * generation
            box[0], box[1] = min(box[0], x), min(box[1], y)
            box[2], box[3] = min(box[2], -x), min(box[3], -y)
        end += 1 + store[end]
        advance(trial, scratch[:1])
