"""Simulation, and the functions by which the viewer and the shell steer one.

Invariant: however a call ends, the simulation is at a whole generation and can go on.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

from lifelab._cells.text import number_text
from lifelab._engines import loop
from lifelab._engines.protocol import Resources
from lifelab._errors import InputError, whole_number
from lifelab._host.files import StrPath, checked_path, file_errors, write_whole
from lifelab._host.loading import preload
from lifelab._host.memory import memory_errors
from lifelab._host.progress import progress_bar
from lifelab._pattern import Pattern, document_of, pattern_of
from lifelab._rules import Rule
from lifelab._rules.chance import Seed, checked_seed
from lifelab._simulation.arguments import (
    Boundary,
    Rules,
    checked_rules,
    each_rule,
    entry_point,
    seeded,
    warn_if_draws_repeat,
)
from lifelab._simulation.runs import PatternRun, Snapshot

if TYPE_CHECKING:
    from lifelab._simulation.array_run import ArrayRun


class Simulation:
    """A board that changes as it is advanced. Use it from one thread at a time.

    `board` is a Pattern, or anything that `evolve` takes, with its `rule` and `boundary`.
    `engine` is "auto", "dense", "tiles", "hashlife", "streamlife" or "cuda". `threads` defaults to
    every core, and `memory`, in bytes, to two thirds of the machine's. `progress` shows a bar.
    For a rule with chance, `seed` is an integer, a NumPy Generator to take one from, or None.
    """

    @entry_point
    def __init__(
        self,
        board: Any,
        *,
        rule: Rules | None = None,
        boundary: Boundary = None,
        engine: str = "auto",
        threads: int | None = None,
        memory: int | None = None,
        progress: bool = False,
        seed: Seed = None,
    ) -> None:
        self._forced, self._progress, self._seed = engine, progress, seed
        self._resources = Resources.checked(threads, memory)
        if isinstance(board, Pattern):
            if boundary is not None:
                raise InputError("a Pattern's edges are its rule's grid, such as B3/S23:T64,64")
            board = board if rule is None else board.with_rule(rule)  # type: ignore[arg-type]
        elif isinstance(board, str | PathLike):
            raise InputError(
                "a Simulation takes an array or a Pattern; for a name or a file, see "
                "lifelab.named, lifelab.load and Simulation.load"
            )
        elif not isinstance(board, Snapshot):
            rules = Rule() if rule is None else checked_rules(rule)
            warn_if_draws_repeat(board, seed, each_rule(rules))
            board = Snapshot(board, rules, boundary)
        self._open(board)

    @memory_errors()
    def _open(self, start: Pattern | Snapshot) -> None:
        resources = seeded(self._resources, self._seed, each_rule(start.rule))
        if isinstance(start, Pattern):
            self._run: PatternRun | ArrayRun = PatternRun(start, self._forced, resources)
        else:
            preload("lifelab._simulation.array_run")
            from lifelab._simulation import array_run

            self._run = array_run.ArrayRun(start, self._forced, resources)
        if resources is not self._resources:  # Otherwise no rule has yet needed a seed.
            self._seed = resources.chance.seed

    @property
    def generation(self) -> int:
        """The present generation."""
        return self._run.engine.generation

    @property
    def population(self) -> Any:
        """The number of cells that are not in state 0, or else the sum of each field."""
        return self._run.population()

    @property
    def engine(self) -> str:
        """The name of the engine that is in use now."""
        return self._run.engine.name

    @property
    def boundary(self) -> Boundary:
        """An array's edges. None for a Pattern, or under a rule that has a grid."""
        run = self._run
        if isinstance(run, PatternRun) or any(rule.grid for rule in each_rule(run.rule)):
            return run.boundary
        return run.boundary or "wrap"

    @property
    @memory_errors()
    def board(self) -> Any:
        """The present generation, which later steps leave alone. Set it to go on from another."""
        return self._run.board()

    @board.setter
    def board(self, board: Any) -> None:
        run = self._run
        if isinstance(board, Pattern) != isinstance(run, PatternRun):
            kind = "a Pattern" if isinstance(run, PatternRun) else "an array"
            raise InputError(f"this Simulation's board is {kind}, not {type(board).__name__}")
        if isinstance(run, PatternRun):
            document = replace(document_of(board), rule=run.rule, generation=self.generation)
            self._open(pattern_of(document))
        else:
            self._open(Snapshot(board, run.rule, run.boundary, self.generation))

    @property
    def rule(self) -> Any:
        """The Rule, or the list of them. Set it, and the generation and the draws go on."""
        rule = self._run.rule
        return list(rule) if isinstance(rule, list) else rule

    @rule.setter
    def rule(self, rule: Any) -> None:
        now = snapshot_of(self)
        if isinstance(now, Pattern):
            self._open(now.with_rule(rule))
        else:
            self._open(now._replace(rule=checked_rules(rule)))

    @property
    def pattern(self) -> Pattern:
        """The `board` of a Simulation that was given a Pattern."""
        if not isinstance(self._run, PatternRun):
            raise InputError("this Simulation runs an array; read its board")
        pattern: Pattern = self.board
        return pattern

    def advance(self, steps: int = 1) -> None:
        """Go on by `steps` generations. Ctrl-C stops at a whole generation on the way."""
        loop.watch(slices(self, whole_number(steps, "steps")), self._progress)

    def frames(self, steps: int, *, every: int = 1) -> Iterator[Any]:
        """Advance by `steps`, yielding the start, every `every`-th generation, and the last."""
        return self._frames(whole_number(steps, "steps"), whole_number(every, "every", least=1))

    def show(self) -> None:
        """Open the interactive viewer: in the notebook if this is one, else in a browser."""
        from lifelab._view.show import show

        show(self)

    def save(self, path: StrPath) -> None:
        """Write a NumPy archive (.npz), whole or not at all, from which `load` goes on exactly."""
        from lifelab._simulation import archive

        if not archive.is_archive(path):
            raise InputError(f"{path}: the name of a saved Simulation ends in .npz")
        with write_whole(path) as file:
            archive.write(file, snapshot_of(self), seed_of(self))

    @classmethod
    def load(
        cls,
        path: StrPath,
        *,
        rule: Rules | None = None,
        engine: str = "auto",
        threads: int | None = None,
        memory: int | None = None,
        progress: bool = False,
    ) -> "Simulation":
        """Return a saved simulation. A file holds no code, so give a Python rule again."""
        from lifelab._simulation import archive

        with file_errors("read", path), checked_path(path).open("rb") as file:
            start, seed, _ = archive.read(file, str(path), rule)
        return cls(
            start, engine=engine, threads=threads, memory=memory, progress=progress, seed=seed
        )

    def __reduce__(self) -> tuple[object, ...]:
        # An engine holds addresses of this process, so a copy opens its own.
        threads, memory, _ = self._resources
        opening = partial(Simulation, engine=self._forced, threads=threads, memory=memory)
        return partial(opening, progress=self._progress, seed=seed_of(self)), (snapshot_of(self),)

    def __repr__(self) -> str:
        rule, count = self._run.rule, self.population
        counted = f", population {number_text(count)}" if isinstance(count, int) else ""
        return (
            f"<Simulation of {f'{len(rule)} rules' if isinstance(rule, list) else rule} on "
            f"{self.engine}: generation {number_text(self.generation)}{counted}>"
        )

    def _frames(self, steps: int, every: int) -> Iterator[Any]:
        yield self.board
        with progress_bar("Evolving", enabled=self._progress) as report:
            for done in range(0, steps, every):
                stride = min(every, steps - done)
                for fraction in slices(self, stride):
                    report(done / steps + fraction * (stride / steps))
                yield self.board


def slices(simulation: Simulation, steps: int) -> Iterator[float]:
    """Advance a slice of time at a go, yielding the fraction done. It may be dropped."""
    if steps:
        simulation._run.latest = None  # It may be a large part of the memory.
    return loop.slices(simulation._run.engine, steps)


@memory_errors()
def snapshot_of(simulation: Simulation) -> Pattern | Snapshot:
    """Return the cells with their rule, edges and generation, from which a Simulation can go on."""
    return simulation._run.snapshot()


def restore(simulation: Simulation, start: Pattern | Snapshot, seed: int | None = None) -> None:
    """Put a simulation back, or forward, to such a value. It keeps its seed, unless given one."""
    simulation._seed = simulation._seed if seed is None else seed
    simulation._open(start)


def seed_of(simulation: Simulation) -> int:
    """Return the seed of all its draws, which is settled now if no rule has needed it yet."""
    simulation._seed = seed = checked_seed(simulation._seed)
    return seed
