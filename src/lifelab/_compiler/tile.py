"""The sparse plane's kernel: advance a list of tiles by several generations.

A tile is computed from a *window* of 64 x 64 cells, whose rows are each one word. Rubbish creeps in
from the window's edge, a cell a generation, so a round may be as long as the *halo* round the tile
is wide. A tile is stored as its rows, in the low bits of words, one plane after another.

A tile has two buffers of cells, and a round reads one and writes the other. Buffer 1 lies a halo
right of and below buffer 0, so a window covers four tiles and not nine: from buffer 0 it takes in
two halos of the tiles to the east and south, and from buffer 1, of those to the west and north.

The windows of a few tiles are copied out and sorted by the height of their cells. Each then takes a
lane in the rule's `strips`, for only the rows that its cells can reach: few, if it holds a glider.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, reduce
from itertools import pairwise
from operator import add, or_, xor

from llvmlite import ir

from lifelab._compiler.language import WORD, Code, Operand, Pointer, Value, Variable, transposed
from lifelab._compiler.strips import with_strips
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules import Automaton

SIDE, HALO = 48, 8
_WINDOW = SIDE + 2 * HALO
_PITCH = _WINDOW + HALO  # Words from one copied plane to the next. Growth may spill between them.
_BAND = ir.VectorType(WORD, 8)  # Rows that are loaded and stored together.
_BANDS, _BORDER_BANDS = SIDE // _BAND.count, 2 * HALO // _BAND.count
_TILE_NUMBER = ir.IntType(32)
_HEIGHTS = _WINDOW, 40, 8, 0  # The bounds of the classes. The first is stepped as a whole window.
_GROUPS = 2  # Vectors' worth of windows that are sorted together, if they have one plane.


@lru_cache(maxsize=256)
def tile_kernel(automaton: Automaton, target: Target, columns: int = 0) -> Kernel:
    """Return kernel(source, result, links, queue, dirty, first, last, buffer, steps, parity, sums).

    It advances the tiles in `queue[first:last]` from `source`, which is buffer number `buffer`,
    into `result`. `parity` is that of the generation in `source`. `links[tile, buffer]` is the
    tile and those in its window: across, up or down, and diagonally. Bit k of `dirty[i]` is set if
    link k of `queue[i]` will read cells that differ from those they replaced.

    It adds what `result` has gained to as many `columns` of `sums`: first the cells that are not in
    state 0, then those in state 1, 2 and so on.
    """
    return with_strips(write_tile_kernel, automaton, target, columns)


def write_tile_kernel(planes: int, target: Target, columns: int = 0) -> ir.Function:
    """Return the IR of `tile_kernel` for any rule, whose `strip_kernel` is one more argument."""
    code = Code("advance_tiles", target, 12)
    source, result, links, queue, dirty, first, last, buffer = code.arguments[:8]
    steps, parity, sums, strips = code.arguments[8:]
    windows = _Windows(code, planes)
    gains = code.space(_BAND, columns or 1)
    with code.loop(columns) as column:
        gains[column] = 0

    def queued(place: Value) -> Value:
        return queue.pointer(_TILE_NUMBER)[place].resized(WORD)

    def cells(buffer_address: Value, tile: Value) -> Pointer:
        band: Value = tile * (planes * _BANDS)
        return buffer_address.pointer(_BAND) + band

    def halves(place: Value) -> list[Pointer]:
        """Return the west and east tiles of a window: those in its own row, then the others."""
        linked = links.pointer(_TILE_NUMBER) + (queued(place) * 2 + buffer) * 4
        return [cells(source, linked[buffer ^ link].resized(WORD)) for link in range(4)]

    def prefetch(place: Value) -> None:
        """Ask for a group's worth of the tiles to come."""
        with code.loop((place + target.lanes).at_most(last), start=place) as coming:
            tile = queued(coming)
            (links.pointer(_TILE_NUMBER) + tile * 8).prefetch()
            for band in range(planes * _BANDS):
                (cells(source, tile) + band).prefetch()
                (cells(result, tile) + band).prefetch()

    with code.loop(last, start=first, step=windows.capacity) as start:
        count = (last - start).at_most(windows.capacity)
        with code.loop(count) as index:
            windows.copy(index, halves(start + index), buffer)
        for done, group in windows.groups(count):
            prefetch(start + windows.capacity + done)
            windows.advance(group, strips, steps, parity)
        with code.loop(count) as index:
            stored, new = cells(result, queued(start + index)), windows.middle(index, steps)
            old = [stored[band] for band in range(len(new))]
            _count(gains, columns, old, new)
            changes = list(map(xor, old, new))
            for band, rows in enumerate(new):
                stored[band] = rows
            dirty.pointer(_TILE_NUMBER)[start + index] = _dirty_links(changes, buffer)
    with code.loop(columns) as column:  # Other threads may be adding to them too.
        total = code.call(f"llvm.vector.reduce.add.v{_BAND.count}i64", WORD, gains[column].ir)
        code.builder.atomic_rmw("add", (sums.pointer() + column).ir, total.ir, "monotonic")
    return code.finish()


