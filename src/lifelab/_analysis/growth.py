"""Prove that a pattern grows for ever, as a gun, a puffer or a rake does.

Seen from far away after k periods, such a pattern is a drawing made of *ends*, each at k times its
own displacement, and straight *streams* between them. A gun is one end and its first glider is
another. Suppose that in one period the cells round each end just move with it, and each stream
matches itself when moved with either of its two ends. Then the next period is the same drawing with
every stream one repeat longer. If ends and streams that are not joined lie farther apart than light
travels in a period, nothing new can ever happen.

Invariant: the guesses at the period and at the drawing are free to be wrong; only the checks count.
"""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._analysis.compiled.universe import ROW, STRIDE, Integers
from lifelab._analysis.packed import WIDEST, packed, pattern_of, unpacked
from lifelab._rules import Rule
from lifelab._simulation import Simulation

Points = NDArray[np.complex128]  # x + iy

_PERIODS = (1 << 7, 1 << 10, 1 << 13)  # How far to look ahead, in turn, for a clear drawing.
_MULTIPLES = (1, 2, 3, 4, 6)  # The pattern's period may be a multiple of its population's.
_MOST_CELLS = 1 << 21
_MOST_ENDS = 64
_MOST_SLICES = 250  # Of a simulation's time, for one look ahead: about ten seconds.


class Growth(NamedTuple):
    """The busiest end of a pattern that grows: the gun, or the puffer's engine."""

    period: int
    displacement: tuple[int, int]


