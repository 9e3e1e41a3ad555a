"""Patterns from what the page sends, and the files that it is sent back.

The page's text goes only to `pattern_in`, `named` and `Rule`, none of which takes a path.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from lifelab._errors import InputError
from lifelab._formats import encode
from lifelab._pattern import Pattern, document_of
from lifelab._rules import Grid, Rule, automaton_of
from lifelab._sources import named, soup
from lifelab._sources.catalogue import CATALOGUE
from lifelab._sources.reading import pattern_in
from lifelab._view.browser.requests import JsonObject
from lifelab._view.browser.rules import on_plane, under_rule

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


def reopened(file: Upload, board: Rule) -> Pattern:
    """Return the pattern in a file. One saved under the board's Python rule gets that again."""
    if f"Python({automaton_of(board).text})".encode() in file.data:
        return file.read(board.with_grid(None))
    return file.read()


def pasted(text: Upload, board: Rule) -> Pattern:
    """Return the pattern in some text: under the board's rule, unless it has one of its own."""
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


def new_soup(side: int, percent: float, rule: Rule, *, torus: bool) -> Pattern:
    rule = rule.with_grid(Grid("T", 0, 0) if torus else None)
    return soup(side, side, density=percent / 100, rule=rule).with_metadata(name="Soup")


def file_of(pattern: Pattern, suffix: str) -> bytes:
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
