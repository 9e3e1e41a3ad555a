"""History, Super and Investigator: more states laid over any two-state 3 x 3 rule.

Each function is given that base rule, which it asks whether the cell lives.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from lifelab._errors import InputError
from lifelab._rules.automaton import Automaton, Overlay
from lifelab._rules.built_in.counting import among, count
from lifelab._rules.built_in.definition import EIGHT_NEIGHBOURS, Legend, defined
from lifelab._rules.names import text_named
from lifelab._rules.notation import map_text, parse_behaviour, suffix_of
from lifelab._rules.recognition import automaton_with
from lifelab._rules.tables import CELLS, CENTRE, NEIGHBOURS, complement

_BITS = [cell for cell in CELLS if cell != CENTRE]  # What each neighbour adds to a table's index.


class Base(NamedTuple):
    """A two-state rule."""

    table: int
    neighbours: int  # a bit for each, as in the index

    def lives(self, alive: bool, cells: Sequence[int], live: Collection[int]) -> bool:
        """Tell whether a cell is alive next, if the neighbours in some states are alive now."""
        index = sum(bit * among(cell, live) for bit, cell in zip(_BITS, cells, strict=True))
        return bool((self.table >> CENTRE if alive else self.table) >> index & 1)

    def near(self, cells: Sequence[int]) -> list[int]:
        """Return those of the eight cells that are its neighbours."""
        return [cell for bit, cell in zip(_BITS, cells, strict=True) if bit & self.neighbours]


LIVE = range(1, 26, 2)  # In History and Super.
OFF, ON, TRAIL, MARKED_ON, MARKED_OFF, START, WALL = range(7)


def history(base: Base, state: int, cells: Sequence[int]) -> int:
    if state == WALL:
        return WALL
    alive = state % 2 == 1
    if base.lives(alive, cells, LIVE) and not (alive and count(base.near(cells), [WALL])):
        return (ON, ON, ON, MARKED_ON, MARKED_ON, START)[state]
    return (OFF, TRAIL, TRAIL, MARKED_OFF, MARKED_OFF, MARKED_OFF)[state]


GATE_ON, GATE_OFF = 7, 8  # What passes through these leaves no trail.
TRAILING = 9, 11  # Each leaves the next state as its trail.
TRACKLESS = range(13, 26, 2)
VANISHING, REMOVABLE, LABEL_1, LABEL_2, LABEL_3, HIDDEN = range(14, 26, 2)


def super_(base: Base, state: int, cells: Sequence[int]) -> int:
    state, near = int(state), base.near(cells)
    if state in (ON, MARKED_ON, MARKED_OFF, START, WALL):
        return history(base, state, cells)
    if state not in (OFF, TRAIL, 10, 12) and count(near, [WALL]):
        return state + 1 if state in TRAILING else OFF
    lives = base.lives(state in LIVE, cells, LIVE)
    if state in (GATE_ON, GATE_OFF):
        return GATE_ON if lives else GATE_OFF
    if state in LIVE:
        return state if lives else state + 1 if state in TRAILING else OFF
    return _newborn(near) if lives else _label(state, near)


def _newborn(parents: Sequence[int]) -> int:
    """A cell takes after its parents if they agree. Marked ones may be overruled."""
    if count(parents, (ON, START)):
        return ON
    for state in *TRAILING, *TRACKLESS:
        overruled = GATE_ON if state in TRAILING else MARKED_ON
        if count(parents, [state]):
            if not count(parents, set(LIVE) - {state, overruled}):
                return state
            break
    return ON if count(parents, (MARKED_ON, *TRAILING)) else TRACKLESS[0]


def _label(state: int, near: Sequence[int]) -> int:
    """Return what becomes of a dead cell that stays dead."""
    changes = {  # The neighbours that change a label, and what to.
        REMOVABLE: ((*LIVE, VANISHING), VANISHING),
        LABEL_1: ([LABEL_3], LABEL_3),
        LABEL_2: ([LABEL_1], LABEL_1),
        LABEL_3: ([LABEL_2], LABEL_2),
        HIDDEN: ((*LIVE, VANISHING, LABEL_1), LABEL_1),
    }
    if state in changes and count(near, changes[state][0]):
        return changes[state][1]
    return OFF if state == VANISHING else state


# Investigator's states from 2 up are fixed parts, which act on the cells round them.
LIVE_TO_ALL = 1, 2, 4, 6, 8, 10, 12, 15, 16
CATALYSTS = 15, 16  # A birth beside one needs a parent in state 1.
LIVE_TO_DEAD, LIVE_TO_LIVE = (17, 19), (18, 20)
KILLERS, EGGS = (2, 3, 6, 7, 14, 16), (8, 9, 12, 13, 14)
SWAPS = {6: 7, 7: 6, 10: 11, 11: 10, 12: 13, 13: 12, 19: 20, 20: 19}


def investigator(base: Base, state: int, cells: Sequence[int]) -> int:
    near = base.near(cells)
    if state == OFF:
        if count(near, EGGS):
            return ON
        barren = count(near, CATALYSTS) and not count(near, [ON])
        return int(not barren and base.lives(False, cells, LIVE_TO_ALL + LIVE_TO_DEAD))
    if state == ON:
        live = LIVE_TO_ALL + LIVE_TO_LIVE
        return int(not count(near, KILLERS) and base.lives(True, cells, live))
    return SWAPS.get(state, state)


def _plain(names: str) -> Legend:
    return [(name, "") for name in names.split(", ")]


_HISTORY_LEGEND = _plain("dead, alive, trail, marked alive, marked dead, start, wall")
_HISTORY_ABOUT = (
    "Odd states are alive. State 2 has been alive; 3, 4 and 5 are marked cells.",
    "State 6 never changes, and kills its live neighbours.",
)
_SUPER_LEGEND = [
    *_HISTORY_LEGEND,
    *_plain(
        "gate alive, gate dead, alive 2, trail 2, alive 3, trail 3, trackless 1, vanishing label, "
        "trackless 2, removable label, trackless 3, label 1, trackless 4, label 2, trackless 5, "
        "label 3, trackless 6, hidden label, trackless 7"
    ),
]
_SUPER_ABOUT = (
    *_HISTORY_ABOUT,
    "States 9 and 11 leave trails of their own, and odd states from 13 leave none. A newborn cell "
    "takes its parents' state if they agree. Even states from 14 are labels.",
)
_INVESTIGATOR_LEGEND = [
    *_plain("dead, alive"),
    ("live killer", "dc2626"),
    ("dead killer", "f19a9a"),
    ("always alive", "64748b"),
    ("always dead", "b6bfcc"),
    ("live blinking killer", "db2777"),
    ("dead blinking killer", "f0a3c6"),
    ("live egg", "d99a06"),
    ("dead egg", "f3d98b"),
    ("live blinker", "16a34a"),
    ("dead blinker", "9bdcb3"),
    ("live blinking egg", "ea580c"),
    ("dead blinking egg", "f7b894"),
    ("inverter", "2563eb"),
    ("catalyst", "0d9488"),
    ("killing catalyst", "92400e"),
    ("alive for births", "7c3aed"),
    ("alive for survivals", "c4aaf5"),
    ("blinking for births", "0891b2"),
    ("blinking for survivals", "93d5e4"),
]
_INVESTIGATOR_ABOUT = (
    "Only states 0 and 1 follow that rule. The rest stay or blink, and count as alive or dead.",
    "A killer kills its live neighbours, an egg brings dead ones to life, and an inverter both.",
)
_FAMILIES = {
    "History": (history, _HISTORY_LEGEND, _HISTORY_ABOUT, LIVE[:3], [WALL]),
    "Super": (super_, _SUPER_LEGEND, _SUPER_ABOUT, LIVE, [WALL]),
    "Investigator": (investigator, _INVESTIGATOR_LEGEND, _INVESTIGATOR_ABOUT, [ON], range(2, 21)),
}


def overlaid(text: str, family: str) -> Automaton:
    """Return a family's version of the rule that a text spells."""
    is_larger = "," in (text_named(text) or text)
    automaton = None if is_larger else automaton_with(parse_behaviour(text, overlaid=True))
    if automaton is None or (table := automaton.table) is None or automaton.period > 1:
        raise InputError(f"{family} takes a two-state 3 x 3 rule, with B0 only if it has S8")
    # The spelling settles which cells are neighbours, and so which a wall or a killer reaches.
    suffix, canonical = suffix_of(text), automaton.text
    if canonical.startswith("W"):
        canonical = map_text(table)
    text = (
        "Life" if canonical == "B3/S23" else canonical if suffix_of(canonical) == suffix else text
    )
    held = complement(table) if table & 1 else table  # B0 acts on what differs.
    function, legend, about, live, interfering = _FAMILIES[family]
    step = partial(function, Base(held, NEIGHBOURS[suffix]))
    overlay = Overlay(family, automaton, frozenset(live), frozenset(interfering))
    return defined(text + family, step, EIGHT_NEIGHBOURS, legend, *about, overlay=overlay)
