"""Evolve a Dask array chunk by chunk, with one exchange of halos for many generations.

In a *round* of n generations each chunk borrows a halo n cells deep from its neighbours, and runs
alone between dead edges. Their false influence creeps in one cell a generation, so it spoils the
halo, which is then dropped, and nothing else. An axis that is not cut keeps its true boundary.

Invariant: each round starts at an even generation, where a B0 rule has its first background.
"""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import checked_states
from lifelab._errors import InputError
from lifelab._rules import Rule

_SHALLOWEST, _DEEPEST = 32, 512  # Generations a round; both are even.
_SIDE_PER_DEPTH = 32  # With chunks this many halos wide, an eighth of the work is done twice.
_LEAST_SIDE_PER_DEPTH = 4  # Narrower chunks are joined.
_FEW_ROUNDS = 32  # A longer run gets deeper halos, to keep Dask's graph small.
_MOST_ROUNDS = 2048


def is_dask_array(value: object) -> bool:
    """Return whether `value` is a Dask array, without importing Dask."""
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def evolve_lazily(
    board: Any, steps: int, rule: Rule, wraps: tuple[bool, bool], evolve: Callable[..., Any]
) -> Any:
    """Return a Dask array, in the chunks of `board`, of the board or stack after `steps`.

    `wraps` is for (x, y), unless the rule has a grid: a twisted board is gathered into one chunk.
    `evolve(array, steps=, rule=, boundary=)` does the work on a NumPy array.
    """
    if any(map(math.isnan, board.shape)):
        raise InputError("the Dask array's size is unknown; call its compute_chunk_sizes() first")
    if board.dtype.kind not in "biufcO":
        raise InputError(f"cells must be numbers or Booleans, not {board.dtype.name}")
    like = np.empty((0,) * board.ndim, np.uint8)
    cells = board.map_blocks(_checked_chunk, rule.states, dtype=np.uint8, meta=like)
    if steps == 0 or board.size == 0:
        return cells

    depth = _depth(board.chunks[-2:], steps)
    least = math.inf if rule.grid else _LEAST_SIDE_PER_DEPTH * depth
    plane = board.ndim - 2, board.ndim - 1
    cells = cells.rechunk({axis: _joined(board.chunks[axis], least) for axis in plane})
    wrapped = dict(zip(plane, wraps[::-1], strict=True))
    cut = [axis for axis in plane if cells.numblocks[axis] > 1]
    edges = tuple("wrap" if wrapped[axis] and axis not in cut else "dead" for axis in plane)
    advance = partial(evolve, rule=rule, boundary=None if rule.grid else edges)
    if not cut:
        return cells.map_blocks(advance, steps=steps, meta=like).rechunk(board.chunks)

    if steps > _MOST_ROUNDS * depth:
        raise InputError(
            f"a Dask array of several chunks takes at most {_MOST_ROUNDS * _DEEPEST:,} steps "
            "in a call; persist or store the result, and evolve that"
        )
    beyond = {axis: "periodic" if wrapped[axis] else "none" for axis in cut}
    for done in range(0, steps, depth):
        span = min(depth, steps - done)
        halo = dict.fromkeys(cut, span)
        cells = cells.map_overlap(advance, halo, beyond, steps=span, dtype=np.uint8, meta=like)
    return cells.rechunk(board.chunks)


def _depth(chunks: tuple[tuple[int, ...], ...], steps: int) -> int:
    """Return the generations in a round: even, unless one round does them all."""
    side = min((max(sizes) for sizes in chunks if len(sizes) > 1), default=0)
    wanted = max(_SHALLOWEST, side // _SIDE_PER_DEPTH, steps // _FEW_ROUNDS)
    return min(wanted + wanted % 2, _DEEPEST, steps)


def _joined(sizes: tuple[int, ...], least: float) -> tuple[int, ...]:
    """Join neighbouring chunks until each has `least` cells along the axis, or one is left."""
    joined, rest = [], 0
    for size in sizes:
        rest += size
        if rest >= least:
            joined.append(rest)
            rest = 0
    return (*joined[:-1], sum(joined[-1:]) + rest)


def _checked_chunk(chunk: Any, states: int, block_info: Any = None) -> NDArray[np.uint8]:
    """Return a chunk as states, or say where it is on the board and what is wrong with it."""
    try:
        return checked_states(chunk, states)
    except InputError as error:
        corner = [int(start) for start, _ in block_info[0]["array-location"]]
        raise InputError(f"in the chunk that starts at {corner}, {error}") from None
