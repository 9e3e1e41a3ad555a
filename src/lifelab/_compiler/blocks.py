"""The dense engine's kernel: advance one block of a packed board by many generations, in cache.

A block is loaded with a halo as deep as the number of generations, so it needs nothing from its
neighbours until it is stored again. Loading is also where the board's edges are wrapped, which
makes every width and height the same to the inner loop.

In the scratch space the block's rows are dealt into one *band* for each vector lane, and its words
are woven into groups (see `weave`). A *column* is one word wide and lies in consecutive vectors,
one for each row of a band. So the cells round a vector's are in the same lanes of other vectors.

A generation is computed in place: the new state of the cell at (x + 1, y + 1) is written at
(x, y), which no later cell reads. The picture drifts one cell up and left each generation, and
after the last the halo has drifted out and the result starts at the scratch space's corner.

The scratch space is itself a torus. Rubbish creeps in from its seams, on the right and at the
bottom, two cells a generation, and never reaches the result. Along an axis where it holds whole
turns of a wrapped board, the seam is a true one and no halo is needed.
"""

from functools import lru_cache
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from llvmlite import ir

from lifelab._compiler.circuit import Circuit, circuits
from lifelab._compiler.language import WORD, Code, Pointer, Value, Variable
from lifelab._compiler.targets import Kernel, Target
from lifelab._compiler.weave import extended, next_strand, woven
from lifelab._rules import Rule

T = TypeVar("T", int, Value)

_LARGEST_WOVEN = 13  # Gates. Beyond this shifts hardly count, and registers run short.
_LINE = 8  # Words in a cache line.
_ROWS_AHEAD = 2  # How far ahead the board is prefetched.


class Layout(NamedTuple, Generic[T]):
    """A board and its division into blocks. The kernel is given the address of these numbers."""

    width: T
    height: T
    wrap_x: T  # 1 to wrap, 0 for a dead edge
    wrap_y: T
    block_words: T
    block_rows: T
    halo_x: T  # 1 if the blocks need a halo along this axis, else 0
    halo_y: T


