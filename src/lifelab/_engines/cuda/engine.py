"""The cuda engine: a finite grid that stays on the GPU between advances."""

from lifelab._cells import Bitmap, Cells
from lifelab._cells.grids import grid_box
from lifelab._compiler.warps import StackSize
from lifelab._engines.cuda.boards import checked_boards
from lifelab._engines.cuda.device import open_device
from lifelab._engines.dense.board import require_board
from lifelab._engines.protocol import Resources
from lifelab._rules import Rule, automaton_of


class Cuda:
    """An Engine for a bounded plane or a torus with no shift."""

    name = "cuda"

    def __init__(self, cells: Cells, rule: Rule, generation: int, resources: Resources) -> None:
        device, grid = open_device(), rule.grid
        assert grid is not None
        self._box = grid_box(grid)
        require_board(self._box, rule, resources)
        shape, wraps = StackSize(1, grid.height, grid.width), grid.kind == "T"
        self._boards = checked_boards(device, shape, automaton_of(rule), (wraps, wraps))
        self._boards.upload(cells.bitmap(self._box).words[None], generation)

    @property
    def generation(self) -> int:
        return self._boards.generation

    def work(self, target: int) -> float:
        return self._boards.work(target)

    def population(self) -> int:
        with self._boards.device.active():
            return int(self._boards.populations().get()[0])

    def cells(self) -> Bitmap:
        return Bitmap(self._boards.download()[0], self._box)
