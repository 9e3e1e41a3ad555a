"""The proof that a pattern has settled: each cluster is periodic alone, and no two can ever meet.

Clusters within REACH always make a sound proof. But objects lie within reach of each other in too
many ways to remember, so TOUCHING clusters are tried first. Such a cluster can differ from its lone
self only by a birth outside its envelope, which a neighbour prevents. If alone it has just the same
envelope, there is no such birth. And if every period divides the span, the span has shown all that
neighbours at rest will ever do to each other.

That holds as well for several such clusters taken as one, such as the quarters of a pulsar.
"""

import numpy as np

from lifelab._analysis.compiled.clusters import (
    REACH,
    TOUCHING,
    Clusters,
    find_clusters,
    join_shapeless,
    new_clusters,
)
from lifelab._analysis.compiled.pool import STRIDE, Pool, new_pool
from lifelab._analysis.compiled.shapes import APERIODIC, NO_ROOM, Memo, new_memo, recall, study
from lifelab._analysis.compiled.tiling import advance, load
from lifelab._host.jit import helper
from lifelab._host.pointers import Pointer, Shared

# What a survey finds.
PERIODIC, NOT_PERIODIC, TOO_LARGE, MEMO_FULL = range(4)

_MOST_PARTS = 64  # TOUCHING clusters that fail alone, and get a second try with their neighbours.


class Survey(Shared):
    """The memory for surveys, and the clusters of the latest."""

    pool: Pool  # It keeps an envelope.
    clusters: Clusters
    memo: Memo
    tree: Pointer  # For `contacts`.
    stop: Pointer  # Another thread sets this one number to end the work. The result is then void.


def new_survey(tiles: int, cells: int, kernel_address: int) -> Survey:
    clusters = new_clusters(cells)
    return Survey(
        pool=new_pool(tiles, kernel_address, envelope=True),
        clusters=clusters,
        memo=new_memo(cells),
        tree=np.zeros((2 * len(clusters.table), 8)),
        stop=np.zeros(1, np.int64),
    )


@helper
def take_survey(
    survey: Survey, cells: Pointer, count: int, span: int, reach: int, whole: bool
) -> int:
    """Find the clusters of some cells, and the shape of each. The span is in whole strides.

    Unless the `whole` is wanted, this ends once it is clear that some are not periodic.
    """
    pool, clusters = survey.pool, survey.clusters
    load(pool, cells, count, STRIDE)
    for _ in range(span // STRIDE):
        advance(pool, clusters.scratch, 1)
        if pool.full | survey.stop[0]:
            return TOO_LARGE
    if not find_clusters(pool, clusters, reach):
        return TOO_LARGE

    no_room, last_try = MEMO_FULL if survey.memo.count else TOO_LARGE, reach == REACH
    while True:
        shapeless, tolerance = 0, clusters.count if whole else 0 if last_try else _MOST_PARTS
        for index in range(clusters.count):
            cluster = clusters.table[index]
            if not cluster.shape and shapeless <= tolerance:
                cluster.shape = _shape_of(survey, cluster, span, reach == TOUCHING)
                if cluster.shape == NO_ROOM:
                    return no_room
                shapeless += cluster.shape == APERIODIC
        if not shapeless:
            return PERIODIC
        if last_try or shapeless > tolerance or not join_shapeless(clusters):
            return NOT_PERIODIC
        last_try = True


@helper
def _shape_of(survey: Survey, cluster: Pointer, span: int, touching: bool) -> int:
    """Return a cluster's index in the memo if its period suits the span, or else why not."""
    memo, scratch, size = survey.memo, survey.clusters.scratch, cluster.size
    entries = survey.clusters.entries + cluster.start
    index = recall(memo, entries, size, span * touching)
    if index == APERIODIC:
        index = study(memo, survey.pool, entries, size, span, touching, scratch, survey.stop)
    if index <= APERIODIC:
        return index
    period = memo.shapes[index].period
    return index if (span % period == 0 if touching else period <= span) else APERIODIC
