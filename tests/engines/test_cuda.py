"""The cuda engine on an emulated GPU, and its kernels under NVIDIA's assembler."""

import re
import shutil
import subprocess
import sys
from functools import partial
from importlib import metadata

import emulated_gpu
import numpy as np
import pytest
from emulated_gpu import TORCH, CUDADriverError, CUDARuntimeError, DeviceArray, EmulatedCupy, Tensor
from numpy.testing import assert_array_equal
from reference import SAMPLE_RULES, assert_evolved, random_states, reference_evolve

import lifelab
from lifelab._compiler import warps
from lifelab._engines.cuda import boards as cuda_boards
from lifelab._errors import InputError, TooLargeError, UnavailableError
from lifelab._rules import Rule, automaton_of

BOUNDARIES = ["wrap", "dead", ("wrap", "dead"), ("dead", "wrap")]


@pytest.fixture
def fresh_gpu(monkeypatch):
    """A card that has yet to pass its first-use check."""
    cupy = EmulatedCupy()
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    return cupy


@pytest.fixture
def gpu(fresh_gpu, monkeypatch):
    monkeypatch.setattr(cuda_boards, "_check_against_cpu", lambda *_: None)
    return fresh_gpu


def check(shape, steps, rule="B3/S23", boundary="wrap"):
    start = random_states(shape, rule, seed=sum(shape))
    actual = lifelab.evolve(start, steps, rule=rule, boundary=boundary, engine="cuda")
    expected = [reference_evolve(b, steps, rule, boundary) for b in start.reshape(-1, *shape[-2:])]
    assert_array_equal(actual, np.reshape(expected, shape), strict=True)


@pytest.mark.parametrize(("index", "rule"), list(enumerate(SAMPLE_RULES)))
def test_every_kind_of_rule(index, rule, gpu):
    check((2, 9, 70), 3, rule, BOUNDARIES[index % 4])


@pytest.mark.parametrize("boundary", BOUNDARIES, ids=str)
def test_any_size_with_any_edges(boundary, gpu):
    widths = [1, 2, 5, 31, 32, 33, 63, 64, 65, 96, 959, 1000]
    for width, height in zip(widths, [1, 2, 3, 8] * 3, strict=True):
        check((3, height, width), 2, "B13/S012V" if width < 9 else "B3/S23", boundary)


@pytest.mark.parametrize("boundary", ["wrap", "dead"])
def test_every_depth_across_bands_and_warps(boundary, gpu, monkeypatch):
    monkeypatch.setattr(cuda_boards, "_SHORTEST_BAND", 7)
    check((40, 1001), 31, boundary=boundary)
    assert gpu.launches == ["pack", *["advance"] * 5, "unpack"]


def test_a_board_smaller_than_its_halo(gpu):
    check((40, 5, 7), 16)


def test_no_steps_and_no_boards(gpu):
    check((4, 5), 0)
    assert lifelab.evolve(np.zeros((0, 4, 5)), 1, engine="cuda").shape == (0, 4, 5)


@pytest.mark.parametrize("rule", ["B3/S23:T70,9", "B03/S23:P33,12", "345/2/4:T9,70"])
def test_a_simulation_stays_on_the_device(rule, gpu):
    grid = Rule(rule).grid
    start = lifelab.Pattern.from_numpy(random_states((grid.height, grid.width), rule), rule=rule)
    simulation = lifelab.Simulation(start, engine="cuda")
    gpu.bytes_copied = 0
    simulation.advance(1)
    simulation.advance(2)
    population = simulation.population
    assert (simulation.engine, gpu.bytes_copied) == ("cuda", 8)
    assert population == simulation.pattern.population
    assert_evolved(simulation.pattern, start, 3)
    assert_evolved(simulation.pattern.evolve(1, engine="cuda"), start, 4)


