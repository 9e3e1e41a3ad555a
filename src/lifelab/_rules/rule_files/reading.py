"""Make an automaton of a .rule file: its name, its table or tree, and its states' legend."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath

import numpy as np

from lifelab._errors import InputError, TooLargeError, quoted, warn, warnings_gathered
from lifelab._rules.about import Colour
from lifelab._rules.automaton import Automaton
from lifelab._rules.places import Place, RuleFile, is_name, libraries
from lifelab._rules.recognition import recognised
from lifelab._rules.rule_files.sections import Section, sections_of
from lifelab._rules.rule_files.table import read_table
from lifelab._rules.rule_files.tree import read_tree
from lifelab._rules.tree import Tree

_BuiltIn = Callable[[str], Automaton]

_HAS_TABLE = r"(?im)^[^\S\n]*+@(TABLE|TREE)(?![a-z])"
_READERS = {"TABLE": read_table, "TREE": read_tree}
_LONGEST_LEGEND = 4096  # Lines of names, or of colours.
_MOST_RECOGNISED = 1 << 16  # Conditions. A larger tree is hardly ever a built-in rule.


def read(file: RuleFile, built_in: _BuiltIn, places: Sequence[Place] = ()) -> Automaton:
    """Return a file's automaton.

    One with no table or tree colours its namesake: in `places`, built in, or else in a library.
    """
    table = None
    if not re.search(_HAS_TABLE, file.text):
        name = _name(file, sections_of(file).get("RULE"))
        further = [] if _namesake(name, built_in) else libraries()
        found = filter(None, (place.find(name) for place in (*places, *further)))
        table = next((each for each in found if re.search(_HAS_TABLE, each.text)), None)
    automaton, doubts = _cached(file, table, built_in)
    for doubt in doubts:
        warn(doubt)
    return automaton


@lru_cache(maxsize=16)
def _cached(
    file: RuleFile, table: RuleFile | None, built_in: _BuiltIn
) -> tuple[Automaton, list[str]]:
    with warnings_gathered() as doubts:
        sections = (sections_of(table) if table else {}) | sections_of(file)
        return _automaton(file, sections, built_in), doubts


def _namesake(name: str, built_in: _BuiltIn) -> Automaton | None:
    with suppress(InputError):
        return built_in(name)
    return None


def _automaton(file: RuleFile, sections: dict[str, Section], built_in: _BuiltIn) -> Automaton:
    name = _name(file, sections.get("RULE"))
    namesake = _namesake(name, built_in)
    if kind := next((kind for kind in sections if kind in _READERS), None):
        try:
            semantics, states, spellings = _READERS[kind](sections[kind])
        except TooLargeError as error:
            raise TooLargeError(*sections[kind].heading.error(str(error)).args) from None
        source = _source(name, sections | {kind: sections[kind].respelled(spellings)})
        automaton = replace(
            _fastest(Automaton("", semantics, states), namesake), text=name, built_in=False
        )
        about = automaton.about._replace(file_text=source)
    elif namesake and sections:
        automaton, about = namesake, namesake.about
    else:
        cure = "; save it as UTF-8" if "\0" in file.text else ""
        raise InputError(f"{file.label}:{file.first_line}: there is no @TABLE or @TREE{cure}")
    if "NAMES" in sections:
        about = about._replace(names=_names(sections["NAMES"], automaton.states))
    if "COLORS" in sections:
        about = about._replace(colours=_colours(sections["COLORS"], automaton.states))
    return replace(automaton, about=about)


def _name(file: RuleFile, section: Section | None) -> str:
    """Return the name after @RULE, or else the file's."""
    if section is None or not (words := section.heading.text.partition("#")[0].split()):
        return re.sub(r"[^\w-]", "_", PurePath(file.label).stem)
    if not is_name(words[0]):
        cause = f"a rule's name has no slash, colon or leading dot, unlike {quoted(words[0])}"
        raise section.heading.error(cause)
    return words[0]


def _source(name: str, sections: dict[str, Section]) -> str:
    """Return the text for a pattern file to carry, with nothing before or after the rule."""
    bodies = {"RULE": "\n"} | {kind: section.body for kind, section in sections.items()}
    text = f"@RULE {name}{bodies.pop('RULE')}"
    return (text + "".join(f"@{kind}{body}" for kind, body in bodies.items())).rstrip() + "\n"


def _fastest(automaton: Automaton, namesake: Automaton | None) -> Automaton:
    """Return the built-in rule that a table equals, whose kernels are better, or else the table."""
    if not isinstance(tree := automaton.semantics, Tree) or tree.size > _MOST_RECOGNISED:
        return automaton
    if namesake and namesake.states == tree.states and namesake.behaves_like(automaton):
        return namesake
    return recognised(automaton)


def _names(section: Section, states: int) -> tuple[str, ...]:
    """Return each state's name. As in Golly, a line that names no state means nothing."""
    names = {}
    for line in section.lines(_LONGEST_LEGEND):
        if match := re.fullmatch(r"([0-9]{1,3})\s+(.+)", line.text):
            names[int(match[1])] = "".join(c if c.isprintable() else " " for c in match[2])
    return tuple(names.get(state, f"state {state}") for state in range(states))


def _colours(section: Section, states: int) -> tuple[Colour | None, ...]:
    """Return each state's colour. Four numbers set one, and six a gradient over all but state 0."""
    colours: dict[int, list[int]] = {}
    for line in section.lines(_LONGEST_LEGEND):
        start = re.match(r"(?:[0-9]{1,3}\b[\s,]*){4,6}", line.text)
        numbers = [int(n) for n in re.findall("[0-9]+", start[0] if start else "")]
        if len(numbers) == 6:
            shades = np.linspace(numbers[:3], numbers[3:], states - 1).round().astype(int)
            colours.update(enumerate(shades.tolist(), 1))
        elif numbers:
            colours[numbers[0]] = numbers[1:4]
    kept = {state: tuple(min(part, 255) for part in parts) for state, parts in colours.items()}
    return tuple(map(kept.get, range(states)))  # type: ignore[arg-type]
