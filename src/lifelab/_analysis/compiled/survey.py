"""The proof that a pattern has settled: each cluster is periodic alone, and no two can ever meet.

Clusters within REACH always make a sound proof. But objects lie within reach of each other in too
many ways to remember, so TOUCHING clusters are tried first. Such a cluster can differ from its lone
self only by a birth outside its envelope, which a neighbour prevents. If alone it has just the same
envelope, there is no such birth. And if every period divides the span, the span has shown all that
neighbours at rest will ever do to each other.

That holds as well for several such clusters taken as one, such as the quarters of a pulsar.
"""

from typing import Any, NamedTuple

import numpy as np

from lifelab._analysis.compiled.clusters import (
    REACH,
    TOO_MANY,
    TOUCHING,
    Clusters,
    find_clusters,
    join_shapeless,
    new_clusters,
)
from lifelab._analysis.compiled.contacts import Boxes, some_contact
from lifelab._analysis.compiled.lists import Integers, Records, records
from lifelab._analysis.compiled.shapes import APERIODIC, NO_ROOM, Memo, new_memo, recall, study
from lifelab._analysis.compiled.tiling import STRIDE, Tiling, advance, load, new_tiling
from lifelab._host.jit import helper
from lifelab._host.structs import struct

# What a survey finds.
PERIODIC, NOT_PERIODIC, TOO_LARGE, MEMO_FULL = range(4)

_MOST_PARTS = 64  # TOUCHING clusters that fail alone, and get a second try with their neighbours.


@struct
class Survey(NamedTuple):
    """The memory for surveys, and the clusters of the latest."""

    tiling: Tiling  # whose kernel keeps an envelope
    clusters: Clusters
    memo: Memo
    tree: Boxes
    totals: Records  # one record
    stop: Integers  # Another thread sets this one number to end the work. The result is then void.


def new_survey(tiles: int, cells: int, kernel_address: int) -> Survey:
    tiling, clusters = new_tiling(tiles, kernel_address, envelope=True), new_clusters(cells)
    tree, stop = np.zeros((2 * len(clusters.table), 8)), np.zeros(1, np.int64)
    return Survey(tiling, clusters, new_memo(cells), tree, records(1, "clusters"), stop)


@helper
def take_survey(survey: Survey, cells: Integers, span: int, reach: int, whole: bool) -> int:
    """Find the clusters of some cells, and the shape of each. The span is in whole strides.

    Unless the `whole` is wanted, this ends once it is clear that some are not periodic.
    """
    tiling, clusters, memo, totals = survey.tiling, survey.clusters, survey.memo, survey.totals[0]
    load(tiling, cells, STRIDE)
    for _ in range(span // STRIDE):
        if not survey.stop[0]:
            advance(tiling, clusters.scratch[:1])
    if tiling.totals[0].full or survey.stop[0]:
        return TOO_LARGE
    totals.clusters = find_clusters(tiling.pool, clusters, reach)
    if totals.clusters == TOO_MANY:
        return TOO_LARGE

    was_empty = not memo.totals[0].shapes
    for last_try in (reach == REACH, True):
        shapeless, tolerance = 0, totals.clusters if whole else 0 if last_try else _MOST_PARTS
        for cluster in clusters.table[: totals.clusters]:
            if not cluster.shape and shapeless <= tolerance:
                cluster.shape = _shape_of(survey, cluster, span, reach == TOUCHING)
                if cluster.shape == NO_ROOM:
                    return TOO_LARGE if was_empty else MEMO_FULL
                shapeless += cluster.shape == APERIODIC
        if not shapeless:
            return PERIODIC
        if last_try or shapeless > tolerance:
            break
        totals.clusters = join_shapeless(clusters, totals.clusters)
        if totals.clusters == TOO_MANY:
            break
    return NOT_PERIODIC


@helper
def _shape_of(survey: Survey, cluster: Any, span: int, touching: bool) -> int:
    """Return a cluster's index in the memo if its period suits the span, or else why not."""
    memo, scratch = survey.memo, survey.clusters.scratch
    entries = survey.clusters.entries[cluster.start : cluster.start + cluster.size]
    index = recall(memo, entries, span if touching else 0)
    if index == APERIODIC:
        index = study(memo, survey.tiling, entries, span, touching, scratch, survey.stop)
    if index in (APERIODIC, NO_ROOM):
        return index
    period = memo.shapes[index].period
    return index if (span % period == 0 if touching else period <= span) else APERIODIC


@helper
def next_contact(survey: Survey, span: int) -> int:
    """Return a generation from which two of the latest clusters may meet, or NEVER."""
    table, scratch = survey.clusters.table[: survey.totals[0].clusters], survey.clusters.scratch
    return some_contact(table, survey.memo, span, survey.tree, scratch, survey.stop)
