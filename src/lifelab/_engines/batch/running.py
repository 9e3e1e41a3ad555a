"""Run the parts of a stack: each by itself to the end, or all in step.

For a result that is wanted once, any thread takes any part, packs it, runs it to the end and
unpacks it. So beyond the input and the result, memory holds one part a thread.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from time import perf_counter
from typing import Any

import numpy as np

from lifelab._engines.batch.home import HOST, Home
from lifelab._engines.batch.job import Job
from lifelab._engines.batch.part import Demand, Kind, Part
from lifelab._engines.batch.planning import Plan, is_one_program, opened, plans, sole_maker
from lifelab._engines.protocol import SLICE, Samples, advance
from lifelab._host.counts import ceil_div
from lifelab._host.progress import Report
from lifelab._host.threads import in_parallel, taken_from

Task = Callable[[Part, slice], Iterator[None]]  # Given a part and its boards, it works in slices.

_USUAL_STEPS = 64  # At a time, for a stack that stays open.


def final_arrays(job: Job, steps: int, report: Report) -> list[Any]:
    """Return each field as [board, ...] after some steps. `report` is told the fraction done."""
    target, home = job.generation + steps, _home(job)
    with home.active():
        if maker := sole_maker(job) if is_one_program(job) else None:
            advance(part := opened(maker, job), target, report)
            if not (results := part.own_arrays()):
                part.take(Kind.BOARDS, results := _empty(job, home, Kind.BOARDS))
            return home.returned(results)
        results = _empty(job, home, Kind.BOARDS)

        def task(part: Part, boards: slice) -> Iterator[None]:
            return part.finishing(Kind.BOARDS, target, [array[boards] for array in results])

        planned = plans(job, Demand(steps, max(steps, 1), Kind.BOARDS))
        _perform(planned, task, job.boards * steps, report)
        return home.returned(results)


def recorded(job: Job, steps: int, every: int, kind: Kind, report: Report) -> list[Any]:
    """Return each field as [board, sample, ...]: the start, each `every`-th step and the last."""
    target, home, by_state = job.generation + steps, _home(job), kind is Kind.COUNTS
    if by_state and job.layout.states == 2:  # The population says it all.
        kind = Kind.TOTALS
    with home.active():
        tables = _empty(job, home, kind, ceil_div(steps, every) + 1)

        def task(part: Part, boards: slice) -> Iterator[None]:
            own = [table[boards] for table in tables]
            if kind is Kind.COUNTS and len(job.rules) > 1:
                for _ in own[job.rules[boards.start].states :]:  # Only other rules have this state.
                    own.pop()[...] = 0
            samples = Samples(job.generation, every, own, kind is Kind.COUNTS)
            return part.following(kind, target, samples)

        _perform(plans(job, Demand(steps, every, kind)), task, job.boards * steps, report)
        if by_state:
            tables = [by_states(tables, job.cells, home)]
        return home.returned(tables)


def by_states(tables: list[Any], cells: int, home: Home = HOST) -> Any:
    """Return [board, sample, state] from the tables of COUNTS, or for two states, of TOTALS."""
    columns = tables[1:] or tables
    counts = home.empty((*tables[0].shape, 1 + len(columns)), np.int64)
    counts[..., 0] = cells - tables[0]
    for state, column in enumerate(columns, 1):
        counts[..., state] = column
    return counts


class OpenStack:
    """An engine for a whole stack, whose parts stay open and move on together."""

    def __init__(self, job: Job) -> None:
        self._home, self.generation = _home(job), job.generation
        planned = list(plans(job, Demand(_USUAL_STEPS, _USUAL_STEPS, Kind.BOARDS)))
        with self._home.active():
            self._parts = [(boards, opener()) for plan in planned for boards, opener in plan.parts]
        self._workers = max((plan.workers for plan in planned), default=1)
        # The shapes are still needed, but not the cells.
        self._job = job._replace(arrays=[np.broadcast_to(0, (job.boards, *job.shape))])
        self._stride, self._reached = 1, job.generation

    @property
    def name(self) -> str:
        return self._parts[0][1].name if self._parts else "auto"

    def work(self, target: int) -> float:
        if len(self._parts) == 1:
            part = self._parts[0][1]
            try:
                return part.work(target)
            finally:
                self.generation = self._reached = part.generation
        began, stride = perf_counter(), min(self._stride, target - self.generation)
        self._reached = max(self._reached, self.generation + stride)
        self._catch_up()
        self._stride = 2 * stride if perf_counter() < began + SLICE / 2 else ceil_div(stride, 2)
        return 0

    def taken(self, kind: Kind) -> list[Any]:
        """Return what is kept of the present generation, in new arrays."""
        if self._reached > self.generation:  # A board's rule failed, and will say so again.
            self._catch_up()
        with self._home.active():
            results = _empty(self._job, self._home, kind)
            for boards, part in self._parts:
                part.take(kind, [array[boards] for array in results])
            return self._home.returned(results)

    def _catch_up(self) -> None:
        waiting = deque(part for _, part in self._parts)

        def take_parts(_: int) -> None:
            for part in taken_from(waiting):
                advance(part, self._reached)

        in_parallel(take_parts, min(self._workers, len(waiting)))
        self.generation = self._reached


def _home(job: Job) -> Home:
    if job.engine != "cuda":
        return HOST
    from lifelab._engines.batch.gpu import Card

    return Card(job.arrays[0])


def _empty(job: Job, home: Home, kind: Kind, *samples: int) -> list[Any]:
    """Return the arrays for what is kept, with an axis for the samples if there are any."""
    (boards, *sides), fields = job.arrays[0].shape, job.layout.fields
    if kind is Kind.BOARDS:
        shape, dtypes = (*samples, *sides), [field.dtype for field in fields]
    else:
        shape, dtypes = samples, [np.dtype("f8" if each.kind is float else "i8") for each in fields]
        dtypes *= job.layout.states if kind is Kind.COUNTS else 1
    if samples or boards > 1:
        size = max(boards, 1) * math.prod(shape) * sum(dtype.itemsize for dtype in dtypes)
        what = kind.value if samples else f"a stack of {boards} boards"
        home.require(size, what, job.resources.memory)
    return [home.empty((boards, *shape), dtype) for dtype in dtypes]


def _perform(planned: Iterable[Plan], task: Task, total: int, report: Report) -> None:
    """Do a task for every part. `total` is the steps, times the boards."""

    def gains(boards: slice, opener: Callable[[], Part]) -> Iterator[int]:
        part = opener()
        before = part.generation
        for _ in task(part, boards):
            yield (part.generation - before) * (boards.stop - boards.start)
            before = part.generation

    done = 0
    for parts, workers in planned:
        for gained in _shared_out((gains(*part) for part in parts), min(workers, len(parts))):
            done += gained
            report(done / max(total, 1))


def _shared_out(tasks: Iterable[Iterator[int]], workers: int) -> Iterator[int]:
    """Do the tasks on several threads. Come back every SLICE, for Ctrl-C, with what they gained."""
    waiting, gained = deque(tasks), list[int]()

    def take_tasks(_: int) -> None:
        for task in taken_from(waiting):
            for steps in task:
                gained.append(steps)
                if perf_counter() > deadline:
                    waiting.appendleft(task)
                    return
            if perf_counter() > deadline:
                return

    while waiting:
        deadline = perf_counter() + SLICE
        in_parallel(take_tasks, workers)
        yield sum(gained)
        gained.clear()
