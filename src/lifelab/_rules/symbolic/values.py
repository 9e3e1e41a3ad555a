"""The values that depend on the cell, and how two values become one where branches meet.

Any other value is itself. A tuple is a real tuple, whatever it holds. A real list, dict or array
comes from outside the function and is never changed; one that the function makes is a `Box`.

Invariant: a Number knows its exact Python type for every cell, since `+`, `is` and `sum` ask.
"""

import math
import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import Enum
from itertools import zip_longest
from types import BuiltinMethodType
from typing import Any, NamedTuple

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.bounds import is_bounded
from lifelab._rules.graph.build import FALSE, TRUE, and_, not_, select
from lifelab._rules.graph.nodes import Node, Op, ordered
from lifelab._rules.symbolic.state import AliasError, Place, StuckError, now, spend

KINDS = bool, int, float
EXACT = 1 << 53  # A float holds every integer up to this.
UNBOUND = object()  # In a variable that has no value yet.

_KIND_OF: dict[type, type] = {
    **{kind: kind for kind in KINDS},
    np.bool_: bool,
    np.float32: float,
    np.float64: float,
}


class Symbolic:
    """A value that depends on the cell. In code that really runs, it is a stand-in."""

    __slots__ = ()
    __array_priority__ = 100

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return now.call(getattr, self, name)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return now.call(
            ufunc if method == "__call__" else getattr(ufunc, method), *inputs, **options
        )

    def __array__(self, *_: Any, **__: Any) -> Any:
        return np.asarray(now.forks.real(self))

    def __bool__(self) -> bool:
        return bool(now.forks.real(now.call(bool, self)))


class Number(Symbolic):
    """A number. `types` has each type that it may have, with the condition for that."""

    __slots__ = "node", "types"

    def __init__(self, node: Node, types: dict[type, Node]) -> None:
        self.node, self.types = node, types


class Either(Symbolic):
    """One of some values that cannot be merged, such as None and a number, by their conditions.

    If they are all plain, it may know the `place` of each cell's value in a `table` of them.
    """

    __slots__ = "options", "place", "table"

    def __init__(
        self, options: list[tuple[Node, Any]], place: Any = None, table: Sequence[Any] = ()
    ) -> None:
        self.options, self.place, self.table = options, place, table


class Slots(tuple[tuple[Node, Any], ...]):
    """Some items, each with the condition for it to be there. A dict's are (key, value)."""

    __slots__ = ()

    @classmethod
    def of(cls, items: Any) -> "Slots":
        return cls([(TRUE, item) for item in items])

    @property
    def full(self) -> bool:
        return all(guard is TRUE for guard, _ in self)

    @property
    def items(self) -> list[Any]:
        return [item for _, item in self]


