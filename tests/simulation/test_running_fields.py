"""Boards of numbers and of fields, through every way of running them."""

import json
import tracemalloc
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from folders import FIXTURES
from numpy.testing import assert_allclose, assert_array_equal
from shell import assert_refused
from shell import lifelab as shell

import lifelab
from lifelab import LifelabError, Simulation, evolve, populations, spacetime


class Ground(NamedTuple):
    heat: np.float32
    age: np.int16
    rock: bool


@lifelab.rule(states=Ground, neighbourhood="von-neumann")
def cooling(cell, neighbours, *, rate=0.125):
    flow = sum(n.heat for n in neighbours) - 4 * cell.heat
    return cell._replace(heat=cell.heat + rate * flow, age=cell.age + cell.rock)


def ground(*shape):
    generator = np.random.default_rng(0)
    return Ground(generator.random(shape), 3, generator.random(shape[-2:]) < 0.5)


def by_hand(board, steps, rate=0.125, mode="wrap"):
    heat = board.heat
    for _ in range(steps):
        wide = np.pad(heat, [(0, 0)] * (heat.ndim - 2) + [(1, 1)] * 2, mode)
        around = wide[..., :-2, 1:-1] + wide[..., 2:, 1:-1] + wide[..., 1:-1, :-2]
        heat = heat + rate * (around + wide[..., 1:-1, 2:] - 4 * heat)
    return Ground(*np.broadcast_arrays(heat, board.age + steps * board.rock, board.rock))


def assert_same(actual, expected, rtol=0):
    assert actual._fields == expected._fields
    for field, wanted in zip(actual, expected, strict=True):
        assert np.shape(field) == np.shape(wanted)
        assert_allclose(field, wanted, rtol=rtol)


@pytest.mark.parametrize("shape", [(6, 9), (3, 6, 9)])
def test_each_result_has_the_form_of_the_board(shape):
    board, options = ground(*shape), {"rule": cooling, "boundary": "reflect"}
    expected = [by_hand(board, steps, mode="symmetric") for steps in (0, 2, 4, 5)]
    film = Ground(*(np.stack(field, -3) for field in zip(*expected, strict=True)))
    later = evolve(board, 5, **options)
    assert [field.dtype for field in later] == [np.float32, np.int16, bool]
    assert_same(later, expected[-1], 1e-5)
    assert_same(spacetime(board, 5, every=2, **options), film, 1e-5)
    totals = populations(board, 5, every=2, **options)
    assert [field.dtype for field in totals] == [np.float64, np.int64, np.int64]
    assert_same(totals, Ground(*(field.sum(axis=(-2, -1)) for field in film)), 1e-5)
    simulation = Simulation(board, **options)
    simulation.advance(5)
    assert_same(simulation.board, later)
    assert_same(simulation.population, Ground(*(each[..., -1] for each in totals)), 1e-6)


def test_the_callers_arrays_are_neither_changed_nor_returned():
    board = evolve(ground(6, 9), 0, rule=cooling)
    kept = Ground(*map(np.copy, board))
    for steps in 0, 1, 2:
        later = evolve(board, steps, rule=cooling)
        assert not any(map(np.shares_memory, later, board))
        assert all(field.flags.writeable for field in later)
    assert_same(board, kept)


def test_a_sweep_of_a_parameter_is_one_batch(monkeypatch):
    from lifelab._engines.batch import lattice

    opened, engine = [], lattice.Lattice
    monkeypatch.setattr(lattice, "Lattice", lambda *job: opened.append(job) or engine(*job))
    rates, board = [0.05, 0.1, 0.2], ground(1, 4, 6, 9)
    later = evolve(board, 3, rule=[cooling.with_parameters(rate=rate) for rate in rates])
    assert len(opened) == 1
    for index, rate in enumerate(rates):
        assert_allclose(later.heat[index], by_hand(board, 3, rate).heat[0], rtol=1e-5)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"age": np.zeros((5, 9))}, r"age has shape \(5, 9\), and heat has \(6, 9\)"),
        ({"age": np.zeros(9)}, "age has shape"),
        ({"age": 0.5}, "field age, the value is 0.5"),
        ({"age": np.full((6, 9), 2**15)}, r"field age, the cell at \[0, 0\] is 32768"),
        ({"age": 10**30}, "field age"),
        ({"heat": np.inf}, "field heat.*finite"),
        ({"heat": np.diag([0, 0, np.nan] * 3)[:6]}, r"field heat, the cell at \[2, 2\] is nan"),
        ({"heat": 1e39}, "field heat"),
        ({"heat": 2**24 + 1}, "field heat.*exactly"),
        ({"heat": "hot"}, "field heat.*numbers"),
        ({"rock": 2}, "field rock"),
        ({"heat": 0, "rock": 0}, "a board is an array"),
    ],
)
def test_a_value_that_does_not_fit_names_its_field(changes, cause):
    with pytest.raises(LifelabError, match=cause):
        evolve(ground(6, 9)._replace(**changes), rule=cooling)


