"""NumPy on small arrays, item by item."""

import operator
from collections.abc import Sequence
from enum import Enum
from functools import partial, reduce
from typing import Any

import numpy as np

from lifelab._rules.graph.build import and_
from lifelab._rules.graph.nodes import Op, ordered
from lifelab._rules.symbolic.branching import branch
from lifelab._rules.symbolic.calling import call, implements, is_array, truth
from lifelab._rules.symbolic.iteration import slots_of
from lifelab._rules.symbolic.library import arithmetic  # noqa: F401 (It fills CORES.)
from lifelab._rules.symbolic.library.grids import (
    UnknownError,
    asked,
    cast,
    grid_of,
    implements_on_arrays,
    is_scalar,
    places_in,
    value_of,
    varies_by_cell,
    whole_grid,
)
from lifelab._rules.symbolic.library.numbers import CORES, by_type
from lifelab._rules.symbolic.library.slots import length
from lifelab._rules.symbolic.native import parameters_in
from lifelab._rules.symbolic.state import StuckError, throw
from lifelab._rules.symbolic.values import (
    Box,
    Grid,
    Number,
    Routine,
    Slots,
    is_number,
    merged,
    node_of,
    number,
    types_of,
)

_OF_ONE_VALUE = operator.index, operator.truth, operator.not_
_SMALL = 64  # A larger array is not worked out item by item from parameters alone.


@implements_on_arrays(np.array, np.ndarray.astype, np.ndarray.copy, np.copy)
def _array(value: Any, dtype: Any = None) -> Any:
    return Box(np.ndarray, grid_of(value, dtype))


@implements_on_arrays(np.asarray, np.asanyarray)
def _as_array(value: Any, dtype: Any = None) -> Any:
    same = is_array(value) and (dtype is None or grid_of(value).dtype == dtype)
    return value if same else _array(value, dtype)


implements_on_arrays(np.fromiter)(lambda items, dtype: _array(Box(list, slots_of(items)), dtype))
implements_on_arrays(np.shape)(lambda value: whole_grid(value).shape)
implements_on_arrays(np.ndim)(lambda value: len(grid_of(value).shape))
implements_on_arrays(np.size)(lambda value: number(length(grid_of(value).slots)))
implements_on_arrays(np.ndarray.item, np.generic.item)(lambda value: _listed(grid_of(value), True))
implements_on_arrays(np.ndarray.tolist)(lambda value: _listed(grid_of(value), False))
for _function in np.zeros_like, np.ones_like, np.empty_like:
    implements_on_arrays(_function)(
        partial(
            lambda make, a, dtype=None: call(make, np.zeros(*whole_grid(a)[:2]), dtype), _function
        )
    )


def _listed(grid: Grid, single: bool) -> Any:
    if grid.dtype.kind == "c":
        return NotImplemented
    slots = Slots([(guard, number(node_of(item))) for guard, item in grid.slots])
    if single or not grid.shape:
        return slots[0][1] if len(slots) == 1 and slots.full else NotImplemented
    if len(grid.shape) == 1:
        return Box(list, slots)
    rows = slots_of(Box(np.ndarray, grid)).items
    return Box(list, Slots.of(_listed(grid_of(row), False) for row in rows))


@implements(getattr)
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
        case "real" | "imag" if grid.dtype.kind == "c":
            return call(getattr(np, name), array)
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
    shape = asked(np.broadcast_shapes, *(grid.shape for grid in grids))
    varying = [each for each in operands if varies_by_cell(each)]
    if np.prod(shape) > _SMALL and all(type(each) is Number for each in varying):
        nodes = [each.node for each in varying]
        if all(n.args or n.op in (Op.PARAMETER, Op.CONSTANT) for n in ordered(nodes)):
            raise StuckError("it makes a large array", parameters_in(nodes))
    columns = []
    for grid in grids:
        slots = grid.slots
        columns.append([slots[i] for i in np.broadcast_to(places_in(grid), shape).flat])
    if dtype is None:
        dtype = np.asarray(asked(function, *map(_sample, operands))).dtype
    lists = {
        tuple(g for g, _ in column)
        for column, grid in zip(columns, grids, strict=True)
        if grid.shape
    }
    if len(lists) > 1:  # Their lengths differ from cell to cell, and not in step.
        raise UnknownError
    results = []
    for row in zip(*columns, strict=True):
        guard, items = reduce(and_, (g for g, _ in row)), [item for _, item in row]
        item = branch(guard, lambda items=items: cast(call(function, *items), dtype), dtype.type)  # type: ignore[misc]
        results.append((guard, item))
    return value_of(Grid(shape, dtype, Slots(results)))


def _sample(value: Any) -> Any:
    """Return a real number or array that NumPy takes to have the same type."""
    if not is_number(value):
        return np.ones(1, grid_of(value).dtype)
    kind: Any = next(iter(types_of(value)))
    return np.int64(1) if issubclass(kind, Enum) else kind(1)


def _on_arrays(function: Any, *operands: Any) -> Any:
    takes_lists = isinstance(function, np.ufunc) and not all(map(is_scalar, operands))
    if not (takes_lists or any(map(is_array, operands))):
        return NotImplemented
    return _item_by_item(function, operands)


def _in_place(function: Any, array: Any, other: Any) -> Any:
    if type(array) is not Box or not is_array(array):
        return NotImplemented
    old, new = whole_grid(array), whole_grid(call(function, array, other))
    if new.shape != old.shape or not np.can_cast(new.dtype, old.dtype, "same_kind"):
        throw(TypeError)
    array.change(grid_of(Box(np.ndarray, new), old.dtype))
    return array


for _function in CORES:
    _is_operator = _function is abs or getattr(_function, "__module__", "") == "_operator"
    if isinstance(_function, np.ufunc) or (_is_operator and _function not in _OF_ONE_VALUE):
        implements_on_arrays(_function)(partial(_on_arrays, _function))
for _name in "real", "imag", "angle", "conjugate":
    _function = getattr(np, _name)
    implements_on_arrays(_function)(partial(_on_arrays, _function))
for _name in "add sub mul truediv floordiv mod pow lshift rshift and or xor".split():  # noqa: SIM905
    implements_on_arrays(getattr(operator, f"__i{_name}__"))(
        partial(_in_place, getattr(operator, f"__{_name}__"))
    )


@implements_on_arrays(np.where)
def _where(condition: Any, a: Any, b: Any) -> Any:
    if type(a) is Number and len(a.types) > 1:
        return by_type(a, lambda one: call(np.where, condition, one, b))
    if type(b) is Number and len(b.types) > 1:
        return by_type(b, partial(call, np.where, condition, a))
    dtype = np.result_type(_sample(a), _sample(b))
    choose = Routine(lambda test, x, y: merged(truth(test), x, y))
    return _item_by_item(choose, [condition, a, b], dtype)