def steady_gain(populations: Integers) -> tuple[int, int] | None:
    """Return a period in which the later populations, one a stride, always gain alike; and how."""
    later = populations[len(populations) // 2 :]
    for lag in range(1, len(later) // 3):
        gain = int(later[-1] - later[-1 - lag])
        likely = gain > 0 and later[lag] - later[0] == gain
        if likely and np.all(later[lag:] - later[:-lag] == gain):
            return lag * STRIDE, gain
    return None


def prove_growth(
    cells: Integers, generation: int, period: int, gain: int, rule: Rule
) -> Growth | None:
    """Return the growth of cells that gain `gain` in each `period`, if it can be proved."""
    simulation = Simulation(pattern_of(cells, rule))
    for periods in _PERIODS:
        periods = min(periods, (_MOST_CELLS - len(cells)) // gain, WIDEST // period)
        steps = periods * period - simulation.generation
        if steps <= 0 or any(True for _ in islice(simulation._slices(steps), _MOST_SLICES, None)):
            return None
        if simulation.population != len(cells) + periods * gain:
            return None
        start, age = simulation.pattern, generation + simulation.generation
        now = _cells_of(Simulation(start), 0)
        for multiple in _MULTIPLES:
            whole = period * multiple
            drawing = _Drawing(now, _cells_of(Simulation(start), whole), whole, age / whole)
            if drawing.holds():
                return max(drawing.engines(Simulation(start)), key=_busyness)
    return None


def _busyness(growth: Growth) -> tuple[int, bool]:
    return growth.period, growth.displacement != (0, 0)


def _cells_of(simulation: Simulation, generation: int) -> Integers:
    """Return the cells, in order, so many generations on."""
    simulation.advance(generation)
    box = simulation.pattern.bounding_box
    return packed(simulation.pattern) + (box.y * ROW + box.x if box else 0)


def _points(cells: Integers) -> Points:
    xs, ys = unpacked(cells)
    return xs + 1j * ys  # type: ignore[return-value]


def _moved(cells: Integers, by: complex) -> Integers:
    return cells + int(by.imag) * ROW + int(by.real)


def _distances(points: Points, start: complex, end: complex) -> NDArray[np.float64]:
    """Return how far each point is from a segment."""
    along = np.clip(((points - start) / (end - start)).real, 0, 1)
    return np.abs(points - start - along * (end - start))  # type: ignore[no-any-return]


class _Drawing:
    """A guess at the ends and streams of the cells `now`, which become `then` in one period.

    An end is named by its displacement in a period, and lies `scale` times that from the origin.
    """

    def __init__(self, now: Integers, then: Integers, period: int, scale: float) -> None:
        self.now, self.then, self.period, self.scale = now, then, period, scale
        self.points, self.later_points = _points(now), _points(then)
        self.ends = self._guess_ends()

    def _guess_ends(self) -> list[complex]:
        """Return each displacement with which all the cells near its own place move."""
        nearest = np.round(self.points / self.scale)
        central = np.abs(self.points - nearest * self.scale) < 0.48 * self.scale
        cells, nearest = self.now[central], nearest[central]
        moved = cells + nearest.imag.astype(np.int64) * ROW + nearest.real.astype(np.int64)
        strays = ~np.isin(moved, self.then)
        return list(np.setdiff1d(nearest, nearest[strays]).tolist())

    def _guess_streams(self) -> Iterator[tuple[complex, complex]]:
        """Yield each pair of ends with no end between them, and with cells all along the way."""
        ends = np.array(self.ends)
        for a, b in combinations(self.ends, 2):
            if np.count_nonzero(_distances(ends, a, b) < 1e-9) == 2:
                probes = (self.scale * (a + (b - a) * part) for part in (0.382, 0.5, 0.618))
                if all(np.abs(self.points - probe).min() < self.scale / 2 for probe in probes):
                    yield a, b

    def holds(self) -> bool:
        """Tell whether the drawing has room enough, covers every cell, and moves as it should."""
        if not 2 <= len(self.ends) <= _MOST_ENDS:
            return False
        self.streams = list(self._guess_streams())
        if not self.streams:
            return False
        gap, opening = self._clearance()
        # Each end owns a disc. Outside the discs, each stream owns a strip `width` to either side.
        self.radius = self.scale * gap / 3
        width = self.radius * opening / 2
        if width < 4 * self.period:  # Light goes under 1.5 cells a generation, even diagonally.
            return False
        covered = np.zeros(len(self.now), np.bool_)
        later_covered = np.zeros(len(self.then), np.bool_)
        for end in self.ends:
            mine = self._territory(self.points, end, width)
            later_mine = self._territory(self.later_points - end, end, width)
            if not np.array_equal(_moved(self.now[mine], end), self.then[later_mine]):
                return False
            covered |= mine
            later_covered |= later_mine
        return bool(covered.all() and later_covered.all())

    def _clearance(self) -> tuple[float, float]:
        """Return the least gap between unjoined parts, and the least sine of half an angle."""
        ends = np.array(self.ends)
        gaps = [abs(a - b) for a, b in combinations(self.ends, 2)]
        for a, b in self.streams:
            gaps += _distances(ends[(ends != a) & (ends != b)], a, b).tolist()
        openings = [1.0]
        for one, other in combinations(self.streams, 2):
            for shared in set(one) & set(other):
                u, v = (a + b - 2 * shared for a, b in (one, other))
                openings.append(abs(u / abs(u) - v / abs(v)) / 2)
            if _straddles(one, other) and _straddles(other, one):
                gaps.append(0)
        return min(gaps), min(openings)

    def _territory(self, points: Points, end: complex, width: float) -> NDArray[np.bool_]:
        """Tell which points must move with an end: its disc, and its streams up to the next."""
        inside = np.abs(points - end * self.scale) < self.radius
        for stream in self.streams:
            if end in stream:
                far = (sum(stream) - end) * self.scale
                on_strip = _distances(points, end * self.scale, far) < width
                inside |= on_strip & (np.abs(points - far) > self.radius / 2)
        return inside

    def engines(self, simulation: Simulation) -> Iterator[Growth]:
        """Yield the shortest period of each end that has a stream. `simulation` is at `now`."""
        waiting, elapsed = {end for stream in self.streams for end in stream}, 0
        for period in range(1, self.period + 1):
            if self.period % period or not waiting:
                continue
            cells, elapsed = _cells_of(simulation, period - elapsed), period
            for end in sorted(waiting, key=lambda end: (end.real, end.imag)):
                laps, centre = self.period // period, end * self.scale
                if end.real % laps == 0 == end.imag % laps:
                    step = complex(end.real // laps, end.imag // laps)
                    before = self.now[np.abs(self.points - centre) < self.radius]
                    after = cells[np.abs(_points(cells) - step - centre) < self.radius]
                    if np.array_equal(_moved(before, step), after):
                        waiting.remove(end)
                        yield Growth(period, (int(step.real), int(step.imag)))


def _straddles(segment: tuple[complex, complex], line: tuple[complex, complex]) -> bool:
    """Tell whether the two ends of a segment lie on opposite sides of a line."""
    sides = [((point - line[0]) * (line[1] - line[0]).conjugate()).imag for point in segment]
    return sides[0] * sides[1] < 0
