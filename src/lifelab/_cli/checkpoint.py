"""Keep a long run's progress in an ordinary pattern file, so that the same job can resume it.

The file's last comment names the job by a digest of what the user asked for, which does not
depend on how any release holds cells. A table or a Python rule adds the digest of what it does,
and a rule with chance adds the seed, which with the generation settles every later draw.

Invariant: the file is always a whole generation of that job, since it is replaced in one rename.
"""

import hashlib
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from time import monotonic

from lifelab._cli.pattern_argument import PatternArgument, is_file
from lifelab._errors import InputError, TooLargeError
from lifelab._formats import check_output, write
from lifelab._host.files import periodic_save
from lifelab._host.interrupts import interrupts_held
from lifelab._host.progress import progress_bar
from lifelab._pattern import Pattern, cells_of, document_of, pattern_of
from lifelab._rules import automaton_of
from lifelab._simulation import Simulation, slices
from lifelab._sources import load
from lifelab._sources.reading import split_archive_path

_STAMP = "lifelab checkpoint 1 "  # The number is the version of the digest that follows it.
_SUFFIXES = (".mc", ".rle", ".mc.gz", ".rle.gz")  # The formats that hold all of a Pattern.


def _origin(given: PatternArgument) -> str:
    """Return a text that is the same whenever the arguments give the same pattern."""
    source = given.source
    path, member = split_archive_path(Path(source))
    if is_file(str(path)) and path.is_file():
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        choices = [member] * bool(member) + sorted(map(repr, given.reading.items()))
        return " ".join([digest, *choices])
    if is_file(source) or source == "-":
        raise InputError("--checkpoint needs a pattern that can be read again, not a pipe")
    if source.lower().startswith("soup:") and given.seed is None:
        raise InputError("--checkpoint needs the same soup every time; give it a --seed")
    return f"{source} {given.density} {given.seed}"


class Checkpoint:
    """The file of one job: `start`, taken on by `steps`. `given` tells where `start` is from."""

    def __init__(self, path: Path, given: PatternArgument, start: Pattern, steps: int) -> None:
        if not path.name.lower().endswith(_SUFFIXES):
            raise InputError(f"{path}: a checkpoint's name ends in one of {', '.join(_SUFFIXES)}")
        check_output(path, start.rule)
        self.path, self.target = path, start.generation + steps
        job, automaton = f"{_origin(given)} {start.rule} {steps}", automaton_of(start.rule)
        if given.live_cells:
            job += " live cells"
        if not automaton.built_in:
            job += f" {automaton.digest}"
        if not automaton.deterministic:
            if given.seed is None:
                raise InputError("--checkpoint needs the same chance every time; give it a --seed")
            job += f" seed {given.seed}"
        self._stamp = _STAMP + hashlib.sha256(job.encode(errors="replace")).hexdigest()[:32]

    def resumed(self, start: Pattern) -> Pattern:
        """Return the pattern to go on from: the one in the file, or `start` if there is none."""
        if not self.path.exists():
            return start
        try:
            saved = load(self.path, rule=start.rule)  # The stamp vouches for the rule.
        except TooLargeError:
            raise
        except InputError as error:
            raise self._refusal(f" ({error})") from None
        in_range = start.generation <= saved.generation <= self.target
        if self._stamp not in saved.comments or not in_range:
            raise self._refusal()
        return pattern_of(
            replace(document_of(start), cells=cells_of(saved), generation=saved.generation)
        )

    def run(self, simulation: Simulation, interval: float) -> None:
        """Advance to the job's end. Save every `interval` seconds, and however the run stops."""
        saved, due = simulation.generation, monotonic() + interval
        steps = self.target - simulation.generation
        try:
            with _terminations() as terminated, progress_bar("Evolving") as report:
                for fraction in slices(simulation, steps):
                    report(fraction)
                    if terminated:
                        raise SystemExit(128 + signal.SIGTERM)
                    if monotonic() > due and simulation.generation != saved:
                        with periodic_save():
                            self._save(simulation.pattern)
                            saved = simulation.generation
                        due = monotonic() + interval
        finally:
            if simulation.generation != saved or not self.path.exists():
                self._save(simulation.pattern)

    def _refusal(self, cause: str = "") -> InputError:
        return InputError(
            f"{self.path} is not a checkpoint of this pattern, rule, seed and number of steps"
            f"{cause}; remove it, or name another file"
        )

    def _save(self, pattern: Pattern) -> None:
        with interrupts_held():
            write(
                replace(document_of(pattern), comments=(*pattern.comments, self._stamp)), self.path
            )


@contextmanager
def _terminations() -> Iterator[list[int]]:
    """Give a list to which SIGTERM adds an item, instead of ending the process."""
    received: list[int] = []
    previous = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        signal.signal(signal.SIGTERM, previous)
