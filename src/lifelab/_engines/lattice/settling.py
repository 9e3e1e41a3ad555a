"""The stage of until_stable: repeat some stages until a pass changes no cell.

If they are all sweeps, only the blocks that can still change are computed. With no chance, a block
whose surroundings stood still in one pass stands still in the next, and passes beyond the last
change nothing, so a block may take several at once. With chance, a block that drew is computed
again too, and each board of a stack stops at its own first quiet pass.
"""

from collections.abc import Generator, Sequence
from itertools import count, product

import numpy as np

from lifelab._compiler.lanes.script import AXES, DREW
from lifelab._engines.lattice.blocks import small_blocks
from lifelab._engines.lattice.passes import Errand, Passes, Plan
from lifelab._engines.lattice.sweeping import Sweeping, addresses
from lifelab._engines.lattice.world import Array, Arrays, Moment, Shape, Stage, Work, World
from lifelab._errors import InputError
from lifelab._rules.graph import build
from lifelab._rules.layout import Layout

_FIRST_LOOK = 64  # Rounds. An avalanche that is over sooner never copies the board.


class Settling:
    """The stage. Unless its stages `draw`, a board that comes round again is an error."""

    def __init__(self, world: World, stages: Sequence[Stage], draws: bool) -> None:
        self._world, self._stages, self._draws = world, stages, draws
        self.written = sorted({field for stage in stages for field in stage.written})
        self._repeat = 0
        self._passes = None
        if len(stages) == 1 and isinstance(only := stages[0], Sweeping):
            blocks = small_blocks([part.sweep for part in only.parts], world.shape, draws)
            self._passes = Passes(world, [part[:2] for part in only.parts], blocks)
            self._near = _blocks_near(self._passes.plan, world.shape)
            fields = world.layout.fields
            twice = Layout(fields + fields)
            pairs = (
                (build.read(twice, f), build.read(twice, f + len(fields))) for f in self.written
            )
            self._changed = (build.any_of(build.not_(build.equal(*pair)) for pair in pairs),)

    def run(self, arrays: Arrays, moment: Moment) -> Work:
        self._repeat = self._repeat if moment.repeat else 0
        moving = np.ones(self._world.shape.boards, bool)
        if not (
            self._passes
            and (yield from self._by_blocks(self._passes, arrays, moment.generation, moving))
        ):
            yield from self._whole(arrays, moment.generation, moving)

    def _by_blocks(
        self, passes: Passes, arrays: Arrays, generation: int, moving: Array
    ) -> Generator[float, None, bool]:
        """Settle the stack, or stop between two passes and return False if a cell faults."""
        deep = Errand(
            passes.plan.blocks.depth, self._changed, passes.plan.blocks.depth, settling=True
        )
        errand, due, totals = deep._replace(depth=1, every=1), passes.all, passes.totals(deep)
        changes = totals.reshape(passes.plan.total, -1)
        results = {field: arrays.fresh(field) for field in self.written}
        places, watch = addresses(arrays.now, results), _Watch(arrays, self.written, generation)
        is_due, settled = np.zeros(passes.plan.total, bool), False
        while not settled and (
            yield from passes.run(errand, places, Moment(generation, self._repeat), due, 1, totals)
        ):
            self._repeat += errand.depth
            if len(due) < passes.plan.total:
                yield from passes.run(Errand(0, copying_back=True), places, Moment(generation), due)
            else:
                for field, array in results.items():
                    arrays.replace(field, array)
                    results[field] = arrays.fresh(field)
                places = addresses(arrays.now, results)
            counts = changes[due]
            changed = due[counts.any(axis=1)]
            is_due[self._near[changed]] = True
            if self._draws:
                is_due[due[passes.flags[due] & DREW != 0]] = True
                moving[:] = False
                moving[changed * len(moving) // passes.plan.total] = True
                is_due.reshape(len(moving), -1)[~moving] = False
            else:
                watch.check(changed.tobytes() + counts.tobytes())
            due, errand = is_due.nonzero()[0], deep
            is_due[due], settled = False, not len(changed)
            yield 0
        for field, array in results.items():
            arrays.release(field, array)
        return settled

    def _whole(self, arrays: Arrays, generation: int, moving: Array) -> Work:
        watch = _Watch(arrays, self.written, generation)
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
                watch.check(b"")
            yield 0


class _Watch:
    """Finds a cycle by Brent's method, with one earlier board, replaced at doubling intervals."""

    def __init__(self, arrays: Arrays, fields: Sequence[int], generation: int) -> None:
        self._arrays, self._fields, self._generation = arrays, fields, generation
        self._rounds, self._signature, self._earlier = count(1), b"", list[Array]()

    def check(self, signature: bytes) -> None:
        """Look at a board that is still changing. Equal boards have equal signatures."""
        now, rounds = [self._arrays.now[field] for field in self._fields], next(self._rounds)
        if (
            self._earlier
            and signature == self._signature
            and all(map(np.array_equal, now, self._earlier))
        ):
            raise InputError(
                f"in generation {self._generation}, the board never becomes stable: under "
                "until_stable it comes back to where it was, in a cycle"
            )
        if rounds >= _FIRST_LOOK and rounds.bit_count() == 1:
            self._signature, self._earlier = signature, [each.copy() for each in now]


def _blocks_near(plan: Plan, shape: Shape) -> Array:
    """Return for each block those whose halo reaches into it, and itself."""
    places = np.indices(plan.counts[::-1]).reshape(AXES, -1)[::-1]
    choices = []
    for axis, (at, blocks) in enumerate(zip(places, plan.counts, strict=True)):
        last = shape.sides[axis] - (blocks - 1) * plan.blocks.sizes[axis]
        halo, wraps = (
            plan.reach[axis] * plan.blocks.depth * (blocks > 1),
            shape.edges[axis] == "wrap",
        )
        far = (halo > 0) + (wraps and halo > last)  # A halo may pass right over a short last block.
        steps = (at + step for step in range(-far, far + 1))
        choices.append([each % blocks if wraps else each.clip(0, blocks - 1) for each in steps])
    return np.stack(
        [np.ravel_multi_index(each, plan.counts[::-1]) for each in product(*choices[::-1])], axis=1
    )
