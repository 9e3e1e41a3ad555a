"""The stage that takes a very wide sum of floats by Fourier transform, into a field of its own.

A small torus is transformed whole. Any other board goes in pieces, each with a halo that is thrown
away, so the memory that this takes does not grow with the board.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from lifelab._compiler.lanes.widths import Widths
from lifelab._compiler.lanes.windows import MOST_PRODUCTS, Columns
from lifelab._engines.lattice.passes import shared_out
from lifelab._engines.lattice.world import Array, Arrays, Moment, Work, World
from lifelab._host.counts import ceil_div
from lifelab._host.loading import preload
from lifelab._rules.graph.nodes import Node, Op, ordered
from lifelab._rules.graph.values import values
from lifelab._rules.program import Graph

_LONGEST = {1: 1 << 16, 2: 2048, 3: 160}  # Of a piece, along each axis.


def transformed_windows(graph: Graph) -> dict[Node, np.dtype[Any]]:
    """Return the windows that a transform should take, each with the type of its floats.

    Its rounding depends on the whole piece, so nothing may be decided by such a sum.
    """
    widths = Widths(graph.results[0], [graph.fault], rounds_freely=True)

    def suits(node: Node) -> bool:
        if node.kind is not float or not widths.is_loose(node):
            return False
        steady = all(each.op is not Op.PARAMETER for each in ordered(node.args))
        empty_is_zero = steady and not values(node.args, lambda read, *_: read.kind(0))[0]
        return empty_is_zero and Columns.of(node).products > MOST_PRODUCTS

    windows = (node for node in widths.nodes if node.op is Op.WINDOW)
    return {node: np.dtype(f"f{widths.of(node).bits // 8}") for node in windows if suits(node)}


class _Segment(NamedTuple):
    """A part of one axis."""

    own: slice  # on the board
    kept: slice  # the same, in the piece
    sources: Array | None  # for each cell of the piece, or None for the whole axis
    past: Array | None  # those past a dead edge


class Transform:
    """The stage. It reads the window's term from field `source`, and writes its sum to `result`."""

    written = ()  # The sum is no part of the board.

    def __init__(self, world: World, window: Node, source: int, result: int) -> None:
        preload("scipy.fft")
        from scipy import fft

        self._fft, self._world, self._source, self._result = fft, world, source, result
        offsets, weights = (each.items for each in window.data)
        axes = range(world.shape.dimensions)
        lengths, pieces = zip(
            *(self._cut(axis, int(np.abs(offsets[:, axis]).max())) for axis in reversed(axes)),
            strict=True,
        )
        self._lengths, self._pieces = lengths, list(product(*pieces))
        stencil = np.zeros(lengths)
        np.add.at(stencil, tuple((-offsets[:, axes[::-1]] % lengths).T), weights)
        precision = np.result_type(world.layout.fields[result].dtype, np.complex64)
        self._spectrum = fft.rfftn(stencil, norm="forward").astype(precision)

    def _cut(self, axis: int, reach: int) -> tuple[int, list[_Segment]]:
        shape = self._world.shape
        side, longest = shape.sides[axis], max(_LONGEST[shape.dimensions], 4 * reach)
        if (
            shape.edges[axis] == "wrap"
            and side <= longest
            and self._fft.next_fast_len(side) == side
        ):
            return side, [_Segment(slice(None), slice(None), None, None)]
        size = ceil_div(side, ceil_div(side, longest - 2 * reach))
        length, pieces = self._fft.next_fast_len(size + 2 * reach, real=True), []
        for start in range(0, side, size):
            stop = min(start + size, side)
            own, kept = slice(start, stop), slice(reach, reach + stop - start)
            sources = shape.on_board(axis, np.arange(length) + start - reach)
            past = np.flatnonzero((sources < 0) | (sources >= side))
            pieces.append(_Segment(own, kept, sources.clip(0, side - 1), past))
        return length, pieces

    def run(self, arrays: Arrays, moment: Moment) -> Work:
        source, result = arrays.now[self._source], arrays.now[self._result]
        count = len(self._pieces)
        items = range(self._world.shape.boards * count)
        workers = min(self._world.threads, len(items))

        def take(worker: int, item: int) -> bool:
            pieces, cells = self._pieces[item % count], source[item // count]
            for axis, piece in enumerate(pieces):
                if piece.sources is not None:
                    cells = cells.take(piece.sources, axis)
                    cells[(slice(None),) * axis + (piece.past,)] = 0
            own, kept, *_ = zip(*pieces, strict=True)
            result[item // count][own] = self._sums(cells)[kept]
            return True

        yield from shared_out(take, items, workers)

    def _sums(self, cells: Array) -> Any:
        """Go back an axis at a time and in place, since `irfftn` would copy the spectrum."""
        spectrum = self._fft.rfftn(cells)
        spectrum *= self._spectrum
        for axis in range(cells.ndim - 1):
            spectrum = self._fft.ifft(spectrum, axis=axis, norm="forward", overwrite_x=True)
        return self._fft.irfft(spectrum, self._lengths[-1], norm="forward")
