"""Count the objects that a pattern leaves behind."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from lifelab._analysis.fate import Settled, Undecided, checked_steps, fate_of
from lifelab._analysis.laboratory import STEPS, require_objects
from lifelab._analysis.names import common_name, objects_in
from lifelab._errors import InputError
from lifelab._pattern import Pattern
from lifelab._rules import Rule


@dataclass(frozen=True, kw_only=True)
class Census:
    """What `census` found. str() is a table."""

    objects: dict[str, int]  # How many there are of each apgcode, the commonest first.
    names: dict[str, str]  # For those that have a common name.
    generation: int  # At which the pattern settled.

    def __str__(self) -> str:
        total = sum(self.objects.values())
        if not total:
            return f"nothing is left at generation {self.generation}"
        heading = f"settles at generation {self.generation} into {counted(total, 'object')}"
        rows = ((f"{n:,}", self.names.get(code, ""), code) for code, n in self.objects.items())
        return f"{heading}\n\n{table(rows)}"


def census(pattern: Pattern, *, steps: int = STEPS, progress: bool = False) -> Census:
    """Run a pattern until it settles, and count its separate objects, escaped ships included.

    A pattern that does not settle within `steps` generations raises an error that says why.

    >>> census(lifelab.named("b-heptomino")).objects
    {'xs4_33': 3, 'xq4_153': 2, 'xs6_356': 1}
    """
    steps = checked_steps(pattern, steps)
    require_objects(pattern.rule, "a census")
    fate = fate_of(pattern, steps, progress=progress)
    if isinstance(fate, Undecided):
        raise InputError(f"the pattern has not settled after {fate.steps:,} steps: {fate.reason}")
    if not isinstance(fate, Settled):
        raise InputError(f"the pattern never settles: it grows for ever, with period {fate.period}")
    counts: Counter[str] = Counter()
    for shape, count, _ in fate.laboratory.tally():
        for code in objects_in(shape, pattern.rule):
            counts[code] += count
    return Census(
        objects=commonest_first(counts),
        names=names_of(counts, pattern.rule),
        generation=pattern.generation + fate.lifespan,
    )


def commonest_first(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def names_of(codes: Iterable[str], rule: Rule) -> dict[str, str]:
    return {code: name for code in sorted(codes) if (name := common_name(code, rule))}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def table(rows: Iterable[tuple[str, ...]]) -> str:
    """Return rows as lines. The first column is set to the right; an empty one is left out."""
    columns = [column for column in zip(*rows, strict=True) if any(column)]
    padded = [
        [(cell.ljust if index else cell.rjust)(max(map(len, column))) for cell in column]
        for index, column in enumerate(columns)
    ]
    return "\n".join(f"  {'  '.join(row)}".rstrip() for row in zip(*padded, strict=True))
