"""Turn a table's transitions into one tree, without listing the neighbourhoods that they match.

Each transition becomes small trees whose leaves are its next state and *unmatched*. `merging` then
makes one of them all.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import TooLargeError
from lifelab._rules.rule_files.merging import MOST_AT_ONCE, Levels
from lifelab._rules.tree import CENTRE_FIRST, CENTRE_TWICE, Order, Tree, too_large

Orders = list[list[int]] | None  # How a transition's neighbours may be arranged; None for anyhow.

_MOST_WORK = 80_000_000  # Counted in the entries that NumPy would work on meanwhile: some seconds.
_ENTRY_WORK = 4  # What an entry that is kept costs. This bounds the memory.
_PYTHON_WORK = 128  # What a step costs in Python.


class Condition(NamedTuple):
    """What one cell must be: one of some states, and the same as the others of its variable."""

    states: int  # a bit for each
    variable: str = ""


Conditions = tuple[Condition, ...]


class Transition(NamedTuple):
    conditions: Conditions  # For the cell, and then for its ring of neighbours.
    orders: Orders
    result: int


def matching_tree(states: int, ring: Order, transitions: Sequence[Transition]) -> Tree:
    """Return the tree of some transitions, or raise TooLargeError."""
    matcher = _Matcher(states, ring)
    for transition in transitions:
        matcher.add(*transition)
    return matcher.tree()


class _Matcher:
    """The transitions so far."""

    def __init__(self, states: int, ring: Order) -> None:
        self._states, self._work = states, 0
        self._offsets = [(0, 0), *sorted(ring, key=CENTRE_FIRST.index)]
        self._places = [ring.index(offset) for offset in self._offsets[1:]]
        self._levels = Levels(states, tuple(self._offsets))
        self._matches: dict[tuple[frozenset[Conditions], bool, int], int] = {}
        self._roots: list[int] = []

    def add(self, conditions: Sequence[Condition], orders: Orders, result: int) -> None:
        """Add a transition, given the conditions for the cell and for its ring of neighbours."""
        centre, *ring = conditions
        arranged = [[ring[order[at]] for at in self._places] for order in orders or ()]
        for case in dict.fromkeys((centre, *each) for each in arranged or [sorted(ring)]):
            self._spend(_PYTHON_WORK)
            self._roots.append(self._match(0, frozenset([case]), orders is None, result))

    def tree(self) -> Tree:
        """Return the tree, in which a cell that matches nothing stays as it is."""
        roots = self._roots or [0]
        try:
            root = self._levels.merged(roots)
            shared = self._levels.tree(root, CENTRE_TWICE)
        except TooLargeError:
            return self._levels.chained(roots)
        if shared.table.size * self._states > 2 * MOST_AT_ONCE:
            return shared  # To read the centre only once, each state might need its own copy.
        self._roots, anything = [root], [Condition((1 << self._states) - 1)] * len(self._places)
        with suppress(TooLargeError):
            for state in range(self._states):
                self.add([Condition(1 << state), *anything], None, state)
            return self._levels.tree(self._levels.merged(self._roots), CENTRE_FIRST)
        return shared

    def _spend(self, work: int) -> None:
        """Count some work towards the limit."""
        self._work += work
        if self._work > _MOST_WORK:
            raise too_large()

    def _match(self, level: int, cases: frozenset[Conditions], anyhow: bool, result: int) -> int:
        """Return the node that matches the cells from a level on to the conditions of any case."""
        if level == len(self._offsets):
            return result + 1
        key = cases, anyhow, result
        if key not in self._matches:
            # Sets of states, each with the cases that it leaves.
            groups = {(1 << self._states) - 1: frozenset[Conditions]()}
            for states, rest in _choices(cases, anyhow and level > 0):
                self._spend(_PYTHON_WORK + 8 * len(groups))
                for group in [group for group in groups if group & states]:
                    left = groups.pop(group)
                    groups[group & states] = left | {rest}
                    if group & ~states:
                        groups[group & ~states] = left
            row = np.zeros(self._states, np.int32)
            for group, left in groups.items():
                if left:
                    row[members(group)] = self._match(level + 1, left, anyhow, result)
            self._spend(_ENTRY_WORK * self._states)
            self._matches[key] = self._levels.node(level, row.tobytes())
        return self._matches[key]


def _choices(cases: frozenset[Conditions], anyhow: bool) -> Iterator[tuple[int, Conditions]]:
    """Yield the states that the next cell may have, each time with the conditions that are left."""
    for conditions in cases:
        for condition in set(conditions) if anyhow else conditions[:1]:
            place = conditions.index(condition)
            rest = conditions[:place] + conditions[place + 1 :]
            if not condition.variable:
                yield condition.states, rest
                continue
            for state in members(condition.states).tolist():
                settled = [Condition(1 << state) if each == condition else each for each in rest]
                yield 1 << state, tuple(sorted(settled) if anyhow else settled)


@lru_cache(maxsize=4096)
def members(states: int) -> NDArray[np.intp]:
    """Return the states that have a bit."""
    return np.flatnonzero([states >> state & 1 for state in range(states.bit_length())])
