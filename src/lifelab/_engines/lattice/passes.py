"""Run scripts on the blocks of a stack, on several threads, a short while at a time."""

import math
from collections import deque
from collections.abc import Callable, Generator, Sequence
from functools import lru_cache
from itertools import product
from time import perf_counter
from typing import NamedTuple

import numpy as np

from lifelab._compiler.lanes.script import AXES, Job, runner
from lifelab._compiler.lanes.sweep import Sweep
from lifelab._compiler.lanes.tally import tally_of
from lifelab._compiler.targets import Target
from lifelab._engines.lattice.blocks import Blocks, reach_of
from lifelab._engines.lattice.scripts import Room, Script, Span
from lifelab._engines.lattice.world import PHASE_SHIFT, Array, Moment, Shape, World, address, signed
from lifelab._engines.protocol import SLICE
from lifelab._host.alignment import aligned_zeros
from lifelab._host.counts import ceil_div
from lifelab._host.threads import in_parallel, taken_from
from lifelab._rules.graph.nodes import Node
from lifelab._rules.layout import Layout

_CYCLES_PER_CALL = 1 << 23  # A few milliseconds.
_CYCLES_PER_THREAD = 1 << 19  # With less in a pass, waking a thread costs as much as it saves.


class Errand(NamedTuple):
    """What a pass does to each block."""

    depth: int = 1  # generations, or passes of until_stable
    terms: tuple[Node, ...] = ()  # to be tallied
    every: int = 0  # generations from one tally to the next
    settling: bool = False  # The generation stands still. The tally compares the last two passes.
    marking: bool = False
    copying_back: bool = False  # Then that is all.


