"""Read a board's rows past their ends, which is where the kernels wrap, mirror or kill them."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from lifelab._compiler.language import Pointer, Value, Variable

T = TypeVar("T", int, Value)

ROWS_AHEAD = 2  # How far ahead the board is prefetched.


class RowReader(NamedTuple):
    """Writes the code that reads rows of one width."""

    width: Value  # in cells
    stride: Value  # in words
    wraps: Value  # 1 to wrap or reflect, 0 for a dead edge
    reflects: bool = False

    def fetch(self, rows: list[Pointer], x: Value, words: Value) -> list[Value]:
        """Return a vector of each row's cells from any x. At least `words` of it are right.

        A wrapped row is the union of copies of itself, laid end to end. Between mirrors, every
        other copy is backwards.
        """
        code, wraps, lanes = x.code, self.wraps.equals(1), x.code.target.lanes
        wanted, turn = words.at_most(lanes) * 64, self.width * (2 if self.reflects else 1)
        start = Variable(0 - x)  # Where a copy starts, from the vector's first cell.
        with code.when(wraps & ~x.below(turn)):
            start.value = 0 - x.modulo(turn)
        cells = [Variable(code.constant(0, code.vector)) for _ in rows]
        end = wraps.choose(wanted, start.value + 1)
        with code.loop(end, start=start.value, step=turn) as copy:
            for vector, part in zip(cells, self._copy(rows, copy), strict=True):
                vector.value |= part
            if self.reflects:
                with code.when(copy + self.width < wanted):
                    parts = self._copy(rows, 64 * lanes - copy - turn)
                    for vector, part in zip(cells, parts, strict=True):
                        backwards = part.shuffle(range(lanes)[::-1])
                        vector.value |= code.intrinsic("llvm.bitreverse", backwards)
        return [vector.value for vector in cells]

    def _copy(self, rows: list[Pointer], start: Value) -> Iterator[Value]:
        """Yield a vector with each row in it, from so many cells after the vector's first."""
        bit = (0 - start) & 63
        word = (0 - start - bit) // 64
        numbers = start.code.lane_numbers() + word
        low, high = ((n >= 0) & (n < self.stride) for n in (numbers, numbers + 1))
        for row in rows:
            here = row + word
            (here + self.stride * ROWS_AHEAD).prefetch()
            yield here.load_where(low).funnel((here + 1).load_where(high), bit)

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
