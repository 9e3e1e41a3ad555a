"""NumPy on small arrays, item by item, and look-ups in large ones.

A function that only moves items about is really called, on arrays of the items' numbers.
"""

import math
import operator
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial, reduce
from typing import Any

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.build import TRUE, and_
from lifelab._rules.graph.nodes import Array, Op, ordered
from lifelab._rules.symbolic.branching import branch
from lifelab._rules.symbolic.calling import call, is_array, means, truth
from lifelab._rules.symbolic.iteration import slots_of
from lifelab._rules.symbolic.library.folds import rounded_total
from lifelab._rules.symbolic.library.numbers import CORES, by_type
from lifelab._rules.symbolic.library.sequences import (
    as_index,
    checked_index,
    is_sequence,
    item_at,
    length,
    places_of,
)
from lifelab._rules.symbolic.native import parameters_in
from lifelab._rules.symbolic.state import StuckError, fail, now, spend, throw
from lifelab._rules.symbolic.values import (
    Box,
    Grid,
    Number,
    Routine,
    Slots,
    is_number,
    is_plain,
    kind_of,
    merged,
    node_of,
    number,
    picked,
    types_of,
)

_OF_ONE_VALUE = operator.index, operator.truth, operator.not_
_SMALL = 64  # A larger array is not worked out item by item from parameters alone.


class _UnknownError(Exception):
    """These arguments have no meaning here."""


def _meaning(*functions: Any) -> Callable[[Any], Any]:
    """Register a meaning for arrays. One of only plain numbers is left to NumPy."""

    def register(meaning: Callable[..., Any]) -> Any:
        def guarded(*arguments: Any, **options: Any) -> Any:
            if not _varies(arguments) and not _varies(tuple(options.values())):
                return NotImplemented
            try:
                return meaning(*arguments, **options)
            except _UnknownError:
                return NotImplemented
            except TypeError as error:
                if error.__traceback__ and error.__traceback__.tb_next:
                    raise
                return NotImplemented

        means(*functions)(guarded)
        return meaning

    return register


def _varies(value: Any) -> bool:
    if type(value) is Box:
        inside = value.place.get()
        inside = inside.inside if type(inside) is Grid else inside
        return type(inside) is Slots and (not inside.full or _varies(tuple(inside.items)))
    if isinstance(value, tuple) and id(value) not in now.outside:
        return any(map(_varies, value))
    return not is_plain(value)


def _really(function: Any, *arguments: Any, **options: Any) -> Any:
    """Ask NumPy for a shape or a type, on stand-in arrays. Any complaint is left to a real call."""
    try:
        return function(*arguments, **options)
    except (TypeError, ValueError, IndexError, OverflowError):
        raise _UnknownError from None


def _cast(item: Any, dtype: np.dtype[Any]) -> Any:
    if kind_of(dtype.type) is None:
        raise _UnknownError
    if type(item) is Number and dtype.type is np.float64:
        return number(item.node, np.float64)
    return item if type(item) is dtype.type else call(dtype.type, item)


