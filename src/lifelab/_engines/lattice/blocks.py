"""Cut a stack into blocks that the cache holds, and choose how many generations each takes at once.

The blocks depend on the rule and the boards' shape alone, never on the threads, so that sums of
floats are always added in the same order. Nothing else here affects a result.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from lifelab._compiler.lanes.script import AXES
from lifelab._compiler.lanes.sweep import Sweep
from lifelab._engines.lattice.world import Shape
from lifelab._host.counts import ceil_div
from lifelab._rules.layout import Layout

_CACHE_BYTES = 384 << 10  # Most of a core's second level.
_LEAST_CELLS = 1 << 14  # Fat cells overflow into the third level, or they would be all halo.
_CYCLES_PER_BLOCK = 1 << 22  # For a generation. Threads need several blocks, and Ctrl-C short ones.
_WIDEST = {2: 512, 3: 128}
_HALOS_PER_BLOCK = 4  # A block is at least so many times as wide as its reach.
_DEPTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_FAR_COPY, _NEAR_COPY = 0.3, 0.05  # Cycles to load or store a byte: in memory, and in the cache.

# Under until_stable: small, so that little is computed where nothing changes.
_TILES = {1: (1024,), 2: (64, 32), 3: (32, 16, 16)}
_TILE_HALO = {1: 32, 2: 8, 3: 2}


class Blocks(NamedTuple):
    """A division of a stack."""

    sizes: tuple[int, ...]  # along each axis. The last block of a row may be smaller.
    depth: int  # the most generations in a pass
    cycles: float  # roughly, for one block and generation


def reach_of(sweeps: Sequence[Sweep]) -> list[int]:
    """Return how far a cell's influence goes through some sweeps, along each axis."""
    return [sum(sweep.reach[axis] for sweep in sweeps) for axis in range(AXES - 1)] + [0]


def large_blocks(sweeps: Sequence[Sweep], layout: Layout, shape: Shape, deep: bool) -> Blocks:
    """Return the blocks for sweeping every cell."""
    sizes = [field.dtype.itemsize for field in layout.fields]
    spares = max((sum(each.dtype.itemsize for each in sweep.spares) for sweep in sweeps), default=0)
    cost, reach = sum(sweep.cost for sweep in sweeps) + 0.05, reach_of(sweeps)
    cells = max(_CACHE_BYTES // (sum(sizes) + spares), _LEAST_CELLS)
    cells = max(1, min(cells, int(_CYCLES_PER_BLOCK / cost)))

    block, left = [], cells
    for axis, side in enumerate(shape.sides[: shape.dimensions]):
        rest = math.prod(shape.sides[axis + 1 : shape.dimensions])
        fair = (
            min(_WIDEST.get(shape.dimensions, 0), 3 * math.isqrt(left))
            if axis == 0
            else math.isqrt(left)
        )
        block.append(
            _even(
                side, max(fair * (rest > 1), left // rest, _HALOS_PER_BLOCK * reach[axis], 1), axis
            )
        )
        left //= block[-1]
    whole = math.prod(block) == shape.cells
    block = [*block, _even(shape.boards, max(left, 1), 1) if whole else 1, 1, 1][:AXES]

    moved = sum(sizes) + sum(sizes[f] for f in {f for sweep in sweeps for f in sweep.written})
    near = sum(sizes) * shape.cells * shape.boards < _CACHE_BYTES
    copying = moved * (_NEAR_COPY if near else _FAR_COPY)

    def padded(depth: float) -> float:
        cut = zip(block, shape.sides, reach, strict=True)
        return math.prod(size + (2 * depth * far if size < side else 0) for size, side, far in cut)

    def work(depth: int) -> float:
        return padded(depth) * copying / depth + padded((depth - 1) / 2) * cost

    def fits(depth: int) -> bool:
        """A field drifts by its reach in each sweep, so depth needs room even with no halo."""
        drift = depth * reach[shape.dimensions - 1] / block[shape.dimensions - 1]
        return depth == 1 or (drift < 1 and depth * cost * cells < 8 * _CYCLES_PER_BLOCK)

    depth = min(filter(fits, _DEPTHS), key=work) if deep else 1
    return Blocks(tuple(block), depth, cost * math.prod(block))


def small_blocks(sweeps: Sequence[Sweep], shape: Shape, draws: bool) -> Blocks:
    """Return the blocks for until_stable. A pass's halo lies within the blocks next to its own."""
    reach, tile = reach_of(sweeps), _TILES[shape.dimensions]
    depth = 1 if draws else max(1, _TILE_HALO[shape.dimensions] // max(*reach, 1))
    block = [
        _even(side, max(size, 4 * depth * far), axis)
        for axis, (side, size, far) in enumerate(zip(shape.sides, tile, reach, strict=False))
    ]
    boards = 1 if draws else max(1, math.prod(tile) // shape.cells)
    sizes = (*block, min(boards, shape.boards), 1, 1)[:AXES]
    return Blocks(sizes, depth, (sum(sweep.cost for sweep in sweeps) + 0.05) * math.prod(sizes))


def _even(side: int, most: int, axis: int) -> int:
    """Return the size of nearly equal parts of a side. Along a row, they are whole vectors."""
    size = ceil_div(side, ceil_div(side, most))
    return size if axis else min(side, ceil_div(size, 64) * 64)
