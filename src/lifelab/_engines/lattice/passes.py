"""Run a plan's scripts on the blocks of a stack, on several threads, a short while at a time."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from time import perf_counter

import numpy as np

from lifelab._compiler.lanes.script import Job, runner
from lifelab._engines.lattice.blocks import Blocks
from lifelab._engines.lattice.plan import Errand, Way, plan_for
from lifelab._engines.lattice.world import Array, Jobs, Moment, World, address, signed
from lifelab._engines.protocol import SLICE
from lifelab._host.counts import ceil_div
from lifelab._host.threads import in_parallel, taken_from

_CYCLES_PER_CALL = 1 << 23  # A few milliseconds.
_CYCLES_PER_THREAD = 1 << 19  # With less in a pass, waking a thread costs as much as it saves.
_CYCLES_PER_SWEEP = 500  # Even of the smallest block.


class Passes:
    """A plan at work on one run."""

    def __init__(self, world: World, ways: tuple[Way, ...], blocks: Blocks) -> None:
        self.plan = plan = plan_for(ways, world.shape, blocks, world.target)
        self._world, self._kernel = world, runner(world.target, world.layout.has_floats)
        self._jobs = Jobs(world, plan.scratch_size, len(world.layout.fields) + 1)
        self._cycles = blocks.cycles + _CYCLES_PER_SWEEP
        self.all = np.arange(plan.total)
        self.flags = np.zeros(plan.total, np.int64)  # Those that each block last raised.
        self._flags = address(self.flags)

    def most_passes(self, depth: int) -> int:
        """Return how many passes over the whole stack may go in one call."""
        if self._workers(depth, self.plan.total) > 1:
            return 1
        return int(_CYCLES_PER_CALL // (self._cycles * self.plan.total * depth)) + 1

    def totals(self, errand: Errand, passes: int = 1) -> Array:
        """Return an array for some passes' tallies, as [pass, block, tally, board, term]."""
        tallies, terms = errand.tallies
        boards = self.plan.blocks.sizes[self._world.shape.dimensions]
        return np.zeros((passes, self.plan.total, tallies, boards, terms), np.int64)

    def run(
        self,
        errand: Errand,
        arrays: Sequence[int],
        moment: Moment,
        numbers: Array | None = None,
        passes: int = 1,
        totals: Array | None = None,
    ) -> Generator[float, None, int]:
        """Run some blocks, or all, and return how many passes were done before any fault.

        `arrays` has the address of each field to read, of the marks, and of the same to write.
        """
        numbers, depth = self.all if numbers is None else numbers, max(errand.depth, 1)
        table, first, count = self.plan.table(errand), address(numbers), len(numbers)
        jobs = self._jobs.first(self._workers(depth, count))
        tallies = [0] * 3
        if totals is not None:
            tallies = [address(totals), totals.strides[1] // 8, totals.strides[0] // 8]
        for job in jobs:
            job[Job.GENERATION : Job.PARAMETERS] = (
                signed(moment.generation),
                moment.repeat,
                depth,
                *tallies,
            )
            job[Job.FIRST_ARRAY :] = arrays
        size = int(_CYCLES_PER_CALL // (self._cycles * depth)) + 1
        size = min(size, ceil_div(count, 4 * len(jobs)) if len(jobs) > 1 else count)
        size = count if passes > 1 else size

        def call(worker: int, start: int) -> int:
            some = first + 8 * start, min(size, count - start)
            return self._kernel(address(jobs[worker]), table, *some, passes, self._flags)

        if size == count:
            return call(0, 0)
        return (yield from shared_out(call, range(0, count, size), len(jobs)))

    def _workers(self, depth: int, blocks: int) -> int:
        busy = int(self._cycles * depth * blocks // _CYCLES_PER_THREAD)
        return max(1, min(self._world.threads, blocks, busy))


def shared_out(
    task: Callable[[int, int], object], items: range, workers: int
) -> Generator[float, None, bool]:
    """Call `task(worker, item)` on some items until one gives a false value. Tell if none did."""
    waiting, failed = deque(items), list[int]()

    def take_items(worker: int) -> None:
        for item in taken_from(waiting):
            if not task(worker, item):
                failed.append(item)
            if failed or perf_counter() > deadline:
                return

    while waiting and not failed:
        deadline = perf_counter() + SLICE
        in_parallel(take_items, workers)
        yield 1 - len(waiting) / len(items)
    return not failed
