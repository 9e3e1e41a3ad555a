"""What the marks on a board mean. A meaning is taken only where it is plain."""

from collections.abc import Callable

from lifelab._errors import ChoiceError, InputError
from lifelab._formats.runlength import LETTERS
from lifelab._formats.source import Source, option
from lifelab._rules.rule import no_such_state

BLANK = "\0"  # A spreadsheet's empty entry, which is dead whatever the other marks are.
DEAD_MARKS = "0b.-_·⋅∙□▫◻⬜○◯⚪░"
LIVE_MARKS = "Oo*Xx1A#@+•■▪◼⬛●⚫▓█"
PLAINTEXT_MARKS = set(".Oo*Xx")  # That format mixes its live marks.

_BACKGROUNDS = ".-_·⋅∙ "  # Beside one of these, any other mark is plainly alive.
_NUMERALS = "0123456789" + "".join(map(chr, range(0xE00A, 0xE100)))  # These are for private use.


def numeral(state: int) -> str:
    """Return the mark that stands for a state that was written as a number."""
    return _NUMERALS[state]


def meanings(source: Source, marks: list[str], place_of: Callable[[str], int]) -> dict[str, int]:
    """Return the state of each mark. They come in order of use, the commonest first."""
    marks = [mark for mark in marks if mark != BLANK]
    states = _chosen(source.alive, marks) if source.alive else _plain(source, marks)
    if states is None:
        raise _unclear(source, marks, place_of)
    for mark, state in states.items():
        if state >= source.rule.states:
            raise source.error(place_of(mark), no_such_state(source.rule, state))
    return {BLANK: 0, **states}


def _chosen(alive: str, marks: list[str]) -> dict[str, int] | None:
    """Return the states that follow from the user's choice, if it fits the board."""
    doubtful = set(marks).difference(alive, DEAD_MARKS, " ")
    if len(doubtful) > bool(set(alive) & set(marks)):
        return None
    return {mark: int(mark in alive) for mark in marks}


def _plain(source: Source, marks: list[str]) -> dict[str, int] | None:
    """Return the states that anyone would give these marks, if there are such."""
    used = set(marks)
    background, drawn = used & set(_BACKGROUNDS), used - set(_BACKGROUNDS)
    if len(background) > 1:
        return None
    dead = dict.fromkeys(background, 0)
    if drawn <= set(_NUMERALS) and not (background and "0" in drawn):  # There, a 0 is an O.
        return dead | {mark: _NUMERALS.index(mark) for mark in drawn}
    if source.rule.states > 2 and drawn <= set(LETTERS) and not drawn <= PLAINTEXT_MARKS:
        return dead | {mark: 1 + LETTERS.index(mark) for mark in drawn}
    if background == {" "}:  # A space may only part two marks, so it settles less.
        all_live = len(drawn) == 1 and drawn <= set(LIVE_MARKS + "0")
    elif background:
        all_live = drawn <= PLAINTEXT_MARKS or (len(drawn) == 1 and min(drawn).isprintable())
    else:
        dead = dict.fromkeys(used & set(DEAD_MARKS), 0)
        drawn -= set(dead)
        all_live = len(dead) <= 1 and len(drawn) <= 1 and drawn <= set(LIVE_MARKS)
    return dead | dict.fromkeys(drawn, 1) if all_live else None


def _unclear(source: Source, marks: list[str], place_of: Callable[[str], int]) -> InputError:
    drawn = [mark for mark in marks if mark != " "]
    if source.alive and not set(source.alive) & set(marks):
        return source.error(place_of(drawn[0]), f"no cell here is marked {source.alive!r}")
    if len(drawn) <= 2:
        likeliest = min(reversed(drawn), key=lambda mark: mark not in LIVE_MARKS)
        either = " or ".join(map(repr, drawn)) + " or nothing" * (len(drawn) == 1)
        doubt = source.error(place_of(drawn[0]), f"the live cells may be {either}")
        return ChoiceError.of(doubt, f"choose with {option('alive', likeliest)}", "alive", drawn)
    usual = sorted(drawn, key=lambda mark: mark not in DEAD_MARKS + LIVE_MARKS + source.alive)
    stray = min(usual[2:], key=lambda mark: (mark in PLAINTEXT_MARKS, place_of(mark)))
    cause = f"{stray!r} is not a cell among {usual[0]!r} and {usual[1]!r}"
    cure = f"start a note with '!', or name all the live marks with {option('alive')}"
    live = "".join(mark for mark in drawn if mark not in DEAD_MARKS)
    return ChoiceError.of(source.error(place_of(stray), cause), cure, "alive", [live])
