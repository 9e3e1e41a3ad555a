"""Find numbered records by their keys: a hash table with linear probing, for one thread.

An *index* holds only the records' numbers, which start from 1. Its owner keeps the keys, and
enters a record by writing its number in the slot that was found for it.

Invariant: an index is at most half full, so every search ends at a match or at a FREE slot.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._host.jit import helper

HashIndex = NDArray[np.uint32]

FREE = 0


def new_index(records: int) -> HashIndex:
    """Return an empty index with room for so many records."""
    return np.zeros(2 << (records - 1).bit_length(), np.uint32)


def slot_finder(has_key: Callable[[int, Any], bool]) -> Callable[[HashIndex, int, Any], int]:
    """Return find_slot(index, digest, key), given the helper has_key(record, key)."""

    @helper
    def find_slot(index: HashIndex, digest: int, key: Any) -> int:
        slot = (digest * 0x5851F42D4C957F2D >> 32) & (len(index) - 1)
        while index[slot] != FREE and not has_key(index[slot], key):
            slot = (slot + 1) & (len(index) - 1)
        return slot

    return find_slot
