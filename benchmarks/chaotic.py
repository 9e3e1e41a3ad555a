"""The plane with no engine named: `auto` beside our own best engine, and beside Golly.

Run `LIFELAB_ISA=avx2 python benchmarks/chaotic.py --bgolly PROGRAM`, or name some of the parts:

    choice   soups and methuselahs, on auto, tiles, HashLife and both of Golly's algorithms
    rules    the same race under rules that this process has not yet compiled
    ash      settled ash with its gliders, on one thread of tiles and on QuickLife

All the engines are loaded first, and reading the file is left out, on both sides. A run is stopped
once it cannot be the best of its side, and all the populations must agree.
"""

import argparse
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import GOLLY_PATTERNS, print_machine, print_table

import lifelab
from lifelab._simulation import slices

ENGINES = "tiles", "hashlife"
SOUPS = 128, 320, 768, 1400, 2560  # Sides.
METHUSELAHS = "acorn.lif", "rabbits.lif", "iwona.rle", "lidka-predecessor.rle"
DOUBLINGS = 10, 12, 14, 16, 20
NEW_RULES = [  # A rule, a soup's side, and the doublings.
    ("B36/S23", 512, 14),
    ("B38/S23", 256, 16),
    ("B3/S238", 768, 10),
    ("B368/S245", 768, 12),
    ("B3678/S34678", 512, 12),
    ("B3/S2-i34q", 512, 12),
    ("B36/S238", 512, 20),
]
ASH = (256, 16), (768, 15), (1536, 14)  # A soup's side, and the doublings after it has settled.
SETTLED = 2**15
SLACK = 0.02  # Seconds that `auto` may lose on any run.
PATIENCE = 12  # Golly is stopped at this many times our seconds, and counted as done.
LONGEST = 2.5  # Or at these seconds, if that is over three times ours.
REPEATING = 0.2  # Seconds. A run is made again until they are spent, up to five times.

Timing = tuple[float, int | None]  # Seconds, and the population unless the run was stopped.


def best_of(run: Callable[[], Timing]) -> Timing:
    runs = [run()]
    while len(runs) < 5 and sum(seconds for seconds, _ in runs) < REPEATING:
        runs.append(run())
    return min(runs, key=lambda timing: timing[0])


class Race:
    """One pattern, which both sides read from one file."""

    def __init__(self, pattern: lifelab.Pattern, options: argparse.Namespace) -> None:
        self._options, self._path = options, Path(options.folder) / "pattern.rle"
        pattern.save(self._path)
        self._pattern = lifelab.load(self._path)
        self._stopped: dict[str, Timing] = {}  # A longer run would be stopped too.

    def ours(self, engine: str, steps: int, limit: float = math.inf, threads: int = 0) -> Timing:
        start = time.perf_counter()
        threads = threads or self._options.threads
        simulation = lifelab.Simulation(self._pattern, engine=engine, threads=threads)
        for _ in slices(simulation, steps):
            if simulation.generation < steps and time.perf_counter() - start > limit:
                return time.perf_counter() - start, None
        population = simulation.population
        return time.perf_counter() - start, population

    def golly(self, algorithm: str, steps: int, limit: float = math.inf) -> Timing:
        """Time bgolly from its report of generation 0 to its report of the last."""
        if self._stopped.get(algorithm, (0, None))[0] >= limit:
            return self._stopped[algorithm]
        command = [self._options.bgolly, "-a", algorithm, "-M", 4000, "-b", "-i", steps]
        command += ["-m", self._pattern.generation + steps]
        try:
            printed = subprocess.run(
                [*map(str, command), self._path],
                capture_output=True,
                text=True,
                check=True,
                timeout=min(limit + 0.1 + self._path.stat().st_size * 1e-7, 600),
            ).stdout
        except subprocess.TimeoutExpired:
            self._stopped[algorithm] = limit, None
            return limit, None
        (start, _), *_, (end, population) = re.findall(r"(\S+) pop ([\d,]+)", printed)
        return float(end) - float(start), int(population.replace(",", ""))

    def golly_at_best(self, steps: int, ours: Timing) -> Timing:
        limit = max(min(PATIENCE * ours[0], LONGEST), 3 * ours[0])
        first, second = ("QuickLife", "HashLife")[:: 1 if steps < 2**18 else -1]
        one = best_of(partial(self.golly, first, steps, limit))
        other = best_of(partial(self.golly, second, steps, one[0]))
        return quickest(one, other, agreeing=ours)


