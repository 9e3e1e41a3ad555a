"""The two-dimensional games of Mirek's Cellebration that are in no other notation.

They act on true states, as MCell does, so one that fills empty space needs a finite grid.
"""

import re

import numpy as np

from lifelab._errors import InputError
from lifelab._rules.automaton import Automaton
from lifelab._rules.built_in.steps import Steps, count_words
from lifelab._rules.counts import Counts, live_only, ranges_of, ranges_text
from lifelab._rules.diagram import HERE, Diagram, DiagramBuilder, Sum
from lifelab._rules.larger.shapes import weights_of
from lifelab._rules.notation import state_count
from lifelab._rules.recognition import recognised
from lifelab._rules.wording import decay_words

_PLACES = "NW", "NN", "NE", "WW", "ME", "EE", "SW", "SS", "SE"
_CLOCKWISE = {"M": [[128, 1, 2], [64, 0, 4], [32, 16, 8]], "N": [[0, 1, 0], [8, 0, 2], [0, 4, 0]]}
_MOST_WEIGHT = 256
_MOST_CYCLIC_RANGE = 10
_NUMBERS = "((?:[0-9]{1,9}(?:;[0-9]{1,9})*)?)"
_TABLE_COUNTS = 10  # Entries for each state in a rules table: 0 to 9 firing cells.


def weighted_life(match: re.Match[str]) -> Automaton:
    """NW1,NN2,...,HI0,RS3,RB4: each of the nine cells has a weight."""
    items = [(item[:2], int(item[2:])) for item in match[0].split(",")]
    given = dict(items)
    weights = np.reshape([given.get(place, int(place != "ME")) for place in _PLACES], (3, 3))
    if np.abs(weights).max() > _MOST_WEIGHT:
        raise InputError(f"a weight is from -{_MOST_WEIGHT} to {_MOST_WEIGHT}")
    # MCell ignores RB0, and takes a negative total as 0.
    born = {total for key, total in items if key == "RB" and total}
    survives = {total for key, total in items if key == "RS"}
    survives |= set(range(int(weights.clip(max=0).sum()), 0)) if 0 in survives else set()
    values = live_only(state_count(given.get("HI", 0)))
    counts = Counts(weights, values, ranges_of(born), ranges_of(survives))
    return _automaton(match, counts.diagram(), *count_words(counts, "is the weighted total."))


def weighted_generations(match: re.Match[str]) -> str:
    """WeightedGen,C5,SW0;2;1;0;1,PW1;1;1;1;1;1;1;1,RS4;5,RB6: states have weights too."""
    form = f"WEIGHTEDGEN,C([0-9]{{1,9}}),SW{_NUMBERS},PW{_NUMBERS},RS{_NUMBERS},RB{_NUMBERS}"
    if not (parts := re.fullmatch(form, match[0])):
        raise InputError("this game is written WeightedGen,C3,SW0;2;1,PW1;1;1;1;1;1;1;1,RS4;5,RB6")
    states = state_count(parts[1])
    values, weights, survives, born = (
        [int(number) for number in part.split(";") if number] for part in parts.groups()[1:]
    )
    values = (values + [0] * states)[:states]
    if len(weights) != 8 or max(values + weights) > 15:
        raise InputError("PW takes 8 weights, and a weight is from 0 to 15")
    s, b = (
        ranges_text(ranges_of(total for total in totals if total <= sum(weights) * max(values)))
        for totals in (survives, born)
    )
    places = bytes([*weights[:4], 0, *weights[4:]]).hex()
    return f"R1,C{states},S{s},B{b},NW{places},{bytes(values).hex()[1::2]}"


