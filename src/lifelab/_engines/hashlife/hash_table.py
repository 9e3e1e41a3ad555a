"""A set of distinct rows, each known by a number that never changes. Threads may add at once.

Finding a row takes two loads from random places: a slot of the hash index, then the row. Waiting
for them is most of what HashLife does, so rows are looked up many at a time, and each load is
started well before its value is needed.

A worker claims a stretch of rows at a time. It writes a new row there, and then enters it in the
index by compare-and-swap. If another worker has just entered the same row, it takes that one.

Invariant: row 0 is all zeros. The index lists exactly the used rows, and is at most half full.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.hashlife.hints import choose, keep_loops_rolled
from lifelab._host import atomics
from lifelab._host.alignment import aligned_zeros
from lifelab._host.jit import helper, inlined, kernel, least
from lifelab._host.pointers import Pointer, pointer, prefetch, view

Refs = NDArray[np.int32]
Priorities = NDArray[np.uint8]

# A node's row is its children, nw, ne, sw and se, then its result. Each is a *reference*: n for
# node n, -n for leaf n, and 0 for an empty square of any size. A leaf's row is its cells.
NODE = np.dtype([("children", np.int32, (4,)), ("result", np.int32, (1,))])
RESULT, NODE_COLUMNS = 4, 5
MAX_ROWS = 1 << 30
NO_REFERENCE = -MAX_ROWS  # This and all lower values refer to nothing.
UNKNOWN = NO_REFERENCE  # As a result: not computed. Lower values mean that it is being computed.

SLOTS_PER_ROW = 2
TOP_PRIORITY = 127
# The first line of claims is common to all. Then each worker has one, for its stretch of rows.
UNCLAIMED, FREE_ROWS = 0, 1  # The first row that nobody has claimed, and the free ones from there.
_NUMBER_BITS = 2  # How many of a slot's bits hold a row's number.
_NEXT, _END = 0, 1
_LINE = 16  # Words. Processors fetch cache lines in pairs.
_STRETCH_COLUMNS = 1024
_AT_ONCE = 192  # Look-ups.
_AHEAD = 16  # Rows between starting to load a slot and filling it.
_LEAST_PIECE, _LARGEST_PIECE = 1 << 10, 1 << 17  # Rows.
_ODD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_TAKEN = 1 << 31


class HashTable(NamedTuple):
    """Nodes or leaves. A row's *key* is all of it but an odd last column."""

    rows: NDArray[np.int32]
    priorities: Priorities  # 0 if the row is free; else how much it is worth keeping
    slots: NDArray[np.uint32]  # 0, or a row's number under some bits of its hash
    claims: NDArray[np.int64]


class Handle(NamedTuple):
    """A table as one worker's kernel holds it."""

    rows: Pointer
    priorities: Pointer
    slots: Pointer
    claims: Pointer
    stretch: Pointer  # this worker's line of claims
    capacity: int
    columns: int
    number_bits: int


def new_table(capacity: int, columns: int, workers: int = 1) -> HashTable:
    """Return a table that holds only row 0."""
    table = HashTable(
        aligned_zeros((capacity, columns), np.int32),
        np.zeros(capacity, np.uint8),
        np.zeros(SLOTS_PER_ROW * capacity, np.uint32),
        aligned_zeros((1 + workers, _LINE), np.int64),
    )
    table.priorities[0], table.slots[0] = 1, _TAKEN
    reset_claims(table)
    return table


def reset_claims(table: HashTable) -> None:
    """Put all the free rows on offer, once the table has been made, enlarged or collected."""
    capacity = len(table.rows)
    table.claims.fill(0)
    table.claims[0, FREE_ROWS] = capacity - np.count_nonzero(table.priorities)
    table.claims[0, _NUMBER_BITS] = (capacity - 1).bit_length()


def stretch(table: HashTable) -> int:
    """Return the most rows that a worker may claim beyond those that it adds."""
    return _STRETCH_COLUMNS // int(table.rows.shape[1])


