"""Implementations that are simplest to say in Python, and are evaluated as a user's function is."""

import bisect
import copy
import functools
import heapq
import itertools
import math
import operator
from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

from lifelab._rules.symbolic.calling import written_as
from lifelab._rules.symbolic.library.folds import sum_is_compensated
from lifelab._rules.symbolic.state import doubt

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


@written_as(sum)
def _running_total(items: Any, /, start: Any = 0) -> Any:
    """For a generator whose length depends on the cell."""
    for item in items:
        if isinstance(item, float) and sum_is_compensated():
            doubt()
        start = start + item
    return start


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


@written_as(deque.rotate)
def _rotate(items: Any, n: int = 1, /) -> None:
    before = list(items)
    for place in range(len(before)):
        items[place] = before[(place - n) % len(before)]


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


@written_as(itertools.starmap)
def _star_map(function: Any, rows: Any, /) -> Any:
    return (function(*row) for row in rows)


@written_as(itertools.groupby)
def _group_by(iterable: Any, key: Any = None) -> Iterator[Any]:
    items = list(iterable)
    keys = items if key is None else [key(item) for item in items]
    starts = [place == 0 or each != keys[place - 1] for place, each in enumerate(keys)]
    runs = list(itertools.accumulate(map(int, starts)))
    for start, run, each in zip(starts, runs, keys, strict=True):
        if start:
            yield each, iter([item for item, own in zip(items, runs, strict=True) if own == run])


@written_as(copy.copy, copy.deepcopy)
def _copy(x: Any) -> Any:
    if type(x) is list and all(isinstance(item, (int, float)) for item in x):
        return list(x)
    return NotImplemented


@written_as(bisect.bisect_right)
def _bisect_right(a: Any, x: Any) -> int:
    return _bisect(a, lambda item: not x < item)


@written_as(bisect.bisect_left)
def _bisect_left(a: Any, x: Any) -> int:
    return _bisect(a, lambda item: item < x)


def _bisect(items: Any, is_before: Any) -> int:
    if list(items) != sorted(items):
        doubt()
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
def _gcd(*numbers: int) -> int:
    a = 0
    for each in numbers:
        b = abs(operator.index(each))
        while b:
            a, b = b, a % b
    return a


@written_as(math.isqrt)
def _whole_root(n: int, /) -> int:
    root = int(math.sqrt(operator.index(n)))
    return root - (root * root > n)


@written_as(math.modf)
def _parts(x: float, /) -> tuple[float, float]:
    rest = math.fmod(x, 1)
    return rest, x - rest


@written_as(math.dist)
def _distance(p: Any, q: Any, /) -> float:
    return math.hypot(*(a - b for a, b in zip(p, q, strict=True)))


@written_as(math.isclose)
def _is_close(a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return bool(a == b or abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol) < math.inf)


@written_as(int.bit_length)
def _bit_length(n: int, /) -> int:
    n, length = abs(n), 0
    while n:
        n, length = n >> 1, length + 1
    return length
