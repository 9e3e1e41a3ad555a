"""Conway's Game of Life and its relatives: exact, fast, and written in Python.

`__all__` is the whole promise. Each name loads on first use, so that importing is cheap.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "1.2.0"

from lifelab._host.loading import loading as _loading

if TYPE_CHECKING:
    from lifelab._analysis.census import census
    from lifelab._analysis.identify import identify
    from lifelab._analysis.search import search
    from lifelab._arrays import evolve, populations, spacetime
    from lifelab._cells import Box
    from lifelab._coarse import coarse_grain
    from lifelab._errors import LifelabError
    from lifelab._pattern import Pattern
    from lifelab._rules import Rule
    from lifelab._rules.decorator import rule
    from lifelab._simulation import Simulation
    from lifelab._sources import load, loads, named, soup
    from lifelab._view.render import render
    from lifelab.classic import cellular_automaton, game_of_life, gosper_glider_gun, morph

__all__ = [
    "Box",
    "LifelabError",
    "Pattern",
    "Rule",
    "Simulation",
    "cellular_automaton",
    "census",
    "coarse_grain",
    "evolve",
    "game_of_life",
    "gosper_glider_gun",
    "identify",
    "load",
    "loads",
    "morph",
    "named",
    "populations",
    "render",
    "rule",
    "search",
    "soup",
    "spacetime",
]

_HOMES = {
    "_analysis.census": ["census"],
    "_analysis.identify": ["identify"],
    "_analysis.search": ["search"],
    "_arrays": ["evolve", "populations", "spacetime"],
    "_cells": ["Box"],
    "_coarse": ["coarse_grain"],
    "_errors": ["LifelabError"],
    "_pattern": ["Pattern"],
    "_rules": ["Rule"],
    "_rules.decorator": ["rule"],
    "_simulation": ["Simulation"],
    "_sources": ["load", "loads", "named", "soup"],
    "_view.render": ["render"],
    "classic": ["cellular_automaton", "game_of_life", "gosper_glider_gun", "morph"],
}


def __getattr__(name: str) -> object:
    if name == "classic":
        return import_module("lifelab.classic")
    for home, names in _HOMES.items():
        if name in names:
            with _loading:
                value = globals()[name] = getattr(import_module(f"lifelab.{home}"), name)
            return value
    raise AttributeError(f"module 'lifelab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__", "classic"]
