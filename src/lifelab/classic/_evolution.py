"""The states of a Wolfram rule at some times, on cells that wrap round or on an endless background.

The rule becomes a Rule, and runs on lifelab's engines. Its table is looked up in NumPy only where
no Rule can hold it, or where the whole run is over before a kernel could be compiled.

An endless background is a wrapped board with a margin that the cells cannot cross for some steps.
After those it is cut to size and given a new margin.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lifelab._arrays import evolve, spacetime
from lifelab._host.memory import require_memory
from lifelab._pattern import Pattern
from lifelab._rules import Rule, rule_from_table, rule_of
from lifelab._rules.lookup import Lookup, WideStates
from lifelab._rules.tables import complement
from lifelab._rules.wolfram import WolframList
from lifelab._simulation import Simulation

_LEAST_MARGINS = {1: 128, 2: 12, 3: 3}  # By the number of axes.
_SIDE_PER_MARGIN = 16

# In cells that NumPy weighs: what one of its calls costs, and what a kernel does. A kernel for
# 3 x 3 cells, such as Life's, tends to serve many runs.
_CALL, _COMPILING, _SHARED_KERNEL = 10_000, 3 * 10**8, 5 * 10**6


class Patch(NamedTuple):
    """Some states on an endless background: all the cells that differ from it, and maybe more."""

    cells: WideStates  # [time, ...]
    corner: tuple[int, ...]  # where the first cell is
    backgrounds: WideStates  # [time]


def require_result_fits(size: int) -> None:
    """Refuse a result of so many bytes, if it cannot fit."""
    advice = "run fewer steps, or return fewer: [[[t]]] is the last alone"
    require_memory(size, "the result", advice)


class Evolution:
    """Runs one rule."""

    def __init__(self, listed: WolframList) -> None:
        self._listed, self.lookup = listed, listed.lookup()
        self._compiled = False

    def wrapped(self, cells: WideStates, times: range) -> WideStates:
        """Return the states at `times` of cells that wrap round."""
        if not self._worth_compiling(cells.size, times[-1]):
            return _looked_up(self.lookup, cells, times)
        if times[0]:
            cells = evolve(cells, times[0], rule=self._rule)
            if len(times) == 1:
                return np.expand_dims(cells, 0)
        return np.asarray(spacetime(cells, times[-1] - times[0], every=times.step, rule=self._rule))

    def on_background(self, patch: Patch, times: range) -> Iterator[Patch]:
        """Yield the states at `times`, given that at time 0."""
        now, ranges, leaps = 0, self.lookup.ranges, self._listed.is_three_by_three
        while times:
            patch = _trimmed(patch)
            # After one step, a background of two colours is steady or alternates.
            if leaps and now:
                yield from self._on_the_plane(patch, (time - now for time in times))
                return
            ahead = 1 if leaps else times[-1] - now
            side = min(patch.cells.shape[1:])
            margin = max(_LEAST_MARGINS.get(len(ranges), 1), side // _SIDE_PER_MARGIN)
            steps = min(max(1, margin // max(1, *ranges)), ahead)
            margins = [steps * reach + 1 for reach in ranges]
            shape = np.add(patch.cells.shape[1:], np.multiply(margins, 2))
            require_result_fits(2 * int(shape.prod(dtype=object)) * patch.cells.itemsize)
            board = np.full(shape, patch.backgrounds[0])
            board[*map(slice, margins, shape - margins)] = patch.cells[0]
            corner = tuple(at - margin for at, margin in zip(patch.corner, margins, strict=True))
            self._compiled = self._worth_compiling(board.size, ahead)

            wanted = range(times[0] - now, steps + 1, times.step)
            times = times[len(wanted) :]
            states = self.wrapped(board, wanted or range(steps, steps + 1))
            patch = Patch(states, corner, states.reshape(len(states), -1)[:, 0].copy())
            if wanted:
                yield _trimmed(patch)
            patch = Patch(states[-1:], corner, patch.backgrounds[-1:])
            now += wanted[-1] if wanted else steps

    @cached_property
    def _rule(self) -> Rule:
        return rule_of(self._listed.automaton())

    def _worth_compiling(self, cells: int, steps: int) -> bool:
        """Tell whether the engines are to be used, given the work that is known to be left."""
        work = steps * (cells + _CALL) * (int(np.count_nonzero(self.lookup.weights)) + 6)
        compiling = _COMPILING + _CALL * len(self.lookup.entries)
        least = _SHARED_KERNEL if self._listed.is_three_by_three else compiling
        return self._compiled or (self._listed.is_rule and work > least)

    def _on_the_plane(self, patch: Patch, times: Iterator[int]) -> Iterator[Patch]:
        """Yield the states of a two-colour 3 x 3 rule, for which `auto` may leap ahead."""
        (cells,), (top, left), (swap,) = patch  # The engines' background starts as 0.
        table = self._listed.three_by_three().table()
        rule = rule_from_table(complement(table) if swap else table)
        simulation = Simulation(Pattern.from_numpy(cells ^ swap, rule=rule).translate(left, top))
        for time in times:
            simulation.advance(time - simulation.generation)
            pattern = simulation.pattern
            background = patch.backgrounds ^ np.uint8(rule.background(time))
            x, y, width, height = pattern.bounding_box or (0, 0, 0, 0)
            require_result_fits(2 * width * height)
            yield Patch(pattern.to_numpy()[None] ^ background, (y, x), background)


def _looked_up(lookup: Lookup, cells: WideStates, times: range) -> WideStates:
    """Return the states at `times` of cells that wrap round, with no engine."""
    weights = lookup.weights.astype(np.min_scalar_type(int(lookup.weights.sum()) * lookup.states))
    sides = zip(cells.shape, lookup.ranges, strict=True)
    round_edges = [np.arange(-reach, side + reach) % side for side, reach in sides]
    terms = [(weights[*at], tuple(map(slice, at, at + cells.shape))) for at in np.argwhere(weights)]
    states, now = np.empty((len(times), *cells.shape), cells.dtype), 0
    for state, time in zip(states, times, strict=True):
        for _ in range(time - now):
            totals = np.zeros(state.shape, weights.dtype)
            for axis, places in enumerate(round_edges):
                cells = cells.take(places, axis)
            for weight, window in terms:
                totals += cells[window] * weight
            cells = lookup.entries.take(totals.astype(np.intp), mode="clip")
        state[...], now = cells, time
    return states


def _trimmed(patch: Patch) -> Patch:
    """Return the smallest patch of the same states."""
    cells, corner, backgrounds = patch
    differs = (cells != backgrounds.reshape(-1, *[1] * len(corner))).any(axis=0)
    axes = set(range(len(corner)))
    used = [np.flatnonzero(differs.any(axis=tuple(axes - {axis}))) for axis in sorted(axes)]
    spans = [slice(int(at[0]), int(at[-1]) + 1) if len(at) else slice(0, 0) for at in used]
    corner = tuple(start + span.start for start, span in zip(corner, spans, strict=True))
    return Patch(cells[:, *spans].copy(), corner, backgrounds)
