"""Functions of NumPy, said in Python with its simpler ones."""

import bisect
import functools
import itertools
import math
from typing import Any

import numpy as np

from lifelab._rules.symbolic.calling import written_as
from lifelab._rules.symbolic.state import doubt


@written_as(np.clip, np.ndarray.clip)
def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    a = np.positive(a) if a_min is None else np.maximum(a, a_min)
    return a if a_max is None else np.minimum(a, a_max)


@written_as(np.round, np.around, np.ndarray.round)
def _round(a: Any, decimals: int = 0) -> Any:
    if decimals < 0:
        return NotImplemented
    if np.asarray(a).dtype.kind != "f":
        return np.positive(a)
    return np.rint(np.multiply(a, 10.0**decimals)) / 10.0**decimals


@written_as(np.mean, np.ndarray.mean)
def _array_mean(a: Any, axis: Any = None) -> Any:
    a = np.asarray(a)
    return np.sum(a, axis) / (a.size if axis is None else a.shape[axis])


@written_as(np.average)
def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    if axis is not None:
        return NotImplemented
    return np.sum(np.multiply(a, weights)) / float(np.sum(weights))


@written_as(np.var, np.ndarray.var)
def _array_variance(a: Any, *, ddof: int = 0) -> Any:
    a = np.asarray(a)
    return np.sum(np.square(a - np.mean(a))) / (a.size - ddof)


@written_as(np.std, np.ndarray.std)
def _array_deviation(a: Any, *, ddof: int = 0) -> Any:
    return np.sqrt(np.var(a, ddof=ddof))


