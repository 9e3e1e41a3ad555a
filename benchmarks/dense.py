"""The dense engine beside this core's gate limit, np.roll, scipy.ndimage and bgolly.

Rates are in billions of cell updates a second. Arguments choose tables by name.
"""

import os
import random
import statistics
import sys
import tempfile
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from harness import (
    LIFELAB,
    bgolly,
    measured_process,
    print_machine,
    print_table,
    random_board,
    roll_step,
    seconds,
    seconds_in_turn,
)
from scipy import ndimage

import lifelab
from lifelab._compiler.circuit import circuits
from lifelab._compiler.gates import MAJORITY
from lifelab._compiler.language import Code, Variable
from lifelab._compiler.targets import host_target, runnable_targets
from lifelab._host.threads import in_parallel
from lifelab._rules import automaton_of, rule_from_table

LIFE = "B3/S23"
AWKWARD_SIZES = [(1000, 1001), (4097, 4099), (513, 2049), (20_011, 301), (301, 20_011)]
AWKWARD_SIZES += [(256, 256), (257, 257)]
RULES = ["B36/S23", "B3678/S34678", "B2-a/S12", "B3/S2-i34q", "B3-cnqy/S23-k4r", "345/2/4"]
Row = tuple[object, ...]
board_of = cache(random_board)


class Work(NamedTuple):
    updates: int
    run: Callable[[], object]


def gates_alone(threads: int = 1) -> Work:
    """Return the limit: chains of gates in registers, counted as the Life cells they could do."""
    target, chains, turns = host_target(), 12, 50_000_000
    code = Code("gates", target, 1)
    memory = code.arguments[0].pointer(code.vector)
    values, one, other = [Variable(memory[i]) for i in range(chains)], memory[12], memory[13]
    with code.loop(turns):
        for value in values:
            value.value = code.gate(MAJORITY, value.value, one, other)
    for index, value in enumerate(values):
        memory[index] = value.value
    kernel, words = code.compile(), np.arange(14 * target.lanes)
    life = circuits(automaton_of(lifelab.Rule(LIFE)), ternary=True)[0]
    updates = threads * chains * turns * 64 * target.lanes // life.size()
    return Work(updates, lambda: in_parallel(lambda _: kernel(words.ctypes.data), threads))


def evolving(width: int, height: int, steps: int, **options: object) -> Work:
    """Return a call of lifelab.evolve, packing included. It skips no cycles."""
    board, options = board_of(height, width), {"engine": "dense", "threads": 1, **options}
    lifelab.evolve(board, 1, **options)
    return Work(board.size * steps, lambda: lifelab.evolve(board, steps, **options))


def advancing(width: int, height: int, steps: int, threads: int) -> Work:
    """Return a call of Simulation.advance, whose board is never held at a byte a cell."""
    soup = lifelab.soup(width, height, rule="B3/S23:T", seed=0)
    simulation = lifelab.Simulation(soup, engine="dense", threads=threads)
    return Work(width * height * steps, lambda: simulation.advance(steps))


def rates(*works: Work, rounds: int = 5) -> list[float]:
    """Return median updates a second."""
    medians = map(statistics.median, seconds_in_turn([work.run for work in works], rounds))
    return [work.updates / median for work, median in zip(works, medians, strict=True)]


def giga(updates: float) -> str:
    return f"{updates / 1e9:.3g}"


def scipy_step(board: np.ndarray) -> np.ndarray:
    total = ndimage.convolve(board, np.ones((3, 3), np.uint8), mode="wrap")
    return ((total == 3) | (board == 1) & (total == 4)).view(np.uint8)


def peers() -> Iterator[Row]:
    board = board_of(4096, 4096)
    for step in (roll_step, scipy_step):
        assert np.array_equal(step(board), lifelab.evolve(board, 1))
    with tempfile.TemporaryDirectory() as folder:
        pattern, path = lifelab.Pattern.from_numpy(board, rule="B3/S23:T"), Path(folder, "soup.rle")
        pattern.save(path)
        population, taken, _ = bgolly(path, 64)
        assert population == pattern.evolve(64).population
    roll, convolve = rates(*(Work(board.size, partial(f, board)) for f in (roll_step, scipy_step)))
    others = {"np.roll": roll, "scipy.ndimage": convolve, "bgolly": board.size * 64 / taken}
    for target in runnable_targets():
        with mock.patch.dict(os.environ, LIFELAB_ISA=target.name):
            [ours] = rates(evolving(4096, 4096, 4000), rounds=3)
        ratios = (f"{ours / theirs:,.0f}" for theirs in others.values())
        yield f"lifelab, {target.name}", giga(ours), *ratios
    for name, theirs in others.items():
        yield name, giga(theirs), "", "", ""


