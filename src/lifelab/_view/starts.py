"""Boards to begin with: a model's own, or else one that suits its rule."""

import ast
import math
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import InputError, quoted, whole_number
from lifelab._host.memory import require_memory
from lifelab._pattern import Pattern
from lifelab._rules import Grid, Rule, automaton_of
from lifelab._rules.layout import Field
from lifelab._simulation import Simulation, Snapshot, seed_of, snapshot_of
from lifelab._simulation.archive import on_host
from lifelab._sources import soup
from lifelab._view.stills import Still, arrays_of, states_in, with_arrays
from lifelab._view.timeline import Opening

_MODELS = "lifelab._models"
_SIDES = {1: 400, 2: 256, 3: 48}  # Even, as checkerboards and blocks need.


class Listed(NamedTuple):
    """A model of the library, known from its text alone."""

    title: str
    summary: str
    code: str


@cache
def library() -> dict[str, Listed]:
    """Return the library's models, by names such as "gray-scott"."""
    found = {}
    for file in sorted(files(_MODELS).iterdir(), key=str):
        if file.name.endswith(".py") and not file.name.startswith("_"):
            code = file.read_text("utf-8")
            heading = (ast.get_docstring(ast.parse(code)) or "").partition("\n")[0]
            title, _, summary = heading.partition(": ")
            found[file.name.removesuffix(".py").replace("_", "-")] = Listed(title, summary, code)
    return found


def library_names(name: str) -> Mapping[str, Any]:
    """Return what the file of a model in the library defines."""
    if name not in library():
        raise InputError(f"there is no model {quoted(name)}; there are {', '.join(library())}")
    return vars(import_module(f"{_MODELS}.{name.replace('-', '_')}"))


def library_model(name: str, seed: int) -> Opening:
    opening = model_start(library_names(name), seed)
    return opening._replace(name=library()[name].title, code=library()[name].code)


def model_start(names: Mapping[str, Any], seed: int) -> Opening:
    """Return what a model's file begins with, by its `start(seed)`, `FIELD` and `EVERY`."""
    simulation = names["start"](seed=seed)
    if not isinstance(simulation, Simulation):
        raise InputError(f"start(seed) must return a Simulation, not {type(simulation).__name__}")
    opening, every = present_of(simulation), whole_number(names.get("EVERY", 1), "EVERY", least=1)
    seed = seed if automaton_of(simulation.rule).deterministic else seed_of(simulation)
    return opening._replace(seed=seed, field=names.get("FIELD", ""), every=every)


def present_of(simulation: Simulation) -> Opening:
    """Return a user's simulation as it stands."""
    return Opening(viewable(snapshot_of(simulation)), seed_of(simulation))


def viewable(still: Still) -> Still:
    """Return a still with any arrays in this machine's memory, if a viewer can show it."""
    if isinstance(still, Pattern):
        return still
    if isinstance(still.rule, list):
        raise InputError(f"the viewer shows one rule at a time, not a list of {len(still.rule)}")
    arrays = list(map(on_host, arrays_of(still)))
    if not arrays[0].size:
        raise InputError("this board has no cells to show")
    return with_arrays(still, arrays)


def holds_patterns(rule: Rule) -> bool:
    return rule.dimensions == 2 and bool(automaton_of(rule).layout.states)


def suited_to(rule: Rule, seed: int) -> Opening:
    """Return a board for a rule that brings none: one cell under a 1-D notation, else a soup."""
    side, automaton, grid = _SIDES[rule.dimensions], automaton_of(rule), rule.grid
    if holds_patterns(rule) and automaton.built_in:
        width, height = (grid.width, grid.height) if grid else (0, 0)
        rule = rule.with_grid(grid or Grid("T", 0, 0))
        return Opening(soup(width or side, height or side, seed=seed, rule=rule), seed, "Soup")
    if automaton.built_in and rule.dimensions == 1:
        row = (np.arange(side) == side // 2).astype(np.uint8)
        return Opening(Snapshot(row, rule), seed, "One cell")
    shape = (grid.height or side, grid.width or side) if grid else (side,) * rule.dimensions
    board = random_board(rule, shape, 1 - 1 / max(automaton.layout.states, 2), seed)
    if holds_patterns(rule):
        rule = rule.with_grid(grid or Grid("T", 0, 0))
        return Opening(Pattern.from_numpy(board, rule=rule), seed, "Soup")
    return Opening(Snapshot(board, rule), seed, "Soup")


def random_board(rule: Rule, shape: tuple[int, ...], density: float, seed: int | None) -> Any:
    """Return a board in which that share of each field's cells is not 0.

    Those hold any other state, or 1, or a float up to 1.
    """
    layout, generator = automaton_of(rule).layout, np.random.default_rng(seed)
    require_memory(math.prod(shape) * 8 * (len(layout.fields) + 2), "that soup", "make it smaller")

    def filled(field: Field) -> NDArray[Any]:
        values: NDArray[Any] = generator.random(shape) < density
        if field.kind is float:
            values = values * generator.random(shape)
        elif states_in(field) > 2:
            values = values * generator.integers(1, field.states, shape)
        return values.astype(field.dtype)

    return layout.joined(list(map(filled, layout.fields)))
