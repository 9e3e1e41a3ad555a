"""Pointers and atomics in kernels read and write what NumPy does."""

import numba
import numpy as np
import pytest

from lifelab._host import atomics
from lifelab._host.pointers import Pointer, Shared, copy, pointer, view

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


class Inner(Shared):
    records: Pointer
    count: int


class Outer(Shared):
    total: int
    inner: Inner


@numba.njit
def append_first(record):
    outer = pointer(record)
    records = outer.inner.records
    copy(records[outer.inner.count], records[0])
    outer.inner.count += 1
    outer.total += records[0].large


def test_python_and_a_kernel_see_the_same_shared_members():
    first, second = np.zeros(2, RECORD), np.zeros(3, RECORD)
    first[0]["large"], second[0]["large"], second[0]["grid"] = 5, 7, 9
    outer = Outer(inner=Inner(records=first, count=1))
    append_first(outer.record)
    outer.inner.records = second
    append_first(outer.record)
    assert (outer.total, outer.inner.count) == (12, 3)
    assert (first["large"].tolist(), second["large"].tolist()) == ([5, 5], [7, 0, 7])
    assert second[2] == second[0]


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
