"""Rewrite a graph into one that is cheaper in lanes, and that has only operations they can do."""

import math
from collections import Counter
from dataclasses import replace
from functools import lru_cache, reduce

import numpy as np

from lifelab._compiler.lanes.copying import NARROW_STATES
from lifelab._compiler.lanes.widths import deciding, varying
from lifelab._rules.graph import build
from lifelab._rules.graph.bounds import fits_word, is_bounded
from lifelab._rules.graph.nodes import DRAW_BITS, Node, Op, ordered
from lifelab._rules.graph.sums import regrouped
from lifelab._rules.layout import Field, Layout
from lifelab._rules.program import Graph

_MOST_FACTORS = 64  # Any higher power of an integer is 0, 1, -1, or too large for a word.
_COMPARISONS = Op.LESS, Op.AT_MOST, Op.EQUAL
_DRAWS = 1 << DRAW_BITS


def tuned(graph: Graph, rounds_freely: bool) -> Graph:
    """Return a graph with the same values, up to the rounding of its loose floats."""
    graph = graph.with_roots(regrouped(graph.roots, rounds_freely))
    nodes = list(ordered(graph.roots))
    strict, changing = deciding(graph.roots[:-1]), varying(nodes)
    uses = Counter(each for node in nodes if node.op in _COMPARISONS for each in node.args)
    new: dict[Node, Node] = {}
    for old in nodes:
        args = tuple(new[each] for each in old.args)
        node = old if args == old.args else build.made(old.op, args, old.data, old.kind)
        if node.op is Op.POWER and node.kind is int:
            node = _whole_power(*node.args)
        elif node.op is old.op and node.op in _COMPARISONS:
            node = _in_whole_draws(
                _within_a_word(node), [each not in changing or uses[each] > 1 for each in old.args]
            )
        elif node.op is old.op and node.kind is float and node.args:
            node = _cheaper(
                node,
                rounds_freely,
                rounds_freely and old not in strict,
                old.args[-1] not in changing,
            )
        new[old] = node
    return graph.with_roots([new[root] for root in graph.roots])


def in_bytes(layout: Layout) -> Layout:
    """Return a layout with a byte for each wider integer."""
    byte = np.dtype(np.uint8)
    fields = (
        Field(each.name, byte, NARROW_STATES)
        if each.kind is int and each.dtype.itemsize > 1
        else each
        for each in layout.fields
    )
    return replace(layout, fields=tuple(fields))


@lru_cache(maxsize=64)
def narrowed(graph: Graph, layout: Layout) -> Graph:
    """Return a tuned sweep for cells that are held `in_bytes`. It faults if a result won't fit."""
    small = in_bytes(layout)

    def in_small(node: Node) -> Node:
        if node.op is Op.WINDOW:
            return build.made(node.op, build.rewritten(node.args, in_small), node.data, node.kind)
        return build.read(small, node.data.number, node.data.offset) if node.op is Op.READ else node

    graph = graph.with_roots(build.rewritten(graph.roots, in_small))
    pairs = zip(graph.results[0], layout.fields, small.fields, strict=True)
    results = [result for result, field, narrow in pairs if field != narrow]
    outside = (
        build.or_(build.less(each, 0), build.at_most(NARROW_STATES, each)) for each in results
    )
    return Graph(graph.results, build.any_of([graph.fault, *outside]))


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


def _in_whole_draws(comparison: Node, shared: list[bool]) -> Node:
    """Compare a draw itself, and not its share of 2^32, with a limit that is `shared`."""
    draws = [_draw_in(each) for each in comparison.args]
    if comparison.op not in (Op.LESS, Op.AT_MOST) or draws.count(None) != 1:
        return comparison
    flipped = draws[0] is None
    draw, limit = draws[flipped], comparison.args[not flipped]
    if draw is None or not shared[not flipped]:
        return comparison
    # The draws below `count` are those that are less than the limit, or at most it.
    scaled, strictly = build.multiply(limit, _DRAWS), (comparison.op is Op.LESS) != flipped
    count = (
        build.function("ceil", scaled)
        if strictly
        else build.add(build.function("floor", scaled), 1)
    )
    half = _DRAWS // 2  # Processors convert fastest to signed integers.
    signed = build.minimum(half - 1, build.maximum(-half, build.subtract(count, half + 1)))
    last = build.add(build.as_int(signed), half)
    some = (build.less if strictly else build.at_most)(0, limit)
    below = build.and_(some, build.at_most(draw, last))
    return build.and_(build.equal(limit, limit), build.not_(below)) if flipped else below


def _draw_in(share: Node) -> Node | None:
    """Return the draw of which a node is `random()`, if it is."""
    if share.op is Op.MULTIPLY and share.args[1] is build.constant(1 / _DRAWS):
        whole = share.args[0]
        return whole.args[0] if whole.op is Op.AS_FLOAT and whole.args[0].op is Op.DRAW else None
    return None


def _cheaper(node: Node, nearly: bool, loose: bool, last_is_steady: bool) -> Node:
    """Return a cheaper operation on floats: exact, or `nearly` the library's, or even `loose`."""
    a, b = node.args[0], node.args[-1]
    number = b.data if b.op is Op.CONSTANT else math.nan
    if node.op is Op.DIVIDE and last_is_steady and (loose or math.frexp(number)[0] == 0.5):
        return build.multiply(a, build.divide(1, b))
    if not nearly:
        return node
    if node.op is Op.POWER and number == 0.5:
        return build.function("sqrt", a)
    if node.op is Op.POWER and (number == 2 or (loose and number in range(-8, 17))):
        product = _whole_power(a, build.constant(int(abs(number))))
        return product if number >= 0 else build.divide(1, product)
    if node.op is Op.MULTIPLY and number == 0 and is_bounded(a):
        return b
    if node.op is Op.ADD and any(each.op is Op.CONSTANT and not each.data for each in node.args):
        return a if number == 0 else b
    return node
