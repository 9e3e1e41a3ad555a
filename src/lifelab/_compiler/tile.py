"""The sparse plane's kernel: advance a list of tiles by several generations, in registers.

A tile is computed from a square *window*, whose rows are each one integer. Rubbish creeps in from
the window's edge, a cell a generation, so a round may be as long as the *halo* round the tile is
wide. A tile is stored as its rows, in the low bits of such integers, one plane after another.

A tile has two buffers of cells, and a round reads one and writes the other. Buffer 1 lies a halo
right of and below buffer 0, so a window covers four tiles and not nine: from buffer 0 it takes in
two halos of the tiles to the east and south, and from buffer 1, of those to the west and north.

While a window of n vectors is stepped, lane i of vector j holds row n * i + j, so the rows above
and below are whole vectors. LLVM splits a vector that is too wide for the processor.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, reduce
from operator import add, or_, xor
from typing import NamedTuple

from llvmlite import ir

from lifelab._compiler.adders import sliding_gates
from lifelab._compiler.circuit import Circuit, circuits
from lifelab._compiler.language import WORD, Code, Pointer, Value, Variable, transposed
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules import Automaton

_BAND = 8  # Rows that are loaded and stored as one vector.
_TILE_NUMBER = ir.IntType(32)


class Size(NamedTuple):
    """A size of tile, in cells."""

    side: int
    halo: int

    @property
    def window(self) -> int:
        return self.side + 2 * self.halo


LARGE = Size(48, 8)  # For the engine, whose many tiles stream from memory.
SMALL = Size(24, 4)  # For analysis, where they fit more closely round a soup's few reactions.

Window = list[list[Variable]]  # [plane][vector]


@lru_cache(maxsize=256)
def tile_kernel(
    automaton: Automaton,
    target: Target,
    size: Size = LARGE,
    *,
    envelope: bool = False,
    columns: int = 0,
) -> Kernel:
    """Return kernel(source, result, links, queue, dirty, first, last, buffer, steps, parity, sums).

    It advances the tiles in `queue[first:last]` from `source`, which is buffer number `buffer`,
    into `result`. `parity` is that of the generation in `source`. `links[tile, buffer]` is the
    tile and those in its window: across, up or down, and diagonally. Bit k of `dirty[i]` is set if
    link k of `queue[i]` will read cells that differ from those they replaced.

    It adds what `result` has gained to as many `columns` of `sums`: first the cells that are not in
    state 0, then those in state 1, 2 and so on. On SMALL tiles it returns the first instead. With
    `envelope`, a rule of two states has two more planes: one gathers every cell that lives, and
    one stays as it is.
    """
    function = write_tile_kernel(automaton, target, size, envelope=envelope, columns=columns)
    return Kernel(function, target)


def write_tile_kernel(
    automaton: Automaton,
    target: Target,
    size: Size = LARGE,
    *,
    envelope: bool = False,
    columns: int = 0,
) -> ir.Function:
    """Return the IR of `tile_kernel`."""
    code = Code("advance_tiles", target, 11)
    source, result, links, queue, dirty, first, last, buffer, steps, parity, sums = code.arguments
    phases = circuits(automaton, ternary=target.ternary)
    planes = automaton.planes + 2 * envelope
    band, bands = ir.VectorType(ir.IntType(size.window), _BAND), size.side // _BAND
    lanes = max(_BAND, 64 * target.lanes // size.window)
    vector = ir.VectorType(band.element, lanes)

    def queued(place: Value) -> Value:
        return queue.pointer(_TILE_NUMBER)[place.at_most(last - 1)].resized(WORD)

    def linked(tile: Value, buffer: int) -> Pointer:
        return links.pointer(_TILE_NUMBER) + (tile * 2 + buffer) * 4

    def cells(buffer_address: Value, tile: Value) -> Pointer:
        return buffer_address.pointer(band) + tile * (planes * bands)

    def halves(tile: Value, buffer: int) -> list[tuple[Pointer, Pointer]]:
        """Return where the west and east parts of each of a window's bands lie, in plane 0."""
        near = [cells(source, linked(tile, buffer)[link].resized(WORD)) for link in range(4)]
        nw, ne, sw, se = reversed(near) if buffer else near
        whole = [(west + i, east + i) for west, east in ((nw, ne), (sw, se)) for i in range(bands)]
        return whole[-size.window // _BAND :] if buffer else whole[: size.window // _BAND]

    def load(place: Value) -> Window:
        zero = code.constant(0, vector)
        window = [[Variable(zero) for _ in range(size.window // lanes)] for _ in range(planes)]
        for number in (0, 1):
            with code.when(buffer.equals(number)):
                _load(halves(queued(place), number), number, size, window)
                if size == LARGE:
                    coming = queued(place + 1)
                    linked(queued(place + 2), number).prefetch()
                    _prefetch(halves(coming, number), cells(result, coming), planes, bands)
        return window

    def store(place: Value, window: Window) -> None:
        stored, changes = cells(result, queued(place)), [code.constant(0, band)] * bands
        new = [rows for plane in window for rows in _middle(plane, size)]
        if gains:
            own = range(automaton.planes * bands)
            _count(gains, columns, [stored[index] for index in own], new[: len(own)], bands)
        for index, rows in enumerate(new):
            changes[index % bands] |= rows ^ stored[index]
            stored[index] = rows
        dirty.pointer(_TILE_NUMBER)[place] = _dirty_links(changes, buffer, size).resized(
            _TILE_NUMBER
        )

    # Fewer than four vectors leave the processor waiting, so the smallest windows go in pairs.
    # An odd last tile is then computed twice, and its second dirty bits fall just past the queue.
    abreast = max(1, 4 * lanes // size.window)
    columns = 1 if size == SMALL else columns
    gains = code.space(band, columns) if columns else None
    if gains:
        with code.loop(columns) as column:
            gains[column] = 0
    with code.loop(last, start=first, step=abreast) as place:
        windows = [load(place + offset) for offset in range(abreast)]
        with code.loop(parity + steps, start=parity) as generation:
            for circuit in code.each_phase(phases, generation):
                for window in windows:
                    _step(code, circuit, window[: automaton.planes])
            for window in windows if envelope else ():
                for live, ever in zip(window[0], window[1], strict=True):
                    ever.value |= live.value
        for offset, window in enumerate(windows):
            store(place + offset, window)
    if gains and size == SMALL:
        return code.finish(_total(gains[0]))
    if gains:
        with code.loop(columns) as column:  # Other threads may be adding to them too.
            code.builder.atomic_rmw(
                "add", (sums.pointer() + column).ir, _total(gains[column]).ir, "monotonic"
            )
    return code.finish()


def _count(gains: Pointer, columns: int, old: list[Value], new: list[Value], bands: int) -> None:
    """Add to each column's lanes what a tile gains as the bands of its planes are replaced."""
    code = gains.code

    def gain(chosen: Callable[[list[Value]], Value]) -> Value:
        def count(rows: list[Value]) -> Value:
            ones = (
                code.intrinsic("llvm.ctpop", chosen(rows[band::bands])) for band in range(bands)
            )
            return reduce(add, ones)

        return count(new) - count(old)

    gains[0] += gain(_union)
    if columns == 1:
        return
    with code.loop(columns, start=1) as state:
        # The flips turn this state to 0, so what is counted is the cells in any other.
        flips = [0 - (state >> plane & 1) for plane in range(len(new) // bands)]
        gains[state] -= gain(lambda planes: _union(map(xor, planes, flips)))


def _total(lanes: Value) -> Value:
    code, lane = lanes.code, lanes.type.element
    total = code.call(f"llvm.vector.reduce.add.v{_BAND}{lane}", lane, lanes.ir)
    return Value(code, code.builder.sext(total.ir, WORD))


def _load(halves: list[tuple[Pointer, Pointer]], buffer: int, size: Size, window: Window) -> None:
    skipped = buffer * (size.side - 2 * size.halo)
    for plane, variables in enumerate(window):
        at = plane * size.side // _BAND
        rows = [west[at] >> skipped | east[at] << size.side - skipped for west, east in halves]
        count = len(variables)
        if count == _BAND:
            vectors = transposed(rows)
        else:
            vectors = [_pick(rows, range(first, size.window, count)) for first in range(count)]
        for variable, vector in zip(variables, vectors, strict=True):
            variable.value = vector


def _middle(plane: list[Variable], size: Size) -> list[Value]:
    """Return the bands of the tile in the middle of a window."""
    vectors, count = [variable.value for variable in plane], len(plane)
    if count == _BAND:
        bands = transposed(vectors)[1:-1]
    else:
        places = [row % count * (size.window // count) + row // count for row in range(size.window)]
        tops = range(size.halo, size.halo + size.side, _BAND)
        bands = [_pick(vectors, places[top : top + _BAND]) for top in tops]
    return [rows >> size.halo & (1 << size.side) - 1 for rows in bands]


def _pick(vectors: Sequence[Value], lanes: Iterable[int]) -> Value:
    """Return the named lanes, counting on from one vector to the next."""
    while len(vectors) > 2:
        both = range(2 * vectors[0].type.count)
        vectors = [a.shuffle(both, b) for a, b in zip(vectors[::2], vectors[1::2], strict=True)]
    return vectors[0].shuffle(list(lanes), vectors[1])


def _prefetch(
    halves: list[tuple[Pointer, Pointer]], result: Pointer, planes: int, bands: int
) -> None:
    lines = [*(half for pair in halves for half in pair), *(result + i for i in range(bands))]
    for plane in range(planes):
        for line in lines:
            (line + plane * bands).prefetch()


def _step(code: Code, circuit: Circuit, window: Window) -> None:
    """Advance the window by one generation. One more cell along each edge turns to rubbish."""
    cells = list(zip(*([vector.value for vector in plane] for plane in window), strict=True))
    count, lanes = len(cells), cells[0][0].type.count
    gate = sliding_gates(code)

    def row(index: int) -> list[Value]:
        centre = circuit.indicators(code.gate, cells[index])
        west, east = [bits << 1 for bits in centre], [bits >> 1 for bits in centre]
        return circuit.row(gate, west, centre, east)

    def rolled(signals: list[Value], by: int) -> list[Value]:
        return [s.shuffle([(lane + by) % lanes for lane in range(lanes)]) for s in signals]

    top, bottom = row(0), row(count - 1)
    above, middle = rolled(bottom, -1), top
    for index in range(count):
        if index < count - 2:
            below = row(index + 1)
        else:
            below = bottom if index == count - 2 else rolled(top, 1)
        stepped = circuit.step(gate, (above, middle, below), cells[index])
        for plane, value in zip(window, stepped, strict=True):
            plane[index].value = value
        above, middle = middle, below


def _dirty_links(changes: list[Value], buffer: Value, size: Size) -> Value:
    """Return a bit each for: any change, one in the border columns, in its rows, and in both."""
    from_first, border = buffer.equals(0), 2 * size.halo  # What a neighbour's window takes in.
    depth, strip = border // _BAND, (1 << border) - 1
    anywhere = _union(changes)
    columns = from_first.choose(strip << size.side - border, strip).resized(anywhere.type.element)
    rows = from_first.choose(_union(changes[-depth:]), _union(changes[:depth]))
    parts = anywhere, anywhere & columns, rows, rows & columns
    return _union(_any(part) << bit for bit, part in enumerate(parts))


def _union(values: Iterable[Value]) -> Value:
    return reduce(or_, values)


def _any(vector: Value) -> Value:
    """Return 1 if any bit is set, else 0."""
    return vector.differs(0).bits_as(ir.IntType(_BAND)).differs(0).resized(WORD)
