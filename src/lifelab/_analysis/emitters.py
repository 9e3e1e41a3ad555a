"""Take a growing pattern apart, into its emitters, their trails, and the objects that are neither.

An *emitter* is a piece that grows when it is alone. Another cluster is an object of its own if it
is periodic, keeps pace with an end of the drawing, and does not recur along any of that end's
streams. Whatever is left belongs to a trail.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifelab._analysis.ash import Ash, Copies
from lifelab._analysis.compiled.lists import Integers
from lifelab._analysis.compiled.pool import STRIDE
from lifelab._analysis.drawing import Drawing, Generation, moves, points_of, shift_of
from lifelab._analysis.growth import Growth, generation_at
from lifelab._analysis.names import growth_code
from lifelab._analysis.packed import as_pattern, box_of, displacement
from lifelab._analysis.pieces import Pieces
from lifelab._analysis.workspace import ROOMS, Workspace, workspaces
from lifelab._cells import Box
from lifelab._rules import table_of
from lifelab._simulation import Simulation

_CUTS = 8  # The widest gaps that are tried, to tell emitters that fly side by side.


class Emitter(NamedTuple):
    """A gun or a puffer, with whatever of its trail it touches."""

    code: str
    cells: Integers
    populations: Integers  # For four periods, when it is alone.


class Parts(NamedTuple):
    """What a growing pattern is made of at the generation of its drawing, its trails aside."""

    emitters: list[Emitter]
    places: dict[str, list[Box]]  # Of the emitters and the other objects, by apgcode.

    @property
    def code(self) -> str | None:
        """The code of all the emitters together."""
        return growth_code(np.sum([emitter.populations for emitter in self.emitters], axis=0))


def parts_of(growth: Growth) -> Parts | None:
    """Return what a growing pattern is made of, or None if it is too large to take apart."""
    for workspace in workspaces(growth.rule, len(growth.cells)):
        if pieces := workspace.survey(growth.cells, growth.drawing.period):
            objects = Ash(_apart_from_trails(pieces.periodic, growth.drawing), 0)
            rest = np.setdiff1d(growth.cells, objects.cells(0), assume_unique=True)
            for division in _divisions(pieces.others, rest, growth.drawing, workspace):
                if emitters := _emitters(division, growth, workspace):
                    places = objects.places(0, table_of(growth.rule))
                    for emitter in emitters:
                        places.setdefault(emitter.code, []).append(box_of(emitter.cells))
                    return Parts(emitters, places)
    return None


def is_several(emitter: Emitter, growth: Growth) -> bool:
    """Tell whether a line along a stream cuts an emitter into two that both grow alone."""
    room = min(4 * len(emitter.cells), ROOMS[-1].cells)
    workspace, period = next(workspaces(growth.rule, room)), growth.drawing.period
    whole = growth._replace(gain=int(emitter.populations[period] - emitter.populations[0]))
    for a, b in growth.drawing.streams:
        across = (points_of(emitter.cells) * (b - a).conjugate()).imag / abs(b - a)
        lines = np.unique(across)
        gaps = np.diff(lines)
        for gap in np.argsort(-gaps, kind="stable")[:_CUTS]:
            halves = [emitter.cells[across <= lines[gap]], emitter.cells[across > lines[gap]]]
            if gaps[gap] > 1 and len(_emitters(halves, whole, workspace)) == 2:
                return True
    return False


def _divisions(
    aperiodic: list[Integers], rest: Integers, drawing: Drawing, workspace: Workspace
) -> Iterator[list[Integers]]:
    """Yield ever coarser guesses at the emitters: single clusters, whole ends, and everything."""
    yield aperiodic
    if pieces := workspace.survey(rest, STRIDE):  # So that no end is cut through an object.
        yield [_near(end, pieces, drawing) for end in drawing.ends if drawing.far_ends(end)]
    yield [rest]


def _near(end: complex, pieces: Pieces, drawing: Drawing) -> Integers:
    copies = [Copies(cycle, at[drawing.owns(end, at)]) for cycle, at in pieces.periodic]
    others = [cells for cells in pieces.others if drawing.owns(end, cells[:1])[0]]
    return np.concatenate([Ash(copies, 0).cells(0), *others])


def _emitters(division: list[Integers], growth: Growth, workspace: Workspace) -> list[Emitter]:
    """Return those of some pieces that grow steadily, if between them they make the whole gain."""
    emitters, period = [], growth.drawing.period
    for cells in division:
        workspace.restart(cells, 1)
        if (later := workspace.run(4 * period)) is not None:
            populations = np.append(len(cells), later)
            if code := growth_code(populations):
                emitters.append(Emitter(code, cells, populations))
    gain = sum(int(each.populations[period] - each.populations[0]) for each in emitters)
    return emitters if gain == growth.gain else []


def _apart_from_trails(clusters: list[Copies], drawing: Drawing) -> list[Copies]:
    kept = []
    for cycle, origins in clusters:
        end = complex(*displacement(cycle.shift)) * (drawing.period // len(cycle.forms))
        if end in drawing.ends:
            own = origins[drawing.owns(end, origins)]
            for far in drawing.far_ends(end):
                step = shift_of(far - end)
                own = own[~(np.isin(own + step, origins) & np.isin(own + 2 * step, origins))]
            kept += [Copies(cycle, own)] if len(own) else []
    return kept


def source_of(growth: Growth) -> tuple[int, tuple[int, int]]:
    """Return the period and the displacement of the gun, or of the puffer's front.

    A stream is ships or ash that keep pace with one end. Seen from the other end, which made them,
    it takes longer to repeat: until the next of them has come to the same place.
    """
    drawing, whole = growth.drawing, Generation(growth.cells)

    def repeat(end: complex, place: complex, radius: float) -> int:
        """Return the least period in which the cells round a place move along with an end."""
        centre = place * drawing.scale
        reach = radius + 4 * drawing.period  # All that can come to them in a period.
        now = Generation(whole.disc(centre, reach))
        simulation = Simulation(as_pattern(now.cells, growth.rule), threads=1)
        for laps in range(drawing.period, 1, -1):  # Its periods in one of the drawing's.
            if not (drawing.period % laps or end.real % laps or end.imag % laps):
                later = generation_at(simulation, drawing.period // laps)
                if moves(now, later, centre, radius, end / laps):
                    return drawing.period // laps
        return drawing.period

    views = [(end, (a + b) / 2, 2 * drawing.period) for a, b in drawing.streams for end in (a, b)]
    end = max(views, key=lambda view: (repeat(*view), view[0] != 0))[0]
    period = repeat(end, end, drawing.radius)
    laps = drawing.period // period
    return period, (int(end.real) // laps, int(end.imag) // laps)
