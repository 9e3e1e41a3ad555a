"""A rule's kernel for the pool: run the tiles that are due, and queue those that they disturb.

A round writes over the buffer of two rounds ago. If a tile's *window*, the square of 32 cells that
it is computed from, is the same as it was then, so is its result, and that is already in place. So
a tile sleeps until its window changes, and anything whose period divides two rounds costs nothing.

The queue is kept here, and not between calls, because scalar work then hides behind the vectors.

Two windows are stepped side by side, where vectors are wide enough. In n vectors, each lane holds
n rows of one of them, so the rows above and below are whole vectors. Rubbish creeps in from a
window's edge, a cell a generation.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import chain, product
from operator import add, or_
from typing import Any

import numpy as np
from llvmlite import ir

from lifelab._analysis.compiled.pool import (
    ANYWHERE,
    ENVELOPE_PLANE,
    LIVE_PLANE,
    SIDE,
    STRIDE,
    TILE,
    VISIT,
    VOID,
    Pool,
)
from lifelab._compiler.adders import sliding_gates
from lifelab._compiler.circuit import Circuit, circuits
from lifelab._compiler.language import WORD, Code, Pointer, Value, Variable
from lifelab._compiler.targets import Kernel, Target
from lifelab._rules import Automaton

_WINDOW = SIDE + 2 * STRIDE
_ROW = ir.IntType(_WINDOW)
_HEIGHT = 2 * STRIDE  # Of a band: the rows that are loaded and stored as one vector.
_BAND, _BANDS = ir.VectorType(_ROW, _HEIGHT), SIDE // _HEIGHT

Bands = list[Value]


@lru_cache(maxsize=256)
def rounds_kernel(automaton: Automaton, target: Target, *, envelope: bool) -> Kernel:
    """Return kernel(pool, populations, rounds), which writes the population after each round.

    It returns how many rounds it ran. That is fewer if one leaves the pool `lacking`.
    """
    return Kernel(write_rounds_kernel(automaton, target, envelope=envelope), target)


def write_rounds_kernel(automaton: Automaton, target: Target, *, envelope: bool) -> ir.Function:
    """Return the IR of `rounds_kernel`."""
    code = Code("run_rounds", target, 3)
    pool, populations, rounds = code.arguments
    [circuit] = circuits(automaton, ternary=target.ternary)
    abreast = min(2, target.lanes // 2)
    done, lacking = Variable(code.constant(0)), Variable(code.constant(0))
    with code.repeat_while(lambda: (done.value < rounds) & lacking.value.equals(0)):
        now = _Round(pool.pointer(), 3 if envelope else 1, abreast)
        with code.loop(now.due, step=abreast) as first:
            places = [first + offset for offset in range(abreast)]
            planes = [list(map(Variable, _dealt(windows))) for windows in now.load(places)]
            with code.loop(now.get("stride")):
                _step(circuit, planes[LIVE_PLANE])
                for index, ever in enumerate(planes[ENVELOPE_PLANE] if envelope else ()):
                    ever.value |= planes[LIVE_PLANE][index].value
            results = zip(*(_middles(_values(plane)) for plane in planes), strict=True)
            for place, result in zip(places, results, strict=True):
                now.store(place, result)
        now.finish()
        populations.pointer()[done.value] = now.get("population")
        done.value, lacking.value = done.value + 1, now.get("lacking")
    return code.finish(done.value)


class _Round:
    """The writer of one round. Its queue ends with the void, which a window to spare may run."""

    def __init__(self, pool: Pointer, planes: int, abreast: int) -> None:
        self._pool, self._planes = pool, planes
        self._tiles, self._queues = self.get("tiles"), self.get("queues")
        self._buffer, self._clock = self.get("buffer"), self.get("clock") + 1
        self._population = Variable(self.get("overwritten"))
        self._queued, self._dirty = (Variable(pool.code.constant(0)) for _ in range(2))
        self.due = self.get("due")
        for spare in range(abreast - 1):
            self._visit(self.due + spare, "tiles")[self._buffer] = VOID

    def get(self, name: str) -> Value:
        return self._pool[Pool.place_of(name)]

    def _visit(self, place: Value, name: str) -> Pointer:
        return _member(self._queues, place, VISIT, name)

    def _links(self, place: Value) -> Pointer:
        tile = self._visit(place, "tiles")[self._buffer].resized(WORD)
        return _member(self._tiles, tile, TILE, "links") + 4 * self._buffer

    def _bands(self, tile: Value, plane: int, buffer: Value | int) -> Pointer:
        rows = _member(self._tiles, tile.resized(WORD) + plane, TILE, "rows")
        return rows.of(_BAND) + buffer * _BANDS

    def load(self, places: list[Value]) -> list[list[Bands]]:
        """Return, for each plane, the windows of some tiles in the queue."""
        code, windows = self._pool.code, list(product(range(self._planes), places))
        bands = [[Variable(code.constant(0, _BAND)) for _ in range(_BANDS + 1)] for _ in windows]
        for buffer in (0, 1):
            with code.when(self._buffer.equals(buffer)):
                skipped = buffer * (SIDE - 2 * STRIDE)
                for (plane, place), variables in zip(windows, bands, strict=True):
                    links = self._links(place)
                    square = [self._bands(links[i ^ 3 * buffer], plane, buffer) for i in range(4)]
                    for index, variable in enumerate(variables, skipped // _HEIGHT):
                        south, band = divmod(index, _BANDS)
                        west, east = square[2 * south][band], square[2 * south + 1][band]
                        variable.value = west >> skipped | east << SIDE - skipped
        values = list(map(_values, bands))
        return [values[at : at + len(places)] for at in range(0, len(values), len(places))]

    def store(self, place: Value, planes: Sequence[Bands]) -> None:
        """Write a tile's result, and queue the tiles that will see a change."""
        code, links, result = place.code, self._links(place), 1 - self._buffer
        tile, changes = links[0].resized(WORD), [code.constant(0, _BAND)] * _BANDS
        for plane, bands in enumerate(planes):
            stored = self._bands(tile, plane, result)
            for index, band in enumerate(bands):
                changes[index] |= band ^ stored[index]
                stored[index] = band
        counts = _member(self._tiles, tile, TILE, "populations") + result
        count = _population(self._bands(tile, LIVE_PLANE, result))
        self._population.value += count - counts[0].resized(WORD)
        counts[0] = count.resized(_ROW)

        dirty = _dirty_links(changes, self._buffer)
        missing = dirty & _bits(links.of(ir.VectorType(_ROW, 4))[0].equals(VOID))
        self._visit(place, "dirty")[0] = (dirty | missing << 4).resized(_ROW)
        self._dirty.value |= missing
        for link in range(4):  # Which are dirty is unpredictable, so nothing here branches.
            woken = _member(self._tiles, links[link].resized(WORD), TILE, "woken")
            before = woken[0]
            clock = ((dirty ^ missing) & 1 << link).differs(0).choose(self._clock, before)
            woken[0], self._visit(self._queued.value, "tiles")[result] = clock, links[link]
            self._queued.value += clock.differs(before).resized(WORD)

    def finish(self) -> None:
        members = {
            "buffer": 1 - self._buffer,
            "population": self._population.value,
            "overwritten": self.get("population"),
            "clock": self._clock,
            "due": self._queued.value,
            "visited": self.due,
            "lacking": self._dirty.value.differs(0).resized(WORD),
            "visits": self.get("visits") + self.due,
        }
        for name, value in members.items():
            self._pool[Pool.place_of(name)] = value


