"""The kernel of asynchronous update: the cells of a tile take turns, one at a time.

A tile is copied, with its halo, into scratch space that the cache holds. Along each axis, one table
says where each place is read there, and another where it is written. So edges cost no branches:
past a dead one a read finds a line of zeros, and a write that is dropped goes to a spare line.

Turn t of a tile takes its numbers from the generator of `_rules.chance`, with

    key     = (three words of the seed's SHA-256, the board's place in its stack)
    counter = (8 (t // 64) + lane, the tile's name, generation, the phase's stream + slot)

The four words of eight lanes are 64 numbers of 32 bits, in the order [word, lane, half], and the
turn has number t % 64. Slot 0 picks the cell, and slot i + 1 is its i-th draw.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from typing import Generic, NamedTuple, TypeVar

from lifelab._compiler.lanes.draws import DRAW, random_words
from lifelab._compiler.lanes.expressions import Expressions, either
from lifelab._compiler.lanes.numbers import DOUBLE, LONG, Element, Number
from lifelab._compiler.lanes.script import EDGES, Job, coordinate, copy_bytes, flushing, on_board
from lifelab._compiler.lanes.tuning import tuned
from lifelab._compiler.lanes.widths import Widths
from lifelab._compiler.language import Code, Pointer, Value, Variable
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import DRAW_BITS, Node, Offset, Op
from lifelab._rules.graph.sums import written_out
from lifelab._rules.program import Phase, Program

T = TypeVar("T", int, Value)

GROUP, LANES = 64, 8  # Turns whose numbers are made together, and the generator's lanes for them.
_READY_SLOTS = 12  # Any later draw is made when it is wanted.
_CHANGING = Op.READ, Op.DRAW, Op.POSITION, Op.CARRIED


class Room(NamedTuple, Generic[T]):
    """How the scratch space is laid out, in bytes from its start. The arrays' places follow."""

    stream: T
    length_x: T  # the most cells of a tile and its halo. The zeros, then the spare line, follow.
    length_y: T
    length_z: T
    tables: T  # for each axis, a table for reading and one for writing
    table_words: T


def tile_words(dimensions: int) -> int:
    """Return the length of a tile's row.

    It has the board, a name and the turns; then for each axis a start and size, without the halo
    and with it.
    """
    return 3 + 4 * dimensions


def writes_of(phase: Phase, program: Program) -> list[tuple[int, int]]:
    """Return each (cell, field) that a turn may change, the cell itself last."""
    graph, fields = phase.graph, range(len(program.layout.fields))
    cells = [*range(1, len(phase.cells)), 0]
    if graph is None:
        return [(cell, f) for cell in cells for f in fields]
    return [
        (cell, f)
        for cell in cells
        for f in fields
        if cell < len(graph.results)
        and graph.results[cell][f] is not build.read(program.layout, f, phase.cells[cell])
    ]


@lru_cache(maxsize=64)
def turns_kernel(
    phase: Phase, program: Program, parameters: tuple[str, ...], target: Target
) -> Kernel:
    """Return kernel(job, room, tiles, count, first), which starts the first tile at that turn.

    It gives -1, or (tile << 32) + turn for the first turn that a plain call must take.
    """
    code = Code("take_turns", target, 5)
    job, room, tiles, count, first = code.arguments
    stopped, done = Variable(code.constant(-1)), Variable(code.constant(0))
    with (
        flushing(code, program.layout.has_floats),
        code.repeat_while(lambda: (done.value < count) & (stopped.value < 0)),
    ):
        words = tiles.pointer() + done.value * tile_words(program.dimensions)
        tile = _Tile(phase, program, parameters, job.pointer(), room.pointer(), words)
        tile.copy(range(len(program.layout.fields)), inwards=True)
        turn = tile.take_turns(done.value.equals(0).choose(first, 0))
        tile.copy(sorted({field for _, field in writes_of(phase, program)}), inwards=False)
        stopped.value = (turn < 0).choose(turn, (done.value << 32) + turn)
        done.value += 1
    return code.compile(stopped.value)


