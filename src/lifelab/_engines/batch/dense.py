"""Boards on the dense engine.

A rule never looks along an axis that it lacks. So where the kernel has that axis, many 1-D boards
are the rows of one board, and many 2-D boards its layers.
"""

import math
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Bitmap, Box
from lifelab._cells.bitmap import BAND_WORDS, Words
from lifelab._compiler.circuit import has_circuits
from lifelab._engines.batch.job import Job
from lifelab._engines.batch.part import Kind, Part, count_packed
from lifelab._engines.cycles import WORTH_WATCHING, CycleSkipper, may_repeat
from lifelab._engines.dense import Dense
from lifelab._engines.dense.board import Board, require_board
from lifelab._engines.dense.extent import Extent
from lifelab._engines.dense.glued import Glued
from lifelab._engines.dense.plan import takes
from lifelab._engines.protocol import SLICE, Engine, Samples, record
from lifelab._host.counts import ceil_div
from lifelab._rules import Automaton, rule_of

_CELLS_PER_PART = 1 << 20  # Or one board, if that is more.
_LAYER = 1 << 32  # In the number of a row, as `_rules.chance` counts them.


def has_bit_planes(job: Job) -> bool:
    """Tell whether the dense engine has a kernel of bit planes for the job's first rule."""
    if not job.layout.states:
        return False
    if has_circuits(automaton := job.automaton):
        return True
    return takes(automaton, Extent.of(job.box, job.edges, math.prod(job.shape[:-2])))


def boards_per_part(job: Job, workers: int) -> int:
    if job.boards == 1 or not _has_spare_axis(job) or has_circuits(job.automaton):
        return 1
    return max(1, min(_CELLS_PER_PART // job.cells, ceil_div(job.boards, workers)))


class DensePart(Part):
    """One board, or several as its rows or layers."""

    _engine: Engine

    def __init__(self, job: Job) -> None:
        self._boards, self._width = job.boards, job.arrays[0].shape[-1]
        self._threads = job.resources.threads_for(job.arrays[0].size)
        self._board = board = _opened(job, automaton := job.automaton, self._threads)
        skips = job.engine == "auto" and may_repeat(automaton)
        self._engine = CycleSkipper(board) if skips else board

    def take(self, kind: Kind, outs: list[Any]) -> None:
        cells = self._board.view()
        if kind is Kind.BOARDS and outs[0].flags.c_contiguous:
            cells.to_states(self._threads, out=outs[0].reshape(-1, self._width))
        else:
            self._write(kind, cells.words[:, None], [out[:, None] for out in outs])

    def record(self, kind: Kind, target: int, samples: Samples) -> None:
        counts = kind is not Kind.BOARDS and isinstance(self._board, Board)
        if counts and samples.every < WORTH_WATCHING:
            record(self._engine, target, samples)
            return
        words, first = self._board.view().words, samples.after(self.generation)
        room = min(BAND_WORDS // words.size, samples.after(target) - first)
        if room < 2:
            super().record(kind, target, samples)
            return
        # Small generations wait, packed, to be unpacked or counted many at a time.
        waiting = np.empty((len(words), room, *words.shape[1:]), np.uint64)
        held, deadline = 0, perf_counter() + SLICE
        while held < room and perf_counter() < deadline:
            self._engine.work(due := samples.generation(first + held))
            if self._engine.generation == due:
                waiting[:, held] = self._board.view().words
                held += 1
        if held:
            outs = [table[:, first : first + held] for table in samples.tables]
            self._write(kind, waiting[:, :held], outs)

    def _write(self, kind: Kind, words: Words, outs: list[NDArray[Any]]) -> None:
        """Fill in [board, sample, ...] from words [plane, sample, row, word]."""
        planes, times = words.shape[:2]
        if kind is not Kind.BOARDS:
            boards = words.reshape(planes, times, self._boards, -1)
            count_packed(boards, (2,), [out.T for out in outs])
            return
        rows, by_time = words.reshape(planes, -1, words.shape[-1]), outs[0].swapaxes(0, 1)
        cells = Bitmap(rows, Box(0, 0, self._width, rows.shape[1]))
        if by_time.flags.c_contiguous:
            cells.to_states(self._threads, out=by_time.reshape(-1, self._width))
        else:
            by_time[...] = cells.to_states(self._threads).reshape(by_time.shape)


def _has_spare_axis(job: Job) -> bool:
    return job.arrays[0].ndim < 4 and not job.glued


def _opened(job: Job, automaton: Automaton, threads: int) -> Dense:
    grid, resources, spare = job.glued, job.resources, _has_spare_axis(job)
    rule = rule_of(automaton, grid)
    require_board(job.box, rule, resources)
    states = job.arrays[0] if spare else job.arrays[0][0]
    corner = (grid.left, grid.top) if grid else (0, 0)
    if spare and not automaton.uniform:  # Each board draws by its row or layer.
        first, places = resources.chance.board, resources.chance.places
        places = places and (*places, first + np.arange(len(states)))
        resources = resources._replace(chance=resources.chance._replace(board=0, places=places))
        corner = 0, first * _LAYER ** (len(job.shape) - 1)
    rows = states.reshape(-1, states.shape[-1])
    bitmap = Bitmap.from_states(rows, automaton.planes, *corner, threads=threads)
    if grid:
        return Glued(bitmap, rule, job.generation, resources)
    layers = len(states) if states.ndim == 3 else 1
    return Board(bitmap, job.edges, rule, job.generation, resources, layers)