def limits() -> Iterator[Row]:
    tori = (evolving, 4096, 8000), (evolving, 32768, 500), (advancing, 32768, 500)
    works = [gates_alone(1), gates_alone(2)]
    works += [make(side, side, steps, threads=n) for make, side, steps in tori for n in (1, 2)]
    limit, two_limits, *speeds = rates(*works)
    yield "Gates in registers", giga(limit), "", giga(two_limits), f"{two_limits / limit:.2f}"
    for (make, side, steps), one, two in zip(tori, speeds[::2], speeds[1::2], strict=True):
        label = f"{side} x {side}, {steps} steps, {'evolve' if make is evolving else 'Simulation'}"
        yield label, giga(one), f"{one / speeds[0]:.0%}", giga(two), f"{two / one:.2f}"
    board_of.cache_clear()


def variations() -> Iterator[Row]:
    def row(label: str, work: Work) -> Row:
        life, speed = rates(evolving(4096, 4096, 1000), work)
        return label, giga(speed), f"{speed / life:.2f}"

    def gates(rule: str) -> int:
        return circuits(automaton_of(lifelab.Rule(rule)), ternary=True)[0].size()

    def digits() -> str:
        return "".join(digit for digit in "12345678" if chance.random() < 0.5)

    for width, height in AWKWARD_SIZES:
        yield row(f"{width} x {height}", evolving(width, height, 10**10 // (width * height)))
    yield row("dead edges", evolving(4096, 4096, 1000, boundary="dead"))
    chance = random.Random(0)
    largest = max((f"B{digits()}/S{digits()}" for _ in range(200)), key=gates)
    for rule in (largest, *RULES):
        yield row(f"{rule}, {gates(rule)} gates", evolving(4096, 4096, 500, rule=rule))


def overheads() -> Iterator[Row]:
    small = board_of(64, 64)
    tables = [random.Random(seed).getrandbits(511) << 1 for seed in range(5)]
    for label, rules in [
        ("B/S", [f"B357/S1{digit}8" for digit in "23456"]),
        ("Hensel", [f"B3-{letter}/S23-a4i" for letter in "kcenq"]),
        ("MAP", map(rule_from_table, tables)),
    ]:
        times = [seconds(partial(lifelab.evolve, small, 1, rule=rule)) for rule in rules]
        middle, longest = f"{statistics.median(times):.3f} s", f"longest of 5: {max(times):.3f} s"
        yield f"First use of a {label} rule", middle, longest

    ours, theirs = (
        min(timeit.repeat(job, number=500, repeat=9)) / 500 * 1e6
        for job in (lambda: lifelab.evolve(small, 1), lambda: roll_step(small))
    )
    yield "One warm step of 64 x 64", f"{ours:.0f} µs", f"np.roll: {theirs:.0f} µs"

    run = [*LIFELAB, "run", "soup:64x64", "--rule", "B3/S23:T", "--steps", 100]
    commands = run, [sys.executable, "-c", "import numpy"]
    times = [[measured_process(command)[1] for command in commands] for _ in range(9)]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    beside = f"`import numpy`: {theirs:.3f} s; ratio {ours / theirs:.1f}"
    yield "A small `lifelab run`", f"{ours:.3f} s", beside

    soup = lifelab.soup(16384, 16384, rule="B3/S23:T", seed=0)
    for steps in (200, 10_000):
        tracemalloc.start()
        lifelab.Simulation(soup).advance(steps)
        bits = tracemalloc.get_traced_memory()[1] * 8 / 16384**2
        tracemalloc.stop()
        yield f"Engine's peak, 16384 x 16384, {steps} steps", f"{bits:.2f} bits a cell", ""

    run = [*LIFELAB, "run", "soup:65536x65536", "--rule", "B3/S23:T", "--steps", 100]
    _, taken, peak = measured_process(run)
    yield "65536 x 65536 from the shell, 100 steps", f"{peak / 1e9:.2f} GB", f"{taken:.1f} s"


TABLES = {
    limits: ["Torus", "1 thread", "Share of 4096 x 4096", "2 threads", "Gain"],
    peers: ["4096 x 4096, 1 thread", "Rate", "Times np.roll", "Times SciPy", "Times bgolly"],
    variations: ["Instead of Life on a 4096 x 4096 torus", "Rate", "Share of its rate"],
    overheads: ["Cost", "lifelab", "Beside it"],
}

if __name__ == "__main__":
    print_machine()
    for rows, headings in TABLES.items():
        if rows.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print_table(headings, rows())
