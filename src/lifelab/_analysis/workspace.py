"""The memory in which one thread runs patterns, and the door from Python to the kernels.

There are three ways to use it, each of which may spoil what another left:

- `start` some patterns, and `settle` them. Then ask for their `tally`, or about the last one.
- `survey` some cells, to cut them into clusters.
- `restart` from some cells, and just `run` them.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, wait
from typing import NamedTuple

import numpy as np

from lifelab._analysis.compiled import entry
from lifelab._analysis.compiled.lists import Integers
from lifelab._analysis.compiled.pool import STRIDE
from lifelab._analysis.compiled.rounds import rounds_kernel
from lifelab._analysis.compiled.settling import HISTORY, Worklist
from lifelab._analysis.compiled.shapes import new_memo
from lifelab._analysis.compiled.survey import MEMO_FULL, TOO_LARGE, new_survey
from lifelab._analysis.compiled.universe import new_universe
from lifelab._analysis.pieces import Pieces, pieces_of
from lifelab._analysis.tally import Tally
from lifelab._compiler.targets import host_target
from lifelab._host.threads import Threads
from lifelab._rules import Rule, automaton_of, table_of

_GLANCE = 0.05  # Seconds between looks at a kernel that runs for a person.
_NO_CELLS = np.zeros(0, np.int64)


class Room(NamedTuple):
    """The most that a workspace holds. Memory is touched only as it is used."""

    tiles: int
    cells: int


ROOMS = Room(1 << 12, 1 << 14), Room(1 << 16, 1 << 19), Room(1 << 19, 1 << 23)


class Workspace:
    """Room to run patterns under a rule that has objects.

    A search sets `stop` to an array whose one number, once set, cancels the work. Without that, a
    long kernel runs on a thread of its own, while the caller calls `watch` and answers Ctrl-C.
    """

    def __init__(self, rule: Rule, room: Room) -> None:
        self.rule, self.room = rule, room
        self.stop: Integers | None = None
        self.watch: Callable[[], object] = lambda: None
        plain, enveloping = self._kernels = [
            rounds_kernel(automaton_of(rule), host_target(), envelope=envelope)
            for envelope in (False, True)
        ]
        self._universe = new_universe(room.tiles, plain.address)
        self._survey = new_survey(*room, enveloping.address)
        self._history = np.zeros(HISTORY, np.int64)
        self._tally = Tally(table_of(rule))
        self.start(_NO_CELLS)

    def start(self, cells: Integers, ends: Integers | None = None) -> Integers:
        """Take the patterns `cells[ends[i] : ends[i + 1]]` to be run, or else one pattern.

        Return an array that will give a generation by which each had settled, or -1.
        """
        ends = np.array([0, len(cells)], np.int64) if ends is None else ends
        settled = np.zeros(len(ends) - 1, np.int64)
        self._work = Worklist(
            cells=np.ascontiguousarray(cells, np.int64),
            ends=ends,
            settled=settled,
            patterns=len(settled),
            universe=self._universe,
            survey=self._survey,
            populations=self._history,
        )
        self._tally.reset(self._survey.memo)
        return settled

    def settle(self, steps: int, visits: int) -> int:
        """Run each pattern within a budget of generations and of visits to tiles.

        Return how the last one ended. If its budget ran out, a larger one takes it further.
        """
        self._work.rounds, self._work.visits = -(-steps // STRIDE), visits
        return self._long_job(entry.SETTLE, _NO_CELLS, 0)

    def tally(self) -> tuple[Counter[str], dict[str, int]]:
        """Return the objects of the patterns that have settled, and the first to leave each."""
        self._tally.collect(self._survey.memo)
        return self._tally.objects, self._tally.firsts

    @property
    def generation(self) -> int:
        """How far `settle` has taken the last pattern."""
        return self._universe.rounds * STRIDE

    def history(self) -> Integers:
        """Return its latest populations in `settle`, one for each stride, oldest first."""
        now = self.generation // STRIDE
        return self._history[np.arange(max(0, now - HISTORY), now) % HISTORY]

    def pieces(self) -> Pieces:
        """Return the clusters of the latest survey: the ash, if a pattern has just settled."""
        return pieces_of(self._survey)

    def survey(self, cells: Integers, span: int) -> Pieces | None:
        """Return the clusters of some cells over a span of whole strides, or None if too many."""
        return None if self._long_job(entry.SURVEY, cells, span) == TOO_LARGE else self.pieces()

    def restart(self, cells: Integers, stride: int) -> None:
        """Take some cells for `run`, which will go by `stride` generations at a round."""
        self._job(entry.START, cells, stride)

    def run(self, rounds: int) -> Integers | None:
        """Run some rounds, and return the population after each, or None for want of room."""
        populations, done = np.zeros(rounds, np.int64), 0
        while not self._universe.pool.full:
            if done == rounds:
                return populations
            self.check()
            done += self._job(entry.RUN, populations[done:], 0)
        return None

    def cells(self) -> Integers:
        """Return the present cells of the pattern that ran last, in no particular order."""
        cells = np.empty(self._universe.population, np.int64)
        self._job(entry.LIST, cells, 0)
        return cells

    def check(self) -> None:
        """Raise CancelledError if the work has been told to stop."""
        if self.stop is not None and self.stop[0]:
            raise CancelledError

    def _job(self, job: int, numbers: Integers, amount: int) -> int:
        return entry.do_job(job, numbers, amount, self._work.record)

    def _long_job(self, job: int, numbers: Integers, amount: int) -> int:
        """Do a job that can be stopped, with a new memo whenever it fills one."""
        while True:
            if self.stop is None:
                outcome = self._watched(job, numbers, amount)
            else:
                self._survey.stop = self.stop
                outcome = self._job(job, numbers, amount)
                self.check()
            if outcome != MEMO_FULL:
                return outcome
            self._tally.collect(self._survey.memo)
            self._tally.forget_shapes()
            self._survey.memo = new_memo(self.room.cells)

    def _watched(self, job: int, numbers: Integers, amount: int) -> int:
        self._job(entry.NOTHING, numbers, amount)  # Any compiling is done where Ctrl-C reaches.
        stop = self._survey.stop = np.zeros(1, np.int64)
        with Threads(1, "lifelab-analysis") as executor:
            try:
                future = executor.submit(self._job, job, numbers, amount)
                while wait([future], _GLANCE).not_done:
                    self.watch()
            finally:
                stop[0] = 1
        return future.result()


def workspaces(rule: Rule, population: int) -> Iterator[Workspace]:
    """Yield ever larger workspaces, from the first that holds so many cells."""
    return (Workspace(rule, room) for room in ROOMS if population <= room.cells)
