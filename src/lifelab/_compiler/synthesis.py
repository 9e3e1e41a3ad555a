"""Find a small network of three-input gates for a Boolean function.

A signal is known by its truth table: an integer with one bit for each case, such as each of the
512 neighbourhoods. A goal names the cases that must give 1 and those that must give 0. Cases
that cannot arise, or that an earlier gate has already settled, are in neither, and that freedom
is what makes the networks small.

The one move is to peel off the last gate. Given two of its inputs, the cases fall into four
classes. In a class where the goal is constant the third input may be anything; in the others it
must be the goal or its complement. That is a new and looser goal. Small goals are peeled in every
way at once to find a shortest chain; large ones are split on one variable at a time.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from lifelab._compiler.gates import Gate, Network, apply_to_integers, formulas

_CHAIN_VARIABLES = 5  # The chain search holds a truth table in 32 bits.
_CHAINS_PRICED = 24
_SMALL_NETWORK = 8  # Gates. Chains of three take 80 times longer to find, and pay only this early.


class Goal(NamedTuple):
    """The cases in which a signal must be 1, and those in which it must be 0."""

    on: int
    off: int

    def within(self, cases: int) -> "Goal":
        return Goal(self.on & cases, self.off & cases)

    def mixed(self) -> bool:
        return bool(self.on and self.off)


class Synthesiser:
    """A network under construction. Signals are indices into `tables`."""

    def __init__(self, inputs: Sequence[int], *, ternary: bool) -> None:
        """Start from the inputs' truth tables. Without `ternary`, a gate costs its formula."""
        self.tables = list(inputs)
        self._inputs = len(inputs)
        self._gates: dict[Gate, int] = {}
        self._ternary = ternary

    def gate(self, table: int, a: int, b: int, c: int) -> int:
        """Return the signal of a gate, adding it if it is new."""
        gate = Gate(table, a, b, c)
        if gate not in self._gates:
            self._gates[gate] = len(self.tables)
            self.tables.append(apply_to_integers(table, *(self.tables[i] for i in (a, b, c))))
        return self._gates[gate]

    def output(self, goal: Goal, variables: Sequence[int]) -> int:
        """Return a signal that meets the goal. Large goals split on the earliest variables."""
        signal = self._either_way(goal, variables)
        table = self.tables[signal]
        if table & goal.on == goal.on and not table & goal.off:
            return signal
        return self._fit(goal, [signal])

    def network(self, outputs: Sequence[int]) -> Network:
        """Return the gates that the outputs depend on."""
        needed = set(outputs)
        for gate, signal in reversed(self._gates.items()):
            if signal in needed:
                needed.update(gate[1:])
        number = {signal: signal for signal in range(self._inputs)}
        gates = []
        for (table, a, b, c), signal in self._gates.items():
            if signal in needed:
                number[signal] = len(number)
                gates.append(Gate(table, number[a], number[b], number[c]))
        return Network(tuple(gates), tuple(number[output] for output in outputs))

    def price(self, gates: Sequence[Gate]) -> int:
        """Return the number of instructions that some gates take."""
        return sum(1 if self._ternary else formulas()[gate.table].cost for gate in gates)

    def _either_way(self, goal: Goal, variables: Sequence[int]) -> int:
        """Return a signal that meets the goal or its complement: the next gate can take either."""
        if (known := self._known(goal)) is not None:
            return known
        variables = self._support(goal, variables)
        if len(variables) <= 3:
            return self._fit(goal, variables)
        if len(variables) <= _CHAIN_VARIABLES and (chains := self._chains(goal, variables)):
            built = [self._build_chain(goal, chain) for chain in chains]
            return min(built, key=lambda signal: self.price(self.network([signal]).gates))
        pivot, *rest = variables
        low = self._either_way(goal.within(~self.tables[pivot]), rest)
        ways = list(self._peel(goal, [pivot, low]))
        loose = next((way for way in ways if self._known(way) is not None), ways[0])
        return self._fit(goal, [pivot, low, self._either_way(loose, rest)])

    def _known(self, goal: Goal) -> int | None:
        cases = goal.on | goal.off
        return next((i for i, table in enumerate(self.tables) if table & cases in goal), None)

    def _support(self, goal: Goal, variables: Sequence[int]) -> list[int]:
        """Return the variables without those, tried last to first, that the goal can do without."""
        kept = list(variables)
        for variable in reversed(variables):
            others = [other for other in kept if other != variable]
            if not self._undecided(goal, others):
                kept = others
        return kept

    def _undecided(self, goal: Goal, signals: Sequence[int]) -> list[tuple[int, int]]:
        """Class the cases by the signals' values; return the goal in each class left mixed."""
        parts: list[tuple[int, int]] = [goal] if goal.mixed() else []
        for signal in signals:
            sides = self.tables[signal], ~self.tables[signal]
            parts = [
                (on_side, off_side)
                for on, off in parts
                for side in sides
                if (on_side := on & side) and (off_side := off & side)
            ]
        return parts

    def _peel(self, goal: Goal, pair: Sequence[int]) -> Iterator[Goal]:
        """Yield each goal for a third input that would let one gate on `pair` meet the goal."""
        parts = self._undecided(goal, pair)
        choices = [[part] for part in parts[:1]] + [[part, part[::-1]] for part in parts[1:]]
        for chosen in product(*choices):
            yield Goal(sum(on for on, _ in chosen), sum(off for _, off in chosen))

    def _fit(self, goal: Goal, signals: Sequence[int]) -> int:
        """Return the cheapest gate on up to three signals that decide the goal."""
        a, b, c = [*signals, *[signals[0] if signals else 0] * 2, 0][:3]
        classes = self._classes([a, b, c])
        on = sum(1 << index for index, cases in enumerate(classes) if cases & goal.on)
        off = sum(1 << index for index, cases in enumerate(classes) if cases & goal.off)
        tables = [on] if self._ternary else formulas()
        return self.gate(next(table for table in tables if table & (on | off) == on), a, b, c)

    def _classes(self, signals: Sequence[int]) -> list[int]:
        """Return the cases in which the signals, most significant first, spell 0, 1, 2..."""
        classes = [-1]
        for signal in signals:
            table = self.tables[signal]
            classes = [cases & side for cases in classes for side in (~table, table)]
        return classes

    def _chains(self, goal: Goal, variables: Sequence[int]) -> list[list[list[int]]]:
        """Return shortest chains for the goal, each as the variables of its gates, last first."""
        classes = self._classes(variables)
        on, off = (sum(1 << i for i, cases in enumerate(classes) if cases & side) for side in goal)
        small = len(self._gates) < _SMALL_NETWORK
        chains = _shortest_chains(on, off, len(variables), 3 if small else 2)
        kept = chains[: _CHAINS_PRICED if small and not self._ternary else 1]
        return [[[variables[i] for i in inputs] for inputs in chain] for chain in kept]

    def _build_chain(self, goal: Goal, chain: list[list[int]]) -> int:
        inputs, *earlier = chain
        if not earlier:
            return self._fit(goal, inputs)
        loose = next(way for way in self._peel(goal, inputs) if self._solves(way, earlier))
        return self._fit(goal, [*inputs, self._build_chain(loose, earlier)])

    def _solves(self, goal: Goal, chain: list[list[int]]) -> bool:
        inputs, *earlier = chain
        if not earlier:
            return not self._undecided(goal, inputs)
        return any(self._solves(way, earlier) for way in self._peel(goal, inputs))


