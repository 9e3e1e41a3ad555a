"""Read a rule in any notation, and write it in the simplest one that Golly reads.

Invariant: the text that is written depends on the rule's behaviour alone, not on how it was typed.
"""

import binascii
import re

from lifelab._errors import InputError
from lifelab._rules.behaviour import Behaviour
from lifelab._rules.names import refusal, text_named
from lifelab._rules.tables import (
    CENTRE,
    NE,
    NEIGHBOURS,
    NW,
    SE,
    SW,
    E,
    N,
    S,
    W,
    by_count,
    by_letter,
    reverse,
    tabulate,
)

MOST_STATES = 256

_LETTERS = "(?<=[0-9])(?:-[aceijknqrtwyzomp]*|[aceijknqrtwyzomp]+)"

# The cells that index a MAP's bits, most significant first, by the length of its data.
_MAP_CELLS = {
    86: (NW, N, NE, W, CENTRE, E, SW, S, SE),
    22: (NW, N, W, CENTRE, E, S, SE),
    6: (N, W, CENTRE, E, S),
}
_TWO_STATE_HEXAGONAL_CELLS = (S, SE, W, CENTRE, E, NW, N)  # Golly mirrors this one.


def parse_behaviour(text: str, *, overlaid: bool = False) -> Behaviour:
    """Return the behaviour of a rule's text or name, which has no grid and no spaces."""
    if (behaviour := spelled_behaviour(text_named(text) or text, overlaid=overlaid)) is None:
        raise refusal(text.lower())
    return behaviour


def spelled_behaviour(text: str, *, overlaid: bool = False) -> Behaviour | None:
    """Return the behaviour of a text, or None if it is in none of the 3 x 3 notations."""
    lower = text.lower()
    if lower.startswith("map"):
        return _parse_map(text[3:], overlaid)
    if re.fullmatch("w[0-9]+", lower):
        if (number := int(lower[1:])) > 254 or number % 2:
            raise InputError(
                "W takes an even number from 0 to 254; "
                "the one-dimensional rules are 'Rule 0' to 'Rule 255'"
            )
        return Behaviour(_elementary_table(number))
    bare, suffix = _split_suffix(lower)
    if (parts := spelled_parts(bare, _LETTERS)) is None:
        return None
    born, survives, count = parts
    return _generations(_part_set(born, suffix) | _part_set(survives, suffix) << CENTRE, count)


def _split_suffix(text: str) -> tuple[str, str]:
    """Return a lower-case text without its suffix, which may stand before a count of states."""
    match = re.fullmatch("([^/]*/.*)(ht|[vh])(/[cg]?[0-9]+)|(.*?)(ht|[vh]?)", text)
    assert match
    return (match[1] + match[3], match[2].upper()) if match[2] else (match[4], match[5].upper())


def suffix_of(text: str) -> str:
    """Return "V", "H", "HT" or "" for the neighbourhood in which a two-state rule is spelled."""
    text = (text_named(text) or text).upper()
    if text.startswith("MAP"):
        return {6: "V", 22: "H"}.get(len(text[3:].rstrip("=")), "")
    return _split_suffix(text.lower())[1]


def behaviour_text(behaviour: Behaviour) -> str:
    """Return the canonical text of a behaviour."""
    table, states = behaviour
    if parts := birth_survival(table):
        born, survives, suffix = parts
        if states > 2:
            return f"{survives}/{born}/{states}{suffix}"
        return f"B{born}/S{survives}{suffix}"
    if states > 2:
        return f"{map_text(table)}/{states}"
    number = elementary_number(table)
    return map_text(table) if number is None else f"W{number}"


def birth_survival(table: int, *, for_golly: bool = True) -> tuple[str, str, str] | None:
    """Return the B part, the S part and the suffix, if counts or letters can say it."""
    ways = [("", False), ("V", False), ("H", False), ("", True), ("HT", False), ("H", True)]
    for suffix, letters in ways[:4] if for_golly else ways:
        born, survives = (_part_text(half, suffix, letters) for half in (table, table >> CENTRE))
        if born is not None and survives is not None:
            return born, survives, suffix
    return None


def map_text(table: int) -> str:
    """Return the MAP text of a table."""
    data = reverse(table).to_bytes(64)
    return "MAP" + binascii.b2a_base64(data).decode()[:86]


def elementary_number(table: int) -> int | None:
    """Return n if the table is that of Golly's Wn."""
    number = sum((table >> above * NE & 1) << above for above in range(1, 8))
    return number if _elementary_table(number) == table else None


