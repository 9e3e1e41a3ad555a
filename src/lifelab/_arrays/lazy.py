"""Evolve a Dask array chunk by chunk, with one exchange of halos for many generations.

In a *round* each chunk borrows from its neighbours a halo as deep as that many generations can
reach, and runs as a small board with the true boundary. Its pieces are joined in the order in which
they lie on the whole board, so the one false seam, or false edge, is beyond the halo. Its influence
spoils the halo, which is then dropped, and nothing else. A rule may fail on such cells, so the
engine is told each cell's margin, and calls the rule only where its result is still true.

Dask may hold most of a board between rounds, so states wait packed, at one bit a cell and plane.
That is why the graph is written here, one task a chunk and round, and not by `map_overlap`.

Invariant: where a rule depends on position, pieces start at even places, and those of a row at
whole words of 64 cells.
"""

import math
from functools import partial
from itertools import accumulate, product
from operator import getitem
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from lifelab._cells import pack, unpack
from lifelab._engines.batch import Job, final_arrays
from lifelab._engines.protocol import Resources
from lifelab._errors import InputError
from lifelab._host.counts import ceil_div
from lifelab._host.memory import memory_errors
from lifelab._rules import automaton_of, is_plain
from lifelab._rules.layout import Field, Layout
from lifelab._simulation.boards import checked_field
from lifelab._simulation.jobs import check_own_states

Chunk = list[NDArray[Any]]  # Each field as [board, ...], or states as [plane, board, ..., x // 8].

_SHALLOWEST, _DEEPEST = 64, 512  # Cells in a halo.
_SIDE_PER_HALO = 16  # Here, repeating the halo's work costs about as much as the exchange.
_LEAST_SIDE_PER_HALO = 4  # Narrower chunks are joined.
_FEW_ROUNDS = 32  # A longer run gets deeper halos, to keep the graph small.
_MOST_TASKS = 1_000_000


class _Borrowed(NamedTuple):
    """Along one axis, the cells of one chunk that a round reads."""

    chunk: int
    start: int
    stop: int
    place: int  # of the chunk, on the whole board
    margin: int  # of its first cell, as in `Chance.margins`
    slope: int = 0  # what the margin gains with each further cell


class _Reach(NamedTuple):
    """Along one axis, a chunk with its halo."""

    pieces: list[_Borrowed]
    own: slice  # where the chunk itself lies when the pieces are joined

    def places(self) -> NDArray[np.int64]:
        return np.concatenate([np.arange(p.start, p.stop) + p.place for p in self.pieces])

    def margins(self) -> NDArray[np.int64]:
        ramps = [p.margin + p.slope * np.arange(p.stop - p.start) for p in self.pieces]
        return np.concatenate(ramps)


def lazy_arrays(job: Job, steps: int, stacked: bool) -> list[Any]:
    """Return each field after some steps, as a Dask array in the chunks of the job's.

    A board is gathered into one chunk if its grid is twisted, or a step has no limit to its reach.
    """
    given = max(job.arrays, key=lambda array: array.npartitions).chunks
    fields = zip(job.arrays, job.layout.fields, strict=True)
    cells = [_checked(array, field, job, stacked).rechunk(given) for array, field in fields]
    if steps == 0 or job.boards == 0:
        return cells

    automata, axes = {automaton_of(rule) for rule in job.rules}, range(1, len(given))
    radius = max(each.radius for each in automata)
    twisted = any(rule.grid and not is_plain(rule.grid) for rule in job.rules)
    gathered = twisted or not all(each.bounded_reach for each in automata)
    depth = _depth(list(given[1:]), steps, radius, len(axes))
    units = [1] * len(given)
    if not all(each.uniform for each in automata):
        units[1:] = [2] * (len(axes) - 1) + [64]
    least = math.inf if gathered else _LEAST_SIDE_PER_HALO * depth * radius
    sizes = {axis: _joined(given[axis], least + 2 * units[axis] - 2, units[axis]) for axis in axes}
    cells = [array.rechunk(sizes) for array in cells]
    # A piece from round the back does no harm where some boards have other edges.
    kinds = {rule.grid: job._replace(rules=[rule]) for rule in job.rules}.values()
    reaches = [_reaches(cells[0].chunks[0], 0, 1, False)]
    for axis in axes:
        wraps = any(kind.edges[-axis] == "wrap" for kind in kinds)
        reaches.append(_reaches(cells[0].chunks[axis], depth * radius, units[axis], wraps))
    if all(cells[0].numblocks[axis] == 1 for axis in axes):
        depth = steps
    resources = job.resources._replace(most_threads=job.resources.most_threads or 1)
    job = job._replace(arrays=[], resources=resources)
    return [array.rechunk(given) for array in _in_rounds(cells, job, steps, depth, reaches)]


