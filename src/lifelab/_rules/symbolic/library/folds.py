"""Sums, extremes and sorting."""

import math
import operator
import sys
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.build import FALSE, TRUE, and_, less, not_, or_, select
from lifelab._rules.graph.nodes import HERE, Node, Op, Reading
from lifelab._rules.symbolic.branching import branch, collected
from lifelab._rules.symbolic.calling import call, implements, truth
from lifelab._rules.symbolic.iteration import each, slots_of
from lifelab._rules.symbolic.library.comparing import same
from lifelab._rules.symbolic.library.slots import length, note_packed
from lifelab._rules.symbolic.state import doubt, fail, now, spend
from lifelab._rules.symbolic.tabulation import cases_of, fewest_cases
from lifelab._rules.symbolic.values import (
    UNBOUND,
    Box,
    Slots,
    is_number,
    is_plain,
    merged,
    node_of,
    not_a_number,
    number,
    type_of,
    types_of,
)

WIDE = 200  # So many cells are added as one window, and not one by one.

# Python's `sum` makes up for its rounding from 3.12, and from 3.14 for that of adding integers too.
_COMPENSATES = sum([0.1, 1e16, -1e16]) != 0
_COMPENSATES_INTEGERS = sum([0.1, 10**16, -(10**16)]) != 0
_GRAIN = 2.0**-20


@implements(sum)
def _sum(items: Any, /, start: Any = 0) -> Any:
    slots = slots_of(items, in_order=False)
    if slots.full and is_plain((start, *slots.items)):
        return call(sum, tuple(slots.items), start)
    numbers = is_number(start) and all(map(is_number, slots.items))
    if type_of(items) in (set, frozenset) and (not numbers or _has_floats(slots.items)):
        slots = slots_of(items)
    if not numbers:
        total = start
        for guard, item in slots:
            total = branch(guard, partial(call, operator.add, total, item), lambda t=total: t)  # type: ignore[misc]
        return total
    terms = [start, *(merged(guard, item, 0) for guard, item in slots)]
    types = {kind for term in terms for kind in types_of(term)}
    nodes = [node_of(term) for term in terms]
    if types <= {bool, int} and len(terms) > 1:
        return number(total_of(nodes), int)
    if now.rounds and len(terms) >= WIDE and types <= {bool, int, float, np.float64, np.float32}:
        return number(total_of(nodes), float)
    if sum_is_compensated() and float in types and not _adds_exactly(nodes):
        if types <= {bool, int, float}:
            return _compensated(terms)
        return number(rounded_total(nodes), types_of(reduce(partial(call, operator.add), terms)))
    return reduce(partial(call, operator.add), terms)


def sum_is_compensated() -> bool:
    """Tell whether `sum` of floats differs from adding them in turn, and that matters."""
    return _COMPENSATES and not now.rounds


def _has_floats(items: Sequence[Any]) -> bool:
    return any(node_of(item).kind is float for item in items)


def _compensated(terms: list[Any]) -> Any:
    """Add as CPython does, by Neumaier's method."""
    total, lost = terms[0], build.constant(0.0)
    for term in terms[1:]:
        counts = types_of(total).get(float, FALSE)
        if not _COMPENSATES_INTEGERS:
            counts = and_(counts, types_of(term).get(float, FALSE))
        a, b = node_of(total), node_of(term)
        total = call(operator.add, total, term)
        first = build.at_most(build.absolute(b), build.absolute(a))
        larger, smaller = select(first, a, b), select(first, b, a)
        error = build.add(build.subtract(larger, node_of(total)), smaller)
        lost = build.add(lost, select(counts, error, 0.0))
    return number(build.add(node_of(total), lost), types_of(total))


