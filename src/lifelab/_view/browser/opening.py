"""Patterns from what the page sends, and the files that it is sent back.

The page's text goes only to `loads`, `named` and `Rule`, none of which takes a path.
"""

import re
from functools import cache

from lifelab._errors import InputError
from lifelab._formats import encode
from lifelab._pattern import Pattern, document_of
from lifelab._rules import Grid, Rule, automaton_of
from lifelab._sources import loads, named, soup
from lifelab._sources.catalogue import CATALOGUE
from lifelab._view.browser.requests import JsonObject
from lifelab._view.browser.rules import on_plane, under_rule

MOST_RLE_CELLS = 100_000_000  # The text is held in memory twice: here and in the page.
_RULE_LINE = rb"(?im)^(?:#\s*|[^#!\n]*)rule\s*[=:]|^#r"


def opened(data: bytes, name: str, rule: Rule | None = None) -> Pattern:
    """Return the pattern in a file or an apgcode. One with no name of its own takes the file's."""
    try:
        pattern = loads(data, rule=rule)
    except InputError as error:
        raise InputError(str(error).replace("<text>", name, 1)) from None
    return pattern.with_metadata(name=pattern.name or name)


def reopened(data: bytes, name: str, board: Rule) -> Pattern:
    """Return the pattern in a file. One saved under the board's Python rule gets that again."""
    if f"Python({automaton_of(board).text})".encode() in data:
        return opened(data, name, board.with_grid(None))
    return opened(data, name)


def pasted(data: bytes, name: str, board: Rule) -> Pattern:
    """Return the pattern in some text: under the board's rule, unless it has one of its own."""
    names_a_rule, automaton = re.search(_RULE_LINE, data), automaton_of(board)
    try:
        pattern = opened(data, name)
    except InputError:  # It may use states, or a name, that only the board's rule has.
        if names_a_rule and (automaton.built_in or automaton.text.encode() not in data):
            raise
        return opened(data, name, on_plane(board))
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
