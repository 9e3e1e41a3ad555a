"""Sums, extremes and products of arrays."""

import math
import operator
from functools import partial
from typing import Any

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.build import TRUE, and_
from lifelab._rules.symbolic.calling import call, is_array
from lifelab._rules.symbolic.iteration import slots_of
from lifelab._rules.symbolic.library.folds import doubt_order, is_better_listed, rounded_total
from lifelab._rules.symbolic.library.grids import (
    UnknownError,
    asked,
    cast,
    grid_of,
    implements_on_arrays,
    places_in,
    value_of,
    varies_by_cell,
    whole_grid,
)
from lifelab._rules.symbolic.library.slots import (
    is_sequence,
    places_of,
)
from lifelab._rules.symbolic.native import Crossing
from lifelab._rules.symbolic.state import fail, spend
from lifelab._rules.symbolic.values import (
    Box,
    Grid,
    Routine,
    Slots,
    is_plain,
    kind_of,
    node_of,
    number,
)


def _total(slots: Slots, dtype: np.dtype[Any], weights: Any = None) -> Any:
    if dtype.kind == "c":
        return call(sum, Box(tuple, slots))
    nodes = [build.select(guard, node_of(item), False) for guard, item in slots]
    if dtype.kind == "f" and is_better_listed(nodes):
        raise UnknownError
    total = rounded_total(nodes, weights, single=dtype == np.float32)
    return number(total, dtype.type) if dtype.kind == "f" else cast(number(total), dtype)


def _extreme(extreme: Any, slots: Slots, _: Any) -> Any:
    doubt_order(slots)
    return call(extreme, Box(tuple, slots))


def _place_of(extreme: Any, slots: Slots, _: Any) -> Any:
    doubt_order(slots)
    places = (number(place) for place in places_of(slots))
    rows = Slots([(g, (item, place)) for (g, item), place in zip(slots, places, strict=False)])
    return call(extreme, Box(tuple, rows), key=Routine(operator.itemgetter(0)))[1]


def _folded(function: Any, fold: Any, value: Any, axis: Any = None) -> Any:
    grid = grid_of(value)
    if (
        not is_plain(axis)
        or (grid.dtype.kind == "c" and function is not np.sum)
        or isinstance(axis, tuple)
    ):
        return NotImplemented
    dtype, slots = np.asarray(asked(function, np.ones(1, grid.dtype))).dtype, grid.slots
    if axis is None or len(grid.shape) == 1:
        return cast(fold(slots, dtype), dtype)
    lines = asked(np.moveaxis, places_in(grid), axis, -1)
    parts = (Slots([slots[i] for i in line]) for line in lines.reshape(-1, lines.shape[-1]))
    return value_of(
        Grid(lines.shape[:-1], dtype, Slots.of(cast(fold(p, dtype), dtype) for p in parts))
    )


for _name, _fold in {
    "sum": _total,
    "prod": lambda slots, dtype: call(math.prod, Box(tuple, slots), start=dtype.type(1)),
    "max": partial(_extreme, max),
    "min": partial(_extreme, min),
    "any": lambda slots, _: call(any, Box(tuple, slots)),
    "all": lambda slots, _: call(all, Box(tuple, slots)),
    "argmax": partial(_place_of, max),
    "argmin": partial(_place_of, min),
}.items():
    _aliases = {"max": [np.amax], "min": [np.amin]}.get(_name, [])
    implements_on_arrays(getattr(np, _name), getattr(np.ndarray, _name), *_aliases)(
        partial(_folded, getattr(np, _name), _fold)
    )


@implements_on_arrays(np.dot, np.ndarray.dot, np.matmul, operator.matmul)
def _dot(left: Any, right: Any) -> Any:
    if not all(is_array(each) or is_sequence(each) for each in (left, right)):
        return NotImplemented
    a, b = whole_grid(left), whole_grid(right)
    if not {len(a.shape), len(b.shape)} <= {1, 2} or a.shape[-1] != b.shape[0]:
        return NotImplemented
    dtype, ours, theirs = np.result_type(a.dtype, b.dtype), a.slots.items, b.slots.items
    rows, columns = places_in(a).reshape(-1, b.shape[0]), places_in(b).reshape(b.shape[0], -1).T
    items = [
        _product([ours[i] for i in row], [theirs[i] for i in column], dtype)
        for row in rows.tolist()
        for column in columns.tolist()
    ]
    return value_of(Grid(a.shape[:-1] + b.shape[1:], dtype, Slots.of(items)))


def _product(xs: list[Any], ys: list[Any], dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "c":
        return _total(Slots.of(map(partial(call, operator.mul), xs, ys)), dtype)
    for weights, items in (xs, ys), (ys, xs):
        if is_plain(tuple(weights)):
            return _total(Slots.of(items), dtype, np.array(weights, kind_of(dtype.type)).tolist())
    products = (number(build.multiply(node_of(x), node_of(y))) for x, y in zip(xs, ys, strict=True))
    return _total(Slots.of(products), dtype)


def _linear(function: Any, *arguments: Any, **options: Any) -> Any:
    """Call a function that is linear in each array, on each unit vector, to find its weights."""
    places = [place for place, each in enumerate(arguments) if varies_by_cell(each)]
    if len(places) != 1 or varies_by_cell(tuple(options.values())):
        return NotImplemented
    (place,), real = places, Crossing(lambda node: node.data).real
    grid, named = whole_grid(arguments[place]), {name: real(v) for name, v in options.items()}
    before, after = real(arguments[:place]), real(arguments[place + 1 :])
    if grid.dtype.kind not in "if" or not grid.shape or (function is np.gradient and place):
        return NotImplemented
    spend(len(items := grid.slots.items) ** 2 // 8)
    units = np.eye(len(items), dtype=grid.dtype).reshape(-1, *grid.shape)
    answers = [asked(function, *before, unit, *after, **named) for unit in units]
    weights = np.moveaxis(np.array(answers), 0, -1)
    sums = (_product(list(row), items, weights.dtype) for row in weights.reshape(-1, len(items)))
    result = value_of(Grid(weights.shape[:-1], weights.dtype, Slots.of(sums)))
    return tuple(slots_of(result).items) if isinstance(answers[0], tuple | list) else result


for _function in np.convolve, np.correlate, np.einsum, np.gradient, np.kron, np.tensordot:
    implements_on_arrays(_function)(partial(_linear, _function))


@implements_on_arrays(np.bincount)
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
    for state in range(int(most), -1, -1):
        count = node_of(call(tuple.count, Box(tuple, slots), state))
        later = build.or_(later, TRUE if state < minlength else build.less(0, count))
        bins.append((later, number(count, np.int64)))
    return Box(np.ndarray, Grid((len(bins),), np.dtype(np.int64), Slots(bins[::-1])))
