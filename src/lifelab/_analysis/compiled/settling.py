"""Run a pattern until it is proved to have settled, and count the shapes that are left.

A population that repeats is only a hint. The proof is that every cluster is periodic when alone
and that no two of them can ever meet. Ships are never taken off the board, so the run is exact.

Objects often lie within reach of each other, in too many ways to remember. So a *quick* try comes
first, in which a cluster is only marks that touch. It can differ from its lone self only by a birth
outside its marks, which a neighbour prevents. If the clusters at rest have period 1 or 2, and the
next generation has as many cells as they would have alone, then no birth is ever prevented.

Invariant: whenever a kernel returns, `progress` holds all that it needs to carry on.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._analysis.compiled.clusters import (
    NEVER,
    REACH,
    Clusters,
    find_clusters,
    first_contact,
    normalise,
)
from lifelab._analysis.compiled.universe import (
    PAUSE,
    STRIDE,
    Integers,
    Universe,
    advance,
    begin_marking,
    coordinates,
    list_cells,
    load,
    next_population,
    records,
    scatter,
)
from lifelab._host.jit import helper, kernel

# Why a kernel returned. After the last two it is to be called again.
SETTLED, OUT_OF_STEPS, OUT_OF_WORK, OUT_OF_ROOM, NEW_SHAPE, PAUSED = range(6)
HISTORY = 1 << 16  # Populations kept, one for each stride.

_UNLOADED, _RUNNING, _MARKING, _RECOGNISING, _COMPARING = range(5)
_LONGEST_LAG = 4096
_LONGEST_SPAN = 1 << 16
_BULKIEST = 1 << 23  # Cells in all the phases of a cluster together.
_PATIENCE = 7 << 12  # From here on, the last eighth before each power of two is tried unhinted.
_GRACE = 48  # Generations for a meeting to take its course.
_PAIRS_A_PAUSE = 1 << 22  # Of clusters, compared between returns to Python.

_PROGRESS = (
    *("steps", "work_limit", "work_paused"),  # the budget, and the work at the last pause
    *("pattern", "stage", "generation", "crowded"),  # `crowded` tiles call for a fresh load
    *("retry", "failures", "span", "snapshot"),  # the next try; the present span and its start
    *("clusters", "recognised", "quick", "heirs"),  # `heirs` live one generation after the start
    *("compared", "contact"),  # the clusters looked ahead from, and their first meeting
)
_SHAPE = ("next", "start", "size", "period", "dx", "dy", "heirs", "count", "first")


class Memo(NamedTuple):
    """The periodic shapes seen so far, in chains by hash. Python adds them, from index 1."""

    buckets: Integers
    shapes: NDArray[Any]  # `count` of them were left, and `first` by the pattern of this index
    cells: Integers


class Run(NamedTuple):
    """How far the work on a list of patterns has come."""

    progress: NDArray[Any]  # one record
    populations: Integers  # a ring


def new_memo() -> Memo:
    return Memo(np.zeros(1 << 15, np.int64), records(1 << 10, _SHAPE), np.zeros(1 << 14, np.int64))


def new_run() -> Run:
    return Run(records(1, _PROGRESS), np.zeros(HISTORY, np.int64))


@kernel
def settle_all(
    run: Run,
    universe: Universe,
    trial: Universe,
    clusters: Clusters,
    memo: Memo,
    cells: Integers,
    ends: Integers,
    settled: Integers,
) -> int:
    """Run the patterns `cells[ends[i] : ends[i + 1]]`, and return how the last one ended.

    `settled[i]` becomes a generation by which pattern i had settled, or -1. The last pattern stays
    in the universe, and carries on if its budget is raised.
    """
    progress = run.progress[0]
    while True:
        if progress.stage == _UNLOADED:
            load(universe, cells[ends[progress.pattern] : ends[progress.pattern + 1]])
            progress.work_paused -= universe.totals[0].work
            universe.totals[0].work = progress.generation = progress.retry = progress.failures = 0
            progress.stage, progress.crowded, progress.quick = _RUNNING, _crowded(universe), False
            run.populations[0] = universe.totals[0].population
        outcome = _settle(run, universe, trial, clusters, memo)
        if outcome >= NEW_SHAPE:
            return outcome
        settled[progress.pattern] = progress.snapshot if outcome == SETTLED else -1
        for index in range(progress.clusters if outcome == SETTLED else 0):
            shape = memo.shapes[clusters.table[index].shape]
            shape.first = shape.first if shape.count else progress.pattern
            shape.count += 1
        if progress.pattern == len(settled) - 1:
            return outcome
        progress.pattern += 1
        progress.stage = _UNLOADED


@helper
def _settle(run: Run, universe: Universe, trial: Universe, clusters: Clusters, memo: Memo) -> int:
    progress, totals = run.progress[0], universe.totals[0]
    while True:
        if progress.stage == _RECOGNISING:
            if not _recognise(progress, trial, clusters, memo):
                return NEW_SHAPE
            progress.stage, progress.compared, progress.contact = _COMPARING, 0, NEVER
            if not _run_as_if_alone(progress, clusters, memo):
                progress.compared, progress.contact = progress.clusters, progress.span
        if progress.stage == _COMPARING:
            if not _compare(progress, clusters):
                return PAUSED
            if _judge(progress):
                return SETTLED
            progress.stage = _RUNNING

        if totals.full or totals.population > len(clusters.cells):
            return OUT_OF_ROOM
        if totals.work > progress.work_limit:
            return OUT_OF_WORK
        if totals.work > progress.work_paused + PAUSE:
            progress.work_paused = totals.work
            return PAUSED
        if progress.stage == _RUNNING:
            if totals.tiles > progress.crowded:  # Most are the empty wakes of ships.
                list_cells(universe, clusters.cells)
                load(universe, clusters.cells[: totals.population])
                progress.crowded = _crowded(universe)
                continue
            span = _hinted_span(run)
            if span:
                begin_marking(universe)
                progress.stage, progress.span = _MARKING, span
                progress.snapshot = progress.generation
                progress.quick = span == STRIDE and not progress.quick
                progress.heirs = next_population(universe)
            elif progress.generation >= progress.steps:
                return OUT_OF_STEPS

        advance(universe, np.int64(STRIDE))  # type: ignore[arg-type]
        totals.work += 1
        progress.generation += STRIDE
        run.populations[progress.generation // STRIDE % HISTORY] = totals.population
        spanned = progress.generation == progress.snapshot + progress.span
        if progress.stage == _MARKING and spanned and not totals.full:
            totals.marking = False
            progress.clusters = find_clusters(universe, clusters, 1 if progress.quick else REACH)
            progress.stage, progress.recognised = _RECOGNISING, 0
            totals.full = progress.clusters < 0


@helper
def _recognise(progress: Any, trial: Universe, clusters: Clusters, memo: Memo) -> bool:
    """Go through the clusters, up to one that is not periodic. Return False at a new shape."""
    while progress.recognised < progress.clusters:
        cluster = clusters.table[progress.recognised]
        cells = clusters.cells[cluster.start : cluster.start + cluster.size]
        if not _recall(memo, cluster, cells):
            _try_alone(trial, cluster, cells, clusters.stack, progress.span)
            if cluster.period:
                return False
        at_rest = cluster.dx == 0 and cluster.dy == 0
        if not 0 < cluster.period <= (2 if progress.quick and at_rest else progress.span):
            break
        progress.recognised += 1
    return True


@helper
def _run_as_if_alone(progress: Any, clusters: Clusters, memo: Memo) -> bool:
    """Tell whether every cluster is periodic, and none prevents a birth in another."""
    heirs = 0
    for index in range(progress.recognised):
        heirs += memo.shapes[clusters.table[index].shape].heirs
    return bool(progress.recognised == progress.clusters and heirs == progress.heirs)


@helper
def _compare(progress: Any, clusters: Clusters) -> bool:
    """Go through the ships, to find the first contact. Return False for a pause."""
    table, apart = clusters.table[: progress.clusters], 0 if progress.quick else progress.span
    pairs = 0
    while progress.compared < len(table) and progress.contact > apart:
        if pairs > _PAIRS_A_PAUSE:
            return False
        if table[progress.compared].dx or table[progress.compared].dy:
            progress.contact = min(progress.contact, first_contact(table, progress.compared, apart))
            pairs += len(table)
        progress.compared += 1
    return True


@helper
def _judge(progress: Any) -> bool:
    """Tell whether the span proves that the pattern has settled. If not, set the next try."""
    contact = progress.contact
    if contact == NEVER:
        return True
    if contact > progress.span or not progress.quick:
        progress.failures += contact <= progress.span
        progress.retry, progress.quick = progress.snapshot + contact + _GRACE, False
    return False


@helper
def _crowded(universe: Universe) -> int:
    tiles: int = universe.totals[0].tiles
    return min(2 * tiles + 1024, (tiles + len(universe.tiles)) // 2)


@helper
def _hinted_span(run: Run) -> int:
    """Return the generations that the population suggests marking for, or 0 if it is too soon."""
    progress, populations = run.progress[0], run.populations
    generation: int = progress.generation
    if generation < progress.retry:
        return 0
    now = generation // STRIDE
    thorough = now % 32 == 0
    for lag in range(1, min(_LONGEST_LAG if thorough else 3, (now - 2) // 2) + 1):
        then = now
        while populations[then % HISTORY] == populations[(then - lag) % HISTORY]:
            if now - then == lag + 2:
                # The true period may be a multiple of the population's, so each failure doubles.
                return int(min(lag * STRIDE << min(progress.failures, 16), _LONGEST_SPAN))
            then -= 1
    if thorough:
        progress.failures = 0
    lowest_bit = generation & -generation
    if generation >= _PATIENCE and generation == 7 * lowest_bit:
        return min(lowest_bit, _LONGEST_SPAN)
    return 0


@helper
def _same(some: Integers, others: Integers) -> bool:
    difference = 0
    for index in range(len(some)):
        difference |= some[index] ^ others[index]
    return difference == 0


@helper
def _recall(memo: Memo, cluster: Any, cells: Integers) -> bool:
    """Fill in a cluster's shape and motion from the memo, if they are there."""
    digest = 0
    for cell in cells:
        digest = scatter(digest + cell)
    cluster.bucket = digest & len(memo.buckets) - 1
    cluster.shape = memo.buckets[cluster.bucket]
    while cluster.shape:
        shape = memo.shapes[cluster.shape]
        if shape.size == len(cells) and _same(cells, memo.cells[shape.start :]):
            cluster.period, cluster.dx, cluster.dy = shape.period, shape.dx, shape.dy
            return True
        cluster.shape = shape.next
    return False


@helper
def _try_alone(trial: Universe, cluster: Any, cells: Integers, room: Integers, span: int) -> None:
    """Fill in a cluster's motion, with period 0 unless it recurs within the span.

    This is not charged to the budget, or a result could depend on what the memo holds.
    """
    totals = trial.totals[0]
    load(trial, cells)
    bulk = cluster.period = 0
    for generation in range(1, span + 1):
        advance(trial, np.int64(1))  # type: ignore[arg-type]
        bulk += totals.population
        if totals.full or bulk > _BULKIEST:
            return
        if totals.population == len(cells):
            list_cells(trial, room)
            shift = normalise(room[: len(cells)])
            if _same(cells, room):
                cluster.period = generation
                cluster.dx, cluster.dy = coordinates(shift)
                return
