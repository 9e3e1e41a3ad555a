"""@TABLE: its settings, its variables, and transitions of which the first that matches wins."""

import math
import re
from collections import Counter
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from lifelab._errors import TooLargeError, quoted
from lifelab._rules.automaton import Semantics
from lifelab._rules.notation import MOST_STATES
from lifelab._rules.rule_files.matching import Condition, Orders, Transition, matching_tree
from lifelab._rules.rule_files.sections import Line, Section
from lifelab._rules.tree import Order

N, NE, E, SE, S, SW, W, NW = (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)


class _Neighbourhood(NamedTuple):
    ring: Order  # The neighbours, in the order of a transition.
    symmetries: dict[str, tuple[int, bool]]  # How many rotations, and whether each is reflected.


def _rotations(*counts: int) -> dict[str, tuple[int, bool]]:
    return {f"rotate{n}{'reflect' * flip}": (n, flip) for n in counts for flip in (False, True)}


_SQUARE = {"reflect_horizontal": (1, True), **_rotations(4)}
_NEIGHBOURHOODS = {
    "vonNeumann": _Neighbourhood((N, E, S, W), _SQUARE),
    "Moore": _Neighbourhood((N, NE, E, SE, S, SW, W, NW), _SQUARE | _rotations(8)),
    "hexagonal": _Neighbourhood(
        (N, E, SE, S, W, NW), {"rotate2": (2, False), "rotate3": (3, False), **_rotations(6)}
    ),
    "oneDimensional": _Neighbourhood((W, E), {"reflect": (2, False)}),
}
_MOST_LINES = 300_000  # Enough to list every neighbourhood of four states.
_MOST_TRANSITIONS = 1 << 19  # A line gives one for each value that can settle its next state.
_SETTINGS = "n_states", "neighborhood", "symmetries"
_SETTING = re.compile(r"(?i)(n_states|neighbou?rhood|symmetries)\s*[:=]\s*(.*)")
# Golly reads a number up to its last digit. That is right unless more digits follow, as in 0-3.
_NUMBER = re.compile(r"\+?([0-9]+)([^0-9]*)")


def read_table(section: Section) -> tuple[Semantics, int, list[str]]:
    """Return the semantics, the number of states, and each line as Golly would spell it."""
    lines = list(section.lines(_MOST_LINES))
    settings: dict[str, Line] = {}
    for line in lines:
        if setting := _SETTING.fullmatch(line.text):
            key, value = setting[1].lower().replace("bour", "bor"), line._replace(text=setting[2])
            if settings.get(key, value).text != value.text:
                line.warn(f"as in Golly, the last {key} line holds for the whole table")
            settings[key] = value
        elif len(settings) < len(_SETTINGS):
            break
    if missing := [key for key in _SETTINGS if key not in settings]:
        cause = f"a table needs a line {missing[0]}:... before its variables and transitions"
        first = next((line for line in lines if not _SETTING.fullmatch(line.text)), section.heading)
        raise first.error(cause)
    table = _Table(*(settings[key] for key in _SETTINGS))
    spellings = [*table.settings, *map(table.read, lines[len(_SETTINGS) :])]
    parts = table.states, table.neighbourhood.ring, table.transitions
    try:
        return matching_tree(*parts), table.states, spellings
    except TooLargeError:
        from lifelab._rules.rule_files.masks import masked

        return masked(*parts), table.states, spellings


