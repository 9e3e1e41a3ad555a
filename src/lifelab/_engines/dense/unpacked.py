"""A finite board under a rule that has no kernel on bit planes, with a byte for each cell.

It is the general engine behind the front of a `Board`, so Patterns run every rule on every grid.
"""

from collections.abc import Sequence

import numpy as np

from lifelab._cells import Bitmap
from lifelab._cells.bitmap import Words
from lifelab._engines.lattice import Lattice
from lifelab._engines.protocol import Resources, Samples
from lifelab._errors import TooLargeError
from lifelab._rules import Rule, automaton_of
from lifelab._rules.graph.bounds import FARTHEST
from lifelab._rules.lowering import program_of


class Unpacked:
    """The cells are packed only when they are asked for."""

    name = "dense"

    def __init__(
        self,
        bitmap: Bitmap,
        edges: Sequence[str],
        rule: Rule,
        generation: int,
        resources: Resources,
    ) -> None:
        automaton, box, grid = automaton_of(rule), bitmap.box, rule.grid
        self.box, self._planes, self._threads = (
            box,
            automaton.planes,
            resources.threads_for(box.width * box.height),
        )
        corner = (box.x - grid.left, box.y - grid.top) if grid else (box.x, box.y)
        program = program_of(automaton)
        if max(map(abs, corner)) > FARTHEST // 2 and program.takes("position"):
            raise TooLargeError(
                f"{rule} reads its position, so it runs only within 2^39 cells of the origin"
            )
        states = [bitmap.to_states(self._threads)[None]]
        self._lattice = Lattice(
            states, program, [automaton.parameters], edges, generation, resources, corner=corner
        )
        self._packed: Bitmap | None = None
        self._lent = False  # The caller may have changed the packed cells.

    @property
    def generation(self) -> int:
        return self._lattice.generation

    @property
    def words(self) -> Words:
        """The packed cells, which may be changed before the next `work`."""
        self._lent = True
        return self.view().words

    def work(self, target: int) -> float:
        return self.record(target, None)

    def record(self, target: int, samples: Samples | None) -> float:
        if self._lent:
            self.view().to_states(self._threads, out=self._lattice.arrays[0][0])
        self._packed, self._lent = None, False
        return self._lattice.record(target, samples)

    def population(self) -> int:
        return int(np.count_nonzero(self._lattice.arrays[0]))

    def cells(self) -> Bitmap:
        return self.view().copy()

    def view(self) -> Bitmap:
        if self._packed is None:
            states = self._lattice.arrays[0][0]
            self._packed = Bitmap.from_states(
                states, self._planes, *self.box[:2], threads=self._threads
            )
        return self._packed
