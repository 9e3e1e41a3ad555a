"""Any automaton as a program, which is what the general engine runs and what phases are made of."""

from dataclasses import replace
from functools import lru_cache, reduce
from itertools import product

import numpy as np

from lifelab._rules.automaton import Automaton
from lifelab._rules.diagram import Diagram, Numbers, Offset, Parity, Sum, Test
from lifelab._rules.graph import build
from lifelab._rules.graph.diagrams import graph_of
from lifelab._rules.graph.nodes import HERE
from lifelab._rules.program import Graph, Phase, Program, Update, block_corners
from lifelab._rules.programmed import Programmed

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
        is_due = build.equal(build.modulo(build.generation(), len(diagrams)), turn)
        result = build.select(is_due, other, result)
    corners = product(*({-far, far} for far in automaton.reach))
    phase = Phase((HERE, *corners), Graph(((result,),)))  # type: ignore[arg-type]
    return Program(automaton.layout, automaton.dimensions, (phase,))


@lru_cache(maxsize=64)
def in_blocks(automaton: Automaton) -> Automaton:
    """Return a Margolus notation as a phase of blocks, which rest if they cross a reflecting edge.

    Its diagrams cannot say that, since they speak of single cells.
    """
    corners, layout = block_corners(2), automaton.layout
    bits = (build.multiply(build.read(layout, 0, at), 1 << bit) for bit, at in enumerate(corners))
    block, is_odd = reduce(build.add, bits), build.equal(build.modulo(build.generation(), 2), 1)
    results = []
    for corner in corners:
        even, odd = (
            build.look_up(_corner_table(automaton.diagrams[turn], corner, turn), block)
            for turn in (0, 1)
        )
        results.append((build.select(is_odd, odd, even),))
    program = Program(layout, 2, (Phase(corners, Graph(tuple(results)), Update.BLOCKS),))
    return replace(automaton, semantics=Programmed(program, ()), backgrounds=(0,), built_in=False)


def _corner_table(step: Diagram, corner: Offset, turn: int) -> list[int]:
    """Return what one cell of a block becomes, for each of the 16 blocks."""
    x, y, _ = corner

    def value(test: Test, blocks: Numbers) -> Numbers:
        if isinstance(test, Parity):
            return np.full(len(blocks), np.dot(test.axes, (x + turn, y + turn, 0)) % 2)
        assert isinstance(test, Sum)
        return np.asarray(test.total(lambda at: blocks >> 2 * (y + at[1]) + x + at[0] & 1))

    table: list[int] = step.decide(16, value).tolist()
    return table
