"""The loops over a box of cells in a block, which sweeps and tallies share.

In a block, each field is one flat array. All have the same pitches, with rows that start on a
whole vector. The loops take whole vectors, so the first and last of a row hold other cells too.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from llvmlite import ir

from lifelab._compiler.lanes.draws import drawn
from lifelab._compiler.lanes.expressions import Expressions
from lifelab._compiler.lanes.numbers import DOUBLE, LONG, Element, Number
from lifelab._compiler.lanes.script import AXES, DREW, Job, of_block
from lifelab._compiler.lanes.widths import Widths
from lifelab._compiler.language import Code, Pointer, Value, Variable
from lifelab._compiler.targets import Target
from lifelab._rules.graph.nodes import HERE, Node, Op

T = TypeVar("T", int, Value)

REPEAT_SHIFT = 32  # Of the pass of until_stable, in the last word of the generator's counter.


class Arguments(NamedTuple, Generic[T]):
    """Where a routine is to work. Places are bytes into the scratch space."""

    lows: Sequence[T]  # the box, along each axis
    highs: Sequence[T]
    pitches: Sequence[T]  # items from a cell to the next, along each axis
    coordinates: Sequence[T]  # the place of each axis's list of them
    age: T  # generations since the pass began
    repeat: T  # or passes of until_stable
    stream: T  # the phase's part of the generator's counter
    marks: T  # a sweep's place for a byte at each cell that faults, or 0; a tally's first total
    arrays: Sequence[T]  # the place of each


def words_of(arguments: Arguments[int]) -> list[int]:
    """Return a routine's arguments as a script lists them."""
    return [*chain(*arguments[:4]), *arguments[4:8], *arguments.arrays]


class Frame:
    """A routine that is being written. Its rule has some dimensions and float parameters."""

    def __init__(
        self, name: str, target: Target, arrays: int, dimensions: int, parameters: Sequence[str]
    ) -> None:
        self.code = code = Code(name, target, 2)
        words, self.job = (each.pointer() for each in code.arguments)
        lists = [[words[AXES * row + axis] for axis in range(AXES)] for row in range(4)]
        rest = [words[4 * AXES + place] for place in range(4 + arrays)]
        self.arguments: Arguments[Value] = Arguments(*lists, *rest[:4], rest[4:])  # type: ignore[arg-type,call-arg]
        self.dimensions, self._parameters = dimensions, parameters
        self._scratch = self.job[Job.SCRATCH]
        self.flags = Variable(code.constant(0))
        self._at = list(self.arguments.lows)  # The present cell, along each axis.
        self._row = code.constant(0)
        self._row_builder = code.builder  # It writes just before the loop along the present row.
        self._rows: dict[tuple[object, ...], Pointer] = {}
        self.lanes = 1
        self.window: Callable[[Node], Number] | None = None

    def distance(self, offset: Sequence[Value | int]) -> Value:
        """Return the items from a cell to the one at an offset."""
        pitches = self.arguments.pitches
        return pitches[2] * offset[2] + pitches[1] * offset[1] + offset[0]

    def cells(
        self, place: Value, element: Element, offset: Sequence[Value | int] = HERE
    ) -> Pointer:
        """Return where the present lanes of an array are, or those at an offset from them."""
        code, (x, y, z) = self.code, offset

        def row() -> Pointer:
            start = (self._scratch + place).pointer(element.type())
            return start + (self._row + self.distance((0, y, z)))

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
        axis = self.dimensions
        with self.code.loop(self.arguments.highs[axis]) as self._at[axis]:
            yield self._at[axis]

    @contextmanager
    def each_vector(
        self,
        widths: Widths,
        lanes: int,
        margin: Sequence[int] = HERE,
    ) -> Iterator[Expressions]:
        """Loop over a board's part of the box, and a margin. Steady nodes stay outside."""
        code, (lows, highs, pitches, *_) = self.code, self.arguments
        self.lanes = lanes
        expressions = Expressions(code, widths, lanes, self._given, self.real)
        axes = _first_axes(widths.nodes)
        expressions.write(node for node in widths.nodes if axes[node] >= self.dimensions)
        expressions.narrow_steady_floats()
        expressions.tabulate(lambda node: axes[node] < self.dimensions)
        with ExitStack() as loops:
            for axis in reversed(range(1, self.dimensions)):
                low, high = lows[axis] - margin[axis], highs[axis] + margin[axis]
                self._at[axis] = loops.enter_context(code.loop(high, start=low))
                expressions.write(node for node in widths.nodes if axes[node] == axis)
            steps = (pitches[axis] * self._at[axis] for axis in range(1, self.dimensions + 1))
            self._row = sum(steps, code.constant(0))
            low, high = (lows[0] - margin[0]) & -lanes, highs[0] + margin[0]
            self._row_builder, self._rows = ir.IRBuilder(code.builder.block), {}
            self._at[0] = loops.enter_context(code.loop(high, start=low, step=lanes))
            self._row_builder.position_before(self._row_builder.block.terminator)
            yield expressions

    def _coordinate(self, axis: int, step: int = 0) -> Number:
        listed = (self._scratch + self.arguments.coordinates[axis]).pointer()
        return Number.load(listed + self._at[axis] + step, LONG, 1 if axis else self.lanes)

    def _given(self, node: Node, arguments: Sequence[Number]) -> Number:
        job, given = self.job, self.arguments
        match node.op:
            case Op.READ:
                element = Element.of(node.data.field.dtype)
                place = self.cells(given.arrays[node.data.number], element, node.data.offset)
                return Number.load(place, element, self.lanes)
            case Op.PARAMETER:
                board = of_block(job)[-AXES:][self.dimensions] + self._at[self.dimensions]
                row = job[Job.PARAMETERS].pointer() + board * job[Job.PARAMETER_STEP]
                return Number.load(row + self._parameters.index(node.data), DOUBLE)
            case Op.POSITION:
                return self._coordinate(*node.data)
            case Op.GENERATION:
                return Number.of(job[Job.GENERATION] + given.age)
            case Op.DRAW:
                wanted = arguments[1].spread(self.lanes)
                with self.code.when(wanted.any()):
                    self.flags.value |= DREW
                stream = given.stream + (job[Job.REPEAT] + given.repeat << REPEAT_SHIFT)
                board, generation = self._coordinate(3).value, job[Job.GENERATION] + given.age
                kept = self._scratch.pointer()
                return drawn(kept, job + Job.KEY, board, generation, stream, arguments, self.lanes)
        assert self.window is not None
        return self.window(node)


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
