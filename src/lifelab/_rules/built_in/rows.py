"""MCell's one-dimensional games, and any 1-D rule drawn row by row on a plane."""

import re
from dataclasses import replace

import numpy as np

from lifelab._errors import InputError
from lifelab._rules.about import About
from lifelab._rules.automaton import Automaton
from lifelab._rules.built_in.steps import Steps, count_words
from lifelab._rules.counts import Counts, live_only, ranges_of
from lifelab._rules.diagram import HERE, DiagramBuilder, Sum, Term, Test
from lifelab._rules.notation import MOST_STATES, state_count

_MOST_BINARY_RANGE, _MOST_TOTALISTIC_RANGE = 4, 10
_ABOVE = 0, -1, 0


def binary(match: re.Match[str]) -> str:
    """R2,WBC82271C: a range, and Wolfram's number in hexadecimal."""
    reach, number = _range(match[1], _MOST_BINARY_RANGE), int(match[2], 16)
    if number.bit_length() > (bits := 2 << 2 * reach):
        raise InputError(f"at range {reach}, W takes at most {bits // 4} hexadecimal digits")
    return f"{{{number},2,{reach}}}"


def totalistic(match: re.Match[str]) -> Automaton:
    """R2,C0,M1,S1,S3,B2: a range, states, whether the cell counts itself, and the totals."""
    reach = _range(match[1], _MOST_TOTALISTIC_RANGE)
    weights = np.insert(np.ones(2 * reach, np.int64), reach, int(match[3]))
    births, survivals = (
        ranges_of(map(int, re.findall(f"{part}([0-9]+)", match[4]))) for part in "BS"
    )
    counts = Counts(weights, live_only(state_count(match[2])), births, survivals)
    about = count_words(counts, f"of the {weights.sum()} cells that it sees are alive.")
    return Steps((counts.diagram(),), tuple(about)).automaton(match[0], 1)


def in_rows(line: Automaton) -> Automaton:
    """Return the 2-D rule that draws a 1-D one, a row each step.

    One more state marks the next row. Its cells take their states from the row above, and the
    marks move down. So nothing depends on what the 1-D rule makes of empty space.
    """
    mark = line.states
    if line.dimensions != 1 or line.period > 1 or mark == MOST_STATES:
        raise InputError(f"Rows takes one 1-D rule, of at most {MOST_STATES - 1} states")
    builder, north = DiagramBuilder(mark + 1), Sum.cell(_ABOVE, mark + 1)
    marked = builder.copy(line.diagrams[0], _in_row_above)
    waiting = [builder.branch(north, [(0, state), (mark, mark)]) for state in range(mark)]
    root = builder.table(Sum.cell(HERE, mark + 1), [*waiting, marked])
    about = (
        f"It draws the 1-D rule {line.text}. State {mark} marks the next row: such a cell takes "
        "its state from the row above, and the mark moves down."
    )
    steps = Steps((builder.diagram(root),), (about,))
    automaton = steps.automaton(line.text.replace(" ", "") + ",Rows")
    return replace(automaton, about=About(colours=(None,) * mark + ((128, 128, 128),)))


def _in_row_above(test: Test) -> Sum:
    """Return a 1-D sum as the cell below it reads it. A mark counts as state 0."""
    assert isinstance(test, Sum)
    return Sum(Term(at + _ABOVE, by, np.append(of, of[0])) for at, by, of in test.terms)


def _range(digits: str, most: int) -> int:
    if not 1 <= int(digits) <= most:
        raise InputError(f"in this game the range is from 1 to {most}")
    return int(digits)