def grid_of(value: Any, dtype: Any = None) -> Grid:
    """Return anything that NumPy takes as an array."""
    if is_array(value):
        grid = value.place.get() if type(value) is Box else Grid.of(value)
        if dtype is None or grid.dtype == dtype:
            return grid  # type: ignore[no-any-return]
        shape, slots = grid.shape, grid.slots
    else:
        shape, slots = _nested(value)
    dtype = _common_type(slots.items) if dtype is None else _really(np.dtype, dtype)
    spend(len(slots) // 8)
    return Grid(shape, dtype, Slots([(guard, _cast(item, dtype)) for guard, item in slots]))


def _nested(value: Any) -> tuple[tuple[int, ...], Slots]:
    if is_number(value):
        return (), Slots.of([value])
    if is_array(value):
        grid = grid_of(value)
        return grid.shape, grid.slots
    if not is_sequence(value) and type(value) is not range:
        raise _UnknownError
    slots = slots_of(value)
    if all(map(is_number, slots.items)):
        return (len(slots),), slots
    rows = [_nested(item) for item in slots.items]
    if not slots.full or len({shape for shape, _ in rows}) > 1 or not all(s.full for _, s in rows):
        raise _UnknownError
    return (len(rows), *rows[0][0]), Slots([slot for _, row in rows for slot in row])


def _common_type(items: Sequence[Any]) -> np.dtype[Any]:
    def dtypes(kinds: Any) -> list[Any]:
        return [np.dtype(kind if issubclass(kind, np.generic) else kind_of(kind)) for kind in kinds]

    mixes = {tuple(types_of(item)) for item in items}
    widest = (
        np.result_type(*(d for mix in mixes for d in dtypes(mix))) if mixes else np.dtype(float)
    )
    sure = [d for mix in mixes if len(mix) == 1 for d in dtypes(mix)]
    varies = any(len(mix) > 1 for mix in mixes) and not (now.rounds and widest.kind == "f")
    if varies and (not sure or np.result_type(*sure) != widest):
        raise _UnknownError
    return widest


def _value(grid: Grid) -> Any:
    """Return an array, or as NumPy does if it has no axes, its item."""
    return Box(np.ndarray, grid) if grid.shape else grid.slots[0][1]


def _whole(value: Any) -> Grid:
    grid = grid_of(value)
    if type(grid.inside) is Slots and not grid.inside.full:
        raise _UnknownError
    return grid


@_meaning(np.array, np.ndarray.astype, np.ndarray.copy, np.copy)
def _array(value: Any, dtype: Any = None) -> Any:
    return Box(np.ndarray, grid_of(value, dtype))


@_meaning(np.asarray, np.asanyarray)
def _as_array(value: Any, dtype: Any = None) -> Any:
    same = is_array(value) and (dtype is None or grid_of(value).dtype == dtype)
    return value if same else _array(value, dtype)


_meaning(np.fromiter)(lambda items, dtype: _array(Box(list, slots_of(items)), dtype))
_meaning(np.shape)(lambda value: _whole(value).shape)
_meaning(np.ndim)(lambda value: len(grid_of(value).shape))
_meaning(np.size)(lambda value: number(length(grid_of(value).slots)))
_meaning(np.ndarray.item, np.generic.item)(lambda value: _listed(grid_of(value), True))
_meaning(np.ndarray.tolist)(lambda value: _listed(grid_of(value), False))
for _function in np.zeros_like, np.ones_like, np.empty_like:
    _meaning(_function)(
        partial(lambda make, a, dtype=None: call(make, np.zeros(*_whole(a)[:2]), dtype), _function)
    )


def _listed(grid: Grid, single: bool) -> Any:
    slots = Slots([(guard, number(node_of(item))) for guard, item in grid.slots])
    if single or not grid.shape:
        return slots[0][1] if len(slots) == 1 and slots.full else NotImplemented
    if len(grid.shape) == 1:
        return Box(list, slots)
    rows = slots_of(Box(np.ndarray, grid)).items
    return Box(list, Slots.of(_listed(grid_of(row), False) for row in rows))


@means(getattr)
def _attribute(array: Any, name: Any) -> Any:
    if not is_array(array) or type(name) is not str:
        return NotImplemented
    grid = grid_of(array)
    match name:
        case "shape":
            return (number(length(grid.slots)),) if len(grid.shape) == 1 else grid.shape
        case "size":
            return number(length(grid.slots))
        case "ndim" | "dtype":
            return len(grid.shape) if name == "ndim" else grid.dtype
        case "T" | "flat":
            return call(np.transpose, array) if name == "T" else Box(tuple, grid.slots)
    return NotImplemented


def _item_by_item(function: Any, operands: Sequence[Any], dtype: Any = None) -> Any:
    """Apply a function of numbers, with broadcasting."""
    if any(mixed := [type(each) is Number and len(each.types) > 1 for each in operands]):
        place = mixed.index(True)
        return by_type(
            operands[place],
            lambda one: _item_by_item(
                function, [*operands[:place], one, *operands[place + 1 :]], dtype
            ),
        )
    grids = [
        Grid((), np.dtype(object), Slots.of([v])) if is_number(v) else grid_of(v) for v in operands
    ]
    shape = _really(np.broadcast_shapes, *(grid.shape for grid in grids))
    varying = [each for each in operands if _varies(each)]
    if np.prod(shape) > _SMALL and all(type(each) is Number for each in varying):
        nodes = [each.node for each in varying]
        if all(n.args or n.op in (Op.PARAMETER, Op.CONSTANT) for n in ordered(nodes)):
            raise StuckError("it makes a large array", parameters_in(nodes))
    columns = []
    for grid in grids:
        slots = grid.slots
        columns.append([slots[i] for i in np.broadcast_to(_numbers(grid), shape).flat])
    if dtype is None:
        dtype = np.asarray(_really(function, *map(_sample, operands))).dtype
    lists = {
        tuple(g for g, _ in column)
        for column, grid in zip(columns, grids, strict=True)
        if grid.shape
    }
    if len(lists) > 1:  # Their lengths differ from cell to cell, and not in step.
        raise _UnknownError
    results = []
    for row in zip(*columns, strict=True):
        guard, items = reduce(and_, (g for g, _ in row)), [item for _, item in row]
        item = branch(guard, lambda items=items: _cast(call(function, *items), dtype), dtype.type)  # type: ignore[misc]
        results.append((guard, item))
    return _value(Grid(shape, dtype, Slots(results)))


def _sample(value: Any) -> Any:
    """Return a real number or array that NumPy takes to have the same type."""
    if not is_number(value):
        return np.ones(1, grid_of(value).dtype)
    kind = next(iter(types_of(value)))
    return np.int64(1) if issubclass(kind, Enum) else kind(1)


def _numbers(grid: Grid) -> Any:
    return np.arange(int(np.prod(grid.shape))).reshape(grid.shape)


def _on_arrays(function: Any, *operands: Any) -> Any:
    takes_lists = isinstance(function, np.ufunc) and not all(map(is_number, operands))
    if not (takes_lists or any(map(is_array, operands))):
        return NotImplemented
    return _item_by_item(function, operands)


def _in_place(function: Any, array: Any, other: Any) -> Any:
    if type(array) is not Box or not is_array(array):
        return NotImplemented
    old, new = _whole(array), _whole(call(function, array, other))
    if new.shape != old.shape or not np.can_cast(new.dtype, old.dtype, "same_kind"):
        throw(TypeError)
    array.change(grid_of(Box(np.ndarray, new), old.dtype))
    return array


for _function in CORES:
    _is_operator = _function is abs or getattr(_function, "__module__", "") == "_operator"
    if isinstance(_function, np.ufunc) or (_is_operator and _function not in _OF_ONE_VALUE):
        _meaning(_function)(partial(_on_arrays, _function))
for _name in "add sub mul truediv floordiv mod pow lshift rshift and or xor".split():  # noqa: SIM905
    _meaning(getattr(operator, f"__i{_name}__"))(
        partial(_in_place, getattr(operator, f"__{_name}__"))
    )


@_meaning(np.where)
def _where(condition: Any, a: Any, b: Any) -> Any:
    for place, value in enumerate((a, b)):
        if type(value) is Number and len(value.types) > 1:
            return by_type(
                value,
                lambda one, i=place: call(np.where, condition, *((a, one) if i else (one, b))),
            )  # type: ignore[misc]
    dtype = np.result_type(_sample(a), _sample(b))
    choose = Routine(lambda test, x, y: merged(truth(test), x, y))
    return _item_by_item(choose, [condition, a, b], dtype)


def _moved(function: Any, places: Sequence[int], *arguments: Any, **options: Any) -> Any:
    """Call a function that moves the items of the arguments at some places, or -1 for a list."""
    if not is_plain(
        (
            *(a for i, a in enumerate(arguments) if i not in places and i != -1 - places[0]),
            *options.values(),
        )
    ):
        raise _UnknownError
    slots: list[Any] = []
    dtypes = []

    def numbered(value: Any) -> Any:
        grid = _whole(value)
        dtypes.append(grid.dtype)
        slots.extend(grid.slots)
        return _numbers(grid) + (len(slots) - int(np.prod(grid.shape)))

    given = list(arguments)
    for place in places:
        if place < 0:
            given[0] = [numbered(each) for each in slots_of(given[0]).items]
        elif place < len(given):
            given[place] = numbered(given[place])
    result = np.asarray(_really(function, *given, **options))
    dtype = dtypes[0] if function is np.insert else np.result_type(*dtypes)
    value = _value(
        Grid(result.shape, dtype, Slots([(TRUE, _cast(slots[i][1], dtype)) for i in result.flat]))
    )
    if places[0] == 0 and is_array(value) and np.may_share_memory(result, given[0]):
        for array in value, arguments[0]:
            if type(array) is Box and is_array(array):
                array.viewed = True
    return value


_MOVES = (
    "reshape ravel transpose swapaxes squeeze repeat take diagonal flatten roll flip fliplr flipud "
    "rot90 delete tile expand_dims moveaxis"
)
for _name in _MOVES.split():
    for _function in filter(None, (getattr(np, _name, None), getattr(np.ndarray, _name, None))):
        _meaning(_function)(partial(_moved, _function, [0]))
for _function in np.concatenate, np.stack, np.hstack, np.vstack, np.column_stack:
    _meaning(_function)(partial(_moved, _function, [-1]))
_meaning(np.append)(partial(_moved, np.append, [0, 1]))
_meaning(np.insert)(partial(_moved, np.insert, [0, 2]))


def _plain_key(key: Any) -> Any:
    """Return an index that is the same for every cell as the real thing."""
    if isinstance(key, tuple):
        return tuple(map(_plain_key, key))
    if type(key) is Box:
        grid = grid_of(key)
        return np.array(grid.slots.items, grid.dtype).reshape(grid.shape)
    return key


@_meaning(operator.getitem)
def _item(array: Any, key: Any) -> Any:
    if not is_array(array):
        return NotImplemented
    grid = grid_of(array)
    if not _varies(key) and (type(grid.inside) is not Slots or grid.inside.full):
        return _moved(operator.getitem, [0], array, _plain_key(key))
    keys = key if isinstance(key, tuple) else (key,)
    if all(map(is_number, keys)) and len(keys) <= len(grid.shape):
        return _at(grid, keys)
    if is_array(key) or (is_sequence(key) and not isinstance(key, tuple)):
        mask = grid_of(key)
        if mask.dtype.kind != "b":
            found = [
                (g, branch(g, partial(_at, grid, [n]), grid.dtype.type)) for g, n in mask.slots
            ]
            return (
                _value(Grid(mask.shape, grid.dtype, Slots(found)))
                if len(grid.shape) == 1
                else NotImplemented
            )
        pairs = list(zip(grid.slots, mask.slots, strict=False))
        if mask.shape == grid.shape and all(a[0] is b[0] for a, b in pairs):
            slots = Slots([(and_(g, truth(wanted)), item) for (g, item), (_, wanted) in pairs])
            return Box(np.ndarray, Grid((len(slots),), grid.dtype, slots))
    return NotImplemented


def _flat_index(sides: Sequence[Any], keys: Sequence[Any]) -> Any:
    index = build.constant(0)
    for side, key in zip(sides, keys, strict=False):
        if bool in types_of(key) or np.bool_ in types_of(key):  # To NumPy that is a mask.
            raise _UnknownError
        index = build.add(build.multiply(index, side), checked_index(as_index(key), side))  # type: ignore[arg-type]
    return index


def _at(grid: Grid, keys: Sequence[Any]) -> Any:
    """Return an item or a row, whose place depends on the cell."""
    if type(grid.inside) is Slots and len(grid.shape) == 1:
        return item_at(grid.inside, _flat_index([length(grid.inside)], keys))
    index, shape = _flat_index(grid.shape, keys), grid.shape[len(keys) :]
    size = int(np.prod(shape))
    if type(grid.inside) is Slots:
        items = [picked(index, grid.inside.items[place::size]) for place in range(size)]
    elif kind_of(grid.dtype.type) is None:
        raise _UnknownError
    else:
        if (key := (Array, id(grid.inside))) not in now.memory:
            now.memory[key] = grid.inside, Array(grid.inside.reshape(-1))
        spend(size)
        places = (build.add(build.multiply(index, size), place) for place in range(size))
        items = [number(build.look_up(now.memory[key][1], at), grid.dtype.type) for at in places]
    row = _value(Grid(shape, grid.dtype, Slots.of(items)))
    if shape:
        row.viewed = True
    return row


def nested_item(table: Any, keys: Sequence[Any]) -> Any:
    """Return table[a][b] as one look-up, if the table is a full block of numbers of one type."""
    if is_plain(tuple(keys)) or not all(map(is_number, keys)):
        return NotImplemented
    if (key := (nested_item, id(table))) not in now.memory:
        now.memory[key] = _block(table)
    array, kind = now.memory[key]
    if array is None or array.ndim != len(keys):
        return NotImplemented
    try:
        whole = [key if type(table) is np.ndarray else number(as_index(key)) for key in keys]  # type: ignore[arg-type]
        return number(node_of(_at(Grid.of(array), whole)), kind)
    except _UnknownError:
        return NotImplemented


def _block(table: Any) -> tuple[Any, Any]:
    if type(table) is np.ndarray:
        return table, table.dtype.type
    level, shape = [table], []
    while all(type(row) in (list, tuple) for row in level) and len({*map(len, level)}) == 1:
        shape.append(len(level[0]))
        level = [item for row in level for item in row]
    kinds = {*map(type, level)}
    if len(kinds) != 1 or not is_number(level[0]) or np.array(level).dtype.kind not in "bif":
        return None, None
    return np.array(level).reshape(shape), kinds.pop()


@_meaning(operator.setitem)
def _set_item(array: Any, key: Any, value: Any) -> Any:
    if type(array) is not Box or not is_array(array):
        return NotImplemented
    grid, new = _whole(array), grid_of(value, grid_of(array).dtype)
    items, keys = grid.slots.items, key if isinstance(key, tuple) else (key,)
    if not _varies(key):
        places = np.asarray(_really(_numbers(grid).__getitem__, _plain_key(key)))
        sources, given = (
            _really(np.broadcast_to, _numbers(new), places.shape),
            _whole(value) and new.slots.items,
        )
        for place, source in zip(places.flat, sources.flat, strict=True):
            items[place] = given[source]
        return array.change(grid._replace(inside=Slots.of(items)))
    if is_array(key) and grid_of(key).dtype.kind == "b" and grid_of(key).shape == grid.shape:
        hits = [truth(wanted) for wanted in _whole(key).slots.items]
    elif all(map(is_number, keys)) and len(keys) == len(grid.shape):
        index = _flat_index(grid.shape, keys)
        hits = [build.equal(index, place) for place in range(len(items))]
    else:
        return NotImplemented
    if new.shape:
        return NotImplemented
    changed = (merged(hit, new.slots[0][1], item) for hit, item in zip(hits, items, strict=True))
    return array.change(grid._replace(inside=Slots.of(changed)))


def _total(slots: Slots, dtype: np.dtype[Any], weights: Any = None) -> Any:
    nodes = [build.select(guard, node_of(item), False) for guard, item in slots]
    total = rounded_total(nodes, weights, single=dtype == np.float32)
    return number(total, dtype.type) if dtype.kind == "f" else _cast(number(total), dtype)


def _place_of(extreme: Any, slots: Slots, _: Any) -> Any:
    places = (number(place) for place in places_of(slots))
    rows = Slots([(g, (item, place)) for (g, item), place in zip(slots, places, strict=False)])
    return call(extreme, Box(tuple, rows), key=Routine(operator.itemgetter(0)))[1]


def _folded(function: Any, fold: Any, value: Any, axis: Any = None) -> Any:
    grid = grid_of(value)
    if not is_plain(axis) or isinstance(axis, tuple):
        return NotImplemented
    dtype, slots = np.asarray(_really(function, np.ones(1, grid.dtype))).dtype, grid.slots
    if axis is None or len(grid.shape) == 1:
        return _cast(fold(slots, dtype), dtype)
    lines = _really(np.moveaxis, _numbers(grid), axis, -1)
    parts = (Slots([slots[i] for i in line]) for line in lines.reshape(-1, lines.shape[-1]))
    return _value(
        Grid(lines.shape[:-1], dtype, Slots.of(_cast(fold(p, dtype), dtype) for p in parts))
    )


for _name, _fold in {
    "sum": _total,
    "prod": lambda slots, dtype: call(math.prod, Box(tuple, slots), start=dtype.type(1)),
    "max": lambda slots, _: call(max, Box(tuple, slots)),
    "min": lambda slots, _: call(min, Box(tuple, slots)),
    "any": lambda slots, _: call(any, Box(tuple, slots)),
    "all": lambda slots, _: call(all, Box(tuple, slots)),
    "argmax": partial(_place_of, max),
    "argmin": partial(_place_of, min),
}.items():
    _aliases = {"max": [np.amax], "min": [np.amin]}.get(_name, [])
    _meaning(getattr(np, _name), getattr(np.ndarray, _name), *_aliases)(
        partial(_folded, getattr(np, _name), _fold)
    )


@_meaning(np.dot, np.ndarray.dot, np.matmul, operator.matmul)
def _dot(left: Any, right: Any) -> Any:
    if not all(is_array(each) or is_sequence(each) for each in (left, right)):
        return NotImplemented
    a, b = _whole(left), _whole(right)
    if not {len(a.shape), len(b.shape)} <= {1, 2} or a.shape[-1] != b.shape[0]:
        return NotImplemented
    dtype, ours, theirs = np.result_type(a.dtype, b.dtype), a.slots.items, b.slots.items
    rows, columns = _numbers(a).reshape(-1, b.shape[0]), _numbers(b).reshape(b.shape[0], -1).T
    items = [
        _product([ours[i] for i in row], [theirs[i] for i in column], dtype)
        for row in rows.tolist()
        for column in columns.tolist()
    ]
    return _value(Grid(a.shape[:-1] + b.shape[1:], dtype, Slots.of(items)))


def _product(xs: list[Any], ys: list[Any], dtype: np.dtype[Any]) -> Any:
    for weights, items in (xs, ys), (ys, xs):
        if is_plain(tuple(weights)):
            return _total(Slots.of(items), dtype, np.array(weights, kind_of(dtype.type)).tolist())
    products = (number(build.multiply(node_of(x), node_of(y))) for x, y in zip(xs, ys, strict=True))
    return _total(Slots.of(products), dtype)


@_meaning(np.bincount)
def _bin_count(value: Any, *, minlength: Any = 0) -> Any:
    grid = grid_of(value)
    slots = grid.slots
    nodes = [build.as_int(node_of(item)) for item in slots.items]
    most = max([minlength - 1, *(node.high for node in nodes)]) if is_plain(minlength) else math.inf
    if grid.dtype.kind == "f" or len(grid.shape) != 1 or most > 256:
        return NotImplemented
    fail(
        build.any_of(and_(g, build.less(n, 0)) for (g, _), n in zip(slots, nodes, strict=True)),
        ValueError,
    )
    bins, later = [], build.FALSE
    for state in range(most, -1, -1):
        count = node_of(call(tuple.count, Box(tuple, slots), state))
        later = build.or_(later, TRUE if state < minlength else build.less(0, count))
        bins.append((later, number(count, np.int64)))
    return Box(np.ndarray, Grid((len(bins),), np.dtype(np.int64), Slots(bins[::-1])))
