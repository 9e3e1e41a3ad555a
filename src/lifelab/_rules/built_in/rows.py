"""MCell's one-dimensional games, and any 1-D rule drawn row by row on a plane."""

import re
from dataclasses import replace

import numpy as np

from lifelab._errors import InputError
from lifelab._rules.about import About
from lifelab._rules.automaton import Automaton
from lifelab._rules.built_in.steps import Steps, checked_states, count_words
from lifelab._rules.counts import Counts, live_only, ranges_of
from lifelab._rules.diagram import HERE, DiagramBuilder, Sum, Term
from lifelab._rules.notation import MOST_STATES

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
    counts = Counts(weights, live_only(checked_states(match[2])), births, survivals)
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
    builder, nodes = DiagramBuilder(mark + 1), list(range(mark))
    for test, bounds, children in line.diagrams[0].branches:
        assert isinstance(test, Sum)
        above = Sum(Term(at + _ABOVE, by, np.append(of, of[0])) for at, by, of in test.terms)
        ranges = zip((above.low, *bounds), (nodes[child] for child in children), strict=True)
        nodes.append(builder.branch(above, ranges))
    north = Sum.cell(_ABOVE, mark + 1)
    waiting = [builder.branch(north, [(0, state), (mark, mark)]) for state in range(mark)]
    root = builder.table(Sum.cell(HERE, mark + 1), [*waiting, nodes[line.diagrams[0].root]])
    about = (
        f"It draws the 1-D rule {line.text}. State {mark} marks the next row: such a cell takes "
        "its state from the row above, and the mark moves down."
    )
    automaton = Steps((builder.diagram(root),), (about,)).automaton(
        line.text.replace(" ", "") + ",Rows"
    )
    return replace(automaton, about=About(colours=(None,) * mark + ((128, 128, 128),)))


def _range(digits: str, most: int) -> int:
    if not 1 <= int(digits) <= most:
        raise InputError(f"in this game the range is from 1 to {most}")
    return int(digits)
