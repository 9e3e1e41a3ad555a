"""The stage of until_stable: repeat some stages until a pass changes no cell.

If they are all sweeps, only the blocks that can still change are computed. With no chance, a block
whose surroundings stood still in one pass stands still in the next, and passes beyond the last
change nothing, so a *round* may take a block through several. With chance, a block that drew is
computed again too, and each board of a stack stops at its own first quiet pass.

Wide integers are mostly small, as in a pile of sand, so a block is first tried in bytes.
"""

from collections.abc import Sequence
from itertools import chain, product, repeat

import numpy as np

from lifelab._compiler.lanes.script import AXES, DREW
from lifelab._compiler.lanes.tuning import in_bytes, narrowed
from lifelab._engines.lattice.blocks import small_blocks
from lifelab._engines.lattice.passes import Passes
from lifelab._engines.lattice.plan import Errand, Plan
from lifelab._engines.lattice.sweeping import Sweeping, addresses, way_of
from lifelab._engines.lattice.world import Array, Arrays, Moment, Shape, Stage, Work, World
from lifelab._engines.stability import CycleWatch

_KEEPING = Errand(0, keeping=True)
_ROUNDS_PER_LOOK = 4  # For a cycle. Looks at a large board are as much rarer as they are dearer.


class Settling:
    """The stage. Unless its stages `draw`, a board that comes round again is an error."""

    def __init__(self, world: World, stages: Sequence[Stage], draws: bool) -> None:
        self._world, self._stages, self._draws = world, stages, draws
        self.written = sorted({field for stage in stages for field in stage.written})
        self._repeat = 0
        self._passes = None
        if len(stages) == 1 and isinstance(only := stages[0], Sweeping):
            ways, small = [only.way], in_bytes(world.layout)
            if small != world.layout:
                parts = [
                    part._replace(graph=narrowed(part.graph, world.layout)) for part in only.parts
                ]
                ways.insert(0, way_of(parts, small, world))
            self._passes = Passes(
                world,
                tuple(ways),
                small_blocks(ways[0].sweeps, only.way.sweeps, world.shape, draws),
            )
            self._near, self._ways = _blocks_near(self._passes.plan, world.shape)
            self._needs = self._ways.sum(axis=0)

    def run(self, arrays: Arrays, moment: Moment) -> Work:
        self._repeat = self._repeat if moment.repeat else 0
        moving = np.ones(self._world.shape.boards, bool)
        if self._passes is not None:
            yield from self._by_blocks(self._passes, arrays, moment.generation, moving)
        yield from self._whole(arrays, moment.generation, moving)

    def _by_blocks(self, passes: Passes, arrays: Arrays, generation: int, moving: Array) -> Work:
        """Settle the stack, and note which boards are still `moving` if a cell faults first.

        Two arrays take turns. A block that is not due is the same in both.
        """
        total, deepest = passes.plan.total, passes.plan.blocks.depth
        depths = chain([1, min(4, deepest)], repeat(deepest))  # Most avalanches are short.
        changes, watch, unwatched = passes.totals(Errand(settling=True)), CycleWatch(generation), 0
        due, resting = passes.all, passes.all[:0]
        results = {field: arrays.fresh(field) for field in self.written}
        for depth in depths:
            errand, moment = Errand(depth, settling=True), Moment(generation, self._repeat)
            places = addresses(arrays.now, results)
            if len(resting):
                yield from passes.run(_KEEPING, places, moment, resting)
            if not (yield from passes.run(errand, places, moment, due, 1, changes)):
                break
            self._repeat += depth
            for field, array in results.items():
                arrays.replace(field, array)
                results[field] = arrays.fresh(field)  # It is the one just replaced, if free.
            is_due = self._next_due(passes, due, changes[0, :, :, :, 0], moving)
            # After the first round, all have been computed, and the other array may be any.
            due, resting = is_due.nonzero()[0], due[~is_due[due]]
            if not len(due):
                moving[:] = False
                break
            if not self._draws and (unwatched := unwatched + len(due)) >= _ROUNDS_PER_LOOK * total:
                watch.look([arrays.now[field] for field in self.written])
                unwatched = 0
            yield 0
        for field, array in results.items():
            arrays.release(field, array)

    def _next_due(self, passes: Passes, due: Array, changes: Array, moving: Array) -> Array:
        """Tell which blocks may change in the next round, given changes [block, side, board]."""
        sides, is_due = changes[due].any(axis=2), np.zeros(passes.plan.total, bool)
        is_due[self._near[due][sides @ self._ways == self._needs]] = True
        if self._draws:
            is_due[due[passes.flags[due] & DREW != 0]] = True
            moving[:] = False
            moving[due[sides[:, 0]] * len(moving) // passes.plan.total] = True
            is_due.reshape(len(moving), -1)[~moving] = False
        return is_due

    def _whole(self, arrays: Arrays, generation: int, moving: Array) -> Work:
        watch = CycleWatch(generation)
        while moving.any():
            before = {field: arrays.copy(field) for field in self.written}
            for stage in self._stages:
                yield from (0 for _ in stage.run(arrays, Moment(generation, self._repeat)))
            self._repeat += 1
            changed = np.zeros_like(moving)
            for field, old in before.items():
                arrays.writable(field)[~moving] = old[~moving]
                changed |= (arrays.now[field] != old).reshape(len(moving), -1).any(axis=1)
                arrays.release(field, old)
            moving &= changed
            if moving.any() and not self._draws:
                watch.look([arrays.now[field] for field in self.written])
            yield 0


def _blocks_near(plan: Plan, shape: Shape) -> tuple[Array, Array]:
    """Return the blocks that each can reach, as [block, way], and the sides of each way."""
    reaches = []
    for axis, blocks in enumerate(plan.counts):
        halo = plan.reach[axis] * plan.blocks.depth * (blocks > 1)
        last = shape.sides[axis] % plan.blocks.sizes[axis]
        far = (halo > 0) + (0 < last < halo)  # A halo may pass over a short last block.
        reaches.append(range(-far, far + 1))
    ways = np.array([*product(*reaches)]).T  # [axis, way]
    places = np.indices(plan.counts[::-1]).reshape(AXES, -1, 1)[::-1] + ways[:, None]
    modes = ["wrap" if edge == "wrap" else "clip" for edge in shape.edges]
    near = np.ravel_multi_index(tuple(places[::-1]), plan.counts[::-1], modes[::-1])  # type: ignore[call-overload]
    sides = [np.ones_like(ways[0]), *(each for way in ways[:-1] for each in (way < 0, way > 0))]
    return near, np.array(sides)
