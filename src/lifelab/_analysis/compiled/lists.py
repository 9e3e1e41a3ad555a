"""Lists of cells. A cell is one integer, y * ROW + x: to move is to add, and to sort is to read."""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from lifelab._host.jit import helper, kernel

Integers = NDArray[np.int64]
Records = NDArray[Any]

ROW = 1 << 32

int64 = cast(Callable[[Any], int], np.int64)  # For an unsigned number that meets signed ones.


def records(count: int, *names: str) -> Records:
    """Return zeroed records with an int64 of each name."""
    return np.zeros(count, _record_type(names))


@cache
def _record_type(names: tuple[str, ...]) -> np.dtype[np.void]:
    """Numba knows a dtype by its address, and would work out and keep a type for each new one."""
    return np.dtype([(name, np.int64) for name in names], align=True)


@helper
def coordinates(cell: int) -> tuple[int, int]:
    """Return a cell's x and y."""
    y = (cell + ROW // 2) >> 32
    return cell - y * ROW, y


@helper
def sort(numbers: Integers) -> None:
    """Shell-sort in place, since a kernel cannot allocate."""
    gap = len(numbers)
    while gap > 1:
        gap = gap * 5 // 11 if gap > 12 else 1
        for index in range(gap, len(numbers)):
            number, place = numbers[index], index
            while place >= gap and numbers[place - gap] > number:
                numbers[place] = numbers[place - gap]
                place -= gap
            numbers[place] = number


@helper
def same(some: Integers, others: Integers, shift: int) -> bool:
    """Tell whether `others` begins with `some`, moved by `shift`."""
    difference = 0
    for index in range(len(some)):
        difference |= some[index] + shift ^ others[index]
    return difference == 0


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
