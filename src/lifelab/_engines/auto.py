"""Choose an engine for the unbounded plane from measured progress, and change it in mid-run.

A small job stays on the dense engine, which is done before Numba could load. Any other starts on
tiles if it looks like a large soup, else on HashLife, and is reviewed at the end of each turn:

- HashLife gives way when it gains generations more slowly than tiles would.
- Tiles cannot know how fast HashLife would be, so it lends it a turn, whenever that is a small
  part of the time still to run. The generations gained in that turn are kept. Each trial that
  fails doubles the turns, so a soup that never settles loses a bounded share of its time.

Invariant: one engine exists at a time, so each may use the whole memory budget.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from lifelab._cells import Bitmap, Box, Cells
from lifelab._engines.protocol import SLICE, Engine, Resources
from lifelab._errors import TooLargeError
from lifelab._host.interrupts import interrupts_allowed
from lifelab._host.loading import preload
from lifelab._host.memory import size_text

_DENSE_RATE = 2e10  # Cell updates a second, on a slow machine.
_DENSE_SECONDS_COLD = 0.4  # About what Numba takes to load.
_DENSE_SECONDS_WARM = 0.001
_DENSE_MARGINS = 256  # Cells added to each side's length, and generations between looks.
_DENSE_LEAST_STEPS = 16  # Setting up a board costs about as much as this many.
_SOUP_POPULATION = 1 << 16
_SOUP_SPARSEST = 50  # Cells of the bounding box to each live one.

_OTHER = {"tiles": "hashlife", "hashlife": "tiles"}
_SQUARE_SECONDS = 6e-8  # What tiles takes for a generation of 64 x 64 cells that are awake.
_IDLE_SQUARES = 10  # What it takes for a generation of nothing, in squares.
_RELUCTANCE = 1.5  # HashLife's cache is lost when it gives way, and it tends to speed up.
_HANDOVER_SECONDS = 2e-7  # For each live cell, to HashLife and back.
_FIRST_TURN = 0.1  # Seconds.
_TRIAL_SHARE = 1 / 12  # Of the time that tiles would still need.
_ENDLESS = 10**200  # Counts stop here, so that they fit in floats.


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


@dataclass
class _Turn:
    """A stretch of work on one engine. Its first half warms the engine; its second is timed."""

    length: float
    seconds: float = 0
    timed_seconds: float = 0
    timed_generations: float = 0
    in_hand: float = 0  # Generations that the engine has partly done.

    def add(self, seconds: float, generations: float) -> None:
        self.seconds += seconds
        if self.seconds > self.length / 2:
            self.timed_seconds += seconds
            self.timed_generations += generations

    @property
    def rate(self) -> float:
        return max(self.timed_generations, 1e-3) / self.timed_seconds


class Auto:
    """Whichever engine suits the pattern now. `open_` makes one by name, cells and generation."""

    def __init__(
        self,
        cells: Cells,
        generation: int,
        resources: Resources,
        open_: Callable[[str, Cells, int], Engine],
    ) -> None:
        self._resources, self._open = resources, open_
        self._engine: Engine = _Resting(cells, generation)
        self._turn = _Turn(_FIRST_TURN)
        self._tiles_turn = _FIRST_TURN
        self._rate_to_beat = 0.0  # That of tiles, while HashLife is on trial.
        self._dense_seconds = self._generation_seconds = 0.0  # Both estimated.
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
        try:
            return self._work_or_give_way(target)
        except TooLargeError as error:
            raise TooLargeError(
                f"this run needs more than {size_text(self._resources.budget)} of memory, on tiles "
                "or on HashLife; allow more memory, or ask for fewer steps"
            ) from error

    def _work_or_give_way(self, target: int) -> float:
        """Work on the engine whose turn it is. If it runs out of memory, try the other once."""
        try:
            if self.name not in _OTHER:
                self._choose_by_sight(target)
            elif self._turn.seconds > self._turn.length:
                self._review(target)
            return self._work_densely(target) if self.name == "dense" else self._work_timed(target)
        except TooLargeError:
            if self._out_of_memory_at == self.generation:
                raise
            self._out_of_memory_at, self._dense_seconds = self.generation, math.inf
            self._switch(_OTHER.get(self.name, "hashlife"))
            return 0

    def _choose_by_sight(self, target: int) -> None:
        """Start or stay on the dense engine while the job looks small; else pick another."""
        with interrupts_allowed():
            cells = self.cells()
            _, _, width, height = cells.bounding_box or Box(0, 0, 0, 0)
        area = (width + _DENSE_MARGINS) * (height + _DENSE_MARGINS)
        allowed = _DENSE_SECONDS_WARM if "numba" in sys.modules else _DENSE_SECONDS_COLD
        updates = area * max(target - self.generation, _DENSE_LEAST_STEPS)
        if updates < (allowed - self._dense_seconds) * _DENSE_RATE:
            self._generation_seconds = area / _DENSE_RATE
            if self.name != "dense":
                self._switch("dense")
        else:
            crowded = cells.population > max(_SOUP_POPULATION, width * height // _SOUP_SPARSEST)
            self._switch("tiles" if isinstance(cells, Bitmap) and crowded else "hashlife")

    def _work_densely(self, target: int) -> float:
        start = self.generation
        self._engine.work(min(target, start + _DENSE_MARGINS))
        self._dense_seconds += (self.generation - start) * self._generation_seconds
        return 0

    def _work_timed(self, target: int) -> float:
        start, began = self.generation, perf_counter()
        share = self._engine.work(target)
        in_hand = share * min(target - self.generation, _ENDLESS)
        gained = min(self.generation - start, _ENDLESS) + in_hand - self._turn.in_hand
        self._turn.add(perf_counter() - began, gained)
        self._turn.in_hand = in_hand
        return share

    def _review(self, target: int) -> None:
        """End a turn, and begin the next on the engine that should have it."""
        turn, rate = self._turn, self._turn.rate
        if self.name == "tiles":
            trial = min(turn.length, min(target - self.generation, _ENDLESS) / rate * _TRIAL_SHARE)
            if trial > SLICE + self.population() * _HANDOVER_SECONDS:
                self._switch("hashlife")
                if self.name == "hashlife":
                    self._turn, self._rate_to_beat = _Turn(trial), rate
            else:
                self._turn = _Turn(turn.length * (2 if trial == turn.length else 1))
        elif rate < self._rate_to_beat or rate * _RELUCTANCE < self._tiles_rate(rate):
            self._switch("tiles")
        else:
            self._turn, self._rate_to_beat = _Turn(2 * turn.length, in_hand=turn.in_hand), 0

    def _tiles_rate(self, rate: float) -> float:
        """Estimate the generations a second of tiles, unless it could never reach `rate`."""
        preload("lifelab._engines.tiles")
        from lifelab._engines.tiles.convert import least_tiles

        if rate * _SQUARE_SECONDS * _IDLE_SQUARES > 1:
            return 0
        with interrupts_allowed():
            squares = least_tiles(self.cells()) + _IDLE_SQUARES
        return 1 / _SQUARE_SECONDS / min(squares, _ENDLESS)

    def _switch(self, name: str) -> None:
        """Hand the cells to another engine. If it has no room for them, go back."""
        previous = self.name
        with interrupts_allowed():
            resting = self._engine = _Resting(self.cells(), self.generation)
            try:
                engine = self._open(name, resting.held, resting.generation)
            except TooLargeError:
                fallback = previous if previous in _OTHER else _OTHER.get(name, "hashlife")
                engine = self._open(fallback, resting.held, resting.generation)
        if previous in ("hashlife", engine.name):  # It lost, or had no room to try.
            self._tiles_turn = 2 * max(self._tiles_turn, self._turn.length)
        self._engine, self._rate_to_beat = engine, 0
        self._turn = _Turn(self._tiles_turn)
