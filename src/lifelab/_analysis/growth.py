"""When a population gains steadily, run far ahead until the pattern can be read as a `drawing`.

The budget is in cells and generations, so the answer does not depend on the machine.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lifelab._analysis.compiled.lists import Integers
from lifelab._analysis.compiled.tiling import STRIDE
from lifelab._analysis.drawing import Drawing, Snapshot, guess_drawing, holds, moves
from lifelab._analysis.packed import WIDEST, box_of, pattern_of, placed
from lifelab._pattern import cells_of
from lifelab._rules import Rule
from lifelab._simulation import Simulation

_LEAST_SCALE = 48  # In periods. No drawing has room enough before this, unless it is of fast ships.
_FIRST_SCALE, _AMPLE_SCALE = 1 << 7, 1 << 13
_MULTIPLES = (1, 2, 3, 4, 6)  # The pattern's period may be a multiple of its population's.
_MOST_CELLS = 1 << 21
_UNWATCHED = 1 << 13  # Generations between checks of the population, in case the pattern explodes.


class Growth(NamedTuple):
    """A pattern that is proved to grow, with its cells at the generation of its drawing."""

    drawing: Drawing
    cells: Integers
    generation: int
    gain: int  # Of population, in the first period from there.
    rule: Rule


def steady_gain(populations: Integers) -> tuple[int, int] | None:
    """Return a period in which the later populations, one a stride, always gain alike; and how."""
    later = populations[len(populations) // 2 :]
    lags = np.arange(1, len(later) // 3)
    gains = later[-1:] - later[-1 - lags]
    for lag in lags[(gains > 0) & (gains == later[lags] - later[:1])].tolist():
        if np.all(later[lag:] - later[:-lag] == gains[lag - 1]):
            return lag * STRIDE, int(gains[lag - 1])
    return None


def prove_growth(
    cells: Integers, age: int, period: int, gain: int, rule: Rule, pause: Callable[[], object]
) -> Growth | int:
    """Prove that cells which are `age` generations old go on gaining `gain` in each `period`.

    If that fails, return the generation up to which it is no use trying again.
    """
    simulation, done = Simulation(pattern_of(cells, rule), threads=1), 0
    for periods in _look_aheads(cells, age, period, gain):
        while done < periods:
            pause()
            done = min(periods, done + _UNWATCHED // period + 1)
            simulation.advance(done * period - simulation.generation)
            if simulation.population != len(cells) + done * gain:
                return age + (done - _UNWATCHED // period - 1) * period
        generation, ahead = age + done * period, Simulation(simulation.pattern, threads=1)
        now = _snapshot(ahead, 0)
        for whole in (period * multiple for multiple in _MULTIPLES):
            if generation >= _LEAST_SCALE * whole:
                then = _snapshot(ahead, done * period + whole - ahead.generation)
                drawing = guess_drawing(now, then, whole, generation / whole)
                if holds(drawing, now, then):
                    return Growth(
                        drawing, now.cells, generation, len(then.cells) - len(now.cells), rule
                    )
    return age + done * period


def _look_aheads(cells: Integers, age: int, period: int, gain: int) -> list[int]:
    """Return how many periods to look ahead, in turn, until the pattern's first size is a speck."""
    most = min((_MOST_CELLS - len(cells)) // gain, (WIDEST - age) // period)
    scales = [_FIRST_SCALE]
    while scales[-1] < max(_AMPLE_SCALE, *box_of(cells)[2:]):
        scales.append(4 * scales[-1])
    return sorted({max(0, min(scale - age // period, most)) for scale in scales})


def _snapshot(simulation: Simulation, steps: int) -> Snapshot:
    simulation.advance(steps)
    return Snapshot(placed(cells_of(simulation.pattern)))


def source_of(growth: Growth) -> tuple[int, tuple[int, int]]:
    """Return the period and the displacement of the gun, or of the puffer's engine.

    A stream is ships or ash that keep pace with one end. Seen from the other end, which made them,
    it takes longer to repeat: until the next of them has come to the same place.
    """
    drawing, whole = growth.drawing, Snapshot(growth.cells)

    def repeat(end: complex, place: complex, radius: float) -> int:
        """Return the least period in which the cells round a place move along with an end."""
        centre = place * drawing.scale
        now = Snapshot(whole.disc(centre, radius + 4 * drawing.period))  # All that can reach them.
        simulation = Simulation(pattern_of(now.cells, growth.rule), threads=1)
        for laps in range(drawing.period, 1, -1):
            if not (drawing.period % laps or end.real % laps or end.imag % laps):
                later = _snapshot(simulation, drawing.period // laps - simulation.generation)
                if moves(now, later, centre, radius, end / laps):
                    return drawing.period // laps
        return drawing.period

    views = [(end, (a + b) / 2, 2 * drawing.period) for a, b in drawing.streams for end in (a, b)]
    end = max(views, key=lambda view: (repeat(*view), view[0] != 0))[0]
    period = repeat(end, end, drawing.radius)
    laps = drawing.period // period
    return period, (int(end.real) // laps, int(end.imag) // laps)
