"""Find cells that give some sums the values of a path, or prove that there are none."""

from collections.abc import Callable
from operator import add

import numpy as np

from lifelab._rules.diagram import Offset, Sum


def cells_giving(
    wanted: dict[Sum, int], states: int, spend: Callable[[int], None]
) -> dict[Offset, int] | None:
    """Return a state for each cell that is read, given a bit for each value that a sum may have.

    Cells are added one at a time, keeping one way to each list of partial sums.
    """
    adds: dict[Offset, np.ndarray] = {}  # By state, then by sum.
    for index, test in enumerate(wanted):
        for offset, values in test.cells():
            adds.setdefault(offset, np.zeros((states, len(wanted)), np.int64))[:, index] += values
    tables = np.array([*adds.values(), np.zeros((states, len(wanted)), np.int64)])
    # The least and the most that the cells after each one can add.
    least, most = (
        np.cumsum(end(tables, 1)[::-1], 0)[::-1][1:].tolist() for end in (np.min, np.max)
    )

    def hopeful(totals: tuple[int, ...], cell: int) -> bool:
        ends = zip(wanted.items(), totals, least[cell], most[cell], strict=True)
        return all(
            values >> total + low - test.low & (2 << high - low) - 1
            for (test, values), total, low, high in ends
        )

    ways: dict[tuple[int, ...], tuple[int, ...]] = {(0,) * len(wanted): ()}
    for cell, table in enumerate(adds.values()):
        steps = {tuple(row): state for state, row in reversed(list(enumerate(table.tolist())))}
        spend(len(ways) * len(steps))
        longer = {
            tuple(map(add, totals, step)): (*way, state)
            for totals, way in ways.items()
            for step, state in steps.items()
        }
        ways = {totals: way for totals, way in longer.items() if hopeful(totals, cell)}
    return dict(zip(adds, min(ways.values()), strict=True)) if ways else None
