"""A Larger than Life rule: one weighted sum, judged by the cell's own state."""

from typing import NamedTuple

from lifelab._rules.counts import Counts, Ranges
from lifelab._rules.diagram import Diagram
from lifelab._rules.larger.shapes import weights_of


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
        return self._counts().backgrounds

    def diagrams(self) -> tuple[Diagram, ...]:
        return self._counts().diagrams()

    def _counts(self) -> Counts:
        weights = weights_of(self.shape, self.reach)
        return Counts(weights, self.state_weights, self.births, self.survivals, self.flips)
