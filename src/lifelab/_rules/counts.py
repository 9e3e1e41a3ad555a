"""Births and survivals by one weighted sum, in any dimension, with decay as in Generations."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lifelab._rules.diagram import HERE, Diagram, DiagramBuilder, Numbers, Parity, Sum

Ranges = tuple[tuple[int, int], ...]  # Of counts: (first, last), in order and apart.


class Counts(NamedTuple):
    """A cell is born, or survives, if the sum over its neighbourhood is in some ranges."""

    weights: Numbers  # Round the cell: [x], [y, x] or [z, y, x].
    values: Sequence[int]  # What a cell in each state counts for.
    births: Ranges
    survivals: Ranges
    flips: bool = False  # Where x + y is odd, the weights are upside down.

    @property
    def backgrounds(self) -> tuple[int, ...]:
        """The true state of empty space, in turn."""
        empty, full = (int(self.weights.sum()) * each for each in self.values[:2])
        if not _holds(self.births, empty):
            return (0,)
        return (1,) if _holds(self.survivals, full) else (0, 1)

    def diagrams(self) -> tuple[Diagram, ...]:
        """Return the steps in turn. They act on the cells that differ from the background."""
        backgrounds = self.backgrounds
        return tuple(map(self.diagram, backgrounds, backgrounds[::-1]))

    def diagram(self, before: int = 0, after: int = 0) -> Diagram:
        """Return the step from one background to another. By default it acts on true states."""
        states = len(self.values)
        builder, values = DiagramBuilder(states), self.values[:: -1 if before else 1]
        older = [(state + 1) % states for state in range(states)]

        def judged(test: Sum, counts: Ranges, otherwise: int) -> int:
            ranges = [(test.low, otherwise ^ after)]
            for first, last in counts:
                ranges += (first, 1 ^ after), (last + 1, otherwise ^ after)
            return builder.branch(test, ranges)

        def step(upright: bool) -> int:
            test = Sum.weighted(self.weights if upright else np.flipud(self.weights), values)
            nodes = [judged(test, self.births, 0), judged(test, self.survivals, older[1])]
            return builder.table(Sum.cell(HERE, states), nodes[:: -1 if before else 1] + older[2:])

        root = builder.table(Parity(), [step(True), step(False)]) if self.flips else step(True)
        return builder.diagram(root)


def live_only(states: int) -> list[int]:
    """Return the values with which only state 1 counts."""
    return [int(state == 1) for state in range(states)]


def joined(ranges: Iterable[tuple[int, int]]) -> Ranges:
    """Return ranges in order, with any that touch made one."""
    result: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if result and first <= result[-1][1] + 1:
            first, last = result[-1][0], max(last, result.pop()[1])
        result.append((first, last))
    return tuple(result)


def ranges_of(counts: Iterable[int]) -> Ranges:
    """Return the ranges that hold just these counts."""
    return joined((count, count) for count in counts)


def ranges_text(ranges: Ranges) -> str:
    """Return a list such as 4-7,9."""
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges)


def _holds(counts: Ranges, count: int) -> bool:
    return any(first <= count <= last for first, last in counts)
