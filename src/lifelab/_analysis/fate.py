"""Run one pattern until it is proved to settle, or proved to grow, or its budget is spent."""

from typing import NamedTuple

import numpy as np

from lifelab._analysis.ash import Ash
from lifelab._analysis.compiled.lists import Integers
from lifelab._analysis.compiled.pool import SIDE, STRIDE
from lifelab._analysis.compiled.settling import OUT_OF_WORK, SETTLED
from lifelab._analysis.compiled.survey import TOO_LARGE
from lifelab._analysis.growth import Growth, prove_growth, steady_gain
from lifelab._analysis.lifespan import lifespan_of
from lifelab._analysis.packed import WIDEST, packed, unpacked
from lifelab._analysis.workspace import ROOMS, Workspace, workspaces
from lifelab._host.progress import progress_bar
from lifelab._pattern import Pattern, cells_of

_BUSY_TILES = 4096  # That the budget allows for at each stride, beyond twice those at the start.
_FIRST_LOOK = 1 << 11  # For growth. The next come at each doubling.


class Settled(NamedTuple):
    """A pattern that is only its ash from `lifespan` generations on."""

    ash: Ash
    lifespan: int


class Undecided(NamedTuple):
    """A pattern that ran for `steps` without a proof either way."""

    steps: int
    reason: str


Fate = Settled | Growth | Undecided


def fate_of(pattern: Pattern, steps: int, *, progress: bool) -> Fate:
    """Return what becomes of a pattern on the endless plane, under a rule that has objects.

    Places count from the corner of its bounding box, and generations from its own.
    """
    if pattern.bounding_box and max(pattern.bounding_box[2:]) > WIDEST:
        return Undecided(0, f"it is more than {WIDEST:,} cells across")
    age = 0
    with progress_bar("Settling", enabled=progress) as report:
        for workspace in workspaces(pattern.rule, pattern.population):
            workspace.watch = lambda: report(workspace.generation / steps)  # noqa: B023
            cells = packed(cells_of(pattern))
            xs, ys = unpacked(cells)
            tiles = len(np.unique(ys // SIDE * WIDEST + xs // SIDE))
            if fate := follow(cells, workspace, steps, _BUSY_TILES + 2 * tiles):
                return fate
            age = workspace.generation
    tiles, population = ROOMS[-1]
    limits = f"over {population:,} cells, or spreads over some {tiles:,} squares of side {SIDE}"
    return Undecided(age, f"it is too large to follow: it has {limits}")


def follow(cells: Integers, workspace: Workspace, steps: int, busy: int) -> Fate | None:
    """Return the fate of some cells, or None if they outgrow the workspace.

    The budget is `steps` generations, with on average `busy` tiles awake.
    """
    workspace.start(cells)
    stage, next_proof = min(_FIRST_LOOK, steps), 0
    while True:
        outcome = workspace.settle(stage, (steps // STRIDE + 1) * busy)
        age = workspace.generation
        if outcome == TOO_LARGE:
            return None
        if outcome == SETTLED:
            ash = Ash(workspace.pieces().periodic, age)
            return Settled(ash, lifespan_of(cells, ash, workspace))
        if age >= next_proof and (hint := steady_gain(workspace.history())):
            growth = prove_growth(workspace.cells(), age, *hint, workspace.rule, workspace.check)
            if isinstance(growth, Growth):
                return growth
            next_proof = growth
        if outcome == OUT_OF_WORK:
            return Undecided(age, f"it is so busy that it has used all the work of {steps:,} steps")
        if stage == steps:
            return Undecided(age, f"the budget is {steps:,} steps")
        stage = min(2 * stage, steps)
