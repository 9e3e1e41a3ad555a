"""A rule of 3 x 3 cells as a circuit over bit planes, where plane p holds bit p of each state.

One step has four stages. Any kernel runs them, on words or vectors of any width:

1. `indicators`: the bits that a cell shows its neighbours: one a predicate, or its planes.
2. The kernel moves the indicators sideways, to give each cell those to its west and east.
3. `row`: those three and their two-bit sum. A row serves three cells, so kernels keep it.
4. `step`: three rows and the old state give the new one.

A rule that can be factored gets gates from a search. Any other gets those of its `logic`.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from lifelab._compiler.gates import (
    FALSE,
    MAJORITY,
    PARITY,
    TRUE,
    Apply,
    Gate,
    Network,
    apply_to_integers,
)
from lifelab._compiler.synthesis import Goal, Synthesiser, variable_tables
from lifelab._rules import Automaton
from lifelab._rules.diagram import Diagram
from lifelab._rules.factoring import Factored, factored

if TYPE_CHECKING:
    from lifelab._compiler.logic import Logic

T = TypeVar("T")

_MOST_GATES = 250  # A tile's kernel has eight copies of them.
_GOOD_ENOUGH = 12  # Gates. Every rule that only counts its neighbours stops at the first attempt.
_ADDER = PARITY, MAJORITY

# A row is five signals for each indicator: west, centre, east, and the two bits of their sum.
_ROW = 5
_NW, _N, _NE, _W, _CENTRE, _E, _SW, _S, _SE = (y * _ROW + x for y in range(3) for x in range(3))
_LOWS, _HIGHS = (3, 8, 13), (4, 9, 14)

# Orders in which to split a rule on single cells. No one order is best for all rules.
_ORDERS = (
    (_CENTRE, _NW, _N, _NE, _E, _SE, _S, _SW, _W),
    (_CENTRE, _N, _E, _S, _W, _NW, _NE, _SE, _SW),
    (_CENTRE, _NW, _SE, _NE, _SW, _N, _S, _E, _W),
    (_NW, _N, _NE, _E, _SE, _S, _SW, _W, _CENTRE),
)


class Circuit(NamedTuple):
    """One generation of one rule. Its methods take the way to apply a gate as `apply`."""

    indicator_gates: Network  # planes -> indicators
    step_gates: Network  # three rows, then planes -> planes

    def indicators(self, apply: Apply[T], planes: Sequence[T]) -> list[T]:
        """Return the cells' indicators."""
        return self.indicator_gates.evaluate(apply, planes)

    @staticmethod
    def row(apply: Apply[T], west: Sequence[T], centre: Sequence[T], east: Sequence[T]) -> list[T]:
        """Return what `step` needs to know of three indicators side by side."""
        return [
            signal
            for trio in zip(west, centre, east, strict=True)
            for signal in (*trio, apply(PARITY, *trio), apply(MAJORITY, *trio))
        ]

    def step(self, apply: Apply[T], rows: Sequence[Sequence[T]], planes: Sequence[T]) -> list[T]:
        """Return the next planes of some cells, from the rows above, through and below them."""
        return self.step_gates.evaluate(apply, [*chain(*rows), *planes])

    def size(self) -> int:
        """Return the number of gates that one cell takes, the two of each row included."""
        gates, indicators = self.indicator_gates
        return len(gates) + 2 * len(indicators) + len(self.step_gates.gates)


@lru_cache(maxsize=256)
def has_circuits(automaton: Automaton) -> bool:
    """Tell whether `circuits` serves an automaton."""
    return automaton.local and all(
        factored(each) or _small_logic(each) for each in automaton.diagrams
    )


@lru_cache(maxsize=256)
def circuits(automaton: Automaton, *, ternary: bool) -> tuple[Circuit, ...]:
    """Return a rule's circuits: the step from generation g is number g modulo their count.

    There are two only where the background flashes. `ternary` says whether the processor has
    three-input gates; if not, the circuits are chosen for their cost in two-input operations.
    """
    return tuple(
        _from_factored(form, ternary) if (form := factored(diagram)) else _from_logic(diagram)
        for diagram in automaton.diagrams
    )


def _small_logic(diagram: Diagram) -> "Logic | None":
    from lifelab._compiler.logic import logic_of

    logic = logic_of(diagram, sharing=False)
    return logic if logic and logic.size <= _MOST_GATES else None


