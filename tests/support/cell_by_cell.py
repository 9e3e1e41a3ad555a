"""What defines a Python rule: its function, called cell by cell. Nothing here is lifelab's."""

import hashlib
import inspect
import itertools
from functools import cache

import numpy as np

WORD = 2**64


def times(a, b):
    """Multiply two bytes as AES does."""
    return b and (a * (b & 1)) ^ times(a << 1 ^ (0x11B if a & 128 else 0), b >> 1)


@cache
def substitute(byte):
    inverse = next((other for other in range(256) if times(byte, other) == 1), 0)
    bits = [sum(inverse >> (i + j) % 8 for j in (0, 4, 5, 6, 7)) % 2 for i in range(8)]
    return sum(bit << i for i, bit in enumerate(bits)) ^ 0x63


@cache
def mixed(byte):
    """What the top byte of a column gives to all four."""
    return sum(times(substitute(byte), by) << 8 * row for row, by in enumerate((2, 1, 1, 3)))


@cache
def ars(key, counter, rounds=5):
    """ARS, as its authors define it, on pairs of words."""
    state = (counter[0] ^ key[0]) + ((counter[1] ^ key[1]) << 64)
    for number in range(1, rounds + 1):
        key = (key[0] + 0x9E3779B97F4A7C15) % WORD, (key[1] + 0xBB67AE8584CAA73B) % WORD
        before, state = state.to_bytes(16, "little"), key[0] + (key[1] << 64)
        for place, byte in enumerate(before):
            row = place % 4
            part = (mixed if number < rounds else substitute)(byte) << 8 * row
            state ^= (part | part >> 32) % 2**32 << 32 * ((place // 4 - row) % 4)
    return state % WORD, state >> 64


@cache
def digit_words(key, first, row):
    return [word for block in range(16) for word in ars(key, ((first + block) % WORD, row))]


class Draws:
    """One cell's random numbers in one generation, as `_rules/chance.py` defines them."""

    def __init__(self, seed, board, generation, x, y=0, z=0):
        digest = hashlib.sha256(f"{seed:x}".encode()).digest()
        a, b = (int.from_bytes(digest[i : i + 8], "little") for i in (0, 8))
        self.key = ars((a, (b + board) % WORD), (generation % WORD, 0))
        self.x, self.row, self.used = x, (y + (z << 32)) % WORD, 0

    def next(self):
        words = digit_words(self.key, self.x // 64 * 16 + (self.used << 40), self.row)
        self.used += 1
        return int("".join(str(word >> self.x % 64 & 1) for word in words), 2)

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
