"""What the kernels of the tile engine and of the analysis share: structs, and the hash index."""

from typing import NamedTuple

import numpy as np

from lifelab._engines.tiles.hash_index import FREE, new_index, slot_finder
from lifelab._host.jit import helper, kernel
from lifelab._host.structs import struct


@struct
class Keys(NamedTuple):
    values: np.ndarray
    count: np.ndarray


@struct
class Numbering(NamedTuple):
    by_key: np.ndarray
    keys: Keys
    digest_mask: int


@helper
def has_key(record, key):
    keys, value = key
    return keys.values[record] == value


find_slot = slot_finder(has_key)


@kernel
def number(numbering, values):
    """Replace each value by the order in which it was first seen."""
    by_key, keys = numbering.by_key, numbering.keys
    for place in range(len(values)):
        slot = find_slot(by_key, values[place] & numbering.digest_mask, (keys, values[place]))
        if by_key[slot] == FREE:
            keys.count[0] += 1
            by_key[slot], keys.values[keys.count[0]] = keys.count[0], values[place]
        values[place] = by_key[slot]


def test_an_index_agrees_with_a_dict_however_many_digests_collide():
    for mask in (0, 1, 7, -1):
        values, seen = np.random.default_rng(0).integers(-32, 32, 1000), {}
        expected = [seen.setdefault(value, len(seen) + 1) for value in values.tolist()]
        keys = Keys(np.zeros(65, np.int64), np.zeros(1, np.int64))
        number(Numbering(new_index(64), keys, mask), values)
        assert values.tolist() == expected
        assert keys.values[1:].tolist() == list(seen)
