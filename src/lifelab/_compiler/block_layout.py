"""How a block of a packed board lies in the dense kernel's scratch space, and how it gets there.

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

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from lifelab._compiler.circuit import circuits
from lifelab._compiler.geometry import Layout, Region, Variant
from lifelab._compiler.interleave import interleaved
from lifelab._compiler.language import Pointer, Value, Variable, transposed
from lifelab._compiler.rows import ROWS_AHEAD, ceil_divide, low_bits
from lifelab._compiler.targets import Target
from lifelab._rules import Automaton

T = TypeVar("T", int, Value)

WAVE = 3  # Generations that cross a block together.
_MOST_INTERLEAVED = 13  # Gates. Beyond this shifts hardly count, and registers run short.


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


class Block(Region):
    """Writes the code that loads and stores one block, and tells where its columns are."""

    def __init__(
        self,
        arrangement: Arrangement,
        layout: Layout[Value],
        number: Value,
        halo: Value,
        scratch: Value,
        variant: Variant,
    ) -> None:
        super().__init__(layout, variant, number)
        self.planes, self.strands, self.lanes = arrangement
        self.halo, self.left, (self.width, self.height, _) = halo, self.corner[0] - halo, self.size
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

    def across(self, x: Value, cells_from: Callable[[Value], Value]) -> list[Value]:
        """Return a mask of a group's cells, given its first x, and the mask of 64 from any x."""
        zero = self.code.constant(0, self.code.vector)
        starts = (x + self.groups * 64 * strand for strand in range(self.strands))
        return interleaved([zero.like(cells_from(start)) for start in starts])

    def own_cells(self, group: Value, age: Value) -> tuple[list[Value], Value, Value]:
        """Return a mask of the block's own cells in a group, and each band's first row and count.

        With no halo, any whole turn of the board will do.
        """
        left, top = ((self.halo - age) * each for each in (self.layout.halo_x, self.layout.halo_y))
        masks = self.across(
            group * 64 - left, lambda x: low_bits(self.width - x) & ~low_bits(0 - x)
        )
        tops = self.code.lane_numbers() * self.band
        first = (tops.like(top) - tops).at_least(0)
        stop = (tops.like(top + self.height) - tops).at_most(self.band)
        return masks, first, (stop - first).at_least(0)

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
        code, height, turn = self.code, self.layout.height, self.turn(1)
        tops = [self.corner[1] - self.halo + self.band * lane for lane in range(self.lanes)]
        if self.variant.masked:
            with code.loop(self.band + self.halo) as row:
                ys = code.pack(tops) + row
                on_board = ((ys >= 0) & (ys < height)).choose(ys.like(-1), 0)
                self.rows_on_board[row] = on_board | (0 - self.layout.open_y)
        wrapped_tops = code.pack([top.modulo(turn) for top in tops])
        with code.loop(self.planes) as plane:
            sources = Variable(wrapped_tops)
            with code.loop(self.band) as row:
                ys = self.folded(1, sources.value)
                starts = [self.board_row(board, plane, ys.lane(i), 0) for i in range(self.lanes)]
                with self._along_row(self.groups * self.strands) as (first, columns):
                    wanted = self.groups * self.strands - first
                    words = transposed(self.rows.fetch(starts, self.left + first * 64, wanted))
                    for column, cells in zip(columns, words, strict=True):
                        kept = cells & self.rows_on_board[row] if self.variant.masked else cells
                        column[row * self.planes + plane] = kept
                sources.value = (sources.value + 1 < turn).choose(sources.value + 1, 0)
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
            wanted, inside = self.own_lanes(first)
            for lane, cells in enumerate(vectors):
                y = row + self.band * lane
                with code.when(y < self.height):
                    target = self.own_words(board, plane, y, 0) + first
                    target.store_where(wanted, cells & inside)
                    (target + self.rows.stride * ROWS_AHEAD).prefetch()
