"""Read a board's rows past their ends, which is where the kernels wrap or kill an edge."""

from typing import NamedTuple, TypeVar

from lifelab._compiler.language import Pointer, Value, Variable

T = TypeVar("T", int, Value)

ROWS_AHEAD = 2  # How far ahead the board is prefetched.


class RowReader(NamedTuple):
    """Writes the code that reads rows of one width."""

    width: Value  # in cells
    stride: Value  # in words
    wraps: Value  # 1 to wrap, 0 for a dead edge

    def fetch(self, rows: list[Pointer], x: Value, words: Value) -> list[Value]:
        """Return a vector of each row's cells from any x. At least `words` of it are right.

        A wrapped row is the union of copies of itself, laid end to end.
        """
        code, width, wraps = x.code, self.width, self.wraps.equals(1)
        wanted = words.at_most(code.target.lanes) * 64
        start = Variable(0 - x)  # Where a copy starts, from the vector's first cell.
        with code.when(wraps & ((x < 0) | (x >= width))):
            start.value = 0 - x.modulo(width)
        cells = [Variable(code.constant(0, code.vector)) for _ in rows]
        end = wraps.choose(wanted, start.value + 1)
        with code.loop(end, start=start.value, step=width) as copy:
            bit = (0 - copy) & 63
            word = (0 - copy - bit) // 64
            numbers = code.lane_numbers() + word
            low, high = ((n >= 0) & (n < self.stride) for n in (numbers, numbers + 1))
            for row, vector in zip(rows, cells, strict=True):
                here = row + word
                vector.value |= here.load_where(low).funnel((here + 1).load_where(high), bit)
                (here + self.stride * ROWS_AHEAD).prefetch()
        return [vector.value for vector in cells]

    def on_board(self, x: Value) -> Value:
        """Return which of the 64 cells from x are not past a dead edge. `x` may be a vector."""
        return low_bits(x.like(self.width) - x) & ~low_bits(0 - x) | (0 - self.wraps)


def low_bits(count: Value) -> Value:
    """Return a word with its lowest `count` bits set, for any count."""
    return (count >= 64).choose(
        count.like(-1), (count.like(1) << count.at_least(0).at_most(63)) - 1
    )


def ceil_divide(number: T, divisor: "T | int") -> T:
    return (number + divisor - 1) // divisor
