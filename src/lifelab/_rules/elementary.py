"""Wolfram's 256 elementary rules: one dimension, two states, radius 1."""

from functools import cache

from lifelab._rules.automaton import Automaton
from lifelab._rules.diagram import Diagram, DiagramBuilder, Sum
from lifelab._rules.tables import from_bits


@cache
def elementary(number: int) -> Automaton:
    """Return the rule whose next state is the bit of `number` that three cells spell."""
    builder = DiagramBuilder(2)
    bits = [number >> cells & 1 for cells in range(8)]
    root = builder.table(Sum.weighted([4, 2, 1], [0, 1]), bits)
    return Automaton(f"Rule {number}", builder.diagram(root), dimensions=1)


def number_of(diagram: Diagram) -> int:
    """Return the number of a two-state diagram of sums over three cells in a row."""
    return from_bits(diagram.next_states(8, lambda at, cells: cells >> 1 - at[0] & 1))
