"""The dense kernel for any neighbourhood, in up to three dimensions: loading and storing a block.

A block is copied, with its halo, into one flat array for each plane. From then on every neighbour
lies a fixed distance along the array, and a *sweep* is one plain loop, which `bit_steps` writes.

A sweep is computed in place: each cell is written where the first corner of its neighbourhood
was, which no later cell reads. After the last, the halo has drifted out and the block starts at
the array's start.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from lifelab._compiler.geometry import Counter, Layout, Region, Variant, each_pass
from lifelab._compiler.language import Code, Pointer, Value
from lifelab._compiler.places import Places, Placing
from lifelab._compiler.rows import ceil_divide, low_bits
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules.diagram import Offset

if TYPE_CHECKING:
    from lifelab._compiler.bit_steps import BitSteps

LEAST_PITCH = 2  # Words.
SLACK = 64  # Words after each array that may be read and written, and mean nothing.

_UNROLLED = 4  # Vectors that are counted at once.


class Stencil(NamedTuple):
    """Some sweeps that are taken in order, on one load of a block."""

    sweeps: tuple["BitSteps", ...]
    period: int
    planes: int
    reach: Offset  # of the widest sweep
    placing: Placing
    deep: bool  # Whether they may be taken many times on one load.

    @property
    def cost(self) -> float:
        return sum(sweep.cost for sweep in self.sweeps)

    @property
    def halo(self) -> Offset:
        """The cells on each side of a block that the sweeps use up."""
        x, y, z = (len(self.sweeps) * each for each in self.reach)
        return x, y, z

    @property
    def own_arrays(self) -> int:
        """The flat arrays that a block takes: its planes, a mask, and the cells' places."""
        return self.planes + self.deep + self.placing.arrays

    @property
    def spare_arrays(self) -> int:
        return max(sweep.arrays for sweep in self.sweeps)


@lru_cache(maxsize=256)
def stencil_kernel(stencil: Stencil, target: Target, variant: Variant) -> Kernel:
    """Return the kernel, which is called as `geometry.each_pass` says.

    Unless it is masked, a board with a dead edge may take only one sweep a pass.
    """
    return write_stencil_kernel(stencil, target, variant).compile()


def write_stencil_kernel(stencil: Stencil, target: Target, variant: Variant) -> Code:
    """Return the code of `stencil_kernel`."""
    code = Code("advance_stencil", target, 8)
    _, _, scratch, numbers, number, generations, first, _ = code.arguments
    sweeps = generations * len(stencil.sweeps)
    block = Block(stencil, variant, numbers.pointer(), number, sweeps, scratch.pointer())
    with each_pass(code) as (source, result, before):
        start = first + before * block.layout.ticks
        block.load(source, start)
        with code.loop(generations) as age:
            generation = start + age * block.layout.ticks
            for index, stepper in enumerate(stencil.sweeps, 1):
                done = age * len(stencil.sweeps) + index
                block.places.begin(generation, [(sweeps - done) * each for each in stencil.reach])
                for turn in code.each_parity(range(stencil.period), generation):
                    stepper.write(block, turn, generation, block.words_at(done))
            if variant.tallies:
                block.count(sweeps - done, before + age)
        block.store(source, result, start)
    return code


