"""Add the batches of a search to its findings."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from lifelab._analysis.batch import UNSETTLED, Batch, Plan, census_soups, lifespan
from lifelab._analysis.findings import Findings
from lifelab._analysis.reports import commonest_first

Mapper = Callable[[Callable[[int], int], list[int]], Iterable[int]]

_LONGEST_KEPT, _UNSETTLED_KEPT = 10, 100
_LONG_LIVED = 100  # Generations. Bounds are too coarse to rank shorter lives without many reruns.


class Ledger:
    """Findings, and the batches that have come since. It holds only what they may need of each."""

    def __init__(self, findings: Findings) -> None:
        self.plan = Plan(findings.root, findings.rule, findings.symmetry)
        self.soups = findings.soups
        self._findings = findings
        self._objects = Counter(findings.objects)
        self._samples = {code: self._number(seed) for code, seed in findings.samples.items()}
        self._unsettled = findings.unsettled
        self._unsettled_soups = list(map(self._number, findings.unsettled_seeds))
        # Both of these are of (-generations, soup), so that the longest-lived sort first.
        self._longest = sorted((-n, self._number(seed)) for seed, n in findings.longest.items())
        self._candidates: list[
            tuple[int, int]
        ] = []  # Soups with only a bound, which could place them.

    def _number(self, seed: str) -> int:
        return int(seed.removeprefix(self.plan.root))

    def add(self, batch: Batch) -> None:
        """Take in the next soups."""
        assert batch.numbers[0] == self.soups
        self.soups += len(batch.numbers)
        self._count(batch)

    def _count(self, batch: Batch) -> None:
        self._objects.update(batch.objects)
        for code, number in batch.samples.items():
            self._samples[code] = min(number, self._samples.get(code, number))
        unsettled = np.flatnonzero(batch.settled == UNSETTLED).tolist()
        self._unsettled += len(unsettled)
        self._unsettled_soups += (batch.numbers[index] for index in unsettled)
        del self._unsettled_soups[_UNSETTLED_KEPT:]
        least = -self._longest[-1][0] if len(self._longest) == _LONGEST_KEPT else _LONG_LIVED
        long_lived = np.flatnonzero(batch.settled >= least).tolist()
        self._candidates += (
            (-int(batch.settled[index]), batch.numbers[index]) for index in long_lived
        )

    def recount_growth(self) -> None:
        """Run a version 1 file's unsettled soups again, if it lists them all: some may grow."""
        if self._findings.growth_from and self._unsettled == len(self._unsettled_soups):
            soups, self._unsettled, self._unsettled_soups = self._unsettled_soups, 0, []
            for number in soups:
                self._count(census_soups(self.plan, [number]))
            self._findings = replace(self._findings, growth_from=0)

    def close(self, mapper: Mapper = map) -> Findings:
        """Return the findings so far. The ledger can go on afterwards.

        A few soups are run again, by `mapper`, to find their exact lifespans.
        """
        candidates, seed = sorted(self._candidates), self.plan.seed
        while placed := set(_best(self._longest + candidates[:_LONGEST_KEPT])) - set(self._longest):
            numbers, candidates = [number for _, number in placed], candidates[len(placed) :]
            spans = mapper(partial(lifespan, self.plan), numbers)
            found = [(-n, soup) for n, soup in zip(spans, numbers, strict=True) if n >= _LONG_LIVED]
            self._longest = _best(self._longest + found)
        self._candidates = []
        return replace(
            self._findings,
            soups=self.soups,
            objects=commonest_first(self._objects),
            samples={code: seed(number) for code, number in sorted(self._samples.items())},
            longest={seed(number): -span for span, number in self._longest},
            unsettled=self._unsettled,
            unsettled_seeds=list(map(seed, self._unsettled_soups)),
        )


def _best(ranks: list[tuple[int, int]]) -> list[tuple[int, int]]:
    return sorted(ranks)[:_LONGEST_KEPT]
