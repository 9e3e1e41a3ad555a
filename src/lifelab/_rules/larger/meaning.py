"""A Larger than Life rule as a diagram: one weighted sum, judged by the cell's own state."""

from typing import NamedTuple

import numpy as np

from lifelab._rules.diagram import HERE, Diagram, DiagramBuilder, Parity, Sum
from lifelab._rules.larger.shapes import weights_of

Ranges = tuple[tuple[int, int], ...]  # Of counts: (first, last), in order and apart.


class Larger(NamedTuple):
    """What a rule does, however it was spelt."""

    reach: int
    states: int
    shape: str  # The letter after N, and any digits.
    births: Ranges
    survivals: Ranges  # Without the 1 that M1 adds for the cell itself.
    state_weights: tuple[int, ...]
    flips: bool  # Every other cell, as on a chessboard, takes the shape upside down.

    @property
    def backgrounds(self) -> tuple[int, ...]:
        """The true state of empty space, in turn."""
        weight = int(weights_of(self.shape, self.reach).sum())
        empty, full = (weight * each for each in self.state_weights[:2])
        if not _holds(self.births, empty):
            return (0,)
        return (1,) if _holds(self.survivals, full) else (0, 1)

    def diagrams(self) -> tuple[Diagram, ...]:
        """Return the steps in turn. They act on the cells that differ from the background."""
        backgrounds = self.backgrounds
        return tuple(map(self._diagram, backgrounds, backgrounds[::-1]))

    def _diagram(self, before: int, after: int) -> Diagram:
        builder, weights = DiagramBuilder(self.states), weights_of(self.shape, self.reach)
        values = self.state_weights[:: -1 if before else 1]
        older = [(state + 1) % self.states for state in range(self.states)]

        def judged(test: Sum, counts: Ranges, otherwise: int) -> int:
            ranges = [(test.low, otherwise ^ after)]
            for first, last in counts:
                ranges += (first, 1 ^ after), (last + 1, otherwise ^ after)
            return builder.branch(test, ranges)

        def step(upright: bool) -> int:
            test = Sum.weighted(weights if upright else np.flipud(weights), values)
            nodes = [judged(test, self.births, 0), judged(test, self.survivals, older[1])]
            return builder.table(
                Sum.cell(HERE, self.states), nodes[:: -1 if before else 1] + older[2:]
            )

        root = builder.table(Parity(), [step(True), step(False)]) if self.flips else step(True)
        return builder.diagram(root)


def _holds(counts: Ranges, count: int) -> bool:
    return any(first <= count <= last for first, last in counts)
