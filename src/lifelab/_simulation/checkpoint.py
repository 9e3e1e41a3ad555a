"""Keep a long run's progress in a file, so that the same job can resume it.

The file names the job by a digest of what the user asked for, which does not depend on how any
release holds cells. A saved Simulation has that in its description, beside its rule and seed. An
ordinary pattern file has it as its last comment. There a table or a Python rule adds the digest of
what it does, and a rule with chance adds the seed, which with the generation settles every draw.

Version 1 has all that in one digest. But what a Python rule compiles to may change between
releases, so for one, version 2 has three: of the job, of the compiler, and of what the rule does.

Invariant: the file is always a whole generation of that job, since it is replaced in one rename.
"""

import hashlib
import json
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic

from lifelab._errors import InputError, TooLargeError, warn
from lifelab._formats import check_output, write
from lifelab._formats.archives import GZIP_MAGIC, gunzipped
from lifelab._formats.parameters import parameter_data
from lifelab._host.files import check_writable, file_errors, periodic_save, write_whole
from lifelab._host.interrupts import interrupts_held
from lifelab._host.progress import progress_bar
from lifelab._pattern import Pattern, cells_of, document_of, pattern_of
from lifelab._rules import Rule, automaton_of
from lifelab._rules.programmed import Programmed
from lifelab._simulation import Simulation, Snapshot, archive, seed_of, slices, snapshot_of
from lifelab._simulation.arguments import each_rule
from lifelab._sources import load

_STAMP = "lifelab checkpoint"
_REPLAY_SECONDS = 20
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
        values = [parameter_data(rule) for rule in each_rule(start.rule)]
        if archive.is_archive(path):
            check_writable(path)
            boundary = None if isinstance(start, Pattern) else start.boundary or "wrap"
            job = [origin, reading, steps, seed, boundary, values]
            self._stamps = [_stamp(1, json.dumps(job, sort_keys=True))]
            return
        check_output(path, start.rule)
        automaton = automaton_of(start.rule)
        if seed is None and not automaton.deterministic:
            raise InputError(
                "--checkpoint needs the same chance every time; give it a --seed, or "
                "keep it in a .npz"
            )
        text = f"{origin} {start.rule} {steps}{reading}"
        if not automaton.built_in:
            has_diagram = isinstance(automaton.semantics, Programmed) and automaton.diagrams
            semantics = automaton.diagrams[0] if has_diagram else automaton.semantics
            text += f" {replace(automaton, semantics=semantics).digest}"
        chance = "" if automaton.deterministic else f" seed {seed}"
        self._stamps = [_stamp(1, text + chance)]  # The last is the one to write.
        if automaton.model:
            job = [origin, reading, steps, chance, values, automaton.model.name]
            text = json.dumps([*job, str(start.rule.grid or "")], sort_keys=True)
            self._stamps.append(_stamp(2, text, archive.compiler(), archive.digest(automaton)))

    def resumed(self, start: Pattern | Snapshot) -> tuple[Pattern | Snapshot, int | None]:
        """Return what to go on from, with its seed: the file's, or `start` if there is no file."""
        if not self.path.exists():
            return start, self._seed
        try:
            saved, seed, stamp = self._read(start)
        except TooLargeError:
            raise
        except InputError as error:
            raise self._refusal(f" ({error})") from None
        if not start.generation <= saved.generation <= self.target:
            raise self._refusal()
        if stamp not in self._stamps:
            if not (len(self._stamps) > 1 and self._is_of_another_compiler(stamp, start.rule)):
                raise self._refusal()
            assert isinstance(start, Pattern)
            assert isinstance(saved, Pattern)
            self._check_cells(start, saved, stamp)
        return saved, seed

    def _is_of_another_compiler(self, stamp: str, rule: Rule) -> bool:
        """Tell whether the file may be this job's, with the Python rule compiled otherwise."""
        if not stamp.startswith(f"{_STAMP} 1 "):
            job, compiler, _ = self._stamps[-1].rsplit(" ", 2)
            return stamp.startswith(job) and not stamp.startswith(f"{job} {compiler}")
        # That digest cannot be taken apart, but the file has the rule's table, or its name.
        with suppress(InputError):
            return load(self.path).rule == rule
        data, model = self.path.read_bytes(), automaton_of(rule).model
        data = gunzipped(data, str(self.path)) if data.startswith(GZIP_MAGIC) else data
        assert model
        header = f"Python({re.sub('[^A-Za-z0-9_]', '', model.name)})"
        header += f":{rule.grid}" if rule.grid else ""
        return bool(re.search(re.escape(header.encode()) + rb"\s", data))

    def _check_cells(self, start: Pattern, saved: Pattern, stamp: str) -> None:
        """Refuse a file that the job does not lead to. If that cannot be seen soon, keep a copy."""
        other_draws = stamp.startswith(f"{_STAMP} 1 ")  # Its release had another generator.
        if automaton_of(start.rule).deterministic or not other_draws:
            simulation, deadline = Simulation(start, seed=self._seed), monotonic() + _REPLAY_SECONDS
            for _ in slices(simulation, saved.generation - start.generation):
                if monotonic() > deadline:
                    break
            if simulation.generation == saved.generation:
                if simulation.pattern != saved:
                    raise self._refusal()
                return
        copy = self.path.with_name(f"generation-{saved.generation}-{self.path.name}")
        with write_whole(copy) as file:
            file.write(self.path.read_bytes())
        warn(
            f"{self.path} is from another release, and cannot show that it has this very start, "
            f"function and seed; the run goes on from it, and {copy} is a copy"
        )

    def _read(self, start: Pattern | Snapshot) -> tuple[Pattern | Snapshot, int | None, str]:
        if archive.is_archive(self.path):
            with file_errors("read", self.path), self.path.open("rb") as file:
                return archive.read(file, str(self.path), start.rule)
        assert isinstance(start, Pattern)
        kept = load(self.path, rule=start.rule)  # The stamp vouches for the rule.
        later = replace(document_of(start), cells=cells_of(kept), generation=kept.generation)
        stamps = [comment for comment in kept.comments if comment.startswith(_STAMP)]
        return pattern_of(later), self._seed, stamps[-1] if stamps else ""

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
        now, stamp = snapshot_of(simulation), self._stamps[-1]
        with interrupts_held():
            if isinstance(now, Pattern) and not archive.is_archive(self.path):
                write(replace(document_of(now), comments=(*now.comments, stamp)), self.path)
                return
            with write_whole(self.path) as file:
                archive.write(file, now, seed_of(simulation), stamp)


def _stamp(version: int, *texts: str) -> str:
    digests = (hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32] for text in texts)
    return " ".join([_STAMP, str(version), *digests])


@contextmanager
def _terminations() -> Iterator[list[int]]:
    """Give a list to which SIGTERM adds an item, instead of ending the process."""
    received: list[int] = []
    previous = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        signal.signal(signal.SIGTERM, previous)
