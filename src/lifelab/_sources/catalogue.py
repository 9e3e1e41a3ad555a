"""Well-known patterns by name. Each entry states what its pattern does, and a test checks it."""

from typing import NamedTuple

from lifelab._errors import InputError
from lifelab._pattern import Pattern
from lifelab._rules import RuleLike
from lifelab._sources.reading import pattern_in


class Entry(NamedTuple):
    """A pattern, who found it, and its defining behaviour."""

    title: str
    kind: str
    discoverer: str  # "" where it is not known
    year: int | None
    rle: str
    period: int | None = None
    displacement: tuple[int, int] = (0, 0)  # In one period: of a ship, or of a puffer's front.
    lifespan: int | None = None  # The generation at which a methuselah settles.
    rule: str = "B3/S23"

    @property
    def behaviour(self) -> str:
        """What it does, in a few words."""
        if self.lifespan:
            return f"settles at {self.lifespan:,}"
        dx, dy = map(abs, self.displacement)
        if dx or dy:
            return f"moves ({dx}, {dy}) in {self.period}"
        return f"period {self.period}" if self.period and self.period > 1 else ""


_CONWAY, _GOSPER, _JHC = "John Conway", "Bill Gosper", "JHC group"
_CORDERMAN, _CALLAHAN, _NORTON = "Charles Corderman", "Paul Callahan", "Simon Norton"

