"""Count the objects that a pattern leaves behind."""

from dataclasses import dataclass, field

from lifelab._analysis.emitters import is_several, parts_of
from lifelab._analysis.fate import Settled, Undecided, fate_of
from lifelab._analysis.growth import Growth
from lifelab._analysis.names import names_of
from lifelab._analysis.packed import WIDEST
from lifelab._analysis.recurrence import Recurrence, recurrence_of
from lifelab._analysis.reports import Columns, Tabular, commonest_first, counted, digits
from lifelab._analysis.scope import STEPS, checked_steps, interference, require_objects, subject
from lifelab._analysis.torus import places_on_torus
from lifelab._cells import Box
from lifelab._cells.box import moved
from lifelab._errors import InputError, TooLargeError
from lifelab._host.columns import in_columns
from lifelab._host.memory import memory_errors
from lifelab._pattern import Pattern
from lifelab._rules import table_of
from lifelab._rules.grid import KINDS


@dataclass(frozen=True, kw_only=True, repr=False)
class Census(Tabular):
    """What `census` found. str() is a table."""

    objects: dict[str, int]  # How many there are of each apgcode, the commonest first.
    names: dict[str, str]  # For those that have a common name.
    generation: int  # At which the pattern settled; or, if it grows, at which it was counted.
    # The bounding box of each object at that generation, in reading order, by apgcode.
    places: dict[str, list[Box]] = field(default_factory=dict, repr=False, compare=False)
    # What the counts leave out or merge, a clause each. With none, every cell is counted.
    caveats: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def _columns(self) -> Columns:
        names = [self.names.get(code, "") for code in self.objects]
        return {"apgcode": list(self.objects), "name": names, "count": list(self.objects.values())}

    def __str__(self) -> str:
        total, generation = counted(sum(self.objects.values()), "object"), digits(self.generation)
        if not self.objects:
            return f"nothing is left at generation {generation}"
        heading = f"settles at generation {generation} into {total}"
        if self.caveats:
            heading = f"grows for ever; at generation {generation} it is {total} and a trail"
            heading = "; ".join([heading, *self.caveats])
        rows = ((f"{n:,}", self.names.get(code, ""), code) for code, n in self.objects.items())
        return f"{heading}\n\n{in_columns(rows, [0])}"


@memory_errors()
def census(pattern: Pattern, *, steps: int = STEPS, progress: bool = False) -> Census:
    """Run a pattern until it settles, and count its separate objects, escaped ships included.

    A gun or a puffer counts as one object, without its trail, and `caveats` then says what is
    left out. A pattern that is not decided within `steps` generations raises an error.

    >>> census(lifelab.named("b-heptomino")).objects
    {'xs4_33': 3, 'xq4_153': 2, 'xs6_356': 1}
    """
    pattern, steps = subject(pattern), checked_steps(steps)
    _check(pattern)
    x, y, _, _ = pattern.bounding_box or (0, 0, 0, 0)  # Places on the plane count from here.
    caveats: tuple[str, ...] = ()
    match (recurrence_of if pattern.rule.grid else fate_of)(pattern, steps, progress=progress):
        case Undecided(age, reason):
            raise InputError(f"the pattern has not settled after {age:,} steps: {reason}")
        case Settled(ash, age):
            places = ash.places(age, table_of(pattern.rule))
        case Growth() as growth:
            age, (places, caveats) = growth.generation, _growing(growth)
        case Recurrence(age, period):
            x, y, places = 0, 0, places_on_torus(pattern.evolve(age), period)
    objects = commonest_first({code: len(boxes) for code, boxes in places.items()})
    return Census(
        objects=objects,
        names=names_of(objects, pattern.rule),
        generation=pattern.generation + age,
        places={
            code: [moved(box, x, y) for box in sorted(places[code], key=lambda b: (b.y, b.x))]
            for code in objects
        },
        caveats=caveats,
    )


def _growing(growth: Growth) -> tuple[dict[str, list[Box]], tuple[str, ...]]:
    """Return the places of a growing pattern's objects, and what those leave out or merge."""
    if (parts := parts_of(growth)) is None:
        raise TooLargeError("the pattern grows for ever, but is too large to take apart")
    merged = sorted({emitter.code for emitter in parts.emitters if is_several(emitter, growth)})
    return parts.places, (
        "the trail is not counted, nor is any object or second engine close to it or its source",
        *(f"{code} is two or more engines side by side, counted as one" for code in merged),
    )


def _check(pattern: Pattern) -> None:
    grid, box = pattern.rule.grid, pattern.bounding_box
    if states := interference(pattern):
        raise InputError(
            f"a census counts live cells, but this pattern has cells in state {states[0]}, which "
            "change what they do"
        )
    require_objects(pattern.rule, "a census")
    if grid and grid.kind != "T":
        raise InputError(
            f"a census needs the endless plane or a torus, not the edges of a bounded "
            f"{KINDS[grid.kind]}; identify tells when the pattern settles there"
        )
    if grid and box and max(map(abs, (box.x, box.y, box.right, box.bottom))) > WIDEST:
        raise InputError(f"a census on a torus needs the cells within {WIDEST:,} of (0, 0)")
