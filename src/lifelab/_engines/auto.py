"""Choose an engine for the unbounded plane from measured progress, and change it in mid-run.

A small job stays on the dense engine, which is done before Numba could load. Any other starts on
tiles if it looks like a soup, or might be over before HashLife had shown its worth; else on
HashLife. A rule that is not `local` gains less there, and always starts on the dense engine.
From then on the engine's rate is reviewed, ever less often, against the `estimates` for each
other engine that runs the rule:

- A predictable engine takes over if it would be clearly faster.
- Any other is given a *trial*, if it looks faster or if nothing can be told, and if that is a
  small part of the time still to run. It stays if it is faster. The generations gained are kept.
- A soup stays on tiles while it is young, since nothing in it repeats yet.
- An engine that fails must wait twice as long for its next chance, so little time is lost in all.

Invariant: one engine exists at a time, so each may use the whole memory budget. Cells are handed
over only if their copy takes at most half as much again.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from lifelab._cells import Cells
from lifelab._engines import estimates
from lifelab._engines.estimates import ENDLESS, MARGINS, PREDICTABLE
from lifelab._engines.protocol import SLICE, Engine, Resources, Samples, record
from lifelab._errors import TooLargeError
from lifelab._host.interrupts import interrupts_allowed
from lifelab._host.loading import working_clock
from lifelab._host.memory import size_text
from lifelab._rules import Automaton

_LEAST_STEPS = 16  # Setting up a dense board costs about as much as this many.
_FIRST_REVIEW = 0.1  # Seconds. Tiles has no need to warm up, and is reviewed at once.
_SOUP_YOUTH = 4096  # Generations.
_REVIEW_GROWTH = 1.3
_REVIEW_SHARE = 1 / 40  # The most of the time that goes on reviews.
_RELUCTANCE = 1.5  # An engine's cache is lost when it gives way, and HashLife tends to speed up.
_BLIND_SHARE, _HOPEFUL_SHARE = 1 / 12, 1 / 3  # Of the time still to run, for a trial.
_LEAST_HOPEFUL_TRIAL = 0.5  # Seconds.
_PATIENCE = 1.0  # Seconds that HashLife has to warm up in, where that is little of a long run.


class _Resting(NamedTuple):
    """Cells that are in no engine: before the first, and between one and the next."""

    held: Cells
    generation: int
    name: str = "auto"

    def work(self, target: int) -> float:
        return 0

    def population(self) -> int:
        return self.held.population

    def cells(self) -> Cells:
        return self.held


class _Pace:
    """One engine's progress. Its first half warms the engine, and its second gives the rate."""

    def __init__(self) -> None:
        self._readings = [(0.0, 0.0)]  # Seconds and generations, those in hand included.
        self._generations = 0

    def add(self, seconds: float, generations: int, in_hand: float) -> None:
        self._generations = min(self._generations + generations, ENDLESS)
        reading = self.seconds + seconds, self._generations + in_hand
        if len(self._readings) > 1 and self.seconds < 1.02 * self._readings[-2][0]:
            self._readings.pop()  # Too close to the one before to be worth keeping.
        self._readings.append(reading)

    @property
    def seconds(self) -> float:
        return self._readings[-1][0]

    def rate(self, share: float = 1 / 2) -> float:
        """Return the generations a second in the last part of the time."""
        first = min(
            bisect_left(self._readings, (self.seconds * (1 - share),)), len(self._readings) - 2
        )
        (then, before), (now, after) = self._readings[first], self._readings[-1]
        return max(after - before, 1e-3) / max(now - then, 1e-9)


class _Trial(NamedTuple):
    """The engine to go back to, unless its rate is beaten."""

    holder: str
    rate: float


