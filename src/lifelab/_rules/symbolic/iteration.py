"""Go through the items of anything. An item that only some cells have is a branch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from itertools import tee
from typing import Any

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.build import TRUE, and_
from lifelab._rules.graph.nodes import Node
from lifelab._rules.symbolic.branching import branch, collected, for_each_option
from lifelab._rules.symbolic.state import Place, StuckError, now, spend, throw
from lifelab._rules.symbolic.values import (
    Box,
    Either,
    Grid,
    Slots,
    Stream,
    Symbolic,
    Used,
    is_number,
    is_plain,
    node_of,
    number,
    types_of,
)

_IN_ORDER = range(8)  # A set of just these has each in a bucket of its own, and so ascends.


def each(items: Any, body: Callable[[Any], Any]) -> None:
    """Run a body on each item in turn, as a `for` does."""
    kind = type(items)
    if kind is Either:
        for_each_option(items, lambda option: each(option, body))
    elif kind is Stream:
        if items.used.get() is not False:
            raise StuckError("it goes on with an iterator that it has already started")
        items.used.set(True)
        items.push(body)
    elif kind is Box:
        _each_of_box(items, body)
    else:
        for guard, item in slots_of(items):
            spend()
            body(item) if guard is TRUE else branch(guard, partial(body, item))


def _each_of_box(box: Box, body: Callable[[Any], Any]) -> None:
    """The body may set items, or add them, and later turns see that."""
    inside, slots, place = box.place.get(), slots_of(box), 0
    while place < len(slots):
        spend()
        guard, item = slots[place]
        body(item) if guard is TRUE else branch(guard, partial(body, item))
        place += 1
        if box.place.get() is not inside:
            inside, before, slots = box.place.get(), slots, slots_of(box)
            moved = any(a[0] is not b[0] for a, b in zip(before, slots, strict=False))
            if moved or (len(slots) != len(before) and box.kind is not list):
                raise StuckError("it adds or removes items of a container as it goes through that")


def slots_of(items: Any, *, in_order: bool = True) -> Slots:
    """Return all the items at once. Without `in_order`, a set's may come in any order."""
    kind = type(items)
    if kind is Either:
        return for_each_option(items, partial(slots_of, in_order=in_order))  # type: ignore[no-any-return]
    if kind is Stream:
        return collected(partial(each, items))
    if kind is Box:
        return _slots_of_box(items, in_order)
    if isinstance(items, Symbolic):
        throw(TypeError)
    if kind is np.ndarray and items.ndim > 1:
        return Slots.of(map(array_box, items))
    try:
        spend(len(items) // 8)
    except (TypeError, OverflowError):
        raise StuckError(f"it goes through a {kind.__name__}") from None
    return Slots.of(items)


def _slots_of_box(box: Box, in_order: bool) -> Slots:
    inside = box.place.get()
    if type(inside) is Grid:
        return _rows(box, inside)
    if issubclass(box.kind, dict):
        return Slots([(guard, key) for guard, (key, _) in inside])
    if box.kind in (set, frozenset) and in_order:
        untouched = (
            not (box.changed or box.merged) and inside.full and all(map(is_plain, inside.items))
        )
        return inside if untouched else _ascending(inside)
    if not hasattr(box.kind, "__contains__"):
        raise StuckError(f"it goes through a {box.kind.__name__}")
    return inside  # type: ignore[no-any-return]


def _ascending(slots: Slots) -> Slots:
    types = {each for item in slots.items for each in types_of(item)}
    nodes = [node_of(item) for item in slots.items if is_number(item)]
    small = all(n.kind is not float and n.low in _IN_ORDER and n.high in _IN_ORDER for n in nodes)
    if len(types) > 1 or len(nodes) < len(slots) or not small:
        raise StuckError("it depends on the order of a set; use sorted()")
    return by_value(slots, range(max((int(node.high) + 1 for node in nodes), default=0)))


def by_value(slots: Slots, values: range) -> Slots:
    """Return a slot for each of some values, given whole numbers of one type."""
    kind = next(iter(types_of(slots[0][1]))) if slots else int

    def present(value: int) -> Node:
        return build.any_of(and_(g, build.equal(node_of(item), value)) for g, item in slots)

    return Slots([(present(value), number(build.constant(value), kind)) for value in values])


def _rows(box: Box, grid: Grid) -> Slots:
    if not grid.shape:
        throw(TypeError)
    if len(grid.shape) == 1:
        return grid.slots
    slots, size = grid.slots, int(np.prod(grid.shape[1:]))
    parts = (Slots(slots[row * size : (row + 1) * size]) for row in range(grid.shape[0]))
    rows = [Box(np.ndarray, Grid(grid.shape[1:], grid.dtype, part)) for part in parts]
    for array in box, *rows:
        array.viewed = True
    return Slots.of(rows)


def array_box(array: Any) -> Box:
    """Return the box of a real array. It cannot be changed if another may share its items."""
    box = Box(np.ndarray, Grid.of(array))
    box.viewed = array.base is not None and not array.flags.writeable
    return box


def stream_of(iterator: Iterator[Any], adopt: Callable[[Any], Any]) -> Stream:
    """Return a real iterator as a stream, which each side of a branch may start afresh."""
    (start,) = tee(iterator, 1)

    def push(body: Callable[[Any], Any]) -> None:
        for item in copy(start):
            spend()
            body(adopt(item))

    return Stream(push, start)


@contextmanager
def without_effects() -> Iterator[None]:
    """Refuse any draw, change or caught error in a block that Python would run later."""
    before, born, exits = now.store, Place(None), len(now.exits)
    yield
    if len(now.exits) > exits:
        raise StuckError("it catches an error from a generator; make that a list")
    for place, value in now.store.items():
        older = place.number < born.number and type(place) is not Used
        if older and value is not before.get(place, place.first):
            raise StuckError("it draws or changes something in a generator; make that a list")
