"""The dense kernel for any neighbourhood, in up to three dimensions: loading and storing a block.

A block is copied, with its halo, into one flat array for each plane. Edges are wrapped or killed
on the way in, so from then on every neighbour lies a fixed distance along the array, and a
generation is one plain loop. `bit_steps` or `byte_steps` writes that loop.

A generation is computed in place: each cell is written where the first corner of its neighbourhood
was, which no later cell reads. After the last, the halo has drifted out and the block starts at
the array's start.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Generic, NamedTuple, Protocol, TypeVar

from lifelab._compiler.language import Code, Pointer, Value, Variable
from lifelab._compiler.rows import RowReader, ceil_divide, low_bits
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules import Automaton
from lifelab._rules.chance import threefry
from lifelab._rules.diagram import Offset

T = TypeVar("T", int, Value)

LEAST_PITCH = 2  # Words. A row's neighbour on a diagonal is then in another vector of bytes.
SLACK = 64  # Words after each array that may be read and written, and mean nothing.


class Layout(NamedTuple, Generic[T]):
    """A board and its division into blocks. The kernel is given the address of these numbers."""

    width: T
    height: T
    layers: T
    wrap_x: T  # 1 to wrap, 0 for a dead edge
    wrap_y: T
    wrap_z: T
    block_words: T
    block_rows: T
    block_layers: T
    array_words: T  # the room for each flat array


class PlaceTables(NamedTuple, Generic[T]):
    """Where a board's cells and random numbers are. These follow the layout, if they matter."""

    columns: T  # address of the number of each word of a row, and a vector more
    rows: T  # address of the number of each row
    generation: T  # added to the kernel's own
    key_0: T
    key_1: T
    key_2: T
    key_3: T


class Stepper(Hashable, Protocol):
    """A way to compute a generation of a flat block."""

    @property
    def arrays(self) -> int:
        """The scratch space that it needs, in flat arrays."""

    @property
    def cost(self) -> float:
        """About how many instructions it takes for 512 cells."""

    @property
    def deep(self) -> bool:
        """Whether it may take several generations on one load."""

    def write(self, block: "Block", phase: int, generation: Value, words: Value) -> None:
        """Write the code that steps the first `words` of a block."""


def own_arrays(automaton: Automaton) -> int:
    """Return the flat arrays that a block takes: its planes, then a mask or the cells' places."""
    return automaton.planes + (1 if automaton.uniform else 2)


@lru_cache(maxsize=256)
def stencil_kernel(automaton: Automaton, stepper: Stepper, target: Target, masked: bool) -> Kernel:
    """Return kernel(source, result, scratch, layout, block, generations, generation, passes).

    It is called as `blocks.block_kernel` is. Unless `masked`, a board with a dead edge may take
    only one generation a pass.
    """
    return write_stencil_kernel(automaton, stepper, target, masked).compile()


def write_stencil_kernel(
    automaton: Automaton, stepper: Stepper, target: Target, masked: bool
) -> Code:
    """Return the code of `stencil_kernel`."""
    code = Code("advance_stencil", target, 8)
    front, back, scratch, numbers, number, generations, first, passes = code.arguments
    block = Block(automaton, numbers.pointer(), number, generations, scratch.pointer(), masked)
    with code.loop(passes) as done:
        swapped = (done & 1).equals(1)
        block.load(swapped.choose(back, front).pointer())
        with code.loop(generations) as age:
            generation = first + done * generations + age
            for phase in code.each_phase(range(automaton.period), generation):
                stepper.write(block, phase, generation, block.words_at(age + 1))
        block.store(swapped.choose(front, back).pointer())
    return code