def general_binary(match: re.Match[str]) -> Automaton:
    """C0,NN,S3ab,B7ab: runs of a for no and b for yes, by the neighbours clockwise from north."""
    weights, states = np.array(_CLOCKWISE[match[2]]), state_count(match[1])

    def chosen(runs: str) -> list[int]:
        letters = re.sub("([0-9]+)([AB])", lambda run: run[2] * min(int(run[1]) or 1, 256), runs)
        return [index for index, letter in enumerate(letters) if letter == "B"]

    births, survivals = (ranges_of(chosen(runs)) for runs in match.group(4, 3))
    step = Counts(weights, live_only(states), births, survivals).diagram()
    about = "Its lists say, for each arrangement of live neighbours, whether a cell lives."
    return _automaton(match, step, about, *decay_words(states))


def neumann_binary(match: re.Match[str]) -> Automaton:
    """The number of states, then a next state for each C, N, E, S and W in order."""
    states, *table = map(int, match[0])
    builder = DiagramBuilder(states)
    weights = [[0, states**3, 0], [1, states**4, states**2], [0, states, 0]]
    root = builder.table(Sum.weighted(weights, range(states)), table)
    about = "After the first, its digits are the next states for each C, N, E, S and W in order."
    return _automaton(match, builder.diagram(root), about)


def cyclic(match: re.Match[str]) -> Automaton:
    """R1/T3/C3/NM: a cell takes the next state round if enough of its neighbours have that."""
    reach, threshold, states = int(match[1]), max(int(match[2]), 1), state_count(match[3])
    if not 1 <= reach <= _MOST_CYCLIC_RANGE:
        raise InputError(f"a cyclic rule's range is from 1 to {_MOST_CYCLIC_RANGE}")
    builder, weights = DiagramBuilder(states), weights_of(match[4], reach)
    nodes = [(state + 1) % states for state in range(states)]
    for state, later in enumerate(nodes[:1] if match[5] else nodes[:]):
        ahead = Sum.weighted(weights, np.arange(states) == later)
        nodes[state] = builder.branch(ahead, [(0, state), (threshold, later)])
    enough = f"if at least {threshold} of its {weights.sum()} neighbours are"
    about = (
        f"Greenberg-Hastings: state 0 becomes 1 {enough} in state 1. Any other moves up one state "
        "a step, and the last to 0."
        if match[5]
        else f"Cyclic: a cell moves up one state, or from the last to 0, {enough} in that state."
    )
    return _automaton(match, builder.diagram(builder.table(Sum.cell(HERE, states), nodes)), about)


def vote(totals: str) -> str:
    """Return a text for the rule in which a cell lives if the nine have one of some totals."""
    born, survives = (
        "".join("ab"[str(cells.bit_count() + own) in totals] for cells in range(256))
        for own in (0, 1)
    )
    return f"C0,NM,S{survives},B{born}"


def rules_table(text: str) -> Automaton:
    """Return the rule of a table of next states, by state and number of firing neighbours.

    It opens with three options: 1 for Moore or 2 for von Neumann, whether the cell counts itself,
    and whether all odd states fire, and not just state 1.
    """
    if not re.fullmatch(r"[12],[01],[01](,[0-9]{1,3}){1,2560},?", text):
        raise InputError("a rules table is numbers: 1 or 2, 0 or 1, 0 or 1, then the next states")
    shape, itself, odd_fire, *entries = map(int, text.rstrip(",").split(","))
    states = state_count(max(*entries, (len(entries) - 1) // _TABLE_COUNTS) + 1)
    table = np.pad(entries, (0, _TABLE_COUNTS * states - len(entries))).reshape(states, -1)
    builder, weights = DiagramBuilder(states), weights_of("MN"[shape - 1], 1)
    weights[1, 1] = itself
    firing = Sum.weighted(weights, np.arange(states) % 2 if odd_fire else live_only(states))
    nodes = [builder.table(firing, row) for row in table.tolist()]
    step = builder.diagram(builder.table(Sum.cell(HERE, states), nodes))
    return recognised(Automaton("mcell_table", step, states, built_in=False))


def _automaton(match: re.Match[str], step: Diagram, *about: str) -> Automaton:
    """Return a game's rule, in a notation that Golly reads if there is one for it."""
    return recognised(Steps((step,), about).automaton(match[0]))
