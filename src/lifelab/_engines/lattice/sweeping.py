"""The stage of some compiled sweeps in a row, which each block goes through while it is in cache.

A pass stops at the first cell that faults, with its sources untouched. The generation is then taken
again a sweep at a time, marking such cells, and plain calls settle them or say what is wrong.
"""

import warnings
from collections.abc import Generator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lifelab._compiler.lanes.sweep import Sweep
from lifelab._engines.lattice.blocks import large_blocks
from lifelab._engines.lattice.passes import Errand, Passes
from lifelab._engines.lattice.plain import Plain
from lifelab._engines.lattice.world import Array, Arrays, Moment, Work, World, address
from lifelab._errors import LifelabWarning

_MANY_FAULTS = 1000  # Cells in one sweep.


class Compiled(NamedTuple):
    """A sweep, the number of its phase, and the same in plain Python."""

    sweep: Sweep
    phase: int
    plain: Plain | None


class Sweeping:
    """The stage. If it is a whole step, it may be `deep`: a pass may take many generations."""

    def __init__(self, world: World, parts: Sequence[Compiled], *, deep: bool = False) -> None:
        self._world, self.parts = world, parts
        blocks = large_blocks([part.sweep for part in parts], world.layout, world.shape, deep)
        self.passes = Passes(world, [part[:2] for part in parts], blocks)
        self.written = self.passes.plan.written

    def run(self, arrays: Arrays, moment: Moment) -> Work:
        if not (yield from self.attempt(arrays, moment, Errand())):
            for alone in self._one_by_one:
                yield from alone.run_carefully(arrays, moment)

    def attempt(
        self,
        arrays: Arrays,
        moment: Moment,
        errand: Errand,
        passes: int = 1,
        totals: Array | None = None,
    ) -> Generator[float, None, int]:
        """Take some passes, and return how many came before any fault.

        More than one overwrite the arrays that they start from, and are taken without a pause.
        """
        results = {field: arrays.fresh(field) for field in self.written}
        done = yield from self.passes.run(
            errand, addresses(arrays.now, results), moment, None, passes, totals
        )
        for field, array in results.items():
            (arrays.replace if done % 2 else arrays.release)(field, array)
        return int(done)

    def run_carefully(self, arrays: Arrays, moment: Moment) -> Work:
        """Take the stage's one sweep, with plain calls for the cells that fault."""
        results = {field: arrays.fresh(field) for field in self.written}
        marks, plain = np.zeros(arrays.now[0].shape, np.uint8), self.parts[0].plain
        yield from self.passes.run(
            Errand(marking=True), addresses(arrays.now, results, marks), moment
        )
        if plain is not None:
            yield from plain.settle(arrays.now, results, marks, moment)
            warn_of_faults(int(np.count_nonzero(marks)))
        for field, array in results.items():
            arrays.replace(field, array)

    @cached_property
    def _one_by_one(self) -> list["Sweeping"]:
        return [Sweeping(self._world, [part]) for part in self.parts]


def addresses(
    sources: Sequence[Array], results: dict[int, Array], marks: Array | None = None
) -> list[int]:
    """Return the arrays of a job. A field that is not written is its own result."""
    read = [*map(address, sources), 0 if marks is None else address(marks)]
    written = list(read)
    for field, array in results.items():
        written[field] = address(array)
    return read + written


def warn_of_faults(cells: int) -> None:
    """Say why a rule is slow, if plain calls had to settle many cells and found nothing wrong."""
    if cells >= _MANY_FAULTS:
        message = (
            "many cells of this rule run as plain Python, far more slowly: on the way to their "
            "results, a number needs over 64 bits, an error is caught, or a loop runs very long"
        )
        warnings.warn(message, LifelabWarning, stacklevel=1)
