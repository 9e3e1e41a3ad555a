"""The names by which people know rules, and the families that lifelab knows only to refuse."""

import re

from lifelab._errors import InputError

NAMES = {
    "Life": "B3/S23",
    "Conway": "B3/S23",
    "Conway's Life": "B3/S23",
    "Game of Life": "B3/S23",
    "2x2": "B36/S125",
    "34 Life": "B34/S34",
    "Anneal": "B4678/S35678",
    "AntiLife": "B0123478/S01234678",
    "Coral": "B3/S45678",
    "Day & Night": "B3678/S34678",
    "Diamoeba": "B35678/S5678",
    "DryLife": "B37/S23",
    "Gnarl": "B1/S1",
    "HighLife": "B36/S23",
    "Just Friends": "B2-a/S12",
    "Life without Death": "B3/S012345678",
    "LongLife": "B345/S5",
    "Maze": "B3/S12345",
    "Mazectric": "B3/S1234",
    "Morley": "B368/S245",
    "Move": "B368/S245",
    "Pedestrian Life": "B38/S23",
    "Replicator": "B1357/S1357",
    "Seeds": "B2/S",
    "Serviettes": "B234/S",
    "tlife": "B3/S2-i34q",
    "Banners": "2367/3457/5",
    "Bloomerang": "234/34678/24",
    "Brian's Brain": "/2/3",
    "Caterpillars": "124567/378/4",
    "Cooties": "23/2/8",
    "Fireworks": "2/13/21",
    "Frogs": "12/34/3",
    "Lava": "12345/45678/8",
    "Lines": "012345/458/3",
    "Star Wars": "345/2/4",
    "Sticks": "3456/2/6",
    "Transers": "345/26/5",
    "Xtasy": "1456/2356/16",
    "Bosco": "R5,C0,M1,S34..58,B34..45,NM",
    "Bosco's Rule": "R5,C0,M1,S34..58,B34..45,NM",
    "Bugs": "R5,C0,M1,S34..58,B34..45,NM",
    "Bugsmovie": "R10,C0,M1,S123..212,B123..170,NM",
    "Globe": "R8,C0,M0,S163..223,B74..252,NM",
    "Majority": "R4,C0,M1,S41..81,B41..81,NM",
    "Majorly": "R7,C0,M1,S113..225,B113..225,NM",
    "Modern Art": "R10,C255,M1,S2..3,B3..3,NM",
    "Waffle": "R7,C0,M1,S100..200,B75..170,NM",
}

# What the lower-case text of each such family looks like.
_OTHER_FAMILIES = {
    r"m(s,d)?\d+([,;]\d+){15}": "Margolus block rules",
    r"[bs\d/]+l[ev]?": "triangular rules",
    r"[bs\d/-]*\d-?[omp][bsomp\d/-]*h": "non-totalistic hexagonal rules",
    r"bsfkl.*|b\d*/?s\d*/?f\d*/?k\d*/?l\d*": "BSFKL rules",
}


def name_key(name: str) -> str:
    """Return a name without its case and what parts its words. Conway-- is not Conway."""
    words = re.sub(r"[\s'\u2019]", "", name.lower().replace("&", "and"))
    return re.sub("(?<=[a-z0-9])[_-](?=[a-z0-9])", "", words)


_BY_KEY = {name_key(name): text for name, text in NAMES.items()}


def text_named(name: str) -> str | None:
    """Return the text of the rule that has this name, if one does."""
    return _BY_KEY.get(name_key(name))


class UnknownRuleError(InputError):
    """A text is in no notation and names no rule."""


def refusal(text: str) -> InputError:
    """Return why a lower-case text that is in none of the notations is no built-in rule."""
    for spelling, family in _OTHER_FAMILIES.items():
        if re.fullmatch(spelling, text):
            return InputError(f"{family} are not supported")
    if re.fullmatch(r"r\d+b.*|\d+,.*", text):
        return InputError("Larger than Life is written R5,C2,S33-57,B34-45 or 5,34,45,34,58")
    if text.isdigit():
        return InputError("a rule needs B, S or a slash, as in B3/S23; Wolfram's rule 30 is W30")
    if text.endswith(".rule"):
        return InputError("a name is never a path; in Python, give a file as a pathlib.Path")
    return UnknownRuleError("no rule has this name or notation (try B3/S23 or HighLife)")