@written_as(np.median)
def _array_median(a: Any) -> Any:
    items = sorted(np.asarray(a).flat)
    return np.mean([items[(len(items) - 1) // 2], items[len(items) // 2]])


@written_as(np.ptp)
def _extent(a: Any, axis: Any = None) -> Any:
    return np.max(a, axis) - np.min(a, axis)


@written_as(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None) -> Any:
    sizes = np.abs(np.asarray(x, float))
    if ord is None:
        return np.sqrt(np.sum(np.square(sizes), axis))
    if sizes.ndim != 1 or ord < 1:
        return NotImplemented
    return np.max(sizes) if ord == math.inf else np.sum(sizes**ord) ** (1 / ord)


@written_as(np.count_nonzero)
def _count_nonzero(a: Any, axis: Any = None) -> Any:
    return np.sum(np.asarray(a) != 0, axis)


@written_as(np.sort)
def _array_sort(a: Any) -> Any:
    a = np.asarray(a)
    return np.array(sorted(a), a.dtype) if a.ndim == 1 else NotImplemented


@written_as(np.cumsum, np.ndarray.cumsum)
def _running_sum(a: Any) -> Any:
    a = np.asarray(a)
    return np.array(list(itertools.accumulate(a.astype(type(np.sum(a))).flat)))


@written_as(np.diff)
def _differences(a: Any) -> Any:
    a = np.asarray(a)
    return NotImplemented if a.dtype.kind == "b" else a[..., 1:] - a[..., :-1]


@written_as(np.outer)
def _outer(a: Any, b: Any) -> Any:
    return np.reshape(a, (-1, 1)) * np.ravel(b)


@written_as(np.isin)
def _is_in(element: Any, test_elements: Any) -> Any:
    return np.any(np.expand_dims(element, -1) == np.ravel(test_elements), -1)


@written_as(np.array_equal)
def _array_equal(a1: Any, a2: Any) -> bool:
    return np.shape(a1) == np.shape(a2) and bool(np.all(np.equal(a1, a2)))


@written_as(np.flatnonzero)
def _flat_nonzero(a: Any) -> Any:
    return np.arange(np.size(a))[np.ravel(a) != 0]


@written_as(np.nonzero, np.ndarray.nonzero, np.where)
def _nonzero(a: Any, /) -> Any:
    return tuple([axis[np.asarray(a) != 0] for axis in np.indices(np.shape(a))])


@written_as(np.argsort, np.ndarray.argsort)
def _order(a: Any, *, kind: Any = None) -> Any:
    a = np.asarray(a)
    if a.ndim != 1 or (kind != "stable" and a.dtype.kind != "f"):
        return NotImplemented
    if kind != "stable" and len(set(a)) < len(a):
        doubt()  # Which of two equals comes first depends on the processor.
    return np.array(sorted(range(len(a)), key=lambda place: a[place]), np.intp)


@written_as(np.unique)
def _unique(ar: Any, *, return_counts: bool = False) -> Any:
    ar = np.asarray(ar)
    found = sorted(set(ar.flat))
    values = np.array(found, ar.dtype)
    return (values, np.array([np.sum(ar == each) for each in found])) if return_counts else values


@written_as(np.quantile)
def _quantile(a: Any, q: Any) -> Any:
    if np.ndim(q):
        return NotImplemented
    items = sorted(np.asarray(a, float).flat)
    place = (len(items) - 1) * q
    low, high, share = items[math.floor(place)], items[math.ceil(place)], place % 1
    return low + (high - low) * share if share < 0.5 else high - (high - low) * (1 - share)


@written_as(np.percentile)
def _percentile(a: Any, q: Any) -> Any:
    return np.quantile(a, np.divide(q, 100))


@written_as(np.ufunc.reduce)
def _reduce(ufunc: Any, array: Any, /) -> Any:
    array = np.asarray(array)
    if ufunc in (np.add, np.multiply):
        return (np.sum if ufunc is np.add else np.prod)(array, 0)
    if len(array) < 2:
        doubt()
    return functools.reduce(ufunc, array)


@written_as(np.inner, np.vdot)
def _inner(a: Any, b: Any, /) -> Any:
    return np.dot(a, b) if np.ndim(a) == np.ndim(b) == 1 else NotImplemented


@written_as(np.trace, np.ndarray.trace)
def _trace(a: Any) -> Any:
    return np.sum(np.diagonal(a), -1)


@written_as(np.cross)
def _cross(a: Any, b: Any) -> Any:
    if not np.shape(a) == np.shape(b) == (3,):
        return NotImplemented
    return np.roll(a, -1) * np.roll(b, 1) - np.roll(a, 1) * np.roll(b, -1)


@written_as(np.polyval)
def _polynomial(p: Any, x: Any) -> Any:
    x = np.asarray(x)
    return functools.reduce(lambda total, term: total * x + term, np.asarray(p), np.zeros_like(x))


@written_as(type(np.r_).__getitem__)
def _row(maker: Any, parts: Any, /) -> Any:
    if maker.axis or type(parts) is not tuple or any(type(p) in (slice, str) for p in parts):
        return NotImplemented
    return np.concatenate([part if np.ndim(part) else [part] for part in parts])


@written_as(np.full)
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return np.array(np.broadcast_to(fill_value, shape), dtype)


@written_as(np.isclose)
def _is_close(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    near = np.abs(np.subtract(a, np.asarray(b, float))) <= atol + rtol * np.abs(b)
    return near & np.isfinite(b) | np.equal(a, b)


@written_as(np.allclose)
def _all_close(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> bool:
    return bool(np.all(np.isclose(a, b, rtol, atol)))


@written_as(np.digitize)
def _digitise(x: Any, bins: Any) -> Any:
    return np.searchsorted(bins, x, "right")


@written_as(np.searchsorted)
def _search_sorted(a: Any, v: Any, side: str = "left") -> Any:
    search = bisect.bisect_left if side == "left" else bisect.bisect_right
    return NotImplemented if np.ndim(v) else np.int64(search(list(a), v))


@written_as(np.interp)
def _interpolate(x: Any, xp: Any, fp: Any) -> Any:
    if np.ndim(x):
        return NotImplemented
    if list(xp) != sorted(xp) or x != x:
        doubt()
    value = fp[0]
    for left, right, low, high in zip(xp, xp[1:], fp, fp[1:], strict=False):
        if x >= left:
            value = high if x >= right else (high - low) / (right - left) * (x - left) + low
    return np.float64(value)
