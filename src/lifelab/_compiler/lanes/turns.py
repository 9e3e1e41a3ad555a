"""The kernel of asynchronous update: the cells of each of some `tiles` take turns, one at a time.

Turn t of a tile takes its numbers from the generator of `_rules.chance`, with

    key     = (three words of the seed's SHA-256, the board's place in its stack)
    counter = (8 (t // 64) + lane, the tile's name, generation, the phase's stream + slot)

The four words of eight lanes are 64 numbers of 32 bits, in the order [word, lane, half], and the
turn has number t % 64. Slot 0 picks the cell, and slot i + 1 is its i-th draw.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

from lifelab._compiler.lanes.draws import DRAW, random_words
from lifelab._compiler.lanes.expressions import Expressions, either, may_blow_up, not_finite
from lifelab._compiler.lanes.numbers import DOUBLE, LONG, Number
from lifelab._compiler.lanes.script import Job, coordinate, flushing
from lifelab._compiler.lanes.tiles import Piece, Tile
from lifelab._compiler.lanes.tuning import tuned
from lifelab._compiler.lanes.widths import Widths, varying
from lifelab._compiler.language import Code, Pointer, Value, Variable
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import DRAW_BITS, Node, Op
from lifelab._rules.graph.sums import written_out
from lifelab._rules.program import Phase, Program

GROUP, LANES = 64, 8  # Turns whose numbers are made together, and the generator's lanes for them.
_READY_SLOTS = 12  # Any later draw is made when it is wanted.


def writes_of(phase: Phase, program: Program) -> list[tuple[int, int]]:
    """Return each (cell, field) that a turn may change, the cell itself last."""
    graph, layout = phase.graph, program.layout
    cells = len(graph.results if graph else phase.cells)
    return [
        (cell, field)
        for cell, field in product([*range(1, cells), 0], range(len(layout.fields)))
        if not graph
        or graph.results[cell][field] is not build.read(layout, field, phase.cells[cell])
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
        turn = _Turns(phase, program, parameters, job, tile).take(
            done.value.equals(0).choose(first, 0)
        )
        tile.copy(sorted({field for _, field in writes_of(phase, program)}), inwards=False)
        stopped.value = (turn < tile.turns).choose((done.value << 32) + turn, -1)
        done.value += 1
    return code.compile(stopped.value)


class _Turns:
    """Writes the turns of one tile."""

    def __init__(
        self, phase: Phase, program: Program, parameters: Sequence[str], job: Pointer, tile: Tile
    ) -> None:
        assert phase.graph is not None
        self._code, self._job, self._tile, self._parameters = job.code, job, tile, parameters
        self._cells, self._fields, floats = (
            phase.cells,
            program.layout.fields,
            program.layout.has_floats,
        )
        graph = tuned(phase.graph, floats)
        roots = build.rewritten(graph.roots, lambda n: written_out(n) if n.op is Op.WINDOW else n)
        self._graph = graph = graph.with_roots(roots)
        self._writes = {(cell, f): graph.results[cell][f] for cell, f in writes_of(phase, program)}
        self._widths = Widths([*self._writes.values(), *graph.written], [graph.fault], floats)
        indices = [node.args[0].high for node in self._widths.nodes if node.op is Op.DRAW]
        self._ready = min(max(indices, default=-1) + 2, _READY_SLOTS)
        self._numbers = self._code.space(DRAW.type(), GROUP * (self._ready + 1))
        self._key = [job[Job.KEY + word] for word in range(3)]
        self._key.append(coordinate(job, program.dimensions, tile.board))
        self._turn, self._stop = Variable(tile.turns), Variable(tile.turns)
        self._cell: list[Value] = []  # whose turn it is
        self._place = tile.any_place

    def take(self, first: Value) -> Value:
        """Write the turns from `first` on. Return the one that faults, or else their number."""
        code, turn, stop, nodes = self._code, self._turn, self._stop, self._widths.nodes
        expressions, changing = Expressions(code, self._widths, 1, self._given), varying(nodes)
        expressions.write(node for node in nodes if node not in changing)
        expressions.tabulate(changing.__contains__)
        turn.value = first
        with code.repeat_while(lambda: turn.value < stop.value):
            with code.loop(self._ready) as slot:
                self._make_numbers(slot, slot)
            end = Variable(((turn.value | GROUP - 1) + 1).at_most(stop.value))
            with code.repeat_while(lambda: turn.value < end.value):
                self._pick_cell()
                inner = (
                    self._tile.is_inner(self._cell)
                    if len({*self._cells}) == len(self._cells)
                    else code.constant(0).equals(1)
                )
                with code.when(inner), expressions.branch():
                    self._take_turn(expressions, end, inner=True)
                with code.when(~inner), expressions.branch():
                    self._take_turn(expressions, end, inner=False)
        return turn.value

    def _pick_cell(self) -> None:
        share = self._number(self._code.constant(0)).to(LONG).value
        for piece in self._tile.pieces:
            self._cell.append(share * piece.size >> DRAW_BITS)
            share = share * piece.size & (1 << DRAW_BITS) - 1

    def _take_turn(self, expressions: Expressions, end: Variable, *, inner: bool) -> None:
        """Write one turn. An inner cell's neighbours are distinct, so all are written back."""
        code, tile, graph = self._code, self._tile, self._graph
        self._place = tile.inner_place if inner else tile.any_place
        roots = [*self._writes.values(), *graph.written * (not inner), graph.fault]
        expressions.write(roots)
        faults, numbers = either(expressions.holds(graph.fault), *map(expressions.doubt, roots)), []
        for (_, field), node in self._writes.items():
            numbers.append(expressions.stored(node, self._fields[field]))
            faults = either(
                faults, not_finite(numbers[-1]) if may_blow_up(node, self._fields[field]) else None
            )
        fine = code.constant(0).equals(0) if faults is None else (~faults).value
        with code.when(~fine):
            self._stop.value = end.value = self._turn.value
        with code.when(fine):
            for number, (cell, field) in zip(numbers, self._writes, strict=True):
                if inner or not cell:
                    place = self._place(self._cell, self._cells[cell])
                else:
                    wanted = Number.of(tile.any_place(self._cell, self._cells[cell], writing=True))
                    place = (
                        expressions[graph.written[cell]].choose(wanted, Number.of(tile.spare)).value
                    )
                number.store(tile.array(field) + place)
            self._turn.value += 1

    def _make_numbers(self, slot: Value, row: Value | int) -> None:
        """Put a slot's numbers for the present group of turns into a row of `_numbers`."""
        lanes = Number.counting(self._code, LONG, LANES) + Number.of(
            self._turn.value // GROUP * LANES
        )
        counter = lanes, self._tile.name, self._job[Job.GENERATION], self._tile.room.stream + slot
        for place, word in enumerate(random_words(self._key, counter, LANES)):
            word.store(self._numbers + row * GROUP + place * (GROUP // 4))

    def _number(self, row: Value) -> Number:
        return Number.load(self._numbers + row * GROUP + (self._turn.value & GROUP - 1), DRAW)

    def _given(self, node: Node, arguments: Sequence[Number]) -> Number:
        job, tile, ready = self._job, self._tile, self._ready
        match node.op:
            case Op.READ:
                field, _, offset = node.data
                return Number.load(
                    tile.array(field) + self._place(self._cell, offset), tile.elements[field]
                )
            case Op.PARAMETER:
                row = job[Job.PARAMETERS].pointer() + tile.board * job[Job.PARAMETER_STEP]
                return Number.load(row + self._parameters.index(node.data), DOUBLE)
            case Op.POSITION if node.data[0] < len(self._cell):
                axis, step = node.data
                return Number.of(
                    coordinate(job, axis, tile.pieces[axis].start + self._cell[axis] + step)
                )
            case Op.DRAW:
                slot = arguments[0].to(LONG).value + 1
                if node.args[0].high + 1 >= ready:
                    with self._code.when((slot >= ready) & arguments[1].value):
                        self._make_numbers(slot, ready)
                return self._number(slot.below(ready).choose(slot, ready))
        return Number.of(
            job[Job.GENERATION] if node.op is Op.GENERATION else self._code.constant(0)
        )
