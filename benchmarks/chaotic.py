"""Chaotic patterns on the plane: the tile engine, auto and HashLife, beside Golly.

Run `python benchmarks/chaotic.py`, or name some cases: `python benchmarks/chaotic.py lidka`.
Each run is a fresh process. Reading the file and start-up are left out, on both sides.
"""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import GOLLY_PATTERNS, bgolly, measured_process, print_machine, print_table

import lifelab
from lifelab._host.threads import core_count

HASHLIFE_CAP = 3.0  # Seconds.
REPEATS = 3
LONG = 1.0  # Seconds. A run that takes longer is not repeated.


class Case(NamedTuple):
    name: str
    source: int | str  # The side of a 30% soup, or one of Golly's files.
    doublings: int  # It runs for 2^doublings generations.
    rule: str = "B3/S23"
    algorithm: str = "QuickLife"  # Golly's.


CHAOTIC = [
    Case("soup 1024", 1024, 15),
    Case("soup 4096", 4096, 12),
    Case("breeder", "Life/Breeders/breeder.lif", 14),
    Case("lidka", "Life/Methuselahs/lidka-predecessor.rle", 15),
]
OTHER_RULES = [
    Case("tlife soup 1024", 1024, 12, "B3/S2-i34q"),
    Case("Star Wars soup 256", 256, 8, "345/2/4", "Generations"),
]


def time_here(path: str, steps: int, engine: str, threads: int) -> tuple[int | None, float]:
    """Return the population and the seconds of one run; no population if it hit the cap."""
    pattern = lifelab.load(path)
    warm_up = lifelab.soup(512, 512, seed=0, rule=pattern.rule)
    for name in ("dense", "tiles", "hashlife") if engine == "auto" else (engine,):
        simulation = lifelab.Simulation(warm_up, engine=name, threads=threads)
        simulation.advance(8 if name == "hashlife" else 64)
    start = time.perf_counter()
    simulation = lifelab.Simulation(pattern, engine=engine, threads=threads)
    for _ in simulation._slices(steps):
        if engine == "hashlife" and time.perf_counter() - start > HASHLIFE_CAP:
            return None, HASHLIFE_CAP
    return simulation.population, time.perf_counter() - start


def time_lifelab(path: Path, steps: int, engine: str, threads: int, expected: int) -> float | None:
    """Return the median seconds, or None if over the cap."""
    times: list[float] = []
    while len(times) < REPEATS and max(times, default=0) < LONG:
        job = json.dumps([str(path), steps, engine, threads])
        output, _, _ = measured_process([sys.executable, __file__, "--one", job])
        population, seconds = json.loads(output)
        if population is None:
            return None
        if population != expected:
            sys.exit(f"{engine} on {path.name}: population {population}, Golly's {expected}")
        times.append(seconds)
    return statistics.median(times)


def time_golly(path: Path, steps: int, algorithm: str) -> tuple[int, float]:
    """Return the population and the median seconds."""
    runs = [bgolly(path, steps, algorithm)]
    while len(runs) < REPEATS and runs[0][1] < LONG:
        runs.append(bgolly(path, steps, algorithm))
    return runs[0][0], statistics.median(run[1] for run in runs)


def file_for(case: Case, folder: Path) -> Path:
    if isinstance(case.source, str):
        return GOLLY_PATTERNS / case.source
    path = folder / "soup.rle"
    lifelab.soup(case.source, case.source, seed=1, rule=case.rule).save(path)
    return path


def rows(cases: list[Case], folder: Path) -> Iterator[list[str]]:
    """Measure each case, and end with the geometric means of the ratios."""
    cores = core_count()
    ratios = []
    for case in cases:
        path, steps = file_for(case, folder), 2**case.doublings
        population, golly = time_golly(path, steps, case.algorithm)
        runs = [("tiles", 1), ("tiles", cores), ("auto", cores), ("hashlife", cores)]
        one, every, auto, hashlife = (time_lifelab(path, steps, *run, population) for run in runs)
        ratios.append([golly / one, golly / every, auto / min(every, hashlife or every)])
        yield [
            case.name,
            f"2^{case.doublings}",
            *(f"{seconds:.3f}" for seconds in (golly, one, every, auto)),
            f"{hashlife:.3f}" if hashlife else f"over {HASHLIFE_CAP:g}",
            *(f"{ratio:.2f}" for ratio in ratios[-1]),
        ]
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    yield ["geometric mean", *[""] * 6, *(f"{mean:.2f}" for mean in means)]


def main(names: list[str]) -> None:
    print_machine()
    headings = [
        *("pattern", "steps", "bgolly s", "tiles s, 1 thread", "tiles s, all cores", "auto s"),
        *("hashlife s", "bgolly / tiles, 1 thread", "bgolly / tiles, all cores", "auto / best"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for cases in (CHAOTIC, OTHER_RULES):
            wanted = [case for case in cases if not names or any(n in case.name for n in names)]
            if wanted:
                print_table(headings, rows(wanted, Path(folder)))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(time_here(*json.loads(sys.argv[2]))))
    else:
        main(sys.argv[1:])