# fmt: off
CATALOGUE = {
    "block": Entry("Block", "still life", _CONWAY, 1969, "2o$2o!", 1),
    "beehive": Entry("Beehive", "still life", _JHC, 1970, "b2o$o2bo$b2o!", 1),
    "loaf": Entry("Loaf", "still life", _JHC, 1970, "b2o$o2bo$bobo$2bo!", 1),
    "boat": Entry("Boat", "still life", _JHC, 1970, "2o$obo$bo!", 1),
    "ship": Entry("Ship", "still life", _JHC, 1970, "2o$obo$b2o!", 1),
    "tub": Entry("Tub", "still life", _JHC, 1970, "bo$obo$bo!", 1),
    "pond": Entry("Pond", "still life", _JHC, 1970, "b2o$o2bo$o2bo$b2o!", 1),
    "snake": Entry("Snake", "still life", _JHC, 1970, "2obo$ob2o!", 1),
    "eater": Entry("Eater 1", "still life", _GOSPER, 1971, "2o$obo$2bo$2b2o!", 1),

    "blinker": Entry("Blinker", "oscillator", _CONWAY, 1970, "3o!", 2),
    "toad": Entry("Toad", "oscillator", _NORTON, 1970, "b3o$3o!", 2),
    "beacon": Entry("Beacon", "oscillator", _CONWAY, 1970, "2o$o$3bo$2b2o!", 2),
    "clock": Entry("Clock", "oscillator", _NORTON, 1970, "2bo$obo$bobo$bo!", 2),
    "pulsar": Entry(
        "Pulsar", "oscillator", _CONWAY, 1970,
        "2b3o3b3o2$o4bobo4bo$o4bobo4bo$o4bobo4bo$2b3o3b3o2$2b3o3b3o$o4bobo4bo$o4bobo4bo$"
        "o4bobo4bo2$2b3o3b3o!", 3),
    "mold": Entry(
        "Mold", "oscillator", "Achim Flammenkamp", 1988, "3b2o$2bo2bo$o2bobo$4bo$ob2o$bo!", 4),
    "octagon": Entry(
        "Octagon 2", "oscillator", "Sol Goodman and Arthur Taber", 1971,
        "3b2o$2bo2bo$bo4bo$o6bo$o6bo$bo4bo$2bo2bo$3b2o!", 5),
    "unix": Entry(
        "Unix", "oscillator", "David Buckingham", 1976,
        "b2o$b2o2$bo$obo$o2bo2b2o$4bob2o$2b2o!", 6),
    "figure-eight": Entry(
        "Figure eight", "oscillator", _NORTON, 1970, "3o$3o$3o$3b3o$3b3o$3b3o!", 8),
    "galaxy": Entry(
        "Kok's galaxy", "oscillator", "Jan Kok", 1971,
        "6ob2o$6ob2o$7b2o$2o5b2o$2o5b2o$2o5b2o$2o$2ob6o$2ob6o!", 8),
    "tumbler": Entry(
        "Tumbler", "oscillator", "George Collins", 1970,
        "bo5bo$obo3bobo$o2bobo2bo$2bo3bo$2b2ob2o!", 14),
    "pentadecathlon": Entry(
        "Pentadecathlon", "oscillator", _CONWAY, 1970, "2bo4bo$2ob4ob2o$2bo4bo!", 15),
    "queen-bee-shuttle": Entry(
        "Queen bee shuttle", "oscillator", _GOSPER, 1970,
        "9bo$7bobo$6bobo$2o3bo2bo11b2o$2o4bobo11b2o$7bobo$9bo!", 30),
    "twin-bees-shuttle": Entry(
        "Twin bees shuttle", "oscillator", _GOSPER, 1971,
        "17b2o$2o15bobo7b2o$2o17bo7b2o$17b3o4$17b3o$2o17bo$2o15bobo$17b2o!", 46),

    "glider": Entry("Glider", "spaceship", "Richard Guy", 1970, "bo$2bo$3o!", 4, (1, 1)),
    "lwss": Entry(
        "Lightweight spaceship", "spaceship", _CONWAY, 1970, "bo2bo$o$o3bo$4o!", 4, (-2, 0)),
    "mwss": Entry(
        "Middleweight spaceship", "spaceship", _CONWAY, 1970,
        "3bo$bo3bo$o$o4bo$5o!", 4, (-2, 0)),
    "hwss": Entry(
        "Heavyweight spaceship", "spaceship", _CONWAY, 1970,
        "3b2o$bo4bo$o$o5bo$6o!", 4, (-2, 0)),
    "loafer": Entry(
        "Loafer", "spaceship", "Josh Ball", 2013,
        "b2o2bob2o$o2bo2b2o$bobo$2bo$8bo$6b3o$5bo$6bo$7b2o!", 7, (-1, 0)),
    "copperhead": Entry(
        "Copperhead", "spaceship", "zdr", 2016,
        "b2o2b2o$3b2o$3b2o$obo2bobo$o6bo2$o6bo$b2o2b2o$2b4o2$3b2o$3b2o!", 10, (0, -1)),
    "weekender": Entry(
        "Weekender", "spaceship", "David Eppstein", 2000,
        "bo12bo$bo12bo$obo10bobo$bo12bo$bo12bo$2bo3b4o3bo$6b4o$2b4o4b4o2$4bo6bo$5b2o2b2o!",
        7, (0, -2)),

    "gosper-gun": Entry(
        "Gosper glider gun", "gun", _GOSPER, 1970,
        "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$"
        "11bo3bo$12b2o!", 30),
    "simkin-gun": Entry(
        "Simkin glider gun", "gun", "Michael Simkin", 2015,
        "2o5b2o$2o5b2o2$4b2o$4b2o5$22b2ob2o$21bo5bo$21bo6bo2b2o$21b3o3bo3b2o$26bo4$20b2o$20bo$"
        "21b3o$23bo!", 120),

    "puffer-train": Entry(
        "Puffer train", "puffer", _GOSPER, 1971,
        "3bo$4bo$o3bo$b4o4$o$b2o$2bo$2bo$bo3$3bo$4bo$o3bo$b4o!", 140, (70, 0)),
    "blinker-puffer": Entry(
        "Blinker puffer 1", "puffer", "Robert Wainwright", 1984,
        "3bo$bo3bo$o$o4bo$5o4$b2o$2ob3o$b4o$2b2o2$5b2o$3bo4bo$2bo$2bo5bo$2b6o!", 8, (-4, 0)),

    "r-pentomino": Entry("R-pentomino", "methuselah", _CONWAY, 1969, "b2o$2o$bo!", lifespan=1103),
    "b-heptomino": Entry("B-heptomino", "methuselah", _CONWAY, 1970, "ob2o$3o$bo!", lifespan=148),
    "pi-heptomino": Entry("Pi-heptomino", "methuselah", _CONWAY, 1970, "3o$obo$obo!", lifespan=173),
    "thunderbird": Entry("Thunderbird", "methuselah", "", None, "3o2$bo$bo$bo!", lifespan=243),
    "diehard": Entry("Diehard", "methuselah", "", None, "6bo$2o$bo3b3o!", lifespan=130),
    "acorn": Entry("Acorn", "methuselah", _CORDERMAN, 1971, "bo$3bo$2o2b3o!", lifespan=5206),
    "rabbits": Entry(
        "Rabbits", "methuselah", "Andrew Trevorrow", 1986, "o3b3o$3o2bo$bo!", lifespan=17331),

    "ten-cell-growth": Entry(
        "10-cell infinite growth", "endless growth", _CALLAHAN, 1997,
        "6bo$4bob2o$4bobo$4bo$2bo$obo!"),
    "replicator": Entry(
        "HighLife replicator", "replicator", "Nathan Thompson", 1994,
        "2b3o$bo2bo$o3bo$o2bo$3o!", 12, rule="B36/S23"),
}
# fmt: on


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
    credit = f"#O {entry.discoverer}, {entry.year}\n" if entry.discoverer else ""
    text = f"#N {entry.title}\n{credit}x = 0, y = 0, rule = {entry.rule}\n{entry.rle}\n"
    return pattern_in(text.encode(), entry.title, rule)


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


def _spellings() -> dict[str, str]:
    return {_plain(text): key for key, entry in CATALOGUE.items() for text in (key, entry.title)}


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
