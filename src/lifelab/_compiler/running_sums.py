"""Make the cost of a wide sum nearly independent of its range.

Replace the cells by their running totals along some direction, and the weights by their
differences along it: the sum stays the same, and inside a run of equal weights the differences are
0. A box comes down to 4 *taps*, a diamond or a hexagon to about 12, and any convex shape to its
outline. Totals may wrap round, as only their differences are used.
"""

from typing import NamedTuple

import numpy as np

from lifelab._rules.diagram import Numbers, Offset, Term

ALONG_ROW: Offset = (1, 0, 0)
_COSTS = {ALONG_ROW: 5, (0, 1, 0): 2, (1, 1, 0): 3, (-1, 1, 0): 3, (0, 0, 1): 2}  # In taps.
MOST_DIRECTIONS = 4
_KEPT = 3  # Lists of directions that the search takes further.
_EMPTIEST = 64  # A box round the cells is searched if it has at most so many places for each.


class Taps(NamedTuple):
    """A term as weights on the running totals along each of some directions in turn."""

    directions: tuple[Offset, ...]
    offsets: Numbers
    weights: Numbers

    @property
    def cost(self) -> int:
        return len(self.weights) + sum(_COSTS[direction] for direction in self.directions)


def cheapest_taps(term: Term) -> Taps:
    """Return the way found to take a term with the least work."""
    best = Taps((), term.offsets, term.weights)
    low, high = term.offsets.min(axis=0), term.offsets.max(axis=0)
    if best.cost <= 10 or np.prod(high - low + 1) > max(_EMPTIEST * best.cost, 1 << 20):
        return best
    spread = high > low
    directions = [each for each in _COSTS if spread[np.flatnonzero(each)].all()]
    margin = MOST_DIRECTIONS * spread
    cube = np.zeros(high - low + 1 + 2 * margin, np.int64)  # [x, y, z]
    np.add.at(cube, tuple((term.offsets - low + margin).T), term.weights)

    def cost(way: tuple[tuple[Offset, ...], Numbers]) -> int:
        return int(np.count_nonzero(way[1])) + sum(_COSTS[direction] for direction in way[0])

    ways: list[tuple[tuple[Offset, ...], Numbers]] = [((), cube)]
    for _ in range(MOST_DIRECTIONS):
        longer = {
            tuple(sorted([*taken, each], key=directions.index)): (weights, each)
            for taken, weights in ways
            for each in directions
        }
        differences = (
            (taken, weights - np.roll(weights, np.negative(each), (0, 1, 2)))
            for taken, (weights, each) in longer.items()
        )
        ways = sorted(differences, key=cost)[:_KEPT]
        if ways and cost(ways[0]) < best.cost:
            taken, weights = ways[0]
            best = Taps(taken, np.argwhere(weights) + low - margin, weights[weights != 0])
    return best
