"""Boards from what the page sends, and the files that it is sent back.

The page's text goes only to `pattern_in`, `named` and `Rule`, none of which takes a path.
"""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from lifelab._errors import InputError, warnings_gathered, whole_number
from lifelab._formats import encode
from lifelab._formats.parameter_lines import PARAMETER, has_parameters_of
from lifelab._formats.rules import unsaved_text
from lifelab._pattern import Pattern, document_of
from lifelab._rules import Grid, Rule, automaton_of
from lifelab._simulation import Simulation, Snapshot, archive, snapshot_of
from lifelab._sources import named, soup
from lifelab._sources.catalogue import CATALOGUE
from lifelab._sources.reading import pattern_in
from lifelab._view.browser.requests import JsonObject
from lifelab._view.browser.rules import on_plane, under_rule, untuned
from lifelab._view.starts import holds_patterns, library, library_names, random_board, viewable
from lifelab._view.stills import Still
from lifelab._view.timeline import Opening

MOST_RLE_CELLS = 100_000_000  # The text is held in memory twice: here and in the page.
_RULE_LINE = rb"(?im)^(?:#\s*|[^#!\n]*)rule\s*[=:]|^#r"


class Upload(NamedTuple):
    """A file or some text from the page."""

    data: bytes
    name: str
    answers: Mapping[str, str] = {}  # How the user has said that it is to be read.

    def read(self, rule: Rule | None = None) -> Pattern:
        """Return its pattern. One with no name of its own takes the file's."""
        pattern = pattern_in(self.data, self.name, rule, **self.answers)
        return pattern.with_metadata(name=pattern.name or self.answers.get("member", self.name))


def reopened(file: Upload, known: Sequence[Rule]) -> Opening:
    """Return what a file holds. A Python rule that it names must be `known`, or in the library.

    One that it holds as a notation or a table is looked for too, for the sake of its parameters.
    """
    if file.name.lower().endswith(".npz"):
        return _saved_simulation(file, known)
    for rule in _at_hand(known) if b"Python(" in file.data else ():
        if unsaved_text(rule).encode() in file.data:
            return Opening(file.read(rule))
    plain = file.read()
    for rule in _at_hand(known) if PARAMETER.encode() in file.data else ():
        if has_parameters_of(plain.comments, rule):
            with suppress(InputError):
                pattern = file.read(rule.with_grid(plain.rule.grid))
                if pattern.rule == plain.rule:
                    return Opening(pattern)
    return Opening(plain)


def _saved_simulation(file: Upload, known: Sequence[Rule]) -> Opening:
    arrays, refusals = archive.arrays_in(io.BytesIO(file.data), file.name), {}
    # None stands for any notation or table in the file, which has no parameters to adjust.
    choices: list[Iterable[Rule | None]] = [[None], _at_hand(known)]
    for rule in chain(*choices[:: -1 if archive.has_parameters(arrays) else 1]):
        try:
            with warnings_gathered():  # Those about another rule are beside the point.
                start, seed, _ = archive.saved_in(dict(arrays), file.name, rule)
        except InputError as error:
            refusals[rule] = error
        else:
            return Opening(viewable(snapshot_of(Simulation(start))), seed, file.name)
    raise refusals[None]


def _at_hand(known: Sequence[Rule]) -> Iterator[Rule]:
    """Yield the rules that a file may name. The library's are loaded only if it comes to that."""
    listed = (each for name in library() for each in library_names(name).values())
    return (untuned(each) for each in chain(known, listed) if isinstance(each, Rule))


def pasted(text: Upload, board: Rule) -> Pattern:
    """Return the pattern in some text: under the board's rule, unless it has one of its own."""
    board = board if holds_patterns(board) else Rule()
    names_a_rule, automaton = re.search(_RULE_LINE, text.data), automaton_of(board)
    try:
        pattern = text.read()
    except InputError:  # It may use states, or a name, that only the board's rule has.
        if names_a_rule and (automaton.built_in or automaton.text.encode() not in text.data):
            raise
        return text.read(on_plane(board))
    if names_a_rule or pattern.rule != Rule():
        return pattern
    return under_rule(pattern, on_plane(board))


def new_soup(side: Any, percent: float, rule: Rule, *, torus: bool) -> Opening:
    if holds_patterns(rule):
        rule = rule.with_grid(Grid("T", 0, 0) if torus else None)
        return Opening(soup(side, side, density=percent / 100, rule=rule), name="Soup")
    shape = (whole_number(side, "the side", least=1),) * rule.dimensions
    board = random_board(rule, shape, percent / 100, None)
    return Opening(Snapshot(board, rule, "wrap" if torus else "dead"), name="Soup")


def archive_of(still: Still, seed: int) -> bytes:
    archive.write(file := io.BytesIO(), still, seed)
    return file.getvalue()


def file_of(pattern: Still, suffix: str) -> bytes:
    if not isinstance(pattern, Pattern):
        raise InputError("an array is saved as a NumPy archive")
    if suffix == ".rle" and pattern.population > MOST_RLE_CELLS:
        raise InputError(f"the viewer saves up to {MOST_RLE_CELLS:,} cells as RLE; use macrocell")
    return encode(document_of(pattern), suffix)


@cache
def catalogue() -> list[JsonObject]:
    return [
        {
            "name": name,
            "title": entry.title,
            "facts": [entry.kind, entry.behaviour, entry.year],
            "cells": list(named(name).cells()),
        }
        for name, entry in CATALOGUE.items()
    ]
