"""Rewrite a graph into one that is cheaper in lanes, and that has only operations they can do."""

import math
from functools import reduce

from lifelab._compiler.lanes.widths import deciding
from lifelab._rules.graph import build
from lifelab._rules.graph.bounds import fits_word, is_bounded
from lifelab._rules.graph.nodes import Node, Op, ordered
from lifelab._rules.graph.sums import regrouped
from lifelab._rules.program import Graph

_MOST_FACTORS = 64  # Any higher power of an integer is 0, 1, -1, or too large for a word.
_COMPARISONS = Op.LESS, Op.AT_MOST, Op.EQUAL
_VARYING = Op.READ, Op.POSITION, Op.DRAW, Op.CARRIED, Op.WINDOW


def tuned(graph: Graph, rounds_freely: bool) -> Graph:
    """Return a graph with the same values, up to the rounding of its loose floats."""
    graph = graph.with_roots(regrouped(graph.roots, rounds_freely))
    strict = deciding(graph.roots[:-1])
    new: dict[Node, Node] = {}
    varying: set[Node] = set()
    for old in ordered(graph.roots):
        args = tuple(new[each] for each in old.args)
        node = old if args == old.args else build.made(old.op, args, old.data, old.kind)
        if old.op in _VARYING or not varying.isdisjoint(old.args):
            varying.add(old)
        if node.op is Op.POWER and node.kind is int:
            node = _whole_power(*node.args)
        elif node.op in _COMPARISONS:
            node = _within_a_word(node)
        elif node.kind is float and node.op is old.op and node.args and rounds_freely:
            node = _loosened(node, old not in strict, old.args[-1] not in varying)
        new[old] = node
    return graph.with_roots([new[root] for root in graph.roots])


def _whole_power(base: Node, exponent: Node) -> Node:
    """Return a power as a product of repeated squares."""
    if base.op is Op.CONSTANT and base.data == 2:
        return build.shift_left(1, exponent)
    too_high = build.less(_MOST_FACTORS, exponent)
    exponent = build.select(too_high, build.add(build.and_(exponent, 1), _MOST_FACTORS), exponent)
    factors = [build.as_kind(1, base.kind)]
    for digit in range(int(min(max(exponent.high, 0), _MOST_FACTORS)).bit_length()):
        factors.append(build.select(build.and_(exponent, 1 << digit), base, 1))
        base = build.multiply(base, base)
    return reduce(build.multiply, factors)


def _within_a_word(comparison: Node) -> Node:
    """Settle a comparison with a constant that lies beyond all that a lane can hold."""
    for side, node in enumerate(comparison.args):
        if node.op is Op.CONSTANT and not fits_word(node):
            return build.constant(comparison.op is not Op.EQUAL and (node.data > 0) == bool(side))
    return comparison


def _loosened(node: Node, loose: bool, last_is_steady: bool) -> Node:
    """Return a cheaper operation on floats. Unless `loose`, it is as near as the library's."""
    a, b = node.args[0], node.args[-1]
    number = b.data if b.op is Op.CONSTANT else math.nan
    if node.op is Op.POWER and (number in (0.5, 2) or (loose and number in range(-8, 17))):
        if number == 0.5:
            return build.function("sqrt", a)
        product = _whole_power(a, build.constant(int(abs(number))))
        return product if number >= 0 else build.divide(1, product)
    if node.op is Op.DIVIDE and last_is_steady and (loose or math.frexp(number)[0] == 0.5):
        return build.multiply(a, build.divide(1, b))
    if node.op is Op.MULTIPLY and number == 0 and is_bounded(a):
        return b
    if node.op is Op.ADD and any(each.op is Op.CONSTANT and not each.data for each in node.args):
        return a if number == 0 else b
    return node
