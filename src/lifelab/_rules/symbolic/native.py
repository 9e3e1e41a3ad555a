"""Really call a function that has no known implementation and no text to read.

`tabulated` calls it on real values, once for each case, so it needs to know nothing of the callee.
`opened` calls it once on real containers of stand-ins, and suits one that only moves items about.
"""

import numbers
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from itertools import islice
from types import ModuleType
from typing import Any

import numpy as np

from lifelab._rules.graph.build import TRUE
from lifelab._rules.graph.nodes import Node, Op, ordered
from lifelab._rules.python.capture import Defaulting
from lifelab._rules.python.changing import attributes, is_users
from lifelab._rules.symbolic.iteration import array_box, slots_of, stream_of, without_effects
from lifelab._rules.symbolic.state import StuckError, fail, now, spend, throw
from lifelab._rules.symbolic.tabulation import MOST_CASES, cases_of, fewest_cases, tabulate
from lifelab._rules.symbolic.values import (
    Box,
    Either,
    Grid,
    Number,
    Routine,
    Slots,
    Stream,
    Symbolic,
    is_plain,
    looked_up,
    picked,
)

SEQUENCES = list, deque, set
MAPPINGS = dict, Counter, defaultdict
FACTORY = "default_factory"  # A key of `now.memory`, with the place of a defaultdict.

_UNCHANGING = (
    *(type(None), numbers.Number, np.generic, str, bytes, range, slice, type(...), frozenset),
    *(np.dtype, np.finfo, np.iinfo, ModuleType, BaseException, Symbolic, type(NotImplemented)),
)
_VIEWS: Any = type({}.keys()), type({}.values()), type({}.items())
_MOST_ITEMS = 100_000


