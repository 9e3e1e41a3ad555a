"""A compiled kernel with the division of a board that it is to be run on."""

from collections.abc import Callable
from typing import NamedTuple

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

    def runner(self, places: Places | None) -> Callable[..., None]:
        """Return run(source, result, scratch, block, depth, generation, passes) for one board."""
        kernel, arrays = self.kernel, [self.layout.view(np.uint64)]
        if places is not None:  # The kernel reads a `stencil.PlaceTables` after the layout.
            tables = [np.pad(places.columns, (0, _LANES)), places.rows]
            fields = [*(table.ctypes.data for table in tables), places.generation % 2**64]
            arrays = [*tables, np.concatenate([*arrays, np.array(fields, np.uint64), places.key])]
        layout = arrays[-1].ctypes.data

        def run(
            source: Words, result: Words, scratch: Words, *job: int, _kept: object = arrays
        ) -> None:
            block, depth, generation, passes = job
            addresses = source.ctypes.data, result.ctypes.data, scratch.ctypes.data
            kernel(*addresses, layout, block, depth, generation % 2**64, passes)

        return run
