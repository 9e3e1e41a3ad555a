"""Any automaton as a program, which is what the general engine runs and what phases are made of."""

from functools import lru_cache
from itertools import product

from lifelab._rules.automaton import Automaton
from lifelab._rules.graph import build
from lifelab._rules.graph.diagrams import graph_of
from lifelab._rules.graph.nodes import HERE
from lifelab._rules.program import Graph, Phase, Program

_MOST_SUMS = 12  # A tree has ten tests at most.


def program_of(automaton: Automaton) -> Program:
    """Return a rule's own program, or that of its diagrams. Those act on the cells as held."""
    return automaton.program or _from_diagrams(automaton)


@lru_cache(maxsize=64)
def _from_diagrams(automaton: Automaton) -> Program:
    diagrams = automaton.diagrams
    if len(diagrams[0].sums) > _MOST_SUMS and automaton.tree:
        diagrams = automaton.tree.diagrams()
    result, *others = map(graph_of, diagrams)
    for turn, other in enumerate(others, 1):
        result = build.select(
            build.equal(build.modulo(build.generation(), len(diagrams)), turn), other, result
        )
    corners = product(*({-far, far} for far in automaton.reach))
    phase = Phase((HERE, *corners), Graph(((result,),)))  # type: ignore[arg-type]
    return Program(automaton.layout, automaton.dimensions, (phase,))
