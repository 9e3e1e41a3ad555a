"""Cut a board into blocks for the stencil kernel, and choose the generations in a pass."""

import math
from collections.abc import Sequence

from lifelab._compiler.bit_steps import CHEAP
from lifelab._compiler.draws import ANSWERS_PER_BOUND, digits_of
from lifelab._compiler.geometry import Variant
from lifelab._compiler.settling import Rounds, settling_kernel
from lifelab._compiler.stencil import LEAST_PITCH, SLACK, stencil_kernel
from lifelab._compiler.steppers import Compiled
from lifelab._compiler.targets import Target
from lifelab._engines.dense.extent import Extent, Triple
from lifelab._engines.dense.kernel_plan import KernelPlan, layout_of
from lifelab._engines.dense.settling import SettlingPlan
from lifelab._host.counts import ceil_div

_CACHE_WORDS = 200_000  # Scratch space. Most steps are slow enough to stream it from any cache.
_NEAR_CACHE_WORDS = 3000  # The cheapest need the first level.
_DEPTHS = (2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256, 512)
_GIVE_UP = 1.2  # No deeper pass is tried after one that takes so much more work or room.
_WIDEST_BLOCK = 72  # Words, unless the board is one row.
_LARGE = 1 << 21  # Cells.
_HALOS_PER_BLOCK = 3  # A block is at least so many times as wide and as high as its reach.

# In instructions for 512 cells, as a stepper's cost is.
_COPY_COST = 40  # Loading and storing a plane.
_ROW_COST = 120  # And for each row.
_WORK_PER_THREAD = 400_000  # With less in a pass, waking a thread costs as much as it saves.
_WORK_PER_BLOCK = 1 << 27  # Ctrl-C waits for so much.
_WORK_PER_CALL = 1 << 24  # A few milliseconds.

# For settling a board, by the number of axes that the rule looks along.
_SMALL_BLOCKS = (15, 1, 1), (15, 1, 1), (3, 32, 1), (1, 12, 12)
_SMALL_HALOS = 1, 32, 16, 2  # Cells.
_MOST_DUE = 0.3  # Of the small blocks. With more, the whole board is quicker in large ones.


def stencil_plans(
    stages: Sequence[Compiled], target: Target, extent: Extent, threads: int, variant: Variant
) -> tuple[KernelPlan | SettlingPlan, ...]:
    """Return a plan for each stage. Only one that is the whole generation can take many."""
    plans: list[KernelPlan | SettlingPlan] = []
    variant = variant._replace(large=math.prod(extent.sides) >= _LARGE)
    for stage in stages:
        planner, colour = _Planner(stage, target, extent, variant), stage.stencil.sweeps[0].colour
        if stage.until_stable:
            plans.append(planner.settling(threads))
        elif colour and colour.second:  # It finds the first's answers block by block.
            first = plans[-1]
            assert isinstance(first, KernelPlan)
            layout = first.layout
            block = layout.block_words, layout.block_rows, layout.block_layers
            plans.append(planner.plan(block, 1, first.workers))
        else:
            plans.append(planner.shared(planner.best_depth() if len(stages) == 1 else 1, threads))
    return tuple(plans)


