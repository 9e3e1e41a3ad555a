"""Soups as Catagolue makes them: the SHA-256 of a seed, as 16 x 16 cells, under a symmetry.

The 16 x 16 is the bottom right corner of a board, whose images under the symmetry are added to it.
A side of 31 puts the centre on a cell, and a side of 32 between two.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import InputError, quoted
from lifelab._pattern import Pattern
from lifelab._rules import RuleLike

Soups = NDArray[np.uint8]  # [soup, y, x]

RETIRED = "C2_2_v1"  # Makes the samples in old search files. No search starts or goes on under it.

_TURNED = "l_"  # Under C2_2, Catagolue transposes the hash of a seed that starts so.


def _upturn(boards: Soups) -> Soups:
    return boards[:, ::-1]


def _mirror(boards: Soups) -> Soups:
    return boards[:, :, ::-1]


def _transpose(boards: Soups) -> Soups:
    return boards.swapaxes(1, 2)


def _half_turn(boards: Soups) -> Soups:
    return _upturn(_mirror(boards))


def _quarter_turn(boards: Soups) -> Soups:
    return _mirror(_transpose(boards))


class _Symmetry(NamedTuple):
    width: int
    height: int
    moves: tuple[Callable[[Soups], Soups], ...]


SOUP_SYMMETRIES = {
    "C1": _Symmetry(16, 16, ()),
    "C2_1": _Symmetry(31, 31, (_half_turn,)),
    "C2_2": _Symmetry(31, 32, (_half_turn,)),
    RETIRED: _Symmetry(31, 32, (_half_turn,)),
    "C2_4": _Symmetry(32, 32, (_half_turn,)),
    "C4_1": _Symmetry(31, 31, (_half_turn, _quarter_turn)),
    "C4_4": _Symmetry(32, 32, (_half_turn, _quarter_turn)),
    "D2_+1": _Symmetry(16, 31, (_upturn,)),
    "D2_+2": _Symmetry(16, 32, (_upturn,)),
    "D2_x": _Symmetry(16, 16, (_transpose,)),
    "D4_+1": _Symmetry(31, 31, (_upturn, _mirror)),
    "D4_+2": _Symmetry(32, 31, (_upturn, _mirror)),
    "D4_+4": _Symmetry(32, 32, (_upturn, _mirror)),
    "D4_x1": _Symmetry(31, 31, (_transpose, _half_turn)),
    "D4_x4": _Symmetry(32, 32, (_transpose, _half_turn)),
    "D8_1": _Symmetry(31, 31, (_transpose, _upturn, _mirror)),
    "D8_4": _Symmetry(32, 32, (_transpose, _upturn, _mirror)),
}


def checked_symmetry(text: object) -> str:
    """Return a symmetry's name as Catagolue spells it."""
    for name in SOUP_SYMMETRIES:
        if isinstance(text, str) and text.strip().lower() == name.lower():
            return name
    names = ", ".join(name for name in SOUP_SYMMETRIES if name != RETIRED)
    raise InputError(f"the symmetry must be one of {names}, not {quoted(text)}")


def as_in_version_1(symmetry: str, root: str) -> str:
    """Return the symmetry that makes the soups of a version 1 search, which turned no seed."""
    return RETIRED if symmetry == "C2_2" and root.startswith(_TURNED) else symmetry


def soup_boards(seeds: Sequence[str], symmetry: str) -> Soups:
    """Return the soup of each seed."""
    width, height, moves = SOUP_SYMMETRIES[symmetry]
    digests = b"".join([hashlib.sha256(seed.encode()).digest() for seed in seeds])
    bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, 16, 16)
    if symmetry == "C2_2":
        turned = np.array([seed.startswith(_TURNED) for seed in seeds], np.bool_)
        bits[turned] = _transpose(bits[turned])
    boards = np.zeros((len(seeds), height, width), np.uint8)
    boards[:, -16:, -16:] = np.triu(bits) if _transpose in moves else bits
    if moves == (_transpose, _half_turn):  # The other diagonal gets the other half of the bits.
        _mirror(boards)[:, -16:, -16:] |= np.tril(bits)
    for move in moves:
        boards = boards | move(boards)
    return boards


def seeded_soup(seed: str, symmetry: str, rule: RuleLike) -> Pattern:
    """Return one soup of a search as a Pattern."""
    board = soup_boards([checked_soup_seed(seed)], checked_symmetry(symmetry))[0]
    return Pattern.from_numpy(board, rule=rule)


def checked_soup_seed(seed: object) -> str:
    """Return a seed, or the root of some, as text that is safe to print."""
    if isinstance(seed, int | np.integer) and not isinstance(seed, bool):
        seed = str(seed)
    if not isinstance(seed, str) or not seed.isprintable() or len(seed) > 1000:
        raise InputError("a seed is a line of at most 1,000 printable characters, such as 'k_abc'")
    return seed


def parse_seeded(text: str, rule: RuleLike) -> Pattern:
    """Return the soup that "SEED" or "SYMMETRY:SEED" names."""
    symmetry, colon, seed = text.partition(":")
    return seeded_soup(seed, symmetry, rule) if colon else seeded_soup(text, "C1", rule)
