"""The parts of a pattern, as Patterns in their places: all its components, or those like one."""

from dataclasses import replace

from lifelab._cells import Cells, components, matching
from lifelab._cells.box import grown
from lifelab._cells.grids import holds, made_whole
from lifelab._cells.symmetry import SYMMETRIES, placed_at, turned
from lifelab._errors import InputError
from lifelab._host.loading import preload
from lifelab._pattern import Pattern, cells_of, document_of, nameless, pattern_of
from lifelab._rules import automaton_of

LONGEST_PERIOD = 1024


def components_of(pattern: Pattern) -> list[Pattern]:
    _require_plain_edges(pattern, "components")
    groups = components.components(cells_of(pattern), pattern.rule.grid)
    return [nameless(pattern, cells) for cells in groups]


def find(pattern: Pattern, part: Pattern, *, orientations: bool, phases: bool) -> list[Pattern]:
    if not isinstance(part, Pattern):
        kind = type(part).__name__
        raise InputError(f"find takes a Pattern, such as lifelab.named('glider'), not {kind}")
    if not part:
        raise InputError("the part to find has no cells")
    _require_plain_edges(pattern, "find")
    whole = made_whole(cells_of(part), part.rule.grid)
    part = pattern_of(replace(document_of(part), cells=whole, rule=pattern.rule.with_grid(None)))
    forms = [part]
    if phases:
        forms = [phase for phase in _phases(part) if phase.background == pattern.background]
    ways = SYMMETRIES if orientations else SYMMETRIES[:1]
    shapes = {
        _at_origin(pattern, turned(cells_of(form), way)): None for form in forms for way in ways
    }
    found = matching.matches(cells_of(pattern), list(map(cells_of, shapes)), pattern.rule.grid)
    heading = replace(document_of(part), rule=pattern.rule, generation=pattern.generation)
    places = [pattern_of(replace(heading, cells=cells)) for cells in found]
    return [*dict.fromkeys(places)] if pattern.rule.grid else places  # Two may wrap into one.


def _phases(part: Pattern) -> list[Pattern]:
    """Return the generations of a part until it comes back, perhaps in another place."""
    automaton = automaton_of(part.rule)
    if not (automaton.deterministic and automaton.keeps_empty):
        raise InputError("phases=True needs a rule without chance that leaves empty space empty")
    preload("lifelab._simulation")
    from lifelab._simulation import Simulation

    start, running = _at_origin(part, cells_of(part)), Simulation(part)
    for period in range(1, LONGEST_PERIOD + 1):
        running.advance()
        if running.population == part.population:
            now = running.pattern
            if _at_origin(now, cells_of(now)) == start:
                return list(Simulation(part).frames(period - 1))
    raise InputError(
        "phases=True is for a still life, oscillator or spaceship, "
        f"and this part does not come back within {LONGEST_PERIOD:,} generations"
        + ("; to leave out its trail, search pattern.live_cells()" if automaton.overlay else "")
    )


def _at_origin(source: Pattern, cells: Cells) -> Pattern:
    """Return cells from (0, 0) on the plane, so that those of one shape are equal."""
    rule = source.rule.with_grid(None)
    return pattern_of(replace(document_of(source), cells=placed_at(cells, 0, 0), rule=rule))


def _require_plain_edges(pattern: Pattern, job: str) -> None:
    """Refuse cells on an edge that is joined with a twist: beyond it, a shape is turned."""
    grid, box = pattern.rule.grid, pattern.bounding_box
    if grid and box and grid.kind not in "PT" and not holds(grid, grown(box, 1)):
        raise InputError(
            f"{job} cannot follow cells across the twisted edges of :{grid}, and some lie on one; "
            "crop those away to look at the rest"
        )
