"""Repeat some stages with chance until a pass through them changes no cell.

A cell that stood still may draw otherwise next time, so each pass takes the whole board. A board
of a stack stops after its own first quiet pass.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from lifelab._cells.bitmap import Words
from lifelab._engines.dense.passes import Passes


class Repeating:
    """Runs some stages on so many boards, which are equal bands of the rows."""

    def __init__(self, stages: Sequence[Passes], boards: int) -> None:
        self._stages, self._boards = stages, boards

    def run(self, boards: list[Words], generation: int, steps: int) -> Iterator[float]:
        """Settle the first of two boards, and put the result first. Yield now and then."""
        shape = len(boards[0]), self._boards, -1
        settled, busy = boards[0].reshape(shape).copy(), np.ones(self._boards, bool)
        passes = 0
        while busy.any():
            for stage in self._stages:
                stage.runner.set_pass(passes)
                yield from (0 for _ in stage.run(boards, generation, steps))
            now = boards[0].reshape(shape)
            busy &= (now != settled).any(axis=(0, 2))
            np.copyto(settled, now, where=busy[:, None])
            passes += 1
            yield 0
        boards[0].reshape(shape)[:] = settled
