"""The stage of until_stable: repeat some stages until a pass changes no cell.

If they are all sweeps, only the blocks that can still change are computed. With no chance, a block
whose surroundings stood still in one pass stands still in the next, and passes beyond the last
change nothing, so a *round* may take a block through several. With chance, a block that drew is
computed again too, and each board of a stack stops at its own first quiet pass.

Wide integers are mostly small, as in a pile of sand, so a block is first tried in bytes.
"""

import math
from collections.abc import Generator, Sequence
from functools import cached_property
from itertools import chain, product, repeat

import numpy as np

from lifelab._compiler.lanes.script import AXES, DREW
from lifelab._compiler.lanes.tuning import in_bytes, narrowed
from lifelab._engines.lattice.blocks import Blocks, small_blocks
from lifelab._engines.lattice.passes import Passes
from lifelab._engines.lattice.plan import Errand, Way
from lifelab._engines.lattice.sweeping import Sweeping, addresses, way_of
from lifelab._engines.lattice.world import Array, Arrays, Moment, Stage, Work, World
from lifelab._engines.stability import CycleWatch

_KEEPING = Errand(0, keeping=True)
# Both count the blocks that have been computed, in whole stacks.
_WORK_PER_LOOK = 8  # For a cycle.
_LONG_WORK = 64  # After so much, larger blocks and deeper rounds spare more than they waste.


class Settling:
    """The stage. Unless its stages `draw`, a board that comes round again is an error."""

    def __init__(self, world: World, stages: Sequence[Stage], draws: bool) -> None:
        self._world, self._stages, self._draws = world, stages, draws
        self.written = sorted({field for stage in stages for field in stage.written})
        self._repeat = 0
        self._ways: tuple[Way, ...] = ()
        if len(stages) == 1 and isinstance(only := stages[0], Sweeping):
            self._ways, layout = (only.way,), world.layout
            if in_bytes(layout) != layout:
                parts = [part._replace(graph=narrowed(part.graph, layout)) for part in only.parts]
                self._ways = way_of(parts, in_bytes(layout), world), only.way

    def run(self, arrays: Arrays, moment: Moment) -> Work:
        self._repeat = self._repeat if moment.repeat else 0
        moving, generation = np.ones(self._world.shape.boards, bool), moment.generation
        patience = math.inf if self._draws else _LONG_WORK
        if self._ways and (
            yield from self._by_blocks(self._short, patience, arrays, generation, moving)
        ):
            yield from self._by_blocks(self._long, math.inf, arrays, generation, moving)
        yield from self._whole(arrays, generation, moving)

    @cached_property
    def _short(self) -> "_Rounds":
        return self._rounds(long=False)

    @cached_property
    def _long(self) -> "_Rounds":
        return self._rounds(long=True)

    def _rounds(self, *, long: bool) -> "_Rounds":
        usual, widest = self._ways[0].sweeps, self._ways[-1].sweeps
        blocks = small_blocks(usual, widest, self._world.shape, self._draws, long)
        return _Rounds(self._world, self._ways, blocks, self._draws)

    def _by_blocks(
        self, rounds: "_Rounds", patience: float, arrays: Arrays, generation: int, moving: Array
    ) -> Generator[float, None, bool]:
        """Go on until no board is `moving`, a cell faults, or patience ends. Tell if it did.

        Two arrays take turns. A block that is not due is the same in both.
        """
        passes, watch, work, looks = rounds.passes, CycleWatch(generation), 0.0, 0
        deepest, due, resting = passes.plan.blocks.depth, passes.all, passes.all[:0]
        results = {field: arrays.fresh(field) for field in self.written}
        for depth in chain([1, min(4, deepest)], repeat(deepest)):  # Most avalanches are short.
            errand, moment = Errand(depth, settling=True), Moment(generation, self._repeat)
            places = addresses(arrays.now, results)
            if len(resting):
                yield from passes.run(_KEEPING, places, moment, resting)
            if not (yield from passes.run(errand, places, moment, due, 1, rounds.changes)):
                break
            self._repeat += depth
            for field, array in results.items():
                arrays.replace(field, array)
                results[field] = arrays.fresh(field)  # It is the one just replaced, if free.
            is_due = rounds.next_due(due, moving)
            due, resting = is_due.nonzero()[0], due[~is_due[due]]
            work += len(due) / len(is_due)
            if not len(due) or work > patience:
                moving &= len(due) > 0
                break
            if not self._draws and work > _WORK_PER_LOOK * (looks + 1):
                watch.look([arrays.now[field] for field in self.written])
                looks += 1
            yield 0
        for field, array in results.items():
            arrays.release(field, array)
        return work > patience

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


class _Rounds:
    """Some blocks, and which of them the changes in each can reach."""

    def __init__(self, world: World, ways: tuple[Way, ...], blocks: Blocks, draws: bool) -> None:
        self.passes, self._draws = Passes(world, ways, blocks), draws
        self.changes = self.passes.totals(Errand(settling=True))
        plan, shape, steps = self.passes.plan, world.shape, []
        for axis, count in enumerate(plan.counts):
            halo, last = plan.reach[axis] * blocks.depth, shape.sides[axis] % blocks.sizes[axis]
            far = (halo > 0) + (0 < last < halo)  # A halo may pass over a short last block.
            steps.append(range(-far, far + 1) if count > 1 else [0])
        offsets = np.array([*product(*steps)]).T  # [axis, neighbour]
        places = np.indices(plan.counts[::-1]).reshape(AXES, -1, 1) + offsets[::-1, None]
        modes = ["wrap" if edge == "wrap" else "clip" for edge in shape.edges[::-1]]
        self._near = np.ravel_multi_index(tuple(places), plan.counts[::-1], modes)  # type: ignore[call-overload]
        # A neighbour is reached if the block changed, and did so on each side that faces it.
        facing = (each for along in offsets[:-1] for each in (along < 0, along > 0))
        self._sides = np.array([np.ones_like(offsets[0]), *facing])
        self._side_counts = self._sides.sum(axis=0)

    def next_due(self, due: Array, moving: Array) -> Array:
        """Tell which blocks may change in the next round. With chance, update `moving` too."""
        changed, is_due = self.changes[0, due].any(axis=(2, 3)), np.zeros(len(self._near), bool)
        is_due[self._near[due][changed @ self._sides == self._side_counts]] = True
        if self._draws:
            is_due[due[self.passes.flags[due] & DREW != 0]] = True
            moving[:] = False
            moving[due[changed[:, 0]] * len(moving) // len(is_due)] = True
            is_due.reshape(len(moving), -1)[~moving] = False
        return is_due