def test_a_board_or_job_of_the_wrong_kind_is_refused():
    board = ground(6, 9)
    for job, cause in [
        (lambda: evolve(board.heat, rule=cooling), r"Ground\(heat, age, rock\)"),
        (lambda: evolve(board), "states=Ground"),
        (lambda: evolve(board, rule=[cooling, "Life"]), "same states="),
        (lambda: evolve(board, rule=cooling, engine="cuda"), "cuda engine runs only"),
        (lambda: populations(board, 1, rule=cooling, by_state=True), "by_state"),
    ]:
        with pytest.raises(LifelabError, match=cause):
            job()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_run_holds_two_copies_of_a_field_that_changes(dtype):
    rule = lifelab.rule(lambda value, neighbours: sum(neighbours) / 8, states=np.float32)
    board = np.ones((2048, 2048), dtype)
    evolve(board[:64], rule=rule)
    tracemalloc.start()
    evolve(board, 3, rule=rule, threads=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2.3 * 4 * board.size


class Speck(NamedTuple):
    value: np.int32
    mark: bool


def stirred(cell, neighbours, position, generation, random):
    value = sum(n.value for n in neighbours) + position[0] + 3 * position[1] + generation
    return Speck((value + cell.mark) % 1000, random.random() < 0.5)


def turned(block, random):
    return block[::-1] if random.random() < 0.7 else block


def largest(cell, neighbours):
    return cell._replace(value=max(n.value for n in (cell, *neighbours)) * cell.mark)


def swapped(cell, neighbours, random):
    index = random.randrange(8)
    cell, neighbours[index] = neighbours[index], cell
    return cell


def speck_rule(function, **options):
    return lifelab.rule(function, states=Speck, **options)


SPREAD_OUT = {
    "phases": lambda: speck_rule(stirred).then(speck_rule(largest, radius=2)),
    "checkerboard": lambda: speck_rule(stirred, neighbourhood="von-neumann", update="checkerboard"),
    "blocks": lambda: speck_rule(turned, neighbourhood="margolus"),
    "blocks of bits": lambda: lifelab.rule(turned, neighbourhood="margolus"),
    "until_stable": lambda: speck_rule(largest).until_stable(),
    "asynchronous": lambda: speck_rule(swapped, update="asynchronous"),
}


@pytest.mark.parametrize("name", SPREAD_OUT)
def test_a_dask_array_gives_what_numpy_does(name, monkeypatch):
    da = pytest.importorskip("dask.array", reason="needs the cluster extra")
    monkeypatch.setattr("lifelab._arrays.lazy._SHALLOWEST", 3)
    monkeypatch.setattr("lifelab._arrays.lazy._LEAST_SIDE_PER_HALO", 1)
    rule, values = SPREAD_OUT[name](), np.random.default_rng(0).integers(2, size=(2, 30, 400))
    lazy = da.from_array(values, chunks=(1, 9, 131))
    for boundary in "wrap", ("reflect", "dead"):
        options = {"rule": rule, "boundary": boundary, "seed": 1}
        if rule.states:
            expected, actual = [evolve(values, 7, **options)], [evolve(lazy, 7, **options)]
        else:
            expected = evolve(Speck(values, values[0]), 7, **options)
            actual = evolve(Speck(lazy, values[0]), 7, **options)
        for field, wanted in zip(actual, expected, strict=True):
            assert field.chunks == lazy.chunks
            assert_array_equal(field.compute(scheduler="synchronous"), wanted, strict=True)


def test_fields_are_saved_and_run_from_the_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = Path(__file__).read_text("utf-8")
    model = source[source.index("class Ground") : source.index("def ground")]
    Path("model.py").write_text(
        "from typing import NamedTuple\nimport lifelab, numpy as np\n" + model
    )
    board, rule = ground(6, 9), cooling.with_parameters(rate=0.2)
    np.savez("start.npz", **board._asdict())
    job = "run", "start.npz", "--rule", "model.py", "--set", "rate=0.2", "--steps", 4
    done = shell(*job, "--checkpoint", "kept.npz", "--json")
    assert json.loads(done.stdout)["population"]["rock"] == board.rock.sum()
    assert shell(*job, "--history", "sums.csv").returncode == 0
    sums = np.genfromtxt("sums.csv", delimiter=",", names=True)
    assert_array_equal(sums["heat"], populations(board, 4, rule=rule).heat)
    assert_refused(shell(*job, "--output", "end.npy"), "as .npz")
    simulation = Simulation.load("kept.npz", rule=cooling)
    simulation.advance(3)
    assert_same(simulation.board, evolve(board, 7, rule=rule))
    changed = Simulation.load("kept.npz", rule=cooling.with_parameters(rate=0.1))
    assert changed.rule.parameters == {"rate": 0.1}


def test_a_stored_simulation_goes_on_in_a_later_release(monkeypatch):
    monkeypatch.setattr(lifelab, "__version__", "99")
    simulation = Simulation.load(FIXTURES / "simulation-1.npz", rule=cooling)
    assert (simulation.generation, simulation.boundary) == (4, "reflect")
    simulation.advance(3)
    assert_same(simulation.board, by_hand(ground(6, 9), 7, 0.2, "symmetric"), 1e-5)


def test_only_a_rule_that_must_repeat_skips_cycles():
    def late(value, neighbours, generation):
        return value + (generation == 20_000)

    def rare(value, neighbours, random, *, chance=0.0):
        return value + (random.random() < chance)

    still = lifelab.rule(lambda value, neighbours: -value, states=int)
    assert evolve([[3]], 10**15 + 1, rule=still).item() == -3
    assert evolve([[3]], 30_000, rule=lifelab.rule(late, states=int)).item() == 4
    rule = lifelab.rule(rare, states=int)
    job = {"rule": [rule, rule.with_parameters(chance=1e-4)], "seed": 1}
    assert_array_equal(evolve([[0]], 10**5, **job), evolve([[0]], 10**5, engine="dense", **job))
