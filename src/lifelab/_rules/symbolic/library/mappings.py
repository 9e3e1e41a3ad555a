"""Dicts, Counters and sets. Keys are compared and not hashed, so they may depend on the cell."""

import operator
from collections import Counter, defaultdict
from functools import partial
from math import prod
from typing import Any

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.build import FALSE, TRUE, and_, not_
from lifelab._rules.graph.nodes import Node
from lifelab._rules.python.capture import Defaulting
from lifelab._rules.symbolic.branching import branch
from lifelab._rules.symbolic.calling import call, implements
from lifelab._rules.symbolic.iteration import by_value, slots_of
from lifelab._rules.symbolic.library.comparing import check_comparable, count_of, matches, same
from lifelab._rules.symbolic.library.slots import unpacked
from lifelab._rules.symbolic.native import FACTORY, MAPPINGS
from lifelab._rules.symbolic.state import all_of, fail, now, spend, throw
from lifelab._rules.symbolic.tabulation import span
from lifelab._rules.symbolic.values import (
    Box,
    Slots,
    View,
    is_number,
    is_plain,
    looked_up,
    merged,
    node_of,
    number,
    picked,
    type_of,
    types_of,
)

_LARGEST_TABLE = 1 << 20
_FEW_VALUES = 16


def _pairs(mapping: Any) -> Slots:
    return mapping.place.get() if type(mapping) is Box else Slots.of(mapping.items())


def _is_mapping(value: Any) -> bool:
    return type_of(value) in (*MAPPINGS, Defaulting)


def _keys(pairs: Slots) -> Slots:
    return Slots([(guard, key) for guard, (key, _) in pairs])


def found_in(pairs: Slots, key: Any) -> tuple[Node, Any]:
    """Return the condition for a key to be there, and its value if it is."""
    check_comparable(key, _keys(pairs).items)
    if len(pairs) > 2 and (found := _by_table(pairs, key)):
        return found
    hits = [
        (hit, pair[1]) for hit, (_, pair) in zip(matches(_keys(pairs), key), pairs, strict=True)
    ]
    hits = [each for each in hits if each[0] is not FALSE]
    value = hits[-1][1] if hits else None
    for hit, other in hits[-2::-1]:
        value = merged(hit, other, value)
    return build.any_of(hit for hit, _ in hits), value


def _by_table(pairs: Slots, key: Any) -> tuple[Node, Any] | None:
    """Look up a key of a few small integers, among keys that are the same for every cell."""
    parts = key if isinstance(key, tuple) else (key,)
    if is_plain(key) or not all(map(is_number, parts)) or not pairs.full:
        return None
    nodes, keys = [node_of(part) for part in parts], _keys(pairs).items
    sides = [span(node) for node in nodes]
    listed = [each if isinstance(each, tuple) else (each,) for each in keys]
    alike = all(isinstance(each, tuple) == isinstance(key, tuple) for each in keys)
    whole = all(
        len(k) == len(parts) and all(isinstance(n, int | np.integer) for n in k) for k in listed
    )
    if prod(sides) > _LARGEST_TABLE or not alike or not whole:
        return None
    table, index = np.full(sides, -1, np.int32), build.constant(0)
    for place, each in enumerate(listed):
        at = tuple(int(n) - int(node.low) for n, node in zip(each, nodes, strict=True))
        if all(0 <= n < side for n, side in zip(at, sides, strict=True)):
            table[at] = place
    for node, side in zip(nodes, sides, strict=True):
        index = build.add(build.multiply(index, side), build.subtract(node, int(node.low)))
    which = looked_up(table.ravel().clip(0), index)
    values = [value for _, (_, value) in pairs]
    return looked_up(table.ravel() >= 0, index), picked(which, values)