class _Table:
    """A table that is being read, after its settings."""

    def __init__(self, states: Line, neighbourhood: Line, symmetries: Line) -> None:
        count = _NUMBER.fullmatch(states.text)
        self.states = states.whole(count[1] if count else states.text, "n_states", 2, MOST_STATES)
        name = _choice(neighbourhood, "neighborhood", [*_NEIGHBOURHOODS])
        self.neighbourhood = _NEIGHBOURHOODS[name]
        symmetry = _choice(
            symmetries, "symmetries", ["none", *self.neighbourhood.symmetries, "permute"]
        )
        self.settings = f"n_states:{self.states}", f"neighborhood:{name}", f"symmetries:{symmetry}"
        self.orders = self._orders(symmetry)
        self.variables: dict[str, tuple[int, ...]] = {}
        self.doubts: set[str] = set()
        self.transitions: list[Transition] = []

    def read(self, line: Line) -> str:
        """Take a variable or a transition, and return its usual spelling."""
        if _SETTING.fullmatch(line.text):
            return ""
        return self._define(line) if re.match(r"(?i)var\s", line.text) else self._add(line)

    def _orders(self, name: str) -> Orders:
        """Return the orders in which a symmetry lets a transition's neighbours stand."""
        if name == "permute":
            return None
        turns, reflects = self.neighbourhood.symmetries.get(name, (1, False))
        size = len(self.neighbourhood.ring)
        return [
            [(start + sign * place) % size for place in range(size)]
            for start in range(0, size, size // turns)
            for sign in (1, -1)[: 1 + reflects]
        ]

    def _define(self, line: Line) -> str:
        words = re.findall(r"[^\s=,{}]+", line.text)
        if len(words) < 3:
            raise line.error(f"a variable is written as var a={{0,1}}, not {quoted(line.text)}")
        words[2:] = [self._plain(line, word) for word in words[2:]]
        states = (state for word in dict.fromkeys(words[2:]) for state in self._states(line, word))
        self.variables[words[1]] = tuple(dict.fromkeys(states))
        return f"var {words[1]}={{{','.join(words[2:])}}}"

    def _plain(self, line: Line, word: str) -> str:
        """Return a word without what Golly passes over behind a state, such as the ] of {1]."""
        if word in self.variables or word.isdigit() or not (number := _NUMBER.fullmatch(word)):
            return word
        if re.search(r"\w", number[2]):
            doubt = f"{quoted(word)} is no variable, so as in Golly it is a state"
            self._doubt(line, "word", doubt)
        return number[1]

    def _doubt(self, line: Line, kind: str, doubt: str) -> None:
        """Warn of the first line of a kind that Golly may not read as its author meant."""
        if kind not in self.doubts:
            self.doubts.add(kind)
            line.warn(doubt)

    def _states(self, line: Line, word: str) -> tuple[int, ...]:
        if word in self.variables:
            return self.variables[word]
        if not word.isdigit():
            raise line.error(f"{quoted(word)} is neither a state nor a variable defined above")
        return (line.whole(word, "a state", 0, self.states - 1),)

    def _words(self, line: Line) -> list[str]:
        """Return the cell, its neighbours and its next state. Words after them are a remark."""
        words, size = re.findall(r"[^\s,;]+", line.text) or [""], len(self.neighbourhood.ring) + 2
        digits = re.match("[0-9]{2,}", words[0]) if words[0] not in self.variables else None
        if self.states <= 10 and "," not in line.text and digits:
            words[:1] = digits[0]
        if len(words) < size or any(w.isdigit() or w in self.variables for w in words[size:][:1]):
            cause = (
                f"a transition has {size} entries here (the cell, its neighbours and its next "
                f"state), but {quoted(line.text)} has {len(words)}"
            )
            if len(words) < size:
                raise line.error(cause)
            self._doubt(line, "length", f"{cause}; as in Golly, only the first {size} count")
        return [self._plain(line, word) for word in words[:size]]

    def _add(self, line: Line) -> str:
        *inputs, output = words = self._words(line)
        states = {word: self._states(line, word) for word in words}
        if len(states[output]) > 1 and output not in inputs:
            raise line.error(f"the next state {quoted(output)} is a variable that no cell sets")
        bound = sorted(word for word, n in Counter(words).items() if n > 1 and states[word][1:])
        conditions = {
            word: _condition(states[word], word if word in bound else "") for word in words
        }
        # A symmetry may let the output take several values. Golly then tries the bound variables'
        # values in order, with the last in the alphabet changing the most slowly.
        tried = [output]
        symmetric = self.orders is None or len(self.orders) > 1
        if symmetric and output in bound and output != inputs[0]:
            tried = bound[bound.index(output) :][::-1]
        count = math.prod(len(states[word]) for word in tried)
        if len(self.transitions) + count > _MOST_TRANSITIONS:
            raise TooLargeError(
                f"the rule is too large: it spells out over {_MOST_TRANSITIONS:,} transitions"
            )
        for values in product(*(states[word] for word in tried)):
            given = dict(zip(tried, values, strict=True))
            conditions |= {word: _condition((value,), "") for word, value in given.items()}
            asked = tuple(conditions[word] for word in inputs)
            self.transitions.append(Transition(asked, self.orders, given[output]))
        return ",".join(words)


@lru_cache(maxsize=4096)
def _condition(states: tuple[int, ...], variable: str) -> Condition:
    return Condition(sum(1 << state for state in states), variable)


def _choice(line: Line, what: str, choices: list[str]) -> str:
    for choice in choices:
        if choice.lower() == "".join(line.text.lower().split()):
            return choice
    raise line.error(f"{what} is one of {', '.join(choices)}; not {quoted(line.text)}")
