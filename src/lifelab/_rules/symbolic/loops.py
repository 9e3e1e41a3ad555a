"""A loop whose length depends on the cell. A short one is written out; any other is a graph's loop.

The graph's loop makes only those turns that run to their end. The last turn, in which a cell
breaks, returns or raises, is evaluated once more after it, like any other code.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.build import FALSE, TRUE, and_, not_
from lifelab._rules.graph.nodes import Node
from lifelab._rules.symbolic.branching import outcome_of
from lifelab._rules.symbolic.state import NoCellsError, Place, StuckError, now, spend
from lifelab._rules.symbolic.values import (
    Box,
    Either,
    Number,
    Slots,
    Symbolic,
    is_number,
    merged,
    node_of,
    number,
    type_of,
    types_of,
)

_ANY = build.carried(0, -1, bool)  # A condition of which nothing is known.
_MOST_GUESSES = 6
_UNSTEADY = "its loop changes something other than numbers, such as the length of a list"


class Lost(Symbolic):
    """What a variable holds after a loop that could not carry it. It may be set, but not used."""


def repeat(name: object, turn: Callable[[], Any]) -> None:
    """Make turns until every cell has left, and so raise NoCellsError."""
    restore, uncertain = now.save(), 0
    while uncertain < (1 if name in now.memory else now.most_turns):
        path = now.path
        spend()
        turn()
        uncertain += now.path is not path
    if name not in now.memory:
        now.memory[name] = True
        restore()
        return repeat(name, turn)
    _loop(turn)
    outcome_of(turn)
    raise NoCellsError


def _loop(turn: Callable[[], Any]) -> None:
    """Make all the turns that run to their end. What they change is guessed until it is right."""
    path, emitted, restore = now.path, len(now.emitted), now.save()
    forms: dict[Place, Any] = {}  # For each place that changes, a value of its most general form.
    for _ in range(_MOST_GUESSES):
        variables: list[Node] = []

        def fresh(node: Node, variables: list[Node] = variables) -> Node:
            variables.append(build.carried(now.loops, len(variables), node.kind))
            return variables[-1]

        first = {place: place.get() for place in forms}
        now.store = start = now.store | {place: _like(form, fresh) for place, form in forms.items()}
        now.loops += 1
        born = Place(None)
        outcomes, fault, emits = outcome_of(turn), now.fault, len(now.emitted) > emitted
        restore()
        if not outcomes:
            return
        if emits:
            raise StuckError(_UNSTEADY)
        end = outcomes[0].store
        changed = [p for p in end if p.number < born.number and end[p] is not start.get(p, p.first)]
        wrong = [p for p in changed if p not in forms or not _fits(forms[p], end[p])]
        if not wrong:
            break
        forms |= {place: _widened(forms.get(place, place.get()), end[place]) for place in wrong}
    else:
        raise StuckError(_UNSTEADY)
    if not variables:
        raise StuckError("its loop might never end")
    before = [node for place, form in forms.items() for node in _nodes(form, first[place])]
    after = [node for place, form in forms.items() for node in _nodes(form, end[place])]
    goes_on = and_(and_(path.whole, outcomes[0].path.since(path)), not_(fault))
    last = iter(build.loop(goes_on, variables, before, after))
    now.store = now.store | {p: _like(form, lambda _: next(last)) for p, form in forms.items()}


def _widened(form: Any, value: Any) -> Any:
    """Return a form that two values both fit."""
    restore = now.save()
    wider = merged(_ANY, form, value)
    restore()
    return wider if _fits(wider, form) and _fits(wider, value) else Lost()


def _fits(form: Any, value: Any) -> bool:
    try:
        list(_nodes(form, value))
    except StuckError:
        return False
    return True


def _like(form: Any, new: Callable[[Node], Node]) -> Any:
    """Return a value of some form, with new nodes in the places of those that vary."""
    kind = type(form)
    if kind is Number:
        node = new(form.node)
        guards = {each: TRUE if len(form.types) == 1 else new(TRUE) for each in form.types}
        return number(node, guards)
    if kind in (Slots, Either):
        slots = form if kind is Slots else form.options
        return kind([(g if g is TRUE else new(g), _like(item, new)) for g, item in slots])
    if kind is Box and form.merged:
        box = Box(form.kind, _like(form.place.first, new))
        box.merged = True
        return box
    if isinstance(form, tuple):
        return tuple.__new__(kind, [_like(item, new) for item in form])
    return form


def _nodes(form: Any, value: Any) -> Iterator[Node]:
    """Yield a value's nodes in the order of `_like`, or raise if it does not have this form."""
    kind = type(form)
    if kind is Lost:
        return
    if kind is Number and is_number(value) and types_of(value).keys() <= form.types.keys():
        yield node_of(value)
        if len(form.types) > 1:
            yield from (types_of(value).get(each, FALSE) for each in form.types)
    elif kind is Slots and type(value) is Slots and len(value) <= len(form):
        for place, (guard, item) in enumerate(form):
            present, held = value[place] if place < len(value) else (FALSE, None)
            if guard is TRUE and present is not TRUE:
                raise StuckError(_UNSTEADY)
            yield from () if guard is TRUE else [present]
            yield from _blank(item) if present is FALSE else _nodes(item, held)
    elif kind is Either:
        left = list(value.options if type(value) is Either else [(TRUE, value)])
        for _, item in form.options:
            found = next((i for i, (_, held) in enumerate(left) if _fits(item, held)), None)
            present, held = (FALSE, None) if found is None else left.pop(found)
            yield present
            yield from _blank(item) if found is None else _nodes(item, held)
        if left:
            raise StuckError(_UNSTEADY)
    elif kind is Box and form.merged and type_of(value) is form.kind:
        if type(value) is Box and value.changed:
            raise StuckError(_UNSTEADY)
        inside = value.place.first if type(value) is Box else Slots.of(value)
        yield from _nodes(form.place.first, inside)
    elif kind is Slots and type(value) is np.ndarray:
        yield from _nodes(form, Slots.of(value.flat))
    elif isinstance(form, tuple) and type(value) is kind and len(value) == len(form):
        for pair in zip(form, value, strict=True):
            yield from _nodes(*pair)
    elif form is not value and (isinstance(form, Symbolic) or not _equal(form, value)):
        raise StuckError(_UNSTEADY)


def _equal(form: Any, value: Any) -> bool:
    comparable = type(form) is type(value) and (is_number(form) or type(form) is str)
    return comparable and bool(form == value)


def _blank(form: Any) -> list[Node]:
    """Return some nodes to stand for a value that is not there."""
    return [build.as_kind(0, node.kind) for node in _nodes(form, form)]