def _in_rounds(
    cells: list[Any], job: Job, steps: int, depth: int, reaches: list[list[_Reach]]
) -> list[Any]:
    """Return the Dask arrays that pack each chunk, run the rounds, and unpack the last."""
    first = cells[0]
    if first.npartitions * ceil_div(steps, depth) > _MOST_TASKS:
        raise InputError(
            f"this needs more than {_MOST_TASKS:,} Dask tasks, one for each chunk and {depth} "
            "steps; use larger chunks, or store the result of fewer steps and evolve that"
        )
    rules = [(automaton_of(rule).digest, str(rule)) for rule in job.rules]
    token = tokenize(cells, steps, repr(rules), job.boundary, job.engine, repr(job.resources))
    rounds, names = f"evolve-{token}", [f"field{index}-{token}" for index in range(len(cells))]
    # The job is a task of its own, so that the rules are sent once.
    tasks: dict[Any, tuple[Any, ...]] = {f"job-{token}": (partial(Job, *job),)}
    for place in np.ndindex(first.numblocks):
        own = [along[index] for along, index in zip(reaches, place, strict=True)]
        around = list(product(*([piece.chunk for piece in reach.pieces] for reach in own)))
        chunk = [(array.name, *place) for array in cells]
        tasks[rounds, 0, *place] = partial(_packed, job.layout.states), chunk
        for done in range(0, steps, depth):
            span = min(depth, steps - done)
            inputs = [(rounds, done, *at) for at in around]
            tasks[rounds, done + span, *place] = (
                partial(_round, own, done, span),
                f"job-{token}",
                inputs,
            )
    graph = HighLevelGraph.from_collections(rounds, tasks, dependencies=cells)
    results = []
    for index, (name, array) in enumerate(zip(names, cells, strict=True)):
        layer = {}
        for place in np.ndindex(first.numblocks):
            field = getitem, (rounds, steps, *place), index
            width = first.chunks[-1][place[-1]]
            layer[name, *place] = (unpack, field, width) if job.layout.states else field
        whole = HighLevelGraph(
            {**graph.layers, name: layer}, {**graph.dependencies, name: {rounds}}
        )
        results.append(da.Array(whole, name, first.chunks, meta=array))
    return results


@memory_errors()
def _round(reaches: list[_Reach], done: int, steps: int, job: Job, chunks: list[Chunk]) -> Chunk:
    """Return a chunk after a round, given it and its neighbours in reading order."""
    parts = np.empty((len(job.layout.fields), *(len(reach.pieces) for reach in reaches)), object)
    for index, chunk in zip(np.ndindex(parts.shape[1:]), chunks, strict=True):
        pieces = [reach.pieces[i] for reach, i in zip(reaches, index, strict=True)]
        for field, array in enumerate(chunk):
            parts[field, *index] = _part(array, pieces, job.layout)
    (_, _, boards, first, *_), axes = reaches[0].pieces[0], reaches[:0:-1]
    chance = job.resources.chance._replace(board=first)
    if any(len(reach.pieces) > 1 for reach in axes):
        places, margins = (tuple(map(each, axes)) for each in (_Reach.places, _Reach.margins))
        chance = chance._replace(places=places, margins=margins)
    job = job._replace(
        arrays=[np.block(field.tolist()) for field in parts],
        rules=job.rules[first : first + boards] if len(job.rules) > 1 else job.rules,
        generation=done,
        resources=job.resources._replace(chance=chance),
    )
    check_own_states(job)
    later = final_arrays(job, steps, lambda _: None)
    return _packed(job.layout.states, [each[*(reach.own for reach in reaches)] for each in later])


