"""The dense engine on an endless or mostly empty grid: a board that follows the cells about.

Nothing travels faster than the rule's radius r each generation. So a margin of nr empty cells is
as good as infinite for n generations, after which the board is fitted to the cells again. Where
the margin reaches an edge that is joined to another, the board takes in both.
"""

from time import perf_counter

from lifelab._cells import Bitmap, Box, Cells
from lifelab._cells.grids import holds, spanning
from lifelab._engines.dense.board import board_holding
from lifelab._engines.dense.glued import Whole, open_whole
from lifelab._engines.protocol import SLICE, Resources, Samples, record
from lifelab._host.interrupts import interrupts_allowed
from lifelab._rules import Grid, Rule, automaton_of, is_plain

_LEAST_MARGIN = 64


class Growing:
    """The plane, a strip, a tube, or the part of a large finite grid that is in use."""

    name = "dense"

    def __init__(self, cells: Cells, rule: Rule, generation: int, resources: Resources) -> None:
        self._rule, self._resources = rule, resources
        self._grid = rule.grid or Grid("P", 0, 0)
        self._skipped = 0  # Generations with no cells.
        self._board, self._safe_until = self._fitted(cells, generation)

    @property
    def generation(self) -> int:
        return self._board.generation + self._skipped

    def work(self, target: int) -> float:
        deadline = perf_counter() + SLICE
        in_hand = self._work_within_margin(target)
        while self.generation < target and perf_counter() < deadline:
            in_hand = self._work_within_margin(target)
        return in_hand

    def record(self, target: int, samples: Samples) -> float:
        self._renew_margin()
        if self._safe_until is None:
            for table in samples.tables:
                table[:, samples.after(self.generation) : samples.after(target)] = 0
            return self._work_within_margin(target)
        last = samples.generation(samples.after(min(target, self._safe_until)) - 1)
        if last > self.generation:
            record(self._board, last, samples)
        else:
            self._board.work(self._safe_until)
        return 0

    def _renew_margin(self) -> None:
        if self.generation == self._safe_until:
            with interrupts_allowed():
                cells = self.view()
                fitted = self._kept(cells) or self._fitted(cells, self.generation)
            self._board, self._safe_until = fitted

    def _work_within_margin(self, target: int) -> float:
        self._renew_margin()
        if self._safe_until is None:
            self._skipped += target - self.generation
            return 0
        stop = min(target, self._safe_until)
        in_hand = self._board.work(stop)
        return in_hand and in_hand * ((stop - self.generation) / (target - self.generation))

    def population(self) -> int:
        return self._board.population()

    def cells(self) -> Bitmap:
        return self._board.cells()

    def view(self) -> Bitmap:
        return self._board.view()

    def _kept(self, cells: Bitmap) -> tuple[Whole, int] | None:
        """Return the same board for longer, if the cells are still well inside it and fill it."""
        outer, inner = cells.box, cells.bounding_box
        if inner is None:
            return None
        gaps = (
            inner.x - outer.x,
            inner.y - outer.y,
            outer.right - inner.right,
            outer.bottom - inner.bottom,
        )
        margin = self._margin(inner)
        if 2 * min(gaps) < margin or max(gaps) > 4 * margin:
            return None
        return self._board, self.generation + min(gaps) // self._rule.radius

    def _margin(self, box: Box) -> int:
        radius = self._rule.radius  # A wider rule uses up its margin sooner.
        return max(
            _LEAST_MARGIN + min(box.width, box.height) // 16 + min(8 * radius - 8, 64), 2 * radius
        )

    def _fitted(self, cells: Cells, generation: int) -> tuple[Whole, int | None]:
        """Return a board for the cells, and the last generation that it is sure to be right for.

        That is None if there are no cells, since there never will be.
        """
        grid, occupied = self._grid, cells.bounding_box
        x, y, width, height = occupied or (0, 0, 0, 0)
        radius, margin = self._rule.radius, self._margin(Box(x, y, width, height))
        box = Box(x - margin, y - margin, width + 2 * margin, height + 2 * margin)
        if not automaton_of(self._rule).uniform:  # Positions are counted in whole words.
            spare = (box.x - grid.left) % 64
            box = box._replace(x=box.x - spare, width=box.width + spare)
        if not automaton_of(self._rule).local:  # With few sizes, a plan is used again.
            box = box._replace(
                width=box.width + -box.width % 128, height=box.height + -box.height % 16
            )
        job = self._rule, generation, self._resources
        safe_until = generation + margin // radius if occupied else None
        if not (is_plain(grid) or holds(grid, box)):
            return open_whole(cells, *job), safe_until
        # Nothing crosses a margin, so it may as well wrap, which is the faster kernel.
        edges = [
            "dead" if grid.kind == "P" and side else "wrap" for side in (grid.width, grid.height)
        ]
        return board_holding(cells, _within(grid, box), edges, *job), safe_until


def _within(grid: Grid, box: Box) -> Box:
    """Return `box` cut off at the grid's dead edges, or spanning any joined ones that it passes."""
    whole = spanning(box, grid)
    inside = box.intersection(whole)
    assert inside is not None
    if grid.kind != "P" and inside.width < box.width:
        inside = inside._replace(x=whole.x, width=whole.width)
    if grid.kind != "P" and inside.height < box.height:
        inside = inside._replace(y=whole.y, height=whole.height)
    return inside