class _Tile:
    """Writes the code for one tile."""

    def __init__(
        self,
        phase: Phase,
        program: Program,
        parameters: Sequence[str],
        job: Pointer,
        room: Pointer,
        words: Pointer,
    ) -> None:
        self._phase, self._program, self._parameters = phase, program, parameters
        self._code, self._job, self._axes = job.code, job, range(program.dimensions)
        self._room = Room(*(room[place] for place in range(len(Room._fields))))
        self._board, self._name, self._turns = words[0], words[1], words[2]
        self._starts, self._sizes, self._held_starts, self._held_sizes = (
            [words[3 + 4 * axis + part] for axis in self._axes] for part in range(4)
        )
        self._elements = [Element.of(field.dtype) for field in program.layout.fields]
        self._arrays = [
            (job[Job.SCRATCH] + room[len(Room._fields) + number]).pointer(element.type())
            for number, element in enumerate(self._elements)
        ]
        self._lengths = self._room[1:4]
        self._pitches = [self._code.constant(1)]
        for axis in self._axes:
            self._pitches.append(self._pitches[-1] * (self._lengths[axis] + 2))
        self._tables = [self._listed(axis) for axis in self._axes]

    def _listed(self, axis: int) -> tuple[Pointer, Pointer]:
        """Fill an axis's tables for reading and writing, and return the tile's start in each."""
        job, room, reach = self._job, self._room, self._phase.reach[axis]
        reading = (job[Job.SCRATCH] + room.tables).pointer() + room.table_words * (2 * axis) + reach
        writing, side = reading + room.table_words, job[Job.SIDES + axis]
        wraps = job[Job.EDGES + axis].equals(EDGES.index("wrap"))
        with self._code.loop(self._sizes[axis] + reach, start=-reach) as step:
            place = self._starts[axis] + step
            source = (wraps & (self._sizes[axis] < side)).choose(place, on_board(job, axis, place))
            held = source - self._held_starts[axis]
            reading[step] = (wraps | source.below(side)).choose(
                held, self._lengths[axis]
            ) * self._pitches[axis]
            writing[step] = (wraps | place.below(side)).choose(
                held, self._lengths[axis] + 1
            ) * self._pitches[axis]
        return reading, writing

    def copy(self, fields: Sequence[int], *, inwards: bool) -> None:
        """Copy the tile and its halo from the board, or back. A row may wrap round once."""
        code, job = self._code, self._job
        row, held = self._board, code.constant(0)
        with ExitStack() as loops:
            for axis in reversed(self._axes[1:]):
                step = loops.enter_context(code.loop(self._held_sizes[axis]))
                row = row * job[Job.SIDES + axis] + on_board(
                    job, axis, self._held_starts[axis] + step
                )
                held += step * self._pitches[axis]
            width, left = job[Job.SIDES], on_board(job, 0, self._held_starts[0])
            part = self._held_sizes[0].at_most(width - left)
            for start, place, count in (
                (left, held, part),
                (0, held + part, self._held_sizes[0] - part),
            ):
                with code.when(count > 0):
                    for number in fields:
                        size = self._elements[number].bits // 8
                        outer = job[Job.FIRST_ARRAY + number] + (row * width + start) * size
                        inner = Value(
                            code,
                            code.builder.ptrtoint((self._arrays[number] + place).ir, place.type),
                        )
                        copy_bytes(*((inner, outer) if inwards else (outer, inner)), count * size)

    def take_turns(self, first: Value) -> Value:
        """Write the turns from `first` on. Return the one that faults, or -1."""
        code, layout, graph = self._code, self._program.layout, self._phase.graph
        assert graph is not None
        graph = tuned(graph, layout.has_floats)
        graph = graph.with_roots(
            build.rewritten(graph.roots, lambda n: written_out(n) if n.op is Op.WINDOW else n)
        )
        writes = writes_of(self._phase, self._program)
        results = [graph.results[cell][field] for cell, field in writes]
        widths = Widths([*results, *graph.written], [graph.fault], layout.has_floats)
        indices = [node.args[0].high for node in widths.nodes if node.op is Op.DRAW]
        ready = min(max(indices, default=-1) + 2, _READY_SLOTS)
        numbers = code.space(DRAW.type(), GROUP * (ready + 1))

        turn, stop, cell = Variable(first), Variable(self._turns), list[Value]()
        expressions = Expressions(code, widths, 1, partial(self._given, numbers, ready, turn, cell))
        changing: set[Node] = set()
        changing.update(
            n for n in widths.nodes if n.op in _CHANGING or not changing.isdisjoint(n.args)
        )
        expressions.write(node for node in widths.nodes if node not in changing)
        expressions.tabulate(changing.__contains__)
        with code.repeat_while(lambda: turn.value < stop.value):
            with code.loop(ready) as slot:
                self._make_numbers(turn.value, slot, numbers + slot * GROUP)
            end = Variable(((turn.value | GROUP - 1) + 1).at_most(stop.value))
            with code.repeat_while(lambda: turn.value < end.value):
                share = Number.load(numbers + (turn.value & GROUP - 1), DRAW).to(LONG).value
                for size in self._sizes:
                    cell.append(share * size >> DRAW_BITS)
                    share = share * size & (1 << DRAW_BITS) - 1
                stored = [
                    expressions.stored(node, layout.fields[f])
                    for node, (_, f) in zip(results, writes, strict=True)
                ]
                expressions.write(graph.written)
                doubts = [doubt for _, doubt in stored] + [
                    expressions.doubt(each) for each in graph.written
                ]
                faults = either(expressions.holds(graph.fault), *doubts)
                fine = code.constant(0).equals(0) if faults is None else (~faults).value
                with code.when(~fine):
                    stop.value = end.value = turn.value
                with code.when(fine):
                    for (number, _), (whose, field) in zip(stored, writes, strict=True):
                        place = Number.of(
                            self._place(cell, self._phase.cells[whose], writing=whose > 0)
                        )
                        if whose:
                            place = expressions[graph.written[whose]].choose(
                                place, Number.of(self._lengths[0] + 1)
                            )
                        number.store(self._arrays[field] + place.value)
                    turn.value += 1
        return (turn.value < self._turns).choose(turn.value, -1)

    def _place(self, cell: Sequence[Value], offset: Offset, *, writing: bool = False) -> Value:
        parts = (
            self._tables[axis][writing and offset[axis] != 0][cell[axis] + offset[axis]]
            for axis in self._axes
        )
        return sum(parts, self._code.constant(0))

    def _make_numbers(self, turn: Value, slot: Value, numbers: Pointer) -> None:
        job = self._job
        key = [
            *(job[Job.KEY + word] for word in range(3)),
            coordinate(job, len(self._axes), self._board),
        ]
        lanes = Number.counting(self._code, LONG, LANES) + Number.of(turn // GROUP * LANES)
        counter = lanes, self._name, job[Job.GENERATION], self._room.stream + slot
        for place, word in enumerate(random_words(key, counter, LANES)):
            word.store(numbers + place * (GROUP // 4))

    def _given(
        self,
        numbers: Pointer,
        ready: int,
        turn: Variable,
        cell: list[Value],
        node: Node,
        arguments: Sequence[Number],
    ) -> Number:
        job = self._job
        match node.op:
            case Op.READ:
                number, _, offset = node.data
                return Number.load(
                    self._arrays[number] + self._place(cell, offset), self._elements[number]
                )
            case Op.PARAMETER:
                row = job[Job.PARAMETERS].pointer() + self._board * job[Job.PARAMETER_STEP]
                return Number.load(row + self._parameters.index(node.data), DOUBLE)
            case Op.POSITION if node.data[0] < len(cell):
                axis, step = node.data
                return Number.of(coordinate(job, axis, self._starts[axis] + cell[axis] + step))
            case Op.DRAW:
                slot = arguments[0].to(LONG).value + 1
                if node.args[0].high + 1 >= ready:
                    with self._code.when((slot >= ready) & arguments[1].value):
                        self._make_numbers(turn.value, slot, numbers + ready * GROUP)
                place = slot.below(ready).choose(slot, ready) * GROUP + (turn.value & GROUP - 1)
                return Number.load(numbers + place, DRAW)
        return Number.of(
            job[Job.GENERATION] if node.op is Op.GENERATION else self._code.constant(0)
        )
