"""@TREE: three sizes, then a line for each node, with its depth and a child for each state."""

import re
from collections.abc import Iterator

from lifelab._errors import quoted
from lifelab._rules.automaton import Semantics
from lifelab._rules.notation import MOST_STATES
from lifelab._rules.rule_files.sections import Line, Section
from lifelab._rules.tree import MOORE, MOST_NODES, VON_NEUMANN, Tree, TreeBuilder, require_room

_SIZES = {"num_states": (2, MOST_STATES), "num_neighbors": (4, 8), "num_nodes": (1, 10**9 - 1)}


def read_tree(section: Section) -> tuple[Semantics, int, list[str]]:
    """Return the tree, the number of states, and each line as Golly would spell it."""
    lines = section.lines(MOST_NODES + len(_SIZES))
    states, neighbours, count = sizes = _sizes(section.heading, lines)
    spellings = list(_size_lines(*sizes))
    builder, line = TreeBuilder(states), section.heading
    require_room(count, states)
    # The builder's nodes of each depth, by their numbers in the file. Depth 0 is the states.
    at_depth = [{state: state for state in range(states)}, *({} for _ in range(neighbours + 1))]
    number, depth = -1, 0
    for number, line in enumerate(lines):
        if number == count:
            raise line.error(f"num_nodes is {count}, but there are more nodes")
        first, *children = line.text.split()
        if len(children) != states or not re.fullmatch(r"(?:[0-9]{1,9}\b\s*+)++", line.text):
            raise line.error(f"a node is its depth and {states} numbers, not {quoted(line.text)}")
        depth = line.whole(first, "a node's depth", 1, neighbours + 1)
        try:
            below = [at_depth[depth - 1][int(child)] for child in children]
        except KeyError as error:
            kind = f"earlier node of depth {depth - 1}" if depth > 1 else "state"
            raise line.error(f"there is no {kind} with the number {error.args[0]}") from None
        at_depth[depth][number] = builder.node(len(MOORE) - depth, below)
        spellings.append(" ".join([first, *children]))
    if number + 1 != count:
        raise line.error(f"num_nodes is {count}, but there are {number + 1} nodes")
    if depth != neighbours + 1:
        raise line.error(f"the last node is the root, so its depth must be {neighbours + 1}")
    return builder.tree(at_depth[depth][number]), states, spellings


def _sizes(heading: Line, lines: Iterator[Line]) -> tuple[int, ...]:
    """Take the lines that give the numbers of states, neighbours and nodes."""
    sizes: dict[str, int] = {}
    while missing := [key for key in _SIZES if key not in sizes]:
        line = next(lines, heading)
        key, _, value = "".join(line.text.lower().split()).replace("bour", "bor").partition("=")
        if key not in missing:
            raise line.error(f"a tree needs a line {missing[0]}=... before its nodes")
        if key == "num_neighbors" and value not in ("4", "8"):
            raise line.error(f"{key} must be 4 or 8, not {quoted(value)}")
        sizes[key] = line.whole(value, key, *_SIZES[key])
    return tuple(sizes[key] for key in _SIZES)


def _size_lines(*sizes: int) -> Iterator[str]:
    return (f"{key}={size}" for key, size in zip(_SIZES, sizes, strict=True))


def tree_lines(tree: Tree) -> Iterator[str]:
    """Yield the section for a tree that reads its cells in Golly's order."""
    assert tree.offsets in (MOORE, VON_NEUMANN)
    count = len(tree.table) // tree.states
    yield "@TREE"
    yield from _size_lines(tree.states, len(tree.offsets) - 1, count)
    for depth, rows in enumerate(tree.levels()[::-1], 1):
        children = rows if depth == 1 else count - 1 - rows // tree.states
        yield from (" ".join(map(str, [depth, *row])) for row in children[::-1].tolist())
