"""Repeat some sweeps until they change no cell, working only where cells still change.

A stable board stays so. So a round may take many sweeps on one load of a block, and the first that
changes nothing is the end, unless it went round a short cycle: one more sweep tells. While much is
changing a round takes the whole board, in large blocks; after that, only the small ones that are
due (`_compiler.settling`).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifelab._cells.bitmap import Words
from lifelab._compiler.settling import AGENDA_HEAD, AGENDA_PER_BLOCK, DUE, Rounds
from lifelab._compiler.targets import Kernel
from lifelab._engines.dense.extent import Places
from lifelab._engines.dense.kernel_plan import KernelPlan, Runner, address
from lifelab._engines.dense.passes import Deadline, Passes
from lifelab._engines.stability import CycleWatch, never_stable
from lifelab._host.alignment import aligned_zeros


class SettlingPlan(NamedTuple):
    """How to settle boards of one size under one rule. The two plans share a kernel and a depth."""

    kernel: Kernel
    rounds: Rounds[int]
    whole: KernelPlan
    small: KernelPlan

    def opened(self, places: Places | None, deadline: Deadline) -> "Settling":
        return Settling(self, places, deadline)


class Settling:
    """Runs a settling plan on one board."""

    def __init__(self, plan: SettlingPlan, places: Places | None, deadline: Deadline) -> None:
        self._plan, self._whole = plan, Passes(plan.whole, places, deadline)
        self._small, self._rounds = Runner(plan.small, places), np.array(plan.rounds, np.int64)
        self._scratch = aligned_zeros((plan.small.layout.scratch_words,), np.uint64)
        self._agenda = np.zeros(AGENDA_HEAD + AGENDA_PER_BLOCK * plan.small.blocks, np.int64)

    def run(self, boards: list[Words], generation: int, steps: int) -> Iterator[float]:
        """Settle the first of two boards, and put the result first. Yield now and then."""
        plan, agenda, watch = self._plan, self._agenda, CycleWatch(generation)
        yield from self._whole_round(boards, generation, 1)
        if not agenda[DUE]:
            return
        while agenda[DUE]:
            if agenda[DUE] > plan.rounds.most_due:
                yield from self._whole_round(boards, generation, plan.rounds.depth)
            else:
                self._take_rounds(boards, generation, False, plan.small.passes_per_call)
            if agenda[DUE]:
                watch.look(boards[:1])
                yield 0
        if plan.rounds.depth > 1:
            yield from self._whole_round(boards, generation, 1)
            if agenda[DUE]:
                raise never_stable(generation)

    def _whole_round(self, boards: list[Words], generation: int, depth: int) -> Iterator[float]:
        yield from (0 for _ in self._whole.run(boards, generation, depth))
        boards.reverse()
        self._take_rounds(boards, generation, True, 0)

    def _take_rounds(self, boards: list[Words], generation: int, whole: bool, visits: int) -> None:
        memory = *map(address, (*boards, self._scratch)), self._small.numbers
        plan = map(address, (self._rounds, self._agenda))
        if self._plan.kernel(*memory, *plan, generation % 2**64, whole, visits) % 2:
            boards.reverse()
