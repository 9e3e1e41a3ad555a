"""A set of distinct rows, each known by a number that never changes.

Finding a row takes two loads from random places: a slot of the hash index, then the row. Waiting
for them is most of what HashLife does, so rows are looked up many at a time, and each load is
started well before its value is needed.

Invariant: row 0 is all zeros. The index lists exactly the used rows, and is at most half full.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lifelab._host.alignment import aligned_zeros
from lifelab._host.jit import helper, kernel, prefetch

Refs = NDArray[np.int32]
Merits = NDArray[np.uint8]

# A node's row is its children, nw, ne, sw and se, then its result. Each is a *reference*: n for
# node n, -n for leaf n, and 0 for an empty square of any size.
RESULT = 4
MAX_ROWS = 1 << 30
NO_REFERENCE = -MAX_ROWS  # This and all lower values refer to nothing.
UNKNOWN = NO_REFERENCE  # As a result: not computed.
PENDING = NO_REFERENCE - 1  # As a result: being computed.

SLOTS_PER_ROW = 2
MOST_MERIT = 127
CURSOR, FREE = 0, 1
AHEAD = 16  # Look-ups between starting a load and using it.
_LEAST_PIECE, _LARGEST_PIECE = 1 << 10, 1 << 17  # Rows.
_RING = 4 * AHEAD
_ODD = np.uint64(0x9E3779B97F4A7C15)
_TAKEN = np.uint64(1 << 31)

uint = np.uint64  # Numba checks a signed index for counting from the end, and this kind not.


class Table(NamedTuple):
    """Nodes (int32 rows) or leaves (uint64 rows)."""

    rows: NDArray[Any]
    merits: Merits  # 0 if the row is free; else how much it is worth keeping, to MOST_MERIT
    slots: NDArray[np.uint32]  # 0, or a row's number under some bits of its hash
    counts: NDArray[np.int64]  # CURSOR: all rows before it are used. FREE: how many are not.
    hashes: NDArray[np.uint64]  # of the look-ups under way


def new_table(capacity: int, width: int, dtype: DTypeLike) -> Table:
    """Return a table that holds only row 0."""
    rows, merits = aligned_zeros((capacity, width), dtype), np.zeros(capacity, np.uint8)
    merits[0] = 1
    slots = np.zeros(SLOTS_PER_ROW * capacity, np.uint32)
    table = Table(
        rows, merits, slots, np.array([0, capacity], np.int64), np.empty(_RING, np.uint64)
    )
    index_rows(table, 0, 1)
    return table


def pieces(array: NDArray[Any]) -> Iterator[slice]:
    """Divide a job on some rows, so that it needs little scratch space and can pause often."""
    step = min(max(len(array) // 64, _LEAST_PIECE), _LARGEST_PIECE)
    return (slice(start, min(start + step, len(array))) for start in range(0, len(array), step))


def interned(table: Table, keys: NDArray[Any]) -> Refs:
    """Return the number of the row that equals each key. There must be room for the new ones."""
    numbers = np.empty(len(keys), np.int32)
    intern(table, np.ascontiguousarray(keys), len(keys), numbers)
    return numbers


@kernel
def intern(table: Table, keys: NDArray[Any], count: int, numbers: Refs) -> None:
    """Find or add the first `count` keys, and write their rows' numbers."""
    rows, merits, slots, counts, hashes = table
    width = _key_width(rows)
    mask = _number_mask(len(rows))
    cursor, free = uint(counts[CURSOR]), counts[FREE]
    ahead = min(count, AHEAD)
    for turn in range(count + 2 * ahead):
        # Three look-ups are served in each turn. The newest starts to load its slot.
        if turn < count:
            digest = _digest(keys, uint(turn))
            hashes[turn % _RING] = digest
            prefetch(slots, _home(digest, len(slots)))

        # The next has its slot, and starts to load the row that it probably wants.
        if ahead <= turn < count + ahead:
            digest = hashes[uint(turn - ahead) % uint(_RING)]
            place, tag = _home(digest, len(slots)), _tag(digest, mask)
            likely = min(slots[place] ^ tag, slots[_next(place, len(slots))] ^ tag)
            row = rows[likely if likely <= mask else uint(0)]
            prefetch(row, 0)
            prefetch(row, len(row) - 1)

        # The oldest has both.
        if turn >= 2 * ahead:
            key = uint(turn - 2 * ahead)
            digest = hashes[key % uint(_RING)]
            place, tag = _home(digest, len(slots)), _tag(digest, mask)
            while slots[place]:
                number = slots[place] ^ tag
                if number <= mask and _equal(rows, number, keys, key):
                    break
                place = _next(place, len(slots))
            else:
                while merits[cursor]:
                    cursor += uint(1)
                number = cursor
                cursor += uint(1)
                free -= 1
                merits[number], slots[place] = 1, tag | number
                for column in range(width):
                    rows[number, column] = keys[key, column]
                if width == RESULT and rows.shape[1] > RESULT:
                    rows[number, RESULT] = UNKNOWN
            numbers[key] = number
    counts[CURSOR], counts[FREE] = cursor, free


@kernel
def index_rows(table: Table, start: int, stop: int) -> None:
    """Enter the used rows of a range in the index, and take them from the free count."""
    rows, merits, slots, counts, hashes = table
    mask = _number_mask(len(rows))
    for turn in range(start, stop + AHEAD):
        if turn < stop and merits[turn]:
            digest = _digest(rows, uint(turn))
            hashes[turn % _RING] = digest
            prefetch(slots, _home(digest, len(slots)))
        number = uint(turn - AHEAD)
        if turn - AHEAD >= start and merits[number]:
            digest = hashes[number % uint(_RING)]
            place = _home(digest, len(slots))
            while slots[place]:
                place = _next(place, len(slots))
            slots[place] = _tag(digest, mask) | number
            counts[FREE] -= 1


@helper
def _key_width(rows: NDArray[Any]) -> int:
    """Return the columns that tell rows apart. For nodes it is a constant, so loops unroll."""
    return RESULT if isinstance(rows[0, 0], np.int32) else rows.shape[1]


@helper
def _digest(rows: NDArray[Any], number: uint) -> uint:
    digest = uint(0)
    for column in range(_key_width(rows)):
        digest = ((digest << uint(32) | digest >> uint(32)) + uint(rows[number, column])) * _ODD
    return digest


@helper
def _equal(rows: NDArray[Any], number: uint, keys: NDArray[Any], key: uint) -> bool:
    difference = uint(0)
    for column in range(_key_width(rows)):
        difference |= uint(rows[number, column] ^ keys[key, column])
    return not difference


@helper
def _number_mask(capacity: int) -> uint:
    """Return the bits of a slot that hold a row's number."""
    mask = capacity - 1
    for shift in range(5):
        mask |= mask >> (1 << shift)
    return uint(mask)


@helper
def _tag(digest: uint, mask: uint) -> uint:
    """Return the rest of a slot. It rules out most other rows without loading them."""
    return (digest | _TAKEN) & uint(0xFFFFFFFF) & ~mask


@helper
def _home(digest: uint, size: int) -> uint:
    return (digest >> uint(32)) * uint(size) >> uint(32)


@helper
def _next(place: uint, size: int) -> uint:
    place += uint(1)
    return place if place < uint(size) else uint(0)
