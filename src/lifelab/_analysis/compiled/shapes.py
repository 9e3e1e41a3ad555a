"""What a cluster does when it is alone, worked out once for each shape and kept in a memo.

A *shape* is a cluster's entries, wherever it lies. The memo holds only those that are periodic.

Invariant: an answer depends on the cluster and the span, and never on what the memo holds.
"""

import numpy as np

from lifelab._analysis.compiled.lists import (
    Records,
    new_buckets,
    record_type,
    same,
    sort,
    x_of,
    y_of,
)
from lifelab._analysis.compiled.pool import ENVELOPE_PLANE, LIVE_PLANE, Pool
from lifelab._analysis.compiled.tiling import advance, list_cells, load
from lifelab._host.jit import helper
from lifelab._host.pointers import Pointer, Shared

APERIODIC, NO_ROOM = 0, -1  # In place of a shape's index.

_BULKIEST = 1 << 23  # Cells in all the forms of a shape together.
_SHAPE = record_type(
    *("start", "size", "span"),  # its key: a stretch of `store`, and the span of its envelope or 0
    "next",  # in its bucket
    *("period", "dx", "dy"),
    *("count", "first"),  # how many were left, and the first pattern to leave one
    box=("f8", 8),  # as `contacts` describes
)


class Memo(Shared):
    """The periodic shapes seen so far, from index 1."""

    shapes: Pointer
    count: int
    most: int
    buckets: Pointer
    last_bucket: int
    store: Pointer  # For each shape its entries, and then each form as its population and cells.
    stored: int
    room: int

    def known(self) -> Records:
        """Return the part of `shapes` that is in use. This is not for kernels."""
        return np.asarray(self.shapes[: self.count + 1])


def new_memo(cells: int) -> Memo:
    """Return a memo with room for all the shapes of any one pattern of about this many cells."""
    shapes, buckets = np.zeros(cells // 4, _SHAPE), new_buckets(cells // 4)
    store = np.zeros(min(16 * cells, 4 * cells + _BULKIEST), np.int64)
    return Memo(
        shapes=shapes,
        most=len(shapes) - 1,
        buckets=buckets,
        last_bucket=len(buckets) - 1,
        store=store,
        room=len(store),
    )


@helper
def _bucket(memo: Memo, entries: Pointer, size: int, span: int) -> Pointer:
    digest = span
    for index in range(size):
        digest = (digest + entries[index] + (entries[index] >> 24)) * 0x2545F4914F6CDD1D
    return memo.buckets + (digest >> 32 & memo.last_bucket)


@helper
def recall(memo: Memo, entries: Pointer, size: int, span: int) -> int:
    """Return the index of a shape in the memo, or APERIODIC."""
    index: int = _bucket(memo, entries, size, span)[0]
    while index:
        shape = memo.shapes[index]
        alike = (shape.size == size) & (shape.span == span)
        if alike and same(entries, memo.store + shape.start, size, 0):
            break
        index = shape.next
    return index


@helper
def study(
    memo: Memo,
    trial: Pool,
    entries: Pointer,
    size: int,
    span: int,
    touching: bool,
    scratch: Pointer,
    stop: Pointer,
) -> int:
    """Run a new shape alone, and return its index in the memo, or APERIODIC or NO_ROOM.

    It must recur within the span. A `touching` cluster must also have the same envelope.
    """
    if (memo.count == memo.most) | (memo.stored + 2 * size > memo.room):
        return NO_ROOM
    shape, key = memo.shapes[memo.count + 1], memo.store + memo.stored
    shape.start, shape.size, shape.span, shape.count = memo.stored, size, span * touching, 0
    cells, population = key + size, 0
    for index in range(size):
        key[index], cells[population] = entries[index], entries[index] >> 1
        population += entries[index] & 1

    load(trial, cells, population, 1)
    bulk = size + _find_period(trial, cells, span, shape, scratch, stop)
    if not shape.period:
        return APERIODIC
    if touching:
        advance(trial, scratch, span - shape.period)
        if not _has_envelope(trial, entries, size, scratch):
            return APERIODIC
    if memo.stored + bulk > memo.room:
        return NO_ROOM
    memo.count += 1
    memo.stored += bulk
    load(trial, cells, population, 1)
    _record_forms(trial, shape, cells, scratch)
    bucket = _bucket(memo, entries, size, shape.span)
    shape.next, bucket[0] = bucket[0], memo.count
    return memo.count


@helper
def _find_period(
    trial: Pool, cells: Pointer, span: int, shape: Pointer, scratch: Pointer, stop: Pointer
) -> int:
    """Fill in a shape's period, or 0, and its motion. Return the store that its forms need."""
    population, bulk, shape.period = trial.population, 0, 0
    for generation in range(1, span + 1):
        advance(trial, scratch, 1)
        bulk += 1 + trial.population
        if trial.full | (bulk > _BULKIEST) | (trial.population == 0) | stop[0]:
            break
        if trial.population == population:
            sort(scratch, list_cells(trial, LIVE_PLANE, scratch, population))
            shift = scratch[0] - cells[0]
            if same(cells, scratch, population, shift):
                shape.period, shape.dx, shape.dy = generation, x_of(shift), y_of(shift)
                break
    return bulk


@helper
def _has_envelope(trial: Pool, entries: Pointer, size: int, scratch: Pointer) -> bool:
    if list_cells(trial, ENVELOPE_PLANE, scratch, size) != size:
        return False
    sort(scratch, size)
    difference = trial.full
    for index in range(size):
        difference |= scratch[index] ^ entries[index] >> 1
    return difference == 0


@helper
def _record_forms(trial: Pool, shape: Pointer, store: Pointer, scratch: Pointer) -> None:
    """Run one period, to store each form and to find the box that glides along with them."""
    vx, vy, box = shape.dx / shape.period, shape.dy / shape.period, shape.box
    box[0] = box[1] = box[2] = box[3] = np.inf
    box[4], box[5], box[6], box[7] = vx, vy, -vx, -vy
    for generation in range(shape.period):
        store[0] = list_cells(trial, LIVE_PLANE, store + 1, trial.population)
        for index in range(1, store[0] + 1):
            x, y = x_of(store[index]) - vx * generation, y_of(store[index]) - vy * generation
            box[0], box[1] = min(box[0], x), min(box[1], y)
            box[2], box[3] = min(box[2], -x), min(box[3], -y)
        store = store + (store[0] + 1)
        advance(trial, scratch, 1)
