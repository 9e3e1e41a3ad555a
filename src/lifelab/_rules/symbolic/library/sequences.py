"""Tuples, lists and ranges, whose items, lengths and indices may all depend on the cell."""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from enum import Enum
from functools import partial
from itertools import accumulate, islice
from typing import Any

import numpy as np

from lifelab._errors import quoted
from lifelab._rules.graph import build
from lifelab._rules.graph.build import FALSE, TRUE, and_, at_most, equal, less, not_, or_, select
from lifelab._rules.graph.nodes import Node, Op
from lifelab._rules.python.calls import WRITE_ADVICE
from lifelab._rules.symbolic.branching import branch, for_each_option
from lifelab._rules.symbolic.calling import call, is_array, means, truth
from lifelab._rules.symbolic.iteration import slots_of, without_effects
from lifelab._rules.symbolic.native import Crossing, opened
from lifelab._rules.symbolic.state import MistakeError, StuckError, all_of, fail, now, spend, throw
from lifelab._rules.symbolic.values import (
    Box,
    Number,
    Slots,
    Stream,
    is_number,
    is_plain,
    kind_of,
    merged,
    node_of,
    number,
    picked,
    type_of,
    types_of,
)


def is_sequence(value: Any, operation: str = "__getitem__") -> bool:
    """Tell whether a value is a tuple, a list or a deque, whose operation is the usual one."""
    kind = type_of(value)
    usual = (tuple, list, deque)
    return any(
        issubclass(kind, base) and getattr(kind, operation, 0) is getattr(base, operation, 0)
        for base in usual
    )


def _is_list(value: Any) -> bool:
    return type(value) is Box and value.kind in (list, deque)


def sequence(kind: type, slots: Slots) -> Any:
    """Return a new tuple or list."""
    slots = Slots([slot for slot in slots if slot[0] is not FALSE])
    if issubclass(kind, tuple):
        return tuple(slots.items) if slots.full else Box(tuple, slots)
    return Box(kind, slots)


def places_of(slots: Slots) -> list[Node]:
    """Return how many items come before each slot, and then how many there are."""
    return list(accumulate((guard for guard, _ in slots), build.add, initial=build.constant(0)))


def length(slots: Slots) -> Node:
    return build.constant(len(slots)) if slots.full else places_of(slots)[-1]


def as_index(value: Any) -> Node | None:
    """Return the node of a value that can be an index."""
    if not is_number(value):
        return None
    for kind, guard in types_of(value).items():
        if kind_of(kind) is float or kind is np.bool_:
            fail(guard, TypeError)
    return build.as_int(node_of(value))


def checked_index(index: Node, size: Node | int) -> Node:
    """Return an index as counted from the start."""
    fail(less(index, build.negative(size)), IndexError)
    fail(at_most(size, index), IndexError)
    return select(now.path.settled(less(index, 0)), build.add(index, size), index)


