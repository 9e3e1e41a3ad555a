"""The dense engine where edges meet with a shift or a twist: Klein bottles, spheres and the like.

The board has a ring all round, as deep as the radius. Before each generation that is filled with
copies of the cells that the grid glues there. That needs no knowledge of any one grid, but allows
only one generation a pass.
"""

from time import perf_counter
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from lifelab._cells import Bitmap, Box, Cells
from lifelab._cells.grids import grid_box
from lifelab._engines.dense.board import Board, board_holding
from lifelab._engines.protocol import SLICE, Resources
from lifelab._errors import InputError
from lifelab._host.counts import ceil_div
from lifelab._host.memory import require_memory
from lifelab._rules import Rule, automaton_of, is_plain
from lifelab._rules.grid import glued_cells

if TYPE_CHECKING:
    from lifelab._engines.dense.unpacked import Unpacked

Whole: TypeAlias = "Board | Unpacked | Glued"

_BYTES_PER_RING_CELL = 128  # At the peak of working out where each is copied from.


def open_whole(cells: Cells, rule: Rule, generation: int, resources: Resources) -> Whole:
    """Return an engine that computes every cell of the rule's finite grid."""
    grid = rule.grid
    assert grid is not None
    if not is_plain(grid):
        return Glued(cells, rule, generation, resources)
    edge = "wrap" if grid.kind == "T" else "dead"
    return board_holding(cells, grid_box(grid), (edge, edge), rule, generation, resources)


class Glued:
    """A finite grid whose edges are joined in any way."""

    name = "dense"

    def __init__(self, cells: Cells, rule: Rule, generation: int, resources: Resources) -> None:
        assert rule.grid is not None
        self.box = box = grid_box(rule.grid)
        depth, automaton = rule.radius, automaton_of(rule)
        if not automaton.diagrams and automaton.program and not automaton.program.is_one_sweep:
            raise InputError(
                f"the grid :{rule.grid} takes only a rule of one synchronous phase; "
                "use a plain torus or a plane"
            )
        if depth > 1 and (rule.grid.kind in "CS" or depth > min(box.width, box.height)):
            raise InputError(
                f"the grid :{rule.grid} does not say what lies {depth} cells past its corners; "
                "use a torus, a plane, or a Klein bottle wider than the rule's radius"
            )
        size = _BYTES_PER_RING_CELL * 2 * depth * (box.width + box.height + 2 * depth)
        advice = "use a smaller grid, or allow more memory"
        require_memory(size, f"joining the edges of :{rule.grid}", advice, budget=resources.memory)
        left = depth if automaton.uniform else ceil_div(depth, 64) * 64
        ringed = Box(box.x - left, box.y - depth, left + box.width + depth, box.height + 2 * depth)
        self._board = board_holding(cells, ringed, ("wrap", "wrap"), rule, generation, resources)

        across = np.arange(-depth, box.width + depth)
        beside = across[(across < 0) | (across >= box.width)]
        strips = [
            (across, -depth, 0),
            (beside, 0, box.height),
            (across, box.height, box.height + depth),
        ]
        xs = np.concatenate([np.tile(row, stop - start) for row, start, stop in strips])
        ys = np.concatenate(
            [np.arange(start, stop).repeat(len(row)) for row, start, stop in strips]
        )
        self._source_words, self._source_bits = self._locate(*glued_cells(rule.grid, xs, ys))
        words, self._ring_bits = self._locate(xs, ys)
        self._ring_words, self._word_starts = np.unique(words, return_index=True)
        self._keep = ~np.bitwise_or.reduceat(np.uint64(1) << self._ring_bits, self._word_starts)

    @property
    def generation(self) -> int:
        return self._board.generation

    def work(self, target: int) -> float:
        deadline = perf_counter() + SLICE
        while self.generation < target and perf_counter() < deadline:
            self._fill_ring()
            self._board.work(self.generation + 1)
        return 0

    def population(self) -> int:
        return self.cells().population

    def cells(self) -> Bitmap:
        return self._board.view().bitmap(self.box)

    view = cells

    def _locate(self, xs: np.ndarray, ys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the words of a plane, and the bits in them, that hold some cells of the grid."""
        board = self._board
        xs, ys = xs + (self.box.x - board.box.x), ys + (self.box.y - board.box.y)
        return ys * board.words.shape[-1] + xs // 64, (xs % 64).astype(np.uint64)

    def _fill_ring(self) -> None:
        for plane in self._board.words:
            words = plane.reshape(-1)
            copies = (words[self._source_words] >> self._source_bits & 1) << self._ring_bits
            merged = np.bitwise_or.reduceat(copies, self._word_starts)
            words[self._ring_words] = words[self._ring_words] & self._keep | merged