class Block(Region):
    """Writes the code that loads and stores one block, and tells a stepper where things are."""

    def __init__(
        self,
        stencil: Stencil,
        variant: Variant,
        numbers: Pointer,
        number: Value,
        sweeps: Value,
        scratch: Pointer,
    ) -> None:
        super().__init__(Layout.at(numbers), variant, number)
        self.reach, self._placing, self._deep = stencil.reach, stencil.placing, stencil.deep
        self._halo = [sweeps * each for each in self.reach]
        width, self._height, self._layers = (
            size + halo * 2 for size, halo in zip(self.size, self._halo, strict=True)
        )
        self.pitch = ceil_divide(width, 64).at_least(LEAST_PITCH)
        self.layer_pitch = self.pitch * self._height

        arrays = (scratch + self.layout.array_words * index for index in count())
        self.planes = [next(arrays) for _ in range(stencil.planes)]
        self.mask = next(arrays) if variant.masked else None  # The cells not past a dead edge.
        self.places = Places(stencil.placing, self, numbers + len(Layout._fields), arrays)
        self.spare = next(arrays)

    def words_at(self, sweeps: Value | int) -> Value:
        """Return how many words still matter, so many sweeps after loading."""
        return self.layer_pitch * self._layers - self.row_of((0, 0, 0)) * 2 * sweeps

    def row_of(self, offset: Offset) -> Value:
        """Return the words from where a cell is written to the row of one of its neighbours."""
        _, y, z = self.reach
        return self.layer_pitch * (offset[2] + z) + self.pitch * (offset[1] + y)

    @contextmanager
    def _each_row(self, height: Value, layers: Value) -> Iterator[tuple[Value, Value, Value]]:
        """Loop over some rows of the block: give each one's first word, its y and its z."""
        with self.code.loop(layers) as z, self.code.loop(height) as y:
            yield z * self.layer_pitch + y * self.pitch, y, z

    def _vector(self, array: Pointer, word: Value) -> Pointer:
        return (array + word).of(self.code.vector)

    def load(self, board: Pointer, generation: Value) -> None:
        """Copy the block and its halo from the board."""
        code = self.code
        left, top, front = (at - halo for at, halo in zip(self.corner, self._halo, strict=True))
        with self._each_row(self._height, self._layers) as (start, row, layer):
            y, y_on_board = self.on_axis(1, top + row)
            z, z_on_board = self.on_axis(2, front + layer)
            sources = [self.board_row(board, plane, y, z) for plane in range(len(self.planes))]
            on_board = y_on_board & z_on_board
            with code.loop(self.pitch, step=code.target.lanes) as first:
                x = left + first * 64
                fetched = self.rows.fetch(sources, x, self.pitch - first)
                for plane, cells in zip(self.planes, fetched, strict=True):
                    self._vector(plane, start + first)[0] = cells & on_board
                if self.mask is not None:
                    inside = self.rows.on_board(code.lane_numbers() * 64 + x)
                    self._vector(self.mask, start + first)[0] = inside & on_board
        if self._placing.arrays:
            own = ceil_divide(self.size[0], 64), *self.size[1:]
            words, *rows = (self.pitch, self._height, self._layers) if self._deep else own
            with self._each_row(*rows) as (start, y, z):
                self.places.load_row(start, words, y, z, generation)

    def store(self, source: Pointer, result: Pointer, generation: Value) -> None:
        """Copy the block, now at the start of the arrays, to the board."""
        code, words = self.code, ceil_divide(self.size[0], 64)
        walls = [axis for axis in range(self._placing.blocks) if self.variant.reflects[axis]]
        lanes = code.target.lanes
        plain = self.variant.large and not walls
        whole = words - 1 & -lanes if plain else 0  # Words that need no mask.
        with self._each_row(*self.size[1:]) as (start, y, z):
            rows = [self.own_words(result, index, y, z) for index in range(len(self.planes))]
            if plain:
                with code.loop(whole, step=lanes) as first:
                    for plane, row in zip(self.planes, rows, strict=True):
                        self._vector(row, first)[0] = self._vector(plane, start + first)[0]
            with code.loop(words, start=whole, step=lanes) as first:
                wanted, inside = self.own_lanes(first)
                rests = self._resting(walls, [(code.lane_numbers() + first) * 64, y, z], generation)
                for index, plane in enumerate(self.planes):
                    cells = self._vector(plane, start + first)[0]
                    if walls:
                        old = (self.own_words(source, index, y, z) + first).load_where(wanted)
                        cells ^= (cells ^ old) & rests
                    (rows[index] + first).store_where(wanted, cells & inside)

    def _resting(self, walls: list[int], place: list[Value], generation: Value) -> Value:
        """Return the cells of a vector whose Margolus blocks would cross a wall."""
        rests = place[0].like(0)
        for axis in walls:
            odd = generation & 1
            first, stop = odd, self.sides[axis] - (self.sides[axis] + odd & 1)
            at = place[axis] + self.corner[axis]
            if axis == 0:
                rests |= low_bits(at.like(first) - at) | ~low_bits(at.like(stop) - at)
            else:
                rests |= ((at < first) | (at >= stop)).choose(-1, 0)
        return rests

    def count(self, sweeps_left: Value, generations: Value) -> None:
        """Count the block's own cells. Only a row's first and last vectors need a mask."""
        code, lanes, stacked = self.code, self.code.target.lanes, self.variant.stacked
        left, (width, height, layers) = sweeps_left * self.reach[0], self.size
        first, last = left >> 6 & -lanes, left + width - 1 >> 6 & -lanes
        rows, boards = code.constant(1) if stacked == 1 else height, height if stacked == 1 else 1

        def add(counter: Counter, words: list[Value], mask: Value | int) -> None:
            vectors = [[self._vector(plane, word)[0] for plane in self.planes] for word in words]
            counter.add(vectors, [mask] * len(words))

        def mask_at(word: Value) -> Value:
            x = (code.lane_numbers() + word) * 64
            return low_bits(x.like(left + width) - x) & ~low_bits(x.like(left) - x)

        masks = mask_at(first), mask_at(last)
        with self._each_row(code.constant(0) + boards, layers) as (start, y, z):
            counter, top = Counter(self), start + self.row_of((0, 0, 0)) * sweeps_left
            with code.loop(top + rows * self.pitch, start=top, step=self.pitch) as row:
                add(counter, [row + first], masks[0])
                with code.when(first < last):
                    inner, wide = row + first + lanes, _UNROLLED * lanes
                    rest = row + last - (row + last - inner & wide - 1)
                    with code.loop(rest, start=inner, step=wide) as word:
                        add(counter, [word + more for more in range(0, wide, lanes)], -1)
                    with code.loop(row + last, start=rest, step=lanes) as word:
                        add(counter, [word], -1)
                    add(counter, [row + last], masks[1])
            counter.write(generations, self.corner[stacked] + (y, z)[stacked - 1] if stacked else 0)
