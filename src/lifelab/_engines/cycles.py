"""Skip the whole turns of a cycle, once a bounded board has entered one.

This is Brent's method. The board is looked at every `_STRIDE` generations and compared with one
earlier board, which is replaced at doubling intervals. At first only that board's checksum is kept,
so a run that never repeats needs no more memory. When a checksum comes back, the board is copied,
and only a later match with the copy, cell for cell, proves a period.
"""

from lifelab._cells import Bitmap, Cells
from lifelab._cells.algebra import identical
from lifelab._engines.dense import Dense
from lifelab._engines.protocol import Resources, Samples, record, record_by_stopping
from lifelab._host.interrupts import interrupts_allowed
from lifelab._host.memory import fits

# A whole number of passes of any depth. It is even, so a flashing background is in step too.
_STRIDE = 960
WORTH_WATCHING = 8 * _STRIDE


class CycleSkipper:
    """A dense engine, with the generations that it was spared added on."""

    def __init__(self, engine: Dense, resources: Resources) -> None:
        self._budget = resources.memory
        self.name = engine.name
        self._engine = engine
        self._skipped = 0
        self._period = 0
        self._checksum: int | None = None
        self._earlier: Bitmap | None = None
        self._earlier_generation = self._patience = 0

    @property
    def generation(self) -> int:
        return self._engine.generation + self._skipped

    def work(self, target: int) -> float:
        if self._period:
            self._skipped += (target - self.generation) // self._period * self._period
        engine, target = self._engine, target - self._skipped
        if target == engine.generation:
            return 0
        if self._period or target - engine.generation < WORTH_WATCHING:
            self._checksum = self._earlier = None
            return engine.work(target)
        next_look = engine.generation // _STRIDE * _STRIDE + _STRIDE
        engine.work(next_look)
        if engine.generation == next_look:
            self._look()
        return 0

    def record(self, target: int, samples: Samples) -> float:
        if samples.every >= WORTH_WATCHING:
            return record_by_stopping(self, target, samples)
        unskipped = samples._replace(start=samples.start - self._skipped)
        return record(self._engine, target - self._skipped, unskipped)

    def population(self) -> int:
        return self._engine.population()

    def cells(self) -> Cells:
        return self._engine.cells()

    def _look(self) -> None:
        """Compare the board with the earlier one, or put it in that one's place."""
        generation = self._engine.generation
        elapsed = generation - self._earlier_generation
        with interrupts_allowed():
            now = self._engine.view()
            checksum = int(now.words.sum())
            alike = checksum == self._checksum
            repeats = alike and self._earlier is not None and identical(self._earlier, now)
        if repeats:
            self._period, self._earlier = elapsed, None
            return
        if self._checksum is None:
            self._patience = _STRIDE
        elif elapsed >= self._patience:
            self._patience = 2 * elapsed
        elif not alike or self._earlier is not None:
            return
        self._checksum, self._earlier_generation, self._earlier = checksum, generation, None
        if alike and fits(3 * now.words.nbytes, self._budget):
            with interrupts_allowed():
                self._earlier = self._engine.cells()
