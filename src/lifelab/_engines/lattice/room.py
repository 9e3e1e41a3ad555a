"""The scratch space in which a thread takes blocks through some sweeps."""

import math
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from lifelab._compiler.lanes.draws import KEPT_WORDS
from lifelab._compiler.lanes.script import AXES
from lifelab._compiler.lanes.sweep import Sweep
from lifelab._engines.lattice.blocks import Blocks, reach_of
from lifelab._engines.lattice.world import Shape
from lifelab._host.counts import ceil_div
from lifelab._rules.layout import Layout

ZERO = 8 * KEPT_WORDS  # The place of a word that stays 0.
_LINE = 64  # Bytes.


class Room:
    """A flat array for each field, and spare ones, all with one shape. Places are in bytes."""

    def __init__(
        self, sweeps: Sequence[Sweep], layout: Layout, shape: Shape, blocks: Blocks
    ) -> None:
        self.lanes = max((sweep.lanes for sweep in sweeps), default=16)
        self.placed = any(sweep.placed for sweep in sweeps)
        self.sizes = [field.dtype.itemsize for field in layout.fields]
        self.origin, self.extents = [], []  # where a block's own first cell is; the array's sides
        for axis, (size, reach) in enumerate(zip(blocks.sizes, reach_of(sweeps), strict=True)):
            unit, whole = 1 if axis else self.lanes, size == shape.sides[axis]
            padding = max(((*sweep.margin, 0)[axis] for sweep in sweeps), default=0)
            padding += 0 if whole else blocks.depth * reach
            self.origin.append(_rounded_up(padding, unit) if whole or self.placed else padding)
            self.extents.append(_rounded_up(self.origin[-1] + size + padding, unit))
        self.pitches = [math.prod(self.extents[:axis]) for axis in range(AXES)]

        cells, self.size = math.prod(self.extents), ZERO + 8
        # Lanes outside a box may read a little way past the first array and the last.
        guard = 16 * (self.pitches[shape.dimensions - 1] + self.origin[0] + self.lanes)
        self._taken(guard)
        self.fields = []
        for field, size in enumerate(self.sizes):
            drift = blocks.depth * sum(self.drift(sweep, field) for sweep in sweeps)
            self.fields.append(self._taken((drift + cells) * size) + drift * size)
        spares = (
            [size * (self.extents[0] if by_row else cells) for size, by_row in sweep.spares]
            for sweep in sweeps
        )
        self.spares = [self._taken(max(each)) for each in zip_longest(*spares, fillvalue=0)]
        self.marks = self._taken(cells)
        self.earlier = [self._taken(cells * size) for size in self.sizes]
        self.coordinates = [self._taken(8 * extent * self.placed) for extent in self.extents]
        self._taken(guard)

    def drift(self, sweep: Sweep, field: int) -> int:
        """Return how many items before its old place a sweep writes a field."""
        offsets = sweep.offsets.get(field, []) if field in sweep.written else []
        back = max([0, *(-int(np.dot(offset, self.pitches[:3])) for offset in offsets)])
        return _rounded_up(back, self.lanes)

    def _taken(self, size: int) -> int:
        """Return the place of some more bytes, staggered so as not to crowd a set of the cache."""
        place = _rounded_up(self.size, _LINE) + 3 * _LINE
        self.size = place + size
        return place


def _rounded_up(number: int, unit: int) -> int:
    return ceil_div(number, unit) * unit