class _Recorder:
    """A way to apply gates that writes them down, as a network from three rows and the planes."""

    def __init__(self, indicators: int, planes: int) -> None:
        self._indicators, self._gates = indicators, list[Gate]()
        self._inputs = 3 * indicators * _ROW + planes
        self.planes = range(self._inputs - planes, self._inputs)

    def row(self, row: int, indicator: int) -> range:
        start = (row * self._indicators + indicator) * _ROW
        return range(start, start + _ROW)

    def apply(self, table: int, a: int, b: int, c: int) -> int:
        self._gates.append(Gate(table, a, b, c))
        return self._inputs + len(self._gates) - 1

    def network(self, outputs: Sequence[int]) -> Network:
        return Network(tuple(self._gates), tuple(outputs))


def _from_factored(step: Factored, ternary: bool) -> Circuit:
    predicates, transition = step
    states, planes = len(transition), (len(transition) - 1).bit_length()

    def indicators(state: int, _: int) -> int:
        return sum(
            1 << bit for bit, predicate in enumerate(predicates) if state in predicate.states
        )

    recorder, verdicts = _Recorder(len(predicates), planes), []
    for indicator, predicate in enumerate(predicates):
        rows = [signal for row in range(3) for signal in recorder.row(row, indicator)]
        verdicts += _judge(predicate.table, ternary).evaluate(recorder.apply, rows)
    updater = _tabulated(
        lambda state, bits: transition[state][bits], states, len(predicates), planes, ternary
    )
    outputs = updater.evaluate(recorder.apply, [*verdicts, *recorder.planes])
    return Circuit(
        _tabulated(indicators, states, 0, len(predicates), ternary), recorder.network(outputs)
    )


def _from_logic(diagram: Diagram) -> Circuit:
    logic = _small_logic(diagram)
    assert logic is not None
    recorder = _Recorder(logic.planes, logic.planes)

    def read(bit: Any) -> int:
        (dx, dy, _), plane = bit
        return recorder.row(dy + 1, plane)[int(dx) + 1]

    constants = {
        signal: recorder.apply(table, 0, 0, 0) for signal, table in enumerate((FALSE, TRUE))
    }
    outputs = logic.evaluate(logic.outputs, recorder.apply, read, constants)
    return Circuit(Network((), tuple(range(logic.planes))), recorder.network(outputs))


@lru_cache(maxsize=256)
def _judge(table: int, ternary: bool) -> Network:
    """Return the cheapest network found for a 512-bit table: on the count, or on single cells."""
    cells = variable_tables(9)
    inputs = [
        signal
        for first in (0, 3, 6)
        for signal in Circuit.row(apply_to_integers, *([cell] for cell in cells[first : first + 3]))
    ]
    goal = Goal(table, table ^ (1 << 512) - 1)

    def attempt(order: Sequence[int], counting: bool) -> tuple[int, Network]:
        builder = Synthesiser(inputs, ternary=ternary)
        if counting:
            count = [builder.gate(op, *bits) for bits in (_LOWS, _HIGHS) for op in _ADDER]
            order = [_CENTRE, *count, *(cell for cell in order if cell != _CENTRE)]
        network = builder.network([builder.output(goal, order)])
        return builder.price(network.gates), network

    best = attempt(_ORDERS[0], counting=True)
    if len(best[1].gates) > _GOOD_ENOUGH:
        best = min(best, attempt(_ORDERS[1], counting=True))
        best = min(best, *(attempt(order, counting=False) for order in _ORDERS[1:3]))
    return best[1]


def _tabulated(
    function: Callable[[int, int], int],
    states: int,
    verdicts: int,
    outputs: int,
    ternary: bool,
) -> Network:
    """Return a network from verdict bits and planes to the bits of `function(state, verdicts)`."""
    values = {
        state << verdicts | verdict: function(state, verdict)
        for state in range(states)
        for verdict in range(1 << verdicts)
    }
    inputs = verdicts + (states - 1).bit_length()
    builder = Synthesiser(variable_tables(inputs)[::-1], ternary=ternary)
    signals = []
    for bit in range(outputs):
        on = sum(1 << case for case, value in values.items() if value >> bit & 1)
        off = sum(1 << case for case, value in values.items() if not value >> bit & 1)
        signals.append(builder.output(Goal(on, off), range(inputs)[::-1]))
    return builder.network(signals)
