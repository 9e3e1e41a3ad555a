"""Find places among items of which some may be absent."""

from collections import deque
from itertools import accumulate
from typing import Any

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.build import FALSE, and_, at_most, equal, less, not_, select
from lifelab._rules.graph.nodes import Node
from lifelab._rules.symbolic.branching import for_each_option
from lifelab._rules.symbolic.iteration import slots_of
from lifelab._rules.symbolic.state import fail, now, spend
from lifelab._rules.symbolic.values import (
    Box,
    Slots,
    is_number,
    is_plain,
    kind_of,
    merged,
    node_of,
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


def is_list(value: Any) -> bool:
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
