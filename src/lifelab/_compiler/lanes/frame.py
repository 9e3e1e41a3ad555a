"""The loops over a box of cells in a block, which sweeps and tallies share.

In a block, each field is one flat array. All have the same pitches, with rows that start on a
whole vector. The loops take whole vectors, so the first and last of a row hold other cells too.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from llvmlite import ir

from lifelab._compiler.generator import Generator
from lifelab._compiler.lanes.draws import Run, Source
from lifelab._compiler.lanes.expressions import Expressions
from lifelab._compiler.lanes.numbers import DOUBLE, LONG, Element, Number
from lifelab._compiler.lanes.script import AXES, DREW, Job, of_block
from lifelab._compiler.lanes.widths import Widths
from lifelab._compiler.language import Code, Pointer, Value, Variable
from lifelab._compiler.targets import Target
from lifelab._rules.chance import REPEAT_SHIFT
from lifelab._rules.graph.nodes import HERE, Node, Op

T = TypeVar("T", int, Value)


class Arguments(NamedTuple, Generic[T]):
    """Where a routine is to work. Places are bytes into the scratch space."""

    lows: Sequence[T]  # the box, along each axis
    highs: Sequence[T]
    pitches: Sequence[T]  # items from a cell to the next, along each axis
    coordinates: Sequence[T]  # the place of each axis's list of them
    age: T  # generations since the pass began
    repeat: T  # or passes of until_stable
    stream: T  # the phase's part of it, as in `_rules.chance`
    marks: T  # a sweep's place for a byte at each cell that faults, or 0; a tally's first total
    arrays: Sequence[T]  # the place of each


def words_of(arguments: Arguments[int]) -> list[int]:
    """Return a routine's arguments as a script lists them."""
    return [*chain(*arguments[:4]), *arguments[4:8], *arguments.arrays]


