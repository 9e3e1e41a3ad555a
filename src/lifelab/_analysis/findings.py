"""What a search has found so far, and the JSON file that holds it.

Invariant: the findings are those of the soups 0 to `soups` - 1, exactly. So a file that is written
whole at any moment is also the place from which to resume.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lifelab._analysis.batch import Batch, Plan, lifespan
from lifelab._analysis.census import commonest_first, counted, names_of, table
from lifelab._analysis.soups import checked_seed, checked_symmetry, seeded_soup
from lifelab._errors import InputError, whole_number
from lifelab._host.files import StrPath, file_errors, write_whole
from lifelab._pattern import Pattern
from lifelab._rules import Rule

Mapper = Callable[[Callable[[int], int], list[int]], Iterable[int]]

FORMAT, VERSION = "lifelab search", 1

_LISTED = 10  # Rows of each table, and long-lived soups kept.
_LONG_LIVED = 100  # Generations. Bounds are too coarse to rank shorter lives without many reruns.
_UNSETTLED_KEPT = 100
_LARGEST_FILE = 1 << 30


@dataclass(frozen=True, kw_only=True, repr=False)
class Findings:
    """The result of `search`. str() is a report, and `soup(seed)` gives any soup in it."""

    root: str
    rule: Rule
    symmetry: str
    soups: int = 0
    objects: dict[str, int] = field(default_factory=dict)  # Counts by apgcode, commonest first.
    samples: dict[str, str] = field(default_factory=dict)  # The first seed to leave each apgcode.
    longest: dict[str, int] = field(default_factory=dict)  # Lifespans by seed, longest first.
    unsettled: int = 0  # Soups that did not settle. Their objects are not counted.
    unsettled_seeds: list[str] = field(default_factory=list)  # The first hundred.

    @property
    def names(self) -> dict[str, str]:
        """The common names of those objects that have one, by apgcode."""
        return names_of(self.objects, self.rule)

    def soup(self, seed: str) -> Pattern:
        """Return the soup that a seed gives, under this search's symmetry and rule."""
        return seeded_soup(seed, self.symmetry, self.rule)

    def __repr__(self) -> str:
        total = counted(sum(self.objects.values()), "object")
        return (
            f"<Findings: {total} in {counted(self.soups, 'soup')} of {self.rule} {self.symmetry}>"
        )

    def __str__(self) -> str:
        names, total, rows = self.names, sum(self.objects.values()), list(self.objects.items())
        common = [(f"{n:,}", f"{n / total:7.3%}", names.get(c, ""), c) for c, n in rows[:_LISTED]]
        rare = [(f"{n:,}", self.samples[c], names.get(c, ""), c) for c, n in rows[::-1][:_LISTED]]
        sections: dict[str, Sequence[tuple[str, ...]]] = {
            "Commonest objects": common,
            "Rarest objects, each with a seed": rare,
            "Longest-lived soups": [(f"{n:,}", seed) for seed, n in self.longest.items()],
            f"{counted(self.unsettled, 'soup')} did not settle, such as": [
                (seed,) for seed in self.unsettled_seeds[:_LISTED]
            ],
        }
        heading = (
            f"{counted(self.soups, 'soup')} of {self.rule} {self.symmetry}, from the root "
            f"{self.root!r}, left {counted(total, 'object')} of {counted(len(rows), 'kind')}"
        )
        tables = (f"{title}\n{table(lines)}" for title, lines in sections.items() if lines)
        return "\n\n".join([heading, *tables])


