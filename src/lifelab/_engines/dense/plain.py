"""Step a board with no kernel, for a rule that could not be compiled.

A block's neighbourhoods are gathered with NumPy. They then go through the diagram, a branch at a
time, or if there is none, to the rule's own function.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from lifelab._cells import Bitmap
from lifelab._cells.bitmap import Words
from lifelab._cells.states import States
from lifelab._engines.dense.extent import Extent, Places
from lifelab._host.counts import ceil_div
from lifelab._rules import Automaton
from lifelab._rules.chance import draws
from lifelab._rules.diagram import HERE, Draw, Numbers, Offset, Sum, Test
from lifelab._rules.python.changing import refusing

_READS_PER_BLOCK = 1 << 16  # For a function. A diagram takes far more in the same time.
_MOST_REMEMBERED = 1 << 22  # Bytes of neighbourhoods.


class PlainPlan:
    """How to run boards of one size in Python. A block is some rows, or part of one."""

    depth = workers = passes_per_call = 1
    scratch_words = 0

    def __init__(self, automaton: Automaton, extent: Extent) -> None:
        self._automaton, self._extent = automaton, extent
        calls = automaton.calls
        words = max(1, _READS_PER_BLOCK // (64 * (len(calls.offsets) + 8))) if calls else 1 << 10
        stride = ceil_div(extent.width, 64)
        self._words, self._rows = min(words, stride), max(1, words // stride)
        self._across = ceil_div(stride, self._words)
        self.blocks = self._across * ceil_div(extent.height * extent.layers, self._rows)
        self._remembered: dict[bytes, int] = {}

    def runner(self, places: Places | None) -> Callable[..., None]:
        """Return what runs the blocks of one board. It is called as a `KernelPlan`'s is."""

        def run(source: Words, result: Words, scratch: Words, *job: int) -> None:
            block, _, generation, _ = job
            down, across = divmod(block, self._across)
            rows = slice(down * self._rows, (down + 1) * self._rows)
            words = slice(across * self._words, (across + 1) * self._words)
            states = self._stepped(source, rows, words, generation, places)
            result[:, rows, words] = Bitmap.from_states(states, len(result)).words

        return run

    def _stepped(
        self, source: Words, rows: slice, words: slice, generation: int, places: Places | None
    ) -> States:
        extent = self._extent
        zs, ys = np.divmod(np.arange(*rows.indices(source.shape[1]))[:, None], extent.height)
        xs = np.arange(64 * words.start, min(64 * words.stop, extent.width))
        shape, octets = (len(ys), len(xs)), source.view(np.uint8)

        @cache
        def states_at(offset: Offset) -> Any:
            axes = zip((xs, ys, zs), offset, extent.sides, extent.wraps, strict=True)
            (x, x_in), (y, y_in), (z, z_in) = (
                ((at + step) % side, wraps | (at + step == (at + step) % side))
                for at, step, side, wraps in axes
            )
            bits = octets[:, z * extent.height + y, x >> 3] >> (x & 7).astype(np.uint8) & 1
            states = sum(plane << digit for digit, plane in enumerate(bits))
            return (states * (x_in & y_in & z_in)).astype(np.uint8).ravel()

        @cache
        def drawn(index: int) -> Any:
            assert places is not None
            when = generation + places.generation
            numbers = draws(places.key, places.columns[words], places.rows[rows], when, index)
            return numbers[:, : len(xs)].ravel()

        def value(test: Test, cases: Numbers) -> Any:
            if isinstance(test, Sum):
                return test.total(lambda offset: states_at(offset)[cases])
            if isinstance(test, Draw):
                return drawn(test.index)[cases]
            assert places is not None
            (x, y, z), row = test.axes, places.rows[rows, None]
            return ((row & y ^ row >> 32 & z).astype(int) + x * xs).ravel()[cases] & 1

        automaton = self._automaton
        if automaton.calls is None:
            diagram = automaton.diagrams[generation % automaton.period]
            return diagram.decide(len(ys) * len(xs), value).reshape(shape)
        cells = np.stack([states_at(offset) for offset in (HERE, *automaton.calls.offsets)], axis=1)
        with refusing(automaton.calls.name):
            return np.array(self._called(cells, drawn), np.uint8).reshape(shape)

    def _called(self, cells: States, drawn: Callable[[int], Any]) -> list[int]:
        """Return the function's result for each row of cells. It is asked again only if it drew."""
        calls, known, size = self._automaton.calls, self._remembered, cells.shape[1]
        assert calls is not None
        if len(known) * (size + 100) > _MOST_REMEMBERED:
            known.clear()
        data, results, asked = cells.tobytes(), list[int](), list[int]()

        def draw(index: int) -> int:
            asked.append(index)
            return int(drawn(index)[len(results)])

        for start in range(0, len(data), size):
            key = data[start : start + size]
            if (state := known.get(key)) is None:
                state = calls.next_state(key, draw)
                if not asked:
                    known[key] = state
                asked.clear()
            results.append(state)
        return results
