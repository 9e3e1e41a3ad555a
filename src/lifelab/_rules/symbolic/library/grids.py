"""Take any value as NumPy would, as an array whose items may depend on the cell."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lifelab._rules.symbolic.calling import call, implements, is_array
from lifelab._rules.symbolic.iteration import slots_of
from lifelab._rules.symbolic.library.complexes import as_pair, is_complex
from lifelab._rules.symbolic.library.slots import is_sequence
from lifelab._rules.symbolic.state import now, spend
from lifelab._rules.symbolic.values import (
    Box,
    Grid,
    Number,
    Slots,
    is_number,
    is_plain,
    kind_of,
    number,
    types_of,
)


class UnknownError(Exception):
    """These arguments are not handled here."""


def implements_on_arrays(*functions: Any) -> Callable[[Any], Any]:
    """Register an implementation for arrays. One of only plain numbers is left to NumPy."""

    def register(implementation: Callable[..., Any]) -> Any:
        def guarded(*arguments: Any, **options: Any) -> Any:
            if not varies_by_cell(arguments) and not varies_by_cell(tuple(options.values())):
                return NotImplemented
            try:
                return implementation(*arguments, **options)
            except UnknownError:
                return NotImplemented
            except TypeError as error:
                if error.__traceback__ and error.__traceback__.tb_next:
                    raise
                return NotImplemented

        implements(*functions)(guarded)
        return implementation

    return register


def varies_by_cell(value: Any) -> bool:
    if type(value) is Box:
        inside = value.place.get()
        inside = inside.inside if type(inside) is Grid else inside
        return type(inside) is Slots and (not inside.full or varies_by_cell(tuple(inside.items)))
    if isinstance(value, tuple) and id(value) not in now.outside:
        return any(map(varies_by_cell, value))
    return not is_plain(value)


def asked(function: Any, *arguments: Any, **options: Any) -> Any:
    """Ask NumPy for a shape or a type, on stand-in arrays. Any complaint is left to a real call."""
    try:
        return function(*arguments, **options)
    except (TypeError, ValueError, IndexError, OverflowError):
        raise UnknownError from None


def is_scalar(value: Any) -> bool:
    return is_number(value) or is_complex(value)


def cast(item: Any, dtype: np.dtype[Any]) -> Any:
    if dtype == np.complex128 and (is_number(item) or is_complex(item)):
        return as_pair(item)
    if kind_of(dtype.type) is None or is_complex(item):
        raise UnknownError
    if type(item) is Number and dtype.type is np.float64:
        return number(item.node, np.float64)
    return item if type(item) is dtype.type else call(dtype.type, item)


def grid_of(value: Any, dtype: Any = None) -> Grid:
    """Return anything that NumPy takes as an array."""
    if is_array(value):
        grid = value.place.get() if type(value) is Box else Grid.of(value)
        if dtype is None or grid.dtype == dtype:
            return grid
        shape, slots = grid.shape, grid.slots
    else:
        shape, slots = _nested(value)
    dtype = _common_type(slots.items) if dtype is None else asked(np.dtype, dtype)
    spend(len(slots) // 8)
    return Grid(shape, dtype, Slots([(guard, cast(item, dtype)) for guard, item in slots]))


def _nested(value: Any) -> tuple[tuple[int, ...], Slots]:
    if is_scalar(value):
        return (), Slots.of([value])
    if is_array(value):
        grid = grid_of(value)
        return grid.shape, grid.slots
    if not is_sequence(value) and type(value) is not range:
        raise UnknownError
    slots = slots_of(value)
    if all(map(is_scalar, slots.items)):
        return (len(slots),), slots
    rows = [_nested(item) for item in slots.items]
    if not slots.full or len({shape for shape, _ in rows}) > 1 or not all(s.full for _, s in rows):
        raise UnknownError
    return (len(rows), *rows[0][0]), Slots([slot for _, row in rows for slot in row])


def _common_type(items: Sequence[Any]) -> np.dtype[Any]:
    def dtypes(kinds: Any) -> list[Any]:
        return [np.dtype(kind if issubclass(kind, np.generic) else kind_of(kind)) for kind in kinds]

    if any(map(is_complex, items)):
        return np.dtype(complex)
    mixes = {tuple(types_of(item)) for item in items}
    widest = (
        np.result_type(*(d for mix in mixes for d in dtypes(mix))) if mixes else np.dtype(float)
    )
    sure = [d for mix in mixes if len(mix) == 1 for d in dtypes(mix)]
    varies = any(len(mix) > 1 for mix in mixes) and not (now.rounds and widest.kind == "f")
    if varies and (not sure or np.result_type(*sure) != widest):
        raise UnknownError
    return widest


def value_of(grid: Grid) -> Any:
    """Return an array, or as NumPy does if it has no axes, its item."""
    return Box(np.ndarray, grid) if grid.shape else grid.slots[0][1]


def whole_grid(value: Any) -> Grid:
    grid = grid_of(value)
    if type(grid.inside) is Slots and not grid.inside.full:
        raise UnknownError
    return grid


def places_in(grid: Grid) -> Any:
    return np.arange(int(np.prod(grid.shape))).reshape(grid.shape)
