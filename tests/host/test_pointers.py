"""Pointers and atomics in kernels read and write what NumPy does."""

import numba
import numpy as np
import pytest

from lifelab._host import atomics
from lifelab._host.pointers import pointer, view

RECORD = np.dtype([("small", np.int8), ("grid", np.int32, (3, 2)), ("large", np.uint32)])


@numba.njit
def shuffle_fields(array):
    records = pointer(array)
    record = records[2]
    record.grid[2][1] = record.small + (records + 1).grid[1][0]
    record.small = 300
    return record.large + 1, view(records[0].grid, np.uint8)[4]


def test_fields_and_rows_are_where_numpy_has_them():
    records = np.random.default_rng(1).integers(256, size=3 * RECORD.itemsize, dtype=np.uint8)
    records = records.view(RECORD)
    records[2]["small"], records[2]["large"], records[1]["grid"][1, 0] = -5, 2**32 - 1, 12
    expected = records.copy()
    expected[2]["grid"][2, 1], expected[2]["small"] = 7, 300 - 256
    assert shuffle_fields(records) == (2**32, records[0]["grid"][0, 1] & 255)
    assert records.tobytes() == expected.tobytes()


@numba.njit
def every_atomic(array):
    item = pointer(array) + 1
    atomics.store(item, -3)
    added, swapped = atomics.add(item, 1), atomics.swap(item, 7)
    missed, hit = atomics.compare_and_swap(item, 8, 1), atomics.compare_and_swap(item, 7, 9)
    return added, swapped, missed, hit, atomics.load(item)


@pytest.mark.parametrize(("dtype", "wrap"), [(np.int32, 0), (np.uint8, 256)])
def test_each_atomic_returns_what_was_there(dtype, wrap):
    array = np.zeros(3, dtype)
    assert every_atomic(array) == (wrap - 3, wrap - 2, 7, 7, 9)
    assert array.tolist() == [0, 9, 0]
