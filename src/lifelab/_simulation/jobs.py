"""Check an array against its rules and edges, before any long work starts, and make a Job of it."""

import math
import sys
from typing import Any

import numpy as np

from lifelab._engines.batch.job import Edges, Job, edges_of
from lifelab._engines.protocol import Resources
from lifelab._engines.registry import check_engine
from lifelab._errors import InputError, quoted
from lifelab._pattern import Pattern
from lifelab._rules import Grid, Rule, automaton_of, fitted, is_plain, rule_of
from lifelab._rules.lattices import check_edges
from lifelab._rules.layout import Layout
from lifelab._simulation.arguments import Boundary, each_rule
from lifelab._simulation.boards import Form, checked_field, fields_of, is_dask_array, on_gpu

_EDGES = "wrap", "dead", "reflect"
_AXES = {1: "x", 2: "y, x", 3: "z, y, x"}
_EACH_AXIS = {
    1: "",
    2: ", or a pair of them for (rows, columns)",
    3: ", or one for each of (z, y, x)",
}


def checked_job(
    board: Any,
    rules: Rule | list[Rule],
    boundary: Boundary,
    engine: str,
    resources: Resources,
    *,
    lazy: bool = False,
) -> tuple[Job, Form]:
    """Return the job at generation 0, and the form of its results.

    If `lazy`, and some field is a Dask array, then all are, and their values wait to be checked.
    """
    if isinstance(board, Pattern):  # As an array it would lose its rule and its surroundings.
        raise InputError("this takes an array; for a Pattern, use pattern.evolve(steps)")
    listed = each_rule(rules)
    layout, axes = _layout(listed), listed[0].dimensions
    arrays, shape = fields_of(board, layout, axes)
    stack, sides = _stack(shape, rules), shape[-axes:]
    listed = [_on_its_grid(rule, boundary, sides) if rule.grid else rule for rule in listed]
    edges = _edges("wrap" if boundary is None else boundary, axes)
    models = filter(None, (automaton_of(rule).model for rule in listed))
    for model in {id(model.parts): model for model in models}.values():  # Once for a whole sweep.
        model.warn_if_stale()
    for rule in listed:
        automaton = automaton_of(rule)
        if not rule.grid:
            check_edges(automaton, sides[::-1], edges)
        if automaton.model and not rule.grid:  # An engine may see only a chunk.
            automaton.model.program.require_even(sides[::-1], [edge == "wrap" for edge in edges])
    form, spread = Form(layout, stack), np.broadcast_to
    if not (on_host := {*map(type, arrays)} == {np.ndarray}) and any(map(on_gpu, arrays)):
        from lifelab._engines.cuda.borrowing import borrowed, is_tensor

        if engine not in ("auto", "cuda"):
            raise InputError(f"the {engine} engine cannot read an array on a GPU; use cuda")
        _check_engine(engine := "cuda", rules, layout, edges)
        form, arrays = form._replace(tensor=is_tensor(board)), [borrowed(board, layout.states)]
    else:
        _check_engine(engine, rules, layout, edges)
        if lazy and not on_host and any(map(is_dask_array, arrays)):
            dask = sys.modules["dask.array"]
            spread, arrays = dask.broadcast_to, [*map(dask.asarray, arrays)]
        else:
            fields = zip(arrays, layout.fields, strict=True)
            arrays = [checked_field(array, field, layout, resources) for array, field in fields]
    whole, count = (*stack, *sides), math.prod(stack)
    arrays = [each if tuple(each.shape) == whole else spread(each, whole) for each in arrays]
    if len(stack) == 2:
        listed = [rule for rule in listed for _ in range(stack[1])] or listed[:1]
    arrays = [each.reshape(count, *sides) for each in arrays]
    job = Job(arrays, layout, listed, edges, 0, engine, resources)
    if len(listed) > 1 and isinstance(job.arrays[0], np.ndarray):
        check_own_states(job)
    return job, form