def _elementary_table(number: int) -> int:
    """Live cells stay, and the three cells above select the bit that says whether one is born."""
    return tabulate(lambda cells: cells & CENTRE or number >> cells // NE & 1)


def spelled_parts(text: str, letters: str) -> tuple[str, str, str] | None:
    """Return the births, survivals and any count of states in a lower-case text with no suffix.

    `letters` is the form of what may stand among the digits. None if the text has another form.
    """
    form = rf"(?:g([0-9]+)/?(?=[bs]))?((?:[bs/]|{letters}|[0-9])+?)(?:/?g([0-9]+)|/c([0-9]+))?"
    if not (match := re.fullmatch(form, text.replace("_", "/"))) or not set(match[2]) & set("bs/"):
        return None
    parts = re.split("/|(?<=[^/])(?=[bs])", match[2])
    counts = [count for count in (*parts[2:], *match.group(1, 3, 4)) if count is not None]
    if len(counts) > 1 or not all(count.isdigit() for count in counts):
        raise InputError("a rule has a B part, an S part and at most a number of states")
    first, second = [*parts, ""][:2]
    if first[:1] == second[:1] and first.startswith(("b", "s")):
        raise InputError(f"there are two {first[0].upper()} parts")
    birth_first = first.startswith("b") or second.startswith("s")
    born, survives = (first, second) if birth_first else (second, first)
    return born.lstrip("bs"), survives.lstrip("bs"), "".join(counts)


def state_count(given: str | int) -> int:
    """Return a rule's number of states. As in MCell, 0 and 1 mean two."""
    if (states := max(int(given), 2)) > MOST_STATES:
        raise InputError(f"a rule has at most {MOST_STATES} states")
    return states


def generations_count(digits: str, has_b0: bool) -> int:
    """Return the number of states that a Generations rule gives."""
    if not 2 <= int(digits) <= MOST_STATES:
        raise InputError(f"a Generations rule has 2 to {MOST_STATES} states")
    if has_b0:
        raise InputError("a Generations rule cannot have B0")
    return int(digits)


def _part_set(part: str, suffix: str) -> int:
    """Return the neighbourhoods that a B or S part names, round a dead cell."""
    named = 0
    for digit, minus, letters in re.findall("([0-9])(-?)([a-z]*)", part):
        count, most = int(digit), NEIGHBOURS[suffix].bit_count()
        if count > most:
            raise InputError(f"a cell has only {most} neighbours, not {count}")
        if suffix in ("V", "HT") and (minus or letters):
            raise InputError(f"Hensel's letters do not combine with {suffix}")
        chosen, classes = 0, by_letter(count, suffix)
        for letter in letters:
            if letter not in classes:
                known = "".join(classes) or "no letters"
                raise InputError(f"{count}{letter} is not a neighbourhood; {count} takes {known}")
            chosen |= classes[letter]
        named |= chosen if letters and not minus else by_count(suffix)[count] & ~chosen
    return named


def _part_text(table: int, suffix: str, letters: bool) -> str | None:
    """Return the shortest part that names the table's neighbourhoods round a dead cell, if any."""
    text = ""
    for count, every in enumerate(by_count(suffix)):
        if (named := table & every) in (0, every):
            text += str(count) if named else ""
            continue
        classes = by_letter(count, suffix) if letters else {}
        if not classes or any(0 != named & cells != cells for cells in classes.values()):
            return None
        present = "".join(letter for letter, cells in classes.items() if named & cells)
        absent = "".join(letter for letter in classes if letter not in present)
        text += str(count) + min(present, "-" + absent, key=len)
    return text


def _parse_map(text: str, overlaid: bool) -> Behaviour:
    for length, order in _MAP_CELLS.items():
        if match := re.fullmatch(f"([A-Za-z0-9+/]{{{length}}})(?:==)?(?:/([0-9]{{1,9}}))?", text):
            mirrored = length == 22 and not (match[2] or overlaid)
            cells = _TWO_STATE_HEXAGONAL_CELLS if mirrored else order
            table = _map_table(binascii.a2b_base64(match[1] + "=="), cells)
            return _generations(table, match[2] or "")
    raise InputError("MAP takes 6, 22 or 86 characters of base64")


def _map_table(data: bytes, order: tuple[int, ...]) -> int:
    def lives(cells: int) -> int:
        index = sum(1 << place for place, cell in enumerate(reversed(order)) if cells & cell)
        return data[index // 8] << index % 8 & 128

    return tabulate(lives)


def _generations(table: int, count: str) -> Behaviour:
    return Behaviour(table, generations_count(count, bool(table & 1)) if count else 2)
