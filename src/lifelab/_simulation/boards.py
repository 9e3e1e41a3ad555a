"""A user's board as an array for each field, and back. Nothing is rounded but a float64.

Invariant: a checked array can be written to only if it is a copy, which nobody else has.
"""

import math
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import checked_states
from lifelab._cells.states import as_array
from lifelab._engines.protocol import Resources
from lifelab._errors import InputError, quoted
from lifelab._host.memory import ALWAYS_FITS, require_memory
from lifelab._rules.layout import Field, Layout

_NARROW = np.float16, np.float32  # A limit would be rounded if it were compared with these.
_DLPACK_CUDA_DEVICES = (2, 13)  # A card's own memory, and managed memory.


class Form(NamedTuple):
    """How results are to look, so that they are like the board that was given."""

    layout: Layout
    stack: tuple[int, ...]  # The axes before a board's: none, (board,) or (rule, board).
    tensor: bool = False

    def given(self, arrays: list[Any]) -> Any:
        """Return the user's value, from an array [board, ...] for each field."""
        shaped = [array.reshape(self.stack + tuple(array.shape[1:])) for array in arrays]
        if self.tensor:
            from lifelab._engines.cuda.borrowing import as_tensor

            return as_tensor(shaped[0])
        return self.layout.joined(shaped)


def is_dask_array(value: object) -> bool:
    """Return whether `value` is a Dask array, without importing Dask."""
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def on_gpu(array: object) -> bool:
    place = getattr(array, "__dlpack_device__", None)
    return place is not None and place()[0] in _DLPACK_CUDA_DEVICES


def fields_of(board: Any, layout: Layout, dimensions: int) -> tuple[list[Any], tuple[int, ...]]:
    """Return a board's arrays, whose values are not yet checked, and the shape that they fill."""
    if type(board) is np.ndarray and not layout.record:
        return [board], board.shape
    arrays = [
        each if is_dask_array(each) or on_gpu(each) else as_array(each)
        for each in _values(board, layout)
    ]
    shapes = [tuple(array.shape) for array in arrays]
    if any(math.isnan(side) for shape in shapes for side in shape):
        raise InputError("the Dask array's size is unknown; call its compute_chunk_sizes() first")
    whole = max(shapes, key=len)
    for field, shape in zip(layout.fields, shapes, strict=True):
        if shape and shape != whole[-max(len(shape), dimensions) :]:
            other = layout.fields[shapes.index(whole)].name
            raise InputError(
                f"the field {field.name} has shape {shape}, and {other} has {whole}; "
                "give fields of one shape, or a number to fill a field"
            )
    return arrays, whole


def _values(board: Any, layout: Layout) -> list[Any]:
    named = board._asdict() if isinstance(board, tuple) and hasattr(board, "_asdict") else None
    if not layout.record:
        if named is not None:
            raise InputError(
                f"this board is a {type(board).__name__}, and the rule's cells have no fields; "
                f"give a rule with states={type(board).__name__}"
            )
        return [board]
    names = [field.name for field in layout.fields]
    if named is None and isinstance(board, tuple) and len(board) == len(names):
        return list(board)
    named = board if isinstance(board, Mapping) else named
    if named is None or set(named) != set(names):
        found = type(board).__name__ if named is None else f"({', '.join(map(str, named))})"
        raise InputError(
            f"a board of this rule is {layout.record.__name__}({', '.join(names)}), with an array "
            f"or a number for each field, not {found}"
        )
    return [named[name] for name in names]


def checked_field(values: Any, field: Field, layout: Layout, resources: Resources) -> NDArray[Any]:
    """Return an array in a field's type, if each value fits that."""
    if (size := values.size * field.dtype.itemsize) > ALWAYS_FITS:
        what = "an array of " + " x ".join(map(str, values.shape))
        gathered = "only evolve takes a Dask array chunk by chunk"
        require_memory(
            size, what, gathered if is_dask_array(values) else "use lifelab.soup, or a Dask array"
        )
    array = as_array(values)
    try:
        if field.states or field.kind is bool:
            threads = resources.threads_for(array.size)
            checked = checked_states(array, field.states or 2, threads)
            checked = checked if field.states else checked.view(np.bool_)
        else:
            checked = _checked_numbers(array, field)
    except InputError as error:
        if not layout.record:
            raise
        cause = str(error).replace("the rule's states", "its values")
        raise type(error)(f"in the field {field.name}, {cause}") from None
    if checked is array or checked.base is not None:
        checked = checked.view()
        checked.setflags(write=False)
    return checked


def _checked_numbers(array: NDArray[Any], field: Field) -> NDArray[Any]:
    kind, (low, high) = array.dtype.kind, field.limits
    if kind not in "biuf" and not (kind == "O" and all(map(_is_real, array.flat))):
        raise InputError(f"cells must be real numbers or Booleans, not {array.dtype.name}")
    rounds = field.kind is float and kind in "fO"
    if kind != "O" and (rounds or (field.kind is int and kind != "f")):
        # Most boards are settled by their least and greatest values, with no temporary array.
        least, most = array.min(initial=0).item(), array.max(initial=0).item()
        if low <= least and most <= high:
            return array.astype(field.dtype, copy=False)
    with np.errstate(all="ignore"):
        wide = array.astype(np.float64) if kind == "b" or array.dtype in _NARROW else array
        wrong = ~np.asarray(
            (low <= wide) & (wide <= high if field.kind is float else wide < high + 1)
        )
        if not wrong.any():
            checked = array.astype(field.dtype)
            wrong = ~np.isfinite(checked) if rounds else checked.astype(array.dtype) != array
            if not wrong.any():
                return checked
    place = [int(index) for index in np.unravel_index(np.argmax(wrong), array.shape)]
    allowed = "finite numbers" if rounds else "only numbers that fit exactly"
    raise InputError(
        f"{f'the cell at {place}' if place else 'the value'} is {quoted(array.item(*place))}; "
        f"{field.dtype.name} cells hold "
        + (allowed if field.kind is float else f"whole numbers from {low} to {high}")
    )


def _is_real(value: object) -> bool:
    return isinstance(value, int | float | np.bool_ | np.integer | np.floating)
