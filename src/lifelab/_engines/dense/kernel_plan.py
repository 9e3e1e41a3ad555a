"""A compiled kernel with the division of a board that it is to be run on."""

import ctypes
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells.bitmap import Words
from lifelab._compiler.targets import Kernel
from lifelab._engines.dense.extent import Places

_LANES = 8  # A kernel may read so many columns at once.


class KernelPlan(NamedTuple):
    """How to run boards of one size under one rule."""

    kernel: Kernel
    layout: NDArray[np.int64]
    blocks: int
    depth: int  # generations in a full pass
    workers: int
    scratch_words: int
    passes_per_call: int  # for a board of one block

    def runner(self, places: Places | None) -> "_Runner":
        """Return what runs the blocks of one board."""
        return _Runner(self, places)


class _Runner:
    """Calls a plan's kernel, and keeps alive the arrays whose addresses that is given."""

    def __init__(self, plan: KernelPlan, places: Places | None) -> None:
        self._kernel, self._numbers = plan.kernel, plan.layout
        if places is not None:  # The kernel reads a `stencil.PlaceTables` after the layout.
            self._tables = np.pad(places.columns, (0, _LANES)), places.rows
            fields = [*(table.ctypes.data for table in self._tables), places.generation % 2**64]
            tail = np.concatenate([np.array(fields, np.uint64), places.key])
            self._numbers = np.concatenate([plan.layout, tail.view(np.int64)])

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
        addresses = map(_address, (source, result, scratch, self._numbers))
        self._kernel(*addresses, block, depth, generation % 2**64, passes)


def _address(array: NDArray[Any]) -> int:
    """Return `array.ctypes.data` in a third of the time, for a writable, contiguous array."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
