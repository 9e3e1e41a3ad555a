"""Sets single cells of an array, or of a pattern however large it is and far out they lie."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Box, cells_from_runs
from lifelab._cells.algebra import combined, difference, union
from lifelab._cells.grids import holds
from lifelab._errors import InputError
from lifelab._pattern import Pattern, cells_of, document_of, pattern_of
from lifelab._rules import automaton_of
from lifelab._rules.rule import no_such_state


class Stroke(NamedTuple):
    """The cells at `offsets` from (x, y), and what they are to hold."""

    x: int
    y: int
    offsets: list[tuple[int, int]]
    value: Any
    width: int = 1  # Of the round brush, on an array.


def painted(values: NDArray[Any], stroke: Stroke) -> bool:
    """Paint a stroke into a 2-D array, and tell whether that changed it."""
    height, width = values.shape
    before, reach = values.copy(), np.arange(stroke.width) - (stroke.width - 1) / 2
    brush = np.hypot(*np.ix_(reach, reach)) <= stroke.width / 2 - 0.1
    for dx, dy in set(stroke.offsets):
        left, top = (at - stroke.width // 2 for at in (stroke.x + dx, stroke.y + dy))
        if box := Box(left, top, stroke.width, stroke.width).intersection(Box(0, 0, width, height)):
            part = brush[box.y - top : box.bottom - top, box.x - left : box.right - left]
            values[box.y : box.bottom, box.x : box.right][part] = stroke.value
    return not np.array_equal(values, before)


def drawn(pattern: Pattern, stroke: Stroke) -> Pattern:
    """Return the pattern with a stroke on it. Cells off a bounded grid are left out."""
    rule, (x, y, offsets, state, _) = pattern.rule, stroke
    if not (isinstance(state, int) and 0 <= state < rule.states):
        raise InputError(no_such_state(rule, state))
    inside = set(offsets)
    if rule.grid:
        inside = {(dx, dy) for dx, dy in inside if holds(rule.grid, Box(x + dx, y + dy, 1, 1))}
    if not inside:
        return pattern
    xs, ys = np.array(list(inside), np.int64).T
    ones = np.ones_like(xs)
    marks = cells_from_runs(xs, ys, ones, ones * (state or 1), automaton_of(rule).planes, x, y)
    cells = combined(cells_of(pattern), marks, difference)
    if state:
        cells = combined(cells, marks, union)
    return pattern_of(replace(document_of(pattern), cells=cells))
