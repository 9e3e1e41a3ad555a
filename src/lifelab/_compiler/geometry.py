"""What the dense kernels share: a board's division into blocks, its edges, and the loop of passes.

A block is loaded with a halo, so it needs nothing from its neighbours until it is stored again.
Loading is also where edges are wrapped, mirrored or killed, which makes every board the same to
an inner loop. A mirrored axis is read as a wrapped one of twice the length.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import add, and_, or_
from typing import Generic, NamedTuple, TypeVar

from lifelab._compiler.language import WORD, Code, Pointer, Value, Variable
from lifelab._compiler.rows import RowReader, ceil_divide, low_bits

T = TypeVar("T", int, Value)


class Layout(NamedTuple, Generic[T]):
    """A board and its division into blocks. A kernel is given the address of these numbers."""

    width: T
    height: T
    layers: T
    open_x: T  # 0 for a dead edge, else 1
    open_y: T
    open_z: T
    block_words: T
    block_rows: T
    block_layers: T
    scratch_words: T  # Any counts follow so many, as [generation, tally, board].
    halo_x: T  # 0 if a block holds whole turns of this axis, and so needs no halo; else 1
    halo_y: T
    array_words: T  # the room for each of a stencil's flat arrays
    ticks: T  # 1, or 0 if every pass belongs to the same generation

    @classmethod
    def at(cls, numbers: Pointer) -> "Layout[Value]":
        return Layout(*(numbers[field] for field in range(len(cls._fields))))


class Variant(NamedTuple):
    """What a kernel is compiled for, besides its rule."""

    masked: bool = False  # Cells past a dead edge are killed after each sweep.
    reflects: tuple[bool, bool, bool] = (False, False, False)
    tallies: int = 0  # 1 counts the live cells of each generation. More count states 1, 2... too.
    stacked: int = 0  # 1 if each row is a board with counts of its own, or 2 if each layer is.
    large: bool = False  # The board is worth a kernel that takes longer to compile.


class Region:
    """Writes the code that finds one block on its board."""

    def __init__(self, layout: Layout[Value], variant: Variant, number: Value) -> None:
        self.code, self.layout, self.variant, self.number = number.code, layout, variant, number
        self.sides = layout.width, layout.height, layout.layers
        self.opens = layout.open_x, layout.open_y, layout.open_z
        self.steps = layout.block_words * 64, layout.block_rows, layout.block_layers
        self.counts = [*map(ceil_divide, self.sides, self.steps)]
        stride = ceil_divide(layout.width, 64)
        self.rows = RowReader(layout.width, stride, layout.open_x, variant.reflects[0])
        self.corner: list[Value] = []
        self.size: list[Value] = []
        for side, step, count in zip(self.sides, self.steps, self.counts, strict=True):
            self.corner.append(number % count * step)
            self.size.append((side - self.corner[-1]).at_most(step))
            number //= count

    def board_row(self, board: Pointer, plane: Value | int, y: Value, z: Value | int) -> Pointer:
        layout = self.layout
        return board + ((layout.layers * plane + z) * layout.height + y) * self.rows.stride

    def own_words(self, board: Pointer, plane: Value | int, y: Value, z: Value | int) -> Pointer:
        """Return the block's part of one of its rows, which count from its corner."""
        left, top, front = self.corner
        return self.board_row(board, plane, top + y, front + z) + (left >> 6)

    def own_lanes(self, first: Value) -> tuple[Value, Value]:
        """Return which words and which cells of a vector, from some word on, are the block's."""
        numbers, width = self.code.lane_numbers() + first, self.size[0]
        return numbers < ceil_divide(width, 64), low_bits(numbers.like(width) - numbers * 64)

    def turn(self, axis: int) -> Value:
        """Return the distance after which an open axis comes round."""
        return self.sides[axis] * (2 if self.variant.reflects[axis] else 1)

    def folded(self, axis: int, place: Value) -> Value:
        """Return where on the board a place within the first turn is. It may be a vector."""
        if not self.variant.reflects[axis]:
            return place
        return place.at_most(place.like(self.turn(axis) - 1) - place)

    def on_axis(self, axis: int, place: Value) -> tuple[Value, Value]:
        """Return where any place is read from, and all ones unless it is past a dead edge."""
        outside, result = ~place.below(self.sides[axis]), Variable(place)
        with self.code.when(outside):
            result.value = self.folded(axis, place.modulo(self.turn(axis)))
        return result.value, outside.choose(0 - self.opens[axis], -1)


@contextmanager
def each_pass(code: Code) -> Iterator[tuple[Pointer, Pointer, Value]]:
    """Loop over a kernel's passes: give the source, the result, and the generations before it.

    A kernel takes (source, result, scratch, layout, block, generations, generation, passes), and
    advances one block. Further passes swap the two boards, so are only for a board of one block.
    """
    front, back, _, _, _, generations, _, passes = code.arguments
    with code.loop(passes) as done:
        swapped = (done & 1).equals(1)
        source, result = swapped.choose(back, front), swapped.choose(front, back)
        yield source.pointer(), result.pointer(), done * generations


class Counter:
    """Writes the code that counts the cells of some vectors, and adds them to a block's counts."""

    def __init__(self, region: Region) -> None:
        self._region, zero = region, region.code.constant(0, region.code.vector)
        self._totals = [Variable(zero) for _ in range(region.variant.tallies)]

    def add(
        self,
        vectors: Sequence[Sequence[Value]],
        masks: Sequence[Value | int],
        lanes: Value | None = None,
    ) -> None:
        """Count the cells of some vectors, each given by its planes, under a mask for each.

        Only some `lanes` may count.
        """
        for state, total in enumerate(self._totals):
            cells = (_in_state(p, state) & mask for p, mask in zip(vectors, masks, strict=True))
            count = reduce(add, (each.code.intrinsic("llvm.ctpop", each) for each in cells))
            more = total.value + count
            total.value = more if lanes is None else lanes.choose(more, total.value)

    def write(self, generations: Value, board: Value | int = 0) -> None:
        """Add the totals to those of one board, for the step after so many of this call."""
        region = self._region
        code, stacked = region.code, region.variant.stacked
        counts = code.arguments[2].pointer() + region.layout.scratch_words
        boards = region.sides[stacked] if stacked else 1
        for tally, total in enumerate(self._totals):
            name = f"llvm.vector.reduce.add.v{code.target.lanes}i64"
            place = (generations * len(self._totals) + tally) * boards + board
            counts[place] += code.call(name, WORD, total.value.ir)


def _in_state(planes: Sequence[Value], state: int) -> Value:
    """Return the cells that are in a state, or for 0 those that are in any other."""
    digits = (plane if state >> digit & 1 else ~plane for digit, plane in enumerate(planes))
    return reduce(and_, digits) if state else reduce(or_, planes)
