"""Where the cells of a flat block are, for a rule that asks: their parities and their draws.

Each word of the block gets its place in further flat arrays. They follow the rows of the last
sweep, which is the only one that may draw. An earlier sweep lies a known distance back, so its
parities are the same or the opposite.
"""

from collections.abc import Iterator
from functools import reduce
from operator import add, mul
from typing import Generic, NamedTuple, TypeVar

from lifelab._compiler.generator import Generator
from lifelab._compiler.geometry import Region
from lifelab._compiler.language import Pointer, Value, Variable
from lifelab._rules.chance import BLOCKS, DRAW_SHIFT, PHASE_SHIFT
from lifelab._rules.diagram import Parity

T = TypeVar("T", int, Value)

_ODD_BITS = 0xAAAA_AAAA_AAAA_AAAA


class PlaceTables(NamedTuple, Generic[T]):
    """The addresses and the key of one board. A kernel finds these after its layout."""

    columns: T  # the number of each word of a row, and a vector more
    rows: T  # the number of each row
    before: T  # for each word, the x of the cell on the left of its first
    first_rows: T  # [generation % 2, row]: the number of the first row of its Margolus blocks
    bounds: T  # the digits of the numbers that draws are compared with
    answers: T  # room for the comparisons that one colour of a checkerboard leaves for the other
    repeat: T  # what the pass of an until_stable adds to a stream
    key_0: T
    key_1: T
    board: T


class Placing(NamedTuple):
    """What some sweeps ask about the places of their cells."""

    parities: tuple[Parity, ...]
    draws: bool
    blocks: int  # If the one sweep is of Margolus blocks, their dimensions.

    @property
    def by_row(self) -> list[Parity]:
        return [test for test in self.parities if any(test.axes[1:])]

    @property
    def arrays(self) -> int:
        return len(self.by_row) + self.draws * (3 if self.blocks else 2)


class Places:
    """Writes the code that fills the arrays of places, and reads them."""

    def __init__(
        self, placing: Placing, region: Region, numbers: Pointer, arrays: Iterator[Pointer]
    ) -> None:
        self._placing, self._region, self._code = placing, region, region.code
        self.tables = PlaceTables(*(numbers[field] for field in range(len(PlaceTables._fields))))
        self._parities = {test: next(arrays) for test in placing.by_row}
        # Each word's column, its row, and for Margolus blocks the x before it.
        self._counters = [next(arrays) for _ in range(placing.arrays - len(self._parities))]
        self._flips: dict[Parity, Value] = {}

    def load_row(self, start: Value, words: Value, y: Value, z: Value, generation: Value) -> None:
        """Fill in one row of the flat block, which may lie past the block's own."""
        code, region, tables = self._code, self._region, self.tables
        own_y, own_z = y.at_most(region.size[1] - 1), z.at_most(region.size[2] - 1)
        (left, top, front), (_, height, layers) = region.corner, region.sides
        index = (front + own_z) * height + top + own_y
        row = tables.rows.pointer()[index]
        odd_y, odd_z = row + y - own_y, (row >> 32) + z - own_z
        if self._placing.blocks and self._counters:
            row = tables.first_rows.pointer()[(generation & 1) * height * layers + index]
        parities = {
            array: 0 - (odd_y & test.axes[1] ^ odd_z & test.axes[2]) ^ _ODD_BITS * test.axes[0]
            for test, array in self._parities.items()
        }
        with code.loop(words, step=code.target.lanes) as first:

            def along(table: Value) -> Value:
                return (table.pointer() + (left >> 6) + first).of(code.vector)[0]

            counters = [along(tables.columns), row, along(tables.before)] if self._counters else []
            for array, value in *parities.items(), *zip(self._counters, counters, strict=False):
                (array + start + first).of(code.vector)[0] = value

    def begin(self, generation: Value, back: list[Value]) -> None:
        """Start a sweep that writes each cell so far before its last place, along each axis."""
        for test in self._placing.parities:
            parts = (each * axis for each, axis in zip(back, test.axes, strict=True))
            self._flips[test] = 0 - (reduce(add, parts, generation * int(test.timed)) & 1)

    def parity(self, test: Parity, word: Value) -> Value:
        """Return a parity for the cells of the vector at a word."""
        vector = self._code.vector
        if test in self._parities:
            return (self._parities[test] + word).of(vector)[0] ^ self._flips[test]
        return self._code.constant(0, vector).like(self._flips[test] ^ _ODD_BITS * test.axes[0])

    def answers(self, array: int, word: Value) -> Pointer:
        """Return a vector in one of the flat arrays that a block keeps between passes."""
        region = self._region
        blocks = reduce(mul, region.counts)
        start = (blocks * array + region.number) * region.layout.array_words
        return (self.tables.answers.pointer() + start + word).of(self._code.vector)

    def generator(self, phase: int, generation: Value) -> Generator:
        stream = self.tables.repeat + (phase << PHASE_SHIFT)
        return Generator.of_sweep(self.tables[-3:], generation, stream)

    def counters(self, word: Value) -> list[Value]:
        return [(each + word).of(self._code.vector)[0] for each in self._counters]

    def nibble(
        self, generator: Generator, place: list[Value], generation: Value, draw: int, number: Value
    ) -> list[Value]:
        """Return four digits of a draw, for the vector with these `counters`."""
        code, (column, row, *before) = self._code, place

        def digits(column: Value) -> list[Value]:
            halves = _exchanged(column * BLOCKS + (draw << DRAW_SHIFT), row)
            steps = (_exchanged(row.like(2 * number + each), row.like(0))[0] for each in (0, 1))
            counters = [half ^ step for step in steps for half in halves]
            blocks = generator.blocks(counters)
            return [*_exchanged(*blocks[:2]), *_exchanged(*blocks[2:])]

        if not before:
            return digits(column)
        # Both columns of a Margolus block take the first's, which may be in the word before.
        odd = generation & 1
        firsts = [each & (odd - 1 ^ _ODD_BITS) for each in digits(column)]
        both = [Variable(each | each << 1) for each in firsts]
        with code.when(odd.equals(1)):
            (x,) = before
            earlier = digits(x >> 6 | 0 - (x >> 63) << 58)
            for variable, each in zip(both, earlier, strict=True):
                variable.value |= each >> (x & 63) & 1
        return [each.value for each in both]


def _exchanged(one: Value, other: Value) -> list[Value]:
    """Exchange the odd lanes of one vector for the even of another: words to blocks, and back."""
    lanes = one.type.count
    evens = [lane + side for lane in range(0, lanes, 2) for side in (0, lanes)]
    return [one.shuffle([each + odd for each in evens], other) for odd in (0, 1)]
