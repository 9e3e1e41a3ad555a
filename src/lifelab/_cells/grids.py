"""Boxes on a rule's grid. Each axis is taken alone, since a tube is bounded along only one."""

from lifelab._cells.box import Box
from lifelab._rules import Grid


def grid_box(grid: Grid) -> Box:
    """Return all the cells of a finite grid."""
    return Box(grid.left, grid.top, grid.width, grid.height)


def spanning(box: Box, grid: Grid | None) -> Box:
    """Return `box`, changed along each bounded axis so as to span the grid."""
    if grid and grid.width:
        box = box._replace(x=grid.left, width=grid.width)
    if grid and grid.height:
        box = box._replace(y=grid.top, height=grid.height)
    return box


def holds(grid: Grid, box: Box | None) -> bool:
    """Tell whether a box lies inside the grid."""
    return box is None or box.intersection(spanning(box, grid)) == box