def item_at(slots: Slots, index: Node) -> Any:
    """Return the item at a place, which counts from 0. Where there is none, it is any item."""
    if slots.full or id(slots) in now.memory.get(packed, ()):
        low, high = (int(min(max(end, 0), len(slots) - 1)) for end in (index.low, index.high))
        spend((high - low) // 8)
        return picked(index, slots.items[low : high + 1], low)
    result = slots[-1][1]
    for (guard, item), place in list(zip(slots, places_of(slots), strict=False))[-2::-1]:
        spend()
        # The first item that is there with enough before it, so the test need not be exact.
        result = merged(and_(guard, at_most(index, place)), item, result)
    return result


def packed(slots: Slots) -> Slots:
    """Return the same items, with those that are there all at the start."""
    if slots.full or id(slots) in now.memory.get(packed, ()):
        return slots
    size = length(slots)
    return note_packed(
        Slots([(less(i, size), item_at(slots, build.constant(i))) for i in range(size.high)])
    )


def note_packed(slots: Slots) -> Slots:
    now.memory.setdefault(packed, {})[id(slots)] = slots
    return slots


def unpacked(value: Any, count: int, star: int | None) -> tuple[Any, ...]:
    """Return what each of some targets takes from a value. That at `star` takes a list."""
    if isinstance(value, tuple) and len(value) == count and star is None:
        return value

    def unpack(items: Any) -> tuple[Any, ...]:
        slots = slots_of(items)
        size = length(slots)
        fail(not_(equal(size, count)) if star is None else less(size, count - 1), ValueError)
        before = count if star is None else star
        found = [item_at(slots, build.constant(place)) for place in range(before)]
        if star is not None:
            end = build.subtract(size, count - star - 1)
            found.append(Box(list, _between(slots, build.constant(star), end)))
            found += [item_at(slots, build.add(end, place)) for place in range(count - star - 1)]
        return tuple(found)

    return for_each_option(value, unpack)  # type: ignore[no-any-return]


def _between(slots: Slots, start: Node, stop: Node) -> Slots:
    guards = (and_(at_most(start, place), less(place, stop)) for place in places_of(slots))
    inside = [
        (and_(guard, within), item) for (guard, item), within in zip(slots, guards, strict=False)
    ]
    return Slots([slot for slot in inside if slot[0] is not FALSE])


def sliced(slots: Slots, key: slice) -> Any:
    if slots.full and is_plain(key):
        return Slots(slots[key])
    if not is_plain(key.step) or key.step not in (None, 1):
        if key.start is None and key.stop is None and is_plain(key.step) and key.step == -1:
            return Slots(slots[::-1])
        return NotImplemented
    size, ends = length(slots), []
    for end, default in (key.start, 0), (key.stop, len(slots)):
        if (index := as_index(default if end is None else end)) is None:
            return NotImplemented
        ends.append(select(less(index, 0), build.add(index, size), index))
    return _between(slots, *ends)


@means(operator.getitem)
def _item(items: Any, key: Any) -> Any:
    if type(items) is range and (index := as_index(key)) is not None:
        return number(
            build.add(items.start, build.multiply(checked_index(index, len(items)), items.step))
        )
    if not is_sequence(items):
        return NotImplemented
    if type(key) is int and isinstance(items, tuple) and -len(items) <= key < len(items):
        return items[key]
    slots = slots_of(items)
    if type(key) is slice:
        part = sliced(slots, key)
        return part if part is NotImplemented else sequence(type_of(items), part)
    if (index := as_index(key)) is None:
        return NotImplemented
    if not slots:
        throw(IndexError)
    if index.op is Op.CONSTANT and index.data < 0 and not slots.full:
        slots, index = Slots(slots[::-1]), build.constant(-1 - index.data)
    return item_at(slots, checked_index(index, length(slots)))


def _hits(slots: Slots, key: Any) -> list[Node] | None:
    """Return the condition for each slot to be the one at an index."""
    if (index := as_index(key)) is None:
        return None
    if slots.full and index.op is Op.CONSTANT:
        place = checked_index(index, len(slots)).data
        return [TRUE if each == place else FALSE for each in range(len(slots))]
    *places, size = places_of(slots)
    index = checked_index(index, size)
    return [and_(guard, equal(index, at)) for (guard, _), at in zip(slots, places, strict=True)]


@means(operator.setitem)
def _set_item(items: Any, key: Any, value: Any) -> Any:
    if isinstance(items, tuple):
        raise MistakeError(f"it writes to a tuple; {WRITE_ADVICE}")
    if not _is_list(items):
        return NotImplemented
    if (hits := _hits(slots := items.place.get(), key)) is None:
        return opened(operator.setitem, items, key, value)
    pairs = zip(slots, hits, strict=True)
    return items.change(Slots([(g, merged(hit, value, item)) for (g, item), hit in pairs]))


def _without(box: Box, hits: Iterable[Node]) -> None:
    left = [
        (and_(g, not_(hit)), item) for (g, item), hit in zip(box.place.get(), hits, strict=True)
    ]
    box.change(Slots([slot for slot in left if slot[0] is not FALSE]))


@means(list.pop, deque.pop)
def _pop(items: Any, key: Any = -1) -> Any:
    if not _is_list(items) or (hits := _hits(items.place.get(), key)) is None:
        return NotImplemented
    item = _item(items, key)
    _without(items, hits)
    return item


means(deque.popleft)(lambda items: _pop(items, 0))


@means(operator.delitem)
def _delete(items: Any, key: Any) -> Any:
    if _pop(items, key) is not NotImplemented:
        return None
    return opened(operator.delitem, items, key)


@means(list.remove)
def _remove(items: Any, value: Any) -> Any:
    if not _is_list(items):
        return NotImplemented
    return _without(items, _first_equal(items.place.get(), value))


def _first_equal(slots: Slots, value: Any) -> list[Node]:
    """Return the condition for each slot to be the first that holds a value, which one must."""
    hits, found = [], FALSE
    for hit in matches(slots, value):
        hits.append(and_(hit, not_(found)))
        found = or_(found, hit)
    fail(not_(found), ValueError)
    return hits


@means(list.index, tuple.index)
def _index(items: Any, value: Any) -> Any:
    slots, result = slots_of(items), build.constant(0)
    hits = matches(slots, value)
    fail(not_(build.any_of(hits)), ValueError)
    for hit, place in list(zip(hits, places_of(slots), strict=False))[::-1]:
        result = select(hit, place, result)
    return number(result)


@means(list.extend, deque.extend)
def _extend(items: Any, more: Any) -> Any:
    if not _is_list(items):
        return NotImplemented
    added = slots_of(more)
    return items.change(Slots((*items.place.get(), *added)))


@means(list.insert)
def _insert(items: Any, key: Any, item: Any) -> Any:
    if not _is_list(items) or not is_number(key):
        return NotImplemented
    slots = items.place.get()
    before, after = sliced(slots, slice(key)), sliced(slots, slice(key, None))
    return items.change(Slots((*before, (TRUE, item), *after)))


means(deque.appendleft)(lambda items, item: _insert(items, 0, item))
means(list.append, deque.append)(lambda items, item: _extend(items, (item,)))
means(operator.iadd)(lambda items, more: items if _extend(items, more) is None else NotImplemented)
means(list.reverse)(
    lambda box: box.change(Slots(box.place.get()[::-1])) if _is_list(box) else NotImplemented
)
means(list.copy)(lambda items: Box(list, slots_of(items)))
for _kind in list, tuple, deque:
    means(_kind)(partial(lambda kind, items: sequence(kind, slots_of(items)), _kind))


@means(operator.add)
def _joined(a: Any, b: Any) -> Any:
    for kind in tuple, list:
        usual = all(issubclass(type_of(v), kind) and is_sequence(v, "__add__") for v in (a, b))
        if usual and not hasattr(type_of(b), "__radd__"):
            return sequence(kind, Slots((*slots_of(a), *slots_of(b))))
    return NotImplemented


@means(operator.mul)
def _repeated(a: Any, b: Any) -> Any:
    items, count = (b, a) if is_number(a) else (a, b)
    usual = is_sequence(items, "__rmul__" if is_number(a) else "__mul__")
    if not usual or (times := as_index(count)) is None or times.high > 1 << 16:
        return NotImplemented
    slots = slots_of(items)
    spend(len(slots) * max(times.high, 0) // 8)
    copies = [(and_(g, less(i, times)), item) for i in range(times.high) for g, item in slots]
    return sequence(type_of(items), Slots(copies))


@means(len)
def _length(items: Any) -> Any:
    if isinstance(items, tuple) and is_sequence(items, "__len__"):
        return len(items)
    if type(items) is Box and items.kind.__module__ in ("builtins", "collections", "numpy"):
        inside = items.place.get()
        if is_array(items) and len(inside.shape) != 1:
            return inside.shape[0] if inside.shape else throw(TypeError)
        return number(length(slots_of(items, in_order=False)))
    return NotImplemented


def check_comparable(value: Any, others: Sequence[Any]) -> None:
    """Refuse a comparison of a cell with things whose types no cell has."""
    if others and not now.mixed:
        reasons = [_why_never(value, other) or _why_never(other, value) for other in others]
        if all(reasons):
            raise MistakeError(reasons[0])


def _why_never(cell: Any, other: Any) -> str:
    def is_read(value: Any) -> bool:
        return type(value) is Number and value.node.op is Op.READ

    if is_read(cell) and type(other) is str:
        known = f", which is {now.names.index(other)}" if other in now.names else ""
        return (
            f"a state is a number, and never equals {quoted(other)}; compare with its number{known}"
        )
    if is_read(cell) and isinstance(other, Enum) and not is_number(other):
        name = type(other).__name__
        return f"a state is a number, and never equals {other}; make {name} an IntEnum"
    if isinstance(cell, tuple) and cell and type(cell[0]) is not str:
        record = hasattr(cell, "_fields")
        if not (is_read(cell[0]) or (isinstance(cell[0], tuple) and any(map(is_read, cell[0])))):
            return ""
        if record and (is_number(other) or type(other) is str):
            return f"a cell has several fields; compare one, as in cell.{cell._fields[0]} == ..."  # type: ignore[attr-defined]
        if is_number(other):
            return (
                "a tuple of cells never equals a number; write 2 in neighbours, "
                "neighbours.count(2) or np.array(neighbours) == 2"
            )
        if type_of(other) is list:
            return "a tuple of cells never equals a list; compare with a tuple, as in (0, 1)"
    return ""


def same(a: Any, b: Any) -> Node:
    """Return the condition for two items of containers to be equal."""
    if type(a) is Number and type(b) is int and a.node.kind is int:
        return equal(a.node, b)
    if a is b or (type(a) is type(b) is str):
        return TRUE if a is b or a == b else FALSE
    with now.using(mixed=True):
        return truth(call(operator.eq, a, b))


def matches(slots: Slots, value: Any) -> list[Node]:
    """Return the condition for each slot to hold a value."""
    check_comparable(value, slots.items)
    spend(len(slots) // 4)
    return [and_(guard, same(item, value)) for guard, item in slots]


@means(list.count, tuple.count, deque.count, operator.countOf)
def count_of(items: Any, value: Any) -> Any:
    return number(places_of(Slots([(hit, None) for hit in matches(slots_of(items), value)]))[-1])


@means(operator.contains)
def _contains(items: Any, value: Any) -> Any:
    if type(items) is range and type(value) is Number and value.node.kind is not float:
        if not items:
            return False
        node, (low, high) = value.node, sorted((items[0], items[-1]))
        on_step = equal(build.modulo(build.subtract(node, low), abs(items.step)), 0)
        return number(all_of([at_most(low, node), at_most(node, high), on_step]))
    if is_array(items):
        return call(bool, call(np.any, call(operator.eq, items, value)))
    if type(items) is Stream:
        return NotImplemented
    kind = type_of(items)
    if not (is_sequence(items, "__contains__") or kind in (set, frozenset, range)):
        return NotImplemented
    slots = slots_of(items, in_order=False)
    if kind in (set, frozenset) and type(items) is not Box:  # Its order differs between processes.
        slots = Slots.of(sorted(items, key=repr))
    hits = matches(slots, value)
    if len(hits) > 2 and is_plain(value):  # A count is one test, however long.
        return number(less(0, places_of(Slots([(hit, None) for hit in hits]))[-1]))
    return number(build.any_of(hits))


def _compared(function: Any, a: Any, b: Any) -> Any:
    """Compare two sequences, or say that things of different kinds are unequal."""
    name, equality = f"__{function.__name__}__", function in (operator.eq, operator.ne)
    if is_array(a) or is_array(b):
        return NotImplemented
    kinds = [next((k for k in (tuple, list) if issubclass(type_of(v), k)), None) for v in (a, b)]
    if not all(
        is_sequence(v, name) if k else is_number(v) or _is_simple(v)
        for v, k in zip((a, b), kinds, strict=True)
    ):
        return NotImplemented
    if kinds[0] is not kinds[1] or not kinds[0]:
        if is_number(a) and is_number(b):
            return NotImplemented
        check_comparable(a, [b])
        return function is operator.ne if equality else throw(TypeError)
    ours, theirs = packed(slots_of(a)), packed(slots_of(b))
    result = call(function, number(length(ours)), number(length(theirs)))
    for (x_there, x), (y_there, y) in list(zip(ours, theirs, strict=False))[::-1]:
        differ = all_of([x_there, y_there, not_(same(x, y))])
        decide = (lambda: function is operator.ne) if equality else partial(call, function, x, y)
        result = branch(differ, decide, lambda rest=result: rest)  # type: ignore[misc]
    return result


def _is_simple(value: Any) -> bool:
    return value is None or type(value) in (str, bytes, object) or isinstance(value, Enum)


for _function in operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge:
    means(_function)(partial(_compared, _function))


@means(reversed)
def _reversed(items: Any) -> Any:
    if not (is_sequence(items) or is_array(items)):
        return NotImplemented
    slots = slots_of(items)
    return _in_step([_live(items, slots, backward=True)], len(slots), lambda row: row[0])


def _live(items: Any, slots: Slots, *, backward: bool = False) -> Callable[[int], Any]:
    """Return what gives a slot by its place. A list's is read when it is wanted."""

    def slot(place: int) -> Any:
        present = items.place.get() if _is_list(items) and slots.full else slots
        if len(present) != len(slots):
            raise StuckError("it changes the length of a list while it goes through that list")
        return present[-1 - place if backward else place]

    return slot


def _in_step(columns: Sequence[Callable[[int], Any]], size: int, make: Any = tuple) -> Stream:
    def push(body: Callable[[Any], Any]) -> None:
        for place in range(size):
            spend()
            guards, row = zip(*(column(place) for column in columns), strict=True)
            branch(all_of(guards), partial(body, make(row)))

    return Stream(push)


@means(zip)
def _zip(*sources: Any, strict: bool = False) -> Any:
    def is_real(source: Any) -> bool:
        return type(source) is Stream and source.real is not None and not strict

    with without_effects():
        known = {i: packed(slots_of(each)) for i, each in enumerate(sources) if not is_real(each)}
    if not known:
        known[0] = slots_of(sources[0])
    size = min(map(len, known.values()))
    for place, source in enumerate(sources):
        if place not in known:  # It may be endless.
            source.used.set(True)
            known[place] = Slots.of(map(Crossing().adopted, islice(copy(source.real), size)))
    if strict:
        first, *others = map(length, known.values())
        fail(build.any_of(not_(equal(first, other)) for other in others), ValueError)
    columns = [_live(source, known[place]) for place, source in enumerate(sources)]
    return _in_step(columns, min(map(len, known.values())))


@means(range)
def _range(*ends: Any) -> Any:
    start, stop, step = (*([0] if len(ends) == 1 else []), *ends, 1)[:3]
    first, last = as_index(start), as_index(stop)
    if first is None or last is None or not is_plain(step) or not step:
        return NotImplemented
    distance = build.subtract(last, first) if step > 0 else build.subtract(first, last)
    if distance.high > 64 * abs(step):
        return NotImplemented
    steps = range(0, distance.high, abs(step))
    sign = 1 if step > 0 else -1
    slots = Slots([(less(far, distance), number(build.add(first, sign * far))) for far in steps])
    return Box(tuple, note_packed(slots))
