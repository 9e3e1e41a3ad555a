"""The blocks of a 1-D rule. Three blocks of N cells settle the middle one, N generations on."""

import numpy as np

from lifelab._cells.states import States


class LineBlocks:
    """Every neighbourhood of three blocks, with its outcome."""

    def __init__(self, table: States, size: int) -> None:
        count = len(table) ** size
        self._table = _middles(table, size).reshape(count, count, count)
        self.outcomes = np.hstack(
            [np.moveaxis(self._table, place, 0).reshape(count, -1) for place in range(3)]
        )

    def among(self, blocks: States) -> States:
        return self._table[np.ix_(blocks, blocks, blocks)]

    def follows(self, projection: States, coarse: States) -> bool:
        predicted = coarse.take(projection, 2).take(projection, 1).take(projection, 0)
        return np.array_equal(projection[self._table], predicted)


def _middles(table: States, size: int) -> States:
    """Return what is left of each row of 3 x `size` cells, as numbers, after `size` generations.

    A generation shortens a row by two cells, so each length's answer is looked up in the last but
    one's. And a row's next generation is that of the row without its last cell, and one cell more.
    """
    states = len(table)
    stepped = np.zeros(states**2, np.uint32)  # Two cells leave nothing.
    middles = np.arange(states**size).astype(np.uint8)
    for length in range(3, 3 * size + 1):
        stepped = (stepped.reshape(-1, states, states, 1) * states + table).ravel()
        if length > size and (length - size) % 2 == 0:
            middles = middles[stepped]
    return middles