class Frame:
    """A routine that is being written, on so many arrays, with these float parameters."""

    def __init__(
        self, name: str, target: Target, arrays: int, dimensions: int, parameters: Sequence[str]
    ) -> None:
        self.code = code = Code(name, target, 2)
        words, self.job = (each.pointer() for each in code.arguments)
        lists = [[words[AXES * row + axis] for axis in range(AXES)] for row in range(4)]
        rest = [words[4 * AXES + place] for place in range(4 + arrays)]
        self.arguments: Arguments[Value] = Arguments._make([*lists, *rest[:4], rest[4:]])
        self.flags = Variable(code.constant(0))
        self.lanes = 1
        # What a sweep may set:
        self.window: Callable[[Node], Number] | None = None  # writes one
        self.single_rows: set[Value] = set()  # the arrays that hold only the present row
        self.draws_by_digit = False

        self._dimensions, self._parameters = dimensions, parameters
        self._scratch = self.job[Job.SCRATCH]
        self._at = list(self.arguments.lows)  # The present cell, along each axis.
        self._row = code.constant(0)
        self._row_builder = code.builder  # It writes just before the loop along the present row.
        self._rows: dict[tuple[object, ...], Pointer] = {}
        self._source: Source | None = None
        self._runs: dict[tuple[Node, ...], Run] = {}  # for the places that have drawn

    def cells(
        self, place: Value, element: Element, offset: Sequence[Value | int] = HERE
    ) -> Pointer:
        """Return where the present lanes of an array are, or those at an offset from them."""
        code, pitches, (x, y, z) = self.code, self.arguments.pitches, offset

        def row() -> Pointer:
            start = (self._scratch + place).pointer(element.type())
            if place in self.single_rows:
                return start
            return start + (self._row + pitches[1] * y + pitches[2] * z)

        if isinstance(y, Value):
            return row() + self._at[0] + x
        if (key := (place, y, z)) not in self._rows:
            inside, code.builder = code.builder, self._row_builder
            self._rows[key], code.builder = row(), inside
        return self._rows[key] + self._at[0] + x

    def real(self) -> Number:
        """Return which of the present lanes are inside the box."""
        element = Element(8, "i")
        low, high = (
            Number.of((side[0] - self._at[0]).at_least(0).at_most(self.lanes)).to(element)
            for side in (self.arguments.lows, self.arguments.highs)
        )
        numbers = Number.counting(self.code, element, self.lanes)
        return (numbers >= low) & (numbers < high)

    @contextmanager
    def each_board(self) -> Iterator[Value]:
        axis = self._dimensions
        with self.code.loop(self.arguments.highs[axis]) as self._at[axis]:
            yield self._at[axis]

    def expressions(self, widths: Widths, lanes: int) -> Expressions:
        return Expressions(self.code, widths, lanes, self._given, self.real)

    @contextmanager
    def each_row(self, expressions: Expressions, margin: Sequence[int] = HERE) -> Iterator[None]:
        """Loop over a board's part of the box, and a margin. Steady nodes stay outside."""
        code, (lows, highs, pitches, *_) = self.code, self.arguments
        axes, dimensions = _first_axes(expressions.nodes), self._dimensions
        expressions.write(node for node in axes if axes[node] >= dimensions)
        expressions.narrow_steady_floats()
        expressions.tabulate(lambda node: axes[node] < dimensions)
        if any(node.op is Op.DRAW for node in axes):
            self._source = self._source_of_board()
        with ExitStack() as loops:
            for axis in reversed(range(1, dimensions)):
                low, high = lows[axis] - margin[axis], highs[axis] + margin[axis]
                self._at[axis] = loops.enter_context(code.loop(high, start=low))
                expressions.write(node for node in axes if axes[node] == axis)
            steps = (pitches[axis] * self._at[axis] for axis in range(1, dimensions + 1))
            self._row = sum(steps, code.constant(0))
            yield

    @contextmanager
    def each_vector(self, expressions: Expressions, margin: int = 0) -> Iterator[None]:
        """Loop along the present row."""
        code, self.lanes = self.code, expressions.lanes
        low, high = self.arguments.lows[0] - margin & -self.lanes, self.arguments.highs[0] + margin
        self._row_builder, self._rows, self._runs = ir.IRBuilder(code.builder.block), {}, {}
        with code.loop(high, start=low, step=self.lanes) as self._at[0]:
            self._row_builder.position_before(self._row_builder.block.terminator)
            yield

    def _coordinate(self, axis: int, step: int = 0) -> Number:
        listed = (self._scratch + self.arguments.coordinates[axis]).pointer()
        return Number.load(listed + self._at[axis] + step, LONG, 1 if axis else self.lanes)

    def _given(self, node: Node, arguments: Sequence[Number]) -> Number:
        job = self.job
        match node.op:
            case Op.READ:
                element = Element.of(node.data.field.dtype)
                place = self.arguments.arrays[node.data.number]
                return Number.load(
                    self.cells(place, element, node.data.offset), element, self.lanes
                )
            case Op.PARAMETER:
                board = of_block(job)[-AXES:][self._dimensions] + self._at[self._dimensions]
                row = job[Job.PARAMETERS].pointer() + board * job[Job.PARAMETER_STEP]
                return Number.load(row + self._parameters.index(node.data), DOUBLE)
            case Op.POSITION:
                return self._coordinate(*node.data)
            case Op.GENERATION:
                return Number.of(job[Job.GENERATION] + self.arguments.age)
            case Op.DRAW:
                return self._drawn(node, *arguments)
        assert self.window is not None
        return self.window(node)

    def _drawn(self, node: Node, index: Number, wanted: Number, *place: Number) -> Number:
        assert self._source is not None
        run = self._runs.get(node.args[2:]) or Run(place, self.lanes)
        if not node.loops:  # What a loop writes may not run.
            self._runs[node.args[2:]] = run
        self.flags.value |= wanted.any().choose(DREW, 0)
        return self._source.drawn(index, wanted.spread(self.lanes), run)

    def _source_of_board(self) -> Source:
        job, given = self.job, self.arguments
        key = job[Job.KEY], job[Job.KEY + 1], self._coordinate(3).value
        stream = given.stream + (job[Job.REPEAT] + given.repeat << REPEAT_SHIFT)
        generator = Generator.of_sweep(key, job[Job.GENERATION] + given.age, stream)
        return Source(self._scratch.pointer(), generator, self.draws_by_digit)


def _first_axes(nodes: Sequence[Node]) -> dict[Node, int]:
    """Return for each node the first axis along which it changes, or AXES if there is none."""
    axes: dict[Node, int] = {}
    for node in nodes:
        if node.op in (Op.READ, Op.DRAW, Op.WINDOW, Op.CARRIED):
            axes[node] = 0
        elif node.op is Op.POSITION:
            axes[node] = node.data[0]
        else:
            axes[node] = min((axes[each] for each in node.args), default=AXES)
    return axes
