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

# A .rule file of one of these names comes before it. They are as in LifeViewer's list of aliases.
POSTED_NAMES = {
    "Amoeba": "B357/S1358",
    "Assimilation": "B345/S4567",
    "Coagulations": "B378/S235678",
    "DotLife": "B3/S023",
    "EightLife": "B3/S238",
    "Flakes": "B3/S012345678",
    "Flock": "B3/S12",
    "Fredkin": "B1357/S02468",
    "Geology": "B3578/S24678",
    "Holstein": "B35678/S4678",
    "HoneyLife": "B38/S238",
    "Iceballs": "B25678/S5678",
    "Land Rush": "B36/S234578",
    "Live Free or Die": "B2/S0",
    "LowDeath": "B368/S238",
    "Pseudo Life": "B357/S238",
    "Stains": "B3678/S235678",
    "Vote": "B5678/S45678",
    "Walled Cities": "B45678/S2345",
    "Goat Flock": "B2in3/S123a",
    "LeapLife": "B2n3/S23-q",
    "Salad": "B2i34c/S2-i3",
    "Snowflakes": "B2ci3ai4c8/S02ae3eijkq4iz5ar6i7e",
    "Hex Life": "B2o3m56/S2om4oH",
    "Hexagonal Life": "B2/S34H",
    "BelZhab": "23/23/8",
    "Bombers": "345/24/25",
    "Brain 6": "6/246/3",
    "Burst": "0235678/3468/9",
    "Faders": "2/2/25",
    "Nova": "45678/2478/25",
    "Prairie on fire": "345/34/6",
    "Rake": "3467/2678/6",
    "Snake": "03467/25/6",
    "Spirals": "2/234/5",
    "Swirl": "23/34/8",
    "Worms": "3467/25/6",
    "Factorio": "R3,C2,S2,B3,N+",
    "Marine": "R2,C2,S4,6-9,B6-8,N@03DDEF",
    "BBM": "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15",
    "BounceGas": "M0,8,4,3,2,5,9,14,1,6,10,13,12,11,7,15",
    "Critters": "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0",
    "HPP_Gas": "M0,8,4,12,2,10,9,14,1,6,5,13,3,11,7,15",
    "Rotations": "M0,2,8,12,1,10,9,11,4,6,5,14,3,7,13,15",
    "Sand": "M0,4,8,12,4,12,12,13,8,12,12,14,12,13,14,15",
    "StringThing": "M0,1,2,12,4,10,9,7,8,6,5,11,3,13,14,15",
    "SwapOnDiag": "M0,8,4,12,2,10,6,14,1,9,5,13,3,11,7,15",
    "Tron": "M15,1,2,3,4,5,6,7,8,9,10,11,12,13,14,0",
    "PCA_1": "2PCA4,0,4,8,3,1,10,6,7,2,9,5,11,12,13,14,15",
    "PCA_2": "2PCA4,0,2,4,3,8,10,6,7,1,9,5,11,12,13,14,15",
    "PCA_3": "2PCA4,0,8,1,3,2,5,6,7,4,9,10,11,12,13,14,15",
    "PCA_4": "2PCA4,0,2,4,12,8,5,9,7,1,6,10,11,3,13,14,15",
    "PCA_5": "2PCA4,0,4,8,3,1,10,6,11,2,9,5,13,12,14,7,15",
    "PCA_6": "2PCA4,0,2,4,3,8,10,6,14,1,9,5,7,12,11,13,15",
    "PCA_7": "2PCA4,0,2,4,12,8,5,9,14,1,6,10,7,3,11,13,15",
    "PCA_8": "2PCA4,0,2,4,12,8,10,9,14,1,6,5,7,3,11,13,15",
    "PCA_9": "2PCA4,0,2,4,12,8,10,9,13,1,6,5,14,3,7,11,15",
    "PCA_10": "2PCA4,0,1,2,3,4,5,6,13,8,9,10,14,12,7,11,15",
    "PCA_11": "2PCA4,0,4,8,3,1,10,6,11,2,9,5,11,13,12,14,15",
    "PCA_12": "2PCA4,0,4,2,3,14,6,11,5,8,7,9,13,10,12,1,15",
}

# What the lower-case text of each family looks like that lifelab knows only to refuse.
_OTHER_FAMILIES = {
    r"r\d+,d[01],.*|b\d[^,]*s[^,]*dp?": "deficient rules",
    r"r\d+,i\d+,.*": "integer HROT rules",
    r"r\d+,.*,p[\d#].*": "HROT rules with probabilities",
    r"b\d[^,]*s[^,]*d\d[\d-]*": "extended Generations rules",
}


def name_key(name: str) -> str:
    """Return a name without its case and what parts its words. Conway-- is not Conway."""
    words = re.sub(r"[\s'\u2019]", "", name.lower().replace("&", "and"))
    return re.sub("(?<=[a-z0-9])[_-](?=[a-z0-9])", "", words)


_BY_KEY = {name_key(name): text for name, text in (NAMES | POSTED_NAMES).items()}
_POSTED_KEYS = {name_key(name) for name in POSTED_NAMES}


def text_named(name: str) -> str | None:
    """Return the text of the rule that has this name, if one does."""
    return _BY_KEY.get(name_key(name))


def yields_to_files(name: str) -> bool:
    """Tell whether a name is one of POSTED_NAMES."""
    return name_key(name) in _POSTED_KEYS


class UnknownRuleError(InputError):
    """A text is in no notation and names no rule."""


def refusal(text: str) -> InputError:
    """Return why a lower-case text that is in none of the notations is no built-in rule."""
    for spelling, family in _OTHER_FAMILIES.items():
        if re.fullmatch(spelling, text):
            return InputError(f"{family} are not supported")
    if re.fullmatch(r"r\d+,.*", text):
        return InputError(
            "Larger than Life is written R5,C0,M1,S34..58,B34..45,NM or R5,C2,S33-57,B34-45"
        )
    if re.fullmatch(r"r\d+b.*|\d+,.*", text):
        return InputError("Larger than Life is written R5,C2,S33-57,B34-45 or 5,34,45,34,58")
    if text.isdigit():
        return InputError(
            "a rule needs B, S or a slash, as in B3/S23; Wolfram's rule 30 is 'Rule 30' on a row "
            "of cells, and W30 on the plane"
        )
    if text.endswith(".rule"):
        return InputError("a name is never a path; in Python, give a file as a pathlib.Path")
    return UnknownRuleError("no rule has this name or notation (try B3/S23 or HighLife)")
