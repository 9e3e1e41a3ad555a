"""Asynchronous update and avalanches, beside the same models as Numba loops or in NumPy.

python benchmarks/turns.py [NAME ...]
"""

import sys
from functools import partial
from typing import NamedTuple

import numba
import numpy as np
from harness import best_seconds, print_machine, print_table

import lifelab

GENERATOR = np.random.default_rng(0)
CROSS = {"neighbourhood": "von-neumann"}
STEPS = ((-1, 0), (0, -1), (0, 1), (1, 0))


@lifelab.rule(states=4, update="asynchronous", **CROSS)
def rock_paper_scissors(state, neighbours, random, *, mobility=0.6):
    side, luck = random.randrange(4), random.random()
    other = neighbours[side]
    if luck < mobility:
        neighbours[side] = state
        return other
    if luck < (1 + mobility) / 2:
        if state and other == state % 3 + 1:
            neighbours[side] = 0
    elif not other:
        neighbours[side] = state
    return state


@numba.njit
def rock_paper_scissors_loop(board, steps):
    side = len(board)  # A power of two, so that one draw gives the cell and its neighbour.
    for _ in range(steps * board.size):
        pick, luck = int(np.random.random() * 4 * board.size), np.random.random()  # noqa: NPY002
        y, x, (dy, dx) = (pick >> 2) // side, pick >> 2 & side - 1, STEPS[pick & 3]
        there = (y + dy) & side - 1, (x + dx) & side - 1
        state, other = board[y, x], board[there]
        if luck < 0.6:
            board[y, x], board[there] = other, state
        elif luck < 0.8:
            if state and other == state % 3 + 1:
                board[there] = 0
        elif not other:
            board[there] = state
    return board


class Sea(NamedTuple):
    kind: np.uint8  # 0 is water, 1 a fish, 2 a shark.
    age: np.uint8
    hunger: np.uint8


@lifelab.rule(states=Sea, update="asynchronous", **CROSS)
def wa_tor(cell, neighbours, random):
    if not cell.kind or cell.hunger >= 4:
        return Sea(0, 0, 0)
    fish = [i for i, n in enumerate(neighbours) if n.kind == 1 and cell.kind == 2]
    free = fish or [i for i, n in enumerate(neighbours) if not n.kind]
    hunger = cell.hunger + 1 if cell.kind == 2 and not fish else 0
    age, breeds = min(cell.age + 1, 20), cell.age >= (3 if cell.kind == 1 else 10)
    if not free:
        return Sea(cell.kind, age, hunger)
    neighbours[random.choice(free)] = Sea(cell.kind, 0 if breeds else age, hunger)
    return Sea(cell.kind if breeds else 0, 0, 0)


@numba.njit
def wa_tor_loop(kinds, ages, hungers, steps):
    side, free = len(kinds), np.empty(4, np.int64)
    for _ in range(steps * kinds.size):
        pick = int(np.random.random() * kinds.size)  # noqa: NPY002
        y, x = pick // side, pick & side - 1
        kind, count, wanted = kinds[y, x], 0, 2
        if not kind or hungers[y, x] >= 4:
            kinds[y, x] = ages[y, x] = hungers[y, x] = 0
            continue
        while not count and wanted:
            wanted = min(wanted, kind) - 1
            for place, (dy, dx) in enumerate(STEPS):
                if kinds[(y + dy) & side - 1, (x + dx) & side - 1] == wanted:
                    free[count], count = place, count + 1
        hunger = hungers[y, x] + 1 if kind == 2 and not wanted else 0
        age, breeds = min(ages[y, x] + 1, 20), ages[y, x] >= (3 if kind == 1 else 10)
        if not count:
            ages[y, x], hungers[y, x] = age, hunger
            continue
        dy, dx = STEPS[free[int(np.random.random() * count)]]  # noqa: NPY002
        there = (y + dy) & side - 1, (x + dx) & side - 1
        kinds[there], ages[there], hungers[there] = kind, 0 if breeds else age, hunger
        kinds[y, x], ages[y, x], hungers[y, x] = kind if breeds else 0, 0, 0
    return kinds


