"""The routine that gives every cell in a box its next value, by one synchronous graph.

It works in place: a field is written a little before where it is read, by as far as the sweep
looks back, so that no later cell needs what is overwritten.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from lifelab._compiler.lanes.expressions import Expressions, either, may_blow_up, not_finite
from lifelab._compiler.lanes.first_draws import with_fixed_draws
from lifelab._compiler.lanes.frame import Frame
from lifelab._compiler.lanes.numbers import BYTE, Number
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
    spares: tuple[tuple[int, bool], ...]  # the bytes of an item, and whether there is only a row
    written: tuple[int, ...]
    offsets: dict[int, list[Offset]]  # for each field, where it is read while it is written
    reaches: dict[int, Offset]  # for each field that is read, how far along x, y and z
    reach: Offset  # for any field
    margin: Offset  # how far past the box it touches any array, whatever that holds there
    cost: float  # roughly the cycles for a cell
    placed: bool  # It needs the cells' coordinates.


@lru_cache(maxsize=256)
def sweep_of(
    graph: Graph,
    layout: Layout,
    dimensions: int,
    parameters: tuple[str, ...],
    by_digit: bool,
    target: Target,
) -> Sweep:
    """Compile a `tuned` graph. `by_digit` says how it draws, as in `_rules.chance`."""
    fields, floats = layout.fields, layout.has_floats
    written = [f for f, node in enumerate(graph.results[0]) if node is not build.read(layout, f)]
    roots = [*(graph.results[0][field] for field in written), graph.fault]
    spares = Spares(fields, Widths(roots[:-1], roots[-1:], floats))
    *results, fault = with_fixed_draws(spares.without_windows(roots))
    widths = Widths(results, [fault], floats)
    lanes = widths.lanes(target)

    frame = Frame("sweep", target, len(spares.fields) + len(written), dimensions, parameters)
    frame.window, frame.draws_by_digit = partial(spares.window, frame), by_digit
    with frame.each_board():
        spares.fill_boxes(frame)
        with frame.each_row(expressions := frame.expressions(widths, lanes)):
            spares.fill_rows(frame)
            with frame.each_vector(expressions):
                _store(frame, expressions, results, [fields[each] for each in written], fault)

    reaches = {field: _farthest(offsets) for field, offsets in _offsets(roots).items()}
    placed = Op.POSITION in graph.operations
    beside = [int(placed and axis < dimensions) for axis in range(3)]  # For `position(axis, 1)`.
    return Sweep(
        routine=frame.code.compile(frame.flags.value),
        lanes=max([lanes, *spares.lanes]),
        spares=spares.sizes,
        written=tuple(written),
        offsets=_offsets([*results, fault, *spares.row_terms], in_windows=False),
        reaches=reaches,
        reach=_farthest(reaches.values()),
        margin=_farthest([beside, *reaches.values(), *(each.margin for each in spares.fillings)]),
        cost=widths.cost() + spares.cost,
        placed=placed,
    )


def _store(
    frame: Frame, expressions: Expressions, results: list[Node], fields: list[Field], fault: Node
) -> None:
    """Write the code that stores the results for some lanes, and reports any that fault."""
    code, arguments = frame.code, frame.arguments
    expressions.write([*results, fault])
    numbers = list(map(expressions.stored, results, fields))
    for number, place in zip(numbers, arguments.arrays[-len(numbers) :], strict=False):
        number.spread(frame.lanes).store(frame.cells(place, number.element))
    doubts = either(expressions.holds(fault), *map(expressions.doubt, results))
    risky = [
        each
        for each, node, field in zip(numbers, results, fields, strict=True)
        if may_blow_up(node, field)
    ]
    # A sum is finite only if all its terms are, so one test serves many fields.
    alike = ([each for each in risky if each.element.bits == bits] for bits in (32, 64))
    suspects = either(
        doubts, *(not_finite(sum(rest, first)) for first, *rest in filter(None, alike))
    )
    if suspects is not None:
        with code.when(suspects.any()):
            faults: Number = frame.real() & either(doubts, *map(not_finite, risky))
            with code.when(faults.any() & arguments.marks.equals(0)):
                frame.flags.value |= FAULTED
            with code.when(arguments.marks.differs(0)):
                faults.to(BYTE).store(frame.cells(arguments.marks, BYTE))


def _offsets(roots: Sequence[Node], *, in_windows: bool = True) -> dict[int, list[Offset]]:
    """Return where each field is read. A window stands for its farthest cell."""
    found = defaultdict(list)
    for node in ordered(roots, build.outside_windows):
        if node.op is Op.READ:
            found[node.data.number].append(node.data.offset)
        elif node.op is Op.WINDOW and in_windows:
            for field in _offsets(node.args):
                found[field].append(tuple(np.abs(node.data.offsets.items).max(axis=0).tolist()))
    return dict(found)


def _farthest(offsets: Iterable[Any]) -> Offset:
    x, y, z = np.abs([HERE, *offsets]).max(axis=0).tolist()
    return x, y, z
