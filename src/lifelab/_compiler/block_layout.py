"""How a block of a packed board lies in the dense kernel's scratch space, and how it gets there.

A block is loaded with a halo as deep as the number of generations, so it needs nothing from its
neighbours until it is stored again. Loading is also where the board's edges are wrapped, which
makes every width and height the same to the inner loop.

The block's rows are dealt into one *band* for each vector lane, and its words into groups (see
`interleave`). A *column* is one word wide and lies in consecutive vectors, one for each row of a
band. So the cells round a vector's are in the same lanes of other vectors. With four lanes and
bands of 100 rows, a column holds these rows:

    vector 0        0  100  200  300
    vector 1        1  101  201  301
    ...
    vector 99      99  199  299  399
    two spare     the first two rows of each next band

The groups are followed by WAVE spare ones, the *seams*, for copies of the first.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

from lifelab._compiler.circuit import circuits
from lifelab._compiler.interleave import interleaved
from lifelab._compiler.language import Pointer, Value, Variable, transposed
from lifelab._compiler.rows import ROWS_AHEAD, RowReader, ceil_divide, low_bits
from lifelab._compiler.targets import Target
from lifelab._rules import Automaton

T = TypeVar("T", int, Value)

WAVE = 3  # Generations that cross a block together.
_MOST_INTERLEAVED = 13  # Gates. Beyond this shifts hardly count, and registers run short.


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


class Arrangement(NamedTuple):
    """How one kernel lays cells out in its scratch space."""

    planes: int
    strands: int
    lanes: int

    @classmethod
    def choices(cls, automaton: Automaton, target: Target) -> list["Arrangement"]:
        """Return those worth having: plain for narrow boards, and interleaved."""
        size = max(circuit.size() for circuit in circuits(automaton, ternary=target.ternary))
        pays = automaton.planes == 1 and size <= _MOST_INTERLEAVED
        strands = [1, target.registers // 8] if pays else [1]
        return [cls(automaton.planes, count, target.lanes) for count in strands]

    def extent(self, layout: Layout[T], width: T, height: T, generations: T) -> tuple[T, T]:
        """Return the groups across a block with its halo, and the rows in each band."""
        return (
            ceil_divide(width + 2 * generations * layout.halo_x, 64 * self.strands),
            ceil_divide(height + 2 * generations * layout.halo_y, self.lanes),
        )

    def pitch(self, band: T) -> T:
        """Return a column's vectors: a band and two rows of the next, but never a power of two."""
        return (band + 2) * self.planes | 1

    def scratch_words(self, layout: Layout[int], generations: int) -> int:
        """Return the size of the scratch space for passes of up to so many generations."""
        groups, band = self.extent(layout, layout.block_words * 64, layout.block_rows, generations)
        columns, row_masks = (groups + WAVE) * self.strands, band + generations + 1
        return (columns * self.pitch(band) + row_masks) * self.lanes


class Block:
    """Writes the code that loads and stores one block, and tells where its columns are."""

    def __init__(
        self,
        arrangement: Arrangement,
        layout: Layout[Value],
        number: Value,
        halo: Value,
        scratch: Value,
        dead_edges: bool,
    ) -> None:
        self.code, self.layout, self.halo, self.dead_edges = number.code, layout, halo, dead_edges
        self.planes, self.strands, self.lanes = arrangement
        self.stride = ceil_divide(layout.width, 64)
        self.rows = RowReader(layout.width, self.stride, layout.wrap_x)
        across = ceil_divide(self.stride, layout.block_words)
        self.x = number % across * layout.block_words * 64
        self.y = number // across * layout.block_rows
        self.left = self.x - halo
        self.width = (layout.width - self.x).at_most(layout.block_words * 64)
        self.height = (layout.height - self.y).at_most(layout.block_rows)
        self.groups, self.band = arrangement.extent(layout, self.width, self.height, halo)
        self.scratch, self.pitch = scratch.pointer(self.code.vector), arrangement.pitch(self.band)
        # Entry i is all ones in the lanes where row i of a band, as loaded, is on the board.
        self.rows_on_board = self._column(self.groups + WAVE, 0)

    def _column(self, group: Value, word: Value | int) -> Pointer:
        """Return a column of the scratch space. The planes of each row lie together."""
        return self.scratch + (group * self.strands + word) * self.pitch

    def columns(self, group: Value) -> list[Pointer]:
        """Return a group's columns, one for each strand."""
        return [self._column(group, word) for word in range(self.strands)]

    def _board_row(self, board: Pointer, plane: Value, y: Value) -> Pointer:
        return board + (plane * self.layout.height + y) * self.stride

    @contextmanager
    def _along_row(self, words: Value) -> Iterator[tuple[Value, list[Pointer]]]:
        """Loop over a row's words, a vector at a time: give the first's number, and their columns.

        Words past the last strand get a column of the seam, which is written afresh.
        """
        seam, place = self.groups * self.strands, Variable(self.code.constant(0))
        with self.code.loop(words, step=self.lanes) as first:
            columns = []
            for lane in range(self.lanes):
                column = (first + lane < seam).choose(place.value, seam)
                columns.append(self.scratch + column * self.pitch)
                after = place.value + self.strands
                place.value = (after < seam).choose(after, after - seam + 1)
            yield first, columns

    def load(self, board: Pointer) -> None:
        """Copy the block and its halo from the board."""
        code, height = self.code, self.layout.height
        tops = [self.y - self.halo + self.band * lane for lane in range(self.lanes)]
        if self.dead_edges:
            with code.loop(self.band + self.halo) as row:
                ys = code.pack(tops) + row
                on_board = ((ys >= 0) & (ys < height)).choose(ys.like(-1), 0)
                self.rows_on_board[row] = on_board | (0 - self.layout.wrap_y)
        wrapped_tops = code.pack([top.modulo(height) for top in tops])
        with code.loop(self.planes) as plane:
            sources = Variable(wrapped_tops)
            with code.loop(self.band) as row:
                ys = sources.value
                starts = [self._board_row(board, plane, ys.lane(i)) for i in range(self.lanes)]
                with self._along_row(self.groups * self.strands) as (first, columns):
                    wanted = self.groups * self.strands - first
                    words = transposed(self.rows.fetch(starts, self.left + first * 64, wanted))
                    for column, cells in zip(columns, words, strict=True):
                        kept = cells & self.rows_on_board[row] if self.dead_edges else cells
                        column[row * self.planes + plane] = kept
                sources.value = (ys + 1 < height).choose(ys + 1, 0)
        self._interleave()

    def _interleave(self) -> None:
        """Interleave every group, or undo that."""
        code = self.code
        with code.loop(self.groups) as group, code.loop(self.band * self.planes) as index:
            columns = self.columns(group)
            for column, word in zip(columns, interleaved([c[index] for c in columns]), strict=True):
                column[index] = word

    def store(self, board: Pointer) -> None:
        """Copy the block, now at the scratch space's corner, to the board."""
        code, words = self.code, ceil_divide(self.width, 64)
        self._interleave()
        with (
            code.loop(self.planes) as plane,
            code.loop(self.band) as row,
            self._along_row(words) as (first, columns),
        ):
            vectors = transposed([column[row * self.planes + plane] for column in columns])
            numbers = code.lane_numbers() + first
            inside = low_bits(numbers.like(self.width) - numbers * 64)
            for lane, cells in enumerate(vectors):
                y = row + self.band * lane
                with code.when(y < self.height):
                    target = self._board_row(board, plane, self.y + y) + (self.x >> 6) + first
                    target.store_where(numbers < words, cells & inside)
                    (target + self.stride * ROWS_AHEAD).prefetch()
