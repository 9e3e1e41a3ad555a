"""A compiled kernel with the division of a board that it is to be run on."""

import ctypes
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells.bitmap import Words
from lifelab._compiler.geometry import Layout
from lifelab._compiler.targets import Kernel
from lifelab._engines.dense.extent import Extent, Places, Triple

_LANES = 8  # A kernel may read so many columns at once.
_PLACE_TABLES, _REPEAT = 10, -4  # The numbers in a `places.PlaceTables`, and where one of them is.


def layout_of(
    extent: Extent,
    block: Triple,
    scratch_words: int = 0,
    *,
    halos: tuple[bool, bool] = (True, True),
    array_words: int = 0,
    ticks: bool = True,
) -> Layout[int]:
    opens = (edge != "dead" for edge in extent.edges)
    return Layout._make([*extent.sides, *opens, *block, scratch_words, *halos, array_words, ticks])


class KernelPlan(NamedTuple):
    """How to run boards of one size under one rule."""

    kernel: Kernel
    layout: Layout[int]
    blocks: int
    depth: int  # generations in a full pass
    workers: int
    passes_per_call: int  # for a board of one block
    bounds: NDArray[np.int64] = np.empty(0, np.int64)  # The digits that draws are compared with.
    answer_words: int = 0  # What one colour of a checkerboard leaves for the other.
    repeats: int = 0  # As in a `Stage`.


class Runner:
    """Calls a plan's kernel, and keeps alive the arrays whose addresses that is given."""

    def __init__(self, plan: KernelPlan, places: Places | None) -> None:
        self._kernel, self._numbers = plan.kernel, _as_array(plan.layout)
        if places is not None:
            spare = np.zeros(_LANES, np.uint64)
            columns, before = (np.append(each, spare) for each in (places.columns, places.before))
            self._tables = (
                columns,
                places.rows,
                before,
                places.first_rows,
                plan.bounds,
                places.answers,
            )
            tail = [*(table.ctypes.data for table in self._tables), 0, *places.key.tolist()]
            self._numbers = np.array([*plan.layout, *tail], np.uint64)
        self.numbers = address(self._numbers)

    def set_pass(self, number: int) -> None:
        """Draw as in one pass of an until_stable."""
        self._numbers[_REPEAT] = number % 2**32 << 32

    def __call__(
        self,
        source: Words,
        result: Words,
        scratch: Words,
        block: int,
        depth: int,
        generation: int,
        passes: int,
    ) -> None:
        boards = map(address, (source, result, scratch))
        self._kernel(*boards, self.numbers, block, depth, generation % 2**64, passes)


@lru_cache(maxsize=64)
def _as_array(layout: Layout[int]) -> Words:
    """Return a kernel's numbers, for a rule that does not ask where its cells are."""
    return np.array([*layout, *[0] * _PLACE_TABLES], np.uint64)


def address(array: NDArray[Any]) -> int:
    """Return `array.ctypes.data` in a third of the time, for a writable, contiguous array."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
