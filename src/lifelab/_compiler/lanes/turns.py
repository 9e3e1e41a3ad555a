"""The kernel of asynchronous update: the cells of each of some `tiles` take turns, one at a time.

Turn t of a tile has the draws of `_rules.chance` for the cell at x = t, in the row whose number is
the tile's name. They are not by digit. The first *slot* picks the cell, and slot i + 1 is its i-th
draw.

All that follows from those numbers alone is computed beforehand, in vectors, for the whole group
of 64 turns. Only what depends on the cells is left for each turn.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

from lifelab._compiler.generator import Generator
from lifelab._compiler.lanes.draws import DRAW, draws_along
from lifelab._compiler.lanes.expressions import Expressions, either, may_blow_up, not_finite
from lifelab._compiler.lanes.numbers import BYTE, DOUBLE, LONG, TRUTH, Element, Number
from lifelab._compiler.lanes.script import Job, coordinate, flushing
from lifelab._compiler.lanes.tiles import Piece, Tile
from lifelab._compiler.lanes.tuning import tuned
from lifelab._compiler.lanes.widths import Widths, varying
from lifelab._compiler.language import Code, Pointer, Value, Variable
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules.graph import build
from lifelab._rules.graph.bounds import fits_word
from lifelab._rules.graph.nodes import DRAW_BITS, Node, Offset, Op
from lifelab._rules.graph.sums import written_out
from lifelab._rules.program import Graph, Phase, Program

GROUP = 64  # Turns whose numbers are made together.
_READY_SLOTS = 12  # Any later draw is made when it is wanted.
_EARLY_LANES = 16
_INDEX = Element(32, "i")


def writes_of(phase: Phase, program: Program) -> list[tuple[int, int]]:
    """Return each (cell, field) that a turn may change, the cell itself last."""
    graph, layout = phase.graph, program.layout
    cells = len(graph.results if graph else phase.cells)
    return [
        (cell, f)
        for cell, f in product([*range(1, cells), 0], range(len(layout.fields)))
        if not graph or graph.results[cell][f] is not build.read(layout, f, phase.cells[cell])
    ]


@lru_cache(maxsize=64)
def turns_kernel(
    phase: Phase, program: Program, parameters: tuple[str, ...], target: Target
) -> Kernel:
    """Return kernel(job, room, tiles, count, first), which starts the first tile at that turn.

    It gives -1, or (tile << 32) + turn for the first turn that a plain call must take.
    """
    code = Code("take_turns", target, 5)
    job, room, tiles = (each.pointer() for each in code.arguments[:3])
    count, first = code.arguments[3:]
    stopped, done = Variable(code.constant(-1)), Variable(code.constant(0))
    with (
        flushing(code, program.layout.has_floats),
        code.repeat_while(lambda: (done.value < count) & (stopped.value < 0)),
    ):
        row = tiles + done.value * (3 + len(Piece._fields) * program.dimensions)
        tile = Tile(program, phase.reach, job, room, row)
        tile.copy(range(len(program.layout.fields)), inwards=True)
        turns = _Turns(phase, program, parameters, job, tile)
        turn = turns.take(done.value.equals(0).choose(first, 0))
        tile.copy(sorted({field for _, field in writes_of(phase, program)}), inwards=False)
        stopped.value = (turn < tile.turns).choose((done.value << 32) + turn, -1)
        done.value += 1
    return code.compile(stopped.value)


def _for_turns(graph: Graph, rounds_freely: bool) -> Graph:
    """Return a tuned graph with no windows, in which a draw that is ready takes only its index."""

    def plain(node: Node) -> Node:
        if node.op is Op.DRAW and node.args[0].high + 1 < _READY_SLOTS:
            return build.made(Op.DRAW, node.args[:1], None, int)
        return written_out(node) if node.op is Op.WINDOW else node

    graph = tuned(graph, rounds_freely)
    return graph.with_roots(build.rewritten(graph.roots, plain))


def _early(nodes: Sequence[Node], roots: Sequence[Node]) -> list[Node]:
    """Return the last nodes that depend on the turn by its draws alone."""
    changing, late = varying(nodes), set[Node]()
    for node in nodes:
        drawn = node.op is Op.DRAW and node.args[0].op is Op.CONSTANT and len(node.args) == 1
        own = node.op in (Op.READ, Op.POSITION, Op.CARRIED, Op.DRAW) and not drawn
        if own or not fits_word(node) or not late.isdisjoint(node.args):
            late.add(node)
    used = [*roots, *(each for node in nodes if node in late for each in node.args)]
    return [node for node in dict.fromkeys(used) if node in changing and node not in late]


class _Turns:
    """Writes the turns of one tile."""

    def __init__(
        self, phase: Phase, program: Program, parameters: Sequence[str], job: Pointer, tile: Tile
    ) -> None:
        assert phase.graph is not None
        code, floats = job.code, program.layout.has_floats
        self._code, self._job, self._tile, self._parameters = code, job, tile, parameters
        self._cells, self._fields = phase.cells, program.layout.fields
        self._graph = graph = _for_turns(phase.graph, floats)
        self._writes = {(cell, f): graph.results[cell][f] for cell, f in writes_of(phase, program)}
        self._widths = Widths([*self._writes.values(), *graph.written], [graph.fault], floats)
        nodes = self._widths.nodes
        indices = [node.args[0].high for node in nodes if node.op is Op.DRAW]
        self._ready = min(max(indices, default=-1) + 2, _READY_SLOTS)
        key = job[Job.KEY], job[Job.KEY + 1], coordinate(job, program.dimensions, tile.board)
        self._generator = Generator.of_sweep(key, job[Job.GENERATION], tile.room.stream)

        # For each turn of the group: its numbers, its early nodes, and an inner cell's place or -1.
        self._numbers = code.space(DRAW.type(), GROUP * (self._ready + 1))
        early = _early(nodes, [*self._writes.values(), *graph.written, graph.fault])
        self._early = {node: code.space(self._stored_as(node).type(), GROUP) for node in early}
        self._places = code.space(_INDEX.type(), GROUP)

        self._group, self._turn = Variable(tile.turns), Variable(tile.turns)  # The turn is in it.
        self._lanes, self._inner = 1, False  # What `_given` is writing for.
        self._expressions = Expressions(code, self._widths, 1, self._given)

    def take(self, first: Value) -> Value:
        """Write the turns from `first` on. Return the one that faults, or else their number."""
        code, group, turn, expressions = self._code, self._group, self._turn, self._expressions
        changing = varying(self._widths.nodes)
        expressions.write(node for node in self._widths.nodes if node not in changing)
        expressions.tabulate(changing.__contains__)
        group.value, start = first & -GROUP, Variable(first & GROUP - 1)
        stop = Variable(self._tile.turns)
        with code.repeat_while(lambda: group.value < stop.value):
            self._prepare_group()
            turn.value, end = start.value, (stop.value - group.value).at_most(GROUP)
            with code.repeat_while(lambda: turn.value < end):
                inner = self._places[turn.value] >= 0
                with code.builder.if_else(inner.ir, likely=True) as ways:
                    for self._inner, way in zip((True, False), ways, strict=True):
                        with way, expressions.branch():
                            self._take_turn(stop)
            group.value, start.value = group.value + GROUP, code.constant(0)
        return stop.value

    def _prepare_group(self) -> None:
        code, expressions = self._code, self._expressions
        with code.loop(self._ready) as slot:
            self._make_numbers(slot, slot)
        self._lanes = _EARLY_LANES
        with code.loop(GROUP, step=_EARLY_LANES) as self._turn.value, expressions.branch():
            cell = self._cell()
            inner = self._tile.is_inner(cell) & (len(set(self._cells)) == len(self._cells))
            inner.choose(self._tile.inner_place(cell), -1).store(self._places + self._turn.value)
            for node, array in self._early.items():
                expressions[node].to(self._stored_as(node)).store(array + self._turn.value)
        self._lanes = 1

    def _take_turn(self, stop: Variable) -> None:
        """Write one turn. An inner cell's neighbours are distinct, so all are written back."""
        code, tile, graph, expressions = self._code, self._tile, self._graph, self._expressions
        for node, array in self._early.items():
            number = Number.load(array + self._turn.value, self._stored_as(node))
            expressions.assume(node, number.to(self._widths.of(node)))
        roots = [*self._writes.values(), *graph.written * (not self._inner), graph.fault]
        expressions.write(roots)
        faults = either(expressions.holds(graph.fault), *map(expressions.doubt, roots))
        stores = []
        for (cell, field), node in self._writes.items():
            number = expressions.stored(node, self._fields[field])
            place = self._place(self._cells[cell], writing=cell > 0)
            if may_blow_up(node, self._fields[field]):
                faults = either(faults, not_finite(number))
            if cell and not self._inner:
                place = expressions[graph.written[cell]].value.choose(place, tile.spare)
            stores.append((number, tile.array(field) + place))
        faults = faults or Number.constant(code, 0, TRUTH)
        with code.builder.if_else(faults.ir, likely=False) as (faulted, fine):
            with faulted:
                stop.value = self._group.value + self._turn.value
                self._turn.value = code.constant(GROUP)
            with fine:
                for number, address in stores:
                    number.store(address)
                self._turn.value += 1

    def _stored_as(self, node: Node) -> Element:
        return BYTE if node.kind is bool else self._widths.of(node)

    def _cell(self) -> list[Number]:
        """Return the cell that the turn's first number picks, along each axis of the tile."""
        share, cell = self._number(0), []
        for piece in self._tile.pieces:
            scaled = share.to(LONG) * Number.of(piece.size).to(DRAW).to(LONG)
            share = scaled.to(DRAW)
            cell.append((scaled >> DRAW_BITS).to(_INDEX))
        return cell

    def _place(self, offset: Offset, *, writing: bool = False) -> Value:
        """Return where in the tile one of the turn's cells is."""
        if self._inner:
            own = Number.load(self._places + self._turn.value, DRAW).to(LONG).value
            return own + self._tile.distance(offset)
        steps = [each.to(LONG).value for each in self._cell()]
        return self._tile.any_place(steps, offset, writing=writing)

    def _make_numbers(self, slot: Value, row: Value | int) -> None:
        """Put a slot's numbers for the present group of turns into a row of `_numbers`."""
        numbers = draws_along(self._generator, self._group.value, self._tile.name, slot, GROUP)
        numbers.store(self._numbers + row * GROUP)

    def _number(self, row: Value | int) -> Number:
        return Number.load(self._numbers + row * GROUP + self._turn.value, DRAW, self._lanes)

    def _given(self, node: Node, arguments: Sequence[Number]) -> Number:
        job, tile, ready = self._job, self._tile, self._ready
        match node.op:
            case Op.READ:
                field, _, offset = node.data
                return Number.load(tile.array(field) + self._place(offset), tile.elements[field])
            case Op.PARAMETER:
                row = job[Job.PARAMETERS].pointer() + tile.board * job[Job.PARAMETER_STEP]
                return Number.load(row + self._parameters.index(node.data), DOUBLE)
            case Op.POSITION if node.data[0] < len(tile.pieces):
                axis, step = node.data
                place = tile.pieces[axis].start + self._cell()[axis].to(LONG).value + step
                return Number.of(coordinate(job, axis, place))
            case Op.DRAW:
                slot = arguments[0].to(LONG).value + 1
                if len(arguments) > 1:
                    with self._code.when((slot >= ready) & arguments[1].value):
                        self._make_numbers(slot, ready)
                return self._number(slot.below(ready).choose(slot, ready))
            case Op.GENERATION:
                return Number.of(job[Job.GENERATION])
        return Number.constant(self._code, 0, LONG)  # A position along an axis that the rule lacks.