class Plan:
    """Some sweeps, each with its phase's number, on some blocks. Scripts are written as needed."""

    def __init__(
        self,
        sweeps: Sequence[tuple[Sweep, int]],
        layout: Layout,
        shape: Shape,
        blocks: Blocks,
        target: Target,
    ) -> None:
        self._sweeps, self._layout, self._shape, self._target = sweeps, layout, shape, target
        alone = [sweep for sweep, _ in sweeps]
        self.blocks, self.room, self.reach = (
            blocks,
            Room(alone, layout, shape, blocks),
            reach_of(alone),
        )
        self.written = sorted({field for sweep in alone for field in sweep.written})
        self.counts = list(map(ceil_div, shape.sides, blocks.sizes))
        self.total = math.prod(self.counts)
        self._tables: dict[Errand, tuple[int, Array, list[Array]]] = {}

    def table(self, errand: Errand) -> int:
        """Return the address of the table of blocks, each with its script for an errand."""
        if errand not in self._tables:
            self._tables.setdefault(errand, self._table(errand))
        return self._tables[errand][0]

    def _table(self, errand: Errand) -> tuple[int, Array, list[Array]]:
        shape, kinds, numbers = self._shape, [], []
        for size, reach, side, edge in zip(
            self.blocks.sizes, self.reach, shape.sides, shape.edges, strict=True
        ):
            found: dict[Span, int] = {}
            spans = (
                Span.of(start, size, errand.depth * reach, side, edge)
                for start in range(0, side, size)
            )
            numbers.append([found.setdefault(span, len(found)) for span in spans])
            kinds.append(list(found))
        scripts = [self._script(spans[::-1], errand) for spans in product(*kinds[::-1])]
        addresses = np.reshape([*map(address, scripts)], [len(each) for each in kinds[::-1]])
        corners = np.indices(self.counts[::-1]).reshape(AXES, -1)[::-1].T * self.blocks.sizes
        columns = (
            addresses[np.ix_(*numbers[::-1])].ravel(),
            np.arange(self.total),
            corners @ shape.pitches,
        )
        table = np.ascontiguousarray(np.column_stack([*columns, corners]), np.int64)
        return address(table), table, scripts

    def _script(self, spans: Sequence[Span], errand: Errand) -> Array:
        script, fields = (
            Script(self.room, self._layout, self._shape, spans, self._target),
            len(self._layout.fields),
        )
        if errand.copying_back:
            script.copy_back(self.written)
            return np.array([*script.words, 0], np.int64)
        if errand.terms:
            tally = tally_of(
                errand.terms, 2 * fields, self._shape.dimensions, self.room.lanes, self._target
            )
            per_tally = self.blocks.sizes[self._shape.dimensions] * len(errand.terms)
        needed = {field for sweep, _ in self._sweeps for field in sweep.reaches}
        script.load(
            range(fields) if errand.terms else sorted(needed),
            any(sweep.placed for sweep, _ in self._sweeps),
        )
        for turn in range(errand.depth):
            if errand.settling and turn == errand.depth - 1:
                script.remember(self.written)
            for sweep, phase in self._sweeps:
                age, repeat = (0, turn) if errand.settling else (turn, 0)
                script.sweep(sweep, phase << PHASE_SHIFT, age, repeat, marking=errand.marking)
            if errand.terms and (turn + 1) % errand.every == 0:
                script.tally(tally, turn // errand.every * per_tally)
        if errand.depth:
            script.store(self.written)
        else:
            script.tally(tally, 0)
        return np.array([*script.words, 0], np.int64)


plan_for = lru_cache(maxsize=32)(Plan)


class Passes:
    """A plan at work on one run, with a job and scratch space for each thread."""

    def __init__(self, world: World, sweeps: Sequence[tuple[Sweep, int]], blocks: Blocks) -> None:
        self.plan = plan = plan_for(tuple(sweeps), world.layout, world.shape, blocks, world.target)
        self._world, self._kernel = world, runner(world.target, world.layout.has_floats)
        self._fields, self._scratch, self._jobs = (
            len(world.layout.fields),
            list[Array](),
            list[Array](),
        )
        self.all = np.arange(plan.total)
        self.flags = np.zeros(plan.total, np.int64)  # Those that each block last raised.
        self._flags = address(self.flags)

    def most_passes(self, depth: int) -> int:
        """Return how many passes over the whole stack may go in one call."""
        cycles = self.plan.blocks.cycles * self.plan.total * depth
        return (
            1
            if self._workers(cycles, self.plan.total) > 1
            else int(_CYCLES_PER_CALL // (cycles + 500 * depth)) + 1
        )

    def totals(self, errand: Errand, passes: int = 1) -> Array:
        """Return an array for some passes' tallies, as [pass, block, tally, board, term]."""
        boards = self.plan.blocks.sizes[self._world.shape.dimensions]
        tallies = errand.depth // errand.every if errand.depth else 1
        return np.zeros((passes, self.plan.total, tallies, boards, len(errand.terms)), np.int64)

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
        numbers = self.all if numbers is None else numbers
        table, first, count = self.plan.table(errand), address(numbers), len(numbers)
        cycles = self.plan.blocks.cycles * max(errand.depth, 1)
        workers = self._workers(cycles * count, count)
        while len(self._jobs) < workers:
            self._scratch.append(aligned_zeros((self.plan.room.size,), np.uint8))
            self._jobs.append(self._world.job(self._scratch[-1], self._fields + 1))
        for job in self._jobs[:workers]:
            job[Job.GENERATION], job[Job.REPEAT], job[Job.DEPTH] = (
                signed(moment.generation),
                moment.repeat,
                errand.depth,
            )
            job[Job.FIRST_ARRAY :] = arrays
            if totals is not None:
                job[Job.TOTALS : Job.DEPTH] = (
                    address(totals),
                    totals.strides[1] // 8,
                    totals.strides[0] // 8,
                )

        def call(worker: int, start: int, size: int) -> int:
            return self._kernel(
                address(self._jobs[worker]), table, first + 8 * start, size, passes, self._flags
            )

        size = min(
            int(_CYCLES_PER_CALL // cycles) + 1, ceil_div(count, 1 if workers == 1 else 4 * workers)
        )
        if passes > 1 or size == count:
            return call(0, 0, count)
        return (
            yield from shared_out(
                lambda worker, start: call(worker, start, min(size, count - start)),
                range(0, count, size),
                workers,
            )
        )

    def _workers(self, cycles: float, blocks: int) -> int:
        return max(1, min(self._world.threads, blocks, int(cycles // _CYCLES_PER_THREAD)))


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
