"""Random numbers that depend on nothing but the seed, the generation, the position and the draw.

So halos, threads, vector widths and chunks cannot change a result. The generator is ARS-5, which
Salmon, Moraes, Dror and Shaw (SC11) found to pass BigCrush, and which Intel's MKL also offers. It
is five rounds of AES under a simpler schedule of keys, and turns a key and a counter into a
*block*. Each of those is two words, the low one first:

    board's key = (a, b + the board's place in its stack), if the seed's SHA-256 starts with a, b
    sweep's key = ARS(board's key, (generation, stream))
    block       = ARS(sweep's key, (x // 4 + 2^40 draw, y + 2^32 z))

So every block that decides a cell has an unrelated key or else another counter, and counters go up
by one along a row. The stream is 2^24 times the phase's number, plus 2^32 times the passes that
until_stable has made of it in this generation. Positions count from the top left of any grid.

A block's four quarters are the draws of four cells, unless a cell is one of some states, which bit
planes may hold. Then the 16 blocks of 64 cells are 32 words, and bit i of word d is binary digit d
of the i-th cell's draw, the highest first. A kernel stops after the digits that it needs.

A Margolus block takes its first cell's draws.

A stack of 1-D or 2-D boards runs as one board with an axis more, so there a board's place is its y
or its z, and the key has 0. Only boards in 3-D, or on shifted or twisted grids, have it in the key.

Invariant: a seed gives the same run for ever.
"""

import hashlib
import os
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import whole_number
from lifelab._rules.diagram import DRAW_BITS

Seed: TypeAlias = "int | np.random.Generator | None"
Words: TypeAlias = NDArray[np.uint64]

BLOCKS = DRAW_BITS // 2  # In one draw of 64 cells.
DRAW_SHIFT = 40  # Of the draw's number, in a counter.
PHASE_SHIFT, REPEAT_SHIFT = 24, 32  # In a stream.

ROUNDS = 5
WEYL = 0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B  # What each round adds to the key.
# The bytes of a block that a round mixes into each of its columns, by row.
SHIFTED = [[(4 * column + 5 * row) % 16 for row in range(4)] for column in range(4)]


class Chance(NamedTuple):
    """Where one board's random numbers come from."""

    seed: int = 0
    board: int = 0
    # For a board that is pieced together from a larger one, where each x, y and z really is.
    places: tuple[NDArray[np.int64], ...] | None = None
    # And for each x, y and z, how many cells are known to lie between it and a false seam or edge.
    margins: tuple[NDArray[np.int64], ...] = ()

    def key(self) -> Words:
        """Return a, b and the board's place."""
        digest = hashlib.sha256(f"{self.seed:x}".encode()).digest()
        return np.append(np.frombuffer(digest, "<u8", 2), np.uint64(self.board))


def checked_seed(seed: Seed) -> int:
    """Return a user's seed as a number: itself, one from a generator, or a fresh one for None."""
    if seed is None:
        return int.from_bytes(os.urandom(16))
    if hasattr(seed, "bytes"):
        return int.from_bytes(seed.bytes(16))
    return whole_number(seed, "seed")


@cache
def round_tables() -> NDArray[np.uint32]:
    """Return what a byte gives its column in a round of AES, as [whether last, row, byte]."""

    def doubled(byte: Any) -> Any:  # In the field of 256 elements.
        return byte << 1 ^ (byte >> 7) * 0x11B

    powers = [1]  # of 3
    while len(powers) < 255:
        powers.append(powers[-1] ^ doubled(powers[-1]))
    inverses = np.zeros(256, np.uint32)
    inverses[powers] = 1, *powers[:0:-1]
    box = np.bitwise_xor.reduce([inverses * 0x101 >> 8 - by for by in range(5)]) & 255 ^ 0x63
    columns = np.array([doubled(box) * 0x01000001 ^ box * 0x01010100, box])
    return np.stack([columns << by | columns >> 32 - by for by in (0, 8, 16, 24)], axis=1)


def ars(key: Words, counters: Words) -> Words:
    """Return the block for each counter. The last axis has their two words."""
    keys = key + np.arange(ROUNDS + 1, dtype=np.uint64)[:, None] * np.array(WEYL, np.uint64)
    blocks: Words = np.ascontiguousarray(counters) ^ keys[0]
    for count, key in enumerate(keys[1:], 1):
        rows = zip(round_tables()[int(count == ROUNDS)], np.transpose(SHIFTED), strict=True)
        parts = [table.take(blocks.view(np.uint8).take(places, -1)) for table, places in rows]
        blocks = (parts[0] ^ parts[1] ^ parts[2] ^ parts[3]).view(np.uint64) ^ key
    return blocks


def sweep_key(key: Words, generation: int, stream: int = 0) -> Words:
    """Return a sweep's key, given the words of `Chance.key`."""
    low, high, board = key.tolist()
    of_board = np.array([low, (high + board) % 2**64], np.uint64)
    return ars(of_board, np.array([generation % 2**64, stream % 2**64], np.uint64))


def draws(key: Words, columns: Words, rows: Words, index: int, *, by_digit: bool) -> NDArray[Any]:
    """Return one draw of every cell, [row, x], given a sweep's key, some rows and their x // 64."""
    firsts = columns * np.uint64(BLOCKS) + np.uint64((index << DRAW_SHIFT) % 2**64)
    lows = firsts[:, None] + np.arange(BLOCKS, dtype=np.uint64)
    blocks = ars(key, np.stack(np.broadcast_arrays(lows, rows[:, None, None]), axis=-1))
    if not by_digit:
        return blocks.view(np.uint32).reshape(len(rows), -1)
    result: NDArray[Any] = np.zeros((len(rows), 64 * len(columns)), np.uint32)
    for block, word in np.ndindex(BLOCKS, 2):
        digits = np.ascontiguousarray(blocks[..., block, word]).view(np.uint8)
        result = result << 1 | np.unpackbits(digits, axis=1, bitorder="little")
    return result
