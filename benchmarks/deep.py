"""Deep runs of regular patterns: HashLife and auto, beside Golly's HashLife and lifelib.

Run `python benchmarks/deep.py`, or name some cases: `python benchmarks/deep.py puzzle gotts`.
Every run has a fresh process. Reading the file and start-up are left out of the times. Memory is
the peak of the whole process, and in brackets how much of that the run added.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from harness import GOLLY_PATTERNS, bgolly, measured_process, print_machine, print_table

DOUBLINGS = {  # Each pattern runs for 2^doublings generations.
    "unlimited-novelty.mc": 17,
    "metacatacryst.mc": 32,
    "gotts-dots.mc": 42,
    "hashlife-oddity2.mc": 24,
    "metapixel-galaxy.mc.gz": 22,
    "puzzle.mc": 26,
    "totalperiodic.mc": 20,
    "broken-lines.mc": 21,
}
REPEATS = 3  # For the times that are compared with lifelib's. The others are taken once.


class Run(NamedTuple):
    population: int
    seconds: float
    peak: int  # bytes


def start_lifelab(path: str, engine: str, threads: int, memory: int | None) -> Callable[[int], int]:
    import lifelab

    pattern = lifelab.load(path)
    for warm in ("tiles", "hashlife") if engine == "auto" else (engine,):
        lifelab.named("acorn").evolve(100, engine=warm)

    def run(steps: int) -> int:
        simulation = lifelab.Simulation(pattern, engine=engine, threads=threads, memory=memory)
        simulation.advance(steps)
        return simulation.population

    return run


def start_lifelib(path: str) -> Callable[[int], int]:
    import lifelib

    pattern = lifelib.load_rules("b3s23").lifetree(n_layers=1, memory=4000).load(path)
    return lambda steps: pattern[steps].population


def run_here(program: str, steps: int, *arguments: object) -> None:
    run = {"lifelab": start_lifelab, "lifelib": start_lifelib}[program](*arguments)
    start = time.perf_counter()
    population = run(steps)
    print("\n", json.dumps([population, time.perf_counter() - start]))


def measure(program: str, path: Path, steps: int, *arguments: object, repeats: int = 1) -> Run:
    """Return the run of median time among some in fresh processes."""
    job = json.dumps([program, steps, str(path), *arguments])
    runs = []
    for _ in range(repeats):
        output, _, peak = measured_process([sys.executable, __file__, "--child", job])
        runs.append(Run(*json.loads(output.strip().splitlines()[-1]), peak))
    return sorted(runs, key=lambda run: run.seconds)[repeats // 2]


def megabytes(peak: int, idle: int) -> str:
    return f"{peak / 1e6:.0f} ({(peak - idle) / 1e6:.0f})"


def race(
    names: list[str], ratios: list[float], memory_rows: list[list[str]]
) -> Iterator[list[str]]:
    from lifelab._host.threads import core_count

    cores = core_count()
    for name in names:
        path, steps = GOLLY_PATTERNS / "HashLife" / name, 2 ** DOUBLINGS[name]
        golly = Run(*bgolly(path, steps, "HashLife"))
        lifelib = measure("lifelib", path, steps, repeats=REPEATS)
        one = measure("lifelab", path, steps, "hashlife", 1, None, repeats=REPEATS)
        every = measure("lifelab", path, steps, "hashlife", cores, None)
        auto = measure("lifelab", path, steps, "auto", cores, None)
        budget = one.peak // 4
        tight = measure("lifelab", path, steps, "hashlife", cores, budget)
        runs = golly, lifelib, one, every, auto
        assert {run.population for run in (*runs, tight)} == {golly.population}, name

        label = f"{name.partition('.')[0]}, 2^{DOUBLINGS[name]}"
        idle = measure("lifelab", path, 1, "hashlife", 1, None).peak
        memory_rows.append(
            [
                label,
                megabytes(golly.peak, bgolly(path, 1, "HashLife")[2]),
                megabytes(one.peak, idle),
                f"{budget / 1e6:.0f}",
                megabytes(tight.peak, idle),
                f"{tight.seconds:.2f}",
            ]
        )
        ratios.append(min(golly.seconds, lifelib.seconds) / one.seconds)
        yield [label, *(f"{run.seconds:.2f}" for run in runs), f"{ratios[-1]:.1f}"]


def main(wanted: list[str]) -> None:
    names = [name for name in DOUBLINGS if not wanted or any(part in name for part in wanted)]
    print_machine()
    print(f"Seconds, with lifelib {version('python-lifelib')}:\n")
    ratios, memory_rows = [], []
    engines = ["hashlife, 1 thread", "hashlife, all cores", "auto, all cores"]
    headings = ["Pattern", "Golly", "lifelib", *engines, "Faster peer / 1 thread"]
    print_table(headings, race(names, ratios, memory_rows))
    print(f"Geometric mean: {statistics.geometric_mean(ratios):.2f} times the faster peer.\n")
    print("Peak MB, with no budget and with a budget of a quarter of that peak:\n")
    headings = ["Pattern", "Golly", "hashlife", "Budget", "Within budget", "Seconds within budget"]
    print_table(headings, memory_rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        run_here(*json.loads(sys.argv[2]))
    else:
        main(sys.argv[1:])
