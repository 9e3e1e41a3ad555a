"""The stage of some compiled sweeps in a row, which each block goes through while it is in cache.

A pass stops at the first cell that faults, with its sources untouched. The generation is then taken
again a sweep at a time, marking such cells, and plain calls settle them or say what is wrong.
"""

from collections.abc import Generator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lifelab._compiler.lanes.sweep import sweep_of
from lifelab._engines.lattice.blocks import large_blocks
from lifelab._engines.lattice.passes import Passes
from lifelab._engines.lattice.plain import Plain, warn_of_faults
from lifelab._engines.lattice.plan import Errand, Way
from lifelab._engines.lattice.world import Array, Arrays, Moment, Work, World, address
from lifelab._rules.layout import Layout
from lifelab._rules.program import Graph


class Part(NamedTuple):
    """One sweep: its tuned graph, the number of its phase, and the same in plain Python."""

    graph: Graph
    phase: int
    plain: Plain | None


def way_of(parts: Sequence[Part], layout: Layout, world: World) -> Way:
    """Compile some sweeps."""
    given = layout, world.shape.dimensions, world.names, world.layout.states > 0, world.target
    sweeps = tuple(sweep_of(part.graph, *given) for part in parts)
    return Way(sweeps, tuple(part.phase for part in parts), layout)


class Sweeping:
    """The stage. If it is a whole step, it may be `deep`: a pass may take many generations."""

    def __init__(self, world: World, parts: Sequence[Part], *, deep: bool = False) -> None:
        self._world, self.parts, self.way = world, parts, way_of(parts, world.layout, world)
        blocks = large_blocks(self.way.sweeps, world.layout, world.shape, world.target, deep)
        self.passes = Passes(world, (self.way,), blocks)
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
        places = addresses(arrays.now, results)
        done = yield from self.passes.run(errand, places, moment, None, passes, totals)
        for field, array in results.items():
            (arrays.replace if done % 2 else arrays.release)(field, array)
        return int(done)

    def run_carefully(self, arrays: Arrays, moment: Moment) -> Work:
        """Take the stage's one sweep, with plain calls for the cells that fault."""
        results = {field: arrays.fresh(field) for field in self.written}
        marks, plain = np.zeros(arrays.now[0].shape, np.uint8), self.parts[0].plain
        places = addresses(arrays.now, results, marks)
        yield from self.passes.run(Errand(marking=True), places, moment)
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
