"""Tell whether any two periodic clusters can ever come within reach of each other.

Each cluster stays inside a box that glides along with it. A box is eight numbers: its left, top,
-right and -bottom at generation 0, and how fast each of these changes. So the least of each number
over several boxes makes a box that holds them all for ever. A binary tree of such boxes lets a ship
pass over whole regions and fleets at once.
"""

from lifelab._analysis.compiled.clusters import REACH, Clusters
from lifelab._analysis.compiled.lists import sort, x_of, y_of
from lifelab._host.jit import helper
from lifelab._host.pointers import Pointer

NEVER = 1 << 62

_INDEX = (1 << 22) - 1  # The low bits of a sorting key, which hold its cluster's index.


@helper
def some_contact(
    clusters: Clusters, shapes: Pointer, span: int, tree: Pointer, stop: Pointer
) -> int:
    """Return a generation from which some ship may meet another cluster, or NEVER.

    The clusters are known to leave each other alone for the span. `tree` is scratch.
    """
    table, count, order = clusters.table, clusters.count, clusters.scratch
    _plant(clusters, shapes, tree)
    for leaf in range(count):
        ship, own = shapes[table[order[leaf] & _INDEX].shape], tree + 8 * (count + leaf)
        node = 1 if ship.dx | ship.dy else 0
        while node:
            box = tree + 8 * node
            contact = _contact(own, box)
            if contact != NEVER:
                if node < count:
                    node *= 2
                    continue
                other = shapes[table[order[node - count] & _INDEX].shape]
                together = ship.period  # The least multiple of both periods, if the span holds it.
                while together <= span and together % other.period:
                    together += ship.period
                # Ships that keep abreast may already have done all that they ever do side by side.
                if (own[4] != box[4]) | (own[5] != box[5]) | (together > span) | stop[0]:
                    return contact
            while node & 1:  # On to the next node that is not below this one.
                node >>= 1
            node += node > 0
    return NEVER


@helper
def _plant(clusters: Clusters, shapes: Pointer, tree: Pointer) -> None:
    """Fill a tree in which node n holds nodes 2n and 2n + 1, with the clusters as its leaves.

    They are put in order of velocity and then of place, which keeps the boxes small.
    """
    table, count, order = clusters.table, clusters.count, clusters.scratch
    for index in range(count):
        origin, box = table[index].origin, shapes[table[index].shape].box
        velocity = int(4 * box[4] + 4.5) * 9 + int(4 * box[5] + 4.5)
        place = (y_of(origin) >> 6 & 0xFFFF) << 16 | x_of(origin) >> 4 & 0xFFFF
        order[index] = velocity << 54 | place << 22 | index
    sort(order, count)
    for leaf in range(count):
        cluster, box = table[order[leaf] & _INDEX], tree + 8 * (count + leaf)
        for number in range(8):
            box[number] = shapes[cluster.shape].box[number]
        x, y = x_of(cluster.origin), y_of(cluster.origin)
        box[0], box[1], box[2], box[3] = box[0] + x, box[1] + y, box[2] - x, box[3] - y
    for number in range(8 * count - 1, 7, -1):
        child = number + (number & -8)
        tree[number] = min(tree[child], tree[child + 8])


@helper
def _contact(one: Pointer, other: Pointer) -> int:
    """Return the first generation at which two boxes are within reach, or NEVER."""
    first, last = 0.0, 1.0 * NEVER
    for side in range(4):
        # The half covers rounding. Cells are whole numbers apart, so it admits no more of them.
        gap = one[side] + other[side ^ 2] - REACH - 0.5
        opening = one[side + 4] + other[(side ^ 2) + 4]
        if opening < 0:
            first = max(first, -gap / opening)
        elif gap > 0:
            return NEVER
        elif opening > 0:
            last = min(last, -gap / opening)
    return int(first) if first <= last else NEVER