def check_own_states(job: Job) -> None:
    """Refuse a board that has a state of another board's rule, but not of its own."""
    if len(job.rules) > 1 and job.layout.states > 2:
        limits = np.array([rule.states for rule in job.rules])
        highest = job.arrays[0].max(axis=tuple(range(1, job.arrays[0].ndim)))
        for board in np.flatnonzero(highest >= limits)[:1]:
            raise InputError(
                f"board {job.resources.chance.board + board} has state {highest[board]}, and the "
                f"last state of its rule, {job.rules[board]}, is {limits[board] - 1}"
            )


def _layout(rules: list[Rule]) -> Layout:
    """Return what the cells of all the rules hold."""
    if len(rules) == 1:
        return automaton_of(rules[0]).layout
    if all(states := {rule.states for rule in rules}):
        return Layout.counted(max(states))
    if len({automaton_of(rule).layout for rule in rules}) > 1:
        raise InputError("the rules of a sequence need the same states=, unless all are counts")
    return automaton_of(rules[0]).layout


def _stack(shape: tuple[int, ...], rules: Rule | list[Rule]) -> tuple[int, ...]:
    """Return the axes that a result has before those of a board."""
    axes, many = each_rule(rules)[0].dimensions, isinstance(rules, list)
    if not 0 <= len(shape) - axes <= 1 + many or 0 in shape[-axes:]:
        raise InputError(
            f"a board is an array [{_AXES[axes]}] with at least one cell, or a stack "
            f"[board, {_AXES[axes]}]; this has shape {shape}"
            + ("" if len(shape) > axes else f", and the rule has {axes} dimensions")
        )
    stack = shape[:-axes]
    if not isinstance(rules, list):
        return stack
    if stack and stack[0] != len(rules) and stack[:-1] != (1,):
        raise InputError(
            f"there are {len(rules):,} rules and {stack[0]:,} boards; give a board for each rule, "
            "one board for them all, or boards[None] to run every board under each"
        )
    return len(rules), *stack[1:]


def _on_its_grid(rule: Rule, boundary: Boundary, sides: tuple[int, ...]) -> Rule:
    """Return a rule that has a grid, if that agrees with the board and any boundary."""
    if not rule.states and rule.grid and not is_plain(rule.grid):
        raise InputError(f"the grid :{rule.grid} is only for states; for numbers, use boundary=")
    if len(sides) != 2:
        raise InputError(f"a grid has two dimensions; for {rule.with_grid(None)}, use boundary=")
    height, width = sides
    rule = fitted(rule, width, height)
    grid = rule.grid
    assert grid is not None
    if (grid.width, grid.height) != (width, height):
        raise InputError(
            f"the grid of {rule} does not match the board, which is {width} wide and {height} high"
        )
    if boundary is not None and (not is_plain(grid) or _edges(boundary, 2) != edges_of(grid)):
        raise InputError(f"the grid of {rule} conflicts with boundary={boundary!r}")
    return rule


def _edges(boundary: Boundary, axes: int) -> Edges:
    """Return the edges for x, y and z, given a boundary for all or one for each axis."""
    if isinstance(boundary, str) and boundary in _EDGES:
        return (boundary,) * axes
    listed = isinstance(boundary, tuple | list) and len(boundary) == axes
    if boundary and listed and all(isinstance(edge, str) and edge in _EDGES for edge in boundary):
        return tuple(reversed(boundary))
    raise InputError(
        f"boundary is 'wrap', 'dead' or 'reflect'{_EACH_AXIS[axes]}, not {quoted(boundary)}"
    )


def _check_engine(engine: str, rules: Rule | list[Rule], layout: Layout, edges: Edges) -> None:
    if engine == "cuda":
        cure = "use a NumPy array and auto"
        if isinstance(rules, list):
            raise InputError(f"the cuda engine runs one rule at a time; {cure}")
        if not layout.states:
            raise InputError(
                f"the cuda engine runs only cells that hold one of some states; {cure}"
            )
        if "reflect" in edges:
            raise InputError(f"the cuda engine has no reflecting edges; {cure}")
    if engine != "auto":
        rule = each_rule(rules)[0]
        grid = rule.grid if rule.grid and not is_plain(rule.grid) else Grid("T", 1, 1)
        check_engine(engine, rule_of(automaton_of(rule), grid))
