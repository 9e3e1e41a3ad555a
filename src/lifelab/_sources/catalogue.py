"""Well-known patterns by name, however it is spelled."""

from functools import cache

from lifelab._errors import InputError
from lifelab._pattern import Pattern
from lifelab._rules import RuleLike
from lifelab._sources.entries import CATALOGUE, COMMON_NAMES, Entry
from lifelab._sources.reading import pattern_in

__all__ = ["CATALOGUE", "COMMON_NAMES", "Entry", "find", "named", "nearest"]


def named(name: str, *, rule: RuleLike | None = None) -> Pattern:
    """Return a built-in pattern, such as "glider" or "Gosper glider gun", from (0, 0).

    Case, spaces and punctuation do not matter. `lifelab patterns` lists them. A pattern that
    would reach outside the grid of `rule` is centred on it.
    """
    if not isinstance(name, str):
        raise InputError(f"a pattern's name is text, not {type(name).__name__}")
    entry = find(name)
    if entry is None:
        hint = f"did you mean {guess!r}? " if (guess := nearest(name)) else ""
        raise InputError(f"no pattern is named {name[:60]!r}; {hint}`lifelab patterns` lists them")
    text = f"x = 0, y = 0, rule = {entry.rule}\n{entry.rle}\n" if entry.rle else entry.apgcode
    author = f"{entry.discoverer}, {entry.year}" if entry.discoverer else ""
    pattern = pattern_in(text, entry.title, rule)
    return pattern.with_metadata(name=entry.title, author=author)


def find(name: str) -> Entry | None:
    """Return the entry with this name or title, however it is spelled, or None."""
    key = _spellings().get(_plain(name))
    return CATALOGUE[key] if key else None


def nearest(name: str) -> str | None:
    """Return the built-in name that `name` is most likely a slip for, or a part of."""
    from difflib import get_close_matches

    spellings, plain = _spellings(), _plain(name)[:60]
    guesses = [spelling for spelling in spellings if len(plain) > 2 and plain in spelling]
    guesses = guesses or get_close_matches(plain, spellings)
    return spellings[guesses[0]] if guesses else None


@cache
def _spellings() -> dict[str, str]:
    return {_plain(text): key for key, entry in CATALOGUE.items() for text in (key, entry.title)}


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
