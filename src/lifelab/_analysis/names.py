"""What an object is called: its apgcode, and the common name that it may have."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from lifelab._analysis.compiled.lists import Integers
from lifelab._analysis.objects import Cycle, separate
from lifelab._analysis.packed import box_of, unpacked
from lifelab._cells.symmetry import SYMMETRIES, Symmetry
from lifelab._formats.apgcode import wechsler
from lifelab._rules import Rule, rule_from_table, table_of
from lifelab._simulation import Simulation
from lifelab._sources import loads
from lifelab._sources.catalogue import COMMON_NAMES

_LARGEST_AREA, _LONGEST_BODY = 40_000, 1280  # Past these, Catagolue calls a form oversized.
_LIFE = table_of(Rule())


@lru_cache(maxsize=1 << 14)
def objects_in(cluster: Cycle, table: int) -> tuple[tuple[str, Cycle], ...]:
    """Return the objects that a periodic cluster is made of, in place, each with its apgcode."""
    return tuple((_code_of(_at_origin(part), table), part) for part in separate(cluster, table))


def _at_origin(cycle: Cycle) -> Cycle:
    origin = cycle.forms[0][0]
    return Cycle(tuple([tuple([c - origin for c in form]) for form in cycle.forms]), cycle.shift)


@lru_cache(maxsize=1 << 14)
def _code_of(cycle: Cycle, table: int) -> str:
    return apgcode(map(np.array, cycle.forms), len(cycle.forms), cycle.shift != 0, table)


def apgcode(forms: Iterable[Integers], period: int, moves: bool, table: int) -> str:
    """Return the canonical code of a pattern, from the cells of all its forms."""
    bodies: list[str] = []
    for cells in forms:
        (xs, ys), (x, y, width, height) = unpacked(cells), box_of(cells)
        if (width + 2) * (height + 2) <= _LARGEST_AREA:
            board = np.zeros((height, width), np.uint8)
            board[ys - y, xs - x] = 1
            views = (symmetry.array(board) for symmetry in _symmetries(table))
            bodies += (_body(view.tobytes(), len(view)) for view in views)
    prefix = f"q{period}" if moves else f"p{period}" if period > 1 else f"s{len(cells)}"
    body = min(bodies, key=lambda body: (len(body), body), default="")
    return f"x{prefix}_{body}" if 0 < len(body) <= _LONGEST_BODY else f"ov_{prefix}"


@lru_cache(maxsize=1 << 11)
def _body(board: bytes, height: int) -> str:
    return wechsler(np.frombuffer(board, np.uint8).reshape(height, -1))


@lru_cache(maxsize=256)
def _symmetries(table: int) -> list[Symmetry]:
    """Return the turns and flips under which a rule, and so any object, stays what it is."""
    results = np.array([table >> index & 1 for index in range(512)]).reshape((2,) * 9)
    places = np.arange(9).reshape(3, 3)
    turned = {way: results.transpose(way.array(places).ravel()) for way in SYMMETRIES}
    return [way for way in SYMMETRIES if np.array_equal(results, turned[way])]


def growth_code(populations: Integers) -> str | None:
    """Return Catagolue's code for populations that span four periods of a steady gain, or None.

    With p the least lag at which the gains repeat at that lag, q the least period of those gains,
    and e the gains over q for p generations, it is yl{p}_{q}_{sum of e}_ and a hash of e² and e³.
    """

    def gains(series: Integers, lag: int) -> Integers:
        return series[lag:] - series[:-lag]

    whole = (len(populations) - 1) // 4
    lags = [lag for lag in range(1, whole + 1) if whole % lag == 0]
    p = next((lag for lag in lags if not gains(gains(populations, lag), lag).any()), 0)
    if not p:
        return None
    q = next(lag for lag in lags if not gains(gains(populations, p), lag).any())
    e = gains(populations, q)[:p].astype(np.int32)  # apgsearch's sums wrap at 32 bits.
    first, second, third = (int((e**power).sum(dtype=np.int32)) for power in (1, 2, 3))
    digest = hashlib.md5(f"{second}#{third}".encode(), usedforsecurity=False).hexdigest()
    return f"yl{p}_{q}_{first}_{digest}" if first > 0 else None


def names_of(codes: Iterable[str], rule: Rule) -> dict[str, str]:
    """Return what people call each of these objects, if it is one of Life's and acts as in Life."""
    known = sorted(COMMON_NAMES.keys() & set(codes))
    return {code: COMMON_NAMES[code] for code in known if _as_in_life(code, table_of(rule))}


@lru_cache(maxsize=1 << 10)
def _as_in_life(code: str, table: int) -> bool:
    """Tell whether an object of some rule goes through the forms that it has in Life.

    A code gives only one form of an oscillator or a ship, but all that is known of the others.
    """
    if table == _LIFE or not code.startswith(("xp", "xq")):
        return True
    period, start = int(code[2:].partition("_")[0]), loads(code)
    here = Simulation(start.with_rule(rule_from_table(table))).frames(period)
    in_life = Simulation(start).frames(period)
    return all(a.with_rule(b.rule) == b for a, b in zip(here, in_life, strict=True))
