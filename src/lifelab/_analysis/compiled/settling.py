"""Run patterns until they settle, taking a survey whenever there is a hint that they have.

The usual hint is that every tile sleeps. Another is that the population repeats. Hints are free to
be wrong: only the survey counts.

Invariant: a run that has ended can be called again, with a larger budget or an emptied memo.
"""

from typing import Any, NamedTuple

import numpy as np

from lifelab._analysis.compiled.clusters import REACH, TOUCHING
from lifelab._analysis.compiled.contacts import NEVER
from lifelab._analysis.compiled.lists import Integers, Records, records
from lifelab._analysis.compiled.survey import (
    MEMO_FULL,
    NOT_PERIODIC,
    PERIODIC,
    TOO_LARGE,
    Survey,
    next_contact,
    take_survey,
)
from lifelab._analysis.compiled.tiling import STRIDE
from lifelab._analysis.compiled.universe import LEAP, Universe, leap, list_all, start
from lifelab._host.jit import helper
from lifelab._host.structs import struct

# How a run ends, beside a survey's TOO_LARGE and MEMO_FULL.
SETTLED, OUT_OF_STEPS, OUT_OF_WORK, STOPPED = range(4, 8)
HISTORY = 1 << 17  # Populations kept, one for each round.

# In rounds. Short lags in the population are looked for often, and long ones seldom.
_OFTEN, _SHORT_LAG, _SELDOM, _LONGEST_LAG = 8, 8, 256, 8192
_CONVINCING = 5  # Populations that must repeat, beyond one whole lag.
_PATIENCE = 1 << 13  # From here on, each power of two gets a survey without a hint.
# In generations.
_LONGEST_SPAN, _LONGEST_TOUCHING = 1 << 16, 256
_GRACE = 48  # For a meeting to take its course.


@struct
class Worklist(NamedTuple):
    """The patterns `cells[ends[i] : ends[i + 1]]`."""

    cells: Integers
    ends: Integers
    settled: Integers  # for each pattern, a generation by which it had settled, or -1
    populations: Integers  # of the present pattern after each round, in a ring
    progress: Records  # one record


def new_worklist(cells: Integers, ends: Integers, populations: Integers) -> Worklist:
    progress = records(
        1,
        *("rounds", "visits"),  # the budget of each pattern
        *("pattern", "started"),  # the present one, and whether it is in the universe
        *("retry", "failures"),  # no survey comes before this generation; each doubles the span
    )
    return Worklist(cells, ends, np.zeros(len(ends) - 1, np.int64), populations, progress)


@helper
def settle_all(work: Worklist, universe: Universe, survey: Survey) -> int:
    """Run the patterns, count their shapes in the memo, and return how the last one ended."""
    progress = work.progress[0]
    while True:
        index = progress.pattern
        if not progress.started:
            start(universe, work.cells[work.ends[index] : work.ends[index + 1]], STRIDE)
            progress.started, progress.retry, progress.failures = True, 0, 0
        outcome = _settle(work, universe, survey)
        if survey.stop[0]:
            return STOPPED
        if outcome == MEMO_FULL:
            return outcome
        work.settled[index] = universe.totals[0].rounds * STRIDE if outcome == SETTLED else -1
        if outcome == SETTLED:
            for cluster in survey.clusters.table[: survey.totals[0].clusters]:
                shape = survey.memo.shapes[cluster.shape]
                shape.first = shape.first if shape.count else index
                shape.count += 1
        if index == len(work.settled) - 1:
            return outcome
        progress.pattern, progress.started = index + 1, False


@helper
def _settle(work: Worklist, universe: Universe, survey: Survey) -> int:
    progress, totals, status = work.progress[0], universe.totals[0], universe.tiling.pool.status[0]
    while not survey.stop[0]:
        if universe.tiling.totals[0].full or totals.population > len(survey.clusters.scratch):
            return TOO_LARGE
        asleep = not (status.visited or status.restless)
        span = _hinted_span(progress, work.populations, totals.rounds, asleep)
        if span:
            outcome = _try_proof(progress, universe, survey, span)
            if outcome != NOT_PERIODIC:
                return outcome
        if totals.rounds >= progress.rounds:
            return OUT_OF_STEPS
        if status.visits > progress.visits:
            return OUT_OF_WORK
        rounds = min(LEAP - totals.rounds % LEAP, progress.rounds - totals.rounds)
        leap(universe, work.populations[totals.rounds % HISTORY :][:rounds])
    return STOPPED


@helper
def _try_proof(progress: Any, universe: Universe, survey: Survey, span: int) -> int:
    """Return SETTLED, a lack of room, or else NOT_PERIODIC with the next try set."""
    generation, contact = universe.totals[0].rounds * STRIDE, 0
    cells = survey.clusters.scratch[: universe.totals[0].population]
    for reach in range(TOUCHING if span <= _LONGEST_TOUCHING else REACH, REACH + 1):
        list_all(universe, cells)
        finding = take_survey(survey, cells, span, reach, False)
        if finding == PERIODIC:
            contact = next_contact(survey, span)
            break
        if finding != NOT_PERIODIC:
            return finding
    if contact == NEVER:
        return SETTLED
    progress.failures += not contact  # The true period may be a multiple of the hinted one.
    # An earlier meeting may forestall the one that was found, so no wait is very long.
    progress.retry = generation + (min(contact, generation + 1024) + _GRACE if contact else span)
    return NOT_PERIODIC


@helper
def _hinted_span(progress: Any, populations: Integers, now: int, asleep: bool) -> int:
    """Return the generations to survey for at this round, or 0 if it is too soon."""
    last_chance = now >= progress.rounds
    if now * STRIDE < progress.retry and not last_chance:
        return 0
    if asleep:
        lag = 1
    elif last_chance or now % _SELDOM == 0:
        lag = _lag(populations, now - 1, _LONGEST_LAG)
        progress.failures = progress.failures if lag else 0
    else:
        lag = _lag(populations, now - 1, _SHORT_LAG) if now % _OFTEN == 0 else 0
    if not lag and now >= _PATIENCE and now & now - 1 == 0:
        lag = now // 8
    return int(min(lag * STRIDE << min(progress.failures, 16), _LONGEST_SPAN))


@helper
def _lag(populations: Integers, now: int, longest: int) -> int:
    """Return the least lag at which the populations up to `now` repeat, or 0."""
    for lag in range(1, min(longest, (now - _CONVINCING) // 2) + 1):
        then = now
        while populations[then % HISTORY] == populations[(then - lag) % HISTORY]:
            if now - then == lag + _CONVINCING:
                return lag
            then -= 1
    return 0