@pytest.mark.parametrize("rule", ["B3/S23", "B03/S23", "345/2/4"])
@pytest.mark.parametrize("shape", [(3, 20, 200), (5, 9)])
def test_populations_are_counted_on_the_device(rule, shape, gpu):
    boards = random_states(shape, rule)
    expected = lifelab.populations(boards, 3, rule=rule)
    assert_array_equal(lifelab.populations(boards, 3, rule=rule, engine="cuda"), expected)
    assert_array_equal(lifelab.populations(gpu.asarray(boards), 3, rule=rule).get(), expected)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, np.int64, np.float16, np.complex64])
def test_a_device_array_never_visits_the_host(dtype, gpu):
    start = random_states((2, 6, 9))
    with gpu.cuda.Device(1):
        board = gpu.asarray(np.asfortranarray(start, dtype))
    gpu.bytes_copied = 0
    result = lifelab.evolve(board, 1)
    assert (type(result), result.card, gpu.current, gpu.bytes_copied) == (DeviceArray, 1, 0, 0)
    assert_array_equal(result.get(), lifelab.evolve(start, 1), strict=True)
    assert_array_equal(board.get(), start)


def test_a_tensor_gives_a_tensor(gpu, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", TORCH)
    start = random_states((6, 9))
    result = lifelab.evolve(Tensor(gpu.asarray(start.astype(np.float32)), requires_grad=True), 1)
    assert_array_equal(result.array.get(), reference_evolve(start, 1), strict=True)


@pytest.mark.parametrize("value", [np.uint8(2), np.int8(-1), 257, 0.5, np.nan, 1j])
def test_a_wrong_cell_on_the_device_is_named(value, gpu):
    board = np.zeros((4, 5), type(value))
    board[2, 3] = value
    with pytest.raises(InputError, match=r"the cell at \[2, 3\]"):
        lifelab.evolve(gpu.asarray(board))


def test_jobs_that_the_gpu_cannot_do(gpu):
    board = random_states((9, 13))
    for rule in ("B3/S23", "B3/S23:T13,0", "B3/S23:K13*,9", "B3/S23:T13+1,9"):
        with pytest.raises(InputError, match="only a finite plane or an unshifted torus"):
            lifelab.Simulation(lifelab.soup(13, 9, seed=1, rule=rule), engine="cuda")
    with pytest.raises(InputError, match="only a finite plane or an unshifted torus"):
        lifelab.evolve(board, rule="B3/S23:C13,9", engine="cuda")
    with pytest.raises(InputError, match="cannot read an array on a GPU"):
        lifelab.evolve(gpu.asarray(board), engine="dense")
    for steps in (10**12, 10**30):
        with pytest.raises(TooLargeError):
            lifelab.populations(board, steps, engine="cuda")


def test_auto_never_picks_it(fresh_gpu):
    lifelab.evolve(random_states((2, 64, 64)), 2)
    lifelab.soup(2048, 2048, seed=1, rule="B3/S23:T").evolve(2)
    assert not fresh_gpu.launches


def test_first_use_is_checked_once(fresh_gpu):
    check((4, 5), 1)
    assert fresh_gpu.launches[:5] == ["pack", "advance", "advance", "unpack", "count"]
    fresh_gpu.launches.clear()
    check((6, 7), 1)
    assert fresh_gpu.launches == ["pack", "advance", "unpack"]


@pytest.mark.parametrize("broken", ["shf.r.wrap", "popc"])
def test_a_card_that_computes_wrongly_is_refused(broken, fresh_gpu, monkeypatch):
    monkeypatch.setitem(emulated_gpu.INSTRUCTIONS, broken, lambda first, *_: first)
    with pytest.raises(UnavailableError, match="disagrees with the CPU"):
        check((4, 5), 1)


def test_too_little_memory_keeps_the_last_state(gpu):
    start = lifelab.soup(64, 8, seed=1, rule="B3/S23:T")
    simulation = lifelab.Simulation(start, engine="cuda")
    gpu.free_bytes = 0
    simulation.advance(1)  # Advancing allocates nothing.
    for job in (lambda: simulation.population, lambda: start.evolve(1, engine="cuda")):
        with pytest.raises(TooLargeError, match="GPU has too little free memory"):
            job()
    assert_evolved(simulation.pattern, start, 1)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt, KeyboardInterrupt), (CUDADriverError, UnavailableError)],
)
def test_a_launch_that_is_cut_short_keeps_the_last_state(fault, raised, gpu, monkeypatch):
    start = lifelab.soup(64, 8, seed=1, rule="B3/S23:T")
    simulation = lifelab.Simulation(start, engine="cuda")

    def synchronize():
        if len(gpu.launches) == 2:
            raise fault

    with monkeypatch.context() as patch:
        patch.setattr(gpu.stream, "synchronize", synchronize)
        with pytest.raises(raised):
            simulation.advance(10**30)
    assert_evolved(simulation.pattern, start, 16)