def _shortest_chains(on: int, off: int, variables: int, most: int) -> list[list[tuple[int, ...]]]:
    """Peel a goal of up to five variables in every way, until one gate can meet what is left."""
    pairs, pair_classes = _subsets(variables, 2)
    triples, triple_classes = _subsets(variables, 3)
    flips = np.array([(False, *flip) for flip in product((False, True), repeat=3)])
    ons, offs = np.array(on, np.uint32), np.array(off, np.uint32)  # A pair and a flip axis a peel.
    for _ in range(most - 1):
        on_parts = ons[..., None, None, None] & pair_classes[:, None]
        off_parts = offs[..., None, None, None] & pair_classes[:, None]
        mixed = (on_parts != 0) & (off_parts != 0)
        ons = (np.where(flips, off_parts, on_parts) * mixed).sum(-1, np.uint32)
        offs = (np.where(flips, on_parts, off_parts) * mixed).sum(-1, np.uint32)
        solved = np.ones((*ons.shape, len(triples)), bool)
        for cases in triple_classes.T:
            solved &= (ons[..., None] & cases == 0) | (offs[..., None] & cases == 0)
        found = np.argwhere(solved.any(axis=tuple(range(1, ons.ndim, 2)))).tolist()
        if found:
            return [[*(pairs[pair] for pair in path), triples[triple]] for *path, triple in found]
    return []


@cache
def _subsets(variables: int, size: int) -> tuple[list[tuple[int, ...]], np.ndarray]:
    """Return the subsets of the variables, and for each the classes into which it cuts cases."""
    subsets = list(combinations(range(variables), size))
    cutter = Synthesiser(variable_tables(variables), ternary=True)
    everything = (1 << 2**variables) - 1
    classes = [[cases & everything for cases in cutter._classes(subset)] for subset in subsets]
    return subsets, np.array(classes, np.uint32)


def variable_tables(variables: int) -> list[int]:
    """Return the truth table of each binary digit of the case number, most significant first."""
    everything = (1 << 2**variables) - 1
    return [everything // ((1 << 2**digit) + 1) << 2**digit for digit in reversed(range(variables))]
