"""Cut a stack into blocks that the cache holds, and choose how many generations each takes at once.

The blocks depend on the rule and the boards' shape alone, never on the threads, so that sums of
floats are always added in the same order. Nothing else here affects a result.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from lifelab._compiler.lanes.script import AXES
from lifelab._compiler.lanes.sweep import Sweep
from lifelab._compiler.targets import Target
from lifelab._engines.lattice.world import Shape
from lifelab._host.counts import ceil_div
from lifelab._rules.layout import Layout

_CACHE_BYTES = 96 << 10  # For each word of a vector: cores with wider ones have larger caches.
_LEAST_CELLS = 1 << 14  # Fat cells overflow into the third level, or they would be all halo.
_CYCLES_PER_BLOCK = 1 << 22  # For a generation. Threads need several blocks, and Ctrl-C short ones.
_ROW_BYTES = 2048  # Of a block's narrowest field. Memory streams well only in long runs.
_HALOS_PER_BLOCK = 4  # A block is at least so many times as wide as its reach.
_DEPTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_FAR_COPY, _NEAR_COPY = 0.25, 0.04  # Cycles to load or store a byte: in memory, and in the cache.

# Under until_stable, by dimensions: a block's sides with its halo, and that halo. They are small,
# so that little is computed where nothing changes, and then larger for an avalanche that lasts.
_TILES: dict[int, list[tuple[tuple[int, ...], int]]] = {
    1: [((1024,), 64), ((2048,), 256)],
    2: [((128, 64), 12), ((192, 160), 28)],
    3: [((64, 20, 20), 2), ((64, 40, 40), 4)],
}


class Blocks(NamedTuple):
    """A division of a stack."""

    sizes: tuple[int, ...]  # along each axis. The last block of a row may be smaller.
    depth: int  # the most generations in a pass
    cycles: float  # roughly, for one block and generation


def reach_of(sweeps: Sequence[Sweep]) -> list[int]:
    """Return how far a cell's influence goes through some sweeps, along each axis."""
    return [sum(sweep.reach[axis] for sweep in sweeps) for axis in range(AXES - 1)] + [0]


def large_blocks(
    sweeps: Sequence[Sweep], layout: Layout, shape: Shape, target: Target, deep: bool
) -> Blocks:
    """Return the blocks for sweeping every cell."""
    sizes = [field.dtype.itemsize for field in layout.fields]
    spares = max(
        (sum(size for size, by_row in each.spares if not by_row) for each in sweeps), default=0
    )
    cost, reach = _cost(sweeps), reach_of(sweeps)
    cache = _CACHE_BYTES * max(target.lanes, 4)
    cells = max(cache // (sum(sizes) + spares), _LEAST_CELLS)
    block = _block(
        min(cells, int(_CYCLES_PER_BLOCK / cost)), _ROW_BYTES // min(sizes), reach, shape
    )

    if any(sweep.placed for sweep in sweeps):  # Draws come in groups of 64.
        block = min(ceil_div(block[0], 64) * 64, shape.sides[0]), *block[1:]

    moved = sum(sizes) + sum(sizes[f] for f in {f for sweep in sweeps for f in sweep.written})
    near = sum(sizes) * shape.cells * shape.boards < cache
    copying = moved * (_NEAR_COPY if near else _FAR_COPY)

    def padded(depth: float) -> float:
        cut = zip(block, shape.sides, reach, strict=True)
        return math.prod(size + (2 * depth * far if size < side else 0) for size, side, far in cut)

    def work(depth: int) -> float:
        return padded(depth) * copying / depth + padded((depth - 1) / 2) * cost

    def fits(depth: int) -> bool:
        """A field drifts by its reach in each sweep, so depth needs room even with no halo."""
        drift = depth * reach[shape.dimensions - 1] / block[shape.dimensions - 1]
        return depth == 1 or (drift < 1 and depth * cost * padded(0) < 8 * _CYCLES_PER_BLOCK)

    depth = min(filter(fits, _DEPTHS), key=work) if deep else 1
    return Blocks(block, depth, cost * math.prod(block))


def _block(cells: int, widest: int, reach: Sequence[int], shape: Shape) -> tuple[int, ...]:
    """Return the sides of a block of about so many cells: several boards, if they are small."""
    sides, block = shape.sides[: shape.dimensions], []
    for axis, side in enumerate(sides):
        fair = int(cells ** (1 / (len(sides) - axis)))
        fair = fair if axis else min(4 * fair, widest)
        most = max(fair, cells // math.prod(sides[axis + 1 :]), _HALOS_PER_BLOCK * reach[axis], 1)
        block.append(_even(side, most))
        cells //= block[-1]
    boards = _even(shape.boards, max(cells, 1)) if math.prod(block) == shape.cells else 1
    return (*block, boards, 1, 1)[:AXES]


def small_blocks(
    usual: Sequence[Sweep], widest: Sequence[Sweep], shape: Shape, draws: bool, long: bool
) -> Blocks:
    """Return the blocks for until_stable. A pass's halo lies within the blocks next to its own."""
    reach, (tile, halo) = reach_of(widest), _TILES[shape.dimensions][long]
    depth = 1 if draws else max(1, halo // max(*reach, 1))
    block = [
        _even(side, max(size - 2 * (depth + 1) * far, 2 * depth * far))
        for side, size, far in zip(shape.sides, tile, reach, strict=False)
    ]
    boards = 1 if draws else max(1, math.prod(tile) // shape.cells)
    sizes = (*block, min(boards, shape.boards), 1, 1)[:AXES]
    return Blocks(sizes, depth, _cost(usual) * math.prod(sizes))


def _cost(sweeps: Sequence[Sweep]) -> float:
    return sum(sweep.cost for sweep in sweeps) + _NEAR_COPY


def _even(side: int, most: int) -> int:
    """Return the size of nearly equal parts of a side."""
    return ceil_div(side, ceil_div(side, most))
