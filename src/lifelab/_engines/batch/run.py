"""What is to be done to a stack of boards, and the array that records it."""

import math
from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Box
from lifelab._cells.bitmap import occupied
from lifelab._cells.states import States
from lifelab._cells.tally import by_state
from lifelab._compiler.circuit import circuits, has_circuits
from lifelab._compiler.table_steps import Form
from lifelab._compiler.targets import host_target
from lifelab._engines.protocol import Resources
from lifelab._host.memory import require_memory
from lifelab._rules import Rule, automaton_of

Task = Iterator[int]  # Each item takes a short while, and is the steps made, times the boards.


class Record(Enum):
    """What is kept of each board. The values name it in a message."""

    FINAL = "the result"  # [board, ...]
    STATES = "the space-time diagram"  # [board, generation, ...]
    POPULATIONS = "the table of populations"  # [board, generation]
    COUNTS = "the table of each state's count"  # [board, generation, state]


class Run(NamedTuple):
    """A stack [board, ...] at generation 0, as the cells that differ from the background."""

    states: States
    steps: int
    rule: Rule  # It has a grid only if `wraps` cannot describe it.
    wraps: tuple[bool, ...]  # for x, then y, then z
    record: Record
    skips_cycles: bool = False
    # If each board has its own two-state rule, [board, generation's parity, entry], in a `Form`.
    tables: States | None = None

    @property
    def form(self) -> Form | None:
        return None if self.tables is None else Form(self.tables.shape[-1])

    @property
    def box(self) -> Box:
        """A board as a bitmap, with any layers one below another."""
        return Box(0, 0, self.states.shape[-1], math.prod(self.states.shape[1:-1]))

    @property
    def cells(self) -> int:
        """The cells of one board."""
        return math.prod(self.states.shape[1:])

    @property
    def gates(self) -> float:
        """Roughly the instructions that step a vector of cells. It is 0 if Python must."""
        automaton = automaton_of(self.rule)
        if self.form:
            return self.form.gates
        if has_circuits(automaton):
            return circuits(automaton, ternary=host_target().ternary)[0].size()
        from lifelab._compiler.steppers import stepper_for

        stepper = stepper_for(automaton)
        return stepper.cost if stepper else 0

    def counted(self, planes: NDArray[Any], axes: tuple[int, ...]) -> NDArray[np.int64]:
        """Return the populations, or each state's count, of packed boards that lie along `axes`."""

        def ones(bits: NDArray[Any]) -> NDArray[np.int64]:
            return np.asarray(np.bitwise_count(bits).sum(axis=axes, dtype=np.int64))

        populations = ones(occupied(planes))
        if self.record is Record.POPULATIONS:
            return populations
        counts = np.zeros((*populations.shape, self.rule.states), np.int64)
        counts[..., 0] = self.cells - populations
        if self.rule.states == 2:
            counts[..., 1] = populations
        else:
            for state, bits in by_state(planes):
                counts[..., state] = ones(bits)
        return counts


def result_array(run: Run, resources: Resources) -> NDArray[Any]:
    """Return the array for a run's record, to be filled in, or refuse one that cannot fit."""
    (boards, *board), times = run.states.shape, run.steps + 1
    if run.record is Record.FINAL:
        if boards > 1:
            what = f"a stack of {boards} boards"
            require_memory(run.states.size, what, "evolve fewer at a time", budget=resources.memory)
        return np.empty(run.states.shape, np.uint8)
    each = {Record.STATES: board, Record.POPULATIONS: [], Record.COUNTS: [run.rule.states]}
    shape = times, *each[run.record]
    kind = np.dtype(np.uint8 if run.record is Record.STATES else np.int64)
    needed, advice = kind.itemsize * max(boards, 1) * math.prod(shape), "take fewer steps or boards"
    require_memory(needed, run.record.value, advice, budget=resources.memory)
    return np.empty((boards, *shape), kind)
