"""Evolve a Dask array chunk by chunk, with one exchange of halos for many generations.

In a *round* each chunk borrows from its neighbours a halo as deep as that many generations can
reach, and runs as a small board with the true boundary. Its pieces are joined in the order in which
they lie on the whole board, so the one false seam, or false edge, is beyond the halo. Its influence
spoils the halo, which is then dropped, and nothing else.

Dask may hold most of a board between rounds, so chunks wait packed, at one bit a cell and plane.
That is why the graph is written here, one task a chunk and round, and not by `map_overlap`.

Invariant: each round starts at an even generation, where a B0 rule has its first background. Where
a rule depends on position, the pieces of a row start at whole words of 64 cells.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import accumulate, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._arrays.job import Job
from lifelab._cells import checked_states, pack, unpack
from lifelab._cells.states import States
from lifelab._errors import InputError
from lifelab._host.counts import ceil_div
from lifelab._rules import automaton_of

Packed = NDArray[np.uint8]  # [plane, ..., x // 8]
Advance = Callable[[Job], States]

_SHALLOWEST, _DEEPEST = 64, 512  # Cells in a halo.
_SIDE_PER_HALO = 16  # Here, repeating the halo's work costs about as much as the exchange.
_LEAST_SIDE_PER_HALO = 4  # Narrower chunks are joined.
_FEW_ROUNDS = 32  # A longer run gets deeper halos, to keep the graph small.
_MOST_TASKS = 1_000_000


class _Piece(NamedTuple):
    """Along one axis, the cells of one chunk that a round reads."""

    chunk: int
    start: int
    stop: int
    place: int  # of the chunk, on the whole board


class _Reach(NamedTuple):
    """Along one axis, a chunk with its halo."""

    pieces: list[_Piece]
    own: slice  # where the chunk itself lies when the pieces are joined

    def places(self) -> NDArray[np.int64]:
        return np.concatenate([np.arange(start, stop) + at for _, start, stop, at in self.pieces])


def evolve_lazily(job: Job, advance: Advance) -> Any:
    """Return a Dask array, in the chunks of the job's, of its board or stack after its steps.

    A board on a twisted grid is gathered into one chunk. `advance` does a job on a NumPy array.
    """
    board, rule = job.boards, job.rule
    if any(map(math.isnan, board.shape)):
        raise InputError("the Dask array's size is unknown; call its compute_chunk_sizes() first")
    if board.dtype.kind not in "biufcO":
        raise InputError(f"cells must be numbers or Booleans, not {board.dtype.name}")
    like = np.empty((0,) * board.ndim, np.uint8)
    cells = board.map_blocks(_checked_chunk, rule.states, dtype=np.uint8, meta=like)
    if job.steps == 0 or board.size == 0:
        return cells

    axes = range(board.ndim - rule.dimensions, board.ndim)
    depth = _depth([board.chunks[axis] for axis in axes], job.steps, rule.radius, rule.dimensions)
    halo = depth * rule.radius
    units = {axis: 1 if axis < axes[-1] or automaton_of(rule).uniform else 64 for axis in axes}
    least = {
        axis: math.inf if rule.grid else _LEAST_SIDE_PER_HALO * halo + 2 * (units[axis] - 1)
        for axis in axes
    }
    cells = cells.rechunk(
        {axis: _joined(board.chunks[axis], least[axis], units[axis]) for axis in axes}
    )
    reaches = [_reaches(sizes, 0, 1, False) for sizes in cells.chunks[: axes[0]]]
    for axis, wraps in zip(axes, job.wraps[::-1], strict=True):
        reaches.append(_reaches(cells.chunks[axis], halo, units[axis], wraps))
    if all(cells.numblocks[axis] == 1 for axis in axes):
        depth = job.steps
    resources = job.resources._replace(most_threads=job.resources.most_threads or 1)
    job = job._replace(boards=None, resources=resources)
    return _in_rounds(cells, job, depth, reaches, advance).rechunk(board.chunks)


def _in_rounds(
    cells: Any, job: Job, depth: int, reaches: list[list[_Reach]], advance: Advance
) -> Any:
    """Return the Dask array that packs each chunk, runs the rounds, and unpacks the last."""
    from dask.array import Array
    from dask.base import tokenize
    from dask.highlevelgraph import HighLevelGraph

    steps, automaton = job.steps, automaton_of(job.rule)
    if cells.npartitions * ceil_div(steps, depth) > _MOST_TASKS:
        raise InputError(
            f"this needs more than {_MOST_TASKS:,} Dask tasks, one for each chunk and {depth} "
            "steps; use larger chunks, or store the result of fewer steps and evolve that"
        )
    name = f"evolve-{tokenize(cells, automaton.digest, str(job.rule), *job._replace(rule=None))}"  # type: ignore[arg-type]
    packed = f"packed-{name}"
    # The job is a task of its own, so that the rule is sent once.
    tasks: dict[Any, tuple[Any, ...]] = {f"job-{name}": (partial(Job, *job),)}
    for place in np.ndindex(cells.numblocks):
        own = [along[index] for along, index in zip(reaches, place, strict=True)]
        around = list(product(*([piece.chunk for piece in reach.pieces] for reach in own)))
        tasks[packed, 0, *place] = pack, (cells.name, *place), automaton.planes
        for done in range(0, steps, depth):
            span = min(depth, steps - done)
            run = partial(_round, advance, own, done, span)
            inputs = [(packed, done, *at) for at in around]
            tasks[packed, done + span, *place] = run, f"job-{name}", inputs
        tasks[name, *place] = unpack, (packed, steps, *place), cells.chunks[-1][place[-1]]
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[cells])
    return Array(graph, name, cells.chunks, meta=cells)


def _round(
    advance: Advance, reaches: list[_Reach], done: int, steps: int, job: Job, chunks: list[Packed]
) -> Packed:
    """Return a chunk after a round, given it and its neighbours in reading order."""
    parts = np.empty([len(reach.pieces) for reach in reaches], object)
    for index, chunk in zip(np.ndindex(parts.shape), chunks, strict=True):
        parts[index] = _part(
            chunk, [reach.pieces[i] for reach, i in zip(reaches, index, strict=True)]
        )
    stacked = len(reaches) > job.rule.dimensions
    places = tuple(reach.places() for reach in reaches[stacked:][::-1])
    chance = job.resources.chance._replace(
        board=reaches[0].pieces[0].place if stacked else 0,
        generation=done,
        places=None if job.rule.grid else places,
    )
    resources = job.resources._replace(chance=chance)
    later = advance(job._replace(boards=np.block(parts.tolist()), steps=steps, resources=resources))
    return pack(later[*(reach.own for reach in reaches)], len(chunks[0]))


def _part(chunk: Packed, pieces: list[_Piece]) -> States:
    *others, columns = pieces
    first, skipped = divmod(columns.start, 8)
    octets = chunk[:, *(slice(piece.start, piece.stop) for piece in others), first:]
    return unpack(octets, columns.stop - 8 * first)[..., skipped:]


def _reaches(sizes: tuple[int, ...], halo: int, unit: int, wraps: bool) -> list[_Reach]:
    """Return what each chunk along an axis reads. Pieces start at multiples of `unit`."""
    count, places, reaches = len(sizes), [0, *accumulate(sizes)], []
    ring = wraps and count > 1
    for index, size in enumerate(sizes):
        left, right = (index - 1) % count, (index + 1) % count
        pieces = [own := _Piece(index, 0, size, places[index])]
        if halo and (ring or left < index):
            pieces.append(
                _Piece(left, (sizes[left] - halo) // unit * unit, sizes[left], places[left])
            )
        if halo and (ring or right > index):
            pieces.append(_Piece(right, 0, ceil_div(halo, unit) * unit, places[right]))
        pieces.sort()
        before = sum(piece.stop - piece.start for piece in pieces[: pieces.index(own)])
        reaches.append(_Reach(pieces, slice(before, before + size)))
    return reaches


def _depth(chunks: list[tuple[int, ...]], steps: int, radius: int, dimensions: int) -> int:
    """Return the generations in a round: even, unless one round does them all."""
    side = min((max(sizes) for sizes in chunks if len(sizes) > 1), default=0)
    halo = side // _SIDE_PER_HALO
    if dimensions < 3:  # A solid halo is too dear for this.
        halo = max(halo, _SHALLOWEST, steps * radius // _FEW_ROUNDS)
    wanted = max(1, min(halo, _DEEPEST) // radius)
    return min(wanted + wanted % 2, steps)


def _joined(sizes: tuple[int, ...], least: float, unit: int) -> tuple[int, ...]:
    """Join chunks along an axis until each has `least` cells, cutting at multiples of `unit`."""
    joined, rest = [], 0
    for size in sizes:
        rest += size
        if rest - rest % unit >= least:
            joined.append(rest - rest % unit)
            rest %= unit
    return (*joined[:-1], sum(joined[-1:]) + rest)


def _checked_chunk(chunk: Any, states: int, block_info: Any = None) -> States:
    """Return a chunk as states, or say where it is on the board and what is wrong with it."""
    try:
        return checked_states(chunk, states)
    except InputError as error:
        corner = [int(start) for start, _ in block_info[0]["array-location"]]
        raise InputError(f"in the chunk that starts at {corner}, {error}") from None
