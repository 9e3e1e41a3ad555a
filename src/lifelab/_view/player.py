"""Moves a timeline in short slices, with no thread of its own, for the browser and the terminal.

Playing, stepping and going to a generation are one thing: a target, which each call of `work`
brings closer. So anything can be interrupted, and nothing runs while nobody asks for frames.
"""

from collections import deque
from collections.abc import Iterator
from time import perf_counter

from lifelab._engines.protocol import SLICE
from lifelab._rules import Rule
from lifelab._simulation import Simulation, slices, snapshot_of
from lifelab._view.stills import Still, diagram_rows, with_rule
from lifelab._view.timeline import Timeline

_KEYFRAME_WORK = 0.1  # Seconds of evolution between keyframes: what a step back may cost.
_WORK_PER_PREVIEW = 5  # A long step works this many times as long as it spends on showing itself.
_EARLY = 0.004  # Seconds by which a timer may fire before the step is due.


class Player:
    """Whether a timeline is moving, how fast and where to."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.playing = False
        self.rate = 30.0  # Steps a second.
        self.stride = 1  # Generations a step.
        self.target: int | None = None
        self.progress: float | None = None  # The fraction done, once a step outlasts a slice.
        self._simulation: Simulation | None = None  # Made when first needed: edits stay cheap.
        self._rule: Rule | None = None  # The one that the simulation runs.
        self._slices: Iterator[float] = iter(())
        self._last_step = 0  # The generations of the step that set the target, if one did.
        self._passed: deque[Still] = deque()  # The rows for a diagram, since the last showing.
        self._due = 0.0
        self._next_preview = 0.0
        self._work_since_keyframe = 0.0

    @property
    def engine(self) -> str | None:
        return self._simulation.engine if self._simulation else None

    @property
    def wait(self) -> float | None:
        """The seconds until `work` has something to do, or None if it never will."""
        if self.target is not None:
            return 0
        return max(0, self._due - perf_counter()) if self.playing else None

    def play(self, *, delay: float = 0) -> None:
        self.playing, self._due = True, perf_counter() + delay

    def toggle(self) -> None:
        """Pause if anything is under way, and otherwise play."""
        if self.wait is None:
            self.play()
        else:
            self.pause()

    def pause(self) -> None:
        """Stop at the generation that has been reached. A step back is given up."""
        if self._simulation and self._simulation.generation > self.timeline.shown.generation:
            self._show(self._simulation)
        self.playing = False
        self._drop_target()

    def release(self, *, keep_playing: bool = False) -> None:
        """Let the engine go, as an edit must. Any play goes on from the generation on show."""
        self.playing, self._simulation = self.playing and keep_playing, None
        self._drop_target()

    def tune(self, rule: Rule, *, continues: bool = False) -> None:
        """Take other parameters from the generation on show. The engine stays, if it is there."""
        self._drop_target()
        if self._simulation and self._simulation.generation != self.timeline.shown.generation:
            self._simulation = None
        self.timeline.tune(rule, continues=continues)

    def set_speed(self, rate: float, stride: int) -> None:
        self.rate, self.stride = rate, stride
        if self.playing:
            self.pause()  # Gives up a step at the old speed, which may never end.
            self.play()

    def step(self, generations: int) -> None:
        """Go on, or back. Steps of one size add up; any other step back drops what is under way."""
        here = self.timeline.shown.generation
        if self.target is not None and not self.playing:
            adds_up = generations > 0 or abs(self._last_step) == -generations
            here = self.target if adds_up else min(here, self.target)
        self.go(max(here + generations, self.timeline.now.edited.generation))
        self._last_step = generations

    def go(self, generation: int) -> None:
        """Pause, and head for a generation, earlier or later."""
        shown = self.timeline.shown
        origin = shown if generation >= shown.generation else self.timeline.rewind(generation)
        self.playing = False
        if generation < shown.generation and diagram_rows(shown):
            self._simulation = None  # It may be past the diagram's first row.
        self._aim(generation, origin)

    def work(self) -> None:
        """Do at most one slice of work, if any is due."""
        began = perf_counter()
        if self.target is None and self.playing and began > self._due - _EARLY:
            self._due = max(self._due + 1 / self.rate, began)
            self._aim(self.timeline.shown.generation + self.stride, self.timeline.shown)
        if self.target is None:
            return
        for fraction in self._slices:
            self.progress = fraction
            if perf_counter() > began + SLICE:
                break
        self._work_since_keyframe += perf_counter() - began
        assert self._simulation
        reached = self._simulation.generation
        if reached == self.target:
            self._show(self._simulation)
            self._drop_target()
        elif reached > self.timeline.shown.generation and perf_counter() > self._next_preview:
            self._show(self._simulation)

    def _aim(self, target: int, origin: Still) -> None:
        """Set a target, keeping the warm engine unless it has passed it or lags behind `origin`."""
        self._drop_target()
        if not (self._simulation and origin.generation <= self._simulation.generation <= target):
            self._simulation = self._open(origin)
        self.target, self._slices = target, self._legs(self._simulation, target)

    def _open(self, still: Still) -> Simulation:
        self._simulation = None  # Frees the old engine before the new one takes memory.
        self._rule, _ = self.timeline.rule_at(still.generation)
        self._passed = deque(maxlen=diagram_rows(still))
        return Simulation(with_rule(still, self._rule), seed=self.timeline.now.seed)

    def _legs(self, simulation: Simulation, target: int) -> Iterator[float]:
        """Run to the target, changing rule where the timeline did. Yield the fraction done."""
        first, first_row = simulation.generation, target - diagram_rows(self.timeline.shown)
        while (start := simulation.generation) < target:
            rule, until = self.timeline.rule_at(start)
            if rule is not self._rule:
                simulation.rule = self._rule = rule
            if start >= first_row:
                self._passed.append(snapshot_of(simulation))
            steps = min(until or target, max(first_row, start + 1)) - start
            for fraction in slices(simulation, steps):
                yield (start - first) / (target - first) + fraction * (steps / (target - first))

    def _drop_target(self) -> None:
        self.target, self.progress, self._slices, self._last_step = None, None, iter(()), 0

    def _show(self, simulation: Simulation) -> None:
        began, still = perf_counter(), snapshot_of(simulation)
        rule, _ = self.timeline.rule_at(still.generation)
        still = still if rule is self._rule else with_rule(still, rule)
        self.timeline.show(still, self._passed, joined=self.playing or self._last_step > 0)
        self._passed.clear()
        self._next_preview = perf_counter() + _WORK_PER_PREVIEW * (perf_counter() - began)
        if self._work_since_keyframe > _KEYFRAME_WORK:
            self._work_since_keyframe = 0
            self.timeline.keep_keyframe()
