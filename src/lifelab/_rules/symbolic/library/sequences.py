"""Tuples, lists and ranges, whose items, lengths and indices may all depend on the cell."""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial
from itertools import islice
from typing import Any

from lifelab._rules.graph import build
from lifelab._rules.graph.build import FALSE, TRUE, and_, equal, less, not_, or_, select
from lifelab._rules.graph.nodes import Node, Op
from lifelab._rules.python.calls import WRITE_ADVICE
from lifelab._rules.symbolic.branching import branch
from lifelab._rules.symbolic.calling import implements, is_array
from lifelab._rules.symbolic.iteration import slots_of, without_effects
from lifelab._rules.symbolic.library.comparing import matches
from lifelab._rules.symbolic.library.slots import (
    as_index,
    checked_index,
    is_list,
    is_sequence,
    item_at,
    length,
    note_packed,
    packed,
    places_of,
    sequence,
    sliced,
)
from lifelab._rules.symbolic.native import Crossing, opened
from lifelab._rules.symbolic.state import (
    MistakeError,
    Place,
    StuckError,
    all_of,
    fail,
    spend,
    throw,
)
from lifelab._rules.symbolic.values import (
    Box,
    Slots,
    Stream,
    is_number,
    is_plain,
    merged,
    node_of,
    number,
    type_of,
)


@implements(operator.getitem)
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


@implements(operator.setitem)
def _set_item(items: Any, key: Any, value: Any) -> Any:
    if isinstance(items, tuple):
        raise MistakeError(f"it writes to a tuple; {WRITE_ADVICE}")
    if not is_list(items):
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


@implements(list.pop, deque.pop)
def _pop(items: Any, key: Any = -1) -> Any:
    if not is_list(items) or (hits := _hits(items.place.get(), key)) is None:
        return NotImplemented
    item = _item(items, key)
    _without(items, hits)
    return item


implements(deque.popleft)(lambda items: _pop(items, 0))


@implements(operator.delitem)
def _delete(items: Any, key: Any) -> Any:
    if _pop(items, key) is not NotImplemented:
        return None
    return opened(operator.delitem, items, key)


@implements(list.remove)
def _remove(items: Any, value: Any) -> Any:
    if not is_list(items):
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


@implements(list.index, tuple.index)
def _index(items: Any, value: Any) -> Any:
    slots, result = slots_of(items), build.constant(0)
    hits = matches(slots, value)
    fail(not_(build.any_of(hits)), ValueError)
    for hit, place in list(zip(hits, places_of(slots), strict=False))[::-1]:
        result = select(hit, place, result)
    return number(result)


@implements(list.extend, deque.extend)
def _extend(items: Any, more: Any) -> Any:
    if not is_list(items):
        return NotImplemented
    added = slots_of(more)
    return items.change(Slots((*items.place.get(), *added)))


@implements(list.insert)
def _insert(items: Any, key: Any, item: Any) -> Any:
    if not is_list(items) or not is_number(key):
        return NotImplemented
    slots = items.place.get()
    before, after = sliced(slots, slice(key)), sliced(slots, slice(key, None))
    return items.change(Slots((*before, (TRUE, item), *after)))


implements(deque.appendleft)(lambda items, item: _insert(items, 0, item))
implements(list.append, deque.append)(lambda items, item: _extend(items, (item,)))
implements(operator.iadd)(
    lambda items, more: items if _extend(items, more) is None else NotImplemented
)
implements(list.reverse)(
    lambda box: box.change(Slots(box.place.get()[::-1])) if is_list(box) else NotImplemented
)
implements(list.copy)(lambda items: Box(list, slots_of(items)))
for _kind in list, tuple, deque:
    implements(_kind)(partial(lambda kind, items: sequence(kind, slots_of(items)), _kind))


@implements(operator.add)
def _joined(a: Any, b: Any) -> Any:
    for kind in tuple, list:
        usual = all(issubclass(type_of(v), kind) and is_sequence(v, "__add__") for v in (a, b))
        if usual and not hasattr(type_of(b), "__radd__"):
            return sequence(kind, Slots((*slots_of(a), *slots_of(b))))
    return NotImplemented


@implements(operator.mul)
def _repeated(a: Any, b: Any) -> Any:
    items, count = (b, a) if is_number(a) else (a, b)
    usual = is_sequence(items, "__rmul__" if is_number(a) else "__mul__")
    if not usual or (times := as_index(count)) is None or times.high > 1 << 16:
        return NotImplemented
    slots = slots_of(items)
    spend(len(slots) * max(times.high, 0) // 8)
    copies = [(and_(g, less(i, times)), item) for i in range(times.high) for g, item in slots]
    return sequence(type_of(items), Slots(copies))


@implements(len)
def _length(items: Any) -> Any:
    if isinstance(items, tuple) and is_sequence(items, "__len__"):
        return len(items)
    if type(items) is Box and items.kind.__module__ in ("builtins", "collections", "numpy"):
        inside = items.place.get()
        if is_array(items) and len(inside.shape) != 1:
            return inside.shape[0] if inside.shape else throw(TypeError)
        return number(length(slots_of(items, in_order=False)))
    return NotImplemented


@implements(reversed)
def _reversed(items: Any) -> Any:
    if not (is_sequence(items) or is_array(items)):
        return NotImplemented
    slots = slots_of(items)
    return _in_step([_live(items, slots, backward=True)], len(slots), lambda row: row[0])


def _live(items: Any, slots: Slots, *, backward: bool = False) -> Callable[[int], Any]:
    """Return what gives a slot by its place. A list's is read when it is wanted."""

    def slot(place: int) -> Any:
        present = items.place.get() if is_list(items) and slots.full else slots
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


@implements(iter)
def _iterator(items: Any) -> Any:
    """Return an iterator that keeps its place, so that `next` and a loop can share it."""
    if not isinstance(items, tuple):
        return items if type(items) is Stream else NotImplemented
    taken = Place(0)

    def push(body: Callable[[Any], Any]) -> None:
        def take(place: int, item: Any) -> None:
            taken.set(place + 1)
            body(item)

        stream.used.set(False)
        for place, item in enumerate(items):
            branch(build.at_most(node_of(taken.get()), place), partial(take, place, item))

    stream = Stream(push)
    return stream


@implements(zip)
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


@implements(range)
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
