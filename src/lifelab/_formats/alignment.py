"""Where an RLE's cells go under a rule that tells cells or generations apart.

LifeViewer, in which such files are posted, looks at neither their position nor their generation.
The top left cell is a triangle that points down, or the first of a block, and the first step is the
rule's first. So on reading, cells move to where that holds. On writing, a margin makes it hold,
and so it does in the formats that have no position.
"""

from lifelab._cells import Box, Cells
from lifelab._cells.grids import holds
from lifelab._rules import Rule, automaton_of
from lifelab._rules.built_in.steps import Steps
from lifelab._rules.lattices import lattice_of


def _misalignment(rule: Rule, generation: int, x: int, y: int) -> tuple[int, int]:
    """Return 1 for each coordinate of a cell that cannot be an RLE's top left one, else 0."""
    if not (lattice := lattice_of(automaton_of(rule))):
        return 0, 0
    shift = generation if lattice == "Margolus" else 0
    left, top = (rule.grid.left, rule.grid.top) if rule.grid else (0, 0)
    return (x - left - shift) % 2, (y - top - shift) % 2


def with_margin(box: Box, rule: Rule, generation: int) -> Box:
    """Return a box to be written, grown up and left if it must be for its corner to fit."""
    left, top = _misalignment(rule, generation, box.x, box.y)
    return Box(box.x - left, box.y - top, box.width + left, box.height + top)


def aligned(cells: Cells, rule: Rule, generation: int, x: int, y: int) -> Cells:
    """Move cells that were read at (0, 0) to (x, y), or by one more each way to fit the lattice."""
    dx, dy = _misalignment(rule, generation, x, y)
    if (dx or dy) and rule.grid and (box := cells.bounding_box):
        box = box._replace(x=box.x + x, y=box.y + y)
        dx *= 1 if holds(rule.grid, box._replace(x=box.x + 1)) else -1
        dy *= 1 if holds(rule.grid, box._replace(y=box.y + 1)) else -1
    return cells.translate(x + dx, y + dy)


def as_from(rule: Rule, generation: int) -> Rule:
    """Return the rule whose first step is this one's from a generation. It is its own inverse."""
    semantics = automaton_of(rule).semantics
    if generation % 2 and isinstance(semantics, Steps) and semantics.swapped:
        return Rule(semantics.swapped).with_grid(rule.grid)
    return rule
