"""Golly's macrocell format: a quadtree, one node a line, children first and the root last.

Two-state files start from 8x8 leaves drawn with '.', '*' and '$', others from 2x2 nodes of states.
The root, of level k, has its top left at (-2^(k-1), 1 - 2^(k-1)): one row lower than centred.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Box, Quadtree, pack, tree_of
from lifelab._cells.bitmap import unpack
from lifelab._cells.nodes import LEAF_LEVEL, Integers, distinct
from lifelab._errors import quoted
from lifelab._formats.document import Document, credit_lines
from lifelab._formats.limits import DEEPEST_TREE
from lifelab._formats.rules import saved
from lifelab._formats.source import Source
from lifelab._rules import automaton_of
from lifelab._rules.rule import no_such_state

_SIGNATURE = "[M2] (lifelab)"  # Then the number of nodes, without which a cut may not show.
_BATCH = 1 << 14  # Lines written at a time.
_LONGEST_NODE = 200  # Characters. Converting a number takes time that grows as its length squared.


class _Nodes:
    """The nodes read so far, by their number in the file. Number 0 is empty at every level.

    Up to the level of a leaf, a node's value is its cells: byte 8 * row + column is a state.
    From there up, it is the node's index within its level.
    """

    def __init__(self) -> None:
        self.levels = [0]
        self.used = {0}  # The numbers of those that are children.
        self.values = [0]
        self.leaves = bytearray(64)
        self.children: defaultdict[int, array[int]] = defaultdict(lambda: array("i", [0] * 4))

    def add_cells(self, level: int, cells: int) -> None:
        """Add a node no larger than a leaf."""
        self.levels.append(level)
        self.values.append(cells if level < LEAF_LEVEL else len(self.leaves) // 64)
        if level == LEAF_LEVEL:
            self.leaves += cells.to_bytes(64, "little")

    def add_parent(self, level: int, quadrants: list[int]) -> None:
        """Add a node from the values of its children, or at level 1 from its four states."""
        if level <= LEAF_LEVEL:
            nw, ne, sw, se = quadrants
            east = 8 << (level - 1)
            self.add_cells(level, nw | ne << east | sw << 8 * east | se << 9 * east)
        else:
            self.levels.append(level)
            self.values.append(len(self.children[level]) // 4)
            self.children[level].extend(quadrants)

    def tree(self, planes: int) -> Quadtree:
        """Return the last node, in its place."""
        level = self.levels[-1]
        if level < LEAF_LEVEL:
            self.add_cells(LEAF_LEVEL, self.values[-1])
        states = np.frombuffer(self.leaves, np.uint8)
        leaves = np.ascontiguousarray(pack(states, planes).view(np.uint64).T)
        levels = [np.array(self.children[k], np.int32).reshape(-1, 4) for k in range(4, level + 1)]
        half = (1 << level) // 2
        return Quadtree.interned(leaves, levels, -half, 1 - half)


def read(source: Source, start: int) -> Document:
    """Read a file whose [M2] line stands at `start`."""
    source.add_titles(start)
    nodes, last = _Nodes(), start
    for place, line in source.lines(start):
        if line[0] in ".*$":
            nodes.add_cells(LEAF_LEVEL, _read_leaf(source, place, line))
            last = place
        elif line[0] != "#" and place > start:
            _read_parent(source, place, line, nodes)
            last = place
        elif re.match(r"#[Rr](?![a-z]{2})", line):
            if len(nodes.levels) > 1:
                raise source.error(place, "the rule must stand above the nodes")
            source.set_rule(place, line[2:].strip())
        elif re.match(r"#[Gg](\s|[0-9]|$)", line):
            source.set_generation(place, line[2:].strip())
        elif line.startswith("#FRAME"):
            raise source.error(place, "Golly's timelines are not supported; save one frame")
        elif place > start:
            source.add_remark(line)
    _check_whole(source, start, last, nodes)
    return source.document(nodes.tree(automaton_of(source.rule).planes))


def _check_whole(source: Source, start: int, last: int, nodes: _Nodes) -> None:
    """Refuse a file that has plainly lost its end, and warn of one that may have."""
    *below, root = nodes.levels
    if root <= max(below, default=-1):
        raise source.error(last, "the last node is not the largest; is the file cut short?")
    if len(nodes.used) < len(below):
        raise source.error(last, "the last node leaves others unused; is the file cut short?")
    stated = re.compile(re.escape(_SIGNATURE) + " nodes=([0-9]{1,18})").match(source.text, start)
    if stated and len(below) < int(stated[1]):
        cause = f"the file stops after {len(below):,} of its {int(stated[1]):,} nodes"
        raise source.error(last, f"{cause}; is it cut short?")
    if not below:
        end, rest = len(source.text.rstrip()), source.text[start:]
        if "#" in rest and not rest.rstrip(" \t").endswith("\n"):
            raise source.error(
                end, "the file ends within a line, before any node; is it cut short?"
            )
        if "#C" in rest and not rest.startswith(_SIGNATURE):
            source.warn(end, "there are comments but no nodes; is the file cut short?")


@cache
def _row_states() -> dict[str, bytes]:
    """Return the eight states of every text that a row of a leaf can be."""
    rows = {"": b""}
    for _ in range(8):
        rows |= {
            text + mark: states + state
            for text, states in rows.items()
            for mark, state in ((".", b"\0"), ("*", b"\1"))
        }
    return {text: states.ljust(8, b"\0") for text, states in rows.items()}


def _read_leaf(source: Source, place: int, line: str) -> int:
    try:
        cells = int.from_bytes(b"".join(map(_row_states().__getitem__, line.split("$"))), "little")
        if cells.bit_length() <= 8 * 64:
            return cells
    except KeyError:
        pass
    raise source.error(place, f"a leaf is 8 rows of up to 8 '.' and '*', not {quoted(line)}")


def _read_parent(source: Source, place: int, line: str, nodes: _Nodes) -> None:
    try:
        level, *numbers = map(int, line.split() if len(line) < _LONGEST_NODE else [])
    except ValueError:
        level, numbers = 0, []
    if len(numbers) != 4 or level < 1 or min(numbers) < 0:
        raise source.error(place, f"a node is a level and four children, not {quoted(line)}")
    if level > DEEPEST_TREE:
        raise source.error(place, f"the tree is more than {DEEPEST_TREE:,} levels deep")
    if level == 1:
        if max(numbers) >= source.rule.states:
            raise source.error(place, no_such_state(source.rule, max(numbers)))
        nodes.add_parent(level, numbers)
        return
    for number in numbers:
        if number >= len(nodes.levels):
            raise source.error(place, f"node {number} is not defined above this line")
        if number and nodes.levels[number] != level - 1:
            found = nodes.levels[number]
            raise source.error(place, f"node {number} is of level {found}, not {level - 1}")
    nodes.used.update(numbers)
    nodes.add_parent(level, [nodes.values[number] for number in numbers])


def write(document: Document) -> Iterator[bytes]:
    """Yield the file, a level at a time."""
    rule, (leaves, first, levels) = saved(document.rule), _lines_of(document)
    count = len(leaves) + sum(len(nodes) - 1 for nodes in levels)
    yield f"{_SIGNATURE} nodes={count}\n#R {rule.text}\n".encode()
    if document.generation:
        yield f"#G {document.generation}\n".encode()
    yield credit_lines(document, "#N", "#O", "#C") + rule.table_lines("#@")
    yield from _leaf_lines(leaves)
    before, below = 0, len(leaves)  # The lines above those of the level below, and those.
    for level, nodes in enumerate(levels, start=first):
        for top in range(1, len(nodes), _BATCH):
            batch = nodes[top : top + _BATCH].astype(np.int64)
            numbers = batch + before * (batch > 0)
            yield (b"%d" % level + b" %d %d %d %d\n") * len(batch) % tuple(numbers.ravel().tolist())
        before, below = before + below, len(nodes) - 1


def _lines_of(document: Document) -> tuple[NDArray[np.uint64], int, list[Integers]]:
    """Return the leaves to be drawn, the lowest level of other nodes, and each level's nodes."""
    no_leaves = np.zeros(0, np.uint64)
    if (box := document.cells.bounding_box) is None:
        return no_leaves, 1, []
    level = _root_level(box)
    half = 1 << (level - 1)
    tree = tree_of(document.cells).framed(-half, 1 - half, level)
    if document.rule.states == 2:
        return tree.leaves[1:, 0], LEAF_LEVEL + 1, list(tree.levels)
    return no_leaves, 1, [*_levels_in_leaves(tree), *tree.levels]


