"""Cut a universe into clusters that leave each other alone, and tell when any two can next meet.

Two cells that are more than REACH apart share no neighbour. So if every cell that lives during a
span of generations is marked, the connected clusters of marks each ran as if alone for that span.

Invariant: a cluster's cells are those at the span's start, sorted, and counted from the first.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._analysis.compiled.universe import (
    MARGIN,
    MARKS,
    ROW,
    SIDE,
    SNAPSHOT,
    VOID,
    Integers,
    Universe,
    coordinates,
    records,
    word_of,
)
from lifelab._host.jit import helper, trailing_zeros

REACH = 2
NEVER = 1 << 62

_CLUSTER = (
    *("start", "size", "origin"),  # its stretch of `cells`, and where the first of them lies
    *("left", "top", "right", "bottom"),  # the box of its marks, edges included
    *("bucket", "shape", "period", "dx", "dy"),  # filled in as it is recognised
)


class Clusters(NamedTuple):
    """The clusters of one span."""

    table: NDArray[Any]
    cells: Integers
    stack: Integers  # scratch space, as long as `cells`


def new_clusters(cells: int) -> Clusters:
    """Return room for this many cells, and for as many clusters."""
    return Clusters(records(cells, _CLUSTER), np.zeros(cells, np.int64), np.zeros(cells, np.int64))


@helper
def find_clusters(universe: Universe, clusters: Clusters, reach: int) -> int:
    """Use up the marks, joining those within `reach`. Return the clusters, or -1 if too many."""
    count = used = 0
    for tile in range(1, universe.totals[0].tiles):
        marks = universe.windows[MARKS * len(universe.tiles) + tile]
        anything = 0
        for word in range(64):
            anything |= marks[word]
        for y in range(SIDE if anything else 0):
            while marks[word_of(y)]:
                x = trailing_zeros(marks[word_of(y)]) - MARGIN
                marks[word_of(y)] &= marks[word_of(y)] - 1
                clusters.stack[0] = tile << 12 | y << 6 | x
                cluster = clusters.table[count]
                cluster.start = used
                if not _flood(universe, clusters, cluster, reach):
                    return -1
                cluster.origin = normalise(clusters.cells[used : used + cluster.size])
                used += cluster.size
                count += 1
    return count


@helper
def _flood(universe: Universe, clusters: Clusters, cluster: Any, reach: int) -> bool:
    """Gather the cluster of the one mark on the stack. A mark is erased as it is stacked."""
    windows, stack, capacity = universe.windows, clusters.stack, len(universe.tiles)
    left = top = ROW
    right = bottom = -ROW
    depth, end = 1, cluster.start
    while depth:
        if max(depth, end) + 32 > len(stack):
            return False
        depth -= 1
        tile, y, x = stack[depth] >> 12, stack[depth] >> 6 & 63, stack[depth] & 63
        cell = universe.tiles[tile].corner + y * ROW + x
        clusters.cells[end] = cell
        end += windows[SNAPSHOT * capacity + tile, word_of(y)] >> x + MARGIN & 1
        column, row = coordinates(cell)
        left, top = min(left, column), min(top, row)
        right, bottom = max(right, column), max(bottom, row)
        for across in range(-1 if x < reach else 0, 2 if x >= SIDE - reach else 1):
            nearby = (2 << 2 * reach) - 1 << x - across * SIDE + MARGIN - reach
            for near_y in range(y - reach, y + reach + 1):
                down = int(near_y >= SIDE) - int(near_y < 0)
                other = universe.neighbours[tile, 4 + 3 * down + across]
                other_y = near_y - down * SIDE
                found = windows[MARKS * capacity + other, word_of(other_y)] & nearby
                if found and other != VOID:
                    windows[MARKS * capacity + other, word_of(other_y)] ^= found
                    while found:
                        stack[depth] = other << 12 | other_y << 6 | trailing_zeros(found) - MARGIN
                        depth += 1
                        found &= found - 1
    cluster.size = end - cluster.start
    cluster.left, cluster.top, cluster.right, cluster.bottom = left, top, right, bottom
    return True


@helper
def normalise(cells: Integers) -> int:
    """Shell-sort some cells and count them from the first. Return where that one was."""
    gap = len(cells)
    while gap > 1:
        gap = max(1, gap * 5 // 11) if gap > 8 else 1
        for index in range(gap, len(cells)):
            cell, place = cells[index], index
            while place >= gap and cells[place - gap] > cell:
                cells[place] = cells[place - gap]
                place -= gap
            cells[place] = cell
    origin: int = cells[0]
    for index in range(len(cells)):
        cells[index] -= origin
    return origin


@helper
def first_contact(table: NDArray[Any], ship: int, apart: int) -> int:
    """Return a generation before which a ship meets no later ship and nothing at rest; or NEVER.

    It counts from the span's start. The clusters are periodic and have shown their whole boxes,
    and they are known to have been `apart` for so many generations.
    """
    first = NEVER
    for index in range(len(table)):
        other = table[index]
        if index > ship or not (other.dx or other.dy):
            first = min(first, _contact(table[ship], other, apart))
    return first


@helper
def _contact(a: Any, b: Any, apart: int) -> int:
    """Return when two boxes that glide with their clusters first come within reach, or NEVER."""
    vx, vy = a.dx / a.period - b.dx / b.period, a.dy / a.period - b.dy / b.period
    if vx == 0 and vy == 0:
        for together in range(a.period, apart + 1, a.period):
            if together % b.period == 0:  # They have done all that they ever do side by side.
                return NEVER
    # Within a period, a cluster may be ahead of its gliding box or behind it by its displacement.
    slack_x, slack_y = abs(a.dx) + abs(b.dx) + REACH + 0.5, abs(a.dy) + abs(b.dy) + REACH + 0.5
    from_x, until_x = _between(b.left - a.right - slack_x, b.right - a.left + slack_x, vx)
    from_y, until_y = _between(b.top - a.bottom - slack_y, b.bottom - a.top + slack_y, vy)
    start = max(from_x, from_y, float(apart))
    return int(start) if start <= min(until_x, until_y, NEVER) else NEVER


@helper
def _between(low: float, high: float, velocity: float) -> tuple[float, float]:
    """Return the first and last time at which velocity * time lies from `low` to `high`."""
    if velocity == 0:
        return (-NEVER, NEVER) if low <= 0 <= high else (NEVER, -NEVER)
    return min(low / velocity, high / velocity), max(low / velocity, high / velocity)
