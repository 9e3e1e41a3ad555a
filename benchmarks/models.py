"""Rules in Python, beside the same models written by hand in NumPy and as a Numba loop.

python benchmarks/models.py [NAME ...]
"""

import math
import sys
import tracemalloc
from collections.abc import Callable
from functools import partial, reduce
from operator import or_
from typing import NamedTuple

import numba
import numpy as np
from field_models import RACES
from harness import best_seconds, print_machine, print_table, seconds

import lifelab

CROSS = {"neighbourhood": "von-neumann"}
SQUARE = 4096, 4096
GENERATOR = np.random.default_rng(0)


def forest(state, neighbours, random, *, growth=0.01, lightning=1e-5):
    if state == 2:
        return 0
    if state == 1:
        return 2 if 2 in neighbours or random.random() < lightning else 1
    return 1 if random.random() < growth else 0


def forest_moore(state, neighbours, random):
    return forest(state, neighbours, random)


def epidemic(state, neighbours, random):
    if state == 0:
        return random.random() > 0.8 ** neighbours.count(1)
    if state == 1:
        return 2 if random.random() < 0.2 else 1
    return 0 if random.random() < 0.05 else 2


def voter(state, neighbours, random):
    return random.choice(neighbours)


def heat_bath(state, neighbours, random):
    return random.random() < 1 / (1 + math.exp(-2 * (2 * sum(neighbours) - 4) / 2.5))


def life(state, neighbours):
    return sum(neighbours) == 3 or (state and sum(neighbours) == 2)


def asynchronous(state, neighbours, random):
    return life(state, neighbours) if random.random() < 0.7 else state


def wireworld(state, neighbours):
    if state == 3:
        return 1 if neighbours.count(1) in (1, 2) else 3
    return state + 1 if state else 0


def cyclic(state, neighbours):
    return (state + 1) % 14 if (state + 1) % 14 in neighbours else state


def majority(state, neighbours):
    return state + sum(neighbours) > 12


def life_3d(state, neighbours):
    return sum(neighbours) in ((4, 5) if state else (5,))


def rule_30(state, neighbours):
    return neighbours[0] ^ (state | neighbours[1])


# By hand in NumPy: bytes throughout, one float32 draw a cell, and sums one axis at a time.


def cross(board):
    return [np.roll(board, by, axis) for axis in (0, 1) for by in (1, -1)]


def box(board, radius=1):
    for axis in range(board.ndim):
        rolls = (np.roll(board, by, axis) for by in range(-radius, radius + 1) if by)
        board = sum(rolls, board)
    return board


def draws(board):
    return GENERATOR.random(board.shape, np.float32)


def forest_numpy(board, moore=False):
    draw, tree, fire = draws(board), board == 1, board == 2
    near_fire = box(fire) if moore else reduce(or_, cross(fire))  # NumPy adds truths as "or".
    burns = tree & (near_fire | (draw < 1e-5))
    return (tree | (board == 0) & (draw < 0.01)).view(np.uint8) + burns


def epidemic_numpy(board):
    chances = np.float32([1 - 0.8**count for count in range(5)] + [0.2] * 5 + [0.05] * 5)
    moves = draws(board) < chances.take(5 * board + sum(cross((board == 1).view(np.uint8))))
    return (later := board + moves) * (later < 3)


def voter_numpy(board):
    pick, (a, b, c, d) = GENERATOR.integers(4, size=board.shape, dtype=np.uint8), cross(board)
    return a * (pick == 0) + b * (pick == 1) + c * (pick == 2) + d * (pick == 3)


def heat_bath_numpy(board):
    chances = np.float32(1 / (1 + np.exp(-2 * (2 * np.arange(5) - 4) / 2.5)))
    return (draws(board) < chances.take(sum(cross(board)))).view(np.uint8)


def life_numpy(board):
    count = box(board)
    return ((count == 3) | (count == 4) & board.view(bool)).view(np.uint8)


def asynchronous_numpy(board):
    return board ^ (board ^ life_numpy(board)) & (draws(board) < 0.7)


def wireworld_numpy(board):
    heads = box((board == 1).view(np.uint8))
    fires = (board == 3) & ((heads == 1) | (heads == 2))
    return board + ((board == 1) | (board == 2)) - 2 * fires.view(np.uint8)


def cyclic_numpy(board):
    successor = (board + 1) * (board < 13)
    a, b, c, d = (near == successor for near in cross(board))
    return board + (successor - board) * (a | b | c | d)


def life_3d_numpy(board):
    count = box(board) - board
    return ((count == 5) | (count == 4) & board.view(bool)).view(np.uint8)


# As a Numba loop: each gives the cell at [y, x] of a board that has a wrapped margin.


