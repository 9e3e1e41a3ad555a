"""Run some boards of a stack on the dense engine.

A rule never looks along an axis that it lacks. So where the kernel has that axis, many 1-D boards
are the rows of one board, and many 2-D boards its layers.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Bitmap, Box
from lifelab._cells.bitmap import BAND_WORDS, Words
from lifelab._compiler.circuit import has_circuits
from lifelab._engines.batch.run import Record, Run, Task
from lifelab._engines.cycles import WORTH_WATCHING, CycleSkipper
from lifelab._engines.dense import Dense
from lifelab._engines.dense.board import Board
from lifelab._engines.dense.glued import Glued
from lifelab._engines.protocol import Engine, Resources, progress_to
from lifelab._host.counts import ceil_div
from lifelab._rules import automaton_of

_CELLS_PER_PART = 1 << 20  # Or one board, if that is more.
_LAYER = 1 << 32  # In the number of a row, as `_rules.chance` counts them.


def dense_parts(run: Run, workers: int) -> list[slice]:
    """Return the boards of each task."""
    boards, size = len(run.states), 1
    if boards > 1 and _has_spare_axis(run) and not has_circuits(automaton_of(run.rule)):
        size = max(1, min(_CELLS_PER_PART // run.cells, ceil_div(boards, workers)))
    return [slice(start, start + size) for start in range(0, boards, size)]


def on_dense(run: Run, part: slice, resources: Resources, result: NDArray[Any]) -> Task:
    """Return the task that fills in the record of some boards."""
    boards = len(result)
    threads = resources.threads_for(boards * run.cells)
    board = _opened(run, part, resources, threads)
    if run.record is Record.FINAL:
        may_skip = run.skips_cycles and automaton_of(run.rule).deterministic
        skips = may_skip and run.steps > WORTH_WATCHING
        yield from _advanced(CycleSkipper(board, resources) if skips else board, run.steps, boards)
        board.view().to_states(threads, out=result.reshape(-1, result.shape[-1]))
        return
    # Small generations wait, packed, to be unpacked or counted many at a time.
    planes, *plane = board.view().words.shape
    room = min(max(1, BAND_WORDS // board.view().words.size), run.steps + 1)
    waiting = np.empty((planes, room, *plane), np.uint64)
    for first in range(0, run.steps + 1, room):
        records = result[:, first : first + room]
        for index in range(records.shape[1]):
            yield from _advanced(board, first + index, boards)
            if room > 1:
                waiting[:, index] = board.view().words
        generations = waiting[:, : records.shape[1]] if room > 1 else board.view().words[:, None]
        _record(run, generations, records, threads)


def _advanced(engine: Engine, generation: int, boards: int) -> Task:
    return (boards * gained for gained in progress_to(engine, generation))


def _record(run: Run, words: Words, records: NDArray[Any], threads: int) -> None:
    """Fill in [board, generation, ...] from words [plane, generation, row, word]."""
    (boards, times, *board), planes, width = records.shape, len(words), run.box.width
    if run.record is not Record.STATES:
        counts = run.counted(words.reshape(planes, times, boards, -1), axes=(2,))
        records[:] = counts.swapaxes(0, 1)
        return
    rows = words.reshape(planes, -1, words.shape[-1])
    cells = Bitmap(rows, Box(0, 0, width, rows.shape[1]))
    if boards == 1:
        cells.to_states(threads, out=records.reshape(-1, width))
    else:
        records[:] = cells.to_states(threads).reshape(times, boards, *board).swapaxes(0, 1)


def _has_spare_axis(run: Run) -> bool:
    return run.rule.dimensions < 3 and not run.rule.grid


def _opened(run: Run, part: slice, resources: Resources, threads: int) -> Dense:
    rule, automaton = run.rule, automaton_of(run.rule)
    states = run.states[part] if _has_spare_axis(run) else run.states[part.start]
    corner = (rule.grid.left, rule.grid.top) if rule.grid else (0, 0)
    if not automaton.uniform:  # Each board must draw as it does at its own place in the stack.
        first = resources.chance.board + part.start
        chance = resources.chance._replace(board=first)
        if _has_spare_axis(run):
            places = chance.places and (*chance.places, first + np.arange(len(states)))
            chance = chance._replace(board=0, places=places)
            corner = 0, first * _LAYER ** (rule.dimensions - 1)
        resources = resources._replace(chance=chance)
    rows = states.reshape(-1, states.shape[-1])
    bitmap = Bitmap.from_states(rows, automaton.planes, *corner, threads=threads)
    if rule.grid:
        return Glued(bitmap, rule, 0, resources)
    return Board(bitmap, run.wraps, rule, 0, resources, len(states) if states.ndim == 3 else 1)
