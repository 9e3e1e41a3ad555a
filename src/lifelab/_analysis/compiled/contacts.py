"""Tell whether any two periodic clusters can ever come within reach of each other.

Each cluster stays inside a box that glides along with it. A box is eight numbers: its left, top,
-right and -bottom at generation 0, and how fast each of these changes. So the least of each number
over several boxes makes a box that holds them all for ever. A binary tree of such boxes lets a ship
pass over whole regions and fleets at once.
"""

import numpy as np
from numpy.typing import NDArray

from lifelab._analysis.compiled.clusters import REACH
from lifelab._analysis.compiled.lists import Integers, Records, coordinates, sort
from lifelab._analysis.compiled.shapes import Memo
from lifelab._host.jit import helper

Boxes = NDArray[np.float64]

NEVER = 1 << 62

_INDEX = (1 << 22) - 1  # The low bits of a sorting key, which hold its cluster's index.


@helper
def some_contact(
    table: Records, memo: Memo, span: int, tree: Boxes, order: Integers, stop: Integers
) -> int:
    """Return a generation from which some ship may meet another cluster, or NEVER.

    The clusters are known to leave each other alone for the span. `tree` and `order` are scratch.
    """
    count = len(table)
    _plant(table, memo, tree, order[:count])
    for leaf in range(count):
        ship, own = memo.shapes[table[order[leaf] & _INDEX].shape], count + leaf
        node = 1 if ship.dx or ship.dy else 0
        while node:
            contact = _contact(tree, own, node)
            if contact != NEVER and node < count:
                node *= 2
                continue
            if contact != NEVER:
                other = memo.shapes[table[order[node - count] & _INDEX].shape]
                abreast = tree[own, 4] == tree[node, 4] and tree[own, 5] == tree[node, 5]
                together = ship.period  # The least multiple of both periods, if the span holds it.
                while together <= span and together % other.period:
                    together += ship.period
                # Ships that keep abreast may already have done all that they ever do side by side.
                if not (abreast and together <= span) or stop[0]:
                    return contact
            while node & 1:  # On to the next node that is not below this one.
                node >>= 1
            node += node > 0
    return NEVER


@helper
def _plant(table: Records, memo: Memo, tree: Boxes, order: Integers) -> None:
    """Fill a tree in which node n holds nodes 2n and 2n + 1, with the clusters as its leaves.

    They are put in order of velocity and then of place, which keeps the boxes small.
    """
    for index, cluster in enumerate(table):
        x, y = coordinates(cluster.origin)
        box = memo.boxes[cluster.shape]
        velocity = int(4 * box[4] + 4.5) * 9 + int(4 * box[5] + 4.5)
        order[index] = velocity << 54 | (y >> 6 & 0xFFFF) << 38 | (x >> 4 & 0xFFFF) << 22 | index
    sort(order)
    for leaf, key in enumerate(order):
        cluster = table[key & _INDEX]
        x, y = coordinates(cluster.origin)
        for number, offset in enumerate((x, y, -x, -y, 0, 0, 0, 0)):
            tree[len(table) + leaf, number] = memo.boxes[cluster.shape, number] + offset
    for node in range(len(table) - 1, 0, -1):
        for number in range(8):
            tree[node, number] = min(tree[2 * node, number], tree[2 * node + 1, number])


@helper
def _contact(tree: Boxes, one: int, other: int) -> int:
    """Return the first generation at which two boxes are within reach, or NEVER."""
    first, last = 0.0, float(NEVER)
    for side in range(4):
        # The half covers rounding. Cells are whole numbers apart, so it admits no more of them.
        gap = tree[one, side] + tree[other, side ^ 2] - REACH - 0.5
        opening = tree[one, side + 4] + tree[other, (side ^ 2) + 4]
        if opening < 0:
            first = max(first, -gap / opening)
        elif gap > 0:
            return NEVER
        elif opening > 0:
            last = min(last, -gap / opening)
    return int(first) if first <= last else NEVER
