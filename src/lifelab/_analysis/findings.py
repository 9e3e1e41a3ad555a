"""What a search has found so far.

Invariant: the findings are those of the soups 0 to `soups` - 1, exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lifelab._analysis.names import names_of
from lifelab._analysis.reports import Columns, Tabular, counted
from lifelab._analysis.soups import seeded_soup
from lifelab._host.columns import in_columns
from lifelab._pattern import Pattern
from lifelab._rules import Rule

_LISTED = 10  # Rows of each table in the report.


@dataclass(frozen=True, kw_only=True, repr=False)
class Findings(Tabular):
    """The result of `search`. str() is a report, and `soup(seed)` gives any soup in it."""

    root: str
    rule: Rule
    symmetry: str
    soups: int = 0
    objects: dict[str, int] = field(default_factory=dict)  # Counts by apgcode, commonest first.
    samples: dict[str, str] = field(default_factory=dict)  # The first seed to leave each apgcode.
    longest: dict[str, int] = field(default_factory=dict)  # Lifespans by seed, longest first.
    unsettled: int = 0  # Soups not proved to settle or grow. Their objects are not counted.
    unsettled_seeds: list[str] = field(default_factory=list)  # The first hundred.
    growth_from: int = 0  # Before this soup, which only an old file has, growth is unsettled.

    @property
    def names(self) -> dict[str, str]:
        """The common names of those objects that have one, by apgcode."""
        return names_of(self.objects, self.rule)

    def soup(self, seed: str) -> Pattern:
        """Return the soup that a seed gives, under this search's symmetry and rule."""
        return seeded_soup(seed, self.symmetry, self.rule)

    def _columns(self) -> Columns:
        names, total = self.names, sum(self.objects.values())
        return {
            "apgcode": list(self.objects),
            "name": [names.get(code, "") for code in self.objects],
            "count": list(self.objects.values()),
            "share": [count / total for count in self.objects.values()],
            "seed": [self.samples[code] for code in self.objects],
        }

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
        tables = (f"{title}\n{in_columns(each, [0])}" for title, each in sections.items() if each)
        note = (
            f"In the first {counted(self.growth_from, 'soup')}, which an earlier lifelab searched, "
            "those that grow count as unsettled."
        )
        return "\n\n".join([heading, *tables, *([note] if self.growth_from else [])])
