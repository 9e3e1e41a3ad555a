"""Meanings that are simplest to say in Python. They are evaluated just as a user's function is."""

import bisect
import functools
import heapq
import itertools
import math
import operator
import statistics
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from lifelab._rules.symbolic.calling import written_as

_NONE: Any = object()


@written_as(any)
def _any(items: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@written_as(all)
def _all(items: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


@written_as(iter)
def _iter(items: Any, /) -> Iterator[Any]:
    yield from items


@written_as(next)
def _next(items: Any, default: Any = _NONE, /) -> Any:
    for item in items:
        return item
    if default is _NONE:
        raise StopIteration
    return default


@written_as(operator.contains)
def _contains(items: Any, value: Any, /) -> Any:
    if type(items) is str or hasattr(items, "__contains__"):
        return NotImplemented
    return any(item == value for item in items)


@written_as(enumerate)
def _enumerate(iterable: Any, start: int = 0) -> Iterator[Any]:
    for item in iterable:
        yield start, item
        start += 1


@written_as(range)
def _range(start: Any, stop: Any = None, step: Any = 1, /) -> Iterator[int]:
    if stop is None:
        start, stop = 0, start
    start, stop, step = operator.index(start), operator.index(stop), operator.index(step)
    if step == 0:
        raise ValueError
    while start < stop if step > 0 else start > stop:
        yield start
        start += step


@written_as(map)
def _map(function: Any, first: Any, /, *others: Any) -> Any:
    if others:
        return (function(*row) for row in zip(first, *others, strict=False))
    return (function(item) for item in first)


@written_as(filter)
def _filter(function: Any, items: Any, /) -> Any:
    return (item for item in items if (item if function is None else function(item)))


@written_as(divmod)
def _divmod(a: Any, b: Any, /) -> Any:
    return a // b, a % b


@written_as(functools.reduce)
def _reduce(function: Any, items: Any, total: Any = _NONE, /) -> Any:
    for item in items:
        total = item if total is _NONE else function(total, item)
    if total is _NONE:
        raise TypeError
    return total


@written_as(itertools.chain)
def _chain(*sources: Any) -> Any:
    return (item for source in sources for item in source)


@written_as(itertools.takewhile)
def _take_while(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        if not function(item):
            return
        yield item


@written_as(itertools.dropwhile)
def _drop_while(function: Any, items: Any, /) -> Iterator[Any]:
    dropping = True
    for item in items:
        dropping = dropping and bool(function(item))
        if not dropping:
            yield item


@written_as(itertools.compress)
def _compress(data: Any, selectors: Any) -> Any:
    return (item for item, wanted in zip(data, selectors, strict=False) if wanted)


@written_as(itertools.accumulate)
def _accumulate(iterable: Any, func: Any = operator.add) -> Iterator[Any]:
    total = _NONE
    for item in iterable:
        total = item if total is _NONE else func(total, item)
        yield total


@written_as(bisect.bisect_right)
def _bisect_right(a: Any, x: Any) -> int:
    return _bisect(a, lambda item: not x < item)


@written_as(bisect.bisect_left)
def _bisect_left(a: Any, x: Any) -> int:
    return _bisect(a, lambda item: item < x)


def _bisect(items: Any, is_before: Any) -> int:
    if list(items) != sorted(items):
        raise NotImplementedError  # A plain call then says what happens.
    return sum(1 for item in items if is_before(item))


@written_as(heapq.nlargest)
def _largest(n: int, iterable: Any, key: Any = None) -> Any:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]


@written_as(heapq.nsmallest)
def _smallest(n: int, iterable: Any, key: Any = None) -> Any:
    return sorted(iterable, key=key)[: max(n, 0)]


@written_as(Counter.update)
def _update(counter: Any, items: Any, /) -> None:
    for item, count in items.items() if isinstance(items, dict) else ((each, 1) for each in items):
        counter[item] += count


@written_as(Counter.total)
def _total(counter: Any, /) -> Any:
    return sum(counter.values())


@written_as(math.prod)
def _product(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@written_as(math.gcd)
def _gcd(a: int, b: int, /) -> int:
    a, b = abs(operator.index(a)), abs(operator.index(b))
    while b:
        a, b = b, a % b
    return a


@written_as(math.isqrt)
def _whole_root(n: int, /) -> int:
    root = int(math.sqrt(operator.index(n)))
    return root - (root * root > n)


@written_as(math.dist)
def _distance(p: Any, q: Any, /) -> float:
    return math.hypot(*(a - b for a, b in zip(p, q, strict=True)))


@written_as(math.isclose)
def _is_close(a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return bool(a == b or abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


@written_as(int.bit_length)
def _bit_length(n: int, /) -> int:
    n, length = abs(n), 0
    while n:
        n, length = n >> 1, length + 1
    return length


def _counted(data: Any) -> list[Any]:
    items = list(data)
    if not items:
        raise statistics.StatisticsError
    return items


@written_as(statistics.fmean)
def _float_mean(data: Any) -> float:
    items = _counted(data)
    return math.fsum(items) / len(items)


@written_as(statistics.mean)
def _mean(data: Any) -> Any:
    items = _counted(data)
    if not all(isinstance(item, int) for item in items):
        return math.fsum(items) / len(items)
    total = sum(items)
    return total / len(items) if total % len(items) else total // len(items)


def _spread(data: Any, lost: int) -> Any:
    items = _counted(data)
    count = len(items)
    if count <= lost:
        raise statistics.StatisticsError
    if all(isinstance(item, int) for item in items):
        above, below = count * sum(n * n for n in items) - sum(items) ** 2, count * (count - lost)
        return above / below if above % below else above // below
    centre = sum(items) / count
    return math.fsum((item - centre) ** 2 for item in items) / (count - lost)


@written_as(statistics.variance)
def _variance(data: Any) -> Any:
    return _spread(data, 1)


@written_as(statistics.pvariance)
def _population_variance(data: Any) -> Any:
    return _spread(data, 0)


@written_as(statistics.stdev)
def _deviation(data: Any) -> float:
    return math.sqrt(_spread(data, 1))


@written_as(statistics.pstdev)
def _population_deviation(data: Any) -> float:
    return math.sqrt(_spread(data, 0))


@written_as(statistics.median)
def _median(data: Any) -> Any:
    items = sorted(_counted(data))
    half = len(items) // 2
    return items[half] if len(items) % 2 else (items[half - 1] + items[half]) / 2


@written_as(statistics.median_low)
def _low_median(data: Any) -> Any:
    items = sorted(_counted(data))
    return items[(len(items) - 1) // 2]


@written_as(statistics.median_high)
def _high_median(data: Any) -> Any:
    items = sorted(_counted(data))
    return items[len(items) // 2]


@written_as(statistics.mode)
def _mode(data: Any) -> Any:
    return Counter(_counted(data)).most_common(1)[0][0]


@written_as(statistics.multimode)
def _modes(data: Any) -> list[Any]:
    counts = Counter(data)
    most = max(counts.values(), default=0)
    return [item for item, count in counts.items() if count == most]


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
def _norm(x: Any) -> Any:
    return np.sqrt(np.sum(np.square(np.asarray(x, float))))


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


@written_as(np.searchsorted)
def _search_sorted(a: Any, v: Any, side: str = "left") -> Any:
    search = bisect.bisect_left if side == "left" else bisect.bisect_right
    return NotImplemented if np.ndim(v) else np.int64(search(list(a), v))


@written_as(np.interp)
def _interpolate(x: Any, xp: Any, fp: Any) -> Any:
    if np.ndim(x):
        return NotImplemented
    value = fp[0]
    for left, right, low, high in zip(xp, xp[1:], fp, fp[1:], strict=False):
        if x >= left:
            value = high if x >= right else (high - low) / (right - left) * (x - left) + low
    return np.float64(value)