def _adds_exactly(nodes: Sequence[Node]) -> bool:
    """Tell whether some floats are all such coarse fractions that no order of adding rounds."""

    def is_coarse(node: Node, depth: int = 4) -> bool:
        if node.kind is not float or node.op is Op.AS_FLOAT:
            return True
        if node.op in (Op.CONSTANT, Op.LOOK_UP):
            return not np.any(np.asarray(getattr(node.data, "items", node.data)) % _GRAIN)
        if node.op is Op.MULTIPLY and Op.AS_FLOAT not in (each.op for each in node.args):
            return False
        known = node.op in (Op.MULTIPLY, Op.SELECT, Op.ADD, Op.SUBTRACT, Op.MIN, Op.MAX, Op.ABS)
        return known and depth > 0 and all(is_coarse(each, depth - 1) for each in node.args)

    return sum(max(-node.low, node.high) for node in nodes) < 2**30 and all(map(is_coarse, nodes))


def total_of(nodes: Sequence[Node], weights: Sequence[Any] | None = None) -> Node:
    """Return a weighted sum, added in any order."""
    windows: dict[Any, list[tuple[Any, Any]]] = {}
    others = []
    for node, weight in zip(nodes, [1] * len(nodes) if weights is None else weights, strict=True):
        cell, factor = _cell_and_factor(node) if len(nodes) >= WIDE else (None, 1)
        if cell is None:
            others.append(
                node if type(weight) is int and weight == 1 else build.multiply(node, weight)
            )
        else:
            windows.setdefault(cell.data[:2], []).append((cell.data.offset, weight * factor))
    for (field_number, field), taps in windows.items():
        here = build.made(Op.READ, (), Reading(field_number, field, HERE), field.kind)
        others.append(build.window(here, *zip(*taps, strict=True)))
    kept = [node for node in others if node.op is not Op.CONSTANT or node.data != 0]
    total = reduce(build.add, kept) if kept else build.constant(0)
    return build.as_float(total) if any(node.kind is float for node in nodes) else total


def _cell_and_factor(node: Node) -> tuple[Node | None, Any]:
    factor = 1
    if node.op is Op.MULTIPLY and node.args[1].op is Op.CONSTANT:
        node, factor = node.args[0], node.args[1].data
    while node.op is Op.AS_FLOAT or (node.op is Op.AS_INT and node.args[0].kind is bool):
        node = node.args[0]
    return (node if node.op is Op.READ else None), factor


def is_better_listed(nodes: Sequence[Node]) -> bool:
    """Tell whether a library's sum must be exact, and has few enough cases to ask it about each."""
    return not now.rounds and len(nodes) < WIDE and cases_of(fewest_cases(nodes)) <= 1024


def rounded_total(nodes: Sequence[Node], weights: Any = None, single: bool = False) -> Node:
    """Return a sum that a library adds in an order of its own.

    Unless floats may be rounded anyhow, a plain call takes any cell for which that order matters.
    """
    total = total_of(nodes, weights)
    if total.kind is float and not now.rounds:
        terms = nodes if weights is None else list(map(build.multiply, nodes, weights))
        if single or not _adds_exactly(terms):
            size = total
            if any(term.low < 0 for term in terms):
                size = total_of(
                    [n if n.low >= 0 else build.absolute(n) for n in nodes],
                    None if weights is None else [abs(w) for w in weights],
                )
            epsilon = float(np.finfo(np.float32).eps) if single else sys.float_info.epsilon
            now.rounded[total] = build.multiply(size, 2 * (len(nodes) + 1) * epsilon)
    return total


@implements(math.fsum)
def _exact_sum(items: Any) -> Any:
    slots = slots_of(items, in_order=False)
    if not all(map(is_number, slots.items)):
        return NotImplemented
    return number(
        rounded_total([build.as_float(node_of(merged(g, n, 0))) for g, n in slots]), float
    )


def _keyed(items: Any, key: Any, *, in_order: bool) -> Slots:
    """Return (key, item) for each item."""
    if key is None:
        return Slots([(g, (item, item)) for g, item in slots_of(items, in_order=in_order)])
    return collected(lambda emit: each(items, lambda item: emit((call(key, item), item))))


