"""Compare containers and search them, and refuse a comparison that no cell could satisfy."""

import operator
from collections import deque
from collections.abc import Sequence
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from lifelab._errors import quoted
from lifelab._rules.graph import build
from lifelab._rules.graph.build import FALSE, TRUE, and_, at_most, equal, less, not_
from lifelab._rules.graph.nodes import Node, Op
from lifelab._rules.symbolic.branching import branch
from lifelab._rules.symbolic.calling import call, implements, is_array, truth
from lifelab._rules.symbolic.iteration import slots_of
from lifelab._rules.symbolic.library.slots import is_sequence, length, packed, places_of
from lifelab._rules.symbolic.state import MistakeError, StuckError, all_of, now, spend, throw
from lifelab._rules.symbolic.values import (
    Box,
    Number,
    Routine,
    Slots,
    Stream,
    View,
    is_number,
    is_plain,
    number,
    type_of,
)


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


@implements(list.count, tuple.count, deque.count, operator.countOf)
def count_of(items: Any, value: Any) -> Any:
    return number(places_of(Slots([(hit, None) for hit in matches(slots_of(items), value)]))[-1])


@implements(operator.contains)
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
        return call(any, call(map, Routine(lambda item: number(same(item, value))), items))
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
    if any(type(each) is Box and type(each.place) is View for each in (a, b)):
        raise StuckError("it compares the keys or values of a dict; make them a set or a list")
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
    implements(_function)(partial(_compared, _function))
