"""Find the futures of nodes, a batch at a time, on a stack that can be left and resumed.

The *result* of a node of side 4n is its middle, of side 2n, after n generations. Nine overlapping
nodes of half its side give, by their results, the inner 3n x 3n after n/2 generations. Four nodes
cut from that give the rest. Nodes of four leaves go to the rule's kernel instead.

A shorter step goes the same way. Its first half is whole or is no time at all, as one binary digit
of the step says, and the second half is what remains. So any number of generations takes one pass.
The result of a short step is kept in a row of its own, keyed by the node and the step's *tag*, so
no change of step ever makes a result wrong.

Invariant: every reference that the computation still needs is among the frames' jobs or their
results. A result is written only when it is complete.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.hashlife.table import (
    FREE,
    MOST_MERIT,
    NO_REFERENCE,
    PENDING,
    RESULT,
    UNKNOWN,
    Merits,
    Refs,
    Table,
    intern,
    uint,
)
from lifelab._host.jit import call, helper, kernel, prefetch

LEAF_LEVEL = 5  # A square of level k has side 2^k.
BASE_LEVEL = LEAF_LEVEL + 1  # That of frame 0.
BASE_STEPS = 1 << (BASE_LEVEL - 2)
NODES_PER_JOB = 9  # The most rows that one stage adds.

WHOLE, STILL = -1, 0  # The tags of a whole step and of no generations. Others are positive.
_TAG_BITS = 29
_ANSWERED, _ASKED, _CHOOSING, _FIRST_HALF, _SECOND_HALF = range(5)  # The stages of a frame.

_FRAME = np.dtype(
    [
        # What the short step is at this level.
        ("short_tag", np.int64),
        ("first_half_tag", np.int64),
        # The state of the work.
        ("tag", np.int64),  # of the step that these jobs take
        ("jobs", np.int64),  # how many there are
        ("done", np.int64),  # jobs before this one have results
        ("seen", np.int64),  # jobs before this one have results or are in the batch
        ("batch", np.int64),  # how many are in it
        ("stage", np.int64),
    ]
)


class Stack(NamedTuple):
    """One frame for each level, since a batch waits only for the level below."""

    frames: NDArray[Any]
    jobs: Refs  # (frames, 9 * width): rows whose results are wanted, and at last those results
    batches: Refs  # (frames, width): the distinct jobs that are being computed
    keys: Refs  # (9 * width, 4): scratch
    numbers: Refs  # (9 * width): scratch
    middles: NDArray[np.uint64]  # (width, words of a leaf): scratch


class BaseCase(NamedTuple):
    """The rule's kernel, and what the short step is at its level."""

    address: int
    steps: int
    phase: int


def new_stack(depth: int, width: int, leaf_words: int) -> Stack:
    """Return an idle stack of `depth` frames, for batches of up to `width` nodes."""
    return Stack(
        np.zeros(depth, _FRAME),
        np.empty((depth, 9 * width), np.int32),
        np.empty((depth, width), np.int32),
        np.empty((9 * width, 4), np.int32),
        np.empty(9 * width, np.int32),
        np.empty((width, leaf_words), np.uint64),
    )


def stack_bytes(depth: int, width: int, leaf_words: int) -> int:
    """Return the size of `new_stack`."""
    return depth * _FRAME.itemsize + width * (40 * depth + 180 + 8 * leaf_words)


