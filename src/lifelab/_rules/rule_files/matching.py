"""Turn a table's transitions into one tree, without listing the neighbourhoods that they match.

Each transition becomes small trees whose leaves are its next state and *unmatched*. Laying one
tree over another fills its unmatched leaves from the one below, so the first transition wins.
Neighbouring trees are laid over each other in rounds, all at once, until one is left.

Invariant: level k reads one cell, its equal nodes are one, and its node 0 matches nothing.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._rules.tree import CENTRE_FIRST, CENTRE_TWICE, Order, Tree, too_large, tree_from

Orders = list[list[int]] | None  # How a transition's neighbours may be arranged; None for anyhow.
Nodes = NDArray[np.int32]

_MOST_WORK = 40_000_000  # Entries worked on by NumPy: a second or two.
_MOST_AT_ONCE = 1 << 22  # Those of one level in one round, which bound the memory.
_NODE_WORK = 16  # What a node costs there, besides its entries.
_PYTHON_WORK = 128  # What a step costs in Python.


class Condition(NamedTuple):
    """What one cell must be: one of some states, and the same as the others of its variable."""

    states: int  # a bit for each
    variable: str = ""


Conditions = tuple[Condition, ...]


class Matcher:
    """The transitions so far."""

    def __init__(self, states: int, ring: Order) -> None:
        self._states, self._work = states, 0
        self._offsets = [(0, 0), *sorted(ring, key=CENTRE_FIRST.index)]
        self._places = [ring.index(offset) for offset in self._offsets[1:]]
        # Each level's nodes, by their rows of children. Below the last, leaf n + 1 is state n.
        self._nodes = [{bytes(4 * states): 0} for _ in self._offsets]
        self._matches: dict[tuple[frozenset[Conditions], bool, int], int] = {}
        self._roots: list[int] = []

    def add(self, conditions: Sequence[Condition], orders: Orders, result: int) -> None:
        """Add a transition, given the conditions for the cell and for its ring of neighbours."""
        centre, *ring = conditions
        arranged = [[ring[order[at]] for at in self._places] for order in orders or ()]
        for case in dict.fromkeys((centre, *each) for each in arranged or [sorted(ring)]):
            self.spend(_PYTHON_WORK)
            self._roots.append(self._match(0, frozenset([case]), orders is None, result))

    def tree(self) -> Tree:
        """Return the tree, in which a cell that matches nothing stays as it is."""
        root = self._merged(self._roots or [0])
        shared = self._finished(root, CENTRE_TWICE)
        if shared.table.size * self._states > 2 * _MOST_AT_ONCE:
            return shared  # To read the centre only once, each state might need its own copy.
        self._roots, anything = [root], [Condition((1 << self._states) - 1)] * len(self._places)
        for state in range(self._states):
            self.add([Condition(1 << state), *anything], None, state)
        return self._finished(self._merged(self._roots), CENTRE_FIRST)

    def spend(self, work: int) -> None:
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
                self.spend(_PYTHON_WORK + 8 * len(groups))
                for group in [group for group in groups if group & states]:
                    left = groups.pop(group)
                    groups[group & states] = left | {rest}
                    if group & ~states:
                        groups[group & ~states] = left
            row, nodes = np.zeros(self._states, np.int32), self._nodes[level]
            for group, left in groups.items():
                if left:
                    row[_members(group)] = self._match(level + 1, left, anyhow, result)
            self.spend(self._states)
            self._matches[key] = nodes.setdefault(row.tobytes(), len(nodes))
        return self._matches[key]

    def _rows(self) -> list[Nodes]:
        """Return each level's children: (nodes, states)."""
        joined = (np.frombuffer(b"".join(nodes), np.int32) for nodes in self._nodes)
        return [rows.reshape(-1, self._states) for rows in joined]

    def _merged(self, trees: list[int]) -> int:
        """Return the tree in which the first of some trees that matches wins."""
        roots = np.array(trees, np.int32)
        while len(roots) > 1:
            roots = self._laid(*np.pad(roots, (0, len(roots) % 2)).reshape(-1, 2).T)
        return int(roots[0])

    def _laid(self, uppers: Nodes, lowers: Nodes) -> Nodes:
        """Return the trees that are each upper one where that matches, and elsewhere the lower."""
        rows = self._rows()
        gaps = [np.arange(self._states + 1) == 0]  # Whether each node leaves anything unmatched.
        for children in reversed(rows):
            gaps.insert(0, gaps[0][children].any(axis=1))

        def lay(level: int, upper: Nodes, lower: Nodes) -> Nodes:
            laid = np.where(upper == 0, lower, upper)
            mixed = gaps[level][upper] & (upper != 0) & (lower != 0) & (upper != lower)
            if mixed.any():
                keys = upper[mixed].astype(np.int64) << 32 | lower[mixed]
                pairs, places = np.unique(keys, return_inverse=True)
                self.spend(len(pairs) * (self._states + _NODE_WORK))
                if len(pairs) * self._states > _MOST_AT_ONCE:
                    raise too_large()
                below = lay(level + 1, rows[level][pairs >> 32], rows[level][pairs & 0xFFFFFFFF])
                nodes, texts = self._nodes[level], below.view(f"V{4 * self._states}").ravel()
                numbers = [nodes.setdefault(row, len(nodes)) for row in texts.tolist()]
                laid[mixed] = np.array(numbers)[places]
            return laid

        return lay(0, uppers, lowers)

    def _finished(self, root: int, order: Order) -> Tree:
        """Return a tree that reads some cells. A second look at the centre serves the unmatched."""
        rows, states = dict(zip(self._offsets, self._rows(), strict=True)), self._states
        leaves = np.array([range(states), *([state] * states for state in range(states))], np.int32)
        levels = [leaves]  # As nodes that read the centre: unmatched gives its state back.
        for offset in reversed(CENTRE_FIRST):
            unread = np.arange(len(levels[0]), dtype=np.int32)[:, None]
            levels.insert(0, rows.get(offset, np.broadcast_to(unread, (len(unread), states))))
        if order == CENTRE_FIRST:  # Nothing is unmatched, so each leaf is just its state.
            levels[-2:] = [levels[-2] - 1]
        return tree_from(order, levels, root)


def _choices(cases: frozenset[Conditions], anyhow: bool) -> Iterator[tuple[int, Conditions]]:
    """Yield the states that the next cell may have, each time with the conditions that are left."""
    for conditions in cases:
        for condition in set(conditions) if anyhow else conditions[:1]:
            place = conditions.index(condition)
            rest = conditions[:place] + conditions[place + 1 :]
            if not condition.variable:
                yield condition.states, rest
                continue
            for state in _members(condition.states).tolist():
                settled = [Condition(1 << state) if each == condition else each for each in rest]
                yield 1 << state, tuple(sorted(settled) if anyhow else settled)


@lru_cache(maxsize=4096)
def _members(states: int) -> NDArray[np.intp]:
    return np.flatnonzero([states >> state & 1 for state in range(states.bit_length())])
