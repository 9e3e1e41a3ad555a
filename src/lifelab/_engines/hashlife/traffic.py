"""See whether HashLife's work is going on streams of ships that pass each other.

Nearly every row is made for one piece of work, so the newest rows are a fair sample of it. This is
only a hint, and uses the rule's own kernel, so that nothing of StreamLife is compiled before it is
worth a try.
"""

import numpy as np
from numpy.typing import NDArray

from lifelab._compiler.motion import PERIOD, WAYS
from lifelab._compiler.targets import Kernel
from lifelab._engines.hashlife.hash_table import NO_REFERENCE, RESULT, UNCLAIMED, Refs
from lifelab._engines.hashlife.store import Store
from lifelab._engines.hashlife.trees import in_order

_SAMPLES = 64
_NEWEST = 1 << 18  # Rows.
_MOST_NODES = 16  # Of one level under one sample. The rest are taken to be like these.


def share_in_passing(store: Store, advance: Kernel) -> float:
    """Return the share of the newest nodes that hold only ships, going both ways on one axis."""
    rows, newest = store.nodes.rows, min(store.nodes.claims[0, UNCLAIMED], len(store.nodes.rows))
    nodes = np.linspace(max(newest - _NEWEST, newest // 2), newest - 1, _SAMPLES).astype(np.int32)
    nodes = nodes[(store.nodes.priorities[nodes] > 0) & (rows[nodes, 2] > NO_REFERENCE)]
    if not store.ready or not nodes.any():
        return 0.0
    owners, squares = _squares_under(rows, nodes)
    before, after = _before_and_after(store.leaves.rows, squares, advance)

    def moving(dx: int, dy: int) -> NDArray[np.bool_]:
        moved = before[:, PERIOD - dy :][:, : 64 - 2 * PERIOD] >> PERIOD - dx
        return np.asarray(((moved ^ after) << 2 * PERIOD).max(axis=1) == 0)

    def has(kind: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.bincount(owners[kind], minlength=len(nodes)) > 0

    passing = np.zeros(len(nodes), np.bool_)
    for dx, dy in WAYS:
        out, back = moving(dx, dy), moving(-dx, -dy)
        passing |= has(out & ~back) & has(back & ~out) & ~has(~out & ~back)
    return float(passing.mean())


def _squares_under(rows: Refs, nodes: Refs) -> tuple[Refs, Refs]:
    """Return squares of four leaves from under some nodes, after the place of each one's node."""
    owners, found = np.arange(len(nodes)), []
    while len(nodes):
        children = rows[nodes, :RESULT]
        lowest = children.min(axis=1) < 0
        found.append((owners[lowest], -children[lowest]))
        pairs = (owners[:, np.newaxis] << 32 | children)[children > 0]
        owners, nodes = np.divmod(in_order(pairs), 1 << 32)
        few = np.arange(len(owners)) - owners.searchsorted(owners) < _MOST_NODES
        owners, nodes = owners[few], nodes[few]
    all_owners, squares = map(np.concatenate, zip(*found, strict=True))
    return all_owners, squares


def _before_and_after(
    leaves: Refs, squares: Refs, advance: Kernel
) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Return the 64 rows of each square, and the 56 x 56 cells that it settles a period later."""
    # The kernel gives only middles, so it is run on all nine squares that overlap this one.
    padded = np.pad(squares.reshape(-1, 2, 2), ((0, 0), (1, 1), (1, 1)))
    nine = np.lib.stride_tricks.sliding_window_view(padded, (2, 2), axis=(1, 2)).copy()
    middles = np.empty((len(squares), 3, 3, 32), np.uint32)
    advance(leaves.ctypes.data, nine.ctypes.data, nine.size // 4, middles.ctypes.data, PERIOD, 0)
    west, middle, east = middles.transpose(2, 0, 1, 3).reshape(3, -1, 96).astype(np.uint64)
    edge = 16 + PERIOD
    after = (west >> edge | middle << 32 - edge | east << 64 - edge)[:, edge:-edge]
    halves = leaves[squares].reshape(-1, 2, 2, 32).transpose(0, 1, 3, 2).copy()
    return halves.view(np.uint64).reshape(-1, 64), after.view(np.uint64)