def pieces(array: NDArray[Any]) -> Iterator[slice]:
    """Divide a job on some rows, so that it needs little scratch space and can pause often."""
    step = min(max(len(array) // 64, _LEAST_PIECE), _LARGEST_PIECE)
    return (slice(start, min(start + step, len(array))) for start in range(0, len(array), step))


def interned(table: HashTable, keys: NDArray[np.int32]) -> Refs:
    """Return the number of the row that equals each key. There must be room for the new ones."""
    numbers = np.empty(len(keys), np.int32)
    _intern_array(table, np.ascontiguousarray(keys), numbers)
    return numbers


@kernel
def _intern_array(table: HashTable, keys: NDArray[np.int32], numbers: Refs) -> None:
    intern(handle(table, 0), pointer(keys), len(numbers), pointer(numbers))


@kernel
def index_rows(table: HashTable, start: int, stop: int) -> None:
    """Enter the used rows of a range in the index."""
    held = handle(table, 0)
    for number in range(start, stop):
        ahead = least(number + _AHEAD, stop - 1)
        if held.priorities[ahead]:
            prefetch(held.slots + _home(held, _digest(row_of(held, ahead), held.columns)))
        if held.priorities[number]:
            digest = _digest(row_of(held, number), held.columns)
            place = _home(held, digest)
            while atomics.compare_and_swap(held.slots + place, 0, _check(held, digest) | number):
                place = _after(held, place)


@inlined
def handle(table: HashTable, worker: int) -> Handle:
    """Return a worker's hold on a table."""
    rows, claims = table.rows, pointer(table.claims)
    return Handle(
        pointer(rows),
        pointer(table.priorities),
        pointer(table.slots),
        claims,
        claims + _LINE * (1 + worker),
        len(rows),
        rows.shape[1],
        claims[_NUMBER_BITS],
    )


@inlined
def row_of(table: Handle, number: int) -> Pointer:
    """Return a pointer to the columns of a row."""
    return table.rows + number * table.columns


@helper
def intern(table: Handle, keys: Pointer, count: int, numbers: Pointer) -> None:
    """Find or add each of some keys, and write its row's number."""
    keep_loops_rolled()
    _intern(table, table.columns, keys, count, numbers)


@helper
def intern_nodes(table: Handle, worker: Pointer, count: int) -> None:
    """Intern the first of a worker's keys. A constant width makes this several times as quick."""
    _intern(table, NODE_COLUMNS, worker.keys[0], count, worker.numbers)


@inlined
def _intern(table: Handle, columns: int, keys: Pointer, count: int, numbers: Pointer) -> None:
    slots, width, highest = table.slots, columns & -2, (1 << table.number_bits) - 1
    digests = view(numbers, np.uint32)  # Each waits where the number will go.
    first = 0
    while first < count:
        last = least(first + _AT_ONCE, count)
        for key in range(first, last):  # Start to load its slot.
            digests[key] = digest = _digest(keys + key * width, columns)
            prefetch(slots + _home(table, digest))

        for key in range(first, last):  # Start to load the row that it probably wants.
            home, check = slots + _home(table, digests[key]), _check(table, digests[key])
            likely = least(atomics.load(home) ^ check, atomics.load(home + 1) ^ check)
            numbers[key] = likely = choose(likely <= highest, likely, 0)
            prefetch(table.rows + likely * columns)
            prefetch(table.rows + (likely * columns + columns - 1))

        for key in range(first, last):
            if not _equal(table.rows + numbers[key] * columns, keys + key * width, columns):
                numbers[key] = _find_or_add(table, columns, keys + key * width)
        first = last


@inlined
def _find_or_add(table: Handle, columns: int, key: Pointer) -> int:
    """Return the number of a key's row. A new one goes in the first empty slot from its home."""
    digest = _digest(key, columns)
    place, check = _home(table, digest), _check(table, digest)
    while True:
        slot = atomics.load(table.slots + place)
        if not slot:
            number = table.stretch[_NEXT]
            if number == table.stretch[_END] or table.priorities[number]:
                number = _free_row(table)
            row = table.rows + number * columns
            row[columns - 1] = UNKNOWN  # A leaf's key overwrites it.
            for word in range(columns >> 1):
                view(row, np.uint64)[word] = view(key, np.uint64)[word]
            slot = atomics.compare_and_swap(table.slots + place, 0, check | number)
            if not slot:
                table.priorities[number], table.stretch[_NEXT] = 1, number + 1
                return number
        number = slot ^ check
        if not number >> table.number_bits and _equal(table.rows + number * columns, key, columns):
            return number
        place = _after(table, place)


@helper
def _free_row(table: Handle) -> int:
    """Move on to the next free row of the worker's stretch, claiming others if need be."""
    keep_loops_rolled()
    number, end = table.stretch[_NEXT], table.stretch[_END]
    while number == end or table.priorities[number]:
        if number < end:
            number += 1
            continue
        length = _STRETCH_COLUMNS // table.columns
        number = atomics.add(table.claims + UNCLAIMED, length)
        end, free = least(number + length, table.capacity), 0
        for row in range(number, end):
            free += not table.priorities[row]
        atomics.add(table.claims + FREE_ROWS, -free)
    table.stretch[_NEXT], table.stretch[_END] = number, end
    return number


@inlined
def _digest(key: Pointer, columns: int) -> int:
    """Return 32 bits. The high ones choose a slot, and the low ones are kept in it as a check."""
    digest = np.uint64(0)
    for word in range(columns >> 1):
        digest = ((digest << _HALF | digest >> _HALF) + view(key, np.uint64)[word]) * _ODD
    return np.int64(digest >> _HALF)  # type: ignore[return-value]


@inlined
def _home(table: Handle, digest: int) -> int:
    """Return the first slot to try. It is never the last, so the next one can always be read."""
    return digest * (SLOTS_PER_ROW * table.capacity - 1) >> 32


@inlined
def _after(table: Handle, place: int) -> int:
    return place + 1 if place + 1 < SLOTS_PER_ROW * table.capacity else 0


@inlined
def _check(table: Handle, digest: int) -> int:
    """Return the bits of a slot above the number. They rule out most other rows unseen."""
    return digest << table.number_bits & _TAKEN - 1 | _TAKEN


@inlined
def _equal(row: Pointer, key: Pointer, columns: int) -> bool:
    difference = np.uint64(0)
    for word in range(columns >> 1):
        difference |= view(row, np.uint64)[word] ^ view(key, np.uint64)[word]
    return not difference
