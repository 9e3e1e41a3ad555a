"""Take both sides of a branch, and join them again.

Code returns its value for the cells that reach its end, and raises NoCellsError if none do. Cells
that leave early wait in `now.exits` until the end of their block.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from lifelab._rules.graph.build import FALSE, TRUE, not_, or_
from lifelab._rules.graph.nodes import Node
from lifelab._rules.symbolic.state import NoCellsError, Outcome, Path, now, spend
from lifelab._rules.symbolic.values import Either, Slots, merged

Leave = Callable[..., NoReturn]


def nothing() -> None:
    """Do nothing, as a missing `else` does."""


def outcome_of(code: Callable[[], Any]) -> list[Outcome]:
    """Run some code, and return its outcome if any cell reaches its end."""
    try:
        value = code()
    except NoCellsError:
        return []
    return [Outcome(now.path, now.store, value)]


def branch(
    condition: Node, if_true: Callable[[], Any], if_false: Callable[[], Any] = nothing
) -> Any:
    """Run one of two pieces of code for each cell."""
    condition = now.path.settled(condition)
    if condition is TRUE or condition is FALSE:
        return if_true() if condition is TRUE else if_false()
    path, store, exits = now.path, now.store, len(now.exits)
    outcomes = []
    for guard, code in (condition, if_true), (not_(condition), if_false):
        now.path, now.store = path.given(guard), store
        outcomes += outcome_of(code)
    return joined(outcomes, path if len(now.exits) == exits else None)


def block(code: Callable[[Leave], Any]) -> Any:
    """Run some code, which is given a function that leaves for its end with a value."""
    path, exits, name = now.path, len(now.exits), object()

    def leave(value: Any = None) -> NoReturn:
        now.exits.append((name, Outcome(now.path, now.store, value)))
        raise NoCellsError

    last = outcome_of(lambda: code(leave))
    return joined(exits_to(name, exits) + last, path if len(now.exits) == exits else None)


def exits_to(name: object, start: int) -> list[Outcome]:
    """Take those outcomes that wait for a block, which began when there were `start` exits."""
    waiting = now.exits[start:]
    now.exits[start:] = [each for each in waiting if each[0] is not name]
    return [outcome for target, outcome in waiting if target is name]


def joined(outcomes: Sequence[Outcome], whole: Path | None) -> Any:
    """Go on with the cells of some outcomes, whose path may be known `whole`. Return their value.

    Those that parted last are joined first, so that each select asks just what parted them.
    """
    if not outcomes:
        raise NoCellsError
    stack: list[Outcome] = []
    for outcome in outcomes:
        while len(stack) > 1 and _parting(*stack[-2:]) >= _parting(stack[-1], outcome):
            stack[-2:] = [_both(*stack[-2:])]
        stack.append(outcome)
    while len(stack) > 1:
        stack[-2:] = [_both(*stack[-2:])]
    now.path, now.store = whole or stack[0].path, stack[0].store
    return stack[0].value


def _parting(a: Outcome, b: Outcome) -> int:
    return a.path.common(b.path).depth


def _both(a: Outcome, b: Outcome) -> Outcome:
    spend()
    common = a.path.common(b.path)
    ours, theirs = a.path.steps(common), b.path.steps(common)
    parted = bool(ours and theirs) and not_(ours[0].condition) is theirs[0].condition
    if (
        not ours or not theirs
    ):  # One has all the cells but those that the other has, or that raised.
        condition = a.path.since(common) if ours else not_(b.path.since(common))
    else:
        condition = ours[0].condition if parted else a.path.since(common)
    store = a.store
    if store is not b.store:
        store = a.store | b.store
        for place in store:
            x, y = a.store.get(place, place.first), b.store.get(place, place.first)
            if x is not y and parted and place.birth in ours:  # Only those cells have it.
                store[place] = x
            elif x is not y and not (parted and place.birth in theirs):
                store[place] = merged(condition, x, y)
    now.path = common
    if not parted or len(ours) + len(theirs) > 2:
        now.path = common.given(or_(a.path.since(common), b.path.since(common)))
    return Outcome(now.path, store, merged(condition, a.value, b.value))


def cases(options: Sequence[tuple[Node, Any]], code: Callable[[Any], Any]) -> Any:
    """Run some code on each of some values, for the cells that have it. Every cell has one."""
    possible = [each for each in options if now.path.settled(each[0]) is not FALSE] or options[:1]
    if len(possible) == 1:
        return code(possible[0][1])
    path, store, exits = now.path, now.store, len(now.exits)
    outcomes, rest = [], path
    for place, (guard, value) in enumerate(possible, 1):
        now.path, now.store = rest if place == len(possible) else rest.given(guard), store
        outcomes += outcome_of(lambda value=value: code(value))  # type: ignore[misc]
        rest = rest.given(not_(guard))
    return joined(outcomes, path if len(now.exits) == exits else None)


def for_each_option(value: Any, code: Callable[[Any], Any]) -> Any:
    """Run some code on a value, or on each thing that an Either may be."""
    if type(value) is not Either:
        return code(value)
    with now.using(mixed=True):
        return cases(value.options, code)


def collected(code: Callable[[Callable[[Any], None]], Any]) -> Slots:
    """Return the items that some code emits, each for the cells that came to emit it."""
    path, start, name = now.path, len(now.emitted), object()
    code(lambda item: now.emitted.append((name, now.path.since(path), item)))
    waiting = now.emitted[start:]
    now.emitted[start:] = [each for each in waiting if each[0] is not name]
    return Slots([(guard, item) for target, guard, item in waiting if target is name])
