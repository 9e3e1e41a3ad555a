"""mmand's morph: combine each cell's surroundings with a kernel, and merge the terms into one.

The array is cut into tiles. A tile's terms form a table with a row for each kernel position and
a column for each cell, where NaN stands for no term, and a merge reduces the columns.

Invariant: a larger kernel gets smaller tiles, so the table keeps its size and stays in cache.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import ArrayLike, NDArray

from lifelab._errors import InputError, quoted
from lifelab._host.memory import memory_errors

Floats: TypeAlias = NDArray[np.float64]
Tile: TypeAlias = tuple[slice, ...]

_TERMS_PER_TILE = 1 << 17


class _Footprint(NamedTuple):
    """The kernel positions that give terms."""

    shape: tuple[int, ...]
    places: tuple[NDArray[np.intp], ...]  # for each axis, the index of every position
    weights: Floats  # a column: the kernel's value at every position


@memory_errors()
def morph(
    x: ArrayLike,
    kernel: ArrayLike,
    operator: str = "+",
    merge: str = "sum",
    value: ArrayLike | None = None,
    value_not: ArrayLike | None = None,
    n_neighbours: ArrayLike | None = None,
    n_neighbours_not: ArrayLike | None = None,
    renormalise: bool = True,
) -> Floats:
    """Return `x` filtered by `kernel`, as floats, as R's mmand::morph does.

    The kernel lies over each cell, unmirrored. Each value under it meets its kernel value by
    `operator`: "+", "-", "*", "==", or, where the kernel is not 0, "i" (the value itself), "1" or
    "0". The terms that are not NaN are reduced by `merge`: "sum", "mean", "median", "min", "max",
    "all" or "any". `renormalise` scales a sum up for the part of the kernel that is outside `x`.

    A cell keeps its value unless that is in `value` (or else not in `value_not`) and its number
    of nonzero neighbours is in `n_neighbours` (or else not in `n_neighbours_not`).
    """
    given, weights = _numbers(x, "x"), _numbers(kernel, "kernel").astype(float, copy=False)
    cells = np.atleast_1d(given)
    _check_choice(operator, "operator", _OPERATORS)
    _check_choice(merge, "merge", _MERGES)
    if weights.ndim > cells.ndim:
        raise InputError(f"the kernel has {weights.ndim} axes, and x has only {cells.ndim}")
    if any(width % 2 == 0 for width in weights.shape):
        raise InputError(f"the kernel's widths must be odd, not {weights.shape}")
    weights = weights.reshape(weights.shape + (1,) * (cells.ndim - weights.ndim))

    kept = _fails(lambda: cells, value, value_not, "value")
    kept = kept | _fails(lambda: _neighbours(cells), n_neighbours, n_neighbours_not, "n_neighbours")
    result = np.empty(cells.shape)
    if result.size:
        with np.errstate(all="ignore"):
            _filter(cells, weights, operator, merge, renormalise and merge == "sum", result)
    if kept.any():
        result = np.where(kept, cells, result)
    return result.reshape(given.shape)


def _filter(
    cells: NDArray[Any], weights: Floats, operator: str, merge: str, rescale: bool, result: Floats
) -> None:
    """Fill `result` with the merged terms of every cell."""
    kernel = _kernel(weights, cells.shape, skip_zeros=operator in ("i", "1", "0"))
    everywhere = np.broadcast_to(1.0, cells.shape)
    total = _running_total(weights.ravel(order="F"))
    tile_size = max(1, _TERMS_PER_TILE // max(1, len(kernel.weights)))
    for region, at_edge in _regions(cells.shape, kernel.shape):
        for tile in _tiles(region, tile_size):
            terms = _under_kernel(cells, tile, kernel)
            _OPERATORS[operator](terms, kernel.weights)
            visited = total
            if at_edge:
                inside = _under_kernel(everywhere, tile, kernel) == 1
                terms[~inside] = np.nan
                if rescale:
                    visited = _running_total(np.where(inside, kernel.weights, 0))
            merged = _MERGES[merge](terms)
            if rescale:
                merged *= total or 1
                merged /= np.where(visited == 0, 1, visited)
            result[tile] = merged.reshape(result[tile].shape)


def _kernel(weights: Floats, shape: tuple[int, ...], *, skip_zeros: bool) -> _Footprint:
    """Return the positions that give terms and can reach a cell of an array of this shape."""
    excess = [
        max(0, width // 2 - side + 1) for width, side in zip(weights.shape, shape, strict=True)
    ]
    weights = weights[tuple(slice(cut, -cut or None) for cut in excess)]
    used = np.abs(weights) > 0 if skip_zeros else ~np.isnan(weights)
    places = np.nonzero(used.T)[::-1]  # In R's order, the first axis fastest.
    return _Footprint(weights.shape, places, weights[places][:, None])


def _running_total(values: Floats) -> Floats:
    """Add the rows one by one, as mmand does: rounding decides whether a total is exactly 0."""
    total: Floats = np.cumsum(values, axis=0)[-1] if len(values) else values.sum(axis=0)
    return total


def _regions(shape: tuple[int, ...], widths: tuple[int, ...]) -> Iterator[tuple[Tile, bool]]:
    """Peel off the slabs where the kernel overhangs an edge (True), and leave the core (False)."""
    core = [slice(0, side) for side in shape]
    for axis, (side, width) in enumerate(zip(shape, widths, strict=True)):
        low, high = width // 2, max(width // 2, side - width // 2)
        for slab in slice(0, low), slice(high, side):
            yield (*core[:axis], slab, *core[axis + 1 :]), True
        core[axis] = slice(low, high)
    yield tuple(core), False


def _tiles(region: Tile, size: int) -> Iterator[Tile]:
    """Cut a region into tiles of at most `size` cells, keeping the last axes whole if they fit."""
    sides = [part.stop - part.start for part in region]
    if 0 in sides:
        return
    first, rest, layer = region[0], region[1:], math.prod(sides[1:])
    step = max(1, size // layer)
    for start in range(first.start, first.stop, step):
        for tail in [rest] if layer <= size else _tiles(rest, size):
            yield (slice(start, min(start + step, first.stop)), *tail)


def _under_kernel(cells: NDArray[Any], tile: Tile, kernel: _Footprint) -> Floats:
    """Return a new table of the values under each kernel position, and NaN outside the array."""
    sides, reach, overhang = [], [], []
    for part, side, width in zip(tile, cells.shape, kernel.shape, strict=True):
        low, high = part.start - width // 2, part.stop + width // 2
        sides.append(part.stop - part.start)
        reach.append(slice(max(low, 0), high))
        overhang.append((max(-low, 0), max(high - side, 0)))
    around = cells[tuple(reach)].astype(float, copy=False)
    if any(map(any, overhang)):
        around = np.pad(around, overhang, constant_values=np.nan)
    shifted = as_strided(around, (*kernel.shape, *sides), around.strides * 2)
    return shifted[kernel.places].reshape(len(kernel.weights), math.prod(sides))


def _sum(terms: Floats) -> Floats:
    total: Floats = terms.sum(axis=0) if len(terms) else np.full(terms.shape[1], np.nan)
    if (spoiled := np.isnan(total)).any():
        holed = terms[:, spoiled]
        total[spoiled] = np.where(_count(holed), np.nansum(holed, axis=0), np.nan)
    return total


def _median(terms: Floats) -> Floats:
    if not len(terms):
        return _sum(terms)
    count, cell = _count(terms), np.arange(terms.shape[1])
    terms.sort(axis=0)  # NaN goes last.
    low, high = terms[(count - 1) // 2, cell], terms[count // 2, cell]
    return np.where(count % 2, low, (low + high) / 2)


def _count(terms: Floats) -> NDArray[np.intp]:
    missing: NDArray[np.intp] = np.isnan(terms).sum(axis=0)
    return len(terms) - missing


# Each turns a table of values into terms, in place.
_OPERATORS: dict[str, Callable[[Floats, Floats], object]] = {
    "+": lambda values, weights: np.add(values, weights, out=values),
    "-": lambda values, weights: np.subtract(values, weights, out=values),
    "*": lambda values, weights: np.multiply(values, weights, out=values),
    "==": lambda values, weights: np.equal(values, weights, out=values),
    "i": lambda values, weights: None,
    "1": lambda values, weights: values.fill(1),
    "0": lambda values, weights: values.fill(0),
}

_MERGES: dict[str, Callable[[Floats], Any]] = {
    "sum": _sum,
    "mean": lambda terms: _sum(terms) / _count(terms),
    "median": _median,
    "min": lambda terms: np.fmin.reduce(terms, axis=0, initial=np.inf),
    "max": lambda terms: np.fmax.reduce(terms, axis=0, initial=-np.inf),
    "all": lambda terms: ~(terms == 0).any(axis=0),
    "any": lambda terms: (np.abs(terms) > 0).any(axis=0),
}


def _fails(
    measure: Callable[[], NDArray[Any]],
    wanted: ArrayLike | None,
    unwanted: ArrayLike | None,
    name: str,
) -> NDArray[np.bool_]:
    """Return where a restriction on `measure()` fails, or a single False if none is given."""
    for listed, label, invert in (wanted, name, True), (unwanted, f"{name}_not", False):
        if listed is not None and (numbers := _numbers(listed, label)).size:
            return np.isin(measure(), numbers.astype(float), invert=invert)
    return np.array(False)


def _neighbours(cells: NDArray[Any]) -> NDArray[Any]:
    """Return how many of the cells that touch each cell are not 0."""
    nonzero = cells != 0
    count: NDArray[Any] = nonzero.astype(np.min_scalar_type(3**cells.ndim))
    for axis in range(cells.ndim):
        along = np.moveaxis(count, axis, 0)
        before = along.copy(order="K")
        along[1:] += before[:-1]
        along[:-1] += before[1:]
    count -= nonzero
    return count


def _numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be an array, or rows of equal length") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers or Booleans, not {array.dtype.name}")
    if isinstance(values, np.ma.MaskedArray):
        return np.where(values.mask, np.nan, array)
    return array


def _check_choice(choice: object, name: str, choices: dict[str, Any]) -> None:
    if not isinstance(choice, str) or choice not in choices:
        raise InputError(f"{name} is one of {', '.join(map(repr, choices))}, not {quoted(choice)}")
