"""Cut a pattern into clusters, by its *envelope*: the cells that live at any time in some span.

Cells of the envelope within some reach of each other belong to one cluster. Cells that are over
REACH apart share no neighbour, so at that reach each cluster ran as if it were alone.

Invariant: a cluster is its sorted *entries*, each 2 * cell + 1 for a cell that was alive at the
span's start or 2 * cell for any other. Cells count from the cluster's `origin`, the first.
"""

from typing import Any, NamedTuple

import numpy as np

from lifelab._analysis.compiled.lists import ROW, Integers, Records, coordinates, records, sort
from lifelab._analysis.compiled.tiling import (
    ANYWHERE,
    ENVELOPE_PLANE,
    SMALL_SIDE,
    START_PLANE,
    corner_of,
    rows_meeting,
)
from lifelab._engines.tiles.pool import Pool, find_tile
from lifelab._host.jit import helper, trailing_zeros
from lifelab._host.structs import struct

TOUCHING, REACH = 1, 2
TOO_MANY = -1

_NEIGHBOURING = 10  # Cells between the origins of two parts of an object.


@struct
class Clusters(NamedTuple):
    """The clusters of one span."""

    table: Records  # `start` and `size` give a stretch of `entries`; `shape` is filled in later
    entries: Integers
    scratch: Integers


def new_clusters(cells: int) -> Clusters:
    """Return room for the clusters of this many cells."""
    table = records(cells // 4, "start", "size", "origin", "shape")
    return Clusters(table, np.zeros(cells + 32, np.int64), np.zeros(cells + 32, np.int64))


@helper
def find_clusters(pool: Pool, clusters: Clusters, reach: int) -> int:
    """Use up a pool's envelope, and return the number of clusters, or TOO_MANY.

    Only TOUCHING clusters have entries for the cells that were dead.
    """
    buffer, count, used = pool.buffers[pool.status[0].buffer], 0, 0
    for tile in range(1, pool.status[0].count):
        occupied = rows_meeting(buffer[tile], ENVELOPE_PLANE * SMALL_SIDE, ANYWHERE)
        while occupied:
            y = trailing_zeros(occupied)
            occupied &= occupied - 1
            while buffer[tile, ENVELOPE_PLANE * SMALL_SIDE + y]:
                if count == len(clusters.table):
                    return TOO_MANY
                x = trailing_zeros(buffer[tile, ENVELOPE_PLANE * SMALL_SIDE + y])
                buffer[tile, ENVELOPE_PLANE * SMALL_SIDE + y] ^= 1 << x
                clusters.scratch[0] = tile << 10 | y << 5 | x
                cluster = clusters.table[count]
                cluster.start = used
                if not _flood(pool, clusters, cluster, reach):
                    return TOO_MANY
                used += cluster.size
                count += 1
    return count


@helper
def _flood(pool: Pool, clusters: Clusters, cluster: Any, reach: int) -> bool:
    """Gather the cluster of the one cell on the stack. A cell is erased as it is stacked."""
    present, places = pool.status[0].buffer, pool.places
    buffer, stack, entries = pool.buffers[present], clusters.scratch, clusters.entries
    seed = corner_of(places, stack[0] >> 10, present)
    depth, end = 1, cluster.start
    while depth:
        if max(depth, end) + 32 > len(stack):
            return False
        depth -= 1
        tile, y, x = stack[depth] >> 10, stack[depth] >> 5 & 31, stack[depth] & 31
        lived = buffer[tile, START_PLANE * SMALL_SIDE + y] >> x & 1
        entries[end] = 2 * (corner_of(places, tile, present) + y * ROW + x - seed) + lived
        end += lived | (reach == TOUCHING)
        for down in range(-(y < reach), 1 + (y >= SMALL_SIDE - reach)):
            for across in range(-(x < reach), 1 + (x >= SMALL_SIDE - reach)):
                other = tile
                if down or across:
                    column, row = places[tile, 0] + across, places[tile, 1] + down
                    other = find_tile(pool.by_place, places, column, row)
                near_x, near_y = x - across * SMALL_SIDE, y - down * SMALL_SIDE
                nearby = (2 << 2 * reach) - 1 << near_x + reach >> 2 * reach
                for line in range(max(near_y - reach, 0), min(near_y + reach + 1, SMALL_SIDE)):
                    found = buffer[other, ENVELOPE_PLANE * SMALL_SIDE + line] & nearby
                    buffer[other, ENVELOPE_PLANE * SMALL_SIDE + line] ^= found
                    while found:
                        stack[depth] = other << 10 | line << 5 | trailing_zeros(found)
                        depth += 1
                        found &= found - 1
    cluster.size, cluster.origin = end - cluster.start, seed
    _normalise(cluster, entries)
    return True


@helper
def _normalise(cluster: Any, entries: Integers) -> None:
    own = entries[cluster.start : cluster.start + cluster.size]
    sort(own)
    first = own[0] >> 1
    for index in range(len(own)):
        own[index] -= 2 * first
    cluster.origin, cluster.shape = cluster.origin + first, 0


@helper
def join_shapeless(clusters: Clusters, count: int) -> int:
    """Join neighbouring clusters that have no shape. Return how many are left, or TOO_MANY."""
    table, entries = clusters.table, clusters.entries
    end = table[count - 1].start + table[count - 1].size
    for index in range(count):
        cluster, start = table[index], end
        if index >= count or cluster.shape:
            continue
        for other in range(count - 1, index - 1, -1):
            part = table[other]
            dx, dy = coordinates(part.origin - cluster.origin)
            if not part.shape and max(abs(dx), abs(dy)) <= _NEIGHBOURING:
                if end + part.size > len(entries):
                    return TOO_MANY
                for entry in entries[part.start : part.start + part.size]:
                    entries[end] = entry + 2 * (part.origin - cluster.origin)
                    end += 1
                if other > index:
                    count -= 1
                    table[other] = table[count]
        cluster.start, cluster.size = start, end - start
        _normalise(cluster, entries)
    return count
