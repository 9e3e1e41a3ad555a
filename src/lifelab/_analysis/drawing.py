"""The proof that a pattern grows for ever, as a gun, a puffer, a rake or a wickstretcher does.

Seen from far away after k periods, such a pattern is a drawing made of *ends*, each at k times its
own displacement, and straight *streams* between them. A gun is one end and its first glider is
another. Suppose that in one period the cells round each end just move with it, and each stream
matches itself when moved with either of its two ends. Then the next period is the same drawing with
every stream one repeat longer. If ends and streams that are not joined lie farther apart than light
travels in a period, nothing new can ever happen.

Points are complex numbers, x + iy.

Invariant: `guess_drawing` is free to be wrong; only `proves_growth` counts.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from lifelab._analysis.compiled.lists import ROW, Integers
from lifelab._analysis.packed import unpacked

Points = NDArray[np.complex128]
Stream = tuple[complex, complex]

_MOST_ENDS = 256
_NEARBY = np.array(sorted((x + 1j * y for x in range(-12, 13) for y in range(-12, 13)), key=abs))


class Generation:
    """The sorted cells of one generation, and the same as points."""

    def __init__(self, cells: Integers) -> None:
        self.cells, self.points = cells, points_of(cells)

    def has(self, cells: Integers) -> NDArray[np.bool_]:
        return np.equal(self.cells.take(self.cells.searchsorted(cells), mode="clip"), cells)

    def disc(self, centre: complex, radius: float) -> Integers:
        """Return the cells within a radius of a point."""
        top, bottom = self.cells.searchsorted(
            [int(centre.imag + dy) * ROW for dy in (-radius - 2, radius + 2)]
        )
        return self.cells[top:bottom][np.abs(self.points[top:bottom] - centre) < radius]


@dataclass(frozen=True)
class Drawing:
    """Ends and streams. An end is named by its displacement, and lies at `scale` times that."""

    ends: list[complex]
    streams: list[Stream]
    period: int
    scale: float

    @cached_property
    def radius(self) -> float:
        """Of the disc that each end owns: a third of the least gap between unjoined parts."""
        ends = np.array(self.ends)
        gaps = [abs(a - b) for a, b in combinations(self.ends, 2)]
        for a, b in self.streams:
            gaps += _distances(ends[(ends != a) & (ends != b)], a, b).tolist()
        pairs = combinations(self.streams, 2)
        crossing = any(_straddles(one, other) and _straddles(other, one) for one, other in pairs)
        return 0 if crossing else self.scale * min(gaps) / 3

    @property
    def opening(self) -> float:
        """The least sine of half the angle between two streams of one end."""
        sines = [1.0]
        for one, other in combinations(self.streams, 2):
            for shared in set(one) & set(other):
                u, v = (a + b - 2 * shared for a, b in (one, other))
                sines.append(abs(u / abs(u) - v / abs(v)) / 2)
        return min(sines)

    def owns(self, end: complex, cells: Integers) -> NDArray[np.bool_]:
        """Tell which cells lie in an end's disc."""
        return np.abs(points_of(cells) - end * self.scale) < self.radius

    def far_ends(self, end: complex) -> list[complex]:
        """Return the other end of each of an end's streams."""
        return [a + b - end for a, b in self.streams if end in (a, b)]


def proves_growth(drawing: Drawing, now: Generation, then: Generation) -> bool:
    """Tell whether a drawing has room enough, covers every cell, and moves as it should."""
    if not drawing.streams or len(then.cells) <= len(now.cells):
        return False
    radius, scale = drawing.radius, drawing.scale
    width = radius * drawing.opening / 2  # Of the strip that a stream owns to either side.
    if width < 4 * drawing.period:  # Light goes under 1.5 cells a generation, even diagonally.
        return False

    def territory(points: Points, end: complex) -> NDArray[np.bool_]:
        """Tell which points must move with an end: its disc, and its streams up to the next."""
        inside = np.abs(points - end * scale) < radius
        for far in drawing.far_ends(end):
            on_strip = _distances(points, end * scale, far * scale) < width
            inside |= on_strip & (np.abs(points - far * scale) > radius / 2)
        return inside

    covered, later_covered = (np.zeros(len(each.cells), np.bool_) for each in (now, then))
    for end in drawing.ends:
        mine, later_mine = territory(now.points, end), territory(then.points - end, end)
        if not np.array_equal(now.cells[mine] + shift_of(end), then.cells[later_mine]):
            return False
        covered |= mine
        later_covered |= later_mine
    return bool(covered.all() and later_covered.all())


