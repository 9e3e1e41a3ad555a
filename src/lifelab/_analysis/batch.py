"""The unit of a search's work: the census of a range of soups, on one thread of any machine."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import lru_cache
from threading import Event
from typing import NamedTuple

import numpy as np

from lifelab._analysis.compiled.universe import ROW, SIDE, STRIDE, Integers
from lifelab._analysis.laboratory import STEPS, Laboratory
from lifelab._analysis.names import objects_in
from lifelab._analysis.soups import soup_boards
from lifelab._rules import Rule

# A soup that passes any of these limits, or STEPS, counts as unsettled.
_TILES, _CELLS = 1 << 15, 1 << 17
_WORK = STEPS // STRIDE * 512


class Plan(NamedTuple):
    """Which soups a search is of."""

    root: str
    rule: Rule
    symmetry: str

    def seed(self, number: int) -> str:
        return f"{self.root}{number}"


class Batch(NamedTuple):
    """The census of the soups numbered from `first`."""

    first: int
    settled: Integers  # For each soup, a generation by which it had settled, or -1.
    objects: Counter[str]
    samples: dict[str, int]  # The first soup to leave each object.


def census_soups(plan: Plan, first: int, count: int, stop: Event | None = None) -> Batch:
    """Return the census of `count` soups, or raise CancelledError soon after `stop` is set."""
    objects: Counter[str] = Counter()
    samples: dict[str, int] = {}
    with _settled(plan, first, count, stop) as laboratory:
        for shape, times, soup in laboratory.tally():
            for code in objects_in(shape, plan.rule):
                objects[code] += times
                samples[code] = min(first + soup, samples.get(code, first + soup))
        return Batch(first, laboratory.settled, objects, samples)


def lifespan(plan: Plan, number: int) -> int:
    """Return the very generation at which a soup settles, if it does."""
    with _settled(plan, number, 1) as laboratory:
        return laboratory.lifespan(laboratory.ash())


@contextmanager
def _settled(plan: Plan, first: int, count: int, stop: Event | None = None) -> Iterator[Laboratory]:
    """Lend a laboratory in which these soups have been run."""

    def pause() -> None:
        if stop and stop.is_set():
            raise CancelledError

    boards = soup_boards([plan.seed(first + index) for index in range(count)], plan.symmetry)
    _, height, width = boards.shape
    ys, xs = (np.arange(side, dtype=np.int64) + (SIDE - side) // 2 for side in (height, width))
    places = ys[:, None] * ROW + xs  # In the middle of one tile.
    live = np.flatnonzero(boards.view(np.bool_))
    ends = np.searchsorted(live, np.arange(count + 1) * places.size).astype(np.int64)
    idle = _idle_laboratories(plan.rule)
    try:
        laboratory = idle.pop()
    except IndexError:
        laboratory = Laboratory(plan.rule, tiles=_TILES, cells=_CELLS)
    laboratory.start(places.ravel()[live % places.size], ends)
    laboratory.settle(STEPS, _WORK, pause)
    yield laboratory
    idle.append(laboratory)  # Not after an interrupt, which may have left the memo half written.


@lru_cache(maxsize=1)
def _idle_laboratories(rule: Rule) -> list[Laboratory]:
    """Return the laboratories of the latest rule, kept for the shapes that they know."""
    return []