class Shape(NamedTuple):
    """How one kernel lays cells out in its scratch space."""

    planes: int
    strands: int
    lanes: int

    @classmethod
    def choices(cls, rule: Rule, target: Target) -> list["Shape"]:
        """Return the shapes worth having: plain, for narrow boards, and woven if that pays."""
        size = max(circuit.size() for circuit in circuits(rule, ternary=target.ternary))
        weaves = rule._planes == 1 and size <= _LARGEST_WOVEN
        strands = [1, target.registers // 8] if weaves else [1]
        return [cls(rule._planes, count, target.lanes) for count in strands]

    def extent(self, layout: Layout[T], width: T, height: T, generations: T) -> tuple[T, T]:
        """Return the groups across a block with its halo, and the rows in each band."""
        return (
            _ceil_divide(width + 2 * generations * layout.halo_x, 64 * self.strands),
            _ceil_divide(height + 2 * generations * layout.halo_y, self.lanes),
        )

    def pitch(self, band: T) -> T:
        """Return a column's vectors: a band and two rows of the next, but never a power of two."""
        return (band + 2) * self.planes | 1

    def scratch_words(self, layout: Layout[int], generations: int) -> int:
        """Return the size of the scratch space for passes of up to so many generations."""
        groups, band = self.extent(layout, layout.block_words * 64, layout.block_rows, generations)
        return ((groups + 1) * self.strands * self.pitch(band) + band + generations) * self.lanes


@lru_cache(maxsize=256)
def block_kernel(rule: Rule, target: Target, shape: Shape, dead_edges: bool) -> Kernel:
    """Return kernel(source, result, scratch, layout, block, generations, phase, passes).

    It advances one block of `source` into `result`. `phase` is the parity of the generation in
    `source`. Further passes swap the two boards, and so are only for a board of one block.
    """
    return Kernel(write_block_kernel(rule, target, shape, dead_edges), target)


def write_block_kernel(rule: Rule, target: Target, shape: Shape, dead_edges: bool) -> ir.Function:
    """Return the IR of `block_kernel`."""
    code = Code("advance_block", target, 8)
    front, back, scratch, numbers, number, generations, phase, passes = code.arguments
    layout = Layout(*(numbers.pointer()[field] for field in range(len(Layout._fields))))
    phases = circuits(rule, ternary=target.ternary)
    block = _Block(shape, layout, number, generations, scratch, dead_edges)
    with code.loop(passes) as done:
        swapped = (done & 1).equals(1)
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
        shape: Shape,
        layout: Layout[Value],
        number: Value,
        halo: Value,
        scratch: Value,
        dead_edges: bool,
    ) -> None:
        self.code, self.layout, self.halo, self.dead_edges = number.code, layout, halo, dead_edges
        self.planes, self.strands, self.lanes = shape
        self.stride = _ceil_divide(layout.width, 64)
        across = _ceil_divide(self.stride, layout.block_words)
        self.x = number % across * layout.block_words * 64
        self.y = number // across * layout.block_rows
        self.width = (layout.width - self.x).at_most(layout.block_words * 64)
        self.height = (layout.height - self.y).at_most(layout.block_rows)
        self.groups, self.band = shape.extent(layout, self.width, self.height, halo)
        self.scratch, self.pitch = scratch.pointer(self.code.vector), shape.pitch(self.band)
        # Entry i is all ones in the lanes where row i of a band, as loaded, is on the board.
        self.rows_on_board = self._column(self.groups + 1, 0)

    def _column(self, group: Value, word: Value | int) -> Pointer:
        """Return a column of the scratch space. The planes of each row lie together."""
        return self.scratch + (group * self.strands + word) * self.pitch

    def _group(self, group: Value) -> list[Pointer]:
        return [self._column(group, word) for word in range(self.strands)]

    def _board_row(self, board: Pointer, plane: Value, y: Value) -> Pointer:
        return board + (plane * self.layout.height + y) * self.stride

    def load(self, board: Pointer) -> None:
        """Copy the block and its halo from the board."""
        code, height = self.code, self.layout.height
        tops = [self.y - self.halo + self.band * lane for lane in range(self.lanes)]
        if self.dead_edges:
            with code.loop(self.band + self.halo) as row:
                ys = code.pack(tops) + row
                on_board = ((ys >= 0) & (ys < height)).choose(ys.like(-1), 0)
                self.rows_on_board[row] = on_board | (0 - self.layout.wrap_y)
        wrapped_tops = code.pack([_modulo(top, height) for top in tops])
        with code.loop(self.planes) as plane:
            sources = Variable(wrapped_tops)
            with code.loop(self.band) as row:
                ys = sources.value
                starts = [self._board_row(board, plane, ys.lane(i)) for i in range(self.lanes)]
                reader = _RowReader(starts, self.x - self.halo, self.layout)
                with code.loop(self.strands) as strand, code.loop(self.groups) as group:
                    cells = reader.read()
                    cells = cells & self.rows_on_board[row] if self.dead_edges else cells
                    self._column(group, strand)[row * self.planes + plane] = cells
                sources.value = (ys + 1 < height).choose(ys + 1, 0)
        self._weave()

    def _weave(self) -> None:
        """Weave every group, or undo that."""
        code = self.code
        with code.loop(self.groups) as group, code.loop(self.band * self.planes) as index:
            columns = self._group(group)
            for column, word in zip(columns, woven([c[index] for c in columns]), strict=True):
                column[index] = word

    def step(self, circuit: Circuit, age: Value) -> None:
        """Advance by one generation, to `age` generations after loading."""
        code = self.code
        first = self._group(code.constant(0))
        self._extend_bands(first)
        with code.loop(self.band * self.planes) as index:
            for source, copy in zip(first[:2], self._group(self.groups), strict=False):
                copy[index] = next_strand(source[index], self.strands)
        with code.loop(self.groups) as group:
            self._extend_bands(self._group(group + 1))
            self._step_group(circuit, group, age)

    def _extend_bands(self, columns: list[Pointer]) -> None:
        """Put under each band the first two rows of the next."""
        next_lane = [(lane + 1) % self.lanes for lane in range(self.lanes)]
        for column in columns:
            for index in range(2 * self.planes):
                column[self.band * self.planes + index] = column[index].shuffle(next_lane)

    def _step_group(self, circuit: Circuit, group: Value, age: Value) -> None:
        """Walk down a group's columns, carrying the last two rows in registers."""
        code, columns = self.code, self._group(group)
        on_board = self._columns_on_board(self.x - self.halo + age + group * 64)
        carried = [
            [[Variable(value) for value in word] for word in self._read(circuit, group, row)]
            for row in (0, 1)
        ]
        with code.loop(self.band) as row:
            above, middle = ([[v.value for v in word] for word in words] for words in carried)
            below = self._read(circuit, group, row + 2)
            for column, mask, *words in zip(columns, on_board, above, middle, below, strict=True):
                rows, cells = [word[self.planes :] for word in words], words[1][: self.planes]
                for plane, new in enumerate(circuit.step(code.gate, rows, cells)):
                    new = new & mask & self.rows_on_board[row + age] if self.dead_edges else new
                    column[row * self.planes + plane] = new
            shifted_up = chain(*middle, *below)
            for variable, value in zip(chain(*chain(*carried)), shifted_up, strict=True):
                variable.value = value

    def _read(self, circuit: Circuit, group: Value, row: Value | int) -> list[list[Value]]:
        """For each word of a group, return the planes and then the row, one cell to its east."""
        gate, first = self.code.gate, row * self.planes
        here, east = (
            [[column[first + plane] for plane in range(self.planes)] for column in self._group(g)]
            for g in (group, group + 1)
        )
        cells = _extended_each(here, east)
        marks = _extended_each(*([circuit.marks(gate, w) for w in words] for words in (here, east)))
        return [
            [*cells[word + 1], *circuit.row(gate, *marks[word : word + 3])]
            for word in range(self.strands)
        ]

    def _columns_on_board(self, x: Value) -> list[Value]:
        """Return which cells of a group are on the board, given where its first strand is."""
        starts = [x + self.groups * 64 * strand for strand in range(self.strands)]
        inside = [_low_bits(self.layout.width - x) & ~_low_bits(0 - x) for x in starts]
        zero = self.code.constant(0, self.code.vector)
        return woven([zero.like(bits | (0 - self.layout.wrap_x)) for bits in inside])

    def store(self, board: Pointer) -> None:
        """Copy the block, now at the scratch space's corner, to the board."""
        code, words = self.code, _ceil_divide(self.width, 64)
        self._weave()
        with (
            code.loop(self.planes) as plane,
            code.loop(self.band) as row,
            code.loop(self.height, start=row, step=self.band) as y,
        ):
            target = self._board_row(board, plane, self.y + y) + (self.x >> 6)
            with code.loop(words, step=_LINE) as word:
                (target + word + self.stride * _ROWS_AHEAD).prefetch()
            lane = (row * self.planes + plane) * self.lanes + y // self.band
            with code.loop(self.strands) as strand:
                first = strand * self.groups
                with code.loop((words - first).at_most(self.groups)) as group:
                    target[first + group] = self._column(group, strand).of(WORD)[lane]
            target[words - 1] &= _low_bits(self.width - (words - 1) * 64)