class Block:
    """Writes the code that loads and stores one block, and tells a stepper where things are."""

    def __init__(
        self,
        automaton: Automaton,
        numbers: Pointer,
        number: Value,
        generations: Value,
        scratch: Pointer,
        masked: bool,
    ) -> None:
        self.code, self.reach, self._generations = number.code, automaton.reach, generations
        self.layout = layout = Layout(*(numbers[i] for i in range(len(Layout._fields))))
        self._rows = RowReader(layout.width, ceil_divide(layout.width, 64), layout.wrap_x)
        sides = layout.width, layout.height, layout.layers
        steps = layout.block_words * 64, layout.block_rows, layout.block_layers
        self._corner: list[Value] = []
        self._size: list[Value] = []
        for side, step in zip(sides, steps, strict=True):
            count = ceil_divide(side, step)
            self._corner.append(number % count * step)
            self._size.append((side - self._corner[-1]).at_most(step))
            number //= count
        width, self._height, self._layers = (
            size + generations * (2 * reach)
            for size, reach in zip(self._size, self.reach, strict=True)
        )
        self.pitch = ceil_divide(width, 64).at_least(LEAST_PITCH)
        self.layer_pitch = self.pitch * self._height

        arrays = [scratch + layout.array_words * i for i in range(own_arrays(automaton) + 1)]
        self.planes, self.spare = arrays[: automaton.planes], arrays[-1]
        self.mask = arrays[-2] if masked else None  # The cells that are not past a dead edge.
        self._places = arrays[-3:-1]  # The number of each word's column, and of its row.
        self._tables = None
        if not automaton.uniform:
            given = numbers + len(Layout._fields)
            self._tables = PlaceTables(*(given[i] for i in range(len(PlaceTables._fields))))

    def words_at(self, age: Value | int) -> Value:
        """Return how many words still matter, so many generations after loading."""
        _, y, z = self.reach
        return self.layer_pitch * self._layers - (self.layer_pitch * z + self.pitch * y) * 2 * age

    def row_of(self, offset: Offset) -> Value:
        """Return the words from where a cell is written to the row of one of its neighbours."""
        _, y, z = self.reach
        return self.layer_pitch * (offset[2] + z) + self.pitch * (offset[1] + y)

    def parity(self, axes: Offset, word: Value, like: Value) -> Value:
        """Return a sum of coordinates modulo 2, for the cells of a word or of a vector of them."""
        (x, y, z), rows = axes, (self._places[1] + word).of(like.type)[0]
        return (0 - (rows & y ^ rows >> 32 & z)) ^ 0xAAAA_AAAA_AAAA_AAAA * x

    def random_words(
        self, word: Value, like: Value, generation: Value, block: Value
    ) -> list[Value]:
        """Return four digits of a draw, as `_rules.chance` defines them.

        `like` is a vector, for as many words, or else a word, and then `block` is the vector.
        """
        assert self._tables is not None
        model = block if like.type == generation.type else like
        column, row = (model.like((array + word).of(like.type)[0]) for array in self._places)
        counter = [column, row, model.like(generation + self._tables.generation), model.like(block)]
        key = [model.like(part) for part in self._tables[-4:]]
        return threefry(key, counter, lambda value, by: value.funnel(value, 64 - by))

    @contextmanager
    def _each_row(self, height: Value, layers: Value) -> Iterator[tuple[Value, Value, Value]]:
        """Loop over some rows of the block: give each one's first word, its y and its z."""
        with self.code.loop(layers) as z, self.code.loop(height) as y:
            yield z * self.layer_pitch + y * self.pitch, y, z

    def _board_rows(self, board: Pointer, y: Value, z: Value) -> list[Pointer]:
        height, layers = self.layout.height, self.layout.layers
        rows = ((layers * plane + z) * height + y for plane in range(len(self.planes)))
        return [board + row * self._rows.stride for row in rows]

    def load(self, board: Pointer) -> None:
        """Copy the block and its halo from the board."""
        code, layout = self.code, self.layout
        left, top, front = (
            start - self._generations * reach
            for start, reach in zip(self._corner, self.reach, strict=True)
        )
        with self._each_row(self._height, self._layers) as (start, row, layer):
            y, y_on_board = _wrapped(top + row, layout.height, layout.wrap_y)
            z, z_on_board = _wrapped(front + layer, layout.layers, layout.wrap_z)
            sources, on_board = self._board_rows(board, y, z), y_on_board & z_on_board
            with code.loop(self.pitch, step=code.target.lanes) as first:
                x = left + first * 64
                fetched = self._rows.fetch(sources, x, self.pitch - first)
                _put(self.planes, start + first, [cells & on_board for cells in fetched])
                if self.mask is not None:
                    inside = self._rows.on_board(code.lane_numbers() * 64 + x)
                    _put([self.mask], start + first, [inside & on_board])
        if self._tables is not None:
            self._load_places(self._tables)

    def _load_places(self, tables: PlaceTables[Value]) -> None:
        code, (x, top, front) = self.code, self._corner
        with self._each_row(*self._size[1:]) as (start, y, z):
            row = tables.rows.pointer()[(front + z) * self.layout.height + top + y]
            with code.loop(ceil_divide(self._size[0], 64), step=code.target.lanes) as first:
                columns = (tables.columns.pointer() + (x >> 6) + first).of(code.vector)[0]
                _put(self._places, start + first, [columns, columns.like(row)])

    def store(self, board: Pointer) -> None:
        """Copy the block, now at the start of the arrays, to the board."""
        code, (x, top, front), width = self.code, self._corner, self._size[0]
        words = ceil_divide(width, 64)
        with self._each_row(*self._size[1:]) as (start, y, z):
            targets = self._board_rows(board, top + y, front + z)
            with code.loop(words, step=code.target.lanes) as first:
                numbers = code.lane_numbers() + first
                inside = low_bits(numbers.like(width) - numbers * 64)
                for plane, target in zip(self.planes, targets, strict=True):
                    cells = (plane + start + first).of(code.vector)[0]
                    (target + (x >> 6) + first).store_where(numbers < words, cells & inside)


def _put(arrays: Sequence[Pointer], word: Value, vectors: Sequence[Value]) -> None:
    for array, vector in zip(arrays, vectors, strict=True):
        (array + word).of(vector.type)[0] = vector


def _wrapped(place: Value, side: Value, wraps: Value) -> tuple[Value, Value]:
    """Return a place on an axis as if that wrapped, and all ones unless it is past a dead edge."""
    outside, result = (place < 0) | (place >= side), Variable(place)
    with place.code.when(outside):
        result.value = place.modulo(side)
    return result.value, outside.choose(0 - wraps, -1)