class _Windows:
    """Copies of some tiles' windows, on the kernel's stack."""

    def __init__(self, code: Code, planes: int) -> None:
        self._code, self._planes = code, planes
        self.capacity = code.target.lanes * max(1, _GROUPS // planes)
        bands = (self.capacity * planes * _PITCH + HALO) // _BAND.count
        self._words = code.space(_BAND, bands).of(WORD) + HALO
        # For each window, the first row that has cells, and the rows from there to the last.
        self._tops, self._heights = (code.space(WORD, self.capacity) for _ in range(2))

    def _plane(self, index: Value, plane: int) -> Pointer:
        return self._words + (index * self._planes + plane) * _PITCH

    def copy(self, index: Value, halves: list[Pointer], buffer: Value) -> None:
        """Take in a window, from the tiles that it covers."""
        code, skipped, inner = self._code, buffer * (SIDE - 2 * HALO), _BANDS - _BORDER_BANDS
        # The tiles, the first band to read and to write, and the number of bands.
        parts: tuple[tuple[Pointer, Pointer, Operand, Operand, int], ...] = (
            (halves[0], halves[1], 0, buffer * _BORDER_BANDS, _BANDS),
            (halves[2], halves[3], buffer * inner, (1 - buffer) * _BANDS, _BORDER_BANDS),
        )
        occupied = code.constant(0)  # A bit for each row.
        for west, east, read, written, bands in parts:
            flags = []
            for band in range(bands):
                planes = []
                for plane in range(self._planes):
                    at = plane * _BANDS + band
                    left, right = (west + read)[at], (east + read)[at]
                    planes.append(left >> skipped | right << SIDE - skipped)
                    (self._plane(index, plane).of(_BAND) + written)[band] = planes[-1]
                flags.append(_flags(_union(planes)) << band * _BAND.count)
            occupied |= _union(flags) << written * _BAND.count
        above, below = (
            code.call(f"llvm.{zeros}.i64", WORD, occupied.ir, ir.Constant(ir.IntType(1), 0))
            for zeros in ("cttz", "ctlz")
        )
        self._tops[index], self._heights[index] = above, _WINDOW - above - below

    def groups(self, count: Value) -> Iterator[tuple[Value, list[Value]]]:
        """Emit a loop over those of the first `count` that have cells, the tall ones first.

        It gives the number done, and a window for each lane.
        """
        code, lanes = self._code, self._code.target.lanes
        order, listed = code.space(WORD, self.capacity + 1), Variable(code.constant(0))
        for most, least in pairwise(_HEIGHTS):
            with code.loop(count) as index:
                order[listed.value] = index
                height = self._heights[index]
                listed.value += ((height > least) & (height <= most)).resized(WORD)
        with code.loop(listed.value, step=lanes) as first:
            # Spare lanes repeat the last window.
            group = [order[(first + lane).at_most(listed.value - 1)] for lane in range(lanes)]
            yield first, group

    def advance(self, group: list[Value], strips: Value, steps: Value, parity: Value) -> None:
        """Step a window in each lane: short ones as their cells grow, tall ones as they shrink."""
        code, planes, lanes = self._code, self._planes, len(group)
        rows = code.space(code.vector, (2 * HALO + _WINDOW) * planes) + 2 * HALO * planes
        tallest = reduce(Value.at_least, (self._heights[index] for index in group))
        short = tallest <= _HEIGHTS[1]
        height = short.choose(tallest + (lanes - 1) & -lanes, _WINDOW)
        tops = [self._plane(i, 0) + self._tops[i].at_most(_WINDOW - height) for i in group]

        def in_windows(plane: Value, row: Value) -> list[Pointer]:
            return [(top + (plane * _PITCH + row)).of(code.vector) for top in tops]

        with code.loop(planes) as plane, code.loop(height, step=lanes) as row:
            vectors = transposed([words[0] for words in in_windows(plane, row)])
            for lower, vector in enumerate(vectors):
                rows[(row + lower) * planes + plane] = vector
        with code.when(short), code.loop(HALO * planes) as row:  # Room to grow and to rise in.
            rows[-1 - row] = rows[-1 - HALO * planes - row] = rows[height * planes + row] = 0
        top = short.choose(-2, HALO - steps)
        written = short.choose(height + 2, SIDE + 2 * (steps - 1))
        code.run(strips, (rows + top * planes).address, written, steps, parity, short.resized(WORD))
        growth = short.choose(HALO, -HALO)
        with (
            code.loop(planes) as plane,
            code.loop(height + growth, start=0 - growth, step=lanes) as row,
        ):
            risen = rows + ((row - steps) * planes + plane)
            vectors = transposed([risen[lower * planes] for lower in range(lanes)])
            for words, vector in zip(in_windows(plane, row), vectors, strict=True):
                words[0] = vector

    def middle(self, index: Value, steps: Value) -> list[Value]:
        """Return the bands of the tile in a window that has advanced, one plane after another."""
        return [
            (self._plane(index, plane) + HALO).of(_BAND)[band] >> HALO - steps & (1 << SIDE) - 1
            for plane in range(self._planes)
            for band in range(_BANDS)
        ]


def _count(gains: Pointer, columns: int, old: list[Value], new: list[Value]) -> None:
    """Add to each column's lanes what a tile gains as the bands of its planes are replaced."""
    code = gains.code

    def gain(chosen: Callable[[list[Value]], Value]) -> Value:
        def count(rows: list[Value]) -> Value:
            ones = (
                code.intrinsic("llvm.ctpop", chosen(rows[band::_BANDS])) for band in range(_BANDS)
            )
            return reduce(add, ones)

        return count(new) - count(old)

    if columns:
        gains[0] += gain(_union)
    if columns <= 1:
        return
    with code.loop(columns, start=1) as state:
        # The flips turn this state to 0, so what is counted is the cells in any other.
        flips = [0 - (state >> plane & 1) for plane in range(len(new) // _BANDS)]
        gains[state] -= gain(lambda planes: _union(map(xor, planes, flips)))


def _dirty_links(changes: list[Value], buffer: Value) -> Value:
    """Return a bit each for: any change, one in the border columns, in its rows, and in both."""
    bands = [_union(changes[band::_BANDS]) for band in range(_BANDS)]
    from_first, strip = buffer.equals(0), (1 << 2 * HALO) - 1  # What a neighbour's window takes in.
    columns = from_first.choose(strip << SIDE - 2 * HALO, strip)
    rows = from_first.choose(_union(bands[-_BORDER_BANDS:]), _union(bands[:_BORDER_BANDS]))
    anywhere = _union(bands)
    parts = anywhere, anywhere & columns, rows, rows & columns
    bits = (_flags(part).differs(0).resized(_TILE_NUMBER) << bit for bit, part in enumerate(parts))
    return _union(bits)


def _union(values: Iterable[Value]) -> Value:
    return reduce(or_, values)


def _flags(band: Value) -> Value:
    """Return a word with a bit for each row that is not empty."""
    return band.differs(0).bits_as(ir.IntType(_BAND.count)).resized(WORD)
