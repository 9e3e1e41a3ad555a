"""game_of_life against an np.roll loop, and morph against scipy.ndimage."""

from functools import partial

import numpy as np
from harness import median_seconds, print_machine, print_table, random_board, roll_step
from scipy import ndimage

from lifelab import game_of_life, morph

STEPS = 200


def roll_loop(board):
    """Return the board after STEPS on a torus, with no stop test."""
    for _ in range(STEPS):
        board = roll_step(board)
    return board


def game_rows():
    board = random_board(1024, 1024)
    # The two differ in their edges, whose influence moves at most one cell a step.
    core = (slice(STEPS, -STEPS),) * 2
    assert np.array_equal(game_of_life(board, steps=STEPS)[core], roll_loop(board)[core])
    peer = median_seconds(partial(roll_loop, board), 3)
    for stop in True, False:
        ours = median_seconds(partial(game_of_life, board, steps=STEPS, stop_when_stable=stop), 21)
        yield stop, f"{ours * 1e3:.2f}", f"{peer * 1e3:.0f}", f"{peer / ours:.0f}x"


def morph_rows():
    rng = np.random.default_rng(0)
    x, weights, box = rng.random((2048, 2048)), rng.random((3, 3)), np.ones((3, 3))
    for merge, operator, kernel, peer_filter in [
        ("sum", "*", weights, partial(ndimage.correlate, weights=weights)),
        ("min", "i", box, partial(ndimage.minimum_filter, size=3)),
        ("max", "i", box, partial(ndimage.maximum_filter, size=3)),
        ("median", "i", box, partial(ndimage.median_filter, size=3)),
    ]:
        jobs = partial(morph, x, kernel, operator, merge), partial(peer_filter, x)
        assert np.allclose(*(job()[1:-1, 1:-1] for job in jobs))  # SciPy reflects at the edges.
        ours, peer = (median_seconds(job, 3) for job in jobs)
        name = peer_filter.func.__name__
        yield merge, name, f"{ours * 1e3:.0f}", f"{peer * 1e3:.0f}", f"{ours / peer:.2f}"


if __name__ == "__main__":
    print_machine()
    print(f"game_of_life on 1024 x 1024 for {STEPS} steps (target: 20x with the stop test)\n")
    print_table(["Stop test", "lifelab (ms)", "np.roll loop (ms)", "Speed-up"], game_rows())
    print("morph with a 3x3 kernel on 2048 x 2048 (target: a time ratio of at most 2)\n")
    print_table(["Merge", "SciPy filter", "lifelab (ms)", "SciPy (ms)", "Time ratio"], morph_rows())
