"""mmand's gameOfLife: Life inside a hidden border, until the visible cells stand still.

The stop is exact without a look at every generation. A cell changes only if it or a neighbour
changed in the step before. So if the last step of a leap of n changes a cell that is n - 1 cells
inside the visible edge, each step of that leap changed some visible cell. A leap that shows no
such change is taken again at half the length, and a leap of one is mmand's own test.
"""

import logging
import math
from collections import deque
from collections.abc import Iterator, Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from lifelab._cells import Bitmap, Box
from lifelab._cells.box import grown
from lifelab._cells.states import States
from lifelab._engines.dense.board import board_holding
from lifelab._engines.protocol import Resources, advance
from lifelab._errors import InputError, quoted
from lifelab._host.memory import memory_errors, require_memory
from lifelab._host.threads import core_count
from lifelab._rules import Rule
from lifelab._sources import named
from lifelab.classic._boards import given_board, random_board

_BORDER = 2  # Hidden cells on each side. They evolve, and all beyond them are dead.
_FIRST_LEAP = 64
_LONGEST_TICK = 86_400  # A day.

_log = logging.getLogger("lifelab.classic")


@memory_errors()
def game_of_life(
    init: ArrayLike | None = None,
    size: Sequence[float] | None = None,
    density: float = 0.3,
    steps: float = 200,
    viz: bool = False,
    tick: float = 0.5,
    *,
    seed: int | None = None,
    stop_when_stable: bool = True,
) -> States:
    """Return the board after `steps` generations, as R's mmand::gameOfLife does.

    The board is `init`, at the top left of `size` = (rows, columns) if both are given. With `size`
    alone, each cell is alive with chance `density`. Two hidden cells on each side evolve too.

    The run ends at the first step that changes no visible cell, and logs that to "lifelab.classic"
    at level INFO. Hidden cells may still be active then, so `stop_when_stable=False`, which runs
    every step, can give another board. `viz` shows each generation, `tick` seconds apart.
    """
    steps = _rounded_down(steps, "steps", least=0)
    if viz and not 0 <= _finite(tick, "tick") <= _LONGEST_TICK:
        raise InputError(f"tick must be from 0 to {_LONGEST_TICK:,} seconds, not {quoted(tick)}")
    start, visible = _start(init, size, density, seed)
    if viz:
        from lifelab._view.watch import watch

        shown = _leaps(start, visible, steps, 1, stop=stop_when_stable)
        watch((cells.bitmap(visible).to_states() for _, cells in shown), tick=tick)
    if not stop_when_stable:
        return _evolved(start, steps).bitmap(visible).to_states()
    longest = (min(visible.width, visible.height) + 1) // 2
    ((generation, end),) = deque(_leaps(start, visible, steps, longest, stop=True), 1)
    if generation < steps:
        _log.info("State is stable after %d steps", generation)
    return end.bitmap(visible).to_states()


def gosper_glider_gun() -> States:
    """Return Bill Gosper's glider gun inside a ring of dead cells, 11 x 38, as mmand gives it."""
    return np.pad(named("gosper-gun").to_numpy(), 1)


def _leaps(
    cells: Bitmap, visible: Box, steps: int, longest: int, *, stop: bool
) -> Iterator[tuple[int, Bitmap]]:
    """Yield the start, and each generation that is reached with its cells.

    The last is `steps` or, with `stop`, perhaps the last that changed a visible cell.
    """
    generation, leap = 0, _FIRST_LEAP
    yield generation, cells
    while leap := min(leap, longest, steps - generation):
        before = _evolved(cells, leap - 1)
        after = _evolved(before, 1)
        changes = Bitmap(before.words ^ after.words, after.box).bitmap(grown(visible, 1 - leap))
        if stop and not changes.words.any():
            leap //= 2
        else:
            generation, cells, leap = generation + leap, after, leap * 2
            yield generation, cells


def _evolved(cells: Bitmap, steps: int) -> Bitmap:
    """Return the cells after `steps` generations between dead edges."""
    board = board_holding(
        cells, cells.box, ("dead", "dead"), Rule(), 0, Resources(core_count(), None)
    )
    advance(board, steps)
    return board.view()


def _start(
    init: ArrayLike | None, size: Sequence[float] | None, density: float, seed: int | None
) -> tuple[Bitmap, Box]:
    """Return generation 0 with its hidden border, and the part of it that is visible."""
    if size is not None:
        rows, columns = _rows_and_columns(size)
    elif init is None:
        raise InputError("game_of_life needs init, size or both")
    if init is None:
        board = random_board(rows, columns, min(max(_finite(density, "density"), 0), 1), seed)
    else:
        board = given_board(init, "init")
    if size is None:
        rows, columns = board.shape
    if rows < board.shape[0] or columns < board.shape[1]:
        raise InputError(f"size {(rows, columns)} is too small for init, which is {board.shape}")
    visible = Box(0, 0, columns, rows)
    return Bitmap.from_states(board, 1).bitmap(grown(visible, _BORDER)), visible


def _rows_and_columns(size: Sequence[float]) -> tuple[int, int]:
    try:
        height, width = size
    except (TypeError, ValueError):
        raise InputError(f"size must be two numbers, (rows, columns), not {quoted(size)}") from None
    rows, columns = (_rounded_down(side, "each side of size", least=1) for side in (height, width))
    require_memory(2 * rows * columns, "a board of this size", "use a smaller one")
    return rows, columns


def _rounded_down(value: float, name: str, *, least: int) -> int:
    if _finite(value, name) < least:
        raise InputError(f"{name} must be at least {least}, not {quoted(value)}")
    return math.floor(value)


def _finite(value: float, name: str) -> float:
    number: object = value
    if isinstance(number, bool) or not isinstance(number, Real) or not abs(value) < math.inf:
        raise InputError(f"{name} must be a finite number, not {quoted(value)}")
    return value
