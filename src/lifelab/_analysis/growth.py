"""When a population gains steadily, run far ahead until the pattern can be read as a `drawing`.

`steady_gain` gives the hint, and `prove_growth` follows it up at ever larger *scales*: the
pattern's age, in periods. The budget is in cells and generations, so the answer does not depend on
the machine.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lifelab._analysis.compiled.lists import Integers
from lifelab._analysis.compiled.pool import STRIDE
from lifelab._analysis.drawing import Drawing, Generation, guess_drawing, proves_growth
from lifelab._analysis.packed import WIDEST, as_pattern, box_of, placed
from lifelab._pattern import Pattern, cells_of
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
    """Return (period, gain) if the later half of some populations, one a stride, gains steadily."""
    later = populations[len(populations) // 2 :]
    # A lag is tried in full only if it gains as much at the start as at the end.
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
    simulation, done = Simulation(as_pattern(cells, rule), threads=1), 0
    unwatched = _UNWATCHED // period + 1
    for periods in _look_aheads(cells, age, period, gain):
        while done < periods:
            pause()
            done = min(periods, done + unwatched)
            simulation.advance(done * period - simulation.generation)
            if simulation.population != len(cells) + done * gain:
                return age + (done - unwatched) * period
        if growth := _drawn(simulation.pattern, age + done * period, period):
            return growth
    return age + done * period


def _drawn(pattern: Pattern, age: int, least_period: int) -> Growth | None:
    """Return the growth of a pattern that is `age` generations old, if a drawing proves it."""
    simulation = Simulation(pattern, threads=1)
    now = generation_at(simulation, pattern.generation)
    for period in (least_period * multiple for multiple in _MULTIPLES):
        if age >= _LEAST_SCALE * period:
            then = generation_at(simulation, pattern.generation + period)
            drawing = guess_drawing(now, then, period, age / period)
            if proves_growth(drawing, now, then):
                gain = len(then.cells) - len(now.cells)
                return Growth(drawing, now.cells, age, gain, pattern.rule)
    return None


def _look_aheads(cells: Integers, age: int, period: int, gain: int) -> list[int]:
    """Return how many periods to look ahead, in turn, until the pattern's first size is a speck."""
    most = min((_MOST_CELLS - len(cells)) // gain, (WIDEST - age) // period)
    scales = [_FIRST_SCALE]
    while scales[-1] < max(_AMPLE_SCALE, *box_of(cells)[2:]):
        scales.append(4 * scales[-1])
    return sorted({max(0, min(scale - age // period, most)) for scale in scales})


def generation_at(simulation: Simulation, generation: int) -> Generation:
    """Advance a simulation to a generation, and return its cells there."""
    simulation.advance(generation - simulation.generation)
    return Generation(placed(cells_of(simulation.pattern)))
