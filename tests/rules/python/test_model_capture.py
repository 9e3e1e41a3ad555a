"""A Python rule keeps a private copy of what it reads, and may read nothing that changes."""

import itertools
import random as standard_random
import statistics
import time
import types
import warnings
import zlib

import numpy as np
import pytest
from agreement import agrees

import lifelab
from lifelab import LifelabError, Rule
from lifelab._rules.python.changing import is_library

pytestmark = pytest.mark.filterwarnings("error")

SETTINGS = {"birth": 3}


def changing_rules():
    generator, own, ticks, seen = (
        np.random.default_rng(),
        standard_random.Random(),
        itertools.count(),
        [],
    )
    draw, held, calls = standard_random.random, {"rng": own}, 0

    def counts(state, neighbours):
        nonlocal calls
        calls += 1
        return calls > 10**9

    def imports(state, neighbours):
        from random import random as fresh

        return fresh() < 1e-12

    def helper():
        return np.random.rand() < 1e-12  # noqa: NPY002

    class Noisy:
        source = own

        def __call__(self, state, neighbours):
            return self.source.random() < 1e-12

    class Heir(Noisy):
        pass

    def imports_a_helper(state, neighbours):
        from sample_models import standard_random as hidden

        return hidden.random() < 1e-12

    def swallows(state, neighbours):
        try:
            return own.random() < 1e-12
        except Exception:
            return 0

    clock = types.ModuleType("helper")
    clock.__file__ = __file__
    exec("count = 0\ndef tick():\n global count\n count += 1\n return count", vars(clock))
    wrapped = np.vectorize(helper)

    return [
        Heir(),
        imports_a_helper,
        swallows,
        lambda s, n: clock.tick() > 10**9,
        lambda s, n: wrapped(),
        lambda s, n: standard_random.random() < 1e-12,
        lambda s, n: draw() < 1e-12,
        lambda s, n: helper(),
        lambda s, n: np.random.default_rng().random() < 1e-12,
        lambda s, n: generator.random() < 1e-12,
        lambda s, n: held["rng"].random() < 1e-12,
        lambda s, n, *, rng=generator: rng.random() < 1e-12,
        lambda s, n: statistics.NormalDist().samples(1)[0] > 9,
        lambda s, n: next(ticks) > 10**9,
        lambda s, n: time.time() < 0,
        lambda s, n: seen.append(s) or len(seen) > 10**9,
        counts,
        imports,
        Noisy(),
    ]


@pytest.mark.parametrize("function", changing_rules())
def test_a_function_that_reads_something_changing_is_refused(function):
    with pytest.raises(LifelabError, match="no run could be repeated"):
        Rule(function)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda state, neighbours: standard_random.random() < 0.5, "random numbers from outside"),
        (lambda state, neighbours: np.random.default_rng().random() < 0.5, "random numbers"),
        (lambda state, neighbours: time.time() % 2 < 1, "the clock"),
    ],
)
def test_the_refusal_names_what_changes(function, cause):
    for make in Rule, lifelab.rule:
        with pytest.raises(LifelabError, match=cause):
            lifelab.evolve(np.ones((4, 4), np.uint8), 1, make(function))


def test_globals_are_read_when_the_rule_is_made(monkeypatch):
    def tunable(state, neighbours, *, stay=(2, 3)):
        return sum(neighbours) in (stay if state else [SETTINGS["birth"]])

    rule = Rule(tunable)
    monkeypatch.setitem(SETTINGS, "birth", 2)
    assert rule.with_parameters(stay=[1]) == Rule("B3/S1")
    assert Rule(tunable) == Rule("B2/S23")


def test_classes_and_modules_are_copied_too():
    class Limits:
        birth = 3

    helper = types.ModuleType("helper")
    helper.__file__, helper.stay = __file__, 2
    rule = Rule(lambda s, cells, p=0: sum(cells) == (helper.stay + p if s else Limits.birth))
    Limits.birth = helper.stay = 5
    assert rule.with_parameters(p=1) == Rule("B3/S3")


def test_rules_that_run_plainly_are_told_apart_by_all_that_they_read():
    def make(born, stay):
        return lambda s, cells: zlib.crc32(bytes(cells)) % 12 in (stay if s else born)

    with pytest.warns(UserWarning, match="plain Python"):
        rules = [
            agrees(make(*sets), radius=2) for sets in [((2, 9), (10, 11)), ((2,), (9, 10, 11))]
        ]
    assert rules[0] != rules[1]


def test_a_package_is_a_library_wherever_it_is_installed(tmp_path, monkeypatch):
    for name in "shelf/__init__.py", "mine/__init__.py", "shelf-1.dist-info/RECORD":
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("shelf/__init__.py,,\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert is_library(str(tmp_path / "shelf/__init__.py"))
    assert not is_library(str(tmp_path / "mine/__init__.py"))
    assert is_library("/usr/lib/python3/dist-packages/numpy/__init__.py")


def test_a_map_may_be_a_masked_array():
    def reading(mask):
        heights = np.ma.array([1.0, 2.0, 6.0], mask=mask)
        return lifelab.rule(states=float)(lambda value, neighbours: heights.mean())

    rules = [reading([0, 1, 0]), reading([0, 0, 1])]
    assert lifelab.evolve([[0]], rule=rules).ravel().tolist() == [3.5, 1.5]
    warnings.filterwarnings("ignore", ".*(plain Python|masked element)")
    holed = np.ma.masked_equal([1.0, -9.0], -9)
    rule = lifelab.rule(states=float)(lambda value, neighbours, position: holed[position[0] % 2])
    with pytest.raises(LifelabError, match=r"x=1.*a masked value"):
        lifelab.evolve([[0, 0]], rule=rule)
