"""Say what a pattern is, or what becomes of it. Every answer but "undecided" is proved."""

from dataclasses import asdict, dataclass
from math import gcd
from typing import Literal

from lifelab._analysis.emitters import parts_of, source_of
from lifelab._analysis.fate import Settled, Undecided, fate_of
from lifelab._analysis.growth import Growth
from lifelab._analysis.names import apgcode, names_of
from lifelab._analysis.packed import displacement
from lifelab._analysis.recurrence import Recurrence, recurrence_of
from lifelab._analysis.reports import Columns, Tabular, digits
from lifelab._analysis.scope import STEPS, checked_steps, has_objects, subject
from lifelab._host.memory import memory_errors
from lifelab._pattern import Pattern
from lifelab._rules import automaton_of, table_of

IdentityKind = Literal[
    "empty",
    "still life",
    "oscillator",
    "spaceship",
    "dies",
    "settles",
    "gun",
    "puffer",
    "undecided",
]

_MOST_FORMS = 1 << 12  # To look through for an apgcode.


@dataclass(frozen=True, kw_only=True, repr=False)
class Identity(Tabular):
    """What `identify` found. What does not apply is None, and str() is one sentence."""

    kind: IdentityKind
    apgcode: str | None = None
    name: str | None = None
    period: int | None = None  # Of the object, of what it settles into, or of the gun or puffer.
    displacement: tuple[int, int] | None = None  # In one period: x right, y down.
    generation: int | None = None  # At which it dies or settles, or was left undecided.
    reason: str | None = None  # Why it is undecided.

    @property
    def speed(self) -> str | None:
        """Such as "c/4 diagonal", "2c/7 orthogonal" or "(2,1)c/6 oblique"; None if at rest."""
        if not (self.period and self.displacement and any(self.displacement)):
            return None
        slow, fast = sorted(map(abs, self.displacement))
        common = gcd(slow, fast, self.period)
        per = "" if self.period == common else f"/{self.period // common}"
        if 0 < slow < fast:
            return f"({fast // common},{slow // common})c{per} oblique"
        cells = "" if fast == common else fast // common
        return f"{cells}c{per} {'diagonal' if slow else 'orthogonal'}"

    def _columns(self) -> Columns:
        return {key: [value] for key, value in {**asdict(self), "speed": self.speed}.items()}

    def __str__(self) -> str:
        generation = digits(self.generation or 0)
        match self.kind:
            case "dies":
                return f"dies at generation {generation}"
            case "settles":
                return f"settles at generation {generation}, with period {self.period}"
            case "undecided":
                return f"undecided at generation {generation}: {self.reason}"
        text = f"grows: a {self.kind}" if self.kind in ("gun", "puffer") else self.kind
        if self.kind not in ("empty", "still life"):
            text += f" of period {self.period}"
        details = ", ".join(filter(None, [text, self.speed, self.apgcode]))
        return f"{self.name}: {details}" if self.name else details


@memory_errors()
def identify(pattern: Pattern, *, steps: int = STEPS, progress: bool = False) -> Identity:
    """Return what a pattern is, taken as one object, or what becomes of it within `steps`.

    >>> print(identify(lifelab.named("glider")))
    Glider: spaceship of period 4, c/4 diagonal, xq4_153
    >>> identify(lifelab.named("r-pentomino")).generation
    1103
    """
    pattern, steps = subject(pattern), checked_steps(steps)
    rule, start = pattern.rule, pattern.generation
    if not pattern and automaton_of(rule).keeps_empty:
        return Identity(kind="empty", apgcode="xs0_0", period=1, displacement=(0, 0))
    method = fate_of if has_objects(rule) and not rule.grid else recurrence_of
    match method(pattern, steps, progress=progress):
        case Undecided(age, reason):
            return Identity(kind="undecided", generation=start + age, reason=reason)
        case Recurrence(age, dead=True):
            return Identity(kind="dies", generation=start + age)
        case Recurrence(0, period, moved):
            return Identity(kind=_kind(period, moved), period=period, displacement=moved)
        case Recurrence(age, period):
            return Identity(kind="settles", generation=start + age, period=period)
        case Settled(ash, age) if not ash.copies:
            return Identity(kind="dies", generation=start + age)
        case Settled(ash, age) if age or len(ash.shifts) > 1:
            return Identity(kind="settles", generation=start + age, period=ash.period)
        case Settled(ash):
            period, moved, code = ash.period, displacement(ash.shifts.pop()), None
            if period <= _MOST_FORMS:
                code = apgcode(map(ash.cells, range(period)), period, any(moved), table_of(rule))
            kind = _kind(period, moved)
        case Growth() as growth:
            (period, moved), parts = source_of(growth), parts_of(growth)
            code = parts.code if parts else None
            kind = "puffer" if any(moved) else "gun"
    name = names_of([code], rule).get(code) if code else None
    return Identity(kind=kind, apgcode=code, name=name, period=period, displacement=moved)


def _kind(period: int, moved: tuple[int, int]) -> IdentityKind:
    return "spaceship" if any(moved) else "oscillator" if period > 1 else "still life"
