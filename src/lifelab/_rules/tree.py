"""A rule of radius 1 as a table that is walked one cell at a time.

Invariant: a Tree is reduced, and numbered in the order of a walk through it level by level. So two
rules whose trees read the cells in one order behave alike exactly when those are equal.
"""

import hashlib
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import TooLargeError
from lifelab._rules.diagram import Branch, Diagram, Sum
from lifelab._rules.digested import Digested

Order = tuple[tuple[int, int], ...]  # (dx, dy)
Neighbourhoods = Mapping[tuple[int, int], NDArray[np.intp]]  # The states at each (dx, dy).

VON_NEUMANN: Order = ((0, -1), (-1, 0), (1, 0), (0, 1), (0, 0))  # As Golly's trees read them.
MOORE: Order = ((-1, -1), (1, -1), (-1, 1), (1, 1), *VON_NEUMANN)
CENTRE_FIRST = MOORE[::-1]  # Most rules ask about their own state first, so this is the smaller.
CENTRE_TWICE = (*CENTRE_FIRST, (0, 0))  # Cells that stay as they are can then share their nodes.

MOST_ENTRIES = 1 << 24  # Nodes times states.
MOST_NODES = 1 << 19  # Enough for any rule of six states.
_MOST_CONVERTED = 1 << 22  # The entries met on the way from a diagram: a second or two.
_LONG = 1 << 11
_LEAF = len(CENTRE_TWICE)  # The level of a state.


@runtime_checkable
class Listed(Protocol):
    """Semantics that are a list of numbers, and can be asked about many neighbourhoods at once."""

    @property
    def size(self) -> int:
        """How many numbers."""

    def next_states(self, cells: Neighbourhoods, /) -> NDArray[Any]: ...


