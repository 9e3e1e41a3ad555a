"""Find the objects on a torus that has settled, by unrolling it on to the plane.

Copies of the torus are laid round it, so that whatever lies on a seam is whole. Each object is
counted in the one copy where its cluster begins.
"""

from itertools import product

from lifelab._analysis.ash import Ash, Copies
from lifelab._analysis.packed import placed, unpacked
from lifelab._analysis.workspace import workspaces
from lifelab._cells import Box
from lifelab._cells.box import grown
from lifelab._cells.grids import spanning, tiled
from lifelab._errors import InputError
from lifelab._pattern import Pattern, cells_of
from lifelab._rules import Grid, table_of

_SPANS = 4, 16, 64, 256, 1024, 4096
_DELAYS = 0, 40, 100  # In case a ship is just then brushing past something.
_MARGIN = 64  # For an object's own size. Light from the cut edge needs more.


def places_on_torus(pattern: Pattern, period: int) -> dict[str, list[Box]]:
    """Return the box of every object of a pattern that comes back in `period`, by apgcode."""
    grid = pattern.rule.grid
    assert grid
    spans = [span for span in _SPANS if span < 4 * period or span == _SPANS[0]]
    for span, delay in product(spans, _DELAYS):
        if (copies := _clusters(pattern.evolve(delay), grid, span)) is not None:
            places = Ash(copies, delay).places(0, table_of(pattern.rule))
            return {code: [_on_grid(box, grid) for box in places[code]] for code in places}
    raise InputError(
        f"the pattern settles, but not into separate objects: something reaches right round :{grid}"
    )


def _clusters(pattern: Pattern, grid: Grid, span: int) -> list[Copies] | None:
    """Return the clusters that begin on the grid, if they are periodic and are all there is."""
    home = spanning(pattern.bounding_box or Box(0, 0, 0, 0), grid)
    cells = placed(tiled(cells_of(pattern), grid, grown(home, 2 * span + _MARGIN)))
    surveys = (each.survey(cells, span) for each in workspaces(pattern.rule, len(cells)))
    pieces = next(filter(None, surveys), None)
    kept = []
    for cycle, origins in pieces.periodic if pieces else ():
        xs, ys = unpacked(origins)
        at_home = (home.x <= xs) & (xs < home.right) & (home.y <= ys) & (ys < home.bottom)
        kept += [Copies(cycle, origins[at_home])] if at_home.any() else []
    population = sum(len(cycle.forms[0]) * len(origins) for cycle, origins in kept)
    return kept if population == pattern.population else None


def _on_grid(box: Box, grid: Grid) -> Box:
    """Return the copy of a box whose top left cell is on the grid."""
    x, y = box.x, box.y
    for _ in range(2):  # A lap along one axis may be shifted along the other.
        across = (x - grid.left) // grid.width if grid.width else 0
        down = (y - grid.top) // grid.height if grid.height else 0
        x += down * grid.shift_x - across * grid.width
        y += across * grid.shift_y - down * grid.height
    return box._replace(x=x, y=y)
