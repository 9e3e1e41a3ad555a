"""An engine that counts on its way gives the curve of one that stops at each generation."""

import numpy as np
import pytest

import lifelab
from lifelab._engines import estimates
from lifelab._engines.protocol import Resources, Samples, advance, record
from lifelab._engines.registry import open_engine
from lifelab._pattern import cells_of


def opened(name, pattern, threads=1):
    job = cells_of(pattern), pattern.rule, pattern.generation, Resources(threads, None)
    return open_engine(name, *job)


def recorded(engine, start, every, count, columns):
    """Return [sample, column], for the samples after the engine's generation."""
    tables = np.full((columns, 1, count + 1), -1)
    samples = Samples(start, every, list(tables), by_state=columns > 1)
    first = samples.after(engine.generation)
    while engine.generation < samples.generation(count):
        record(engine, samples.generation(count), samples)
    assert engine.generation == samples.generation(count)
    assert (tables[..., :first] == -1).all()
    return tables[:, 0, first:].T


def counted(pattern, every, count, columns):
    rows = []
    for frame in lifelab.Simulation(pattern, engine="dense").frames(every * count, every=every):
        counts = np.bincount(frame.to_numpy().ravel(), minlength=columns)
        rows.append([counts[1:].sum(), *counts[1:columns]])
    return np.array(rows[1:])


@pytest.mark.parametrize("engine", ["tiles", "dense", "hashlife", "auto"])
@pytest.mark.parametrize(
    ("rule", "columns"), [("B3/S23", 1), ("B0123/S23", 1), ("345/2/5", 1), ("345/2/5", 5)]
)
@pytest.mark.parametrize("every", [1, 6, 11, 16])
def test_soups(engine, rule, columns, every):
    soup = lifelab.soup(70, 50, seed=every, rule=rule).evolve(3)
    job = every, 150 // every, columns
    np.testing.assert_array_equal(recorded(opened(engine, soup), 3, *job), counted(soup, *job))


@pytest.mark.parametrize("engine", ["tiles", "dense"])
@pytest.mark.parametrize(("name", "every"), [("diehard", 1), ("beacon", 3), ("acorn", 700)])
def test_patterns_that_die_sleep_or_are_seldom_counted(engine, name, every):
    pattern, job = lifelab.named(name), (every, max(400 // every, 3), 1)
    np.testing.assert_array_equal(
        recorded(opened(engine, pattern), 0, *job), counted(pattern, *job)
    )


def test_tiles_take_up_counting_between_samples_and_after_plain_work():
    soup = lifelab.soup(60, 60, seed=1, rule="345/2/5")
    engine, expected = opened("tiles", soup), counted(soup, 4, 40, 5)
    np.testing.assert_array_equal(recorded(engine, 0, 4, 10, 5), expected[:10])
    advance(engine, 61)
    np.testing.assert_array_equal(recorded(engine, 0, 4, 30, 1), expected[15:30, :1])
    np.testing.assert_array_equal(recorded(engine, 0, 4, 40, 5), expected[30:])


def test_threads_share_the_count_while_the_pool_grows():
    soup = lifelab.soup(700, 700, seed=2, rule="/2/3")
    curve = recorded(opened("tiles", soup, threads=3), 0, 4, 70, 3)
    np.testing.assert_array_equal(curve, counted(soup, 4, 70, 3))


@pytest.mark.parametrize(("every", "chosen"), [(1, "tiles"), (30 * 10**6, "hashlife")])
def test_auto_starts_on_tiles_if_the_samples_are_close(every, chosen, monkeypatch):
    monkeypatch.setattr(estimates, "starting_seconds", lambda: 0)
    monkeypatch.setattr("lifelab._engines.auto._FIRST_REVIEW", float("inf"))
    engine = opened("auto", lifelab.named("gosper-gun"))
    assert recorded(engine, 0, every, 60, 1)[-1] == 36 + 10 * every
    assert engine.name == chosen


def test_a_cycle_is_skipped_between_samples_that_are_far_apart():
    engine = opened("auto", lifelab.named("beacon").with_rule("B3/S23:T16,16"))
    population = engine.population()
    assert recorded(engine, 0, 10**15 + 1, 2, 1).ravel().tolist() == [14 - population, population]
    later = recorded(engine, engine.generation, 1, 2, 1)
    assert later.ravel().tolist() == [14 - population, population]


def test_populations_of_a_pattern_never_stop_tiles(monkeypatch):
    monkeypatch.setattr("lifelab._engines.tiles.engine.record_by_stopping", None)
    curve = lifelab.populations(lifelab.named("gosper-gun"), 3000, every=30, engine="tiles")
    assert curve.tolist() == list(range(36, 537, 5))