def _root_level(box: Box) -> int:
    """Return the level of the smallest root, placed as Golly places it, that holds the box."""
    reach = max(-box.x, box.right, 1 - box.y, box.bottom - 1, 8)
    return (reach - 1).bit_length() + 1


def _leaf_lines(leaves: NDArray[np.uint64]) -> Iterator[bytes]:
    marks = bytes.maketrans(b"01", b".*")
    texts = [f"{row:08b}"[::-1].encode().translate(marks).rstrip(b".") + b"$" for row in range(256)]
    table = np.array([*texts, b"\n"])
    for top in range(0, len(leaves), _BATCH):
        rows = np.ascontiguousarray(leaves[top : top + _BATCH]).view(np.uint8).reshape(-1, 8)
        lines = table[np.pad(rows.astype(np.int16), [(0, 0), (0, 1)], constant_values=256)]
        yield re.sub(rb"\$\$+\n", b"$\n", lines.tobytes().translate(None, b"\0"))


def _levels_in_leaves(tree: Quadtree) -> list[Integers]:
    """Return the nodes of levels 1 to 3, each with its empty node first. Level 3 is the leaves."""
    grid: Integers = unpack(np.ascontiguousarray(tree.leaves.T).view(np.uint8))
    levels = []
    for half in 4, 2:
        quadrants = grid.reshape(-1, 2, half, 2).transpose(0, 2, 1, 3).reshape(-1, 4)
        kept, grid = distinct(quadrants)
        levels.append(quadrants[kept])
    return [*levels, grid.reshape(-1, 4)]
