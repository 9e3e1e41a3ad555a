"""A B0 rule as it acts on true states, which is how an array holds them.

Its automaton acts on the cells that differ from the background, so that the plane can be endless.
A finite board has no need of that.
"""

from dataclasses import replace
from functools import lru_cache

from lifelab._rules.automaton import Automaton
from lifelab._rules.built_in.steps import Steps
from lifelab._rules.diagram import Diagram, DiagramBuilder, Sum, Test


def on_true_states(automaton: Automaton) -> Automaton:
    """Return the automaton that takes the same steps with no background."""
    return _without_background(automaton) if any(automaton.backgrounds) else automaton


@lru_cache(maxsize=256)
def _without_background(automaton: Automaton) -> Automaton:
    count = automaton.period if automaton.table is None else 1
    steps = tuple(
        _exchanged(automaton.diagrams[step], *map(automaton.background, (step, step + 1)))
        for step in range(count)
    )
    return replace(
        automaton, semantics=Steps(steps, about=()), backgrounds=(0,) * count, built_in=False
    )


def _exchanged(diagram: Diagram, before: int, after: int) -> Diagram:
    """Return a step of two states, with those exchanged before it, after it, or both."""

    def read(test: Test) -> Test:
        if before and isinstance(test, Sum):
            return Sum(term._replace(values=term.values[::-1]) for term in test.terms)
        return test

    builder = DiagramBuilder(2)
    return builder.diagram(builder.copy(diagram, read, [after, 1 - after]))