@pytest.mark.parametrize(
    ("version", "status", "message"),
    [
        (0, "cudaErrorInsufficientDriver", "an NVIDIA driver, and none is installed"),
        (11020, "cudaErrorInsufficientDriver", "a newer NVIDIA driver"),
        (12080, "cudaErrorNoDevice", "an NVIDIA GPU"),
    ],
)
def test_a_missing_driver_or_card_is_named(version, status, message, gpu):
    def get_device():
        raise CUDARuntimeError(status)

    gpu.cuda.runtime.driverGetVersion, gpu.cuda.runtime.getDevice = lambda: version, get_device
    with pytest.raises(UnavailableError, match=message):
        check((4, 5), 1)


def test_a_missing_extra_is_one_line_and_exit_2_from_the_shell():
    script = "import sys; sys.modules['cupy'] = None; from lifelab._cli import main; main()"
    arguments = "run soup:8x8 --rule B3/S23:T --steps 1 --engine cuda"
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments.split()], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "needs the cuda extra" in done.stderr


@pytest.fixture(scope="module")
def ptxas():
    for package in metadata.distributions(name="nvidia-cuda-nvcc-cu12"):
        return next(file.locate() for file in package.files if file.stem == "ptxas")
    return shutil.which("ptxas") or pytest.skip("needs ptxas, which the dev extra brings")


@pytest.mark.parametrize("card", ["sm_80", "sm_90"])
@pytest.mark.parametrize(
    ("rule", "wraps"),
    [
        ("B3/S23", (True, True)),
        ("B3/S23", (False, False)),
        ("B2-a/S12", (True, False)),
        ("345/2/4", (False, True)),
        ("23/3/256", (True, True)),
        ("LifeHistory", (True, True)),
    ],
)
def test_kernels_assemble_without_spills(rule, wraps, card, ptxas, tmp_path):
    rule = Rule(rule)
    makers = warps.pack_program, warps.unpack_program, warps.count_program
    deepest = warps.advance_program(
        automaton_of(rule), warps.depths(automaton_of(rule))[0], 0, wraps
    )
    for program in (deepest, *(make(automaton_of(rule).planes) for make in makers)):
        (tmp_path / "kernel.ptx").write_text(program.ptx)
        command = [ptxas, "--verbose", f"--gpu-name={card}", "kernel.ptx"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        sizes = re.findall(r"(\d+) bytes (?:stack frame|spill)", done.stdout + done.stderr)
        assert sizes == ["0", "0", "0"]


@pytest.mark.parametrize("rule", ["345/2/4", "B03/S23:P"])
def test_a_device_array_is_recorded_stepped_and_saved(rule, gpu, tmp_path):
    boards = random_states((2, 5, 9), rule)
    for record in lifelab.spacetime, partial(lifelab.populations, by_state=True):
        actual = record(gpu.asarray(boards), 3, every=2, rule=rule).get()
        assert_array_equal(actual, record(boards, 3, every=2, rule=rule), strict=True)
    simulation = lifelab.Simulation(gpu.asarray(boards), rule=rule)
    simulation.advance(1)
    simulation.board = simulation.board
    simulation.advance(2)
    simulation.save(tmp_path / "run.npz")
    for board in simulation.board.get(), lifelab.Simulation.load(tmp_path / "run.npz").board:
        assert_array_equal(board, lifelab.evolve(boards, 3, rule=rule))
