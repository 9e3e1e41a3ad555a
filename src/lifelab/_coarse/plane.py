"""The 2 x 2 blocks of a two-state 2-D rule. Nine blocks settle the middle one, two generations on.

That is 2^36 neighbourhoods, so the search sees only a sample of contexts, which refutes nearly
every projection. A survivor is proved on them all, by rows of three blocks. Given the middle row,
the top row settles the upper half of the 4 x 4 cells of the next generation, and the bottom row the
lower half. So it is enough to know which halves each projected row can give. A counter-example
joins the sample.

A block is a number in reading order, with its top left cell highest, and so is a row of blocks.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._cells.states import States

_SAMPLES = 2048  # Neighbourhoods. Each gives nine contexts.
_BLOCKS, _ROWS, _HALVES, _PROJECTED_ROWS = 16, 16**3, 16**2, 2**3
_ROWS_AT_ONCE = 256


class PlaneBlocks:
    """Neighbourhoods of nine blocks, and their outcomes."""

    def __init__(self, table: States) -> None:
        self._centres = _centres(table)
        generator = np.random.default_rng(0)
        cells = generator.random((9, _SAMPLES, 4)) < np.linspace(0, 1, _SAMPLES)[:, None]
        self.outcomes = self._varied(cells @ [8, 4, 2, 1])

    def among(self, blocks: States) -> States:
        return self._outcome(*np.ix_(*[blocks] * 9))

    def follows(self, projection: States, coarse: States) -> bool:
        leaders = np.array([projection.argmin(), projection.argmax()])
        projected = projection[self.outcomes]
        if not np.array_equal(projected, projected[leaders[projection]]):
            return False
        if (example := self._counter_example(projection, coarse)) is None:
            return True
        # Somewhere on the way from it to the leaders, changing one block changes the result.
        changed = np.tri(9, dtype=np.bool_).T
        way = np.where(changed, leaders[projection[example]][:, None], example[:, None])
        self.outcomes = np.hstack([self.outcomes, self._varied(way)])
        return False

    def _outcome(self, *blocks: Any) -> States:
        """Return the middle of nine blocks, or of nine arrays of them, two generations on."""
        quarters = (self._centres[*(blocks[at + to] for to in (0, 1, 3, 4))] for at in (0, 1, 3, 4))
        return np.asarray(self._centres[*quarters])

    def _varied(self, neighbourhoods: NDArray[Any]) -> States:
        """Return [block, context], for a gap at each place of some neighbourhoods [place, n]."""
        every = np.arange(_BLOCKS)[:, None]
        return np.hstack(
            [
                self._outcome(*neighbourhoods[:at], every, *neighbourhoods[at + 1 :])
                for at in range(9)
            ]
        )

    @cached_property
    def _halves(self) -> States:
        """[row, the row below]: the two blocks that lie between them, a generation on."""
        a, b, c, d, e, f = np.ix_(*[range(_BLOCKS)] * 6)
        halves = self._centres[a, b, d, e] << 4 | self._centres[b, c, e, f]
        return halves.astype(np.uint8).reshape(_ROWS, _ROWS)

    def _counter_example(self, projection: States, coarse: States) -> NDArray[np.int64] | None:
        """Return nine blocks whose outcome the coarse table gets wrong, if any exist."""
        left, centre, right = np.ix_(*[projection] * 3)
        rows = (left << 2 | centre << 1 | right).ravel()
        results = projection[self._centres].reshape(_HALVES, _HALVES)
        predicted = coarse.reshape([_PROJECTED_ROWS] * 3)  # [top, middle, bottom]
        for first in range(0, _ROWS, _ROWS_AT_ONCE):
            middles = slice(first, first + _ROWS_AT_ONCE)
            uppers, lowers = self._halves[:, middles].T, self._halves[middles]
            above, below = _reachable(uppers, rows), _reachable(lowers, rows).swapaxes(1, 2)
            for state in (0, 1):
                ways = above.reshape(-1, _HALVES) @ (results == state).astype(np.float32)
                occurs = ways.reshape(above.shape) @ below > 0  # [middle, top, bottom]
                wrong = occurs & (predicted[:, rows[middles]].swapaxes(0, 1) != state)
                for middle, *ends in np.argwhere(wrong)[:1]:
                    tops, bottoms = (np.flatnonzero(rows == end) for end in ends)
                    gives = results[np.ix_(uppers[middle, tops], lowers[middle, bottoms])] == state
                    top, bottom = np.unravel_index(gives.argmax(), gives.shape)
                    three = np.array([tops[top], first + middle, bottoms[bottom]])
                    return np.ravel(three[:, None] >> [8, 4, 0] & 15)
        return None


def _reachable(halves: States, rows: NDArray[Any]) -> NDArray[np.float32]:
    """Return [middle, projected row, half]: 1 if some row that is so projected gives that half."""
    found = np.zeros((len(halves), _PROJECTED_ROWS, _HALVES), np.float32)
    found[np.arange(len(halves))[:, None], rows, halves] = 1
    return found


def _centres(table: States) -> States:
    """Return [nw, ne, sw, se]: the block at the centre of four, a generation on."""
    blocks = np.ix_(*[range(_BLOCKS)] * 4)

    def cell(y: int, x: int) -> Any:
        return blocks[y // 2 * 2 + x // 2] >> 3 - y % 2 * 2 - x % 2 & 1

    centres = np.zeros([_BLOCKS] * 4, np.uint8)
    for y, x in np.ndindex(2, 2):
        centres = centres << 1 | table[*(cell(y + dy, x + dx) for dy, dx in np.ndindex(3, 3))]
    return centres
