"""The dense engine computes every cell of a rectangle, at one bit a cell and plane.

`Board` runs plain finite grids. The other two classes present their grids to it as one of those.
"""

from lifelab._cells import Box, Cells
from lifelab._engines.dense.board import Board
from lifelab._engines.dense.glued import Glued
from lifelab._engines.dense.growing import Growing
from lifelab._engines.protocol import Resources
from lifelab._rules import Rule

Dense = Board | Glued | Growing


def open_dense(cells: Cells, rule: Rule, generation: int, resources: Resources) -> Dense:
    """Return the dense engine that suits the rule's grid."""
    grid = rule.grid
    if grid is None or not grid.finite:
        return Growing(cells, rule, generation, resources)
    box = Box(grid.left, grid.top, grid.width, grid.height)
    if not grid.plain:
        return Glued(cells, box, rule, generation, resources)
    wraps = grid.kind == "T"
    return Board.holding(cells, box, (wraps, wraps), rule, generation, resources)
