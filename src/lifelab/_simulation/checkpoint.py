"""Keep a long run's progress in a file, so that the same job can resume it.

The file names the job by a digest of what the user asked for, which does not depend on how any
release holds cells. A saved Simulation has that in its description, beside its rule and seed. An
ordinary pattern file has it as its last comment. There a table or a Python rule adds the digest of
what it does, and a rule with chance adds the seed, which with the generation settles every draw.

Invariant: the file is always a whole generation of that job, since it is replaced in one rename.
"""

import hashlib
import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from time import monotonic

from lifelab._errors import InputError, TooLargeError
from lifelab._formats import check_output, write
from lifelab._formats.parameters import parameter_data
from lifelab._host.files import check_writable, file_errors, periodic_save, write_whole
from lifelab._host.interrupts import interrupts_held
from lifelab._host.progress import progress_bar
from lifelab._pattern import Pattern, cells_of, document_of, pattern_of
from lifelab._rules import automaton_of
from lifelab._rules.programmed import Programmed
from lifelab._simulation import Simulation, Snapshot, archive, seed_of, slices, snapshot_of
from lifelab._simulation.arguments import each_rule
from lifelab._sources import load

_STAMP = "lifelab checkpoint 1 "  # The number is the version of the digest that follows it.
_SUFFIXES = (".npz", ".mc", ".rle", ".mc.gz", ".rle.gz")  # The formats that hold all of a Pattern.


class Checkpoint:
    """The file of one job: `start`, taken on by `steps`.

    `origin` tells where `start` is from, and `reading` anything else that was done to it.
    """

    def __init__(
        self,
        path: Path,
        start: Pattern | Snapshot,
        steps: int,
        seed: int | None,
        origin: str,
        reading: str = "",
    ) -> None:
        suffixes = _SUFFIXES if isinstance(start, Pattern) else _SUFFIXES[:1]
        if not path.name.lower().endswith(suffixes):
            raise InputError(f"{path}: this checkpoint's name must end in {' or '.join(suffixes)}")
        self.path, self.target, self._seed = path, start.generation + steps, seed
        if archive.is_archive(path):
            check_writable(path)
            values = [parameter_data(rule) for rule in each_rule(start.rule)]
            boundary = None if isinstance(start, Pattern) else start.boundary or "wrap"
            job = json.dumps([origin, reading, steps, seed, boundary, values], sort_keys=True)
        else:
            check_output(path, start.rule)
            job, automaton = f"{origin} {start.rule} {steps}{reading}", automaton_of(start.rule)
            if isinstance(automaton.meaning, Programmed) and automaton.diagrams:
                automaton = replace(automaton, meaning=automaton.diagrams[0])
            if not automaton.built_in:
                job += f" {automaton.digest}"
            if not automaton.deterministic:
                if seed is None:
                    raise InputError(
                        "--checkpoint needs the same chance every time; give it a --seed, or "
                        "keep it in a .npz"
                    )
                job += f" seed {seed}"
        self._stamp = _STAMP + hashlib.sha256(job.encode(errors="replace")).hexdigest()[:32]

    def resumed(self, start: Pattern | Snapshot) -> tuple[Pattern | Snapshot, int | None]:
        """Return what to go on from, with its seed: the file's, or `start` if there is no file."""
        if not self.path.exists():
            return start, self._seed
        try:
            saved, seed, stamps = self._read(start)
        except TooLargeError:
            raise
        except InputError as error:
            raise self._refusal(f" ({error})") from None
        in_range = start.generation <= saved.generation <= self.target
        if in_range and self._stamp in stamps:
            return saved, seed
        stamped = any(stamp.startswith(_STAMP) for stamp in stamps)
        if (
            in_range
            and stamped
            and not archive.is_archive(self.path)
            and automaton_of(start.rule).model
        ):
            raise self._refusal(
                " (if it is, another release compiled the rule, so run this file itself for "
                f"--steps {self.target - saved.generation})"
            )
        raise self._refusal()

    def _read(self, start: Pattern | Snapshot) -> tuple[Pattern | Snapshot, int | None, list[str]]:
        if archive.is_archive(self.path):
            with file_errors("read", self.path), self.path.open("rb") as file:
                saved, seed, stamp = archive.read(file, str(self.path), start.rule)
            return saved, seed, [stamp]
        assert isinstance(start, Pattern)
        kept = load(self.path, rule=start.rule)  # The stamp vouches for the rule.
        later = replace(document_of(start), cells=cells_of(kept), generation=kept.generation)
        return pattern_of(later), self._seed, list(kept.comments)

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
                            self._save(simulation)
                            saved = simulation.generation
                        due = monotonic() + interval
        finally:
            if simulation.generation != saved or not self.path.exists():
                self._save(simulation)

    def _refusal(self, cause: str = "") -> InputError:
        return InputError(
            f"{self.path} is not a checkpoint of this pattern, rule, seed and number of steps"
            f"{cause}; remove it, or name another file"
        )

    def _save(self, simulation: Simulation) -> None:
        now = snapshot_of(simulation)
        with interrupts_held():
            if isinstance(now, Pattern) and not archive.is_archive(self.path):
                write(replace(document_of(now), comments=(*now.comments, self._stamp)), self.path)
                return
            with write_whole(self.path) as file:
                archive.write(file, now, seed_of(simulation), self._stamp)


@contextmanager
def _terminations() -> Iterator[list[int]]:
    """Give a list to which SIGTERM adds an item, instead of ending the process."""
    received: list[int] = []
    previous = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        signal.signal(signal.SIGTERM, previous)
