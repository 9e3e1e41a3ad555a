"""Find the windows in chains of additions, and write windows out as chains again.

A window computes its term once for each cell, and not once for each neighbour of each cell. That
pays when there are many neighbours or the term is long.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import Any

from lifelab._rules.graph import build
from lifelab._rules.graph.bounds import fits_word
from lifelab._rules.graph.nodes import Node, Offset, Op, ordered

_WORTH_A_WINDOW = 64  # Operations, in all the copies of a term.
_LEAST_TAPS = 8
_NOT_OF_ONE_CELL = (Op.POSITION, Op.DRAW, Op.WINDOW, Op.CARRIED)


def pays(window: Node) -> bool:
    """Tell whether a window is better than its sum written out, and is sure not to overflow."""
    taps, nodes = len(window.data.weights.items), list(ordered([window]))
    size = sum(node.op is not Op.CONSTANT for node in nodes)
    return taps >= _LEAST_TAPS and taps * size > _WORTH_A_WINDOW and all(map(fits_word, nodes))


def written_out(window: Node) -> Node:
    """Return a window as a chain of additions."""
    offsets, weights = (each.items.tolist() for each in window.data)
    terms = (build.shifted(window.args, tuple(offset))[0] for offset in offsets)
    return weighted_sum(list(zip(terms, weights, strict=True)), window.kind)


def weighted_sum(terms: Sequence[tuple[Node, Any]], kind: type) -> Node:
    """Return the sum of some (node, weight), with one multiplication for each weight."""
    by_weight = defaultdict(list)
    for node, weight in terms:
        by_weight[weight].append(node)
    parts = [build.multiply(reduce(build.add, by_weight[w]), w) for w in by_weight if w]
    return reduce(build.add, parts) if parts else build.as_kind(0, kind)


def regrouped(roots: Sequence[Node], floats_too: bool) -> list[Node]:
    """Return some nodes with just those windows that pay. For floats, that changes the rounding."""
    nodes = list(ordered(roots, build.outside_windows))
    uses = Counter([*roots, *(each for node in nodes for each in node.args)])
    cells: dict[Node, frozenset[Offset | None]] = {}
    for node in nodes:
        own = [node.data.offset] if node.op is Op.READ else [None] * (node.op in _NOT_OF_ONE_CELL)
        read = frozenset(own).union(*(cells[each] for each in build.outside_windows(node)))
        cells[node] = read if len(read) < 2 else frozenset([None])

    better: dict[Node, Node] = {}
    inner: set[Node] = set()
    for node in reversed(nodes):
        if node.op is Op.WINDOW and not pays(node):
            better[node] = written_out(node)
        elif node.op is Op.ADD and node not in inner and (floats_too or node.kind is int):
            found = _with_windows(_terms(node, uses, inner), cells, node.kind)
            better[node] = node if found is None else found

    def inputs(node: Node) -> Sequence[Node]:
        return build.outside_windows(node) if better.get(node, node) is node else [better[node]]

    new: dict[Node, Node] = {}
    for node in ordered(roots, inputs):
        args = tuple(new[each] for each in inputs(node))
        if better.get(node, node) is not node:
            new[node] = args[0]
        elif args == node.args or not args:
            new[node] = node
        else:
            new[node] = build.made(node.op, args, node.data, node.kind)
    return [new[root] for root in roots]


def _terms(head: Node, uses: Counter[Node], inner: set[Node]) -> list[tuple[Node, Any]]:
    """Take a chain apart into (node, weight), and note in `inner` the links that it had."""
    terms, waiting = [], [(head, 1)]
    while waiting:
        node, weight = waiting.pop()
        if node.op is Op.ADD and (node is head or uses[node] == 1):
            inner.add(node)
            waiting += [(each, weight) for each in reversed(node.args)]
        elif node.op is Op.MULTIPLY and node.args[1].op is Op.CONSTANT:
            terms.append((node.args[0], weight * node.args[1].data))
        else:
            terms.append((node, weight))
    return terms


def _with_windows(
    terms: list[tuple[Node, Any]], cells: dict[Node, frozenset[Offset | None]], kind: type
) -> Node | None:
    """Return a sum with its like terms gathered into windows, or None if none would pay."""
    if len(terms) < _LEAST_TAPS:
        return None
    alike, others = defaultdict(list), []
    for node, weight in terms:
        (offset,) = cells[node] or [None]
        if offset is None or not abs(weight) < 1 << 62:
            others.append((node, weight))
        else:
            (term,) = build.shifted([node], (-offset[0], -offset[1], -offset[2]))
            alike[term].append((offset, weight, node))
    windows = []
    for term, taps in alike.items():
        offsets, weights, nodes = zip(*taps, strict=True)
        window = build.window(term, offsets, weights)
        if window.op is Op.WINDOW and pays(window):
            windows.append((window, 1))
        else:
            others += zip(nodes, weights, strict=True)
    return weighted_sum(windows + others, kind) if windows else None