def _member(records: Value, index: Value, kind: np.dtype[Any], name: str) -> Pointer:
    """Return where the integers of one member of a record are."""
    assert kind.fields is not None
    member, offset, *_ = kind.fields[name]
    return (records + index * kind.itemsize + offset).pointer(ir.IntType(8 * member.base.itemsize))


def _values(variables: Sequence[Variable]) -> list[Value]:
    return [variable.value for variable in variables]


def _dealt(windows: list[Bands]) -> list[Value]:
    """Return the vectors in which some windows are stepped: eight, or four of twice the width."""
    upper, lower = (
        _transposed([_joined([(band, half) for band in row]) for row in zip(*windows, strict=True)])
        for half in (0, 4)
    )
    if 2 * upper[0].code.target.lanes == upper[0].type.count:
        return upper + lower
    return [a.shuffle(range(2 * a.type.count), b) for a, b in zip(upper, lower, strict=True)]


def _middles(vectors: list[Value]) -> list[Bands]:
    """Return the tile in the middle of each window that was dealt."""
    if len(vectors) < _HEIGHT:
        half = vectors[0].type.count // 2
        vectors = [each.shuffle(range(at, at + half)) for at in (0, half) for each in vectors]
    upper, lower = _transposed(vectors[:4]), _transposed(vectors[4:])
    upper, lower = ([rows >> STRIDE & ANYWHERE for rows in half] for half in (upper, lower))
    return [
        [_joined([(lower[band], first), (upper[band + 1], first)]) for band in range(_BANDS)]
        for first in range(0, vectors[0].type.count, 4)
    ]


