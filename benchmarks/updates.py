"""Checkerboards, blocks and until_stable on bit planes, beside the same models written by hand.

python benchmarks/updates.py [NAME ...]

Everything runs on one thread. Rates are in billions of cells a second, for whole steps.
"""

import math
import sys
from functools import partial

import numba
import numpy as np
from harness import best_seconds, print_machine, print_table, random_board
from scipy import ndimage

import lifelab

EMPTY, TREE, FIRE = range(3)
CROSS = {"neighbourhood": "von-neumann"}
GENERATOR = np.random.default_rng(0)
TEMPERATURE = 2.2


def metropolis(up, neighbours, random, *, temperature=TEMPERATURE):
    cost = 2 * (2 * up - 1) * (2 * sum(neighbours) - 4)
    return 1 - up if random.random() < math.exp(-cost / temperature) else up


def grow(state, neighbours, random, *, growth=0.01, lightning=1e-5):
    if state == EMPTY:
        return TREE if random.random() < growth else EMPTY
    return FIRE if random.random() < lightning else TREE


def spread(state, neighbours):
    return FIRE if state == TREE and FIRE in neighbours else state


def clear(state, neighbours):
    return EMPTY if state == FIRE else state


def forest(state, neighbours, random, *, growth=0.01, lightning=1e-5):
    if state == TREE:
        return FIRE if FIRE in neighbours or random.random() < lightning else TREE
    return TREE if state == EMPTY and random.random() < growth else EMPTY


def critter_blocks(block):
    if sum(block) == 2:
        return block
    flipped = tuple(1 - cell for cell in block)
    return flipped[::-1] if sum(block) == 3 else flipped


# By hand. The loop looks its chances up, and draws only where a flip costs energy.


@numba.njit
def metropolis_loop(board, random):
    chances, last = np.exp(-4 * np.arange(3) / TEMPERATURE), len(board) - 1
    for colour in range(2):
        for y in range(len(board)):
            above, row, below = board[y - 1], board[y], board[y + 1 & last]
            for x in range(y + colour & 1, len(row), 2):
                ups = np.int64(above[x]) + below[x] + row[x - 1] + row[x + 1 & last]
                excess = ups - 2 if row[x] else 2 - ups
                if excess <= 0 or random.random() < chances[excess]:
                    row[x] ^= 1
    return board


def burnt_by_labels(trees, growth, lightning):
    draws = GENERATOR.random(trees.shape, np.float32)
    struck, trees = trees & (draws < lightning), trees | (draws < growth)
    if trees.ndim == 1:
        labels = np.cumsum(~trees, dtype=np.int32)
        count = labels[-1]
    else:
        labels, count = ndimage.label(trees)
    spared = np.ones(count + 1, bool)
    spared[labels[struck]] = False
    return trees & spared.take(labels)


def raced(board, steps, rule, peer, **options):
    """Return the seconds of our step and of a call of a peer, given a board that has been run."""
    run = partial(lifelab.evolve, steps=steps, rule=rule, threads=1, engine="dense", **options)
    later = run(board)
    ours, theirs = best_seconds(partial(run, later), peer(later), rounds=7)
    return ours / steps, theirs, later


def row(name, board, ours, peer, theirs, target):
    rates = (f"{board.size / each / 1e9:.2f}" for each in (ours, theirs))
    return name, next(rates), f"{peer} ({next(rates)})", f"{theirs / ours:.2f}", target


def ising():
    rule = lifelab.rule(update="checkerboard", **CROSS)(metropolis)
    by_hand = np.ones((2048, 2048), np.uint8)

    def peer(later):
        by_hand[:] = later
        return lambda: metropolis_loop(by_hand, GENERATOR)

    ours, theirs, later = raced(by_hand, 300, rule, peer)
    assert abs(by_hand.mean() - later.mean()) < 0.005
    yield row("Checkerboard Ising, 2048²", later, ours, "Numba", theirs, 25)


def instant_fire(name, shape, peer, **chances):
    phase = lifelab.rule(states=3, dimensions=len(shape), **CROSS)
    rule = phase(grow).then(phase(spread).until_stable()).then(phase(clear))
    rule, board = rule.with_parameters(**chances), np.zeros(shape, np.uint8)
    boards = []

    def by_labels(later):
        boards.append(later == TREE)
        return lambda: boards.append(burnt_by_labels(boards[-1], **chances))

    ours, theirs, later = raced(board, 400, rule, by_labels, boundary="dead")
    assert abs(np.mean(boards) - later.mean()) < 0.05
    text = f"{name}, growth {chances['growth']}, lightning {chances['lightning']}"
    return row(text, board, ours, peer, theirs, 5)


def drossel_schwabl():
    name, peer = "Drossel and Schwabl's fire, 1024²", "NumPy with scipy.ndimage.label"
    for growth, lightning in (0.01, 1e-5), (0.05, 5e-5):
        yield instant_fire(name, (1024, 1024), peer, growth=growth, lightning=lightning)


def gaylord():
    for growth, lightning in (0.3, 0.2), (0.3, 0.002):
        name = "Gaylord's 1-D fire, 10^6"
        yield instant_fire(name, (10**6,), "NumPy", growth=growth, lightning=lightning)


def critters():
    board = random_board(4096, 4096)
    rule = lifelab.rule(neighbourhood="margolus")(critter_blocks)
    life = partial(lifelab.evolve, board, 1920, threads=1, engine="dense")
    ours, theirs, _ = raced(board, 1920, rule, lambda _: life)
    yield row("Critters, 4096²", board, ours, "Life", theirs / 1920, 0.33)


def sweep():
    rule, boards = lifelab.rule(states=3, **CROSS)(forest), np.zeros((40, 64, 64), np.uint8)

    def new_values(later):
        rules = [rule.with_parameters(growth=each) for each in GENERATOR.uniform(0.005, 0.015, 40)]
        lifelab.evolve(later, 5000, rule=rules, threads=1)

    one, forty, _ = raced(boards, 5000, rule, lambda later: partial(new_values, later))
    yield row(
        "Forty new values of a forest's growth, 64²", boards, forty / 5000, "One value", one, 0.5
    )


if __name__ == "__main__":
    print_machine()
    jobs = ising, drossel_schwabl, gaylord, critters, sweep
    wanted = [job for job in jobs if job.__name__ in sys.argv or not sys.argv[1:]]
    headings = ["Work", "Rate", "Peer (its rate)", "Times the peer", "Target"]
    print_table(headings, (each for job in wanted for each in job()))
