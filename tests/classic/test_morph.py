"""morph against a cell-by-cell reading of mmand's definition."""

import math
import statistics
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import life_step, random_states

from lifelab import LifelabError, morph
from lifelab.classic import _morph

TERMS = {
    "+": lambda v, k: v + k,
    "-": lambda v, k: v - k,
    "*": lambda v, k: v * k,
    "==": lambda v, k: float(v == k),
    "i": lambda v, k: v if k else math.nan,
    "1": lambda v, k: 1 if k else math.nan,
    "0": lambda v, k: 0 if k else math.nan,
}
MERGES = {
    "sum": lambda terms: sum(terms) if terms else math.nan,
    "mean": lambda terms: statistics.fmean(terms) if terms else math.nan,
    "median": lambda terms: statistics.median(terms) if terms else math.nan,
    "min": lambda terms: min(terms, default=math.inf),
    "max": lambda terms: max(terms, default=-math.inf),
    "all": all,
    "any": any,
}
SHAPES = [((7,), (3,)), ((2,), (9,)), ((5, 6), (3, 5)), ((6, 4), (3,)), ((3, 4, 5), (3, 1, 3))]


def reference_morph(x, kernel, operator, merge, renormalise):
    kernel = kernel.reshape(kernel.shape + (1,) * (x.ndim - kernel.ndim))
    result = np.empty(x.shape)
    for cell in np.ndindex(x.shape):
        visited = []
        for place, k in np.ndenumerate(kernel):
            at = [c + p - width // 2 for c, p, width in zip(cell, place, kernel.shape, strict=True)]
            if all(0 <= i < side for i, side in zip(at, x.shape, strict=True)) and k == k:
                visited.append((x[*at], k))
        terms = [TERMS[operator](v, k) for v, k in visited]
        result[cell] = MERGES[merge]([term for term in terms if not math.isnan(term)])
        if renormalise and merge == "sum":
            result[cell] *= (kernel.sum() or 1) / (sum(k for _, k in visited) or 1)
    return result


@pytest.mark.parametrize("merge", MERGES)
@pytest.mark.parametrize("operator", TERMS)
def test_every_operator_and_merge_in_any_tiling(operator, merge, monkeypatch):
    rng = np.random.default_rng(0)
    for trial, (shape, widths) in enumerate(SHAPES * 4):
        monkeypatch.setattr(_morph, "_TERMS_PER_TILE", (1, 40, 10_000)[trial % 3])
        x = rng.choice([-1, 0, 0, 1, 2.5, np.nan], shape)
        kernel = rng.choice([-1, 0, 1, 2, np.nan if trial % 4 == 0 else 0], widths)
        x.flags.writeable = kernel.flags.writeable = False
        renormalise = trial % 7 < 4
        actual = morph(x, kernel, operator, merge, renormalise=renormalise)
        assert_allclose(actual, reference_morph(x, kernel, operator, merge, renormalise))


@pytest.mark.parametrize("merge", MERGES)
def test_a_kernel_that_gives_no_terms(merge):
    assert_array_equal(morph([[1, 2]], np.zeros((3, 3)), "i", merge), [[MERGES[merge]([])] * 2])


def test_the_kernel_is_not_mirrored_and_a_zero_sum_is_still_divided():
    assert_array_equal(morph([1, 2, 3], [1, 0, 0], "i", "max"), [-np.inf, 1, 2])
    assert_array_equal(morph([1, 1, 1], [1, 0, -1], "*"), [1, 0, 1])


def test_any_layout_type_and_size_of_input():
    x, kernel = np.arange(60).reshape(6, 10)[::-1, ::2].T, np.arange(9).reshape(3, 3).T
    assert_allclose(morph(x, kernel, "*"), reference_morph(x, kernel, "*", "sum", True))
    assert_array_equal(morph([True, False], 1), [2.0, 1.0], strict=True)
    assert_array_equal(morph(np.ma.masked_equal([1, 9, 3], 9), [1, 1, 1], "i", "max"), [1, 3, 3])
    assert morph(2, 3) == 5
    assert morph(np.empty((0, 4)), [1, 1, 1], n_neighbours=1).shape == (0, 4)


@pytest.mark.parametrize(
    ("restriction", "changed"),
    [
        ({"value": 0}, [0, 4]),
        ({"value": [2, np.nan], "value_not": 2}, [1]),
        ({"value": [], "value_not": [0, 2]}, [2, 3]),
        ({"n_neighbours": 2, "n_neighbours_not": 2}, [2]),
        ({"n_neighbours_not": [2]}, [0, 1, 3, 4]),
        ({"value_not": 0, "n_neighbours": 1}, [1, 3]),
    ],
)
def test_a_cell_that_fails_a_restriction_keeps_its_value(restriction, changed):
    x = np.array([0, 2, -1, np.nan, 0])
    expected = x.copy()
    expected[changed] = 1
    assert_array_equal(morph(x, 1, "1", **restriction), expected)


@pytest.mark.parametrize("axes", [2, 3, 6])
def test_neighbours_touch_along_every_axis(axes):
    result = morph(np.ones((3,) * axes), 1, "0", n_neighbours=3**axes - 1)
    assert np.argwhere(result == 0).tolist() == [[1] * axes]


def test_three_calls_are_life_between_dead_edges():
    board = random_states((12, 15))
    lonely = morph(board, 1, "0", value=1, n_neighbours=[0, 1])
    crowded = morph(board, 1, "0", value=1, n_neighbours=[4, 5, 6, 7, 8])
    born = morph(board, 1, "1", value=0, n_neighbours=3)
    following = board + (lonely - board) + (crowded - board) + (born - board)
    assert_array_equal(following, life_step(board, boundary="dead"))


@pytest.mark.parametrize("merge", ["sum", "median"])
def test_memory_does_not_grow_with_the_kernel(merge):
    def peak(width):
        tracemalloc.start()
        morph(np.ones((150, 150)), np.ones((width, width)), "*", merge)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(27) < 1.5 * peak(11)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 2], [1, 1]), "odd"),
        (([1, 2], [[1]]), "axes"),
        ((["a"], 1), "real numbers"),
        (([[1], [1, 2]], 1), "equal length"),
        (([1], 1, "/"), "operator is one of"),
        (([1], 1, "+", "med"), "merge is one of"),
        (([1], 1, "+", "sum", "one"), "value must"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(LifelabError, match=cause):
        morph(*arguments)
