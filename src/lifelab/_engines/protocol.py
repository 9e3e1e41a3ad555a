"""What every engine offers.

Invariant: between calls, an engine holds one whole generation, whatever it has in hand towards a
later one. A call that raises leaves it so too. Ctrl-C is held back during `work`, and may cut any
other call short.
"""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from lifelab._cells import Cells
from lifelab._cells.tally import state_counts
from lifelab._errors import TooLargeError, whole_number
from lifelab._host.memory import default_budget
from lifelab._host.progress import Report
from lifelab._host.threads import core_count
from lifelab._rules import Rule, automaton_of
from lifelab._rules.chance import Chance, Seed, checked_seed

_SMALL_BOARD = 1 << 16  # Cells.
SLICE = 0.04  # Seconds of work between returns to the caller, who answers Ctrl-C and draws bars.


class Resources(NamedTuple):
    """What an engine may use."""

    most_threads: int | None  # None for every core.
    memory: int | None  # Bytes; None for the machine's default.
    chance: Chance = Chance()

    @property
    def threads(self) -> int:
        return self.most_threads or core_count()

    def threads_for(self, cells: int) -> int:
        """Return the threads for a board. A small one has no need to ask for the cores."""
        return 1 if cells < _SMALL_BOARD else self.threads

    def seeded(self, seed: Seed, rule: Rule) -> "Resources":
        """Return these resources with a user's seed. Only chance draws from a generator."""
        if automaton_of(rule).deterministic and (seed is None or hasattr(seed, "bytes")):
            return self
        return self._replace(chance=Chance(checked_seed(seed)))

    @property
    def budget(self) -> int:
        """The bytes that it may use."""
        return self.memory or default_budget()

    @classmethod
    def checked(cls, threads: int | None, memory: int | None) -> "Resources":
        """Return the resources that a user's arguments ask for."""
        return cls(
            None if threads is None else whole_number(threads, "threads", least=1),
            None if memory is None else whole_number(memory, "memory", least=1),
        )


class Samples(NamedTuple):
    """Where a run's record goes. Sample i is of generation `start + i * every`."""

    start: int
    every: int
    tables: list[NDArray[Any]]  # For each field, [board, sample], with each row contiguous.
    by_state: bool = False  # Then table 0 is as ever, and table s counts the cells in state s.

    def after(self, generation: int) -> int:
        """Return the number of the first sample that is later than a generation."""
        return (generation - self.start) // self.every + 1

    def generation(self, sample: int) -> int:
        return self.start + sample * self.every


class Advancing(Protocol):
    """The part of an engine that moves it on."""

    @property
    def generation(self) -> int:
        """The generation that it holds."""

    def work(self, target: int) -> float:
        """Work for about SLICE towards the later generation `target`, and never pass it.

        `generation` need not move. The result estimates the share of the way from `generation`
        to `target` that is in hand. The next call may name another target.
        """


class Engine(Advancing, Protocol):
    """Cells in motion. For a B0 rule they are the cells that differ from the background.

    An engine is made from (cells, rule, generation, resources). It takes a copy of the cells, or
    raises a LifelabError if it cannot run them.
    """

    @property
    def name(self) -> str:
        """The name by which users force this engine."""

    def population(self) -> int:
        """Return the number of cells that are not in state 0."""

    def cells(self) -> Cells:
        """Return the present generation, as a value that later work leaves alone."""


def record(engine: Engine, target: int, samples: Samples) -> float:
    """Do as `engine.work`, and write the population at each sample that it reaches.

    An engine that can count on its way has a method `record(target, samples)` that does this. The
    target is always a sample's generation, and the sample of the present one is not asked for.
    """
    own = getattr(engine, "record", None)
    return own(target, samples) if own else record_by_stopping(engine, target, samples)


def record_by_stopping(
    engine: Any, target: int, samples: Samples, take: Callable[[int], None] | None = None
) -> float:
    """Do `record` in the way that any engine can. `take` writes a sample, if not `take_sample`."""
    deadline, take = perf_counter() + SLICE, take or partial(take_sample, engine, samples)
    while engine.generation < target and perf_counter() < deadline:
        sample = samples.after(engine.generation)
        engine.work(due := samples.generation(sample))
        if engine.generation == due:
            take(sample)
    return 0


def take_sample(engine: Engine, samples: Samples, sample: int) -> None:
    """Write the present generation of one board as a sample."""
    if (population := engine.population()) >> 63:
        raise TooLargeError("this population is too large for int64; use Simulation.frames")
    samples.tables[0][0, sample] = population
    if samples.by_state:
        counts = state_counts(engine.cells())
        for state, table in enumerate(samples.tables[1:], 1):
            table[0, sample] = counts.get(state, 0)


def advance(engine: Advancing, target: int, report: Report = lambda fraction: None) -> None:
    """Work up to the generation `target`, reporting the generation as a fraction of that.

    Ctrl-C is not held back, so this is for an engine that is dropped if it comes. `loop` has the
    way for one that is kept.
    """
    while engine.generation < target:
        engine.work(target)
        report(engine.generation / target)
