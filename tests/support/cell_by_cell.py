"""What defines a Python rule: its function, called cell by cell. Nothing here is lifelab's."""

import hashlib
import inspect
import itertools
from functools import cache

import numpy as np

ROTATIONS = [(14, 16), (52, 57), (23, 40), (5, 37), (25, 33), (46, 12), (58, 22), (32, 32)]
WORD = 2**64


@cache
def threefry(key, counter):
    """Threefry-4x64 with 13 rounds, as its authors define it."""
    keys = [*key, key[0] ^ key[1] ^ key[2] ^ key[3] ^ 0x1BD11BDAA9FC1A22]
    x = [(word + part) % WORD for word, part in zip(counter, key, strict=True)]
    for number in range(13):
        pairs = [(0, 3), (2, 1)] if number % 2 else [(0, 1), (2, 3)]
        for (i, j), by in zip(pairs, ROTATIONS[number % 8], strict=True):
            x[i] = (x[i] + x[j]) % WORD
            x[j] = (x[j] << by | x[j] >> 64 - by) % WORD ^ x[i]
        if number % 4 == 3:
            count = number // 4 + 1
            x = [(x[i] + keys[(count + i) % 5] + count * (i == 3)) % WORD for i in range(4)]
    return x


class Draws:
    """One cell's random numbers in one generation, as docs/models.md defines them."""

    def __init__(self, seed, board, generation, x, y=0, z=0):
        digest = hashlib.sha256(f"{seed:x}".encode()).digest()
        self.key = (*(int.from_bytes(digest[i : i + 8], "little") for i in (0, 8, 16)), board)
        self.counter = x // 64 % WORD, (y + (z << 32)) % WORD, generation % WORD
        self.bit, self.used = x % 64, 0

    def next(self):
        blocks = range(8 * self.used, 8 * self.used + 8)
        self.used += 1
        words = [word for block in blocks for word in threefry(self.key, (*self.counter, block))]
        return int("".join(str(word >> self.bit & 1) for word in words), 2)

    def random(self):
        return self.next() / 2**32

    def randrange(self, *bounds):
        return self.choice(range(*bounds))

    def choice(self, items):
        return items[self.next() * len(items) >> 32]


def offsets(neighbourhood="moore", radius=1, dimensions=2, **_):
    """The neighbours' places in an array's order of axes, as the function sees them."""
    if not isinstance(neighbourhood, str):
        return [tuple(offset)[::-1] for offset in neighbourhood]
    inside = {
        "moore": lambda at: True,
        "von-neumann": lambda at: sum(map(abs, at)) <= radius,
        "hexagonal": lambda at: abs(at[0] - at[1]) <= radius,
    }[neighbourhood]
    cube = itertools.product(range(-radius, radius + 1), repeat=dimensions)
    return [at for at in cube if any(at) and inside(at)]


def step(function, options, board, boundary="wrap", *, seed=0, generation=0, index=0, corner=0):
    """One generation. `index` is the board's place in a stack, and `corner` its first position."""
    places = offsets(**options)
    reach = max([1, *np.abs(places).ravel()])
    edges = [boundary] * board.ndim if isinstance(boundary, str) else boundary
    padded = board
    for axis, edge in enumerate(edges):
        widths = [(reach, reach) if each == axis else (0, 0) for each in range(board.ndim)]
        padded = np.pad(padded, widths, "wrap" if edge == "wrap" else "constant")
    views = [
        padded[tuple(slice(reach + d, reach + d + n) for d, n in zip(at, board.shape, strict=True))]
        for at in places
    ]
    rows = np.stack([board, *views], -1).reshape(board.size, -1).tolist()
    draws = "random" in inspect.signature(function).parameters
    result = []
    for at, (state, *neighbours) in zip(np.ndindex(board.shape), rows, strict=True):
        position = [each + corner for each in at[::-1]]
        key, position = (index, position) if board.ndim == 3 else (0, [*position, index])
        chance = [Draws(seed, key, generation, *position)] if draws else []
        result.append(function(state, tuple(neighbours), *chance))
    return np.array(result, np.uint8).reshape(board.shape)


def history(function, options, board, steps, boundary="wrap", **chance):
    """Generations 0 to `steps`."""
    boards = [board]
    for generation in range(steps):
        boards.append(
            step(function, options, boards[-1], boundary, generation=generation, **chance)
        )
    return np.array(boards, np.uint8)


def soup(shape, states=2, seed=0, **_):
    """Every state, with empty cells commoner than the rest."""
    generator = np.random.default_rng(seed)
    return (generator.integers(1, states, shape) * (generator.random(shape) < 0.45)).astype("u1")
