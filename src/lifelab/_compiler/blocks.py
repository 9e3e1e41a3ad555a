"""The dense engine's kernel: advance one block of a packed board by many generations, in cache.

A block is loaded with a halo as deep as the number of generations, so it needs nothing from its
neighbours until it is stored again. Loading is also where the board's edges are wrapped, which
makes every width and height the same to the inner loop.

In the scratch space the block's rows are dealt into one band for each vector lane. A *column* is
64 cells wide and lies in consecutive vectors, one for each row of a band. So the cells beside a
vector's are always in the same lanes of another aligned vector.

A generation is computed in place: the new state of the cell at (x + 1, y + 1) is written at
(x, y), which no later cell reads. The picture drifts one cell up and left each generation, and
after the last the halo has drifted out and the result starts at the scratch space's corner.
Rubbish creeps in from the right and the bottom, two cells a generation, and never reaches it.
"""

from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from llvmlite import ir

from lifelab._compiler.circuit import Circuit, circuits
from lifelab._compiler.language import WORD, Code, Pointer, Value, Variable
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules import Rule

T = TypeVar("T", int, Value)

_UNROLL = 2  # Rows in one turn of the inner loop.
_PREFETCH_ROWS = 2


class Layout(NamedTuple, Generic[T]):
    """A board and its division into blocks. The kernel is given the address of these numbers."""

    width: T
    height: T
    wrap_x: T  # 1 to wrap, 0 for a dead edge
    wrap_y: T
    block_words: T
    block_rows: T


def scratch_words(layout: Layout[int], generations: int, planes: int, target: Target) -> int:
    """Return the size of the scratch space that the kernel needs."""
    columns, band = _extent(layout.block_words * 64, layout.block_rows, generations, target.lanes)
    return ((columns + 1) * _pitch(band) * planes + band + generations + 1) * target.lanes


def _extent(width: T, height: T, generations: T, lanes: int) -> tuple[T, T]:
    """Return the columns of a block with its halo, and the rows in each band."""
    turns = _ceil_divide(height + 2 * generations, lanes * _UNROLL)
    return _ceil_divide(width + 2 * generations, 64), turns * _UNROLL


def _pitch(band: T) -> T:
    """Return a column's rows: the band, two from the next, and one to dodge a power of two."""
    return band + 3


def _ceil_divide(number: T, divisor: "T | int") -> T:
    return (number + divisor - 1) // divisor


@lru_cache(maxsize=256)
def block_kernel(rule: Rule, target: Target, dead_edges: bool) -> Kernel:
    """Return kernel(source, result, scratch, layout, first, last, generations, phase, passes).

    It advances blocks `first` to `last - 1` of `source` into `result`. `phase` is the parity of
    the generation in `source`. Further passes swap the two boards, and so need all the blocks.
    """
    return Kernel(write_block_kernel(rule, target, dead_edges), target)


def write_block_kernel(rule: Rule, target: Target, dead_edges: bool) -> ir.Function:
    """Return the IR of `block_kernel`."""
    code = Code("advance_blocks", target, 9)
    front, back, scratch, numbers, first, last, generations, phase, passes = code.arguments
    layout = Layout(*(numbers.pointer()[field] for field in range(len(Layout._fields))))
    phases = circuits(rule, ternary=target.ternary)
    with code.loop(passes) as done, code.loop(last, start=first) as number:
        swapped = (done & 1).equals(1)
        block = _Block(code, layout, number, generations, scratch, rule._planes, dead_edges)
        block.load(swapped.choose(back, front).pointer())
        with code.loop(generations) as age:
            generation = phase + done * generations + age
            for index, circuit in enumerate(phases):
                with code.when((generation & len(phases) - 1).equals(index)):
                    block.step(circuit, age + 1)
        block.store(swapped.choose(front, back).pointer())
    return code.finish()