class Tree(Digested):
    """From `node = root`, `node = table[node + state]` for each offset ends at the next state.

    An offset may come more than once.
    """

    root = 0

    def __init__(self, states: int, offsets: Order, table: NDArray[np.int32]) -> None:
        self.states, self.offsets, self.table = states, offsets, table
        self._digest = hashlib.sha256(repr((states, offsets)).encode() + table.data).hexdigest()

    def levels(self) -> list[NDArray[np.int32]]:
        """Return the rows of the table that read each offset: (nodes, states)."""
        rows, levels, start, stop = self.table.reshape(-1, self.states), [], 0, 1
        for _ in self.offsets:
            levels.append(rows[start:stop])
            start, stop = stop, int(levels[-1].max()) // self.states + 1
        return levels

    @property
    def size(self) -> int:
        return len(self.table)

    def next_states(self, cells: Neighbourhoods) -> NDArray[np.int32]:
        """Return the next state of each of some neighbourhoods."""
        nodes = np.array(self.root, np.int32)
        for offset in self.offsets:
            nodes = self.table[nodes + cells[offset]]
        return nodes

    def keeps_empty(self) -> bool:
        """Tell whether a cell amid empty space stays empty."""
        node = self.root
        for _ in self.offsets:
            node = int(self.table[node])
        return node == 0

    def diagrams(self) -> tuple[Diagram, ...]:
        branches: list[Branch] = []
        nodes = np.zeros(len(self.table) // self.states, np.int64)  # The diagram's, for each row.
        stop = len(nodes)
        for (dx, dy), rows in zip(self.offsets[::-1], self.levels()[::-1], strict=True):
            test, start = Sum.cell((dx, dy, 0), self.states), stop - len(rows)
            children = rows if stop == len(nodes) else nodes[rows // self.states]
            changes = np.diff(children, axis=1, prepend=-1) != 0
            firsts, kept = changes.nonzero()[1].tolist(), children[changes].tolist()
            ends = [0, *changes.sum(axis=1).cumsum().tolist()]
            for row, (a, b) in enumerate(pairwise(ends), start):
                nodes[row] = kept[a] if b - a == 1 else self.states + len(branches)
                if b - a > 1:
                    branches.append(Branch(test, tuple(firsts[a + 1 : b]), tuple(kept[a:b])))
            stop = start
        return (Diagram(self.states, tuple(branches), int(nodes[self.root])),)


def require_room(nodes: int, states: int) -> None:
    if nodes > MOST_NODES or nodes * states > MOST_ENTRIES:
        raise too_large()


def too_large() -> TooLargeError:
    return TooLargeError(
        f"the rule is too large: its decision tree, or a step on the way there, would pass "
        f"{MOST_NODES:,} nodes or {MOST_ENTRIES:,} entries (nodes times states)"
    )


def tree_from(order: Order, levels: Sequence[NDArray[np.int32]], root: int) -> Tree:
    """Return the tree below a root, given the distinct rows of children that read each offset.

    It reads the corners only if they matter.
    """
    states, offsets, tables = levels[0].shape[1], list(order), [levels[0][[root]]]
    for rows in levels[1:]:
        children = tables[-1].ravel()
        first = np.full(len(rows), len(children))
        np.minimum.at(first, children, np.arange(len(children)))
        nodes = np.argsort(first)
        tables[-1] = np.argsort(nodes).astype(np.int32)[tables[-1]]
        tables.append(rows[nodes[: np.count_nonzero(first < len(children))]])
    corners = [level for level, offset in enumerate(order) if all(offset)]
    if all((tables[level] == tables[level][:, :1]).all() for level in corners):
        for level in reversed(corners):
            only_child = tables.pop(level)[:, 0]
            del offsets[level]
            if level:
                tables[level - 1] = only_child[tables[level - 1]]
    starts = np.cumsum([len(rows) for rows in tables]).tolist()
    require_room(starts[-1], states)
    linked = [(rows + start) * states for rows, start in zip(tables[:-1], starts, strict=False)]
    return Tree(states, tuple(offsets), np.concatenate([*linked, tables[-1]]).ravel())


def listed_tree(semantics: object, states: int, order: Order) -> Tree | None:
    """Return the tree of a long list from all its neighbourhoods, if those are few enough.

    A list with no structure, such as a random one, has a diagram that is too large to convert.
    """
    if not (isinstance(semantics, Listed) and semantics.size > _LONG and states**9 <= MOST_ENTRIES):
        return None
    shape, levels = (states,) * len(order), list[NDArray[np.int32]]()
    cells = dict(zip(order, np.indices(shape, sparse=True), strict=True))
    nodes = np.broadcast_to(semantics.next_states(cells), shape)
    for _ in order:
        rows = np.ascontiguousarray(nodes, np.int32).reshape(-1, states)
        distinct, nodes = np.unique(rows.view(f"V{4 * states}").ravel(), return_inverse=True)
        levels.insert(0, distinct.view(np.int32).reshape(-1, states))
    return tree_from(order, levels, 0)


class TreeBuilder:
    """A tree under construction. Level k reads order[k], and a node may skip levels.

    Nodes below `states` are those states. Equal nodes are one.
    """

    def __init__(self, states: int, order: Order = MOORE) -> None:
        self.states, self.order = states, order
        self.levels = [_LEAF] * states
        self._children = [(state,) * states for state in range(states)]
        self._nodes: dict[tuple[int, tuple[int, ...]], int] = {}

    def node(self, level: int, children: Sequence[int]) -> int:
        """Return the node that reads this level's cell, and goes to the child for its state."""
        key = level, tuple(children)
        if key[1].count(children[0]) == self.states:
            return children[0]
        if key not in self._nodes:
            self._nodes[key] = len(self.levels)
            self.levels.append(level)
            self._children.append(key[1])
        return self._nodes[key]

    def children(self, node: int, level: int) -> tuple[int, ...]:
        """Return where each state of a level's cell leads, from a node that is no higher."""
        return self._children[node] if self.levels[node] == level else (node,) * self.states

    def tree(self, root: int) -> Tree:
        """Return the tree below a node."""
        levels, nodes = [], [root]
        for level in range(len(self.order)):
            below = [child for node in nodes for child in self.children(node, level)]
            nodes = list(dict.fromkeys(below))
            require_room(len(nodes), self.states)
            if level < len(self.order) - 1:
                places = {node: place for place, node in enumerate(nodes)}
                below = [places[node] for node in below]
            levels.append(np.array(below, np.int32).reshape(-1, self.states))
        return tree_from(self.order, levels, 0)


@lru_cache(maxsize=32)
def decision_tree(diagram: Diagram, order: Order) -> Tree:
    """Return the tree of a diagram of sums within 3 x 3 cells, or raise TooLargeError."""
    converter, nodes = _Converter(TreeBuilder(diagram.states, order)), list(range(diagram.states))
    for test, bounds, children in diagram.branches:
        assert isinstance(test, Sum)
        nodes.append(converter.convert(test, bounds, [nodes[child] for child in children]))
    return converter.builder.tree(nodes[diagram.root])


@dataclass(frozen=True, eq=False)
class _Selector:
    """A tree that tells which of a branch's children a sum picks. Equal ones are one object."""

    picks: tuple[int, ...]  # those that it can come to
    level: int = _LEAF
    below: tuple["_Selector", ...] = ()  # by state


class _Converter:
    """Turns a branch into nodes of a tree: first its test alone, then that with its children."""

    def __init__(self, builder: TreeBuilder) -> None:
        self.builder, self._work = builder, 0
        self._leaf = cache(lambda pick: _Selector((pick,)))
        self._adds, self._selector = cache(self._addends), cache(self._new_selector)
        self._fork, self._node = cache(self._new_fork), cache(self._new_node)

    def convert(self, test: Sum, bounds: tuple[int, ...], children: list[int]) -> int:
        """Return the node for a branch whose children are already nodes of the tree."""
        distinct = list(dict.fromkeys(children))
        selector = self._selector(test, 0, bounds, tuple(map(distinct.index, children)))
        return self._node(selector, tuple(distinct[pick] for pick in selector.picks))

    def _spend(self, nodes: int) -> None:
        self._work += nodes * max(self.builder.states, 16)
        if self._work > _MOST_CONVERTED:
            raise too_large()

    def _addends(self, test: Sum) -> list[tuple[list[int], int, int]]:
        """Return what each level adds by state, and the least and most from that level on."""
        adds = np.zeros((_LEAF + 1, self.builder.states), np.int64)
        for (dx, dy, _), values in test.cells():
            adds[self.builder.order.index((dx, dy))] += values
        ends = (end[::-1].cumsum()[::-1].tolist() for end in (adds.min(axis=1), adds.max(axis=1)))
        return list(zip(adds.tolist(), *ends, strict=True))

    def _new_selector(
        self, test: Sum, level: int, bounds: tuple[int, ...], picks: tuple[int, ...]
    ) -> _Selector:
        """Return the selector that picks by the sum of the cells from `level` on."""
        adds, least, most = self._adds(test)[level]
        first, last = bisect_right(bounds, least), bisect_right(bounds, most)
        if last - first < len(bounds):
            return self._selector(test, level, bounds[first:last], picks[first : last + 1])
        if picks.count(picks[0]) == len(picks):
            return self._leaf(picks[0])
        self._spend(1 + len(set(adds)) * len(bounds) // 64)
        below = {
            added: self._selector(test, level + 1, tuple(bound - added for bound in bounds), picks)
            for added in set(adds)
        }
        return self._fork(level, tuple(below[added] for added in adds))

    def _new_fork(self, level: int, below: tuple[_Selector, ...]) -> _Selector:
        if len(distinct := set(below)) == 1:
            return below[0]
        return _Selector(tuple(sorted({p for each in distinct for p in each.picks})), level, below)

    def _new_node(self, selector: _Selector, children: tuple[int, ...]) -> int:
        """Return the node that is the child which a selector picks, given one for each pick."""
        if children.count(children[0]) == len(children):
            return children[0]
        builder = self.builder
        self._spend(1 + len(children) // 4)
        level = min(selector.level, *(builder.levels[child] for child in children))
        selectors = selector.below if selector.level == level else (selector,) * builder.states
        cases = list(zip(selectors, *(builder.children(c, level) for c in children), strict=True))
        nodes = {}
        for case in dict.fromkeys(cases):
            rest, by_pick = case[0], dict(zip(selector.picks, case[1:], strict=True))
            nodes[case] = self._node(rest, tuple(by_pick[pick] for pick in rest.picks))
        return builder.node(level, [nodes[case] for case in cases])