class Crossing:
    """Values on their way into real code, and out of it again.

    `known` gives a node's value in the case at hand. Without it, numbers stay as stand-ins.
    """

    def __init__(self, known: Callable[[Node], Any] | None = None, *, strict: bool = True) -> None:
        self._known, self._strict = known, strict
        self._boxes: dict[int, tuple[Any, Box]] = {}  # By the id of the real thing.
        self._reals: dict[Any, tuple[Box, Any, list[Any]]] = {}  # By the box's place.

    def real(self, value: Any) -> Any:
        kind, known = type(value), self._known
        if isinstance(value, tuple):
            return value if is_plain(value) else tuple.__new__(kind, map(self.real, value))
        if kind is Box:
            return self._reals[value.place][1] if value.place in self._reals else self._open(value)
        if kind is slice:
            return slice(*self.real((value.start, value.stop, value.step)))
        if kind is Number and known:
            types = value.types
            return next((t for t in types if known(types[t])), next(iter(types)))(known(value.node))
        if kind is Either and known and value.table:
            return value.table[known(value.place)]
        if kind is Either and known:
            return self.real(next((v for g, v in value.options if known(g)), value.options[0][1]))
        if kind is Routine and known:
            return lambda *given: self._answer(value, given)
        return value

    def _answer(self, routine: Routine, given: tuple[Any, ...]) -> Any:
        result = routine.run(*map(self.adopted, given))
        if not is_plain(result):
            raise StuckError("it hands a function to a library")
        return result

    def _open(self, box: Box) -> Any:
        inside, known = box.place.get(), self._known
        if type(inside) is Grid and type(inside.inside) is not Slots:
            return self._keep(box, inside.inside.copy())
        slots = inside.slots if type(inside) is Grid else inside
        if not known and (type(inside) is Grid or not slots.full):
            return box
        items: Any = [self.real(item) for guard, item in slots if not known or known(guard)]
        if type(inside) is Grid:
            array = np.array(items, inside.dtype)
            return self._keep(box, array.reshape(inside.shape) if slots.full else array)
        kind: Any = box.kind
        if box.kind is defaultdict:
            factory = self.real(now.memory[FACTORY, box.place])
            return self._keep(box, defaultdict(factory, dict(items)))
        if box.kind in (*SEQUENCES, *MAPPINGS, tuple, frozenset):
            return self._keep(box, kind(dict(items) if kind in MAPPINGS else items))
        instance: Any = object.__new__(box.kind)
        for name, item in items:
            object.__setattr__(instance, name, item)
        return self._keep(box, instance)

    def _keep(self, box: Box, real: Any) -> Any:
        self._boxes[id(real)] = real, box
        self._reals[box.place] = box, real, _snapshot(real)
        return real

    def changes(self) -> dict[Any, tuple[Box, Any]]:
        """Return each box whose real thing has been changed, with its new inside, by its place."""
        found = {}
        for place, (box, real, before) in self._reals.items():
            after = _snapshot(real)
            if len(after) != len(before) or not all(map(_unchanged, before, after)):
                found[place] = box, self._inside(real)
        return found

    def changed_boxes(self) -> list[tuple[Any, Box]]:
        """Return each real thing whose box has been changed, with that box."""
        return [(real, box) for real, box in self._boxes.values() if box.changed]

    def adopted(self, value: Any) -> Any:
        """Return a real value as the evaluation holds it."""
        kind: Any = type(value)
        if isinstance(value, _UNCHANGING) or id(value) in now.outside or kind is object:
            return value
        if id(value) in self._boxes:
            return self._boxes[id(value)][1]
        if isinstance(value, tuple):
            return tuple.__new__(
                kind if hasattr(kind, "_make") else tuple, map(self.adopted, value)
            )
        if kind is np.ndarray:
            return self._array(value)
        if kind in _VIEWS:
            return tuple(map(self.adopted, value))
        if isinstance(value, Iterator):
            return stream_of(value, self.adopted)
        if kind in (*SEQUENCES, *MAPPINGS) or _is_simple_object(value):
            if kind is deque and value.maxlen is not None:
                raise StuckError("it makes a deque with a maxlen")
            box = Box(kind, None)
            self._keep(box, value)
            box.place.first = self._inside(value)
            if kind is defaultdict:
                now.memory[FACTORY, box.place] = value.default_factory
            return box
        if self._strict and not callable(value) and kind.__hash__ in (None, object.__hash__):
            raise StuckError(f"it makes a {kind.__name__}")
        return value

    def _array(self, array: Any) -> Box:
        if array.dtype.kind not in "biufc":
            raise StuckError("it makes an array of something other than numbers")
        box = array_box(array)
        for real, other in list(self._boxes.values()):
            if other.kind is np.ndarray and np.may_share_memory(real, array):
                box.viewed = other.viewed = True
        self._boxes[id(array)] = array, box
        return box

    def _inside(self, real: Any) -> Any:
        if type(real) is np.ndarray:
            return Grid.of(real)
        spend(len(parts := _parts(real)) // 8)
        return Slots.of(map(self.adopted, parts))


def _is_simple_object(value: Any) -> bool:
    """Tell whether an object is no more than its attributes."""
    kind = type(value)
    simple = all(
        is_users(base) or base.__module__ in ("abc", "typing") for base in kind.__mro__[:-1]
    )
    return simple and kind is not Defaulting and not isinstance(value, type)


def _parts(real: Any) -> list[Any]:
    if isinstance(real, (*SEQUENCES, tuple, frozenset)):
        return list(real)
    return list((real if isinstance(real, dict) else attributes(real)).items())


def _snapshot(real: Any) -> list[Any]:
    if type(real) is np.ndarray:
        return [repr(real.shape).encode() + real.tobytes()]
    paired = not isinstance(real, (*SEQUENCES, tuple, frozenset))
    return [part for pair in _parts(real) for part in pair] if paired else list(real)


def _unchanged(before: Any, after: Any) -> bool:
    return before is after or (type(before) is type(after) is bytes and before == after)


def really(function: Any, arguments: Any, options: Any, *, strict: bool = True) -> Any:
    """Call a function on values that are all plain."""
    try:
        result = function(*arguments, **options)
    except Exception as error:
        throw(type(error))
    return result if type(result) in (int, float, bool) else Crossing(strict=strict).adopted(result)


def opened(function: Any, *arguments: Any, **options: Any) -> Any:
    """Call a function that only moves items about. Return NotImplemented if it looks at one."""
    restore, crossing = now.save(), Crossing()
    try:
        with without_effects():
            given = [_read_out(each) for each in arguments]
            named = {name: crossing.real(value) for name, value in options.items()}
            result = function(*map(crossing.real, given), **named)
            if lazy := isinstance(result, Iterator):
                result = list(islice(result, _MOST_ITEMS + 1))
                spend(len(result))
        result = crossing.adopted(iter(result) if lazy else result)
    except (Exception, StuckError):
        restore()
        return NotImplemented
    for box, inside in crossing.changes().values():
        box.change(inside)
    return result


def _read_out(value: Any) -> Any:
    """Return a stream as a tuple of its items, or as a real iterator if that is what it is."""
    if type(value) is Stream and value.real is not None and value.used.get() is False:
        value.used.set(True)
        return value.real.__copy__()
    is_array = type(value) is Box and value.kind is np.ndarray
    return Box(tuple, slots_of(value)) if type(value) is Stream or is_array else value


def tabulated(function: Any, arguments: Any, options: Any) -> Any:
    """Call a function in every case that its arguments may be, if those are few enough."""
    given = tuple(_read_out(each) if type(each) is Stream else each for each in arguments)
    everything = given, tuple(options.values())
    nodes = list(dict.fromkeys(nodes_in(everything, set())))
    bases = fewest_cases(nodes)
    if (count := cases_of(bases)) > MOST_CASES:
        name = getattr(function, "__name__", type(function).__name__)
        raise StuckError(f"lifelab does not know what {name} does", parameters_in(nodes))
    between = sum(1 for _ in ordered(nodes, lambda node: () if node in bases else node.args))
    spend(count * (1 + between // 16))
    index, columns = tabulate(nodes, bases)
    results, errors, changes = {}, {}, {}
    for case in range(count):
        crossing = Crossing(lambda node, case=case: columns[node][case])  # type: ignore[misc]
        try:
            real, values = crossing.real(everything)
            result = function(*real, **dict(zip(options, values, strict=True)))
        except Exception as error:
            errors[case] = type(error)
        else:
            results[case], changes[case] = crossing.adopted(result), crossing.changes()
    for kind in dict.fromkeys(errors.values()):
        fail(looked_up([errors.get(case) is kind for case in range(count)], index), kind)
    if not results:
        throw(errors[0])
    for place, (box, _) in {k: v for each in changes.values() for k, v in each.items()}.items():
        usual = box, place.get()
        box.change(picked(index, [changes.get(c, {}).get(place, usual)[1] for c in range(count)]))
    some = next(iter(results.values()))
    return picked(index, [results.get(case, some) for case in range(count)])


def nodes_in(value: Any, seen: set[Any]) -> Iterator[Node]:
    """Yield every node that a value holds, however deep."""
    kind = type(value)
    if kind is Node:
        yield value
    elif kind is Number:
        yield from (value.node, *value.types.values())
    elif kind is Either:
        yield from [value.place] if value.table else nodes_in(tuple(value.options), seen)
    elif kind is slice:
        yield from nodes_in((value.start, value.stop, value.step), seen)
    elif kind is Box and value.place not in seen:
        if value.kind is now.memory.get("random"):
            raise StuckError("it hands random to a function that cannot be read")
        seen.add(value.place)
        yield TRUE
        yield from nodes_in(value.place.get(), seen)
    elif kind is Stream:
        raise StuckError("it hands an iterator to a library")
    elif isinstance(value, tuple) and id(value) not in now.outside:
        for item in value:
            yield from nodes_in(item, seen)


def parameters_in(nodes: Any) -> set[str]:
    return {node.data for node in ordered(nodes) if node.op is Op.PARAMETER}