def _packed(states: int, arrays: list[NDArray[Any]]) -> Chunk:
    if states:
        return [pack(arrays[0], (states - 1).bit_length())]
    return [np.ascontiguousarray(array) for array in arrays]


def _part(array: NDArray[Any], pieces: list[_Borrowed], layout: Layout) -> NDArray[Any]:
    *others, columns = (slice(piece.start, piece.stop) for piece in pieces)
    if not layout.states:
        return array[*others, columns]
    first, skipped = divmod(columns.start, 8)
    return unpack(array[:, *others, first:], columns.stop - 8 * first)[..., skipped:]


def _reaches(sizes: tuple[int, ...], halo: int, unit: int, wraps: bool) -> list[_Reach]:
    """Return what each chunk along an axis reads. Pieces start at multiples of `unit`."""
    count, places, reaches = len(sizes), [0, *accumulate(sizes)], []
    ring = wraps and count > 1
    for index, size in enumerate(sizes):
        left, right = (index - 1) % count, (index + 1) % count
        pieces = [own := _Borrowed(index, 0, size, places[index], halo)]
        if halo and (ring or left < index):
            start = (sizes[left] - halo) // unit * unit
            margin = halo - (sizes[left] - start)
            pieces.append(_Borrowed(left, start, sizes[left], places[left], margin, 1))
        if halo and (ring or right > index):
            pieces.append(
                _Borrowed(right, 0, ceil_div(halo, unit) * unit, places[right], halo - 1, -1)
            )
        pieces.sort()
        before = sum(piece.stop - piece.start for piece in pieces[: pieces.index(own)])
        reaches.append(_Reach(pieces, slice(before, before + size)))
    return reaches


def _depth(chunks: list[tuple[int, ...]], steps: int, radius: int, dimensions: int) -> int:
    """Return the generations in a round."""
    side = min((max(sizes) for sizes in chunks if len(sizes) > 1), default=0)
    halo = side // _SIDE_PER_HALO
    if dimensions < 3:  # A solid halo is too dear for this.
        halo = max(halo, _SHALLOWEST, steps * radius // _FEW_ROUNDS)
    return min(max(1, min(halo, _DEEPEST) // radius), steps)


def _joined(sizes: tuple[int, ...], least: float, unit: int) -> tuple[int, ...]:
    """Join chunks along an axis until each has `least` cells, cutting at multiples of `unit`."""
    joined, rest = [], 0
    for size in sizes:
        rest += size
        if rest - rest % unit >= least:
            joined.append(rest - rest % unit)
            rest %= unit
    return (*joined[:-1], sum(joined[-1:]) + rest)


def _checked(array: Any, field: Field, job: Job, stacked: bool) -> Any:
    """Return a field whose chunks are checked as they are computed."""
    if array.dtype.kind not in "biufcO":
        raise InputError(f"cells must be numbers or Booleans, not {array.dtype.name}")
    like = np.empty((0,) * array.ndim, field.dtype)
    check = partial(_checked_chunk, field, job.layout, stacked)
    return array.map_blocks(check, dtype=field.dtype, meta=like)


def _checked_chunk(
    field: Field, layout: Layout, stacked: bool, chunk: Any, block_info: Any = None
) -> NDArray[Any]:
    """Return a chunk in its field's type, or say where it is and what is wrong with it."""
    try:
        given = chunk if stacked else chunk[0]
        return checked_field(given, field, layout, Resources(1, None)).reshape(chunk.shape)
    except InputError as error:
        corner = [int(start) for start, _ in block_info[0]["array-location"]][not stacked :]
        raise InputError(f"in the chunk that starts at {corner}, {error}") from None