class Grid(NamedTuple):
    """The inside of an array. Only a flat one may have absent items."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    inside: Any  # Slots in reading order, or a real array if no item depends on the cell

    @classmethod
    def of(cls, array: Any) -> "Grid":
        return cls(array.shape, array.dtype, array)

    @property
    def slots(self) -> Slots:
        return self.inside if type(self.inside) is Slots else Slots.of(self.inside.flat)


class Box(Symbolic):
    """A container or an object of some class. Its place holds Slots, or a Grid."""

    __slots__ = "changed", "kind", "merged", "place", "viewed"

    def __init__(self, kind: type, contents: Any) -> None:
        self.kind, self.place = kind, Place(contents)
        self.changed = self.merged = self.viewed = False

    def change(self, contents: Any) -> None:
        if self.viewed:
            raise StuckError("it changes an array that shares its items with another")
        if self.merged:
            raise AliasError
        self.changed = True
        self.place.set(contents)

    def __iter__(self) -> Iterator[Any]:
        yield from now.forks.items(self)

    def __len__(self) -> int:
        return int(now.call(len, self))

    def __contains__(self, item: Any) -> bool:
        return bool(now.call(operator.contains, self, item))

    def __getitem__(self, key: Any) -> Any:
        return now.call(operator.getitem, self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        now.call(operator.setitem, self, key, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in Box.__slots__:
            object.__setattr__(self, name, value)
        else:
            now.call(setattr, self, name, value)


class View(Place):
    """The keys, values or items of a dict, which change as the dict does."""

    __slots__ = "_last", "_part", "_whole"

    def __init__(self, whole: Place, part: Callable[[Any], Any]) -> None:
        self._whole, self._part, self._last = whole, part, None
        super().__init__(None)
        self.get()

    def get(self) -> Any:
        if (pairs := self._whole.get()) is not self._last:
            self._last, self.first = pairs, Slots([(g, self._part(pair)) for g, pair in pairs])
        return self.first


class Used(Place):
    """Whether an iterator has been started."""

    __slots__ = ()


class Stream(Symbolic):
    """An iterator. `push(body)` runs the body on each item, for the cells that have that item."""

    __slots__ = "push", "real", "used"

    def __init__(self, push: Callable[[Callable[[Any], Any]], Any], real: Any = None) -> None:
        self.push, self.used = push, Used(False)
        self.real = real  # If it is a real iterator, and so may be endless: one to copy.

    def __iter__(self) -> Iterator[Any]:
        yield from now.forks.items(self)


class Routine(Symbolic):
    """A function that the evaluation made: a closure, or a method of a value in this module."""

    __slots__ = ("run",)

    def __init__(self, run: Callable[..., Any]) -> None:
        self.run = run

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return now.call(self, *arguments, **options)


def _forwarded(function: Any, swap: bool = False) -> Callable[..., Any]:
    return lambda *operands: now.call(function, *(operands[::-1] if swap else operands))


def _realised(function: Any) -> Callable[..., Any]:
    return lambda self, *rest: function(now.forks.real(self), *rest)


for _name in "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split():  # noqa: SIM905
    setattr(Symbolic, f"__{_name}__", _forwarded(getattr(operator, f"__{_name}__")))
    setattr(Symbolic, f"__r{_name}__", _forwarded(getattr(operator, f"__{_name}__"), swap=True))
    setattr(Box, f"__i{_name}__", _forwarded(getattr(operator, f"__i{_name}__")))
for _name in "lt le gt ge eq ne neg pos abs invert".split():  # noqa: SIM905
    setattr(Symbolic, f"__{_name}__", _forwarded(getattr(operator, _name)))
for _function in math.floor, math.ceil, math.trunc, round, divmod:
    setattr(Symbolic, f"__{_function.__name__}__", _forwarded(_function))
for _realise in operator.index, hash, int, float, complex, format, str, repr:
    setattr(Symbolic, f"__{_realise.__name__}__", _realised(_realise))


def kind_of(number_type: type) -> type | None:
    """Return which of bool, int and float holds the values of a type, if any does."""
    if kind := _KIND_OF.get(number_type):
        return kind
    enumerated = issubclass(number_type, int) and issubclass(number_type, Enum)
    return int if enumerated or issubclass(number_type, np.integer) else None


def is_number(value: Any) -> bool:
    return type(value) is Number or kind_of(type(value)) is not None


def is_plain(value: Any) -> bool:
    """Tell whether a value is the same for every cell, and is the real thing."""
    if isinstance(value, tuple):
        return id(value) in now.outside or all(map(is_plain, value))
    if type(value) is slice:
        return is_plain((value.start, value.stop, value.step))
    return not isinstance(value, Symbolic)


def type_of(value: Any) -> Any:
    """Return the class of anything but a Number or an Either."""
    return value.kind if type(value) is Box else type(value)


def node_of(value: Any) -> Node:
    return value.node if type(value) is Number else build.constant(value)


def types_of(value: Any) -> dict[type, Node]:
    return value.types if type(value) is Number else {type(value): TRUE}


def number(node: Node, types: type | dict[type, Node] | None = None) -> Any:
    """Return the value of a node, by default as a plain bool, int or float."""
    if isinstance(types, dict):
        types = {kind: guard for kind, guard in types.items() if guard is not FALSE}
        if len(types) > 1:
            return Number(build.as_kind(node, _widest(types)), types)
        types = next(iter(types), None)
    only = types or node.kind
    node = build.as_kind(node, kind_of(only) or int)
    if node.op is Op.CONSTANT:
        try:
            return only(node.data)
        except (OverflowError, ValueError):  # It is a fault already.
            pass
    return Number(node, {only: TRUE})


def _widest(types: Any) -> type:
    return max((kind_of(each) or int for each in types), key=KINDS.index)


def merged(condition: Node, a: Any, b: Any) -> Any:
    """Return the value that is `a` where a condition holds, and `b` elsewhere."""
    if a is b or condition is TRUE:
        return a
    if condition is FALSE:
        return b
    ours, theirs = _by_family(a), _by_family(b)
    options = []
    for family in ours | theirs:
        (if_a, x), (if_b, y) = (side.get(family, (FALSE, None)) for side in (ours, theirs))
        value = y if family not in ours else x if family not in theirs else _alike(condition, x, y)
        if (guard := select(condition, if_a, if_b) if if_a is not if_b else if_a) is not FALSE:
            options.append((guard, value))
    if len(options) == 2:
        options[1] = not_(options[0][0]), options[1][1]
    return options[0][1] if len(options) == 1 else Either(options)


def _by_family(value: Any) -> dict[Hashable, tuple[Node, Any]]:
    options = value.options if type(value) is Either else [(TRUE, value)]
    found: dict[Hashable, tuple[Node, Any]] = {}
    for option in options:
        family = _family(option[1])
        found[id(option[1]) if family in found else family] = option
    return found


def _family(value: Any) -> Hashable:
    """Return a key that is the same for values that can be merged."""
    kind: Any = type(value)
    if is_number(value):
        return Number
    if kind is Box and (value.kind in (tuple, frozenset) or not (value.changed or now.aliases)):
        inside = value.place.get()
        return (value.kind,) if type(inside) is Slots else (inside.shape, inside.dtype)
    if kind is Grid:
        return Grid, value.shape, value.dtype
    if kind in (tuple, Slots) or (isinstance(value, tuple) and hasattr(kind, "_make")):
        return (kind,)
    return (str, value) if kind is str else id(value)


def _alike(condition: Node, a: Any, b: Any) -> Any:
    """Merge two values of one family."""
    if a is b or type(a) is str:
        return a
    if is_number(a):
        return _numbers(condition, a, b)
    if type(a) is Slots:
        return _slots(condition, a, b)
    if type(a) is Grid:
        return a._replace(inside=_slots(condition, a.slots, b.slots))
    if type(a) is not Box and type(b) is not Box and len(a) == len(b):
        items = [merged(condition, x, y) for x, y in zip(a, b, strict=True)]
        return tuple.__new__(type(a), items)
    insides = (each.place.get() if type(each) is Box else Slots.of(each) for each in (a, b))
    box = Box(type_of(a), _alike(condition, *insides))
    for each in a, b, box:
        if type(each) is Box:
            each.merged = True
    return box


def _numbers(condition: Node, a: Any, b: Any) -> Any:
    spend()
    x, y, ours, theirs = node_of(a), node_of(b), types_of(a), types_of(b)
    kind = max(x.kind, y.kind, key=KINDS.index)
    if kind is float:
        for guard, whole in (condition, x), (not_(condition), y):
            if whole.kind is int and max(-whole.low, whole.high) > EXACT:
                now.fault = build.or_(now.fault, and_(guard, too_large(whole)))
                now.doubted = True
    x, y = build.as_kind(x, kind), build.as_kind(y, kind)
    if len(ours) == 1 and ours.keys() == theirs.keys():
        return number(_chosen(condition, x, y), next(iter(ours)))
    types = {t: select(condition, ours.get(t, FALSE), theirs.get(t, FALSE)) for t in ours | theirs}
    return number(_chosen(condition, x, y), types)


def not_a_number(*nodes: Node) -> Node:
    """Return the condition for any of some numbers to be NaN, by way of an infinity or a NaN.

    Only those that the function or its tables hold count, since a cell holds neither.
    """
    wild = now.memory.setdefault(not_a_number, {})
    for node in ordered(nodes, lambda node: () if node in wild else node.args):
        if node not in wild:
            is_source = node.op in (Op.CONSTANT, Op.LOOK_UP)
            may_be = node.kind is float and not is_bounded(node)
            wild[node] = may_be and (is_source or any(wild[each] for each in node.args))
    return build.any_of(not_(build.equal(node, node)) for node in nodes if wild[node])


def too_large(node: Node) -> Node:
    """Return the condition for a number to be past those integers that a float holds exactly."""
    return build.at_most(EXACT, build.absolute(node))


def _chosen(condition: Node, a: Node, b: Node) -> Node:
    """Return a select, as the least or the greatest of the two if that is what it is."""
    if condition.op is Op.NOT:
        condition, a, b = condition.args[0], b, a
    if condition.op in (Op.LESS, Op.AT_MOST) and {a, b} == set(condition.args):
        return (build.minimum if a is condition.args[0] else build.maximum)(b, a)
    return select(condition, a, b)


def _slots(condition: Node, ours: Slots, theirs: Slots) -> Slots:
    def slot(a: Any, b: Any) -> Any:
        if a is b:
            return a
        if a is None or b is None:
            return (and_(condition, a[0]), a[1]) if a else (and_(not_(condition), b[0]), b[1])
        return select(condition, a[0], b[0]), merged(condition, a[1], b[1])

    return Slots([slot(a, b) for a, b in zip_longest(ours, theirs)])


def picked(index: Node, items: Sequence[Any], start: int = 0) -> Any:
    """Return items[index - start]. Where there is no such item, it is any of them."""
    first = items[0]
    if all(item is first for item in items):
        return first
    if len(items) > 2 and all(kind_of(type(item)) for item in items):
        types = dict.fromkeys(map(type, items))
        kind = _widest(types)
        limit = EXACT if kind is float else 1 << 63
        if all(-limit <= item < limit for item in items if isinstance(item, int | np.integer)):
            place = build.subtract(index, start)
            guards = {each: looked_up([type(n) is each for n in items], place) for each in types}
            return number(looked_up([kind(item) for item in items], place), guards)
    is_row = isinstance(first, tuple) and type(first) not in (Slots, Grid)
    if is_row and all(type(item) is type(first) and len(item) == len(first) for item in items):
        columns = [picked(index, column, start) for column in zip(*items, strict=True)]
        return tuple.__new__(type(first), columns)
    if len(items) > 2 and all(type(item) in (str, BuiltinMethodType) for item in items):
        numbers = {item: place for place, item in enumerate(dict.fromkeys(items))}
        which = looked_up([numbers[item] for item in items], build.subtract(index, start))
        options = [(build.equal(which, place), item) for item, place in numbers.items()]
        return Either(options, which, list(numbers)) if len(numbers) > 1 else first
    half = len(items) // 2
    halves = picked(index, items[:half], start), picked(index, items[half:], start + half)
    return merged(build.less(index, start + half), *halves)


def looked_up(items: Any, index: Node) -> Node:
    """Return an item of a flat table of numbers."""
    table = np.asarray(items)
    if (table == table[0]).all():
        return build.constant(table[0])
    if index.op is Op.LOOK_UP and index.low >= 0 and index.high < len(table):
        return build.look_up(table[index.data.items], index.args[0])
    return build.look_up(table, index)
