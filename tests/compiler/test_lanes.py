"""The general back end and engine, on graphs that no front end made."""

import random
from functools import reduce

import numpy as np
import pytest
from graphs import PADS, layout_of, random_boards, random_results, swept
from numpy.testing import assert_allclose, assert_array_equal

from lifelab._compiler.targets import runnable_targets
from lifelab._engines.lattice import Lattice, blocks
from lifelab._engines.protocol import Resources, Samples, advance
from lifelab._rules.chance import Chance
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import HERE
from lifelab._rules.program import Graph, Phase, Program

EDGES = ["wrap", "dead", "reflect"]
TARGETS = [target.name for target in runnable_targets()]


def engine_for(phases, layout, arrays, edges, threads=1, **parameters):
    program = Program(
        layout, arrays[0].ndim - 1, tuple(Phase((HERE,), Graph((tuple(each),))) for each in phases)
    )
    resources = Resources(threads, None, Chance(7))
    return Lattice([each.copy() for each in arrays], program, [parameters], edges, 0, resources)


def run(phases, layout, arrays, edges, steps=1, **options):
    advance(engine := engine_for(phases, layout, arrays, edges, **options), steps)
    return engine.arrays


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_CACHE_BYTES", 0)
    monkeypatch.setattr(blocks, "_LEAST_CELLS", 600)
    monkeypatch.setattr(blocks, "_FAR_COPY", 30)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_graph_gives_its_values_exactly(seed, monkeypatch):
    source = random.Random(seed)
    monkeypatch.setenv("LIFELAB_ISA", TARGETS[seed % len(TARGETS)])
    layout = layout_of(
        *source.sample([bool, 5, 256, np.int8, np.uint16, np.int32, np.uint32, np.int64], 3)
    )
    shape = source.choice([(2, 70), (1, 2, 67), (2, 2, 3, 9)])
    offsets = [HERE, *((*(source.randint(-2, 2) for _ in shape[1:]), 0, 0)[:3] for _ in range(2))]
    results, edges = random_results(layout, offsets, seed), source.choices(EDGES, k=3)
    arrays = random_boards(layout, shape, seed)
    wanted = swept(results, arrays, edges, 0, {"p": 0.3}, 7)
    for got, expected in zip(run([results], layout, arrays, edges, p=0.3), wanted, strict=True):
        assert_array_equal(got, expected)


@pytest.mark.parametrize("name", ["exp", "log", "sin", "cos", "tanh", "sqrt", "hypot"])
def test_a_series_is_as_good_as_the_library(name):
    layout, generator = layout_of(np.float64), np.random.default_rng(0)
    numbers = generator.normal(size=(1, 4000)) * 10.0 ** generator.integers(-9, 9, 4000)
    numbers = {"exp": numbers.clip(max=709.7), "log": abs(numbers), "sqrt": abs(numbers)}.get(
        name, numbers
    )
    others = [0.75] * (name == "hypot")
    (got,) = run([[build.function(name, build.read(layout, 0), *others)]], layout, [numbers], EDGES)
    assert_allclose(got, getattr(np, name)(numbers, *others), rtol=1e-15, atol=1e-300)


@pytest.mark.parametrize("name", ["exp", "tanh"])
def test_an_exponential_of_a_float32_has_its_digits_and_a_doubles_range(name):
    layout, generator = layout_of(np.float32, np.float64), np.random.default_rng(0)
    numbers = generator.normal(size=(1, 4000)) * 10.0 ** generator.integers(-9, 5, 4000)
    numbers = numbers.clip(max=709.7).astype(np.float32)
    value, exact = build.read(layout, 0), numbers.astype(float)
    _, got = run([[value, build.function(name, value)]], layout, [numbers, exact], EDGES)
    assert_allclose(got, getattr(np, name)(exact), rtol=2e-7, atol=1e-300)


def test_a_float32_is_compared_as_python_sees_it():
    layout = layout_of(np.float32, bool, np.int8)
    value = build.read(layout, 0)
    results = [
        value,
        build.at_most(value, 0.1),
        build.as_int(build.modulo(build.multiply(value, 10), 100)),
    ]
    numbers = np.float32([[0.1, 0.7, 0.05]])
    _, low, tenths = run([results], layout, [numbers, numbers > 0, np.int8(numbers)], EDGES)
    assert (low.tolist(), tenths.tolist()) == ([[False, False, True]], [[1, 6, 0]])