class Auto:
    """Whichever engine suits the pattern now.

    `engines()` names those that can run the rule, and `open_` makes one from cells and generation.
    """

    def __init__(
        self,
        cells: Cells,
        automaton: Automaton,
        generation: int,
        resources: Resources,
        engines: Callable[[], list[str]],
        open_: Callable[[str, Cells, int], Engine],
    ) -> None:
        self._automaton, self._resources = automaton, resources
        self._engines, self._open = engines, open_
        self._engine: Engine = _Resting(cells, generation)
        self._small = automaton.local  # Whether the job is so far too small for any but dense.
        self._soup_since: int | None = None  # The generation at which the cells looked like one.
        self._dense_seconds = 0.0  # Estimated, so that a small job never depends on the clock.
        self._seconds = 0.0  # Measured, since then.
        self._pace, self._review_at = _Pace(), _FIRST_REVIEW
        self._trial: _Trial | None = None
        self._wait = defaultdict[str, float](float)  # For each engine, after its last failure.
        self._next_chance = defaultdict[str, float](float)
        self._out_of_memory_at: int | None = None

    @property
    def name(self) -> str:
        return self._engine.name

    @property
    def generation(self) -> int:
        return self._engine.generation

    def population(self) -> int:
        return self._engine.population()

    def cells(self) -> Cells:
        return self._engine.cells()

    def work(self, target: int) -> float:
        return self.record(target, None)

    def record(self, target: int, samples: Samples | None) -> float:
        try:
            if self._small and self._work_if_small(target, samples):
                return 0
            if self._small or isinstance(self._engine, _Resting):
                self._start(target, samples)
            elif self._pace.seconds > self._review_at:
                self._review(target, samples)
            return self._work_timed(target, samples)
        except TooLargeError as error:
            if self._escape():
                return 0
            raise TooLargeError(
                f"this run needs more than {size_text(self._resources.budget)} of memory; "
                "allow more memory, or ask for fewer steps"
            ) from error

    @cached_property
    def _choices(self) -> list[str]:
        """The engines for a job that is not small: the best predictable one, then the others."""
        names = self._engines()
        predictable = next(name for name in PREDICTABLE if name in names)
        return [predictable, *(name for name in names if name not in PREDICTABLE)]

    def _work_if_small(self, target: int, samples: Samples | None) -> bool:
        """Work on the dense engine, if that would be done before another had started."""
        with interrupts_allowed():
            each = estimates.dense_seconds(self._automaton, self.cells().bounding_box)
        start, stop = self.generation, min(target, self.generation + MARGINS)
        if samples:
            each += estimates.SAMPLE_SECONDS / min(samples.every, ENDLESS)
        steps = min(max(target - start, _LEAST_STEPS), ENDLESS)
        if self._dense_seconds + each * steps > estimates.starting_seconds():
            return False
        if self.name != "dense":
            with interrupts_allowed():
                self._engine = self._open("dense", self.cells(), start)
        self._work(stop, samples)
        self._dense_seconds += (self.generation - start) * each
        return True

    def _work(self, stop: int, samples: Samples | None) -> float:
        """Have the engine work towards a generation, or record up to the last sample by then."""
        if samples and (last := samples.generation(samples.after(stop) - 1)) > self.generation:
            return record(self._engine, last, samples)
        return self._engine.work(stop)

    def _start(self, target: int, samples: Samples | None) -> None:
        """Choose the first engine by sight."""
        with interrupts_allowed():
            if not self._automaton.local:
                self._hand_over(["dense"], self.cells())
                return
            cells, (predictable, *others) = self.cells(), self._choices
            names = [predictable, *others[:1]]
            steps = min(target - self.generation, ENDLESS)
            seconds = steps * estimates.generation_seconds(predictable, cells, self._automaton)
            seconds += estimates.loading_seconds(predictable)
            self._soup_since = self.generation if estimates.is_soup(cells) else None
            trial = estimates.hashlife_seconds()
            if self._soup_since is None and _pays(trial, seconds, steps, samples):
                names.reverse()
            elif not self._can_hand_over():
                names = [predictable]
            self._hand_over(names, cells)
        self._small = False

    def _work_timed(self, target: int, samples: Samples | None) -> float:
        start, began = self.generation, working_clock()
        share = self._work(target, samples)
        seconds = working_clock() - began
        self._seconds += seconds
        in_hand = share * min(target - self.generation, ENDLESS)
        self._pace.add(seconds, self.generation - start, in_hand)
        return share

    def _review(self, target: int, samples: Samples | None) -> None:
        """End any trial, and see whether another engine should have the cells."""
        began, rate, tenure = working_clock(), self._pace.rate(), self._pace.seconds
        trial, self._trial = self._trial, None
        if trial and rate < trial.rate and self._switch(trial.holder):
            return
        steps = min(target - self.generation, ENDLESS)
        for other in self._choices:
            if other != self.name and self._seconds >= self._next_chance[other]:
                with interrupts_allowed():
                    if (self.name, other) == ("tiles", "hashlife"):
                        length = self._chance_after_tiles(rate, steps, samples)
                    else:
                        length = self._chance(other, rate, tenure, steps / rate)
                # The rate to beat is the lower of two, since a slowing may be what prompts this.
                trial = _Trial(self.name, min(rate, self._pace.rate(1 / 5)))
                if length and self._switch(other):
                    if other not in PREDICTABLE:
                        self._trial, self._review_at = trial, length
                    return
        cost = working_clock() - began
        self._review_at = max(_REVIEW_GROWTH * tenure, tenure + cost / _REVIEW_SHARE)

    def _chance_after_tiles(self, rate: float, steps: int, samples: Samples | None) -> float:
        """Return the seconds of a trial of HashLife, or 0 if it gets none."""
        left, handover = steps / rate, estimates.handover_seconds(self._engine)
        if self._soup_since is None:
            least = estimates.hashlife_seconds(handover)
        elif self.generation - self._soup_since < _SOUP_YOUTH:
            return 0
        else:
            least = estimates.hashlife_seconds(handover, rate)
        if not _pays(least, left, steps, samples):
            return 0
        return max(least, min(self._pace.seconds, left * _BLIND_SHARE))

    def _chance(self, other: str, rate: float, tenure: float, left: float) -> float:
        """Return the seconds that another would need to show its worth, or 0 if it gets none."""
        speed_up = estimates.speed_up(other, self._engine, self._automaton, rate)
        if speed_up is not None and speed_up < _RELUCTANCE:
            return 0
        if speed_up is None:
            if left * _BLIND_SHARE < estimates.starting_seconds():
                return 0
            length = min(tenure, left * _BLIND_SHARE)
        elif other in PREDICTABLE:
            if tenure < min(_PATIENCE, left / speed_up * _BLIND_SHARE):
                return 0
            length = min(2 * tenure, left * _HOPEFUL_SHARE)
        elif (length := max(tenure * _HOPEFUL_SHARE, _LEAST_HOPEFUL_TRIAL)) > left * _HOPEFUL_SHARE:
            return 0
        worth_it = length > SLICE and length > SLICE + estimates.handover_seconds(self._engine)
        return length if worth_it else 0

    def _escape(self) -> bool:
        """Try an engine of the other kind, for lack of memory. Return whether there is hope."""
        if self._out_of_memory_at == self.generation:
            return False
        self._out_of_memory_at, self._small = self.generation, False
        predictable, *others = self._choices
        if isinstance(self._engine, _Resting):
            return True
        others = [name for name in (predictable, *others[:1]) if name != self.name]
        try:
            return bool(others) and self._switch(others[0])
        except TooLargeError:
            return False

    def _switch(self, name: str) -> bool:
        """Hand the cells to another engine if there is room, and return whether it has them."""
        holder, tenure = self.name, self._pace.seconds
        with interrupts_allowed():
            if self._can_hand_over():
                self._hand_over([name, holder], self.cells())
        loser = holder if self.name == name else name
        if loser not in PREDICTABLE or loser == name:
            self._wait[loser] = 2 * max(self._wait[loser], tenure)
            self._next_chance[loser] = self._seconds + self._wait[loser]
        return self.name == name

    def _can_hand_over(self) -> bool:
        copy = estimates.handover_bytes(self._engine, self._automaton)
        return 2 * copy <= self._resources.budget

    def _hand_over(self, names: list[str], cells: Cells) -> None:
        """Close the engine, and open the first of some that has room for its cells."""
        self._engine = _Resting(cells, self.generation)
        self._pace, self._review_at, self._trial = _Pace(), _FIRST_REVIEW, None
        for name in names:
            try:
                self._engine = self._open(name, cells, self.generation)
                if name == "tiles":
                    self._review_at = min(self._review_at, 0)
                return
            except TooLargeError:
                if name == names[-1]:
                    raise


def _pays(trial: float, left: float, steps: int, samples: Samples | None) -> bool:
    """Tell whether a `trial` of HashLife is worth it, if some steps would otherwise take `left`."""
    certain = estimates.loading_seconds("hashlife") + estimates.stopping_seconds(steps, samples)
    return 2 * trial < left - certain