def begin(stack: Stack, top: int, root: int, steps: int, tag: Callable[[int], int]) -> None:
    """Set an idle stack to advance `root`, which belongs to frame `top`, by a short step.

    `tag` gives a positive number for a number of generations, and never the same for two.
    """
    short, first_half = stack.frames["short_tag"], stack.frames["first_half_tag"]
    short[:], first_half[:] = STILL, STILL
    taken = steps % BASE_STEPS
    if taken:
        short[:] = tag(taken)
    while left := steps - taken:
        digit = left & -left
        taken += digit
        depth = (digit // BASE_STEPS).bit_length()
        short[depth:], first_half[depth] = tag(taken), WHOLE
    stack.jobs[top, 0] = root
    frame = stack.frames[top]
    frame["tag"], frame["jobs"], frame["stage"] = short[top], 1, _ASKED


def abandon(stack: Stack, nodes: Table) -> None:
    """Make the stack idle. The results that were completed stay."""
    sizes = stack.frames["batch"]
    for depth in sizes.nonzero()[0]:
        nodes.rows[stack.batches[depth, : sizes[depth]], RESULT] = UNKNOWN
    stack.frames.fill(0)


def needed(stack: Stack, nodes: Table) -> Refs:
    """Return the references that a collection must keep."""
    counts = stack.frames["jobs"].tolist()
    jobs = np.concatenate([row[:count] for row, count in zip(stack.jobs, counts, strict=True)])
    return np.concatenate([jobs, nodes.rows[jobs[jobs > 0], RESULT]])


def progress(stack: Stack, top: int) -> float:
    """Estimate the share of the step that is done, taking all jobs of a frame to be alike."""
    share, weight = 0.0, 1.0
    for depth in range(top, 0, -1):
        _, first_half, tag, jobs, done, seen, batch, stage = stack.frames[depth].item()
        if not batch or weight < 1e-9:
            break
        share += weight * done / jobs
        weight *= (seen - done) / jobs
        if tag == WHOLE:
            first = 0.5
        elif first_half == STILL:
            first = 0.0
        else:
            first = 1.0 if stack.frames["short_tag"][depth - 1] == STILL else 2 / 3
        share += weight * first * (stage == _SECOND_HALF)
        weight *= 1 - first if stage == _SECOND_HALF else first
    return share


@kernel
def solve(nodes: Table, leaves: Table, stack: Stack, base: BaseCase, top: int, effort: int) -> bool:
    """Compute about `effort` results, or stop when a table is short of room. Return True if done.

    The root's result is then `stack.jobs[top, 0]`.
    """
    frames, jobs, batches, keys, numbers, middles = stack
    rows, width = nodes.rows, batches.shape[1]
    depth = 0
    while depth <= top and frames[depth].stage == _ANSWERED:
        depth += 1
    while depth <= top:
        if effort <= 0 or nodes.counts[FREE] < NODES_PER_JOB * width or leaves.counts[FREE] < width:
            return False
        frame, batch, below = frames[depth], batches[depth], jobs[depth - 1]
        size = frame.batch

        if frame.stage == _ASKED:
            if frame.tag != WHOLE:
                _key_short_steps(jobs[depth], frame.jobs, frame.tag, keys)
                intern(nodes, keys, frame.jobs, jobs[depth])
            frame.seen, frame.stage = 0, _CHOOSING

        elif frame.stage == _CHOOSING and not size:
            if not _choose_batch(rows, frame, jobs[depth], batch):
                _answer(rows, nodes.merits, jobs[depth], frame.jobs, depth + 1)
                frame.stage = _ANSWERED
                depth += 1

        elif depth == 0:
            _key_squares(rows, batch, size, frame.tag, keys)
            steps = BASE_STEPS if frame.tag == WHOLE else 0 if frame.tag == STILL else base.steps
            call(base.address, leaves.rows, keys, size, middles, steps, base.phase)
            intern(leaves, middles, size, numbers)
            for job in range(size):
                rows[uint(batch[job]), RESULT] = -numbers[job]
            frame.batch = 0
            effort -= size * middles.shape[1] // 16 + 8

        elif frame.stage == _CHOOSING:
            _key_ninths(rows, batch, size, frame.tag, keys, below)
            intern(nodes, keys, size if frame.tag == STILL else 5 * size, numbers)
            if frame.tag == STILL:
                for job in range(size):
                    rows[uint(batch[job]), RESULT] = numbers[job]
                frame.batch = 0
            else:
                _place_ninths(numbers, size, below)
                frame.stage = _FIRST_HALF
                depth -= 1
                _ask(frames[depth], 9 * size, WHOLE if frame.tag == WHOLE else frame.first_half_tag)
            effort -= size + 8

        elif frame.stage == _FIRST_HALF:
            _key_quarters(below, size, keys)
            intern(nodes, keys, 4 * size, below)
            frame.stage = _SECOND_HALF
            depth -= 1
            _ask(frames[depth], 4 * size, WHOLE if frame.tag == WHOLE else frames[depth].short_tag)

        else:
            for job in range(size):
                for quadrant in range(4):
                    keys[job, quadrant] = below[4 * job + quadrant]
            intern(nodes, keys, size, numbers)
            for job in range(size):
                rows[uint(batch[job]), RESULT] = numbers[job]
            frame.batch, frame.stage, frames[depth - 1].jobs = 0, _CHOOSING, 0
    return True


@helper
def _ask(frame: Any, jobs: int, tag: int) -> None:
    frame.jobs, frame.tag, frame.stage = jobs, tag, _ASKED


@helper
def _answer(rows: Refs, merits: Merits, jobs: Refs, count: int, merit: int) -> None:
    """Replace each job by its result, and credit its row."""
    for job in range(count):
        row = uint(jobs[job])
        jobs[job], merits[row] = rows[row, RESULT], min(merits[row] + merit, MOST_MERIT)


@helper
def _key_short_steps(jobs: Refs, count: int, tag: int, keys: Refs) -> None:
    """Write the key of each node's row for a short step. Empty space keeps row 0."""
    low, high = NO_REFERENCE - tag % (1 << _TAG_BITS), NO_REFERENCE - (tag >> _TAG_BITS)
    for job in range(count):
        keys[job, 0], keys[job, 3] = jobs[job], 0
        keys[job, 1], keys[job, 2] = low if jobs[job] else 0, high if jobs[job] else 0


@helper
def _node(rows: Refs, job: int, tag: int) -> uint:
    """Return the node that a job is to advance."""
    return uint(job if tag == WHOLE else rows[uint(job), 0])


@helper
def _choose_batch(rows: Refs, frame: Any, jobs: Refs, batch: Refs) -> int:
    """Fill the batch with the next jobs that have no result, each once. Return how many."""
    seen, size, count = uint(frame.seen), uint(0), uint(frame.jobs)
    frame.done = seen
    # Whether a job has a result cannot be predicted, so this loop does not branch on it.
    while seen < count and size < uint(len(batch)):
        job = uint(jobs[seen])
        result = rows[job, RESULT]
        batch[size] = job
        size += uint(result == UNKNOWN)
        rows[job, RESULT] = result + (PENDING - UNKNOWN) * (result == UNKNOWN)
        seen += uint(1)
    frame.seen, frame.batch = seen, size
    return int(frame.batch)


@helper
def _key_squares(rows: Refs, batch: Refs, size: int, tag: int, keys: Refs) -> None:
    """Write the numbers of the four leaves of each job."""
    for job in range(size):
        node = _node(rows, batch[job], tag)
        for quadrant in range(4):
            keys[job, quadrant] = -rows[node, quadrant]


@helper
def _key_ninths(rows: Refs, batch: Refs, size: int, tag: int, keys: Refs, ninths: Refs) -> None:
    """Cut each job into 3 x 3 overlapping nodes. The corners are its children; the rest get keys.

    The keys come in five runs of `size`: the middles, then north, west, east and south.
    """
    for job in range(size):
        node = _node(rows, batch[job], tag)
        for quadrant in range(4):
            child = rows[node, quadrant]
            ninths[9 * job + 6 * (quadrant >> 1) + 2 * (quadrant & 1)] = child
            prefetch(rows, child)
            prefetch(rows, child + 1)  # The row may run into the next cache line.
    for job in range(size):
        nw, ne = rows[uint(ninths[9 * job])], rows[uint(ninths[9 * job + 2])]
        sw, se = rows[uint(ninths[9 * job + 6])], rows[uint(ninths[9 * job + 8])]
        _set_key(keys, job, nw[3], ne[2], sw[1], se[0])
        _set_key(keys, job + size, nw[1], ne[0], nw[3], ne[2])
        _set_key(keys, job + 2 * size, nw[2], nw[3], sw[0], sw[1])
        _set_key(keys, job + 3 * size, ne[2], ne[3], se[0], se[1])
        _set_key(keys, job + 4 * size, sw[1], se[0], sw[3], se[2])


@helper
def _place_ninths(numbers: Refs, size: int, ninths: Refs) -> None:
    """Put the nodes that `_key_ninths` named between the corners, in reading order."""
    for job in range(size):
        ninths[9 * job + 4] = numbers[job]
        for side in range(4):
            ninths[9 * job + 1 + 2 * side] = numbers[uint(job + (side + 1) * size)]


@helper
def _key_quarters(ninths: Refs, size: int, keys: Refs) -> None:
    """Write the keys of the four 2 x 2 blocks in each job's 3 x 3 results."""
    for job in range(size):
        for quadrant in range(4):
            nw = 9 * job + 3 * (quadrant >> 1) + (quadrant & 1)
            key = 4 * job + quadrant
            _set_key(keys, key, ninths[nw], ninths[nw + 1], ninths[nw + 3], ninths[nw + 4])


@helper
def _set_key(keys: Refs, key: int, nw: int, ne: int, sw: int, se: int) -> None:
    row = keys[uint(key)]
    row[0], row[1], row[2], row[3] = nw, ne, sw, se
