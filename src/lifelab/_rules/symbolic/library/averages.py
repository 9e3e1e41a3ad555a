"""`statistics`, said in Python that can be evaluated."""

import math
import statistics
from collections import Counter
from typing import Any

from lifelab._rules.symbolic.calling import written_as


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
