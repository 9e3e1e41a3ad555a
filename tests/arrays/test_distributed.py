"""Dask arrays: lazy, exact in any chunks, and safe from the loss of a worker."""

import subprocess
import sys

import numpy as np
import pytest
from cluster import PATIENCE, cluster, wait_until  # noqa: F401
from numpy.testing import assert_array_equal
from reference import random_states, reference_evolve

from lifelab import LifelabError, evolve

da = pytest.importorskip("dask.array", reason="needs the cluster extra")
lazy_module = pytest.importorskip("lifelab._arrays.lazy")

BOUNDARIES = ["wrap", "dead", ("wrap", "dead"), ("dead", "wrap")]
# B2 and B0 rules carry news at one cell a generation, so they show a halo that is too shallow.
RULES = ["B3/S23", "B2/S", "B03/S23", "B0123478/S01234678", "345/2/4", "LifeHistory"]


@pytest.fixture
def shallow_halos(monkeypatch):
    """Make small boards take several rounds in several chunks."""
    monkeypatch.setattr(lazy_module, "_SHALLOWEST", 3)
    monkeypatch.setattr(lazy_module, "_LEAST_SIDE_PER_HALO", 1)


def computed(lazy, board):
    assert isinstance(lazy, da.Array)
    assert (lazy.chunks, lazy.dtype) == (board.chunks, np.uint8)
    return lazy.compute(scheduler="synchronous")


@pytest.mark.usefixtures("shallow_halos")
@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("rule", RULES)
def test_every_family_of_rule_at_every_edge(rule, boundary):
    states = random_states((19, 23), rule)
    board = da.from_array(states, chunks=(7, 12))
    actual = computed(evolve(board, 11, rule=rule, boundary=boundary), board)
    assert_array_equal(actual, reference_evolve(states, 11, rule, boundary))


@pytest.mark.usefixtures("shallow_halos")
@pytest.mark.parametrize("boundary", BOUNDARIES[2:])
@pytest.mark.parametrize("chunks", [-1, (-1, 5), (5, -1), (1, 4), ((1, 0, 7, 2), (12, 1))])
def test_any_chunks_and_any_number_of_steps(chunks, boundary):
    states = random_states((10, 13), seed=1)
    board = da.from_array(states.astype(float), chunks=chunks)
    for steps in 0, 1, 3, 9:
        actual = computed(evolve(board, steps, rule="B03/S23", boundary=boundary), board)
        assert_array_equal(actual, reference_evolve(states, steps, "B03/S23", boundary))


@pytest.mark.usefixtures("shallow_halos")
@pytest.mark.parametrize("chunks", [(2, -1, -1), (2, 6, 8)])
def test_a_stack(chunks):
    states = random_states((3, 12, 16))
    board = da.from_array(states, chunks=chunks)
    assert_array_equal(computed(evolve(board, 9), board), [reference_evolve(s, 9) for s in states])
    assert computed(evolve(board[:0], 9), board[:0]).shape == (0, 12, 16)


@pytest.mark.usefixtures("shallow_halos")
@pytest.mark.parametrize("grid", ["P13,9", "T13,9", "T13+4,9", "K13*,9"])
def test_the_grid_of_a_rule(grid):
    states, rule = random_states((9, 13)), f"B3/S23:{grid}"
    board = da.from_array(states, chunks=5)
    actual = computed(evolve(board, 7, rule=rule), board)
    assert_array_equal(actual, reference_evolve(states, 7, rule))


def test_halos_are_exchanged_once_for_many_generations():
    lazy = evolve(da.zeros((1024, 1024), chunks=256), 1000)
    assert len(lazy.dask) < lazy.npartitions * 25


def test_different_jobs_on_one_board_do_not_share_results():
    states = random_states((512, 300))
    board = da.from_array(states, chunks=256)
    jobs = [{}, {"steps": 2}, {"rule": "B36/S23"}, {"boundary": ("dead", "wrap")}]
    together = da.stack([evolve(board, **job) for job in jobs])
    assert_array_equal(together.compute(), [evolve(states, **job) for job in jobs])


def test_a_board_need_not_fit_in_memory_and_a_part_needs_only_its_neighbours():
    def chunk(block_id):
        assert max(block_id) <= 1
        return np.pad([[1, 1, 1]], [(4, 1019), (4, 1017)])

    board = da.map_blocks(chunk, chunks=((1024,) * 16,) * 2, meta=np.empty((0, 0), int))
    corner = evolve(board, 5, boundary="dead", memory=1 << 20)[3:6, 4:7]
    assert_array_equal(corner.compute(), [[0, 1, 0]] * 3)


@pytest.mark.parametrize(("value", "steps"), [(2, 0), (0.5, 40), (256, 40), (np.nan, 1)])
def test_a_bad_value_is_refused_when_it_is_computed(value, steps):
    states = np.zeros((300, 300))
    states[160, 7] = value
    lazy = evolve(da.from_array(states, chunks=150), steps)
    with pytest.raises(LifelabError, match=r"starts at \[150, 0\], the cell at \[10, 7\]"):
        lazy.compute()


def test_what_can_be_refused_at_once_is():
    board = da.zeros((8192, 8192), chunks=4096)
    for bad, options, cause in [
        (board[0], {}, "shape"),
        (board[board[:, 0] > 0], {}, "compute_chunk_sizes"),
        (board.astype("U1"), {}, "numbers"),
        (board, {"boundary": "mirror"}, "boundary"),
        (board, {"rule": "B3/S23:T5,5"}, "does not match"),
        (board, {"steps": 10**12}, "more than 1,000,000"),
    ]:
        with pytest.raises(LifelabError, match=cause):
            evolve(bad, **options)


def test_other_arrays_do_not_import_dask():
    script = "import sys, lifelab; lifelab.evolve([[1]]); assert 'dask' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_board_survives_the_death_of_a_worker(cluster):  # noqa: F811
    from distributed import Event

    def gate(chunk, block_id):
        """Hold back one chunk, so that the run cannot end before the worker does."""
        if block_id == (3, 3):
            Event("reached").set()
            assert Event("resume").wait(PATIENCE)
        return chunk

    client, states = cluster.client, random_states((1024, 1024))
    halfway = client.persist(evolve(da.from_array(states, chunks=256), 100))
    wait_until(lambda: all(chunk.done() for chunk in client.futures_of(halfway)))
    assert all(client.has_what().values())  # So either worker's death loses evolved chunks.
    result = client.compute(evolve(halfway.map_blocks(gate, meta=states[:0, :0]), 100))
    assert Event("reached", client).wait(PATIENCE)

    cluster.kill_a_worker()
    wait_until(lambda: len(client.nthreads()) == 1)
    assert not result.done()
    Event("resume", client).set()
    assert_array_equal(result.result(PATIENCE), evolve(states, 200))