def guess_drawing(now: Generation, then: Generation, period: int, scale: float) -> Drawing:
    """Guess the drawing of a pattern that is `scale` periods old, from it and one period later."""
    places = _places_of_steps(now, then, scale)

    def is_end(step: complex) -> bool:
        """A mere stretch of a stream moves with several steps, and a chance match with none."""
        for place in (step, places[step][0], places[step][-1]):
            cells = now.disc(place * scale, scale)
            likely = [other for other in places if then.has(cells + shift_of(other)).all()]
            fitting = [other for other in likely if moves(now, then, place * scale, scale, other)]
            if fitting == [step]:
                return True
        return False

    ends = list(filter(is_end, places)) if len(places) <= _MOST_ENDS else []
    return Drawing(ends, list(_streams(ends, now, scale)), period, scale)


def _places_of_steps(
    now: Generation, then: Generation, scale: float
) -> dict[complex, list[complex]]:
    """Cut the picture into squares of side `scale`, and find for each a step that moves it."""
    squares = shift_of(np.round(now.points / scale))
    order = np.argsort(squares, kind="stable")
    starts = np.flatnonzero(np.diff(squares[order], prepend=squares[order[0]] - 1))
    pieces = np.split(now.cells[order], starts[1:])
    places = defaultdict(list)
    for place, cells in zip(points_of(squares[order[starts]]).tolist(), pieces, strict=True):
        guesses = place + _NEARBY
        for part in (cells[:1], cells[:: len(cells) // 16 + 1], cells):
            guesses = guesses[then.has(part + shift_of(guesses)[:, None]).all(axis=1)]
        if len(guesses):
            places[complex(guesses[0])].append(place)
    return places


def _streams(ends: list[complex], now: Generation, scale: float) -> Iterator[Stream]:
    """Yield each pair of ends with no end between them, and with cells all along the way."""
    for a, b in combinations(ends, 2):
        if np.count_nonzero(_distances(np.array(ends), a, b) < 1e-9) == 2:
            probes = (scale * (a + (b - a) * part) for part in (0.382, 0.5, 0.618))
            if all(len(now.disc(probe, scale / 2)) for probe in probes):
                yield a, b


def moves(
    now: Generation, later: Generation, centre: complex, radius: float, step: complex
) -> bool:
    """Tell whether the cells of a disc just move by a step."""
    moved = now.disc(centre, radius) + shift_of(step)
    return np.array_equal(moved, later.disc(centre + step, radius))


def points_of(cells: Integers) -> Points:
    points = np.empty(len(cells), np.complex128)
    points.real, points.imag = unpacked(cells)
    return points


def shift_of(steps: Points | complex) -> Integers:
    """Return what to add to a cell to move it by each step."""
    return np.asarray(steps.imag, np.int64) * ROW + np.asarray(steps.real, np.int64)


def _distances(points: Points, start: complex, end: complex) -> NDArray[np.float64]:
    """Return how far each point is from a segment."""
    along = np.clip(((points - start) / (end - start)).real, 0, 1)
    return np.abs(points - start - along * (end - start))


def _straddles(segment: Stream, line: Stream) -> bool:
    """Tell whether the two ends of a segment lie on opposite sides of a line."""
    sides = [((point - line[0]) * (line[1] - line[0]).conjugate()).imag for point in segment]
    return sides[0] * sides[1] < 0
