"""The Wolfram Language's CellularAutomaton: read its arguments, and lay out the steps asked for."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lifelab._cells import checked_states
from lifelab._errors import InputError, quoted, whole_number
from lifelab._host.memory import memory_errors
from lifelab._rules.lookup import Lookup, WideStates
from lifelab._rules.wolfram import WolframList, parse_list
from lifelab.classic._evolution import Evolution, Patch, require_result_fits

_BYTES_PER_STATE = 400  # Beside its cells, at most.


@memory_errors()
def cellular_automaton(rule: int | str | Sequence[Any], init: Any, t: Any) -> WideStates:
    """Return what the Wolfram Language's CellularAutomaton[rule, init, t] does, as an array.

    `rule` is an elementary rule's number, or [n, k, r] with k colours and range r, or [r1, r2] in
    2-D. In place of k, [k, 1] makes it totalistic and [k, weights] weighted.

    `init` is a list or matrix, which wraps round, or [cells, b]: cells on an endless background
    of b. Then the states are cut to the one box that holds all that differs from the background.

    `t` or [t] gives steps 0 to t; [[t]] only step t; [[[t]]] that step without the first axis;
    and [[t1, t2]] or [[t1, t2, dt]] a range that includes t2.

    Each argument may also be text with Wolfram's braces, such as "{{1}, 0}".
    """
    rule, init, t = (_from_text(argument) for argument in (rule, init, t))
    evolution = Evolution(WolframList.of(rule))
    times, stacked = _times(t)
    lookup, count = evolution.lookup, _count(times)
    match init:
        case [cells, background] if np.isscalar(background) and not np.isscalar(cells):
            colour, cells = _colours(background, lookup), _cells(cells, lookup)
            require_result_fits(count * _BYTES_PER_STATE)
            start = Patch(cells[None], (0,) * cells.ndim, colour[None])
            states = _in_one_box(evolution.on_background(start, times), count, cells.ndim)
        case _:
            cells = _cells(init, lookup)
            require_result_fits(count * cells.nbytes)
            states = evolution.wrapped(cells, times)
    return states if stacked else states[0]


def _in_one_box(patches: Iterator[Patch], count: int, axes: int) -> WideStates:
    """Return `count` states, each on its background, in the smallest box that holds them all."""
    kept = []
    low: Any = None
    shape = np.zeros(axes, object)  # Python integers, as a spaceship can go any distance.
    for patch in patches:
        kept.append(patch)
        if patch.cells.size:
            corner = np.array(patch.corner, object)
            low, high = (corner, corner) if low is None else (low, low + shape)
            low = np.minimum(low, corner)
            shape = np.maximum(high, corner + patch.cells.shape[1:]) - low
        require_result_fits(count * (2 * shape.prod() * patch.cells.itemsize + _BYTES_PER_STATE))
    states = rest = np.empty((count, *shape), kept[0].cells.dtype)
    for cells, start, backgrounds in kept:
        part, rest = rest[: len(cells)], rest[len(cells) :]
        part[...] = backgrounds.reshape(-1, *[1] * axes)
        if cells.size:
            place = np.array(start, object) - low
            part[:, *map(slice, place, place + cells.shape[1:])] = cells
    return states


def _times(t: object) -> tuple[range, bool]:
    """Return the steps that `t` names, and whether the result has an axis for them."""
    match t:
        case [[[last]]]:
            first, stride, stacked = last, 1, False
        case [[last]]:
            first, stride, stacked = last, 1, True
        case [[first, last]]:
            stride, stacked = 1, True
        case [[first, last, stride]]:
            stacked = True
        case [last] | last:
            first, stride, stacked = 0, 1, True
    if isinstance(last, list | tuple):
        raise InputError("t is written t, [t], [[t]], [[[t]]], [[t1, t2]] or [[t1, t2, dt]]")
    first = whole_number(first, "t")
    last = whole_number(last, "t", least=first)
    return range(first, last + 1, whole_number(stride, "dt", least=1)), stacked


def _count(times: range) -> int:
    """Return len(times), which may be too large for `len`."""
    return (times[-1] - times[0]) // times.step + 1


def _from_text(argument: Any) -> Any:
    if not isinstance(argument, str):
        return argument
    if (parsed := parse_list(argument)) is None:
        raise InputError(f"{quoted(argument)} is no number or list such as {{{{1}}, 0}}")
    return parsed


def _cells(values: Any, lookup: Lookup) -> WideStates:
    cells, axes = _colours(values, lookup), lookup.weights.ndim
    if cells.ndim != axes or cells.size == 0:
        raise InputError(f"the rule is {axes}-D, and init's cells have the shape {cells.shape}")
    return cells


def _colours(values: Any, lookup: Lookup) -> WideStates:
    """Return `values` in the type of the rule's cells, if each is one of its colours."""
    if lookup.states <= 256:
        return checked_states(values, lookup.states)
    given = np.array(values, dtype=object)
    if max((whole_number(value, "a cell") for value in given.flat), default=0) >= lookup.states:
        raise InputError(f"a cell is {given.max()}; the colours are 0 to {lookup.states - 1}")
    return given.astype(lookup.entries.dtype)
