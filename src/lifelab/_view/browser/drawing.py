"""Sets single cells of a pattern, however large it is and however far out they lie."""

from dataclasses import replace

import numpy as np

from lifelab._cells import Box, cells_from_runs
from lifelab._cells.algebra import combined, difference, union
from lifelab._cells.grids import holds
from lifelab._errors import InputError
from lifelab._pattern import Pattern, cells_of, document_of, pattern_of
from lifelab._rules import automaton_of
from lifelab._rules.rule import no_such_state


def drawn(pattern: Pattern, x: int, y: int, offsets: list[tuple[int, int]], state: int) -> Pattern:
    """Return the pattern with the cells at `offsets` from (x, y) in `state`.

    Those off a bounded grid are left out. If that is all of them, the pattern itself comes back.
    """
    rule = pattern.rule
    if not 0 <= state < rule.states:
        raise InputError(no_such_state(rule, state))
    inside = set(offsets)
    if rule.grid:
        inside = {(dx, dy) for dx, dy in inside if holds(rule.grid, Box(x + dx, y + dy, 1, 1))}
    if not inside:
        return pattern
    xs, ys = np.array(list(inside), np.int64).T
    ones = np.ones_like(xs)
    stroke = cells_from_runs(xs, ys, ones, ones * (state or 1), automaton_of(rule).planes, x, y)
    cells = combined(cells_of(pattern), stroke, difference)
    if state:
        cells = combined(cells, stroke, union)
    return pattern_of(replace(document_of(pattern), cells=cells))
