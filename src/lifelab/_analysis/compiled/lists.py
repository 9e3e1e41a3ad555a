"""Lists of cells. A cell is one integer, y * ROW + x: to move is to add, and to sort is to read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._host.jit import helper, kernel
from lifelab._host.pointers import Pointer

Integers = NDArray[np.int64]
Records = NDArray[Any]

ROW = 1 << 32


def record_type(*names: str, **others: Any) -> np.dtype[np.void]:
    """Return the type of a record with an int64 of each name, and then other members."""
    return np.dtype([*((name, np.int64) for name in names), *others.items()], align=True)


def new_buckets(records: int) -> NDArray[np.uint32]:
    """Return a hash table for so many records, from 1 on. Each names the `next` in its bucket."""
    return np.zeros(2 << (records - 1).bit_length(), np.uint32)


@helper
def y_of(cell: int) -> int:
    return (cell + ROW // 2) >> 32


@helper
def x_of(cell: int) -> int:
    return cell << 32 >> 32


@helper
def sort(numbers: Pointer, count: int) -> None:
    """Shell-sort in place, since a kernel cannot allocate."""
    gap = count
    while gap > 1:
        gap = gap * 5 // 11 if gap > 12 else 1
        for index in range(gap, count):
            number, place = numbers[index], index
            while place >= gap and numbers[place - gap] > number:
                numbers[place] = numbers[place - gap]
                place -= gap
            numbers[place] = number


@helper
def same(some: Pointer, others: Pointer, count: int, shift: int) -> bool:
    """Tell whether `others` are `some`, moved by `shift`."""
    index = 0
    while index < count and some[index] + shift == others[index]:
        index += 1
    return index == count


@kernel
def list_boards(boards: NDArray[np.uint8], corner: int, cells: Integers, ends: Integers) -> None:
    """List board i's cells as `cells[ends[i] : ends[i + 1]]`. There must be room for one more."""
    count = np.uint64(0)
    for index in range(len(boards)):
        for y in range(boards.shape[1]):
            for x in range(boards.shape[2]):
                cells[count] = corner + y * ROW + x
                count += boards[index, y, x]
        ends[index + 1] = count