class _RowReader:
    """Writes code that reads a row of the board into each lane, 64 cells at a time, from any x."""

    def __init__(self, rows: list[Pointer], x: Value, layout: Layout[Value]) -> None:
        self.code, self.rows, self.width = x.code, rows, layout.width
        self.wraps = layout.wrap_x.equals(1)
        self.x = Variable(self.wraps.choose(_modulo(x, layout.width), x))
        self.held = Variable(self.code.constant(0, self.code.vector))
        self.held_index = Variable(self.code.constant(-1))

    def read(self) -> Value:
        """Return the next 64 cells, gathered in pieces that end where a word or the row does."""
        code, width = self.code, self.width
        cells, filled = Variable(code.constant(0, code.vector)), Variable(code.constant(0))
        with code.repeat_while(lambda: filled.value < 64):
            x = (self.wraps & (self.x.value >= width)).choose(0, self.x.value)
            piece = Variable((64 - (x & 63)).at_most(64 - filled.value))
            with code.when((x >= 0) & (x < width)):
                with code.when(self.held_index.value.differs(x >> 6)):
                    self._hold(x >> 6)
                cells.value |= self.held.value >> (x & 63) << filled.value
                piece.value = piece.value.at_most(width - x)
            self.x.value = x + piece.value
            filled.value += piece.value
        return cells.value

    def _hold(self, index: Value) -> None:
        self.held_index.value = index
        self.held.value = self.code.pack([row[index] for row in self.rows])
        with self.code.when((index & _LINE - 1).equals(0)):
            for row in self.rows:
                (row + index + _ceil_divide(self.width, 64) * _ROWS_AHEAD).prefetch()


def _extended_each(
    group: list[list[Value]], following: list[list[Value]]
) -> list[tuple[Value, ...]]:
    """Extend a group whose words each have several planes, or several marks."""
    planes = map(extended, zip(*group, strict=True), zip(*following, strict=True))
    return list(zip(*planes, strict=True))


def _low_bits(count: Value) -> Value:
    """Return a word with its lowest `count` bits set, for any count."""
    return (count >= 64).choose(-1, (count.like(1) << count.at_least(0).at_most(63)) - 1)


def _ceil_divide(number: T, divisor: "T | int") -> T:
    return (number + divisor - 1) // divisor


def _modulo(number: Value, modulus: Value) -> Value:
    remainder = number % modulus
    return (remainder < 0).choose(remainder + modulus, remainder)
