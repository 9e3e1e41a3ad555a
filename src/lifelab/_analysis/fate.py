"""Run one pattern until it is proved to settle, or proved to grow, or its budget is spent."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lifelab._analysis.compiled.settling import OUT_OF_ROOM, OUT_OF_WORK, SETTLED
from lifelab._analysis.compiled.universe import SIDE, STRIDE, Integers
from lifelab._analysis.growth import Growth, prove_growth, steady_gain
from lifelab._analysis.laboratory import Ash, Laboratory
from lifelab._analysis.packed import WIDEST, packed, unpacked
from lifelab._errors import InputError, whole_number
from lifelab._host.progress import progress_bar
from lifelab._pattern import Pattern

_ROOMS = ((1 << 10, 1 << 14), (1 << 14, 1 << 19), (1 << 17, 1 << 23))  # Tiles and cells, in turn.
_BUSY_TILES = 2048  # That the budget allows for at each stride, beyond twice those at the start.
_FIRST_LOOK = 1 << 11  # For growth. The next come at each doubling.


class Settled(NamedTuple):
    """A pattern that is only its ash from `lifespan` generations on."""

    ash: Ash
    lifespan: int
    laboratory: Laboratory


class Undecided(NamedTuple):
    """A pattern that ran for `steps` without a proof either way."""

    steps: int
    reason: str


Fate = Settled | Growth | Undecided


def checked_steps(pattern: object, steps: int) -> int:
    """Check the arguments that `identify` and `census` share, and return the budget."""
    if not isinstance(pattern, Pattern):
        raise InputError(
            f"this takes a Pattern, not {type(pattern).__name__}; "
            "see lifelab.load, lifelab.named and Pattern.from_numpy"
        )
    steps = whole_number(steps, "steps", least=1)
    if steps > WIDEST:
        raise InputError(f"steps, the budget for settling, is at most {WIDEST:,}")
    return steps


def fate_of(pattern: Pattern, steps: int, *, progress: bool) -> Fate:
    """Return what becomes of a pattern of two states on the endless plane."""
    if pattern.bounding_box and max(pattern.bounding_box[2:]) > WIDEST:
        return Undecided(0, f"it is more than {WIDEST:,} cells across")
    age = 0
    with progress_bar("Settling", enabled=progress) as report:
        for tiles, cells in _ROOMS:
            if pattern.population <= cells:
                laboratory = Laboratory(pattern.rule, tiles=tiles, cells=cells)
                if fate := _follow(packed(pattern), laboratory, steps, report):
                    return fate
                age = laboratory.generation
    limits = f"over {cells:,} cells, or spreads over more than {tiles:,} squares of side {SIDE}"
    return Undecided(age, f"it is too large to follow: it has {limits}")


def _follow(
    cells: Integers, laboratory: Laboratory, steps: int, report: Callable[[float], None]
) -> Fate | None:
    """Return the fate of some cells, or None if they outgrow the laboratory."""
    xs, ys = unpacked(cells)
    tiles = len(np.unique(ys // SIDE * WIDEST + xs // SIDE))
    work = (steps // STRIDE + 1) * (_BUSY_TILES + 2 * tiles)
    laboratory.start(cells, np.array([0, len(cells)], np.int64))
    stage, tried = min(_FIRST_LOOK, steps), set()
    while True:
        outcome = laboratory.settle(stage, work, lambda: report(laboratory.generation / steps))
        age = laboratory.generation
        if outcome == OUT_OF_ROOM:
            return None
        if outcome == SETTLED:
            ash = laboratory.ash()
            return Settled(ash, laboratory.lifespan(ash), laboratory)
        if (hint := steady_gain(laboratory.populations())) and hint not in tried:
            tried.add(hint)
            if growth := prove_growth(laboratory.cells(), age, *hint, laboratory.rule):
                return growth
        if outcome == OUT_OF_WORK:
            return Undecided(age, f"it is so busy that it has used all the work of {steps:,} steps")
        if stage == steps:
            return Undecided(age, f"the budget is {steps:,} steps")
        stage = min(2 * stage, steps)
