"""A named tuple of arrays goes to a kernel's helpers by address."""

from typing import NamedTuple

import numpy as np

from lifelab._host.jit import helper, kernel
from lifelab._host.structs import struct


@struct
class Tally(NamedTuple):
    counts: np.ndarray
    total: np.ndarray


@struct
class Histogram(NamedTuple):
    tally: Tally
    mask: int


@helper
def count(tally, value):
    tally.counts[value] += 1
    tally.total[0] += value


@kernel
def count_all(histogram, values):
    for value in values:
        count(histogram.tally, value & histogram.mask)


def test_a_kernel_reads_numbers_and_changes_arrays_through_nested_structs():
    values = np.random.default_rng(0).integers(-32, 32, 1000)
    tally = Tally(np.zeros(8, np.int64), np.zeros(1, np.int64))
    count_all(Histogram(tally, 7), values)
    assert tally.counts.tolist() == np.bincount(values & 7).tolist()
    assert tally.total[0] == (values & 7).sum()
