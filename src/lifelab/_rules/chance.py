"""Random numbers that depend on nothing but the seed, the generation, the position and the draw.

So halos, threads, vector widths and chunks cannot change a result. The generator is
Threefry-4x64 with 13 rounds, one more than Salmon, Moraes, Dror and Shaw (SC11) found to pass
BigCrush. It turns a counter into four words, and each bit of a word belongs to one of 64 cells:

    key     = (three words of the seed's SHA-256, the board's place in its stack)
    counter = (x // 64, y + 2^32 z, generation, 8 * draw + block)

Word w of block b is binary digit 4b + w of those cells' draws, the highest first. A kernel stops
after the digits that it needs. Positions count from the top left of any grid.

That is for a cell that is one of some states, which bit planes may hold. For any other, the same
32 words, in the order [word, block, half], are the 64 cells' draws themselves.

The counter's last word also has 2^24 times the phase's number, and 2^32 times the passes that
until_stable has made of it in this generation. A block of cells takes its first cell's draws.

A stack of 1-D or 2-D boards runs as one board with an axis more, so there a board's place is its y
or its z, and the key has 0. Only boards in 3-D, or on shifted or twisted grids, have it in the key.

Invariant: a seed gives the same run for ever.
"""

import hashlib
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import whole_number
from lifelab._rules.diagram import DRAW_BITS

T = TypeVar("T", bound=Any)
Seed: TypeAlias = "int | np.random.Generator | None"
Words: TypeAlias = NDArray[np.uint64]

BLOCKS = DRAW_BITS // 4  # Of four words, in one draw.
_ROUNDS = 13
_ROTATIONS = ((14, 16), (52, 57), (23, 40), (5, 37), (25, 33), (46, 12), (58, 22), (32, 32))
_PARITY = 0x1BD11BDAA9FC1A22


class Chance(NamedTuple):
    """Where one board's random numbers come from."""

    seed: int = 0
    board: int = 0
    # For a board that is pieced together from a larger one, where each x, y and z really is.
    places: tuple[NDArray[np.int64], ...] | None = None
    # And for each x, y and z, how many cells are known to lie between it and a false seam or edge.
    margins: tuple[NDArray[np.int64], ...] = ()

    def key(self) -> Words:
        """Return the generator's key."""
        digest = hashlib.sha256(f"{self.seed:x}".encode()).digest()
        return np.append(np.frombuffer(digest, "<u8", 3), np.uint64(self.board))


def checked_seed(seed: Seed) -> int:
    """Return a user's seed as a number: itself, one from a generator, or a fresh one for None."""
    if seed is None:
        return int.from_bytes(os.urandom(16))
    if hasattr(seed, "bytes"):
        return int.from_bytes(seed.bytes(16))
    return whole_number(seed, "seed")


def threefry(key: Sequence[T], counter: Sequence[T], rotate: Callable[[T, int], T]) -> list[T]:
    """Return the four words for a counter. They may be arrays, or a kernel's values."""
    schedule = [*key, key[0] ^ key[1] ^ key[2] ^ key[3] ^ _PARITY]
    a, b, c, d = (word + part for word, part in zip(counter, key, strict=True))
    for round_ in range(_ROUNDS):
        first, second = _ROTATIONS[round_ % 8]
        a, c = a + b, c + d
        b, d = rotate(d, second) ^ c, rotate(b, first) ^ a  # They also change places.
        if round_ % 4 == 3:
            count = round_ // 4 + 1
            parts = [schedule[(count + index) % 5] for index in range(4)]
            a, b, c, d = a + parts[0], b + parts[1], c + parts[2], d + (parts[3] + count)
    return [a, d, c, b] if _ROUNDS % 2 else [a, b, c, d]


def draws(
    key: Words, columns: Words, rows: Words, generation: int, index: int, *, by_digit: bool = True
) -> NDArray[Any]:
    """Return one draw of every cell, [row, x], given the numbers of some rows and their words."""
    blocks = np.arange(BLOCKS, dtype=np.uint64) + np.uint64(BLOCKS * index)
    when = np.array([generation % 2**64], np.uint64)
    counter = np.broadcast_arrays(columns[:, None], rows[:, None, None], when, blocks)
    words = threefry(list(key[:, None]), counter, lambda x, by: x << by | x >> 64 - by)
    if not by_digit:
        return np.stack(words, axis=2).view(np.uint32).reshape(len(rows), -1)
    result = np.zeros((len(rows), 64 * len(columns)), np.uint32)
    for block, word in np.ndindex(BLOCKS, len(words)):
        digits = np.ascontiguousarray(words[word][..., block]).view(np.uint8)
        result = result << 1 | np.unpackbits(digits, axis=1, bitorder="little")
    return result
