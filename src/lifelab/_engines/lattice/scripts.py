"""Write the scripts that take one block through some sweeps.

Each side of a block is *open* or *closed*. An open side is loaded with a halo of the next blocks'
cells, which every sweep wears down by its reach. A closed side is an edge of the board, and the
cells past it are mended before each sweep that reads them. So only true cells are ever computed.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, product
from typing import Any, NamedTuple

import numpy as np

from lifelab._compiler.lanes.draws import KEPT_WORDS
from lifelab._compiler.lanes.frame import Arguments, words_of
from lifelab._compiler.lanes.script import AXES, Job, command, copier, placer
from lifelab._compiler.lanes.sweep import Sweep
from lifelab._compiler.targets import Kernel, Target
from lifelab._engines.lattice.blocks import Blocks, reach_of
from lifelab._engines.lattice.world import Shape
from lifelab._host.counts import ceil_div
from lifelab._rules.layout import Layout

_ZERO = 8 * KEPT_WORDS  # The place of a word that stays 0.
_LINE = 64  # Bytes.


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


class Room:
    """The scratch space for blocks of one size: a flat array for each field, and spare ones."""

    def __init__(
        self, sweeps: Sequence[Sweep], layout: Layout, shape: Shape, blocks: Blocks
    ) -> None:
        self.lanes = max((sweep.lanes for sweep in sweeps), default=16)
        self.origin, self.extents = [], []
        for axis, (size, reach) in enumerate(zip(blocks.sizes, reach_of(sweeps), strict=True)):
            margin = max(((*sweep.margin, 0)[axis] for sweep in sweeps), default=0)
            padding, unit = (
                margin + blocks.depth * reach * (size < shape.sides[axis]),
                1 if axis else self.lanes,
            )
            self.origin.append(ceil_div(padding, unit) * unit)
            self.extents.append(self.origin[-1] + ceil_div(size + padding, unit) * unit)
        self.pitches = [math.prod(self.extents[:axis]) for axis in range(AXES)]
        cells = math.prod(self.extents)
        # Lanes outside a box may read a little way past any array.
        guard = 8 * (2 * self.pitches[shape.dimensions - 1] + 2 * self.origin[0] + 2 * self.lanes)
        self.size = _ZERO + 8
        self._taken(guard)
        self.fields = []
        for number, field in enumerate(layout.fields):
            drift = blocks.depth * sum(self.drift(sweep, number) for sweep in sweeps)
            self.fields.append(
                self._taken((drift + cells) * field.dtype.itemsize) + drift * field.dtype.itemsize
            )
        sizes = [[each.dtype.itemsize for each in sweep.spares] for sweep in sweeps]
        self.spares = [
            self._taken(cells * max(row[place] for row in sizes if place < len(row)))
            for place in range(max(map(len, sizes), default=0))
        ]
        self.marks = self._taken(cells)
        self.earlier = [self._taken(cells * field.dtype.itemsize) for field in layout.fields]
        placed = any(sweep.placed for sweep in sweeps)
        self.coordinates = [self._taken(8 * extent * placed) for extent in self.extents]
        self._taken(guard)

    def _taken(self, size: int) -> int:
        """Return the place of some more bytes, staggered so as not to crowd a set of the cache."""
        place = ceil_div(self.size, _LINE) * _LINE + 3 * _LINE
        self.size = place + size
        return place

    def drift(self, sweep: Sweep, field: int) -> int:
        """Return how many items before its old place a sweep writes a field."""
        back = max(
            (-int(np.dot(offset, self.pitches[:3])) for offset in sweep.offsets.get(field, ())),
            default=0,
        )
        return ceil_div(back, self.lanes) * self.lanes


class _Box(NamedTuple):
    """One end of a copy, as the routine takes it."""

    word: int
    offset: int
    per_item: int
    steps: Sequence[int]


class Script:
    """A script that is being written, for blocks that have the same spans."""

    def __init__(
        self, room: Room, layout: Layout, shape: Shape, spans: Sequence[Span], target: Target
    ) -> None:
        self._room, self._shape, self._spans, self._target = room, shape, spans, target
        self._sizes = [field.dtype.itemsize for field in layout.fields]
        self._places = list(room.fields)
        self._lows, self._highs = [span.low for span in spans], [span.high for span in spans]
        self._mended: dict[
            int, Sequence[int]
        ] = {}  # How far past the closed sides, for each field.
        self._core = [span.size for span in spans]
        self.words: list[int] = []

    def load(self, fields: Sequence[int], placed: bool) -> None:
        """Copy some fields in, with the halo, and list the cells' coordinates if `placed`."""
        for field, runs in product(fields, product(*(span.runs for span in self._spans))):
            places, counts, sources = zip(*runs, strict=True)
            self._copy(
                self._held(field, places), self._board(field, sources), counts, self._sizes[field]
            )
        room = self._room
        for axis in range(AXES if placed else 0):
            where = room.coordinates[axis], room.extents[axis], axis, -room.origin[axis]
            self.words += command(placer(self._target), *where)

    def sweep(
        self, sweep: Sweep, stream: int, age: int, repeat: int, *, marking: bool = False
    ) -> None:
        """Take a sweep. With `marking`, cells that fault are marked in the job's last array."""
        room = self._room
        for field, reach in sweep.reaches.items():
            self._mend(field, reach)
        for axis, far in enumerate(sweep.reach):
            self._lows[axis] += far * (not self._spans[axis].closed[0])
            self._highs[axis] -= far * (not self._spans[axis].closed[1])
        arrays = [*self._places, *room.spares[: len(sweep.spares)]]
        for field in sweep.written:
            self._places[field] -= room.drift(sweep, field) * self._sizes[field]
            self._mended.pop(field, None)
            arrays.append(self._places[field])
        marks = self._scratch(room.marks, 1, [0] * AXES)
        if marking:
            self._copy(marks, _Box(Job.SCRATCH, _ZERO, 0, [0] * AXES), self._core, 1)
        self._call(
            sweep.routine,
            self._lows,
            self._highs,
            age,
            repeat,
            stream,
            room.marks * marking,
            arrays,
        )
        if marking:
            self._copy(
                self._board(len(self._sizes), [0] * AXES, written=True), marks, self._core, 1
            )

    def remember(self, fields: Sequence[int]) -> None:
        """Keep a copy of the block's own cells, which a tally reads as further fields."""
        for field in fields:
            size = self._sizes[field]
            self._copy(
                self._scratch(self._room.earlier[field], size, [0] * AXES),
                self._held(field),
                self._core,
                size,
            )

    def tally(self, routine: Kernel, first: int) -> None:
        """Add up the block's own cells, into the block's totals from `first` on."""
        self._call(
            routine, [0] * AXES, self._core, 0, 0, 0, first, [*self._places, *self._room.earlier]
        )

    def store(self, fields: Sequence[int]) -> None:
        for field in fields:
            self._copy(
                self._board(field, written=True), self._held(field), self._core, self._sizes[field]
            )

    def copy_back(self, fields: Sequence[int]) -> None:
        """Copy the block's own cells from the arrays that were written to those that were read."""
        for field in fields:
            self._copy(
                self._board(field), self._board(field, written=True), self._core, self._sizes[field]
            )

    def _call(self, routine: Kernel, lows: Sequence[int], highs: Sequence[int], *rest: Any) -> None:
        room = self._room
        low, high = (
            [a + b for a, b in zip(side, room.origin, strict=True)] for side in (lows, highs)
        )
        arguments: Arguments[int] = Arguments._make(
            [low, high, room.pitches, room.coordinates, *rest]
        )
        self.words += command(routine, *words_of(arguments))

    def _mend(self, field: int, reach: Sequence[int]) -> None:
        """Fill in a field past the closed sides, an axis at a time, which gets corners right."""
        if all(a <= b for a, b in zip(reach, self._mended.get(field, (0, 0, 0)), strict=True)):
            return
        self._mended[field] = reach
        lows, highs = list(self._lows), list(self._highs)
        for axis, far in enumerate(reach):
            closed, ends = self._spans[axis].closed, (lows[axis], highs[axis])
            past = (
                range(ends[0] - far * closed[0], ends[0]),
                range(ends[1], ends[1] + far * closed[1]),
            )
            for side, places in enumerate(past):
                for place, count, source, step in self._sources(
                    axis, places, ends[side] - side * self._shape.sides[axis]
                ):
                    counts = [high - low for low, high in zip(lows, highs, strict=True)]
                    counts[axis] = count
                    to, taken = (
                        self._held(field, [*lows[:axis], at, *lows[axis + 1 :]])
                        for at in (place, source)
                    )
                    steps = [
                        pitch * (step if each == axis else 1)
                        for each, pitch in enumerate(taken.steps)
                    ]
                    taken = (
                        taken._replace(steps=steps)
                        if step
                        else _Box(Job.SCRATCH, _ZERO, 0, [0] * AXES)
                    )
                    self._copy(to, taken, counts, self._sizes[field])
            lows[axis], highs[axis] = past[0].start, past[1].stop

    def _sources(self, axis: int, places: range, first: int) -> Iterator[tuple[int, int, int, int]]:
        """Yield (place, count, source, step) for runs past an edge. The board starts at `first`."""
        side, edge = self._shape.sides[axis], self._shape.edges[axis]
        for lap, same in groupby(places, lambda place: (place - first) // side):
            run = list(same)
            step = {"wrap": 1, "dead": 0, "reflect": -1 if lap % 2 else 1}[edge]
            yield run[0], len(run), int(self._shape.on_board(axis, run[0] - first)) + first, step

    def _held(self, field: int, corner: Sequence[int] = (0,) * AXES) -> _Box:
        return self._scratch(self._places[field], self._sizes[field], corner)

    def _scratch(self, place: int, size: int, corner: Sequence[int]) -> _Box:
        steps = [pitch * size for pitch in self._room.pitches]
        offset = sum(
            (a + b) * step for a, b, step in zip(corner, self._room.origin, steps, strict=True)
        )
        return _Box(Job.SCRATCH, place + offset, 0, steps)

    def _board(
        self, field: int, corner: Sequence[int] = (0,) * AXES, *, written: bool = False
    ) -> _Box:
        size = (*self._sizes, 1)[field]
        steps = [pitch * size for pitch in self._shape.pitches]
        offset = sum(at * step for at, step in zip(corner, steps, strict=True))
        return _Box(Job.FIRST_ARRAY + field + written * (len(self._sizes) + 1), offset, size, steps)

    def _copy(self, to: _Box, source: _Box, counts: Sequence[int], size: int) -> None:
        axes = list(range(AXES))
        if counts[0] < 8:  # A short row is a poor inner loop.
            axes.sort(key=lambda axis: -counts[axis])
        ends = ((*box[:3], *(box.steps[axis] for axis in axes)) for box in (to, source))
        self.words += command(
            copier(self._target), size, *(counts[axis] for axis in axes), *next(ends), *next(ends)
        )
