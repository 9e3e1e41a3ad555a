"""What the 3 x 3 notations can say: a table of liveness, and what becomes of cells that die."""

from typing import NamedTuple

import numpy as np

from lifelab._rules.diagram import HERE, Diagram, DiagramBuilder, Sum
from lifelab._rules.factoring import factored
from lifelab._rules.tables import CELLS, EVERYTHING, complement, from_bits, reverse


class Behaviour(NamedTuple):
    """A two-state or Generations rule."""

    table: int
    states: int = 2  # More than two: Generations.

    @property
    def backgrounds(self) -> tuple[int, ...]:
        """The true state of empty space, in turn."""
        if not self.table & 1:
            return (0,)
        return (1,) if self.table >> 511 else (0, 1)

    def diagrams(self) -> tuple[Diagram, ...]:
        """Return the steps in turn. They act on the cells that differ from the background."""
        table = self.table
        tables = {
            (0,): [table],
            (1,): [complement(table)],
            (0, 1): [table ^ EVERYTHING, reverse(table)],
        }
        return tuple(map(self._diagram, tables[self.backgrounds]))

    def _diagram(self, table: int) -> Diagram:
        builder, states = DiagramBuilder(self.states), np.arange(self.states)
        index = Sum.weighted(np.reshape(CELLS, (3, 3)), states == 1)
        verdicts = [table >> cells & 1 for cells in range(512)]

        def judged(dies: int, lives: int) -> int:
            return builder.table(index, [lives if verdict else dies for verdict in verdicts])

        older = ((states + 1) % self.states).tolist()
        nodes = [judged(0, 1), judged(older[1], 1), *older[2:]]
        return builder.diagram(builder.table(Sum.cell(HERE, self.states), nodes))


def behaviour_of(steps: tuple[Diagram, ...], backgrounds: tuple[int, ...]) -> Behaviour | None:
    """Return the Behaviour that these diagrams of sums within 3 x 3 cells have, if there is one."""
    first = steps[0]
    if not first.keeps_empty() or None in (found := [factored(step) for step in steps]):
        return None
    states = first.next_states(512, lambda at, cells: cells >> 4 - at[0] - 3 * at[1] & 1)
    held = from_bits(states == 1)
    true = {(0,): held, (1,): complement(held), (0, 1): held ^ EVERYTHING}
    candidate = Behaviour(true[backgrounds], first.states)
    return candidate if [factored(step) for step in candidate.diagrams()] == found else None
