"""A finite board with wrapped, dead or reflecting edges, at one bit a cell and plane.

Most rules are one stage, which takes the front board many generations on, into the back board.
The stages of any other take a copy of it through one generation.

Invariant: the front board is a whole generation. Work towards a later one may be left half done,
or dropped.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from time import perf_counter
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Bitmap, Box, Cells
from lifelab._cells.bitmap import Words, occupied
from lifelab._cells.tally import by_state
from lifelab._compiler.targets import host_target
from lifelab._engines.dense.extent import Extent, Places
from lifelab._engines.dense.kernel_plan import KernelPlan
from lifelab._engines.dense.passes import Deadline, Passes
from lifelab._engines.dense.plan import plans_for, takes
from lifelab._engines.dense.repeating import Repeating
from lifelab._engines.protocol import SLICE, Resources, Samples
from lifelab._host.alignment import aligned_zeros
from lifelab._host.counts import ceil_div
from lifelab._host.memory import require_memory
from lifelab._rules import Rule, automaton_of

if TYPE_CHECKING:
    from lifelab._engines.dense.unpacked import Unpacked


class _StageRunner(Protocol):
    def run(self, boards: list[Words], generation: int, steps: int) -> Iterator[float]:
        """Step the first of two boards, and put the result first. Yield whenever it could stop."""


_MOST_TALLIES = 8  # With more states to count, or
_SELDOM = 1 << 26  # with so many cells' steps between samples, it is quicker to stop and count.


def require_board(box: Box, rule: Rule, resources: Resources) -> None:
    """Refuse a board that, with its copies, does not fit in memory."""
    automaton = automaton_of(rule)
    boards, words = 2 if automaton.diagrams else 3, box.height * ceil_div(box.width, 64)
    size = 8 * boards * automaton.planes * words
    advice = "use a smaller board, or allow more memory"
    require_memory(size, f"a {box.width} x {box.height} board", advice, budget=resources.memory)


def board_holding(
    cells: Cells, box: Box, edges: Sequence[str], rule: Rule, generation: int, resources: Resources
) -> "Board | Unpacked":
    """Return a board on `box` with a copy of the cells: on bit planes, if they take the rule."""
    require_board(box, rule, resources)
    bitmap = cells.bitmap(box)
    if isinstance(cells, Bitmap) and np.may_share_memory(bitmap.words, cells.words):
        bitmap = bitmap.copy()
    if takes(automaton_of(rule), Extent.of(bitmap.box, edges)):
        return Board(bitmap, edges, rule, generation, resources)
    from lifelab._engines.dense.unpacked import Unpacked

    return Unpacked(bitmap, edges, rule, generation, resources)


class Board:
    """The dense engine on a plain finite grid, and the core of it on every other."""

    name = "dense"

    def __init__(
        self,
        bitmap: Bitmap,
        edges: Sequence[str],
        rule: Rule,
        generation: int,
        resources: Resources,
        layers: int = 1,
    ) -> None:
        """Take over a bitmap, whose words will be overwritten. `edges` are for x, y and z."""
        self.box, self.words, self.generation = bitmap.box, bitmap.words, generation
        automaton, extent = automaton_of(rule), Extent.of(self.box, edges, layers)
        self._automaton, self._extent, self._places = automaton, extent, None
        if not automaton.uniform:
            program = None if automaton.diagrams else automaton.program
            if program:
                program.require_even(extent.sides, extent.wraps)
            blocks = automaton.dimensions if program and not automaton.deterministic else 0
            self._places = Places.of(self.box, extent, rule.grid, resources.chance, blocks)
        self._threads = resources.threads_for(self.box.width * self.box.height)
        self._spares, self._deadline = [np.empty_like(self.words)], Deadline()
        self._opened: dict[tuple[int, int], list[_StageRunner]] = {}
        self._in_hand: dict[tuple[object, int], Iterator[float]] = {}

    def work(self, target: int) -> float:
        stages = self._stages()
        self._deadline.at = perf_counter() + SLICE
        return self._work(stages, target)

    def record(self, target: int, samples: Samples) -> float:
        """Do as `work`, and count each sample. Its boards are equal bands of the rows."""
        tallies, boards = len(samples.tables), len(samples.tables[0])
        often = samples.every < 64 or samples.every * self.words.size * 64 < _SELDOM
        stages = self._stages(tallies, boards) if often and tallies <= _MOST_TALLIES else []
        in_kernel, stages = bool(stages), stages or self._stages()
        self._deadline.at = perf_counter() + SLICE
        if in_kernel:
            return self._work(stages, target, samples)
        while self.generation < target:
            sample = samples.after(self.generation)
            self._work(stages, due := samples.generation(sample))
            if self.generation == due:
                _write(samples, due - 1, self._counts(tallies, boards))
            if self._deadline.passed:
                break
        return 0

    def population(self) -> int:
        return self.view().population

    def cells(self) -> Bitmap:
        return self.view().copy()

    def view(self) -> Bitmap:
        """Return the front board itself, which the next `work` spoils."""
        return Bitmap(self.words, self.box)

    def _work(
        self, stages: list[_StageRunner], target: int, samples: Samples | None = None
    ) -> float:
        only = stages[0] if len(stages) == 1 and isinstance(stages[0], Passes) else None
        while (start := self.generation) < target:
            steps = only.stride(target - start) if only else 1
            job = stages[0], steps
            shares = self._in_hand.pop(job, None) or self._taken(stages, steps, bool(only))
            self._in_hand.clear()
            for share in shares:
                if self._deadline.passed:
                    self._in_hand[job] = shares
                    return share * steps / (target - start)
            if only and samples:
                _write(samples, start, only.counted(steps))
            if self._deadline.passed:
                break
        return 0

    def _taken(self, stages: list[_StageRunner], steps: int, alone: bool) -> Iterator[float]:
        """Take some generations, yielding the share that is done whenever it could stop."""
        if alone:
            boards = [self.words, *self._spares]
            yield from stages[0].run(boards, self.generation, steps)
            self.words, *self._spares = boards
        else:
            boards = self._spares
            boards += [np.empty_like(self.words) for _ in range(2 - len(boards))]
            boards[0][:] = self.words
            for done, stage in enumerate(stages):
                for share in stage.run(boards, self.generation, steps):
                    yield (done + share) / len(stages)
            self.words, self._spares = boards[0], [boards[1], self.words]
        self.generation += steps

    def _stages(self, tallies: int = 0, boards: int = 1) -> list[_StageRunner]:
        """Return what runs a generation. With `tallies` that counts, or else there is none."""
        if (tallies, boards) not in self._opened:
            self._opened[tallies, boards] = self._open(tallies, boards)
        return self._opened[tallies, boards]

    def _open(self, tallies: int, boards: int) -> list[_StageRunner]:
        automaton, extent, places = self._automaton, self._extent, self._places
        stacked = 0 if boards == 1 else 2 if extent.layers > 1 else 1
        plans = plans_for(automaton, host_target(), extent, self._threads, tallies, stacked)
        rooms = (plan.answer_words for plan in plans if isinstance(plan, KernelPlan))
        if places and (room := max(rooms, default=0)):
            places = places._replace(answers=aligned_zeros((room,), np.uint64))
        stages: list[Any] = []
        for plan in plans:
            if not isinstance(plan, KernelPlan):
                stages.append(plan.opened(places, self._deadline))
                continue
            stages.append(Passes(plan, places, self._deadline, tallies * boards))
            if last := plan.repeats:
                in_stack = math.prod(extent.sides[automaton.dimensions :])
                stages[-last:] = [Repeating(stages[-last:], in_stack)]
        return stages

    def _counts(self, tallies: int, boards: int) -> NDArray[np.int64]:
        """Return the present counts as a kernel writes them: live cells, then state 1, 2..."""
        counts = np.zeros((tallies, boards), np.int64)
        states = by_state(self.words) if tallies > 1 else ()
        for tally, bits in chain([(0, occupied(self.words))], states):
            counts[tally] = np.bitwise_count(bits).reshape(boards, -1).sum(axis=1)
        return counts.reshape(1, -1)


def _write(samples: Samples, start: int, counts: NDArray[np.int64]) -> None:
    """Fill in the samples among the generations after `start`, from [generation, count]."""
    first = samples.after(start)
    chosen = counts[samples.generation(first) - start - 1 :: samples.every]
    chosen = chosen.reshape(len(chosen), len(samples.tables), len(samples.tables[0]))
    for tally, table in enumerate(samples.tables):
        table[:, first : first + len(chosen)] = chosen[:, tally].T
