"""The unit of a search's work: the census of some soups, on one thread of any machine.

Nearly all soups settle in one call of a kernel. The few that are left get `fate`'s full attention.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lifelab._analysis.compiled.lists import ROW, Integers, list_boards
from lifelab._analysis.compiled.pool import STRIDE
from lifelab._analysis.emitters import parts_of
from lifelab._analysis.fate import Fate, Settled, follow
from lifelab._analysis.growth import Growth
from lifelab._analysis.scope import STEPS
from lifelab._analysis.soups import soup_boards
from lifelab._analysis.workspace import Room, Workspace
from lifelab._rules import Rule, table_of

UNSETTLED, GROWS = -1, -2

# A soup that passes any of these limits, or STEPS, counts as unsettled.
_ROOM, _BUSY_SOUP_TILES = Room(tiles=1 << 17, cells=1 << 17), 1024
_USUAL_STEPS, _USUAL_VISITS = 1 << 14, 1 << 20  # Enough for nearly all.


class Plan(NamedTuple):
    """Which soups a search is of."""

    root: str
    rule: Rule
    symmetry: str

    def seed(self, number: int) -> str:
        return f"{self.root}{number}"


class Batch(NamedTuple):
    """The census of some soups."""

    numbers: Sequence[int]
    settled: Integers  # For each, a generation by which it had settled; or UNSETTLED or GROWS.
    objects: Counter[str]
    samples: dict[str, int]  # The first soup to leave each object.


def census_soups(plan: Plan, numbers: Sequence[int], stop: Integers | None = None) -> Batch:
    """Return the census of some soups, or raise CancelledError soon after `stop[0]` is set."""
    cells, ends = _soups(plan, numbers)
    with _workspace(plan.rule, stop) as workspace:
        settled = workspace.start(cells, ends)
        workspace.settle(_USUAL_STEPS, _USUAL_VISITS)
        objects, firsts = workspace.tally()
        for index in np.flatnonzero(settled == UNSETTLED).tolist():
            fate = follow(cells[ends[index] : ends[index + 1]], workspace, STEPS, _BUSY_SOUP_TILES)
            settled[index], counts = _outcome(fate, plan.rule)
            objects.update(counts)
            firsts.update((code, min(index, firsts.get(code, index))) for code in counts)
    return Batch(numbers, settled, objects, {code: numbers[i] for code, i in firsts.items()})


def _outcome(fate: Fate | None, rule: Rule) -> tuple[int, dict[str, int]]:
    outcome, places = UNSETTLED, {}
    if isinstance(fate, Settled):
        outcome, places = fate.lifespan, fate.ash.places(fate.lifespan, table_of(rule))
    elif isinstance(fate, Growth) and (parts := parts_of(fate)):
        outcome, places = GROWS, parts.places
    return outcome, {code: len(boxes) for code, boxes in places.items()}


def lifespan(plan: Plan, number: int) -> int:
    """Return the very generation at which a soup settles, given that it does."""
    with _workspace(plan.rule, None) as workspace:
        fate = follow(_soups(plan, [number])[0][:-1], workspace, STEPS, _BUSY_SOUP_TILES)
    return fate.lifespan if isinstance(fate, Settled) else 0


def _soups(plan: Plan, numbers: Sequence[int]) -> tuple[Integers, Integers]:
    """Return the cells of some soups and one to spare, and where each soup's cells end."""
    boards = soup_boards([plan.seed(number) for number in numbers], plan.symmetry)
    cells = np.empty(np.count_nonzero(boards) + 1, np.int64)
    ends = np.zeros(len(numbers) + 1, np.int64)
    # Centred where four tiles meet, a young soup needs no more than those.
    top, left = ((STRIDE - side) // 2 for side in boards.shape[1:])
    list_boards(np.ascontiguousarray(boards), top * ROW + left, cells, ends)
    return cells, ends


@contextmanager
def _workspace(rule: Rule, stop: Integers | None) -> Iterator[Workspace]:
    idle = _idle_workspaces(rule)
    try:
        workspace = idle.pop()
    except IndexError:
        workspace = Workspace(rule, _ROOM)
    workspace.stop = np.zeros(1, np.int64) if stop is None else stop
    yield workspace
    idle.append(workspace)


@lru_cache(maxsize=1)
def _idle_workspaces(rule: Rule) -> list[Workspace]:
    """Return the workspaces of the latest rule, kept for the shapes that they know."""
    return []
