"""Move the items of arrays about, and look them up, in arrays of any size.

A function that only moves items is really called, on arrays of the items' places.
"""

import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from lifelab._rules.graph import build
from lifelab._rules.graph.build import TRUE, and_
from lifelab._rules.graph.nodes import Array
from lifelab._rules.symbolic.branching import branch
from lifelab._rules.symbolic.calling import is_array, truth
from lifelab._rules.symbolic.iteration import slots_of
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
    as_index,
    checked_index,
    is_sequence,
    item_at,
    length,
)
from lifelab._rules.symbolic.state import now, spend
from lifelab._rules.symbolic.values import (
    Box,
    Grid,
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


def _moved(function: Any, places: Sequence[int], *arguments: Any, **options: Any) -> Any:
    """Call a function that moves the items of the arguments at some places, or -1 for a list."""
    others = [each for place, each in enumerate(arguments) if place and place not in places]
    if not is_plain((*others, *options.values())):
        raise UnknownError
    slots: list[Any] = []
    dtypes = []

    def numbered(value: Any) -> Any:
        grid = whole_grid(value)
        dtypes.append(grid.dtype)
        slots.extend(grid.slots)
        return places_in(grid) + (len(slots) - int(np.prod(grid.shape)))

    given = list(arguments)
    for place in places:
        if place < 0:
            given[0] = [numbered(each) for each in slots_of(given[0]).items]
        elif place < len(given):
            given[place] = numbered(given[place])
    result = np.asarray(asked(function, *given, **options))
    dtype = dtypes[0] if function is np.insert else np.result_type(*dtypes)
    value = value_of(
        Grid(result.shape, dtype, Slots([(TRUE, cast(slots[i][1], dtype)) for i in result.flat]))
    )
    if places[0] == 0 and is_array(value) and np.may_share_memory(result, given[0]):
        for array in value, arguments[0]:
            if type(array) is Box and is_array(array):
                array.viewed = True
    return value


_MOVES = (
    "reshape ravel transpose swapaxes squeeze repeat take diagonal flatten roll flip fliplr flipud "
    "rot90 delete tile expand_dims moveaxis broadcast_to"
)
for _name in _MOVES.split():
    for _function in filter(None, (getattr(np, _name, None), getattr(np.ndarray, _name, None))):
        implements_on_arrays(_function)(partial(_moved, _function, [0]))
for _join in np.concatenate, np.stack, np.hstack, np.vstack, np.column_stack:
    implements_on_arrays(_join)(partial(_moved, _join, [-1]))
implements_on_arrays(np.append)(partial(_moved, np.append, [0, 1]))
implements_on_arrays(np.insert)(partial(_moved, np.insert, [0, 2]))


def _plain_key(key: Any) -> Any:
    """Return an index that is the same for every cell as the real thing."""
    if isinstance(key, tuple):
        return tuple(map(_plain_key, key))
    if type(key) is Box:
        grid = grid_of(key)
        return np.array(grid.slots.items, grid.dtype).reshape(grid.shape)
    return key


@implements_on_arrays(operator.getitem)
def _item(array: Any, key: Any) -> Any:
    if not is_array(array):
        return NotImplemented
    grid = grid_of(array)
    if not varies_by_cell(key) and (type(grid.inside) is not Slots or grid.inside.full):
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
                value_of(Grid(mask.shape, grid.dtype, Slots(found)))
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
            raise UnknownError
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
        raise UnknownError
    else:
        if (key := (Array, id(grid.inside))) not in now.memory:
            now.memory[key] = grid.inside, Array(grid.inside.reshape(-1))
        spend(size)
        places = (build.add(build.multiply(index, size), place) for place in range(size))
        items = [number(build.look_up(now.memory[key][1], at), grid.dtype.type) for at in places]
    row = value_of(Grid(shape, grid.dtype, Slots.of(items)))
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
    except UnknownError:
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


@implements_on_arrays(operator.setitem)
def _set_item(array: Any, key: Any, value: Any) -> Any:
    if type(array) is not Box or not is_array(array):
        return NotImplemented
    grid, new = whole_grid(array), grid_of(value, grid_of(array).dtype)
    items, keys = grid.slots.items, key if isinstance(key, tuple) else (key,)
    if not varies_by_cell(key):
        places = np.asarray(asked(places_in(grid).__getitem__, _plain_key(key)))
        sources, given = (
            asked(np.broadcast_to, places_in(new), places.shape),
            whole_grid(value) and new.slots.items,
        )
        for place, source in zip(places.flat, sources.flat, strict=True):
            items[place] = given[source]
        return array.change(grid._replace(inside=Slots.of(items)))
    if is_array(key) and grid_of(key).dtype.kind == "b" and grid_of(key).shape == grid.shape:
        hits = [truth(wanted) for wanted in whole_grid(key).slots.items]
    elif all(map(is_number, keys)) and len(keys) == len(grid.shape):
        index = _flat_index(grid.shape, keys)
        hits = [build.equal(index, place) for place in range(len(items))]
    else:
        return NotImplemented
    if new.shape:
        return NotImplemented
    changed = (merged(hit, new.slots[0][1], item) for hit, item in zip(hits, items, strict=True))
    return array.change(grid._replace(inside=Slots.of(changed)))