@numba.njit(inline="always")
def count_cross(b, y, x, state):
    across = np.int64(b[y, x - 1] == state) + (b[y, x + 1] == state)
    return across + (b[y - 1, x] == state) + (b[y + 1, x] == state)


@numba.njit(inline="always")
def count_box(b, y, x, state, radius):
    total = 0
    for dy in range(-radius, radius + 1):
        for dx in range(-radius, radius + 1):
            total += b[y + dy, x + dx] == state
    return total


def forest_cell(b, y, x, random):
    if b[y, x] == 1:
        return 2 if count_cross(b, y, x, 2) or random.random() < 1e-5 else 1
    return 1 if b[y, x] == 0 and random.random() < 0.01 else 0


def forest_moore_cell(b, y, x, random):
    if b[y, x] == 1:
        return 2 if count_box(b, y, x, 2, 1) or random.random() < 1e-5 else 1
    return 1 if b[y, x] == 0 and random.random() < 0.01 else 0


def epidemic_cell(b, y, x, random):
    if b[y, x] == 0:
        return 1 if random.random() > 0.8 ** count_cross(b, y, x, 1) else 0
    if b[y, x] == 1:
        return 2 if random.random() < 0.2 else 1
    return 0 if random.random() < 0.05 else 2


def voter_cell(b, y, x, random):
    pick = int(4 * random.random())
    return b[y + (-1, 0, 0, 1)[pick], x + (0, -1, 1, 0)[pick]]


def heat_bath_cell(b, y, x, random):
    return random.random() < 1 / (1 + math.exp(-2 * (2 * count_cross(b, y, x, 1) - 4) / 2.5))


def life_cell(b, y, x, random):
    count = count_box(b, y, x, 1, 1)
    return (count == 3) | (count == 4) & (b[y, x] == 1)


def asynchronous_cell(b, y, x, random):
    count = count_box(b, y, x, 1, 1)
    return (count == 3) | (count == 4) & (b[y, x] == 1) if random.random() < 0.7 else b[y, x] == 1


def wireworld_cell(b, y, x, random):
    if b[y, x] == 3:
        return 1 if 1 <= count_box(b, y, x, 1, 1) <= 2 else 3
    return b[y, x] + 1 if b[y, x] else 0


def cyclic_cell(b, y, x, random):
    successor = (b[y, x] + 1) % 14
    return successor if count_cross(b, y, x, successor) else b[y, x]


def majority_cell(b, y, x, random):
    return count_box(b, y, x, 1, 2) > 12


def looped(cell: Callable) -> Callable:
    cell = numba.njit(cell, inline="always")

    @numba.njit
    def step(padded, random):
        result = np.empty((padded.shape[0] - 4, padded.shape[1] - 4), np.uint8)
        for y in range(result.shape[0]):
            for x in range(result.shape[1]):
                result[y, x] = cell(padded, y + 2, x + 2, random)
        return result

    return lambda board: step(np.pad(board, 2, "wrap"), GENERATOR)


@numba.njit
def life_3d_loop(padded):
    side = len(padded) - 2
    result = np.empty((side, side, side), np.uint8)
    for z, y, x in np.ndindex(side, side, side):
        count = 0
        for dz in range(3):
            count += count_box(padded[z + dz], y + 1, x + 1, 1, 1)
        own = padded[z + 1, y + 1, x + 1]
        result[z, y, x] = (count - own == 5) | (count == 5)
    return result


@numba.njit
def rule_30_loop(padded):
    result = np.empty(len(padded) - 2, np.uint8)
    for x in range(len(result)):
        result[x] = padded[x] ^ (padded[x + 1] | padded[x + 2])
    return result


class Model(NamedTuple):
    function: Callable
    options: dict
    numpy: Callable
    numba: Callable
    shape: tuple[int, ...] = SQUARE
    steps: int = 200


MODELS = [
    Model(forest, {"states": 3, **CROSS}, forest_numpy, looped(forest_cell)),
    Model(forest_moore, {"states": 3}, lambda b: forest_numpy(b, True), looped(forest_moore_cell)),
    Model(epidemic, {"states": 3, **CROSS}, epidemic_numpy, looped(epidemic_cell)),
    Model(voter, {"states": 3, **CROSS}, voter_numpy, looped(voter_cell)),
    Model(heat_bath, CROSS, heat_bath_numpy, looped(heat_bath_cell)),
    Model(asynchronous, {}, asynchronous_numpy, looped(asynchronous_cell)),
    Model(wireworld, {"states": 4}, wireworld_numpy, looped(wireworld_cell), steps=1000),
    Model(cyclic, {"states": 14, **CROSS}, cyclic_numpy, looped(cyclic_cell), steps=500),
    Model(
        majority,
        {"radius": 2},
        lambda b: (box(b, 2) > 12).view(np.uint8),
        looped(majority_cell),
        steps=500,
    ),
    Model(
        life_3d,
        {"dimensions": 3},
        life_3d_numpy,
        lambda b: life_3d_loop(np.pad(b, 1, "wrap")),
        (256,) * 3,
    ),
    Model(life, {}, life_numpy, looped(life_cell), steps=4000),
    Model(
        rule_30,
        {"dimensions": 1},
        lambda b: np.roll(b, 1) ^ (b | np.roll(b, -1)),
        lambda b: rule_30_loop(np.pad(b, 1, "wrap")),
        (10**6,),
        50_000,
    ),
]


