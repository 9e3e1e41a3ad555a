"""The dense engine beside this core's gate limit, np.roll, scipy.ndimage and bgolly."""

import os
import random
import statistics
import sys
import tempfile
import timeit
import tracemalloc
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from harness import (
    LIFELAB,
    bgolly,
    measured_process,
    median_seconds,
    print_machine,
    print_table,
    random_board,
    roll_step,
    seconds,
)
from scipy import ndimage

import lifelab
from lifelab._compiler.circuit import circuits
from lifelab._compiler.gates import MAJORITY
from lifelab._compiler.language import Code, Variable
from lifelab._compiler.targets import host_target

LIFE = "B3/S23"
Row = tuple[object, ...]
board_of = cache(random_board)


def gate_limit() -> float:
    """Return the cell updates a second that this core would reach if gates were its only work."""
    target, chains, turns = host_target(), 12, 20_000_000
    code = Code("gates", target, 1)
    memory = code.arguments[0].pointer(code.vector)
    values, one, other = [Variable(memory[i]) for i in range(chains)], memory[12], memory[13]
    with code.loop(turns):
        for value in values:
            value.value = code.gate(MAJORITY, value.value, one, other)
    for index, value in enumerate(values):
        memory[index] = value.value
    kernel, words = code.compile(), np.arange(14 * target.lanes)
    fastest = min(seconds(lambda: kernel(words.ctypes.data)) for _ in range(7))
    life = circuits(lifelab.Rule(LIFE), ternary=True)[0]
    return chains * turns / fastest * 64 * target.lanes / life.size()


def rate(width: int, height: int, steps: int, repeats: int = 5, **options: object) -> float:
    """Return lifelab's cell updates a second, packing included. No cycle is skipped."""
    board, options = board_of(height, width), {"engine": "dense", "threads": 1, **options}
    lifelab.evolve(board, 1, **options)
    taken = median_seconds(lambda: lifelab.evolve(board, steps, **options), repeats)
    return board.size * steps / taken


def giga(updates: float) -> str:
    return f"{updates / 1e9:.3g}"


def scipy_step(board: np.ndarray) -> np.ndarray:
    total = ndimage.convolve(board, np.ones((3, 3), np.uint8), mode="wrap")
    return ((total == 3) | (board == 1) & (total == 4)).view(np.uint8)


def peer_rates() -> dict[str, float]:
    """Return the peers' rates on the 4096 x 4096 torus, having checked their answers."""
    board, rates = board_of(4096, 4096), {}
    for name, step in {"np.roll": roll_step, "scipy.ndimage": scipy_step}.items():
        assert np.array_equal(step(board), lifelab.evolve(board, 1))
        rates[name] = board.size / median_seconds(lambda step=step: step(board))
    with tempfile.TemporaryDirectory() as folder:
        pattern, path = lifelab.Pattern.from_numpy(board, rule="B3/S23:T"), Path(folder, "soup.rle")
        pattern.save(path)
        population, taken, _ = bgolly(path, 64)
        assert population == pattern.evolve(64).population
    return rates | {"bgolly": board.size * 64 / taken}


def sizes(limit: float, life: float) -> Iterator[Row]:
    for width, height, steps, repeats in [
        (4096, 4096, 4000, 5),
        (32768, 32768, 500, 3),
        (1000, 1001, 20_000, 5),
        (4097, 4099, 2000, 5),
        (513, 2049, 20_000, 5),
        (20_011, 301, 4000, 5),
        (301, 20_011, 4000, 5),
        (256, 256, 200_000, 5),
    ]:
        one, two = (rate(width, height, steps, repeats, threads=n) for n in (1, 2))
        shares = f"{one / limit:.0%}", f"{one / life:.2f}"
        yield f"{width} x {height}", steps, giga(one), *shares, giga(two), f"{two / one:.2f}"
    board_of.cache_clear()


def rules(life: float) -> Iterator[Row]:
    def row(label: str, rule: str, **options: object) -> Row:
        speed = rate(4096, 4096, 1000, 3, rule=rule, **options)
        return label, size(rule), giga(speed), f"{speed / life:.2f}"

    def size(rule: str) -> int:
        return circuits(lifelab.Rule(rule), ternary=True)[0].size()

    def digits() -> str:
        return "".join(digit for digit in "12345678" if chance.random() < 0.5)

    chance = random.Random(0)
    hardest = max((f"B{digits()}/S{digits()}" for _ in range(200)), key=size)
    yield row("B3/S23, dead edges", LIFE, boundary="dead")
    yield row(f"{hardest}, the largest of 200 random B/S circuits", hardest)
    for rule in ("B36/S23", "B3678/S34678", "B2-a/S12", "B3/S2-i34q", "B3-cnqy/S23-k4r", "345/2/4"):
        yield row(rule, rule)


def instruction_sets(roll: float) -> Iterator[Row]:
    from lifelab._compiler.targets import runnable_targets

    for target in runnable_targets():
        os.environ["LIFELAB_ISA"] = target.name
        speed = rate(4096, 4096, 2000, 3)
        yield target.name, giga(speed), f"{speed / roll:.0f}"
    del os.environ["LIFELAB_ISA"]


def overheads() -> Iterator[Row]:
    small = board_of(64, 64)
    random_map = lifelab.Rule._from_table(random.Random(0).getrandbits(511) << 1)
    for label, rule in [("B/S", "B357/S1358"), ("Hensel", "B3-k/S23-a4i"), ("MAP", random_map)]:
        taken = seconds(lambda rule=rule: lifelab.evolve(small, 1, rule=rule))
        yield f"First use of a {label} rule", f"{taken:.3f} s", ""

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


def main() -> None:
    print_machine()
    limit, peers, life = gate_limit(), peer_rates(), rate(4096, 4096, 4000)
    print_table(
        ["4096 x 4096 torus, one thread", "G updates/s", "lifelab's ratio"],
        [
            (name, giga(speed), f"{life / speed:.2f}" if speed >= life else f"{life / speed:,.0f}")
            for name, speed in {"gate limit": limit, "lifelab": life, **peers}.items()
        ],
    )
    print_table(
        ["Torus", "Steps", "1 thread", "Of the limit", "Of 4096²", "2 threads", "Gain"],
        sizes(limit, life),
    )
    print_table(["Rule", "Gates", "1 thread", "Of Life's"], rules(life))
    print_table(["Code", "1 thread", "Times np.roll"], instruction_sets(peers["np.roll"]))
    print_table(["Cost", "lifelab", "Beside it"], overheads())


if __name__ == "__main__":
    main()
