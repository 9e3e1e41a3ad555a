"""Make one tree of many that each match a little, so that the first that matches wins.

Laying one tree over another fills its unmatched leaves from the one below. Neighbouring trees are
laid over each other in rounds, all at once, until one is left. That tree must remember every
transition that may still match, so it can grow exponentially. Then the transitions are merged in
groups, and the groups are chained: a cell that one leaves unmatched is read again by the next.
A table that is too large even so is left to `masks`.

Invariant: level k reads one cell, its equal nodes are one, and its node 0 matches nothing.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import TooLargeError
from lifelab._rules.tree import CENTRE_FIRST, Order, Tree, too_large, tree_from

Nodes = NDArray[np.int32]

MOST_AT_ONCE = 1 << 22  # The entries of one level in one round, which bound the memory.
_MOST_WORK = 40_000_000  # Entries worked on: a second or two.
_GROUP_WORK = 1 << 20  # For one group, besides a share for each of its trees.
_NODE_WORK = 16  # What a node costs, besides its entries.
_MOST_GROUPS = 32
_MOST_CHAINED = 1 << 22  # Entries. Past that, a chain takes too long to make and to compile.


class Levels:
    """The nodes of some trees that read the same cells. Below the last, leaf n + 1 is state n."""

    def __init__(self, states: int, offsets: Order) -> None:
        self._states, self._offsets = states, offsets
        self._nodes = [{bytes(4 * states): 0} for _ in offsets]  # By their rows of children.
        self.work = self._most_work = 0  # Of the latest merging.

    def node(self, level: int, children: bytes) -> int:
        return self._nodes[level].setdefault(children, len(self._nodes[level]))

    def merged(self, trees: list[int], most_work: int = _MOST_WORK) -> int:
        """Return the tree in which the first of some trees that matches wins."""
        roots, self.work, self._most_work = np.array(trees, np.int32), 0, most_work
        while len(roots) > 1:
            roots = self._laid(*np.pad(roots, (0, len(roots) % 2)).reshape(-1, 2).T)
        return int(roots[0])

    def tree(self, root: int, order: Order) -> Tree:
        """Return a tree that reads some cells. A second look at the centre serves the unmatched."""
        rows, states = dict(zip(self._offsets, self.rows(), strict=True)), self._states
        leaves = np.array([range(states), *([state] * states for state in range(states))], np.int32)
        levels = [leaves]  # As nodes that read the centre: unmatched gives its state back.
        for offset in reversed(CENTRE_FIRST):
            unread = np.arange(len(levels[0]), dtype=np.int32)[:, None]
            levels.insert(0, rows.get(offset, np.broadcast_to(unread, (len(unread), states))))
        if order == CENTRE_FIRST:  # Nothing is unmatched, so each leaf is just its state.
            levels[-2:] = [levels[-2] - 1]
        return tree_from(order, levels, root)

    def chained(self, trees: list[int]) -> Tree:
        """Return a tree that reads the cells once for each group, and then the centre.

        Node s of each level has settled on state s, and a group's own nodes follow those.
        """
        states, levels = self._states, list[Nodes]()
        settled = np.arange(states, dtype=np.int32).repeat(states).reshape(states, states)
        for count, rows in enumerate(self._groups(trees), 1):
            root = states + 1  # Of the next group, and of the last look at the centre.
            ends = np.where(rows[-1] == 0, root, rows[-1] - 1)
            levels += [np.vstack([settled, each + states]) for each in rows[:-1]]
            levels.append(np.vstack([settled, ends]))
            if count > _MOST_GROUPS or sum(each.size for each in levels) > _MOST_CHAINED:
                raise too_large()
        stays = np.tile(np.arange(states, dtype=np.int32), (2, 1))
        order = (*self._offsets * (len(levels) // len(self._offsets)), (0, 0))
        return tree_from(order, [*levels, np.vstack([settled, stays])], states + 1)

    def _groups(self, trees: list[int]) -> Iterator[list[Nodes]]:
        """Yield the rows of merged runs of trees, each with node 1 as its root."""
        share, spent = 4 * len(self._offsets) * (self._states + _NODE_WORK), 0
        waiting = _halves([tree for tree in dict.fromkeys(trees) if tree])
        while waiting:
            run = waiting.pop()
            part, roots = self.part_for(run)
            try:
                root = part.merged(roots, min(_GROUP_WORK + share * len(run), _MOST_WORK - spent))
            except TooLargeError:
                waiting += _halves(run)
            else:
                yield part.part_for([root])[0].rows()
            if (spent := spent + part.work) > _MOST_WORK:
                raise too_large()

    def part_for(self, trees: list[int]) -> tuple["Levels", list[int]]:
        """Return a copy of the nodes that some trees need, and those trees' numbers in it."""
        part, below = Levels(self._states, self._offsets), np.array(trees)
        kept = np.union1d(below, [0])
        roots = kept.searchsorted(below).tolist()
        for level, rows in enumerate(self.rows()):
            below = rows[kept]
            if level < len(self._offsets) - 1:
                kept, places = np.unique(below, return_inverse=True)
                below = places.astype(np.int32).reshape(below.shape)
            part.numbers(level, below)
        return part, roots

    def rows(self) -> list[Nodes]:
        """Return each level's children: (nodes, states)."""
        joined = (np.frombuffer(b"".join(nodes), np.int32) for nodes in self._nodes)
        return [rows.reshape(-1, self._states) for rows in joined]

    def numbers(self, level: int, rows: Nodes) -> list[int]:
        """Return the node that has each row of children."""
        nodes, texts = self._nodes[level], rows.view(f"V{4 * self._states}").ravel()
        return [nodes.setdefault(row, len(nodes)) for row in texts.tolist()]

    def _laid(self, uppers: Nodes, lowers: Nodes) -> Nodes:
        """Return the trees that are each upper one where that matches, and elsewhere the lower."""
        rows = self.rows()
        gaps = [np.arange(self._states + 1) == 0]  # Whether each node leaves anything unmatched.
        for children in reversed(rows):
            gaps.insert(0, gaps[0][children].any(axis=1))

        def lay(level: int, upper: Nodes, lower: Nodes) -> Nodes:
            laid = np.where(upper == 0, lower, upper)
            mixed = gaps[level][upper] & (upper != 0) & (lower != 0) & (upper != lower)
            if mixed.any():
                keys = upper[mixed].astype(np.int64) << 32 | lower[mixed]
                pairs, places = np.unique(keys, return_inverse=True)
                self.work += len(pairs) * (self._states + _NODE_WORK)
                if self.work > self._most_work or len(pairs) * self._states > MOST_AT_ONCE:
                    raise too_large()
                below = lay(level + 1, rows[level][pairs >> 32], rows[level][pairs & 0xFFFFFFFF])
                laid[mixed] = np.array(self.numbers(level, below))[places]
            return laid

        return lay(0, uppers, lowers)


def _halves(trees: list[int]) -> list[list[int]]:
    """Return the halves of a run, with the first on top as in a stack."""
    return [half for half in (trees[len(trees) // 2 :], trees[: len(trees) // 2]) if half]