def with_pair(pairs: Slots, key: Any, value: Any, guard: Node = TRUE) -> Slots:
    """Return some pairs after `mapping[key] = value`, for the cells where a guard holds."""
    spend(len(pairs) // 4)
    hits = [and_(guard, and_(there, same(old, key))) for there, (old, _) in pairs]
    kept = [(g, (k, merged(hit, value, v))) for (g, (k, v)), hit in zip(pairs, hits, strict=True)]
    is_new = and_(guard, not_(build.any_of(hits)))
    return Slots(kept if is_new is FALSE else [*kept, (is_new, (key, value))])


@implements(dict.get)
def _get(mapping: Any, key: Any, default: Any = None) -> Any:
    if not _is_mapping(mapping):
        return NotImplemented
    present, value = found_in(_pairs(mapping), key)
    return merged(now.path.settled(present), value, default)


@implements(operator.getitem, dict.__getitem__)
def _item(mapping: Any, key: Any) -> Any:
    if not _is_mapping(mapping):
        return NotImplemented
    kind, pairs = type_of(mapping), _pairs(mapping)
    if kind is Counter:
        counted = now.memory.get((Counter, id(pairs)))
        return count_of(Box(tuple, counted[1]), key) if counted else _get(mapping, key, 0)
    present, value = found_in(pairs, key)
    boxed = type(mapping) is Box
    factory = now.memory.get((FACTORY, mapping.place)) if boxed else getattr(mapping, FACTORY, None)
    if factory is None:
        fail(not_(present), KeyError)
        return value

    def missing() -> Any:
        made = call(factory)
        if boxed:
            _set_item(mapping, key, made)
        return made

    return branch(present, lambda: value, missing)


@implements(operator.contains)
def _contains(mapping: Any, key: Any) -> Any:
    return number(found_in(_pairs(mapping), key)[0]) if _is_mapping(mapping) else NotImplemented


@implements(operator.setitem)
def _set_item(mapping: Any, key: Any, value: Any) -> Any:
    if type(mapping) is not Box or not _is_mapping(mapping):
        return NotImplemented
    return mapping.change(with_pair(mapping.place.get(), key, value))


@implements(dict.setdefault)
def _set_default(mapping: Any, key: Any, default: Any = None) -> Any:
    if type(mapping) is not Box:
        return NotImplemented
    present, value = found_in(_pairs(mapping), key)
    return branch(present, lambda: value, lambda: _set_item(mapping, key, default) or default)


@implements(dict.pop)
def _pop(mapping: Any, key: Any, *default: Any) -> Any:
    if type(mapping) is not Box:
        return NotImplemented
    pairs = _pairs(mapping)
    present, value = found_in(pairs, key)
    value = branch(present, lambda: value, lambda: default[0] if default else throw(KeyError))
    hits = matches(_keys(pairs), key)
    mapping.change(
        Slots([(and_(g, not_(hit)), p) for (g, p), hit in zip(pairs, hits, strict=True)])
    )
    return value


def _view(part: Any, mapping: Box) -> Box:
    view = Box(tuple, None)
    view.place = View(mapping.place, part)
    return view


def _delete(mapping: Any, key: Any) -> Any:
    if not _is_mapping(mapping):
        return NotImplemented
    _pop(mapping, key, *[None] * (type_of(mapping) is Counter))
    return None


implements(operator.delitem)(_delete)
for _name, _part in ("keys", 0), ("values", 1), ("items", slice(None)):
    implements(getattr(dict, _name))(partial(_view, operator.itemgetter(_part)))
implements(defaultdict)(lambda factory: _defaulting(Box(defaultdict, Slots()), factory))


def _defaulting(box: Box, factory: Any) -> Box:
    now.memory[FACTORY, box.place] = factory
    return box


@implements(dict)
def _dict(source: Any = (), /, **named: Any) -> Box:
    given = _pairs(source) if _is_mapping(source) else slots_of(source)
    slots = [
        (
            g,
            branch(g, partial(unpacked, pair, 2, None), lambda: (0, 0))
            if not isinstance(pair, tuple)
            else pair,
        )
        for g, pair in given
    ]
    slots += Slots.of(named.items())
    if all(guard is TRUE and is_plain(key) for guard, (key, _) in slots):
        return Box(dict, Slots.of(dict(pair for _, pair in slots).items()))
    pairs = Slots()
    for guard, (key, value) in slots:
        pairs = with_pair(pairs, key, value, guard)
    return Box(dict, pairs)


@implements(dict.fromkeys)
def _from_keys(keys: Any, value: Any = None) -> Box:
    return _dict(Box(tuple, Slots([(guard, (key, value)) for guard, key in slots_of(keys)])))


def _few_values(slots: Slots) -> range | None:
    """Return the values that some items may take, if they are few, whole and of one type."""
    items = slots.items
    if (
        not items
        or not all(map(is_number, items))
        or len({t for n in items for t in types_of(n)}) > 1
    ):
        return None
    nodes = [node_of(item) for item in items]
    low, high = min(node.low for node in nodes), max(node.high for node in nodes)
    few = nodes[0].kind is not float and high - low < min(_FEW_VALUES, len(items) + 4)
    return range(int(low), int(high) + 1) if few else None


def _firsts(slots: Slots) -> list[Node]:
    """Return the condition for each item to be there, and unlike all those before it."""
    spend(len(slots) ** 2 // 4)
    return [
        and_(guard, not_(build.any_of(and_(g, same(other, item)) for g, other in slots[:place])))
        for place, (guard, item) in enumerate(slots)
    ]


def counts_of(slots: Slots) -> Slots:
    """Return each item with the number of times that it comes."""
    items = Box(tuple, slots)
    if values := _few_values(slots):
        counts = [count_of(items, value) for value in values]
        return Slots(
            [(g, (n, picked(build.as_int(node_of(n)), counts, values.start))) for g, n in slots]
        )
    return Slots([(guard, (item, count_of(items, item))) for guard, item in slots])


@implements(Counter)
def _counter(source: Any) -> Any:
    if _is_mapping(source):
        return Box(Counter, _pairs(source))
    slots = slots_of(source)
    pairs = Slots(zip(_firsts(slots), counts_of(slots).items, strict=True))
    now.memory[Counter, id(pairs)] = pairs, slots
    return Box(Counter, pairs)


@implements(Counter.most_common)
def _most_common(counter: Any, n: Any = None) -> Any:
    pairs, second = _pairs(counter), operator.itemgetter(1)
    if type(n) is int and n == 1:
        counted = now.memory.get((Counter, id(pairs)))
        pairs = counts_of(counted[1]) if counted else pairs  # A repeat cannot beat its first.
        some = build.any_of(guard for guard, _ in pairs)
        items = Box(tuple, pairs)
        return branch(
            some,
            lambda: Box(list, Slots.of([call(max, items, key=second)])),
            lambda: Box(list, Slots()),
        )
    ranked = call(sorted, Box(tuple, pairs), key=second, reverse=True)
    return call(operator.getitem, ranked, slice(n))


def _is_set(value: Any) -> bool:
    return type_of(value) in (set, frozenset)


def _members(value: Any) -> Slots:
    if type(value) in (set, frozenset):
        return Slots.of(sorted(value, key=repr))
    return slots_of(value, in_order=False)


def _distinct(slots: Slots) -> Slots:
    if values := _few_values(slots):
        slots = by_value(slots, values)
    else:
        slots = Slots(zip(_firsts(slots), slots.items, strict=True))
    return Slots([slot for slot in slots if slot[0] is not FALSE])


def _new_set(kind: type, slots: Slots) -> Any:
    if slots.full and all(map(is_plain, slots.items)):
        return call(kind, tuple(slots.items))
    return Box(kind, _distinct(slots))


for _kind in set, frozenset:
    implements(_kind)(partial(lambda kind, items: _new_set(kind, _members(items)), _kind))


def _in(slots: Slots, item: Any) -> Node:
    return build.any_of(and_(guard, same(other, item)) for guard, other in slots)


def _kept(ours: Slots, theirs: Slots, *, shared: bool) -> Slots:
    inside = (_in(theirs, item) for item in ours.items)
    pairs = zip(ours, inside, strict=True)
    return Slots([(and_(g, found if shared else not_(found)), item) for (g, item), found in pairs])


_ALGEBRA: dict[tuple[str, str, str], Any] = {
    ("or", "union", "update"): lambda a, b: (*a, *b),
    ("and", "intersection", "intersection_update"): partial(_kept, shared=True),
    ("sub", "difference", "difference_update"): partial(_kept, shared=False),
    ("xor", "symmetric_difference", "symmetric_difference_update"): lambda a, b: (
        *_kept(a, b, shared=False),
        *_kept(b, a, shared=False),
    ),
}


def _combined(combine: Any, in_place: bool, needs_sets: bool, a: Any, b: Any) -> Any:
    if not _is_set(a) or (needs_sets and not _is_set(b)) or (in_place and type(a) is not Box):
        return NotImplemented
    slots = Slots([slot for slot in combine(_members(a), _members(b)) if slot[0] is not FALSE])
    if not in_place or a.kind is frozenset:
        return _new_set(type_of(a), slots)
    a.change(_distinct(slots))
    return a if needs_sets else None


for (_operator, _method, _update), _combine in _ALGEBRA.items():
    implements(getattr(operator, f"__{_operator}__"))(partial(_combined, _combine, False, True))
    implements(getattr(operator, f"__i{_operator}__"))(partial(_combined, _combine, True, True))
    implements(getattr(set, _method), getattr(frozenset, _method))(
        partial(_combined, _combine, False, False)
    )
    implements(getattr(set, _update))(partial(_combined, _combine, True, False))
implements(set.add)(lambda items, item: call(set.update, items, (item,)))
implements(set.discard)(lambda items, item: call(set.difference_update, items, (item,)))


@implements(set.remove)
def _remove(items: Any, item: Any) -> Any:
    fail(not_(_in(_members(items), item)), KeyError)
    return call(set.discard, items, item)


def _within(a: Any, b: Any) -> Node:
    return all_of(not_(guard) for guard, _ in _kept(_members(a), _members(b), shared=False))


def _set_comparison(compare: Any, a: Any, b: Any) -> Any:
    if not (_is_set(a) and _is_set(b)):
        return NotImplemented
    return number(compare(_within(a, b), _within(b, a)))


for _function, _compare in {
    operator.le: lambda inside, _: inside,
    operator.ge: lambda _, round_: round_,
    operator.lt: lambda inside, round_: and_(inside, not_(round_)),
    operator.gt: lambda inside, round_: and_(round_, not_(inside)),
    operator.eq: and_,
    operator.ne: lambda inside, round_: not_(and_(inside, round_)),
}.items():
    implements(_function)(partial(_set_comparison, _compare))
implements(set.issubset, frozenset.issubset)(
    lambda a, b: number(_within(a, Box(tuple, _members(b))))
)
implements(set.issuperset, frozenset.issuperset)(lambda a, b: number(_within(b, a)))
implements(set.isdisjoint, frozenset.isdisjoint)(
    lambda a, b: number(all_of(not_(g) for g, _ in _kept(_members(a), _members(b), shared=True)))
)
