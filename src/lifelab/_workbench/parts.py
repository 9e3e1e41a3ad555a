"""The parts of a pattern, in their places: all its components, or those like one."""

from collections.abc import Iterator
from itertools import count, islice

from lifelab._cells import Cells, algebra, components, matching
from lifelab._cells.box import grown
from lifelab._cells.grids import holds
from lifelab._cells.symmetry import SYMMETRIES, placed_at, turned
from lifelab._engines.cycles import may_repeat
from lifelab._engines.protocol import Engine, Resources, advance
from lifelab._engines.registry import open_engine
from lifelab._errors import InputError
from lifelab._formats import Document
from lifelab._rules import automaton_of

LONGEST_PERIOD = 1024


def components_of(whole: Document) -> list[Cells]:
    _require_plain_edges(whole, "components")
    return components.components(whole.cells, whole.rule.grid)


def find(whole: Document, part: Document, *, orientations: bool, phases: bool) -> list[Cells]:
    """Return each place of `part`, which is under the same rule but on the plane."""
    _require_plain_edges(whole, "find")
    forms = [part.cells]
    if phases:
        beat = automaton_of(whole.rule).beat
        forms = [
            running.cells()
            for running in islice(_generations(part), _period(part))
            if running.generation % beat == whole.generation % beat
        ]
    ways = SYMMETRIES if orientations else SYMMETRIES[:1]
    shapes = algebra.distinct(placed_at(turned(form, way), 0, 0) for form in forms for way in ways)
    found = matching.matches(whole.cells, shapes, whole.rule.grid)
    return algebra.distinct(found) if whole.rule.grid else found  # Two may wrap into one.


def _generations(start: Document) -> Iterator[Engine]:
    """Yield one engine at each generation, from the start."""
    engine = open_engine("auto", start.cells, start.rule, start.generation, Resources(None, None))
    for generation in count(start.generation):
        advance(engine, generation)
        yield engine


def _period(part: Document) -> int:
    """Return the generations until a part comes back, perhaps in another place."""
    automaton = automaton_of(part.rule)
    if not (may_repeat(automaton) and automaton.keeps_empty):
        raise InputError(
            "phases=True needs a rule without chance or `generation` that leaves empty space empty"
        )
    lattice = 1 if automaton.uniform else 2  # Some rules tell odd rows or columns from even ones.

    def shape(cells: Cells) -> Cells:
        x, y, _, _ = cells.bounding_box or (0, 0, 0, 0)
        return placed_at(cells, x % lattice, y % lattice)

    start, beat = shape(part.cells), automaton.beat
    for running in islice(_generations(part), beat, LONGEST_PERIOD + 1, beat):
        if running.population() == start.population and algebra.equal(
            shape(running.cells()), start
        ):
            return running.generation - part.generation
    raise InputError(
        "phases=True is for a still life, oscillator or spaceship, "
        f"and this part does not come back within {LONGEST_PERIOD:,} generations"
        + ("; to leave out its trail, search pattern.live_cells()" if automaton.overlay else "")
    )


def _require_plain_edges(whole: Document, job: str) -> None:
    """Refuse cells on an edge that is joined with a twist: beyond it, a shape is turned."""
    grid, box = whole.rule.grid, whole.cells.bounding_box
    if grid and box and grid.kind not in "PT" and not holds(grid, grown(box, 1)):
        raise InputError(
            f"{job} cannot follow cells across the twisted edges of :{grid}, and some lie on one; "
            "crop those away to look at the rest"
        )
