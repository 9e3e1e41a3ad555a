"""The dense engine computes every cell of a rectangle, at one bit a cell and plane.

`Board` runs plain finite grids, and `Unpacked` stands in for it if a rule has no bit planes.
`Glued` and `Growing` present their grids to those as plain ones.
"""

from typing import TypeAlias

from lifelab._cells import Bitmap, Cells
from lifelab._engines.dense.glued import Whole, open_whole
from lifelab._engines.dense.growing import Growing
from lifelab._engines.protocol import Resources
from lifelab._errors import InputError
from lifelab._rules import Grid, Rule, automaton_of

Dense: TypeAlias = "Whole | Growing"

_SMALL_GRID = 1 << 24  # Cells. It is run whole, however empty.
_EMPTIEST = 16  # So is a grid of at most this many times the area that its cells take.


def open_dense(cells: Cells, rule: Rule, generation: int, resources: Resources) -> Dense:
    """Return the dense engine that suits the rule's grid, and the part of it that is in use."""
    grid, automaton = rule.grid, automaton_of(rule)
    if grid and not automaton.diagrams and automaton.program:
        automaton.program.require_even((grid.width, grid.height), [grid.kind != "P"] * 2)
    if not (automaton.keeps_empty and automaton.bounded_reach):
        if grid is None or not grid.finite:
            why = "empty space does not stay empty"
            why = "a step has no limit to its reach" if automaton.keeps_empty else why
            raise InputError(
                f"under {rule} {why}, so it needs a finite grid, such as "
                f"rule.with_grid('T256,256'), or :T256,256 after its name"
            )
    elif grid is None or not grid.finite or _mostly_empty(grid, cells):
        return Growing(cells, rule, generation, resources)
    return open_whole(cells, rule, generation, resources)


def _mostly_empty(grid: Grid, cells: Cells) -> bool:
    box = cells.box if isinstance(cells, Bitmap) else cells.bounding_box
    taken = box.width * box.height if box else 0
    return grid.width * grid.height > max(_SMALL_GRID, _EMPTIEST * taken)