def _joined(fours: list[tuple[Value, int]]) -> Value:
    """Return a vector of four lanes from each of some vectors, from the lane that is named on."""
    parts = [vector.shuffle(range(first, first + 4)) for vector, first in fours]
    while len(parts) > 1:
        both = range(2 * parts[0].type.count)
        parts = [a.shuffle(both, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def _transposed(vectors: list[Value]) -> list[Value]:
    """Exchange lane i of vector j with lane j of vector i, within each four lanes."""
    lanes = vectors[0].type.count
    low = [lane // 4 * 4 + lane % 4 // 2 + lane % 2 * lanes for lane in range(lanes)]
    for _ in range(2):
        pairs = zip(vectors[:2], vectors[2:], strict=True)
        vectors = [a.shuffle([lane + by for lane in low], b) for a, b in pairs for by in (0, 2)]
    return vectors


def _step(circuit: Circuit, plane: list[Variable]) -> None:
    """Advance some windows by one generation."""
    cells = _values(plane)
    code, count = cells[0].code, len(cells)
    gate, windows = sliding_gates(code), range(count * cells[0].type.count // _WINDOW)
    lanes = [  # The window in each, and its first row.
        (window, band + top)
        for top, window, band in product(
            range(0, _HEIGHT, count), windows, range(0, _WINDOW, _HEIGHT)
        )
    ]

    def row(vector: Value) -> list[Value]:
        centre = circuit.indicators(code.gate, [vector])
        return circuit.row(gate, [c << 1 for c in centre], centre, [c >> 1 for c in centre])

    def rolled(signals: list[Value], by: int) -> list[Value]:
        order = [lanes.index((window, (top + by * count) % _WINDOW)) for window, top in lanes]
        return [signal.shuffle(order) for signal in signals]

    first, last = row(cells[0]), row(cells[-1])
    # Each row is made only as it is needed, which keeps few registers in use.
    below = chain(map(row, cells[1:-1]), [last, rolled(first, 1)])
    rows = [rolled(last, -1), first]
    for variable, vector in zip(plane, cells, strict=True):
        rows = [*rows[-2:], next(below)]
        [variable.value] = circuit.step(gate, rows, [vector])


def _population(bands: Pointer) -> Value:
    words = bands.of(WORD)
    return reduce(add, (bands.code.intrinsic("llvm.ctpop", words[i]) for i in range(SIDE // 2)))


def _dirty_links(changes: list[Value], buffer: Value) -> Value:
    """Return a bit each for: any change, one in the border columns, in its rows, and in both.

    The border, which a neighbour's window takes in, is one band deep and one byte wide.
    """
    octets = ir.VectorType(ir.IntType(8), 4 * _HEIGHT)
    anywhere = _bits(reduce(or_, changes).bits_as(octets).differs(0))
    rows = _bits(buffer.equals(0).choose(changes[-1], changes[0]).bits_as(octets).differs(0))
    columns = buffer.equals(0).choose(0x44444444, 0x11111111)
    parts = anywhere, anywhere & columns, rows, rows & columns
    return reduce(or_, (part.differs(0).resized(WORD) << bit for bit, part in enumerate(parts)))


def _bits(truths: Value) -> Value:
    """Return a bit for each lane."""
    return truths.bits_as(ir.IntType(truths.type.count)).resized(WORD)
