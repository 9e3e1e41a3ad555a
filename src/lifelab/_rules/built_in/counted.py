"""Rules that count their neighbours: on triangles, in 3-D, of two kinds, and Catagolue's."""

import re
from dataclasses import replace

import numpy as np

from lifelab._errors import InputError
from lifelab._rules.about import About
from lifelab._rules.automaton import Automaton, Overlay
from lifelab._rules.built_in.steps import Steps, count_words
from lifelab._rules.counts import Counts, Ranges, live_only, ranges_of, ranges_text
from lifelab._rules.diagram import HERE, DiagramBuilder, Sum
from lifelab._rules.larger.spelling import listed_counts
from lifelab._rules.notation import generations_count, spelled_parts, state_count
from lifelab._rules.wording import either

_DIGITS = "0123456789xyz"

# Round a triangle that points down: the cells across an Edge, opposite a corner (Radiation),
# and the Outer ones, which only share a corner.
_TRIANGLES = ("ROEOR", "OE.EO", ".ORO.")
_TRIANGULAR = {"L": "ERO", "LE": "E", "LR": "R", "LO": "O", "LI": "ER", "LV": "RO", "LB": "EO"}
_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]])


def triangular(match: re.Match[str]) -> Automaton:
    """B46x/S245yzL: births and survivals on a lattice of triangles."""
    shape = match["shape"]
    weights = np.isin([list(row) for row in _TRIANGLES], list(_TRIANGULAR[shape])).astype(np.int64)
    parts = spelled_parts((match["rule"] + (match["tail"] or "")).lower(), "[xyz]")
    if parts is None:
        raise InputError("a triangular rule is written like B456/S34L")
    born, survives = ("".join(sorted(set(part))) for part in parts[:2])
    states = generations_count(parts[2], "0" in born) if parts[2] else 2
    births, survivals = (_digits(part, int(weights.sum())) for part in (born, survives))

    def automaton(states: int) -> Automaton:
        counts = Counts(weights, live_only(states), births, survivals, flips=True)
        about = (
            "The cells are triangles, which point up where x + y is odd.",
            *count_words(counts, f"of its {weights.sum()} neighbours are alive."),
        )
        text = f"B{born}/S{survives}" if states == 2 else f"{survives}/{born}/{states}"
        steps = Steps(counts.diagrams(), about, "triangular")
        return steps.automaton(text + shape, backgrounds=counts.backgrounds)

    if states == 2:
        return automaton(2)
    return replace(automaton(states), overlay=Overlay.generations(automaton(2), states))


def bsfkl(match: re.Match[str]) -> Automaton:
    """B3/S23/F0/K12/L4: live cells that fail turn destructive."""
    parts = ["".join(sorted(set(part))) for part in match.groups()]
    for part in parts:
        _digits(part, 8)
    born, survives, fertile, kills, leaves = parts
    builder = DiagramBuilder(3)
    alive, destructive = Sum.weighted(_RING, [0, 1, 0]), Sum.weighted(_RING, [0, 0, 1])

    def choice(test: Sum, part: str, then: int, otherwise: int) -> int:
        return builder.table(test, [then if digit in part else otherwise for digit in _DIGITS[:9]])

    nodes = [
        choice(alive, born, choice(destructive, fertile, 1, 0), 0),
        choice(destructive, kills, 0, choice(alive, survives, 1, 2)),
        choice(alive, leaves, 0, 2),
    ]
    b, s, f, k, gone = (either(part) if part else "no count" for part in parts)
    about = (
        f"A dead cell is born with {b} live neighbours and {f} destructive ones.",
        f"A live cell dies with {k} destructive neighbours. Otherwise it survives with {s} live "
        "ones, or else turns destructive.",
        f"A destructive cell dies with {gone} live neighbours.",
    )
    steps = Steps((builder.diagram(builder.table(Sum.cell(HERE, 3), nodes)),), about)
    text = "/".join(letter + part for letter, part in zip("BSFKL", parts, strict=True))
    return replace(steps.automaton(text), about=About(("dead", "alive", "destructive")))


def cubic(match: re.Match[str]) -> Automaton:
    """4/4/5/M: survivals, births, states, and the 26 or 6 neighbours in three dimensions."""
    shape, states = match["shape"][-1], state_count(match["states"])
    distances = np.abs(np.indices((3, 3, 3)) - 1).sum(axis=0)
    weights = (distances > 0 if shape == "M" else distances == 1).astype(np.int64)
    births, survivals = (listed_counts(match[part], int(weights.sum())) for part in "bs")
    counts = Counts(weights, live_only(states), births, survivals)
    about = count_words(counts, f"of its {weights.sum()} neighbours are alive.")
    text = f"{ranges_text(survivals)}/{ranges_text(births)}/{states}/{shape}"
    return Steps((counts.diagram(),), tuple(about)).automaton(text, 3)


def catagolue_ranges(match: re.Match[str]) -> str:
    """r2b3t4s3t6: Larger than Life, in which the cell counts itself."""
    states, reach, *born, least, most = match.groups("0")
    return f"R{reach},C{states},M1,S{least}..{most},B{'..'.join(born)},NM"


def catagolue_sets(match: re.Match[str]) -> str:
    """r2b00000cs000038z: bit n of each number stands for n + 1 neighbours, and z for S0."""
    states, reach, *parts, lonely = match.groups("2")
    digits = int(reach) * (int(reach) + 1)
    if any(len(part) != digits for part in parts):
        raise InputError(f"at range {reach}, b and s take {digits} hexadecimal digits each")
    born, survives = 2 * int(parts[0], 16), 2 * int(parts[1], 16) + bool(lonely)
    b, s = (
        ranges_text(ranges_of(count for count in range(4 * digits + 1) if bits >> count & 1))
        for bits in (born, survives)
    )
    return f"R{reach},C{states},S{s},B{b}"


def _digits(part: str, most: int) -> Ranges:
    counts = [_DIGITS.index(digit) for digit in part]
    if max(counts, default=0) > most:
        raise InputError(f"a cell has only {most} neighbours, not {max(counts)}")
    return ranges_of(counts)
