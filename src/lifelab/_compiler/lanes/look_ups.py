"""Read tables, for every lane. Any index is safe, whatever rubbish a lane holds.

A table with few changes of value is a chain of selections. Any other is read a lane at a time, and
then a *walk*, in which one table's item leads into the next, is taken whole for each lane.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lifelab._compiler.lanes.numbers import LONG, Element, Number, lane_by_lane
from lifelab._compiler.language import Pointer
from lifelab._rules.graph.nodes import Node, Op

_MOST_SELECTED = 8
_LONG_TABLE = 1 << 12


def walk(node: Node) -> list[tuple[Node, Node]]:
    """Return the look-ups that end in this one, each with what it adds to the item before."""
    steps = []
    while _changes(node) is None and (index := node.args[0]).op is Op.ADD:
        before, step = index.args
        inside = min(before.low, step.low) >= 0 and index.high < len(node.data.items)
        if before.op is not Op.LOOK_UP or _changes(before) is not None or not inside:
            break
        steps.append((node, step))
        node = before
    return [(node, node.args[0]), *reversed(steps)]


def looked_up(node: Node, numbers: Sequence[Number], element: Element) -> Number:
    """Return the item of a LOOK_UP, given the value of each step of its `walk`."""
    index, items = numbers[0], node.data.items
    if (changes := _changes(node)) is not None and index.lanes > 1:
        found = Number.constant(index.code, items[0], element)
        for start in changes[changes <= node.args[0].high].tolist():
            found = (index >= start).choose(found.like(items[start].item()), found)
        return found
    steps = walk(node)
    elements = [Element.of(each.data.items.dtype) for each, _ in steps]
    tables = [index.code.table(each.data.items) for each, _ in steps]
    lasts = [len(steps[0][0].data.items) - 1, *(step.high for _, step in steps[1:])]

    def walked(*places: Number) -> Number:
        found = Number.constant(index.code, 0, LONG)
        for table, stored, place in zip(tables, elements, places, strict=True):
            found = Number.load(table + (found.to(LONG) + place.to(LONG)).value, stored)
        return found

    return lane_by_lane(walked, elements[-1], *map(_within, numbers, lasts))


def item(table: Pointer, element: Element, index: Number, last: int) -> Number:
    """Return an item of a table in memory."""

    def loaded(place: Number) -> Number:
        return Number.load(table + place.to(LONG).value, element)

    return lane_by_lane(loaded, element, _within(index, last))


def _within(index: Number, last: int) -> Number:
    bits = index.element.bits
    return index.to(Element(bits, "u")).at_most(min(last, (1 << bits) - 1))


def _changes(node: Node) -> Any:
    """Return where a table's value changes, or None if that is often."""
    items = node.data.items
    if len(items) >= _LONG_TABLE:
        return None
    changes = np.flatnonzero(items[1:] != items[:-1]) + 1
    return changes if len(changes) < _MOST_SELECTED else None
