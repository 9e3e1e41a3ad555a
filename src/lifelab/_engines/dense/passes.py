"""Take every block of one board some generations on, into another.

Blocks are independent, so any thread may take any of them and the result does not depend on how
many threads there are.
"""

from collections import deque
from collections.abc import Iterator
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from lifelab._cells.bitmap import Words
from lifelab._engines.dense.extent import Places
from lifelab._engines.dense.kernel_plan import KernelPlan, Runner
from lifelab._host.alignment import aligned_zeros
from lifelab._host.counts import ceil_div
from lifelab._host.threads import in_parallel, taken_from

_MOST_COUNTS = 1 << 16  # In one call, unless one generation has more.


class Deadline:
    """When the present slice of work should end."""

    at = 0.0

    @property
    def passed(self) -> bool:
        return perf_counter() > self.at


class Passes:
    """Runs one plan on one board. Its kernel may write so many `counts` for each generation."""

    def __init__(
        self, plan: KernelPlan, places: Places | None, deadline: Deadline, counts: int = 0
    ) -> None:
        self._plan, self._deadline, self._counts = plan, deadline, counts
        self.runner = Runner(plan, places)
        self._most = plan.depth * (plan.passes_per_call if plan.blocks == 1 else 1)
        if counts:
            self._most = max(1, min(self._most, _MOST_COUNTS // counts))
        lines = ceil_div(plan.layout.scratch_words + counts * self._most, 8)  # Of the cache.
        self._scratch = aligned_zeros((plan.workers, 8 * lines), np.uint64)

    def stride(self, generations: int) -> int:
        """Return how many of some generations one `run` can take."""
        most = min(generations, self._most)
        return most - most % min(self._plan.depth, most)

    def run(self, boards: list[Words], generation: int, steps: int) -> Iterator[float]:
        """Step the first of two boards, and put the result first. The other is overwritten.

        Whenever time is up, yield the share that is done. Until the end the first is unchanged.
        """
        (source, result), plan, depth = boards, self._plan, min(self._plan.depth, steps)
        if self._counts:
            self._written(steps)[:] = 0
        if plan.blocks == 1:
            self.runner(source, result, self._scratch[0], 0, depth, generation, steps // depth)
        else:
            waiting = deque(range(plan.blocks))

            def take_blocks(worker: int) -> None:
                for block in taken_from(waiting):
                    self.runner(source, result, self._scratch[worker], block, depth, generation, 1)
                    if self._deadline.passed:
                        return

            in_parallel(take_blocks, plan.workers)
            while waiting:
                yield 1 - len(waiting) / plan.blocks
                in_parallel(take_blocks, plan.workers)
        if steps // depth % 2:
            boards.reverse()

    def counted(self, steps: int) -> NDArray[np.int64]:
        """Return the counts of the last run, as [generation, count]."""
        return self._written(steps).sum(axis=0, dtype=np.int64).reshape(steps, -1)  # type: ignore[no-any-return]

    def _written(self, steps: int) -> Words:
        start = self._plan.layout.scratch_words
        return self._scratch[:, start : start + self._counts * steps]