def neighbours(array, offset, edges):
    for axis, (step, edge) in enumerate(zip(offset[: array.ndim - 1], edges, strict=False)):
        widths = [
            (abs(step),) * 2 if each == array.ndim - 1 - axis else (0, 0)
            for each in range(array.ndim)
        ]
        kept = np.arange(array.shape[-1 - axis]) + abs(step) + step
        array = np.pad(array, widths, PADS[edge]).take(kept, -1 - axis)
    return array


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize("shape", [(3, 2000), (40, 3), (2, 45, 200), (9, 2, 5), (1, 14, 17, 70)])
def test_blocks_halos_and_edges_change_nothing(shape):
    layout, axes = layout_of(256, np.uint16, 256), len(shape) - 1
    reads = [[(1, (-1, 1, 0)), (0, (0, -1, 1)), (2, (3, 0, 0))], [(0, (1, 0, -1)), (1, HERE)]]
    reads = [[(f, (*at[:axes], 0, 0)[:3]) for f, at in each] for each in reads]
    phases = [[build.read(layout, field) for field in range(3)] for _ in reads]
    for field, each in enumerate(reads):
        total = reduce(build.add, (build.read(layout, *read) for read in each), build.generation())
        phases[field][field] = build.and_(total, layout.fields[field].limits[1])
    for turn in range(3):
        edges, arrays = (EDGES * 2)[turn:], random_boards(layout, shape, turn)
        engine = engine_for(phases, layout, arrays, edges, threads=1 + turn)
        samples = Samples(0, turn + 1, [np.zeros((shape[0], 13), np.int64) for _ in arrays])
        while engine.generation < 12:
            engine.record(12, samples)
        for generation in range(12):
            for field, each in enumerate(reads):
                total = sum(neighbours(arrays[f], at, edges).astype(int) for f, at in each)
                arrays[field] = (total + generation).astype(arrays[field].dtype)
            if (generation + 1) % samples.every == 0:
                for table, array in zip(samples.tables, arrays, strict=True):
                    assert_array_equal(
                        table[:, (generation + 1) // samples.every],
                        array.reshape(shape[0], -1).sum(1),
                    )
        for got, wanted in zip(engine.arrays, arrays, strict=True):
            assert_array_equal(got, wanted)


WINDOWS = {
    "box": lambda x, y, z: 1,
    "diamond": lambda x, y, z: abs(x) + abs(y) + abs(z) <= 6,
    "ring": lambda x, y, z: (x * x + y * y + z * z) % 7,
    "uneven": lambda x, y, z: (x * 5 + y * y * 3 + x * y * 11 + z) % 9 - 4,
}


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize(
    ("name", "kind", "shape", "radius"),
    [
        ("box", np.uint8, (2, 50, 150), 6),
        ("box", np.uint8, (2, 900), 40),
        ("box", np.uint8, (1, 9, 20, 70), 2),
        ("diamond", np.uint8, (1, 50, 150), 6),
        ("uneven", np.int16, (1, 5, 9), 6),
        ("ring", np.float32, (2, 50, 150), 6),
        ("uneven", np.float64, (1, 9, 20, 70), 2),
        ("uneven", np.float64, (2, 37, 40), 14),
    ],
)
def test_a_window_is_its_weighted_sum(name, kind, shape, radius):
    axes, real = len(shape) - 1, np.dtype(kind).kind == "f"
    layout = layout_of(kind, kind if real else np.int32)
    offsets = [
        (*np.subtract(at, radius).tolist(), 0, 0)[:3] for at in np.ndindex((2 * radius + 1,) * axes)
    ]
    weights = [int(WINDOWS[name](*at)) for at in offsets]
    cell = build.read(layout, 0)
    results = [cell, build.window(build.absolute(cell), offsets, weights)]
    for turn in range(3):
        edges, arrays = (EDGES * 2)[turn:], random_boards(layout, shape, turn)
        sizes = abs(arrays[0].astype(float))
        wanted = sum(
            w * neighbours(sizes, at, edges) for at, w in zip(offsets, weights, strict=True)
        )
        assert_allclose(
            run([results], layout, arrays, edges)[1], wanted, rtol=1e-5 * real, atol=1e-9
        )


def test_a_total_past_int64_is_refused():
    layout = layout_of(np.int64)
    same = [[build.read(layout, 0)]]
    exact = engine_for(same, layout, [np.int64([[2**62, 2**62 + 5, -(2**62), -3]])], EDGES)
    assert exact.totals()[0].tolist() == [2**62 + 2]
    with pytest.raises(MemoryError, match="too large for int64"):
        engine_for(same, layout, [np.int64([[2**62, 2**62]])], EDGES).totals()