def asynchronous(rule, board, loop, steps):
    """Race from a board that has settled down. The shares of the states must agree."""
    board = lifelab.evolve(board, steps, rule=rule, seed=0)
    arrays = list(board) if isinstance(board, tuple) else [board]
    ours = lifelab.evolve(board, steps, rule=rule, seed=1)
    theirs = loop(*map(np.copy, arrays), steps)
    empty = [np.mean(each == 0) for each in (ours[0] if isinstance(ours, tuple) else ours, theirs)]
    assert abs(empty[0] - empty[1]) < 10 / len(theirs), empty
    runs = (partial(lifelab.evolve, board, steps, rule=rule, threads=n) for n in (1, 2))
    one, two, peer = best_seconds(*runs, lambda: loop(*map(np.copy, arrays), steps), rounds=3)
    return (
        "Numba loop",
        one,
        peer,
        f"{theirs.size * steps / one / 1e9:.2f} billion a second; two threads {one / two:.2f}",
    )


def species(side, steps):
    board = GENERATOR.integers(4, size=(side, side), dtype=np.uint8)
    return asynchronous(rock_paper_scissors, board, rock_paper_scissors_loop, steps)


def ocean():
    kinds = GENERATOR.choice(3, (512, 512), p=[0.65, 0.3, 0.05])
    return asynchronous(wa_tor, Sea(kinds, 0, 0), wa_tor_loop, 100)


@lifelab.rule(states=int, **CROSS)
def topple(grains, neighbours):
    return grains % 4 + sum(n // 4 for n in neighbours)


@numba.njit
def heap_sweeps(grains):
    """Sweep a padded pile in place, which needs fewer sweeps than toppling all at once does."""
    toppled = True
    while toppled:
        toppled = False
        for y in range(1, len(grains) - 1):
            for x in range(1, len(grains) - 1):
                falling = grains[y, x] >> 2
                if falling:
                    grains[y, x], toppled = grains[y, x] & 3, True
                    for dy, dx in STEPS:
                        grains[y + dy, x + dx] += falling
    return grains[1:-1, 1:-1]


def heap():
    grains, found = np.zeros((401, 401), int), []
    grains[200, 200], rule = 2**18, topple.until_stable()
    lifelab.evolve(grains % 4, rule=rule, boundary="dead")
    heap_sweeps(grains % 4)
    ours, theirs = best_seconds(
        lambda: found.append(lifelab.evolve(grains, rule=rule, boundary="dead", threads=1)),
        lambda: found.append(heap_sweeps(np.pad(grains, 1))),
        rounds=2,
    )
    assert np.array_equal(*found[:2])
    return "Numba sweeps", ours, theirs, ""


class Pile(NamedTuple):
    grains: int
    topplings: int


def single_grains(count=1000):
    xs, ys = GENERATOR.integers(256, size=(2, count))

    @lifelab.rule(states=Pile)
    def drop(cell, neighbours, position, generation):
        return Pile(cell.grains + (position == (xs[generation], ys[generation])), 0)

    @lifelab.rule(states=Pile, **CROSS)
    def slide(cell, neighbours):
        grains = cell.grains % 4 + sum(n.grains // 4 for n in neighbours)
        return Pile(grains, cell.topplings + cell.grains // 4)

    def by_numpy(grains):
        sizes, inner = [0], grains[1:-1, 1:-1]
        for x, y in zip(xs, ys, strict=True):
            inner[y, x] += 1
            sizes.append(0)
            while topplings := int((falling := inner >> 2).sum()):
                sizes[-1] += topplings
                inner &= 3
                for dy, dx in STEPS:
                    grains[1 + dy : 257 + dy, 1 + dx : 257 + dx] += falling
        return sizes

    start = GENERATOR.integers(3, 7, size=(256, 256))
    critical = lifelab.evolve(start, rule=topple.until_stable(), boundary="dead")
    options, found = {"rule": drop.then(slide.until_stable()), "boundary": "dead", "threads": 1}, []
    lifelab.populations(Pile(critical, 0), 10, **options)
    ours, theirs = best_seconds(
        lambda: found.append(lifelab.populations(Pile(critical, 0), count, **options)),
        lambda: found.append(by_numpy(np.pad(critical, 1))),
        rounds=2,
    )
    assert found[0].topplings.tolist() == found[-1]
    return "NumPy sweeps", ours, theirs, f"{np.mean(found[-1]):,.0f} topplings a grain"


RACES = {
    "rock_paper_scissors_4096": lambda: species(4096, 3),
    "rock_paper_scissors_128": lambda: species(128, 2000),
    "wa_tor_512": ocean,
    "heap": heap,
    "single_grains": single_grains,
}


def row(name):
    peer, ours, theirs, note = RACES[name]()
    return name, f"{ours:.2f}", f"{peer}, {theirs:.2f}", f"{theirs / ours:.1f}", note


if __name__ == "__main__":
    print_machine()
    print_table(["Work", "lifelab, s", "Peer, s", "Ratio", ""], map(row, sys.argv[1:] or RACES))
