"""The memory in which one thread runs patterns, and the door from Python to the kernels."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np

from lifelab._analysis.ash import Copies
from lifelab._analysis.compiled import settling, universe
from lifelab._analysis.compiled.clusters import REACH
from lifelab._analysis.compiled.lists import ROW, Integers
from lifelab._analysis.compiled.settling import HISTORY
from lifelab._analysis.compiled.shapes import APERIODIC, new_memo
from lifelab._analysis.compiled.survey import MEMO_FULL, TOO_LARGE, Survey, new_survey, take_survey
from lifelab._analysis.compiled.tiling import STRIDE
from lifelab._analysis.names import objects_in
from lifelab._analysis.objects import Cycle
from lifelab._compiler.targets import host_target
from lifelab._compiler.tile import SMALL, tile_kernel
from lifelab._rules import Rule, automaton_of, table_of

_GLANCE = 0.05  # Seconds between looks at a kernel that runs for a person.


class Room(NamedTuple):
    """The most that a laboratory holds. Memory is touched only as it is used."""

    tiles: int
    cells: int


ROOMS = Room(1 << 12, 1 << 14), Room(1 << 16, 1 << 19), Room(1 << 19, 1 << 23)


class Pieces(NamedTuple):
    """The clusters of a survey."""

    periodic: list[Copies]
    others: list[Integers]


class Laboratory:
    """Room to run patterns under a rule that has objects.

    A search sets `stop` to an array whose one number, once set, cancels the work. Without that, a
    long kernel runs on a thread of its own, while the caller calls `watch` and answers Ctrl-C.
    """

    def __init__(self, rule: Rule, room: Room) -> None:
        self.rule, self.room = rule, room
        self.stop: Integers | None = None
        self.watch: Callable[[], object] = lambda: None
        plain, enveloping = self._kernels = [
            tile_kernel(automaton_of(rule), host_target(), SMALL, envelope=envelope)
            for envelope in (False, True)
        ]
        self._universe = universe.new_universe(room.tiles, plain.address)
        self._survey = new_survey(*room, enveloping.address)
        self._history = np.zeros(HISTORY, np.int64)
        self._codes: dict[int, list[str]] = {}  # Of the objects in each shape of the memo.
        self._objects: Counter[str] = Counter()
        self._firsts: dict[str, int] = {}

    def start(self, cells: Integers, ends: Integers | None = None) -> Integers:
        """Take the patterns `cells[ends[i] : ends[i + 1]]` to be run, or else one pattern.

        Return an array that will give a generation by which each had settled, or -1.
        """
        ends = np.array([0, len(cells)], np.int64) if ends is None else ends
        settled = np.zeros(len(ends) - 1, np.int64)
        self._run = settling.Run(cells, ends, settled, self._history, settling.new_progress())
        self._survey.memo.shapes["count"][: self._shapes_known() + 1] = 0
        self._objects, self._firsts = Counter(), {}
        return settled

    def settle(self, steps: int, visits: int) -> int:
        """Run each pattern within a budget of generations and of visits to tiles.

        Return how the last one ended. If its budget ran out, a larger one takes it further.
        """
        self._run.progress["rounds"], self._run.progress["visits"] = -(-steps // STRIDE), visits
        return self._call(lambda survey: settling.settle_all(self._run, self._universe, survey))

    def survey(self, cells: Integers, span: int) -> Pieces | None:
        """Return the clusters of some cells over a span of whole strides, or None if too many."""
        outcome = self._call(lambda survey: take_survey(survey, cells, span, REACH, True))
        return None if outcome == TOO_LARGE else self.pieces()

    def _call(self, job: Callable[[Survey], int]) -> int:
        while True:
            if self.stop is None:
                outcome = self._watched(job)
            else:
                outcome = job(self._survey._replace(stop=self.stop))
                self.check()
            if outcome != MEMO_FULL:
                return outcome
            self.tally()
            self._survey = self._survey._replace(memo=new_memo(self.room.cells))
            self._codes.clear()

    def _watched(self, job: Callable[[Survey], int]) -> int:
        stop = np.ones(1, np.int64)
        job(self._survey._replace(stop=stop))  # Any compiling is done here, where Ctrl-C reaches.
        stop[0] = 0
        with ThreadPoolExecutor(1, "lifelab-analysis") as executor:
            try:
                future = executor.submit(job, self._survey._replace(stop=stop))
                while wait([future], _GLANCE).not_done:
                    self.watch()
            finally:
                stop[0] = 1
        return future.result()

    def check(self) -> None:
        """Raise CancelledError if the work has been told to stop."""
        if self.stop is not None and self.stop[0]:
            raise CancelledError

    def tally(self) -> tuple[Counter[str], dict[str, int]]:
        """Return the objects of the patterns that have settled, and the first to leave each."""
        shapes = self._survey.memo.shapes[: self._shapes_known() + 1]
        found = np.flatnonzero(shapes["count"])
        counts, firsts = shapes["count"][found].tolist(), shapes["first"][found].tolist()
        for index, count, first in zip(found.tolist(), counts, firsts, strict=True):
            if index not in self._codes:
                parts = objects_in(self._cycle(index), table_of(self.rule))
                self._codes[index] = [code for code, _ in parts]
            for code in self._codes[index]:
                self._objects[code] += count
                self._firsts[code] = min(first, self._firsts.get(code, first))
        shapes["count"] = 0
        return self._objects, self._firsts

    def _shapes_known(self) -> int:
        return int(self._survey.memo.totals["shapes"][0])

    def _cycle(self, index: int) -> Cycle:
        store, shape = self._survey.memo.store, self._survey.memo.shapes[index]
        phases, start = [], int(shape["start"] + shape["size"])
        for _ in range(shape["period"]):
            end = start + 1 + int(store[start])
            phases.append(tuple(sorted(store[start + 1 : end].tolist())))
            start = end
        return Cycle(tuple(phases), int(shape["dy"] * ROW + shape["dx"]))

    def pieces(self) -> Pieces:
        """Return the clusters of the latest survey: the ash, if a pattern has just settled."""
        table, entries, _ = self._survey.clusters
        table = table[: self._survey.totals["clusters"][0]]
        table = table[np.argsort(table["shape"], kind="stable")]
        shapes, starts = np.unique(table["shape"], return_index=True)
        groups = zip(shapes.tolist(), np.split(table["origin"], starts[1:]), strict=False)
        return Pieces(
            [Copies(self._cycle(shape), at) for shape, at in groups if shape != APERIODIC],
            [
                (entries[start : start + size] >> 1) + origin
                for start, size, origin, _ in table[table["shape"] == APERIODIC].tolist()
            ],
        )

    # The rest is about the pattern that ran last.

    @property
    def generation(self) -> int:
        """How far `settle` has taken it."""
        return int(self._universe.totals["rounds"][0]) * STRIDE

    def history(self) -> Integers:
        """Return its latest populations in `settle`, one for each stride, oldest first."""
        now = self.generation // STRIDE
        return self._history[np.arange(max(0, now - HISTORY), now) % HISTORY]

    def cells(self) -> Integers:
        """Return its present cells, in no particular order."""
        cells = np.empty(self._universe.totals["population"][0], np.int64)
        universe.list_all(self._universe, cells)
        return cells

    def restart(self, cells: Integers, stride: int) -> None:
        """Take some cells for `run`, which will go by `stride` generations at a round."""
        universe.start(self._universe, cells, stride)

    def run(self, rounds: int) -> Integers | None:
        """Run some rounds, and return the population after each, or None for want of room."""
        populations, done = np.zeros(rounds, np.int64), 0
        while not self._universe.tiling.totals["full"][0]:
            if done == rounds:
                return populations
            self.check()
            done += universe.run(self._universe, populations[done:])
        return None


def laboratories(rule: Rule, population: int) -> Iterator[Laboratory]:
    """Yield ever larger laboratories, from the first that holds so many cells."""
    return (Laboratory(rule, room) for room in ROOMS if population <= room.cells)
