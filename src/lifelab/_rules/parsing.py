"""Tell which family a rule's text belongs to, or find the file that it names, and read its grid."""

import re
from collections.abc import Sequence
from functools import lru_cache

from lifelab._errors import InputError
from lifelab._host.files import StrPath, checked_path
from lifelab._rules.automaton import Automaton
from lifelab._rules.built_in import parse_defined
from lifelab._rules.elementary import elementary
from lifelab._rules.grid import Grid, parse_grid
from lifelab._rules.names import UnknownRuleError, refusal, text_named, yields_to_files
from lifelab._rules.notation import spelled_behaviour
from lifelab._rules.places import Place, RuleFile, is_name, libraries, read_rule_file
from lifelab._rules.recognition import automaton_with, recognised

_LONGEST_TEXT = 1000
_LONGEST_LARGER = 2_100_000  # Two digits for the weight of each cell in range 500.
_LARGER = "(?i)r?[0-9]+,"
_WEIGHTED = "(?i)nw-?[0-9]+,|weightedgen,"
_LONGEST_WEIGHTED = 10_000  # MCell's games list their totals one by one.


def parse_rule(text: StrPath, nearby: Sequence[Place] = ()) -> tuple[Automaton, Grid | None]:
    """Return what a rule's text or file says. A name is looked for `nearby` before all else."""
    if not isinstance(text, str):
        return _read(read_rule_file(checked_path(text))), None
    name, _, grid = "".join(text.split()).partition(":")
    try:
        longest = _LONGEST_LARGER if re.match(_LARGER, name) else _LONGEST_TEXT
        if len(name) > longest and re.match(_WEIGHTED, name):
            longest = _LONGEST_WEIGHTED
        if len(name) + len(grid) > longest:
            raise InputError(f"a rule's text has at most {longest:,} characters")
        if not name:
            raise InputError("it is empty; Life is B3/S23")
        automaton = _looked_up(name, nearby) if is_name(name) else built_in(name)
        return automaton, grid_for(automaton, grid) if grid else None
    except InputError as error:
        shown = text if len(text) <= 120 else text[:100] + "..."
        raise type(error)(f"rule {shown!r}: {error}") from None


@lru_cache(maxsize=1024)
def built_in(text: str) -> Automaton:
    """Return the automaton of a notation or a built-in name, with no grid and no spaces."""
    text = text_named(text) or text
    if "|" in text:
        from lifelab._rules.built_in.alternating import alternating

        return alternating(text, built_in)
    if text.lower().endswith(",rows") and not text.lower().endswith(",rows,rows"):
        from lifelab._rules.built_in.rows import in_rows

        return in_rows(built_in(text[: -len(",rows")]))
    if re.match(_LARGER, text):
        from lifelab._rules.larger import parse_larger

        if larger := parse_larger(text):
            return recognised(larger) if larger.radius == 1 else larger
        if len(text) > _LONGEST_TEXT:  # Only that family is read in time at such a length.
            raise refusal(text[:_LONGEST_TEXT].lower())
    if match := re.fullmatch("(?i)rule[-_]?([0-9]+)", text):
        if int(match[1]) > 255:
            raise InputError("the elementary rules are Rule 0 to Rule 255")
        return elementary(int(match[1]))
    if text.startswith(("{", "[", "(")):
        from lifelab._rules.wolfram import parse_wolfram

        return parse_wolfram(text).automaton()
    if defined := parse_defined(text):
        return defined
    if behaviour := spelled_behaviour(text):
        return automaton_with(behaviour)
    from lifelab._rules.built_in.families import parse_family

    if (found := parse_family(text)) is None:
        raise refusal(text.lower())
    return built_in(found) if isinstance(found, str) else found


def grid_for(automaton: Automaton, text: str) -> Grid:
    """Return the grid that a text means after this rule's own."""
    if not re.match(_LARGER, automaton.text) or automaton.about.file_text:
        return parse_grid(text)
    from lifelab._rules.larger import larger_grid

    return larger_grid(automaton, parse_grid(text))


def _looked_up(name: str, nearby: Sequence[Place]) -> Automaton:
    if found := _found(name, [*nearby, *libraries()] if yields_to_files(name) else nearby):
        return found
    try:
        return built_in(name)
    except InputError as error:
        further = libraries()
        if found := _found(name, further):
            return found
        if not isinstance(error, UnknownRuleError):
            raise
        *places, last = (place.words for place in (*nearby, *further))
        looked = f"lifelab looked for {name}.rule {', '.join(places)} and {last}"
        raise UnknownRuleError(f"{error}; {looked}") from None


def _found(name: str, places: Sequence[Place]) -> Automaton | None:
    file = next(filter(None, (place.find(name) for place in places)), None)
    return _read(file, places) if file else None


def _read(file: RuleFile, places: Sequence[Place] = ()) -> Automaton:
    from lifelab._rules.rule_files import read

    return read(file, built_in, places)