def row(model: Model) -> list[str]:
    """Time one model. A deterministic one must agree with both peers, and any other nearly."""
    function, options, *peers, shape, steps = model
    board = GENERATOR.integers(options.get("states", 2), size=shape, dtype=np.uint8)
    small = board[*[slice(64)] * len(shape)]
    first = seconds(lambda: lifelab.evolve(small, 1, rule=lifelab.rule(**options)(function)))
    rule = lifelab.rule(**options)(function)

    tracemalloc.start()
    ours = lifelab.evolve(board, 1, rule=rule)
    extra = tracemalloc.get_traced_memory()[1] / board.size - 1  # The result is the caller's.
    tracemalloc.stop()
    for theirs in (peer(board) for peer in peers):
        if "random" in function.__code__.co_varnames:
            assert abs(ours.mean() - theirs.mean()) < 0.002, function.__name__
        else:
            assert np.array_equal(ours, theirs), function.__name__
    name, later = function.__name__, lifelab.evolve(board, 20, rule=rule)
    ways = [(rule, 1), (rule, 2), *[("B3/S23", 1)] * (function is life)]
    run = partial(lifelab.evolve, board, steps, engine="dense")
    times = best_seconds(
        *(partial(peer, later) for peer in peers),
        *(partial(run, rule=each, threads=threads) for each, threads in ways),
    )
    by_hand = [board.size / each for each in times[:2]]
    one, two, *notation = (board.size * steps / each for each in times[2:])
    name += "".join(f" ({one / each:.2f} of B3/S23)" for each in notation)
    ratios = (f"{one / each:.0f} ({each / 1e9:.2f})" for each in by_hand)
    return [name, f"{one / 1e9:.1f}", *ratios, f"{two / one:.2f}", f"{first:.2f}", f"{extra:.2f}"]


def field_row(name: str) -> list[str]:
    """Time one of `field_models`, whose peers must agree with it after two steps."""
    race = RACES[name]()
    fields = list(race.board) if isinstance(race.board, tuple) else [race.board]
    options = {"boundary": race.boundary, "rule": race.rule()}
    tracemalloc.start()
    ours = lifelab.evolve(race.board, 2, threads=1, **options)
    copies = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    results = list(ours) if isinstance(ours, tuple) else [ours]
    for peer, _ in race.peers.values():
        theirs, own = peer(2).astype(float), results[race.field]
        error = abs(own.mean() - theirs.mean()) if race.tolerance < 0 else abs(own - theirs).max()
        assert error <= abs(race.tolerance), (name, error)

    # Like the peers, a simulation has its arrays already.
    runs = [
        (lifelab.Simulation(race.board, threads=n, **options).advance, race.steps) for n in (1, 2)
    ]
    runs += race.peers.values()
    times = best_seconds(*(partial(*run) for run in runs))
    one, two, *rates = (
        fields[0].size * steps / each for (_, steps), each in zip(runs, times, strict=True)
    )
    theirs = dict(zip(race.peers, rates, strict=True))
    ratios = "; ".join(
        f"{one / each:.2f} {peer} ({each / 1e9:.3f})" for peer, each in theirs.items()
    )
    copies /= sum(each.nbytes for each in results)
    return [name, f"{one / 1e9:.2f}", ratios, f"{two / one:.2f}", f"{copies:.2f}"]


if __name__ == "__main__":
    print_machine()
    lifelab.evolve([[1]], rule=lambda state, neighbours: 0)  # Imports are not the first model's.
    wanted = [model for model in MODELS if model.function.__name__ in sys.argv or not sys.argv[1:]]
    headings = ["Model", "Rate", "Times NumPy (its rate)", "Times Numba (its rate)"]
    print_table([*headings, "Two threads", "First step, s", "Bytes a cell"], map(row, wanted))
    names = [name for name in RACES if name in sys.argv or not sys.argv[1:]]
    headings = ["Model", "Rate", "Times each peer (its rate)", "Two threads", "Copies of the board"]
    print_table(headings, map(field_row, names))
