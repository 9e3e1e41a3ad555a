"""The semantics of a rule that is a program, with the values of its float parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lifelab._errors import InputError
from lifelab._rules.diagram import Diagram
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Node, Op, ordered
from lifelab._rules.graph.values import values
from lifelab._rules.program import Cases, Graph, Phase, Program, Update

_VARYING = {Op.POSITION, Op.GENERATION, Op.DRAW}
_EFFORT_FOR_HASHLIFE = 3  # Times the usual, where even a large diagram would give a tree.


@dataclass(frozen=True)
class Programmed:
    """Facts about a program. Each may be false where a closer look would show it to be true."""

    program: Program
    floats: tuple[tuple[str, float], ...]

    def diagrams(self) -> tuple[Diagram, ...]:
        """Return the diagram of one synchronous phase on a few states. Raise for a mistake."""
        from lifelab._rules.merging import MOST_WORK, Counterexample, diagrams_of

        phase, states = self._only_phase, self.program.layout.states
        if not states or phase is None or phase.graph is None:
            return ()
        near = self.program.dimensions == 2 and np.abs(phase.cells).max() <= 1
        effort = _EFFORT_FOR_HASHLIFE if near and not phase.draws else 1
        found = diagrams_of(phase.graph, states, dict(self.floats), effort * MOST_WORK)
        if not isinstance(found, Counterexample):
            return found or ()
        if phase.calls and {"random"}.issuperset(phase.calls.extras):
            cells = [(found.cells.get(offset, 0),) for offset in phase.cells]
            place, draws = found.position[: self.program.dimensions], found.draws
            phase.calls.checked(
                None, dict(self.floats), "", cells, place, lambda i: draws.get(i, 0)
            )
        return ()

    @property
    def _only_phase(self) -> Phase | None:
        return self.program.phases[0] if self.program.is_one_sweep else None

    @cached_property
    def draws(self) -> bool:
        """Whether it uses chance. A probability of 0 or 1 is none, for a rule of one phase."""
        phase = self._only_phase
        if phase and phase.graph and phase.draws and {0, 1} & {value for _, value in self.floats}:
            return any(node.op is Op.DRAW for node in ordered(self._given(phase.graph)))
        return self.program.draws

    @property
    def uniform(self) -> bool:
        """Whether a cell's neighbourhood alone settles its next value."""
        phases = self.program.phases
        if self.draws or any(map(_reads_place_or_time, phases)) or not self.program.bounded_reach:
            return False
        return all(phase.update is Update.SYNCHRONOUS for phase in phases)

    def keeps_empty(self) -> bool:
        return all(map(self._keeps_empty, self.program.phases))

    def _keeps_empty(self, phase: Phase) -> bool:
        if phase.graph is None:
            return self._call_keeps_empty(phase)

        def emptied(node: Node) -> Node:
            if node.op is Op.WINDOW:
                total = node.data.weights.items.sum().item()
                return build.multiply(build.rewritten(node.args, change)[0], total)
            return build.as_kind(0, node.kind) if node.op is Op.READ else node

        change = self._with_floats(emptied)
        *results, fault = roots = build.rewritten(phase.graph.roots, change)
        if any(node.op in _VARYING for node in ordered(roots)):
            return False
        del results[len(results) - len(phase.graph.written) :]
        *found, failed = values([*results, fault], _never)
        return self._call_keeps_empty(phase) if failed else not any(found)

    def _call_keeps_empty(self, phase: Phase) -> bool:
        if phase.calls is None or _reads_place_or_time(phase):
            return False
        asked: list[int] = []

        def draw(_: int, index: int) -> int:
            asked.append(index)
            return index * 0x9E3779B9 % (1 << 32)

        cells = [
            np.zeros((1, len(phase.cells)), field.dtype) for field in self.program.layout.fields
        ]
        place = np.zeros((1, self.program.dimensions), np.int64)
        try:
            found = phase.calls.results(Cases(cells, place, 0, draw, dict(self.floats)))
        except InputError:
            return False
        return not asked and not any(field.any() for field in found)

    def _given(self, graph: Graph) -> list[Node]:
        return build.rewritten(graph.roots, self._with_floats(lambda node: node))

    def _with_floats(self, other: Callable[[Node], Node]) -> Callable[[Node], Node]:
        floats = dict(self.floats)
        return lambda n: build.constant(floats[n.data]) if n.op is Op.PARAMETER else other(n)


def _reads_place_or_time(phase: Phase) -> bool:
    if phase.calls:
        return not {"random"}.issuperset(phase.calls.extras)
    return phase.graph is not None and bool(phase.graph.operations & {Op.POSITION, Op.GENERATION})


def _never(*_: Any) -> Any:
    raise AssertionError("only constants are left")
