"""Work out nodes for every value of the few small integers that they depend on."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from lifelab._rules.graph import build
from lifelab._rules.graph.bounds import WORD
from lifelab._rules.graph.nodes import Node, Op, ordered
from lifelab._rules.graph.values import applied, is_arithmetic
from lifelab._rules.symbolic.values import looked_up

MOST_CASES = 1 << 13


def span(node: Node) -> Any:
    """Return how many values a node may take."""
    return math.inf if node.kind is float else node.high - node.low + 1


def values_of(node: Node) -> list[Any]:
    return [node.kind(value) for value in range(int(node.low), int(node.high) + 1)]


def _cut(nodes: Iterable[Node], stops: Callable[[Node], bool]) -> list[Node]:
    """Return the first nodes on each way down at which `stops` holds, or the way ends."""

    def inputs(node: Node) -> Sequence[Node]:
        return node.args if is_arithmetic(node.op) and not stops(node) else ()

    return [n for n in ordered(nodes, inputs) if n.op is not Op.CONSTANT and not inputs(n)]


def nearest_small(nodes: Iterable[Node]) -> list[Node]:
    """Return the nearest small integers that settle some nodes, with any leaf that is not small."""
    return _cut(nodes, lambda node: span(node) <= MOST_CASES)


def base_of(node: Node) -> Node:
    """Return the farthest small integer that alone settles a node, or else the node."""
    base = node
    while is_arithmetic(node.op):
        varying = {each for each in node.args if each.op is not Op.CONSTANT}
        if len(varying) != 1:
            break
        (node,) = varying
        base = node if span(node) <= 1024 else base
    return base


def fewest_cases(nodes: Sequence[Node]) -> list[Node]:
    """Return some nodes that settle these, and have few values between them."""
    near = nearest_small(nodes)
    choices = near, list(dict.fromkeys(map(base_of, near))), _cut(nodes, lambda _: False)
    return min(choices, key=cases_of)


def cases_of(bases: Iterable[Node]) -> Any:
    return math.prod(min(span(each), MOST_CASES + 1) for each in bases)


def tabulate(nodes: Iterable[Node], bases: Sequence[Node]) -> tuple[Node, dict[Node, list[Any]]]:
    """Return the number of a cell's case, and each node's value in every case."""
    count, stride, index = cases_of(bases), 1, build.constant(0)
    columns: dict[Node, list[Any]] = {}
    for base in bases:
        column = [value for value in values_of(base) for _ in range(stride)]
        columns[base] = column * (count // len(column))
        index = build.add(index, build.multiply(build.subtract(base, int(base.low)), stride))
        stride = len(column)
    for node in ordered(nodes, lambda node: () if node in columns else node.args):
        if node.op is Op.CONSTANT:
            columns[node] = [node.data] * count
        elif node not in columns:
            rows = zip(*(columns[each] for each in node.args), strict=True)
            columns[node] = [applied(node.op, node.data, node.kind, row) for row in rows]
    return index, columns


def is_huge(node: Node) -> bool:
    """Tell whether a node may be an integer that no machine word holds."""
    return node.kind is int and not WORD[0] <= node.low <= node.high <= WORD[1]


def without_huge(node: Node) -> Node:
    """Return a small function of a huge integer, such as a digit of a rule's number, as a table."""
    if is_huge(node) or not is_arithmetic(node.op) or not any(map(is_huge, node.args)):
        return node
    bases = _cut(node.args, lambda each: span(each) <= MOST_CASES)
    if cases_of(bases) > MOST_CASES:
        return node
    index, columns = tabulate([node], bases)
    return looked_up(columns[node], index)