class Ledger:
    """Adds batches, in their order, to some findings."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.plan = Plan(findings.root, findings.rule, findings.symmetry)
        self.soups = findings.soups
        self._batches: list[Batch] = []

    def add(self, batch: Batch) -> None:
        assert batch.first == self.soups
        self._batches.append(batch)
        self.soups += len(batch.settled)

    def close(self, mapper: Mapper = map) -> Findings:
        """Return new findings that take in every batch added. The ledger can go on afterwards.

        A few soups are run again, by `mapper`, to find their exact lifespans.
        """
        old, seed = self._findings, self.plan.seed
        objects, samples = Counter(old.objects), dict(old.samples)
        for batch in self._batches:
            objects.update(batch.objects)
            for code, number in batch.samples.items():
                samples.setdefault(code, seed(number))
        settled = np.concatenate([np.zeros(0, np.int64), *(b.settled for b in self._batches)])
        unsettled = np.flatnonzero(settled < 0).tolist()
        seeds = [seed(old.soups + index) for index in unsettled[:_UNSETTLED_KEPT]]
        self._findings = Findings(
            **self.plan._asdict(),
            soups=self.soups,
            objects=commonest_first(objects),
            samples=dict(sorted(samples.items())),
            longest=self._longest(old, settled, mapper),
            unsettled=old.unsettled + len(unsettled),
            unsettled_seeds=[*old.unsettled_seeds, *seeds][:_UNSETTLED_KEPT],
        )
        self._batches = []
        return self._findings

    def _longest(self, old: Findings, bounds: np.ndarray, mapper: Mapper) -> dict[str, int]:
        """Return the longest lifespans. Only a soup whose bound could place it is run again."""
        ranks = sorted((-n, int(seed.removeprefix(old.root))) for seed, n in old.longest.items())
        indices = np.flatnonzero(bounds >= _LONG_LIVED)
        hopes = sorted((-int(bounds[index]), old.soups + int(index)) for index in indices)
        while placed := set(sorted(ranks + hopes[:_LISTED])[:_LISTED]).difference(ranks):
            numbers, hopes = [number for _, number in placed], hopes[len(placed) :]
            spans = mapper(partial(lifespan, self.plan), numbers)
            ranks += [(-span, number) for span, number in zip(spans, numbers, strict=True)]
            ranks = sorted(ranks)[:_LISTED]
        return {self.plan.seed(number): -span for span, number in ranks if -span >= _LONG_LIVED}


def as_json(findings: Findings) -> str:
    """Return the text of a search file."""
    fields = {**vars(findings), "rule": str(findings.rule), "names": findings.names}
    return json.dumps({"format": FORMAT, "version": VERSION, **fields}, indent=1)


def save(findings: Findings, path: StrPath) -> None:
    with write_whole(path) as file:
        file.write(f"{as_json(findings)}\n".encode())


def read(path: StrPath) -> Findings | None:
    """Return the findings in a search file, or None if it is missing or empty."""
    file = Path(path).expanduser()
    with file_errors("read", path):
        size = file.stat().st_size if file.exists() else 0
        if not size:
            return None
        data = file.read_bytes() if size <= _LARGEST_FILE else b""
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(f"{path} is not a whole search file, so it is left alone; name another")
    if fields.get("version") != VERSION:
        raise InputError(f"{path} is from a later lifelab: this one reads search version {VERSION}")
    try:
        return _parsed(fields)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is a damaged search file: {cause}") from None


def _parsed(fields: dict[str, Any]) -> Findings:
    root, soups = checked_seed(fields["root"]), whole_number(fields["soups"], "soups")

    def own(seed: str) -> str:
        if not seed.startswith(root) or not 0 <= int(checked_seed(seed)[len(root) :]) < soups:
            raise InputError(f"{seed!r} is not one of its seeds")
        return seed

    objects = {code: whole_number(n, "a count") for code, n in fields["objects"].items()}
    for code in objects:
        if not re.fullmatch("x[spq][0-9]{1,9}_[0-9a-z]+|ov_[spq][0-9]+", code):
            raise InputError(f"{code!r} is not an apgcode")
    return Findings(
        root=root,
        rule=Rule(fields["rule"]),
        symmetry=checked_symmetry(fields["symmetry"]),
        soups=soups,
        objects=objects,
        samples={code: own(fields["samples"][code]) for code in objects},
        longest={own(seed): whole_number(n, "a lifespan") for seed, n in fields["longest"].items()},
        unsettled=whole_number(fields["unsettled"], "unsettled"),
        unsettled_seeds=[own(seed) for seed in fields["unsettled_seeds"]],
    )
