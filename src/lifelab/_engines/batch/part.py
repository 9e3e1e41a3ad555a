"""What an engine offers for some boards of a stack, and how their record is kept.

Invariant: a part takes and gives true states.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells.bitmap import occupied
from lifelab._cells.tally import by_state
from lifelab._engines.protocol import Advancing, Samples, record_by_stopping
from lifelab._rules import Automaton


class Kind(Enum):
    """What is kept of a generation. The values name a table of them in a message."""

    BOARDS = "the space-time diagram"  # [board, ...] for each field
    TOTALS = "the table of populations"  # [board] for each field
    COUNTS = "the table of each state's count"  # The same, and then [board] for each state but 0.


class Demand(NamedTuple):
    """What a run is for: so many steps, with something taken after every `stride`."""

    steps: int
    stride: int
    kind: Kind


class Part(ABC):
    """Some boards on an engine, whose `name`, `generation` and `work` it passes on."""

    name = "dense"
    _engine: Advancing

    @property
    def generation(self) -> int:
        return self._engine.generation

    def work(self, target: int) -> float:
        return self._engine.work(target)

    @abstractmethod
    def take(self, kind: Kind, outs: list[Any]) -> None:
        """Write what is kept of the present generation."""

    def own_arrays(self) -> list[Any] | None:
        """Return the present boards themselves, if it holds them as arrays."""
        return None

    def record(self, kind: Kind, target: int, samples: Samples) -> None:
        """Do as `work` towards a sample's generation, and take each sample on the way."""
        record_by_stopping(
            self, target, samples, lambda at: self.take(kind, [t[:, at] for t in samples.tables])
        )

    def finishing(self, kind: Kind, target: int, outs: list[Any]) -> Iterator[None]:
        """Work up to a generation, yielding after each slice, and take it."""
        while self.generation < target:
            self.work(target)
            yield
        self.take(kind, outs)

    def following(self, kind: Kind, target: int, samples: Samples) -> Iterator[None]:
        """Take every sample from the present one on, and the target as the last."""
        self.take(kind, [table[:, 0] for table in samples.tables])
        last = samples.generation(samples.after(target) - 1)
        while self.generation < last:
            self.record(kind, last, samples)
            yield
        if last < target:
            yield from self.finishing(kind, target, [table[:, -1] for table in samples.tables])


class OnBackground(Part):
    """A part that holds the cells which differ from a B0 rule's background, as true states.

    On a :P grid the background lies past the edges, as in Golly, and an engine's edges are 0.
    """

    _engine: Part

    def __init__(self, held: Part, automaton: Automaton, cells: int) -> None:
        self.name, self._engine, self._automaton, self._cells = held.name, held, automaton, cells

    def take(self, kind: Kind, outs: list[Any]) -> None:
        self._engine.take(kind, outs)
        self._correct(kind, outs, self.generation)

    def record(self, kind: Kind, target: int, samples: Samples) -> None:
        first, period = samples.after(self.generation), self._automaton.period
        self._engine.record(kind, target, samples)
        stop = samples.after(self.generation)
        for sample in range(first, min(first + period, stop)):
            alike = [table[:, sample:stop:period] for table in samples.tables]
            self._correct(kind, alike, samples.generation(sample))

    def _correct(self, kind: Kind, taken: list[Any], generation: int) -> None:
        for array in taken if self._automaton.background(generation) else ():
            array[...] = (1 if kind is Kind.BOARDS else self._cells) - array


def count_packed(planes: NDArray[Any], axes: tuple[int, ...], outs: list[NDArray[Any]]) -> None:
    """Write the populations, and any states' counts, of packed boards that lie along `axes`."""

    def write(bits: NDArray[Any], out: NDArray[Any]) -> None:
        ones = np.bitwise_count(bits).sum(axis=axes, dtype=np.int64)
        out[...] = ones.ravel()[: out.size].reshape(out.shape)  # Lanes may be left over.

    write(occupied(planes), outs[0])
    for out in outs[1:]:
        out[...] = 0
    for state, bits in by_state(planes) if outs[1:] else ():
        if state < len(outs):  # The boards of left-over lanes are anything.
            write(bits, outs[state])
