"""The dense engine where a side is infinite: a board with a margin, redrawn as the cells spread.

Nothing travels faster than one cell a generation. So a margin of n empty cells is as good as
infinite for n generations, after which the board is fitted to the cells again.
"""

from lifelab._cells import Bitmap, Box, Cells
from lifelab._engines.dense.board import Board
from lifelab._engines.protocol import Resources
from lifelab._rules import Grid, Rule

_LEAST_MARGIN = 64


class Growing:
    """The plane, a strip or a tube."""

    name = "dense"

    def __init__(self, cells: Cells, rule: Rule, generation: int, resources: Resources) -> None:
        self._rule, self._resources = rule, resources
        self._fit(cells, generation)

    @property
    def generation(self) -> int:
        return self._board.generation

    def work(self, target: int) -> float:
        if self._empty:
            self._board.generation = target
            return 0
        if self.generation == self._safe_until:
            self._fit(self.view(), self.generation)
        stop = min(target, self._safe_until)
        in_hand = self._board.work(stop)
        return in_hand and in_hand * ((stop - self.generation) / (target - self.generation))

    def population(self) -> int:
        return self._board.population()

    def cells(self) -> Bitmap:
        return self._board.cells()

    def view(self) -> Bitmap:
        return self._board.view()

    def _fit(self, cells: Cells, generation: int) -> None:
        grid = self._rule.grid or Grid("P", 0, 0)
        occupied = cells.bounding_box
        x, y, width, height = occupied or (0, 0, 0, 0)
        margin = _LEAST_MARGIN + min(width, height) // 16
        x, width = (grid.left, grid.width) if grid.width else (x - margin, width + 2 * margin)
        y, height = (grid.top, grid.height) if grid.height else (y - margin, height + 2 * margin)
        # Nothing crosses an infinite side, so it may as well wrap, which is the faster kernel.
        wraps = (grid.kind == "T" or not grid.width, grid.kind == "T" or not grid.height)
        box = Box(x, y, width, height)
        self._board = Board.holding(cells, box, wraps, self._rule, generation, self._resources)
        self._safe_until, self._empty = generation + margin, occupied is None
