"""Rewrite a sweep's graph so that each of a cell's first few draws is one node.

Which draw a cell takes next often depends on how its earlier ones fell. Asking each time whether
any lane needs one more would wait for the generator, and then be mispredicted. So the most draws
that a cell could take is worked out from the cells alone, and a DRAW becomes a choice among those.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import reduce

from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Node, Op, ordered

_FEW = 16  # Choosing among more takes longer than fetching each when it is wanted.
_RISING = Op.AND, Op.OR, Op.AS_INT, Op.ADD, Op.MIN, Op.MAX  # With each argument; AND, OR on truths.


def with_fixed_draws(roots: Sequence[Node]) -> list[Node]:
    """Return nodes with the same values, whose early draws outside loops have constant indices."""
    nodes = list(ordered(roots))
    limits, counts = _limits(nodes), defaultdict[tuple[Node, ...], list[Node]](list)
    for node in filter(_is_early, nodes):
        index, wanted = (limits(each)[1] for each in node.args[:2])
        last = build.minimum(index, node.args[0].high)
        counts[node.args[2:]].append(build.select(wanted, build.add(last, 1), 0))
    most = {place: reduce(build.maximum, each) for place, each in counts.items()}
    uses = Counter(node.args[1] for node in nodes if node.op is Op.AT_MOST)
    choices: dict[Node, tuple[Node, list[Node]]] = {}

    def changed(node: Node) -> Node:
        if _is_early(node) and (place := node.args[2:]) in most:
            index, wanted = node.args[0], most[place]
            options = [
                build.made(Op.DRAW, (build.constant(n), build.less(n, wanted), *place), None, int)
                for n in range(max(index.low, 0), index.high + 1)
            ]
            choices[choice := _chosen(index, options)] = index, options
            return choice
        if node.op is Op.AT_MOST and node.args[0] in choices and uses[node.args[1]] > 1:
            # Many draws meet one limit. Each is compared with it once, and gives a bit.
            (index, options), limit = choices[node.args[0]], node.args[1]
            pairs = enumerate(options, index.high + 1 - len(options))
            bits = (build.select(build.at_most(each, limit), 1 << n, 0) for n, each in pairs)
            return build.truth(build.and_(reduce(build.or_, bits), build.shift_left(1, index)))
        return node

    return build.rewritten(roots, changed)


def _is_early(node: Node) -> bool:
    return node.op is Op.DRAW and not node.loops and 0 <= node.args[0].high < _FEW


def _chosen(index: Node, options: Sequence[Node]) -> Node:
    """Return the option for an index, whose highest value has the last."""
    choice = options[-1]
    for back, option in enumerate(options[-2::-1], 1):
        choice = build.select(build.at_most(index, index.high - back), option, choice)
    return choice


def _limits(nodes: Sequence[Node]) -> Callable[[Node], tuple[Node, Node]]:
    """Return a function for the least and most of a truth or integer, however the draws fall."""
    chancy: dict[Node, tuple[Node, Node]] = {}

    def limits(node: Node) -> tuple[Node, Node]:
        return chancy.get(node, (node, node))

    for node in nodes:
        if node.op is not Op.DRAW and chancy.keys().isdisjoint(node.args):
            continue
        lows, highs = zip(*map(limits, node.args), strict=True)
        kinds = {node.kind, *(each.kind for each in node.args)}
        if float in kinds or node.op is Op.LOOP:
            kinds = set()
        if kinds and node.op in _RISING[2 * (node.kind is int) :]:
            low, high = (build.made(node.op, each, None, node.kind) for each in (lows, highs))
        elif kinds and node.op is Op.NOT:
            low, high = build.not_(highs[0]), build.not_(lows[0])
        elif kinds and node.op is Op.SELECT and node.args[0] not in chancy:
            low, high = build.select(*lows), build.select(*highs)
        else:
            low, high = (build.as_kind(each, node.kind) for each in (node.low, node.high))
        chancy[node] = low, high
    return limits
