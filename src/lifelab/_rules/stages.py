"""A generation as sweeps of diagrams, in each of which a cell computes only its own next state.

Each phase has the diagrams of its own graph. A checkerboard is two sweeps, each of which leaves
one colour alone. Under blocks, a cell follows the diagram of the corner that it is in, and an
offset of 1 means the other side of its own block. So a symmetric rule has one diagram for all.

Sweeps that a block of cells can take together, with nothing but its halo, make one *stage*.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lifelab._rules.automaton import Automaton
from lifelab._rules.diagram import (
    HERE,
    SECOND_IN_BLOCK,
    Diagram,
    DiagramBuilder,
    Draw,
    Offset,
    Parity,
    Sum,
    Term,
    Test,
)
from lifelab._rules.factoring import factored

if TYPE_CHECKING:
    from lifelab._rules import program

DRAWS_PER_PHASE = 1 << 21  # The index of a `Draw` in a stage also tells its phase.


class Seams(NamedTuple):
    """The edges past which a halo is no plain continuation of the board, for x, y and z."""

    reflects: tuple[bool, bool, bool] = (False, False, False)
    odd: tuple[bool, bool, bool] = (False, False, False)  # It wraps after an odd number of cells.


class Colour(NamedTuple):
    """One half of a checkerboard."""

    odd: Parity
    second: bool  # The odd cells go second.


class Sweep(NamedTuple):
    """One step of every cell at once."""

    diagrams: tuple[Diagram, ...]  # for each generation of the period
    in_halo: bool  # Whether a halo's copies of cells, once swept, are still true copies.
    blocks: int = 0  # If it is of Margolus blocks, their dimensions.
    colour: Colour | None = None


class Stage(NamedTuple):
    """Some sweeps in order. Unless there is just one, all are `in_halo`."""

    sweeps: tuple[Sweep, ...]
    until_stable: bool = False  # They have no chance, so cells change only near the last changes.
    repeats: int = 0  # So many stages, of which this is the last, have chance and go until stable.


def stages_of(automaton: Automaton, seams: Seams) -> tuple[Stage, ...] | None:
    """Return the stages of a generation, if there are diagrams for them."""
    if diagrams := automaton.diagrams:
        deep = all(in_halo(each, seams) for each in diagrams)
        return (Stage((Sweep(diagrams, deep),)),)
    if automaton.program is None or not automaton.layout.states:
        return None
    from lifelab._rules.program import Phase, phases_in

    stages, number = list[Stage](), 0
    for stage in automaton.program.stages:
        sweeps: list[Sweep] = []
        for phase in phases_in([stage]):
            if not (found := _sweeps(automaton, phase, number, seams)):
                return None
            sweeps, number = sweeps + found, number + 1
        if isinstance(stage, Phase):
            stages += (Stage((sweep,)) for sweep in sweeps)
        elif not all(isinstance(each, Phase) for each in stage.stages):
            return None
        elif any(isinstance(test, Draw) for each in sweeps for test in each.diagrams[0].tests):
            stages += (Stage((sweep._replace(in_halo=False),)) for sweep in sweeps)
            stages[-1] = stages[-1]._replace(repeats=len(sweeps))
        elif len(sweeps) == 1 or all(sweep.in_halo for sweep in sweeps):
            stages.append(Stage(tuple(sweeps), until_stable=True))
        else:
            return None
    return tuple(_joined(stages))


def _joined(stages: list[Stage]) -> Iterator[Stage]:
    for joins, group in groupby(stages, lambda s: s.sweeps[0].in_halo and not s.until_stable):
        run = [*group]
        yield from [Stage(tuple(each.sweeps[0] for each in run))] if joins else run


def _sweeps(automaton: Automaton, phase: "program.Phase", number: int, seams: Seams) -> list[Sweep]:
    """Return the sweeps of the phase of some number, or none if it has no diagrams."""
    from lifelab._rules.merging import Counterexample, diagrams_of
    from lifelab._rules.program import Update

    if phase.graph is None or phase.update is Update.ASYNCHRONOUS:
        return []
    found = diagrams_of(phase.graph, automaton.states, automaton.parameters)
    if found is None or isinstance(found, Counterexample):
        return []
    builder, axes = DiagramBuilder(automaton.states), range(automaton.dimensions)

    def copied(diagram: Diagram, corner: Offset = HERE) -> int:
        return builder.copy(diagram, lambda test: _moved(test, corner, number))

    def sweep(root: int, blocks: int = 0, colour: Colour | None = None) -> Sweep:
        diagram = replace(builder.diagram(root), in_blocks=bool(blocks))
        walled = blocks and any(seams.reflects)
        return Sweep((diagram,), not walled and in_halo(diagram, seams), blocks, colour)

    if phase.update is Update.CHECKERBOARD:
        odd, turn = Parity((1, int(1 in axes), int(2 in axes))), copied(found[0])
        rest = builder.table(Sum.cell(HERE, automaton.states), range(automaton.states))
        roots = builder.table(odd, [turn, rest]), builder.table(odd, [rest, turn])
        return [sweep(root, colour=Colour(odd, bool(i))) for i, root in enumerate(roots)]
    if phase.update is Update.BLOCKS:
        if any(isinstance(test, Parity) for diagram in found for test in diagram.tests):
            return []
        nodes = [*map(copied, found, phase.cells)]
        for axis in axes:
            nodes = [
                builder.table(SECOND_IN_BLOCK[axis], nodes[i : i + 2])
                for i in range(0, len(nodes), 2)
            ]
        return [sweep(nodes[0], blocks=len(axes))]
    return [sweep(copied(found[0]))]


def _moved(test: Test, corner: Offset, phase: int) -> Test:
    """Return a phase's test as it is for the cell in one corner of its block."""
    if isinstance(test, Sum):
        return Sum(_in_order(term._replace(offsets=term.offsets ^ corner)) for term in test.terms)
    return Draw(test.index + DRAWS_PER_PHASE * phase) if isinstance(test, Draw) else test


def _in_order(term: Term) -> Term:
    order = np.lexsort(term.offsets.T)
    return Term(term.offsets[order], term.weights[order], term.values)


def in_halo(diagram: Diagram, seams: Seams) -> bool:
    """Tell whether a halo's copy of a cell is known to do as the cell does."""
    if any(isinstance(test, Draw) for test in diagram.tests):
        return False
    axes = [test.axes for test in diagram.tests if isinstance(test, Parity)]
    if axes:
        return not any(seams.reflects) and not any(any(compress(seams.odd, each)) for each in axes)
    return all(_is_symmetric(diagram, axis) for axis in range(3) if seams.reflects[axis])


def _is_symmetric(diagram: Diagram, axis: int) -> bool:
    """Tell whether a diagram of sums is known to do the same in a mirror."""
    signs = [-1 if each == axis else 1 for each in range(3)]

    def mirrored(test: Test) -> Sum:
        assert isinstance(test, Sum)
        return Sum(term._replace(offsets=term.offsets * signs) for term in test.terms)

    def cells(test: Sum) -> list[tuple[Offset, list[int]]]:
        return sorted((offset, values.tolist()) for offset, values in test.cells())

    if all(cells(test) == cells(mirrored(test)) for test in diagram.sums):
        return True
    if max(diagram.reach[:2]) > 1 or diagram.reach[2] or (form := factored(diagram)) is None:
        return False
    builder = DiagramBuilder(diagram.states)
    return form == factored(builder.diagram(builder.copy(diagram, mirrored)))