def quickest(*timings: Timing, agreeing: Timing) -> Timing:
    if {population for _, population in timings} - {None, agreeing[1]}:
        sys.exit(f"the populations differ: {timings} and {agreeing}")
    return min(timings, key=lambda timing: timing[0])


def shown(timing: Timing) -> str:
    return f"{'over ' * (timing[1] is None)}{1000 * timing[0]:.1f}"


def choice(options: argparse.Namespace) -> Iterator[list[object]]:
    patterns = {f"soup {side}": lifelab.soup(side, side, seed=options.seed) for side in SOUPS}
    for name in METHUSELAHS:
        patterns[Path(name).stem] = lifelab.load(GOLLY_PATTERNS / "Life/Methuselahs" / name)
    losses, leads = [], []
    for name, pattern in patterns.items():
        race = Race(pattern, options)
        for doublings in DOUBLINGS:
            auto = best_of(partial(race.ours, "auto", steps := 2**doublings))
            forced = [best_of(partial(race.ours, each, steps, 2 * auto[0])) for each in ENGINES]
            best, golly = quickest(*forced, agreeing=auto), race.golly_at_best(steps, auto)
            losses.append(max(auto[0] - SLACK, 0) / best[0])
            leads.append(golly[0] / auto[0])
            times = map(shown, (auto, *forced, golly))
            yield [name, f"2^{doublings}", *times, f"{losses[-1]:.2f}", f"{leads[-1]:.1f}"]
    yield ["worst", *[""] * 5, f"{max(losses):.2f}", f"{min(leads):.1f}"]
    yield ["geometric mean", *[""] * 6, f"{statistics.geometric_mean(leads):.1f}"]


def rules(options: argparse.Namespace) -> Iterator[list[object]]:
    for rule, side, doublings in NEW_RULES:
        race = Race(lifelab.soup(side, side, seed=options.seed, rule=rule), options)
        auto = race.ours("auto", 2**doublings)
        golly = race.golly_at_best(2**doublings, auto)
        yield [rule, side, f"2^{doublings}", shown(auto), shown(golly), f"{golly[0] / auto[0]:.1f}"]


def ash(options: argparse.Namespace) -> Iterator[list[object]]:
    for side, doublings in ASH:
        race = Race(lifelab.soup(side, side, seed=options.seed).evolve(SETTLED), options)
        steps = 2**doublings
        runs = [
            (race.ours("tiles", steps, threads=1), race.golly("QuickLife", steps)) for _ in range(7)
        ]
        tiles, golly = (quickest(*side, agreeing=runs[0][0]) for side in zip(*runs, strict=True))
        yield [side, f"2^{doublings}", shown(tiles), shown(golly), f"{golly[0] / tiles[0]:.1f}"]


PARTS = {
    "choice": (
        choice,
        ["pattern", "steps", "auto ms", "tiles ms", "hashlife ms", "Golly ms"],
        ["(auto - 20 ms) / best", "Golly / auto"],
    ),
    "rules": (rules, ["new rule", "soup", "steps", "auto ms", "Golly ms"], ["Golly / auto"]),
    "ash": (ash, ["ash of soup", "steps", "tiles ms", "QuickLife ms"], ["QuickLife / tiles"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--bgolly", default="bgolly")
    parser.add_argument("--seed", type=int, default=1, help="of the soups")
    parser.add_argument("--threads", type=int, help="every core by default")
    options = parser.parse_args()
    print_machine(options.bgolly)
    for engine in ENGINES:  # Long enough for every thread to take part.
        lifelab.soup(768, 768, seed=0).evolve(2048, engine=engine, threads=options.threads)
    with tempfile.TemporaryDirectory() as options.folder:
        for part, headings, ratios in map(PARTS.__getitem__, options.parts):
            print_table([*headings, *ratios], part(options))


if __name__ == "__main__":
    main()
