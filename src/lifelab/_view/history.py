"""A record of a run: generation, population, bounding box and states, as a table and as curves."""

import csv
import io
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lifelab._cells import Box
from lifelab._cells.tally import state_counts
from lifelab._errors import InputError, TooLargeError, whole_number
from lifelab._host.counts import ceil_div
from lifelab._host.files import StrPath, check_writable, checked_path, write_whole
from lifelab._pattern import Pattern, cells_of
from lifelab._rules import Rule, automaton_of
from lifelab._rules.behaviour import Behaviour
from lifelab._simulation import Simulation

if TYPE_CHECKING:
    from lifelab._view.plot import Curve

_COLUMNS = "generation", "population", "x", "y", "width", "height"
MOST_SAMPLES = 2_000_000
_MOST_STEPS_IN_FULL = 10_000
_SAMPLES_OF_A_LONG_RUN = 1_000


class Sample(NamedTuple):
    generation: int
    population: int
    box: Box | None
    counts: tuple[int | None, ...] = ()  # By state. Empty space has none on an unbounded grid.


class History:
    """Samples of a run, and the files that they are for. Both paths are checked at once."""

    def __init__(self, *, csv: StrPath | None = None, plot: StrPath | None = None) -> None:
        for path, what, suffix in (csv, "history", ".csv"), (plot, "plot", ".png"):
            if path is not None:
                if checked_path(path).suffix.lower() != suffix:
                    raise InputError(f"{path}: end the name of the {what} with {suffix}")
                check_writable(path)
        self.samples: list[Sample] = []
        self._csv, self._plot = csv, plot
        self._rule = Rule()
        self._title = ""

    def record(self, pattern: Pattern) -> None:
        self._title = self._title or ", ".join(filter(None, [pattern.name, str(pattern.rule)]))
        self._rule, counts = pattern.rule, []
        if _state_names(pattern.rule):
            found, grid = state_counts(cells_of(pattern)), pattern.rule.grid
            empty = grid.width * grid.height - pattern.population if grid and grid.finite else None
            counts = [empty, *(found.get(state, 0) for state in range(1, pattern.rule.states))]
        sample = Sample(pattern.generation, pattern.population, pattern.bounding_box, tuple(counts))
        self.samples.append(sample)

    def follow(self, simulation: Simulation, steps: int, every: int | None = None) -> None:
        """Advance by `steps`, recording each `every`-th generation.

        The start and the end are always recorded. By default so is every generation of a run of
        up to 10,000 steps, and about 1,000 of a longer one.
        """
        if every is None:
            every = 1 if steps <= _MOST_STEPS_IN_FULL else ceil_div(steps, _SAMPLES_OF_A_LONG_RUN)
        every = whole_number(every, "every", least=1)
        if steps // every > MOST_SAMPLES:
            raise TooLargeError(f"a history has at most {MOST_SAMPLES:,} rows; sample less often")
        for board in simulation.frames(steps, every=every):
            if isinstance(board, Pattern):
                self.record(board)
            else:
                self._record_array(simulation, board)

    def _record_array(self, simulation: Simulation, board: Any) -> None:
        """Note each state's count, or each field's sum. An array has no bounding box."""
        rule = simulation.rule
        total: Any = simulation.population
        if isinstance(rule, list) or np.ndim(total[0] if isinstance(total, tuple) else total):
            raise InputError("a history is of one board; for a stack, use lifelab.populations")
        if self._plot and not rule.states:
            raise InputError("--plot is for a rule of states; for sums of numbers, use --history")
        self._rule, self._title = rule, str(rule)
        counts: tuple[Any, ...] = ()
        if automaton_of(rule).layout.record:
            total, counts = None, tuple(total)
        elif _state_names(rule):
            counts = tuple(np.bincount(board.ravel(), minlength=rule.states).tolist())
        self.samples.append(Sample(simulation.generation, total, None, counts))

    def save(self) -> None:
        """Write whichever files were asked for."""
        names = _state_names(self._rule)
        if self._csv is not None:
            with write_whole(self._csv) as file:
                file.write(_line([*_COLUMNS, *map(_as_text, names)]))
                file.writelines(map(_row, self.samples))
        if self._plot is not None:
            from lifelab._view.plot import population_plot

            points = [(sample.generation, sample.population) for sample in self.samples]
            with write_whole(self._plot) as file:
                population_plot(points, self._title, self._curves(names)).save(file, "PNG")

    def _curves(self, names: list[str]) -> "list[Curve]":
        from lifelab._pictures.palette import state_colours
        from lifelab._view.plot import Curve

        colours = state_colours(self._rule).tolist()
        return [
            Curve(name, colours[state], [sample.counts[state] or 0 for sample in self.samples])
            for state, name in enumerate(names)
            if self.samples[0].counts[state] is not None
        ]


def _state_names(rule: Rule) -> list[str]:
    """Return the states or fields that get a column. A 3 x 3 notation gives none."""
    automaton = automaton_of(rule)
    if automaton.layout.record:
        return [field.name for field in automaton.layout.fields]
    if isinstance(automaton.semantics, Behaviour) and automaton.model is None:
        return []
    return list(automaton.about.names) or [f"state {state}" for state in range(rule.states)]


def _as_text(name: str) -> str:
    """Return a name that no spreadsheet takes for a formula."""
    return "'" + name if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _row(sample: Sample) -> bytes:
    """Return a line of the table. An empty pattern leaves the box's fields empty."""
    numbers = (sample.generation, sample.population, *(sample.box or [None] * 4), *sample.counts)
    return _line(["" if number is None else _number_text(number) for number in numbers])


def _number_text(number: float) -> str:
    # An int's own str stops at 4,300 digits.
    return str(Decimal(number) if isinstance(number, int) else number)


def _line(fields: list[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(fields)
    return text.getvalue().encode()
