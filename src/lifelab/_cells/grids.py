"""Boxes and cells on a rule's grid. Each axis is taken alone, since a tube is bounded along one.

A torus is the plane, tiled with copies of itself. So what lies across its seam can be seen whole.
"""

from functools import reduce

from lifelab._cells import algebra
from lifelab._cells.bitmap import Bitmap
from lifelab._cells.box import Box, moved
from lifelab._cells.quadtree import Cells
from lifelab._cells.text import number_text
from lifelab._errors import InputError
from lifelab._rules import Grid

_LAPS = range(-3, 4)  # Enough to cover the grids on every side, whatever the shift.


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


def centred(box: Box, grid: Grid | None) -> Box:
    """Return `box`, moved along each bounded axis to the middle of the grid."""
    if grid and grid.width:
        box = box._replace(x=-(box.width // 2))
    if grid and grid.height:
        box = box._replace(y=-(box.height // 2))
    return box


def holds(grid: Grid, box: Box | None) -> bool:
    """Tell whether a box lies inside the grid."""
    return box is None or box.intersection(spanning(box, grid)) == box


def check_fit(cells: Cells, grid: Grid) -> None:
    """Refuse cells that lie outside the grid."""
    if isinstance(cells, Bitmap) and holds(grid, cells.box):  # No need to look at the cells.
        return
    box = cells.bounding_box
    if box is None or holds(grid, box):
        return
    x, y, width, height = map(number_text, box)
    raise InputError(
        f"the pattern, {width} x {height} at ({x}, {y}), does not fit the grid :{grid}, "
        f"whose top left is ({grid.left:,}, {grid.top:,})"
    )


def laps(grid: Grid | None, box: Box, target: Box) -> list[tuple[int, int]]:
    """Return the moves round a torus, no move included, after which `box` meets `target`."""
    moves = {(0, 0)}
    if grid and grid.kind == "T":
        width, height, shift_x, shift_y = grid.width, grid.height, grid.shift_x, grid.shift_y
        moves = {(i * width - j * shift_x, j * height - i * shift_y) for i in _LAPS for j in _LAPS}
    return [move for move in sorted(moves) if moved(box, *move).intersection(target)]


def tiled(cells: Cells, grid: Grid | None, target: Box) -> Cells:
    """Return what lies in `target` when the cells are repeated as their grid repeats them."""
    moves = laps(grid, cells.bounding_box or Box(0, 0, 0, 0), target) or [(0, 0)]
    copies = (algebra.cropped(cells.translate(*move), target) for move in moves)
    return reduce(lambda first, second: algebra.combined(first, second, algebra.union), copies)


def wrapped(cells: Cells, grid: Grid | None) -> Cells:
    """Return the cells, with those past an edge of a torus brought in at the other side."""
    box = cells.bounding_box
    if grid and box and not holds(grid, box):
        return tiled(cells, grid, spanning(box, grid))
    return cells


def made_whole(cells: Cells, grid: Grid | None) -> Cells:
    """Return the cells moved off each seam of a torus, if they then span at most half of it."""
    if not grid or grid.kind != "T":
        return cells
    for axis, side in reversed(list(enumerate((grid.width, grid.height)))):
        box = cells.bounding_box
        if box and 0 < side < 2 * box[2 + axis]:
            half = (0, side // 2) if axis else (side // 2, 0)
            other = wrapped(cells.translate(*half), grid)
            if 2 * (other.bounding_box or box)[2 + axis] <= side:
                cells = other
    return cells
