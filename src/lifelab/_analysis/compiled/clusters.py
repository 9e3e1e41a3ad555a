"""Cut a pattern into clusters, by its *envelope*: the cells that live at any time in some span.

Cells of the envelope within some reach of each other belong to one cluster. Cells that are over
REACH apart share no neighbour, so at that reach each cluster ran as if it were alone.

Invariant: a cluster is its sorted *entries*, each 2 * cell + 1 for a cell that was alive at the
span's start or 2 * cell for any other. Cells count from the cluster's `origin`, the first.
"""

import numpy as np

from lifelab._analysis.compiled.lists import ROW, record_type, sort, x_of, y_of
from lifelab._analysis.compiled.pool import (
    ANYWHERE,
    ENVELOPE_PLANE,
    SIDE,
    START_PLANE,
    Pool,
    find_tile,
    rows_meeting,
)
from lifelab._analysis.compiled.tiling import corner_of
from lifelab._host.jit import helper, trailing_zeros
from lifelab._host.pointers import Pointer, Shared, copy

TOUCHING, REACH = 1, 2

_NEIGHBOURING = 10  # Cells between the origins of two parts of an object.
_SLACK = 64  # More than one step of a flood can add to a list.

# `start` and `size` give a stretch of `entries`. `shape` is filled in later.
_CLUSTER = record_type("start", "size", "origin", "shape")


class Clusters(Shared):
    """The clusters of one span."""

    table: Pointer
    count: int
    entries: Pointer
    scratch: Pointer
    room: int  # In each of those two. The table has a quarter of it.


def new_clusters(cells: int) -> Clusters:
    """Return room for the clusters of this many cells."""
    entries, scratch = (np.zeros(cells + _SLACK, np.int64) for _ in range(2))
    table = np.zeros(cells // 4, _CLUSTER)
    return Clusters(table=table, entries=entries, scratch=scratch, room=cells)


@helper
def find_clusters(pool: Pool, clusters: Clusters, reach: int) -> bool:
    """Use up a pool's envelope to find its clusters, and tell whether there was room.

    Only TOUCHING clusters have entries for the cells that were dead.
    """
    clusters.count = used = 0
    for tile in range(pool.planes, pool.count, pool.planes):
        rows = pool.tiles[tile + ENVELOPE_PLANE].rows[pool.buffer]
        while rows_meeting(rows, ANYWHERE):
            if clusters.count == clusters.room // 4:
                return False
            y = trailing_zeros(rows_meeting(rows, ANYWHERE))
            cluster = clusters.table[clusters.count]
            first_run = rows[y] & ~(rows[y] + (rows[y] & -rows[y]))
            rows[y] ^= first_run
            clusters.scratch[0] = tile << 32 | y << SIDE | first_run
            cluster.start, cluster.origin = used, corner_of(pool, tile)
            used = _flood(pool, clusters, cluster, reach)
            if used > clusters.room:
                return False
            _normalise(cluster, clusters.entries, used)
            clusters.count += 1
    return True


@helper
def _flood(pool: Pool, clusters: Clusters, cluster: Pointer, reach: int) -> int:
    """Gather the cluster of the cells on the stack, and return where its entries end.

    An item of the stack is a tile, a row, and some of its cells, which are erased as it is stacked.
    """
    stack, depth = clusters.scratch, 1
    end: int = cluster.start
    while depth:
        if max(depth, end) > clusters.room:
            return clusters.room + 1
        depth -= 1
        tile, y, cells = stack[depth] >> 32, stack[depth] >> SIDE & 255, stack[depth] & ANYWHERE
        own = pool.tiles[tile]
        near = cells << 1 | cells << 2 | cells << 3  # Two columns are added at each side.
        near |= (cells | cells << 4) * (reach == REACH)

        lived = own[START_PLANE].rows[pool.buffer][y]
        west = corner_of(pool, tile) + y * ROW - cluster.origin
        while cells:
            x = trailing_zeros(cells)
            cells &= cells - 1
            clusters.entries[end] = 2 * (west + x) + (lived >> x & 1)
            end += lived >> x & 1 | (reach == TOUCHING)

        for line in range(y - reach, y + reach + 1):
            down = (line >= SIDE) - (line < 0)
            for across in range(-(near & 3 != 0), 1 + (near >> SIDE + 2 != 0)):
                other = tile
                if down | across:
                    other = find_tile(pool, own.column + across, own.row + down)
                row = pool.tiles[other + ENVELOPE_PLANE].rows[pool.buffer] + (line - down * SIDE)
                found = row[0] & near << SIDE >> SIDE + 2 + across * SIDE
                row[0] ^= found
                stack[depth] = other << 32 | line - down * SIDE << SIDE | found
                depth += found != 0
    return end


@helper
def _normalise(cluster: Pointer, entries: Pointer, end: int) -> None:
    own, cluster.size = entries + cluster.start, end - cluster.start
    sort(own, cluster.size)
    first = own[0] >> 1
    for index in range(cluster.size):
        own[index] -= 2 * first
    cluster.origin, cluster.shape = cluster.origin + first, 0


@helper
def join_shapeless(clusters: Clusters) -> bool:
    """Join neighbouring clusters that have no shape, and tell whether there was room."""
    table, entries = clusters.table, clusters.entries
    end = table[clusters.count - 1].start + table[clusters.count - 1].size
    for index in range(clusters.count):
        cluster, start = table[index], end
        if index >= clusters.count or cluster.shape:
            continue
        for other in range(clusters.count - 1, index - 1, -1):
            part = table[other]
            shift = part.origin - cluster.origin
            if not part.shape and max(abs(x_of(shift)), abs(y_of(shift))) <= _NEIGHBOURING:
                if end + part.size > clusters.room:
                    return False
                for entry in range(part.size):
                    entries[end + entry] = entries[part.start + entry] + 2 * shift
                end += part.size
                if other > index:
                    clusters.count -= 1
                    copy(part, table[clusters.count])
        cluster.start = start
        _normalise(cluster, entries, end)
    return True
