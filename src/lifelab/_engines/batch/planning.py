"""Cut a stack into parts, and choose the engine of each. The choice affects only the speed.

Invariant: a board's run is what it would be, at its place, in a stack all under its rule.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from lifelab._cells.states import States
from lifelab._compiler.circuit import has_circuits
from lifelab._compiler.table_steps import Form
from lifelab._engines.batch.dense import DensePart, boards_per_part, has_bit_planes
from lifelab._engines.batch.grouping import Grouping, gates_of
from lifelab._engines.batch.job import Job
from lifelab._engines.batch.lanes import LanesPart
from lifelab._engines.batch.part import Demand, Kind, OnBackground, Part
from lifelab._host.loading import preload
from lifelab._rules import Automaton, Rule, automaton_of

Maker = Callable[[Job], Part]

_GATES_PER_THREAD = 1 << 30  # Times cells. With fewer, waking a thread does not pay.
_GATES_PER_PACKING = 500  # Packing and unpacking a cell take as long as so many gates.
_LARGEST_APART = 1 << 23  # Cells. Threads share each board that has more.
_TABLES_AT_ONCE = 1 << 13


class Plan(NamedTuple):
    """Some parts of a stack, each with the way to open it, and the threads that share them."""

    parts: list[tuple[slice, Callable[[], Part]]]
    workers: int = 1


def plans(job: Job, demand: Demand) -> Iterator[Plan]:
    """Yield plans that between them cover the stack."""
    if len(job.rules) == 1:
        if job.boards:
            yield _plan(job, slice(0, job.boards), demand)
        return
    from lifelab._engines.batch.tables import has_table, tables_if_faster

    for alike in _stretches(job, slice(0, job.boards), has_table):
        if "reflect" in job.boundary or not has_table(job.rules[alike.start]):
            yield from _compiled(job, alike, demand)
            continue
        for boards in _cut(alike, _TABLES_AT_ONCE):
            if (tables := tables_if_faster(job.part(boards), demand.steps)) is None:
                yield from _compiled(job, boards, demand)
            else:
                yield _by_tables(job, boards, demand, tables)


def _compiled(job: Job, boards: slice, demand: Demand) -> Iterator[Plan]:
    """Yield plans for some boards whose rules are each to have a kernel."""
    for alike in _stretches(job, boards, _program):
        if _on_lattice(job.part(alike)):
            yield _plan(job, alike, demand)
            continue
        stretches = list(_stretches(job, alike, automaton_of))
        workers = _workers(job.part(alike), job.part(alike).automaton, demand)
        if 1 < workers <= len(stretches) and job.cells <= _LARGEST_APART:
            alone = _on_one_thread(job)
            parts = (_plan(alone, stretch, demand).parts for stretch in stretches)
            yield Plan([*chain.from_iterable(parts)], workers)
        else:
            yield from (_plan(job, stretch, demand) for stretch in stretches)


def _program(rule: Rule) -> Hashable:
    """Return what rules have in common if they differ only in the values of float parameters."""
    automaton = automaton_of(rule)
    program = automaton.program if automaton.parameters else None
    return (program, automaton.text) if program else automaton, rule.grid


def _on_lattice(job: Job) -> bool:
    return not job.glued and not has_bit_planes(job)


def sole_maker(job: Job) -> Maker | None:
    """Return the engine that takes all of a job under one program, unless it needs a plan."""
    if job.engine == "cuda":
        from lifelab._engines.batch.gpu import GpuPart

        return GpuPart
    if job.boards and _on_lattice(job):
        preload("lifelab._engines.batch.lattice")
        from lifelab._engines.batch.lattice import LatticePart

        return LatticePart
    return DensePart if job.boards == 1 else None


def is_one_program(job: Job) -> bool:
    return len(job.rules) == 1 or all(a == b for a, b in pairwise(map(_program, job.rules)))


def opened(maker: Maker, job: Job) -> Part:
    """Return an engine that holds a job's boards."""
    if not job.rules[0].grid or not any((automaton := job.automaton).backgrounds):
        return maker(job)
    held = job.arrays[0] ^ automaton.background(job.generation)
    return OnBackground(maker(job._replace(arrays=[held])), automaton, job.cells)


def _plan(stack: Job, boards: slice, demand: Demand) -> Plan:
    job = stack.part(boards)
    if maker := sole_maker(job):
        return _shared(maker, stack, [boards], 1)
    automaton = job.automaton
    workers = _workers(job, automaton, demand)
    if has_circuits(automaton) and not job.glued and "reflect" not in job.edges:
        grouping = Grouping.best(job)
        if grouping.beats_dense(job, demand, workers):
            maker, size = partial(LanesPart, grouping, None), grouping.boards_per_part(workers)
            return _shared(maker, stack, _cut(boards, size), workers)
    # Threads take a part each while there are plenty, and otherwise share each part.
    if 1 < workers <= job.boards and job.cells <= _LARGEST_APART:
        stack = _on_one_thread(stack)
    else:
        workers = 1
    return _shared(DensePart, stack, _cut(boards, boards_per_part(job, workers)), workers)


def _by_tables(stack: Job, boards: slice, demand: Demand, tables: States) -> Plan:
    job = stack.part(boards)
    grouping, workers = Grouping.best(job), _workers(job, Form(tables.shape[1]), demand)

    def maker(part: Job) -> Part:
        first = part.resources.chance.board - job.resources.chance.board
        return LanesPart(grouping, tables[first : first + part.boards], part)

    return _shared(maker, stack, _cut(boards, grouping.boards_per_part(workers)), workers)


def _shared(maker: Maker, stack: Job, parts: list[slice], workers: int) -> Plan:
    return Plan([(part, partial(opened, maker, stack.part(part))) for part in parts], workers)


def _on_one_thread(job: Job) -> Job:
    return job._replace(resources=job.resources._replace(most_threads=1))


def _workers(job: Job, rule: Automaton | Form, demand: Demand) -> int:
    """Return the threads that a stack can keep busy."""
    gates = int(gates_of(rule))
    packings = demand.steps // demand.stride + 1 if demand.kind is Kind.BOARDS else 1
    work = job.boards * job.cells * (demand.steps * gates + packings * _GATES_PER_PACKING)
    wanted = min(work // _GATES_PER_THREAD, job.boards)
    return min(wanted, job.resources.threads) if wanted > 1 else 1


def _stretches(job: Job, boards: slice, key: Callable[[Rule], object]) -> Iterator[slice]:
    """Yield the boards in a row whose rules have one key."""
    start = boards.start
    for _, alike in groupby(job.rules[boards], key):
        stop = start + len([*alike])
        yield slice(start, stop)
        start = stop


def _cut(boards: slice, size: int) -> list[slice]:
    starts = range(boards.start, boards.stop, size)
    return [slice(start, min(start + size, boards.stop)) for start in starts]