def _extreme(beats: Any, *items: Any, key: Any = None, default: Any = UNBOUND) -> Any:
    """The first of the least or the greatest."""
    best: Any = None
    some = FALSE
    for guard, pair in _keyed(items[0] if len(items) == 1 else items, key, in_order=False):
        if best is None:
            best, some = pair, guard
            continue
        wins = branch(and_(guard, some), partial(call, beats, pair[0], best[0]), lambda: False)
        if guard is not TRUE and is_number(pair[0]) and is_number(best[0]):
            wins = call(beats, pair[0], best[0])
        pair = pair if key is not None else pair[:1]
        best = best if key is not None else best[:1]
        best = merged(guard, merged(some, merged(truth(wins), pair, best), pair), best)
        some = or_(some, guard)
    if default is UNBOUND:
        fail(not_(some), ValueError)
        return best[-1]
    return merged(now.path.settled(some), best and best[-1], default)


implements(min)(partial(_extreme, operator.lt))
implements(max)(partial(_extreme, operator.gt))


def doubt_order(slots: Slots) -> None:
    """Leave to a plain call any cell for which some items have a NaN, and so have no order."""
    for guard, item in slots:
        numbers = filter(is_number, item if isinstance(item, tuple) else [item])
        doubt(and_(guard, not_a_number(*map(node_of, numbers))))


@implements(sorted)
def sorted_list(items: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    """Sort by a network, whose comparisons are the same for every cell."""
    if not is_plain(reverse):
        return branch(
            truth(reverse),
            *(partial(sorted_list, items, key=key, reverse=r) for r in (True, False)),
        )
    slots = _keyed(items, key, in_order=False)
    doubt_order(Slots([(guard, key) for guard, (key, _) in slots]))
    types = {kind for pair in slots.items for kind in types_of(pair[0])}
    alike = key is None and len(types) == 1 and all(is_number(pair[0]) for pair in slots.items)
    rows = _sorted_numbers(slots, reverse) if alike else _sorted_stably(slots, reverse)
    size = length(slots)
    return Box(list, note_packed(Slots([(less(i, size), row) for i, row in enumerate(rows)])))


def _sorted_numbers(slots: Slots, reverse: bool) -> list[Any]:
    nodes, (kind,) = [node_of(pair[0]) for pair in slots.items], types_of(slots[0][1][0])
    first, second = (build.maximum, build.minimum) if reverse else (build.minimum, build.maximum)
    if not slots.full:  # An absent item is one that comes last.
        last = min(n.low for n in nodes) if reverse else max(n.high for n in nodes)
        filler = build.constant(last) if math.isfinite(last) else reduce(second, nodes)
        nodes = [select(guard, node, filler) for (guard, _), node in zip(slots, nodes, strict=True)]
    for a, b in _network(len(nodes)):
        nodes[a], nodes[b] = first(nodes[a], nodes[b]), second(nodes[a], nodes[b])
    return [number(node, kind) for node in nodes]


def _sorted_stably(slots: Slots, reverse: bool) -> list[Any]:
    rows = [(number(guard), place, *pair) for place, (guard, pair) in enumerate(slots)]
    for a, b in _network(len(rows)):
        (x_there, x_place, x, _), (y_there, y_place, y, _) = rows[a], rows[b]

        def overtakes(x: Any = x, y: Any = y, places: Any = (y_place, x_place)) -> Any:
            earlier = and_(same(x, y), less(*map(node_of, places)))
            return number(or_(truth(call(operator.lt, *((x, y) if reverse else (y, x)))), earlier))

        swaps = and_(
            truth(y_there),
            truth(branch(and_(truth(x_there), truth(y_there)), overtakes, lambda: True)),
        )
        rows[a], rows[b] = merged(swaps, rows[b], rows[a]), merged(swaps, rows[a], rows[b])
    return [row[-1] for row in rows]


def _network(count: int) -> Iterator[tuple[int, int]]:
    """Yield the pairs of Batcher's odd-even merge sort."""
    run = 1
    while run < count:
        gap = run
        while gap:
            for start in range(gap % run, count - gap, 2 * gap):
                for low in range(start, min(start + gap, count - gap)):
                    if low // (2 * run) == (low + gap) // (2 * run):
                        spend(2)
                        yield low, low + gap
            gap //= 2
        run *= 2


@implements(list.sort)
def _sort(items: Any, /, **options: Any) -> Any:
    if type(items) is not Box:
        return NotImplemented
    return items.change(call(sorted, items, **options).place.get())
