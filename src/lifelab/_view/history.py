"""A record of a run: generation, population and bounding box, as a table and as a curve."""

from decimal import Decimal
from typing import NamedTuple

from lifelab._cells import Box
from lifelab._errors import InputError, TooLargeError, whole_number
from lifelab._host.counts import ceil_div
from lifelab._host.files import StrPath, check_writable, checked_path, write_whole
from lifelab._pattern import Pattern
from lifelab._simulation import Simulation

MOST_SAMPLES = 2_000_000
_MOST_STEPS_IN_FULL = 10_000
_SAMPLES_OF_A_LONG_RUN = 1_000


class Sample(NamedTuple):
    generation: int
    population: int
    box: Box | None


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
        self._title = ""

    def record(self, pattern: Pattern) -> None:
        self._title = self._title or ", ".join(filter(None, [pattern.name, str(pattern.rule)]))
        self.samples.append(Sample(pattern.generation, pattern.population, pattern.bounding_box))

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
        for pattern in simulation.frames(steps, every=every):
            self.record(pattern)

    def save(self) -> None:
        """Write whichever files were asked for."""
        if self._csv is not None:
            with write_whole(self._csv) as file:
                file.write(b"generation,population,x,y,width,height\n")
                file.writelines(map(_row, self.samples))
        if self._plot is not None:
            from lifelab._view.plot import population_plot

            points = [(sample.generation, sample.population) for sample in self.samples]
            with write_whole(self._plot) as file:
                population_plot(points, self._title).save(file, "PNG")


def _row(sample: Sample) -> bytes:
    """Return a line of the table. An empty pattern leaves the box's fields empty."""
    numbers = (sample.generation, sample.population, *(sample.box or ()))
    fields = [str(Decimal(number)) for number in numbers]  # An int's own str stops at 4,300 digits.
    return ",".join(fields + [""] * (6 - len(fields))).encode() + b"\n"