class _Planner:
    """Estimates the work of one stage on one board."""

    def __init__(self, stage: Compiled, target: Target, extent: Extent, variant: Variant) -> None:
        self._stage, self._target, self._extent, self._variant = stage, target, extent, variant
        self._stencil = stencil = stage.stencil
        self._cost, self._halo = stencil.cost, stencil.halo
        self._room = _CACHE_WORDS // (stencil.own_arrays + ceil_div(stencil.spare_arrays, 2))
        if self._cost <= CHEAP and extent.height == 1:
            self._room = _NEAR_CACHE_WORDS

    def best_depth(self) -> int:
        """Return the generations in a pass that take the least work."""
        depth, least = 1, self._work(self._block(1), 1)
        for deeper in _DEPTHS if self._stencil.deep else ():
            block = self._block(deeper)
            each, words = self._work(block, deeper) / deeper, math.prod(self._padded(block, deeper))
            if each > _GIVE_UP * least or words > _GIVE_UP * self._room:
                break
            depth, least = min((depth, least), (deeper, each), key=lambda way: way[1])
        return depth

    def shared(self, depth: int, threads: int) -> KernelPlan:
        """Return a plan with large blocks, for as many threads as are worth waking."""
        work = self._work(self._block(depth), depth)
        workers = max(1, min(threads, int(work // _WORK_PER_THREAD)))
        return self.plan(self._block(depth, workers), depth, workers)

    def settling(self, threads: int) -> SettlingPlan:
        extent, axes = self._extent, max((a for a, h in enumerate(self._halo, 1) if h), default=0)
        depth = max(1, _SMALL_HALOS[axes] // max(1, *self._halo)) if self._stencil.deep else 1
        least = ceil_div(self._halo[0], 32), 2 * self._halo[1], 2 * self._halo[2]
        words, rows, layers = map(min, map(max, _SMALL_BLOCKS[axes], least), extent.words)
        if axes < 2:  # Each row is a board, and several short ones fill a block.
            rows = min(extent.height, max(1, _SMALL_BLOCKS[axes][0] // words))
        small = self.plan((words, rows, layers), depth, 1)
        visits = max(
            1, small.blocks * _WORK_PER_CALL // int(self._work((words, rows, layers), depth))
        )
        numbers = small.kernel.address, depth, self._stencil.planes, small.blocks
        most_due = small.blocks if small.blocks < 16 else int(_MOST_DUE * small.blocks)
        halo = (depth * each for each in self._halo)
        return SettlingPlan(
            settling_kernel(self._target),
            Rounds._make([*numbers, most_due, *halo, *extent.wraps]),
            self.shared(depth, threads),
            small._replace(passes_per_call=visits),
        )

    def plan(self, block: Triple, depth: int, workers: int) -> KernelPlan:
        """Return the plan with blocks of one size."""
        stencil, extent = self._stencil, self._extent
        array_words = ceil_div(math.prod(self._padded(block, depth)) + SLACK, 8) * 8
        scratch_words = (stencil.own_arrays + stencil.spare_arrays) * array_words
        masked = self._variant.masked and depth * len(stencil.sweeps) > 1
        answers = ANSWERS_PER_BOUND * len(self._stage.bounds) if stencil.sweeps[0].colour else 0
        ticks = not self._stage.until_stable
        return KernelPlan(
            kernel=stencil_kernel(stencil, self._target, self._variant._replace(masked=masked)),
            layout=layout_of(extent, block, scratch_words, array_words=array_words, ticks=ticks),
            blocks=extent.blocks(block),
            depth=depth,
            workers=workers,
            passes_per_call=int(_WORK_PER_CALL // self._work(block, depth)) + 1,
            bounds=digits_of(self._stage.bounds),
            answer_words=answers * array_words * extent.blocks(block),
            repeats=self._stage.repeats,
        )

    def _padded(self, block: Triple, depth: int) -> Triple:
        x, y, z = (2 * depth * each for each in self._halo)
        width = min(64 * block[0], self._extent.width) + x
        return max(ceil_div(width, 64), LEAST_PITCH), block[1] + y, block[2] + z

    def _work(self, block: Triple, depth: int) -> float:
        """Return the instructions in a pass over the whole board."""
        pitch, *others = self._padded(block, depth)
        copying = self._stencil.planes * (_COPY_COST * ceil_div(pitch, 8) + _ROW_COST)
        stepping = math.prod(self._padded(block, depth // 2)[1:]) * pitch / 8 * self._cost * depth
        return self._extent.blocks(block) * (math.prod(others) * copying + stepping)

    def _block(self, depth: int, workers: int = 1) -> Triple:
        """Return the size of blocks that about fill the room.

        A wide halo may need more, but no block takes longer than Ctrl-C should wait.
        """
        words, height, layers = self._extent.words
        room, most = self._room, int(8 * _WORK_PER_BLOCK / self._cost)
        x, y, z = (depth * each for each in self._halo)
        least = [max(1, _HALOS_PER_BLOCK * each) for each in (x, y, z)]
        widest = room if height * layers == 1 else _WIDEST_BLOCK
        across = ceil_div(words, max(widest, ceil_div(least[0], 32)))
        pitch = ceil_div(words, across) + ceil_div(2 * x, 64)
        rows, least[1] = min(room, most) // pitch, min(least[1], max(most // pitch, 1))
        tallest = max(math.isqrt(rows), rows // (layers + 2 * z)) - 2 * y
        down = ceil_div(height, max(tallest, least[1]))
        deepest = rows // (ceil_div(height, down) + 2 * y) - 2 * z
        counts = across, down, ceil_div(layers, max(deepest, least[2]))
        return self._extent.cut(counts, 2 if layers > 1 else int(height > 1), workers)