class _Block:
    """Writes the code that loads, steps and stores one block."""

    def __init__(
        self,
        code: Code,
        layout: Layout[Value],
        number: Value,
        halo: Value,
        scratch: Value,
        planes: int,
        dead_edges: bool,
    ) -> None:
        self.code, self.layout, self.halo = code, layout, halo
        self.planes, self.dead_edges, self.lanes = planes, dead_edges, code.target.lanes
        self.stride = _ceil_divide(layout.width, 64)
        across = _ceil_divide(self.stride, layout.block_words)
        self.x = number % across * layout.block_words * 64
        self.y = number // across * layout.block_rows
        self.width = (layout.width - self.x).at_most(layout.block_words * 64)
        self.height = (layout.height - self.y).at_most(layout.block_rows)
        self.columns, self.band = _extent(self.width, self.height, halo, self.lanes)
        self.scratch = scratch.pointer(code.vector)
        # Entry i is all ones in the lanes where row i of the band, as loaded, is on the board.
        self.rows_on_board = self._column(self.columns + 1)

    def _column(self, index: Value) -> Pointer:
        """Return a column of the scratch space. The planes of each row lie together."""
        return self.scratch + index * _pitch(self.band) * self.planes

    def _board_row(self, board: Pointer, plane: Value, y: Value) -> Pointer:
        return board + (plane * self.layout.height + y) * self.stride

    def load(self, board: Pointer) -> None:
        """Copy the block and its halo from the board."""
        code, height = self.code, self.layout.height
        tops = [self.y - self.halo + self.band * lane for lane in range(self.lanes)]
        if self.dead_edges:
            with code.loop(self.band + self.halo + 1) as row:
                ys = code.pack(tops) + row
                on_board = ((ys >= 0) & (ys < height)).choose(ys.like(-1), 0)
                self.rows_on_board[row] = on_board | (0 - self.layout.wrap_y)
        wrapped_tops = code.pack([_modulo(top, height) for top in tops])
        with code.loop(self.planes) as plane:
            sources = Variable(wrapped_tops)
            with code.loop(self.band) as row:
                ys = sources.value
                starts = [self._board_row(board, plane, ys.lane(i)) for i in range(self.lanes)]
                self._load_rows(starts, row, plane)
                sources.value = (ys + 1 < height).choose(ys + 1, 0)

    def _load_rows(self, starts: list[Pointer], row: Value, plane: Value) -> None:
        """Copy a row of the board into each lane, in pieces that end where a word or row does."""
        code, width = self.code, self.layout.width
        wraps = self.layout.wrap_x.equals(1)
        zero = code.constant(0, code.vector)
        position = Variable(wraps.choose(_modulo(self.x - self.halo, width), self.x - self.halo))
        held, held_index = Variable(zero), Variable(code.constant(-1))
        with code.loop(self.columns) as column:
            cells, filled = Variable(zero), Variable(code.constant(0))
            with code.repeat_while(lambda: filled.value < 64):
                x = (wraps & (position.value >= width)).choose(0, position.value)
                piece = Variable((64 - (x & 63)).at_most(64 - filled.value))
                with code.when((x >= 0) & (x < width)):
                    with code.when(held_index.value.differs(x >> 6)):
                        held_index.value = x >> 6
                        held.value = code.pack([start[x >> 6] for start in starts])
                    cells.value |= held.value >> (x & 63) << filled.value
                    piece.value = piece.value.at_most(width - x)
                position.value = x + piece.value
                filled.value += piece.value
            loaded = cells.value & self.rows_on_board[row] if self.dead_edges else cells.value
            self._column(column)[row * self.planes + plane] = loaded

    def step(self, circuit: Circuit, age: Value) -> None:
        """Advance by one generation, to `age` generations after loading."""
        code = self.code
        self._extend_bands(self.scratch)
        with code.loop(_ceil_divide(self.width + 2 * (self.halo - age), 64)) as index:
            column, east = self._column(index), self._column(index + 1)
            self._extend_bands(east)
            on_board = self._columns_on_board(self.x - self.halo + age + index * 64)
            above, _ = self._read(circuit, column, east)
            middle, cells = self._read(circuit, column + self.planes, east + self.planes)
            carried = [[Variable(value) for value in part] for part in (above, middle, cells)]
            with code.loop(self.band, step=_UNROLL) as first:
                above, middle, cells = ([variable.value for variable in part] for part in carried)
                for row in (first + offset for offset in range(_UNROLL)):
                    ahead = (row + 2) * self.planes
                    below, next_cells = self._read(circuit, column + ahead, east + ahead)
                    for plane, new in enumerate(
                        circuit.step(code.gate, (above, middle, below), cells)
                    ):
                        if self.dead_edges:
                            new = new & on_board & self.rows_on_board[row + age]
                        column[row * self.planes + plane] = new
                    above, middle, cells = middle, below, next_cells
                for variables, values in zip(carried, (above, middle, cells), strict=True):
                    for variable, value in zip(variables, values, strict=True):
                        variable.value = value

    def _extend_bands(self, column: Pointer) -> None:
        """Put under each band the first two rows of the next."""
        next_lane = [(lane + 1) % self.lanes for lane in range(self.lanes)]
        for index in range(2 * self.planes):
            column[self.band * self.planes + index] = column[index].shuffle(next_lane)

    def _read(self, circuit: Circuit, here: Pointer, east: Pointer) -> tuple[list[Value], ...]:
        """Return a circuit's row, and the planes, of the cells one place to the right of `here`."""
        planes = [(here[plane], east[plane]) for plane in range(self.planes)]
        near, far = (circuit.marks(self.code.gate, side) for side in zip(*planes, strict=True))
        centre, right = (
            [low.funnel(high, by) for low, high in zip(near, far, strict=True)] for by in (1, 2)
        )
        row = circuit.row(self.code.gate, near, centre, right)
        return row, [low.funnel(high, 1) for low, high in planes]

    def _columns_on_board(self, x: Value) -> Value:
        """Return a vector with the bits set of those cells, from `x` on, that are on the board."""
        inside = _low_bits(self.layout.width - x) & ~_low_bits(0 - x)
        return self.code.constant(0, self.code.vector).like(inside | (0 - self.layout.wrap_x))

    def store(self, board: Pointer) -> None:
        """Copy the block, now at the scratch space's corner, to the board."""
        code = self.code
        words = _ceil_divide(self.width, 64)
        with code.loop(self.planes) as plane, code.loop(self.band) as row:
            with code.loop(self.height, start=row, step=self.band) as y:
                target = self._board_row(board, plane, self.y + y) + (self.x >> 6)
                lane = (row * self.planes + plane) * self.lanes + y // self.band
                with code.loop(words) as column:
                    target[column] = self._column(column).of(WORD)[lane]
                target[words - 1] &= _low_bits(self.width - (words - 1) * 64)


def _low_bits(count: Value) -> Value:
    """Return a word with its lowest `count` bits set, for any count."""
    return (count >= 64).choose(-1, (count.like(1) << count.at_least(0).at_most(63)) - 1)


def _modulo(number: Value, modulus: Value) -> Value:
    remainder = number % modulus
    return (remainder < 0).choose(remainder + modulus, remainder)
