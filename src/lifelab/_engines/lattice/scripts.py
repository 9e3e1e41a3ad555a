"""Write the scripts that take one block through some sweeps.

Each side of a block is *open* or *closed*. An open side is loaded with a halo of the next blocks'
cells, which every sweep wears down by its reach. A closed side is an edge of the board, and the
cells past it are mended before each sweep that reads them. So only true cells are ever computed.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise, product
from typing import NamedTuple

from lifelab._compiler.lanes.copying import Box, copy
from lifelab._compiler.lanes.frame import Arguments, words_of
from lifelab._compiler.lanes.script import AXES, Job, command, placer
from lifelab._compiler.lanes.sweep import Sweep
from lifelab._compiler.targets import Kernel, Target
from lifelab._engines.lattice.room import ZERO, Room
from lifelab._engines.lattice.world import Shape
from lifelab._rules.layout import Layout

_OWN = (0,) * AXES  # The place of a block's own first cell.


class Span(NamedTuple):
    """A block along one axis. Places count from its own first cell."""

    size: int
    low: int  # The cells that are loaded.
    high: int
    closed: tuple[bool, bool]
    runs: tuple[tuple[int, int, int], ...]  # (place, count, where on the board that is)

    @classmethod
    def of(cls, start: int, size: int, halo: int, side: int, edge: str) -> "Span":
        size = min(size, side - start)
        if edge == "wrap" and size < side:
            low, high, closed = -halo, size + halo, (False, False)
        else:
            low, high = -min(halo, start), min(size + halo, side - start)
            closed = start + low == 0, start + high == side
        cuts = sorted({low, high, *range(low + (-start - low) % side, high, side)})
        runs = ((a, b - a, (start + a) % side - start) for a, b in pairwise(cuts))
        return cls(size, low, high, closed, tuple(runs))


class Script:
    """A script that is being written, for blocks that have the same spans.

    The board has this `layout`. The room may hold its integers in fewer bytes.
    """

    def __init__(
        self, room: Room, layout: Layout, shape: Shape, spans: Sequence[Span], target: Target
    ) -> None:
        self._room, self._shape, self._spans, self._target = room, shape, spans, target
        self._sizes = [*(field.dtype.itemsize for field in layout.fields), 1]  # The last is marks.
        self._places = list(room.fields)
        self._lows, self._highs = [span.low for span in spans], [span.high for span in spans]
        self._own = [span.size for span in spans]
        self._mended: dict[int, Sequence[int]] = {}  # how far past the closed sides
        self.words: list[int] = []

    def load(self, fields: Iterable[int]) -> None:
        """Copy some fields in, with the halo, and list the cells' coordinates if they matter."""
        room = self._room
        for field, runs in product(fields, product(*(span.runs for span in self._spans))):
            places, counts, sources = zip(*runs, strict=True)
            self._copy(self._held(field, places), self._board(field, sources), counts)
        for axis in range(AXES if room.placed else 0):
            where = room.coordinates[axis], room.extents[axis], axis, -room.origin[axis]
            self.words += command(placer(self._target), *where)

    def sweep(self, sweep: Sweep, stream: int, age: int, repeat: int, marking: bool) -> None:
        """Take a sweep. With `marking`, cells that fault are marked in the job's last array."""
        room = self._room
        for field, reach in sweep.reaches.items():
            self._mend(field, reach)
        for axis, far in enumerate(sweep.reach):
            self._lows[axis] += 0 if self._spans[axis].closed[0] else far
            self._highs[axis] -= 0 if self._spans[axis].closed[1] else far
        arrays = [*self._places, *room.spares[: len(sweep.spares)]]
        for field in sweep.written:
            self._places[field] -= room.drift(sweep, field) * room.sizes[field]
            self._mended.pop(field, None)
            arrays.append(self._places[field])
        arguments = self._arguments(self._lows, self._highs, arrays)
        arguments = arguments._replace(age=age, repeat=repeat, stream=stream)
        if not marking:
            self.words += command(sweep.routine, *words_of(arguments))
            return
        marks = self._scratch(room.marks, 1)
        self._copy(marks, _zeros(1), self._own)
        self.words += command(sweep.routine, *words_of(arguments._replace(marks=room.marks)))
        self._copy(self._board(len(self._sizes) - 1), marks, self._own)

    def remember(self, fields: Iterable[int]) -> None:
        """Keep a copy of the block's own cells, which a tally reads as further fields."""
        for field in fields:
            earlier = self._scratch(self._room.earlier[field], self._room.sizes[field])
            self._copy(earlier, self._held(field), self._own)

    def tally(self, routine: Kernel, first: int, axis: int = 0, rim: int = 0) -> None:
        """Add up the block's own cells, into the block's totals from `first` on.

        With a `rim`, take only so many from the start of an axis, or if it is negative, the end.
        """
        part = range(self._own[axis])[: rim or None] if rim >= 0 else range(self._own[axis])[rim:]
        lows, highs = _with(_OWN, axis, part.start), _with(self._own, axis, part.stop)
        arguments = self._arguments(lows, highs, [*self._places, *self._room.earlier])
        self.words += command(routine, *words_of(arguments._replace(marks=first)))

    def store(self, fields: Iterable[int]) -> None:
        for field in fields:
            self._copy(self._board(field, written=True), self._held(field), self._own)

    def keep(self, fields: Iterable[int]) -> None:
        """Copy the block's own cells from the arrays that are read to those that are written."""
        for field in fields:
            self._copy(self._board(field, written=True), self._board(field), self._own)

    def _mend(self, field: int, reach: Sequence[int]) -> None:
        """Fill in a field past the closed sides, an axis at a time, which gets corners right."""
        if all(a <= b for a, b in zip(reach, self._mended.get(field, _OWN), strict=False)):
            return
        self._mended[field] = reach
        lows, highs = list(self._lows), list(self._highs)
        for axis, far in enumerate(reach):
            (before, after), low, high = self._spans[axis].closed, lows[axis], highs[axis]
            runs = [
                *self._past_edge(axis, range(low - far * before, low), low),
                *self._past_edge(
                    axis, range(high, high + far * after), high - self._shape.sides[axis]
                ),
            ]
            for place, count, source, step in runs:
                to, taken = (self._held(field, _with(lows, axis, at)) for at in (place, source))
                taken = taken._replace(steps=_with(taken.steps, axis, step * taken.steps[axis]))
                counts = _with([b - a for a, b in zip(lows, highs, strict=True)], axis, count)
                self._copy(to, taken if step else _zeros(to.size), counts)
            lows[axis], highs[axis] = low - far * before, high + far * after

    def _past_edge(self, axis: int, places: range, first: int) -> Iterator[tuple[int, ...]]:
        """Yield (place, count, source, step) for runs of places. The board starts at `first`."""
        side, edge = self._shape.sides[axis], self._shape.edges[axis]
        for lap, same in groupby(places, lambda place: (place - first) // side):
            start, *rest = same
            step = {"wrap": 1, "dead": 0, "reflect": -1 if lap % 2 else 1}[edge]
            yield start, 1 + len(rest), int(self._shape.on_board(axis, start - first)) + first, step

    def _arguments(
        self, lows: Sequence[int], highs: Sequence[int], arrays: list[int]
    ) -> Arguments[int]:
        room = self._room
        low, high = (
            [a + b for a, b in zip(side, room.origin, strict=True)] for side in (lows, highs)
        )
        return Arguments(low, high, room.pitches, room.coordinates, 0, 0, 0, 0, arrays)

    def _held(self, field: int, corner: Sequence[int] = _OWN) -> Box[int]:
        return self._scratch(self._places[field], self._room.sizes[field], corner)

    def _scratch(self, place: int, size: int, corner: Sequence[int] = _OWN) -> Box[int]:
        steps = [pitch * size for pitch in self._room.pitches]
        offset = _dot(corner, steps) + _dot(self._room.origin, steps)
        return Box(size, Job.SCRATCH, place + offset, 0, steps)

    def _board(
        self, field: int, corner: Sequence[int] = _OWN, *, written: bool = False
    ) -> Box[int]:
        size, word = self._sizes[field], Job.FIRST_ARRAY + field + written * len(self._sizes)
        steps = [pitch * size for pitch in self._shape.pitches]
        return Box(size, word, _dot(corner, steps), 1, steps)

    def _copy(self, to: Box[int], source: Box[int], counts: Sequence[int]) -> None:
        self.words += copy(to, source, counts, self._target)


def _zeros(size: int) -> Box[int]:
    return Box(size, Job.SCRATCH, ZERO, 0, _OWN)


def _with(numbers: Sequence[int], axis: int, number: int) -> list[int]:
    return [*numbers[:axis], number, *numbers[axis + 1 :]]


def _dot(places: Sequence[int], steps: Sequence[int]) -> int:
    return sum(place * step for place, step in zip(places, steps, strict=True))
