"""The routine that gives every cell in a box its next value, by one synchronous graph.

It works in place: a field is written a little before where it is read, by as far as the sweep
looks back, so that no later cell needs what is overwritten.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from lifelab._compiler.lanes.expressions import either
from lifelab._compiler.lanes.frame import Frame
from lifelab._compiler.lanes.numbers import BYTE, Element
from lifelab._compiler.lanes.script import FAULTED
from lifelab._compiler.lanes.widths import Widths
from lifelab._compiler.lanes.windows import Spares
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import HERE, Node, Offset, Op, ordered
from lifelab._rules.layout import Field, Layout
from lifelab._rules.program import Graph


@dataclass(frozen=True, eq=False)
class Sweep:
    """A routine, and what a script must know to call it.

    Its `Arguments.arrays` are the fields as they are read, the spares, and the fields `written`.
    """

    routine: Kernel
    lanes: int
    spares: tuple[Field, ...]
    written: tuple[int, ...]
    offsets: dict[int, set[Offset]]  # for each field, those at which it is read while it is written
    reaches: dict[int, Offset]  # for each field that is read, how far along x, y and z
    reach: Offset  # for any field
    margin: Offset  # how far past the box it touches any array, whatever that holds there
    cost: float  # roughly the cycles for a cell
    placed: bool  # It needs the cells' coordinates.


def changed_fields(graph: Graph, layout: Layout) -> list[int]:
    """Return the numbers of the fields that a sweep does not leave as they are."""
    return [f for f, result in enumerate(graph.results[0]) if result is not build.read(layout, f)]


@lru_cache(maxsize=256)
def sweep_of(
    graph: Graph, layout: Layout, dimensions: int, parameters: tuple[str, ...], target: Target
) -> Sweep:
    """Compile a `tuned` graph."""
    written, fields = changed_fields(graph, layout), layout.fields
    results = [graph.results[0][number] for number in written]
    reaches = _reaches([*results, graph.fault])
    spares = Spares(fields, Widths(results, [graph.fault], layout.has_floats))
    *results, fault = spares.without_windows([*results, graph.fault])
    widths = Widths(results, [fault], layout.has_floats)
    lanes = widths.lanes(target)

    frame = Frame("sweep", target, len(spares.fields) + len(written), dimensions, parameters)
    frame.window = partial(spares.window, frame)
    code, places = frame.code, frame.arguments.arrays[len(spares.fields) :]
    with frame.each_board():
        spares.fill(frame)
        with frame.each_vector(widths, lanes) as expressions:
            stored = [
                expressions.stored(node, fields[f])
                for node, f in zip(results, written, strict=True)
            ]
            faults = either(expressions.holds(fault), *(doubt for _, doubt in stored))
            for (number, _), place, f in zip(stored, places, written, strict=True):
                number.spread(lanes).store(frame.cells(place, Element.of(fields[f].dtype)))
            if faults is not None:
                with code.when(faults.any()), code.when((real := frame.real() & faults).any()):
                    with code.when(frame.arguments.marks.equals(0)):
                        frame.flags.value |= FAULTED
                    with code.when(frame.arguments.marks.differs(0)):
                        real.to(BYTE).store(frame.cells(frame.arguments.marks, BYTE))

    offsets: dict[int, set[Offset]] = {number: {HERE} for number in written}
    for node in ordered([*results, fault], build.outside_windows):
        if node.op is Op.READ and node.data.number in offsets:
            offsets[node.data.number].add(node.data.offset)
    beside = (1, 1, 1)[: dimensions * (Op.POSITION in graph.operations)]  # A block's next cell.
    margins = [(*beside, *HERE)[:3], *reaches.values(), *(each.margin for each in spares.fillings)]
    filling = sum(Widths([], list(each.arrays.values()), True).cost() for each in spares.fillings)
    return Sweep(
        code.compile(frame.flags.value),
        max([lanes, *spares.lanes]),
        tuple(spares.fields[len(fields) :]),
        tuple(written),
        offsets,
        reaches,
        tuple(np.max([HERE, *reaches.values()], axis=0).tolist()),
        tuple(np.max(margins, axis=0).tolist()),
        widths.cost() + spares.cost + filling,
        Op.POSITION in graph.operations,
    )


def _reaches(roots: Sequence[Node]) -> dict[int, Offset]:
    found: dict[int, list[Offset]] = {}
    for node in ordered(roots, build.outside_windows):
        if node.op is Op.READ:
            found.setdefault(node.data.number, []).append(node.data.offset)
        elif node.op is Op.WINDOW:
            for read in (each for each in ordered(node.args) if each.op is Op.READ):
                found.setdefault(read.data.number, []).append(
                    np.abs(node.data.offsets.items).max(axis=0)
                )
    return {
        number: tuple(np.abs(offsets).max(axis=0).tolist()) for number, offsets in found.items()
    }
