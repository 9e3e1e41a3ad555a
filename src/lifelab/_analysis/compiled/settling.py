"""Run patterns until they settle, taking a survey whenever there is a hint that they have.

The usual hint is that every tile sleeps. Another is that the population repeats. Hints are free to
be wrong: only the survey counts.

Invariant: a run that has ended can be called again, with a larger budget or an emptied memo.
"""

from lifelab._analysis.compiled.clusters import REACH, TOUCHING
from lifelab._analysis.compiled.contacts import NEVER, some_contact
from lifelab._analysis.compiled.pool import STRIDE
from lifelab._analysis.compiled.survey import (
    MEMO_FULL,
    NOT_PERIODIC,
    PERIODIC,
    TOO_LARGE,
    Survey,
    take_survey,
)
from lifelab._analysis.compiled.universe import LEAP, Universe, leap, list_all, start
from lifelab._host.jit import helper
from lifelab._host.pointers import Pointer, Shared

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


class Worklist(Shared):
    """The patterns `cells[ends[i] : ends[i + 1]]`, and the memory in which they are run."""

    cells: Pointer
    ends: Pointer
    settled: Pointer  # For each pattern, a generation by which it had settled, or -1.
    patterns: int
    rounds: int  # These two are the budget of each.
    visits: int

    universe: Universe
    survey: Survey
    pattern: int  # The present one, and whether it is in the universe.
    started: int
    populations: Pointer  # After each of its rounds, in a ring.
    retry: int  # No survey comes before this generation.
    failures: int  # Each doubles the span.


@helper
def settle_all(work: Worklist) -> int:
    """Run the patterns, count their shapes in the memo, and return how the last one ended."""
    clusters = work.survey.clusters
    while True:
        index = work.pattern
        if not work.started:
            first = work.ends[index]
            start(work.universe, work.cells + first, work.ends[index + 1] - first, STRIDE)
            work.started, work.retry, work.failures = 1, 0, 0
        outcome = _settle(work)
        if work.survey.stop[0]:
            return STOPPED
        if outcome == MEMO_FULL:
            return outcome
        work.settled[index] = -1
        if outcome == SETTLED:
            work.settled[index] = work.universe.rounds * STRIDE
            for cluster in range(clusters.count):
                shape = work.survey.memo.shapes[clusters.table[cluster].shape]
                shape.first = shape.first if shape.count else index
                shape.count += 1
        if index == work.patterns - 1:
            return outcome
        work.pattern, work.started = index + 1, 0


@helper
def _settle(work: Worklist) -> int:
    universe = work.universe
    while not work.survey.stop[0]:
        if universe.pool.full | (universe.population > work.survey.clusters.room):
            return TOO_LARGE
        now = universe.rounds
        span = _hinted_span(work, now)
        if span:
            outcome = _try_proof(work, span)
            if outcome != NOT_PERIODIC:
                return outcome
        if now >= work.rounds:
            return OUT_OF_STEPS
        if universe.pool.visits > work.visits:
            return OUT_OF_WORK
        leap(universe, work.populations + now % HISTORY, min(LEAP - now % LEAP, work.rounds - now))
    return STOPPED


@helper
def _try_proof(work: Worklist, span: int) -> int:
    """Return SETTLED, a lack of room, or else NOT_PERIODIC with the next try set."""
    universe, survey = work.universe, work.survey
    generation, contact, cells = universe.rounds * STRIDE, 0, survey.clusters.scratch
    was_empty = not survey.memo.count  # If so, a new memo would fill in just the same way.
    for reach in range(TOUCHING if span <= _LONGEST_TOUCHING else REACH, REACH + 1):
        list_all(universe, cells)
        finding = take_survey(survey, cells, universe.population, span, reach, False)
        if finding == PERIODIC:
            shapes = survey.memo.shapes
            contact = some_contact(survey.clusters, shapes, span, survey.tree, survey.stop)
            break
        if finding != NOT_PERIODIC:
            return TOO_LARGE if was_empty else finding
    if contact == NEVER:
        return SETTLED
    work.failures += contact == 0  # The true period may be a multiple of the hinted one.
    # An earlier meeting may forestall the one that was found, so no wait is very long.
    work.retry = generation + (min(contact, generation + 1024) + _GRACE if contact else span)
    return NOT_PERIODIC


@helper
def _hinted_span(work: Worklist, now: int) -> int:
    """Return the generations to survey for at this round, or 0 if it is too soon."""
    last_chance = now >= work.rounds
    if now * STRIDE < work.retry and not last_chance:
        return 0
    if not work.universe.pool.due:
        lag = 1
    elif last_chance or now % _SELDOM == 0:
        lag = _lag(work.populations, now - 1, _LONGEST_LAG)
        work.failures = work.failures if lag else 0
    else:
        lag = _lag(work.populations, now - 1, _SHORT_LAG) if now % _OFTEN == 0 else 0
    if not lag and now >= _PATIENCE and now & now - 1 == 0:
        lag = now // 8
    return min(lag * STRIDE << min(work.failures, 16), _LONGEST_SPAN)


@helper
def _lag(populations: Pointer, now: int, longest: int) -> int:
    """Return the least lag at which the populations up to `now` repeat, or 0."""
    for lag in range(1, min(longest, (now - _CONVINCING) // 2) + 1):
        then = now
        while populations[then % HISTORY] == populations[(then - lag) % HISTORY]:
            if now - then == lag + _CONVINCING:
                return lag
            then -= 1
    return 0
