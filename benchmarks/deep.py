"""Deep runs of regular patterns: HashLife, StreamLife and auto, beside Golly and lifelib.

Run `python benchmarks/deep.py GROUP [NAME ...]`, where the group is one of these:

    deep      eight patterns of Golly's, on one thread and on all
    memory    the same, within a quarter of their memory or 20 MB
    scaling   their serial share, their batches, and the speed-up that those predict
    machines  self-constructing patterns and other giants
    tables    rule tables and trees, on one thread
    demonoid  the 0hd Demonoid's whole period

Patterns are looked for under Golly's folder and under `--patterns`; the machines are among the
very large patterns of das67333/gol_engines. Every run has a fresh process. Reading the file and
start-up are left out of the times, and all the populations must agree.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import GOLLY_PATTERNS, print_machine, print_table

# Each pattern runs for 2^doublings generations.
DEEP = {
    "unlimited-novelty.mc": 17,
    "metacatacryst.mc": 32,
    "gotts-dots.mc": 42,
    "hashlife-oddity2.mc": 24,
    "metapixel-galaxy.mc.gz": 22,
    "puzzle.mc": 26,
    "totalperiodic.mc": 20,
    "broken-lines.mc": 21,
}
MACHINES = {
    "0hd-demonoid-p438852.mc.gz": 19,
    "linear-propagator-p237228340.mc.gz": 26,
    "gemini.mc.gz": 17,
    "demonoid-c512-hashlife-friendly.mc.gz": 22,
    "pi.mc.gz": 26,
    "caterpillar.mc.gz": 8,
}
TABLES = {
    "primes.mc": 20,
    "Langtons-Loops.rle": 16,
    "Evoloop.rle": 13,
    "Devore-rep.rle": 20,
    "sphinx.mc.gz": 16,
}
DEMONOID_PERIOD = 438_852
MEGABYTES = 4000  # For every program.
LONG_RUN = 5  # Seconds. A shorter one is made three times.
TASKS_PER_WORKER = 6  # The share of a batch that is worth another thread.


class Run(NamedTuple):
    """A run that was stopped has no population."""

    population: int | None
    seconds: float
    details: Any = None

    def __str__(self) -> str:
        return f"over {self.seconds:.1f}" if self.population is None else f"{self.seconds:.2f}"


# In the child process.


def run_lifelab(
    path: str, steps: int, limit: float, engine: str, threads: int, memory: int = MEGABYTES * 10**6
) -> Run:
    import psutil

    import lifelab
    from lifelab._engines.hashlife import batches, store
    from lifelab._engines.registry import engines_for
    from lifelab._simulation import slices

    pattern = lifelab.load(path)
    for warm in set(engines_for(pattern.rule)) - {"dense"} if engine == "auto" else {engine}:
        chaos = lifelab.soup(300, 300, seed=1, rule=pattern.rule)
        chaos.evolve(2000 if pattern.rule.states == 2 else 16, engine=warm, threads=threads)
    shared = [timed(store, "in_parallel"), timed(batches, "solve")]
    process = psutil.Process()
    idle = peak = process.memory_info().rss

    start, engines = time.perf_counter(), []
    simulation = lifelab.Simulation(pattern, engine=engine, threads=threads, memory=memory)
    for _ in slices(simulation, steps):
        peak = max(peak, process.memory_info().rss)
        if simulation.engine not in engines[-1:]:
            engines.append(simulation.engine)
        if time.perf_counter() - start > limit:
            return Run(None, limit)
    population, seconds = simulation.population, time.perf_counter() - start

    details = {"engines": engines, "added": peak - idle, "shared": sum(map(sum, shared))}
    if engine == "hashlife":
        details["widths"] = simulation._run.engine._workers.records["widths"].sum(axis=0).tolist()
    return Run(population, seconds, details)


def timed(module: Any, name: str) -> list[float]:
    """Return a list that gains the seconds of each call of a module's function."""
    function, calls = getattr(module, name), []

    def wrapper(*arguments: object) -> None:
        start = time.perf_counter()
        function(*arguments)
        calls.append(time.perf_counter() - start)

    setattr(module, name, wrapper)
    return calls


def run_lifelib(path: str, steps: int, limit: float, layers: int) -> Run:
    import signal

    import lifelib

    pattern = lifelib.load_rules("b3s23").lifetree(n_layers=layers, memory=MEGABYTES).load(path)
    signal.setitimer(signal.ITIMER_REAL, limit)  # It ends the process.
    start = time.perf_counter()
    return Run(pattern[steps].population, time.perf_counter() - start)


# In the parent.


class Race:
    """Runs, each made once. With a record, a race that was broken off goes on where it was."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.limit = options, options.limit
        kept = options.record and options.record.exists()
        self._runs = json.loads(options.record.read_text()) if kept else {}

    def cases(self, doublings: dict[str, int]) -> Iterator[tuple[str, Path, int]]:
        """Yield the label, the file and the generations of each pattern that is wanted."""
        for name, power in doublings.items():
            if not self.options.names or any(part in name for part in self.options.names):
                yield f"{name.partition('.')[0]}, 2^{power}", self.find(name), 2**power

    def find(self, name: str) -> Path:
        folders = *self.options.patterns, GOLLY_PATTERNS
        for path in (path for folder in folders for path in folder.rglob(name)):
            return path.resolve()
        sys.exit(f"{name} is in none of the folders; name one with --patterns")

    def median(self, name: object, limit: float, run: Callable[[], Run]) -> Run:
        """Return the run of median time among three, or the only one if it is long."""
        if (key := json.dumps(name, default=str)) not in self._runs:
            runs = [run()]
            if runs[0].seconds < min(limit, LONG_RUN):
                runs += [run(), run()]
            self._runs[key] = sorted(runs, key=lambda each: each.seconds)[len(runs) // 2]
            if self.options.record:
                self.options.record.write_text(json.dumps(self._runs))
        return Run(*self._runs[key])

    def child(self, program: str, path: Path, steps: int, *more: object, limit: float = 0) -> Run:
        limit = min(limit or self.limit, self.limit)
        job = json.dumps([program, str(path), steps, limit, *more])

        def run() -> Run:
            with tempfile.TemporaryDirectory() as folder:  # lifelib unpacks files where it runs.
                command = [sys.executable, Path(__file__).resolve(), "--child", job]
                done = subprocess.run(command, stdout=subprocess.PIPE, cwd=folder, check=False)
            if program == "lifelib" and done.returncode < 0:
                return Run(None, limit)
            done.check_returncode()
            return Run(*json.loads(done.stdout.splitlines()[-1]))

        return self.median([program, path.name, *more], limit, run)

    def golly(self, path: Path, steps: int, algorithm: str = "HashLife", limit: float = 0) -> Run:
        limit = min(limit or self.limit, self.limit)
        command = [self.options.bgolly, "-a", algorithm, "-M", MEGABYTES]
        command += ["-s", f"{self.options.rules}{os.sep}"]

        def once(*arguments: object, timeout: float | None = None) -> tuple[bytes, float]:
            start, words = time.perf_counter(), [*map(str, (*command, *arguments, path))]
            done = subprocess.run(words, capture_output=True, check=True, timeout=timeout)
            return done.stdout, time.perf_counter() - start

        def run() -> Run:
            _, loading = once("-m", 0)
            try:
                output, seconds = once("-m", steps, "-i", steps, timeout=limit + loading)
            except subprocess.TimeoutExpired:
                return Run(None, limit)
            return Run(int(output.split()[-1].replace(b",", b"")), seconds - loading)

        return self.median(["golly", path.name], limit, run)


def fastest(*runs: Run) -> float:
    return min(run.seconds for run in runs)


def check(label: str, *runs: Run) -> None:
    assert len({run.population for run in runs} - {None}) == 1, f"{label}: {runs!r}"


def print_ratios(headings: list[str], rows: Iterator[list[Any]], ratios: int) -> None:
    """Print a table whose last few columns are ratios, and their geometric means."""
    columns: list[list[float]] = []

    def with_means() -> Iterator[list[Any]]:
        for row in rows:
            columns.append(row[-ratios:])
            yield [*row[:-ratios], *(f"{ratio:.2f}" for ratio in row[-ratios:])]
        means = (f"{statistics.geometric_mean(each):.2f}" for each in zip(*columns, strict=True))
        yield ["geometric mean", *[""] * (len(headings) - ratios - 1), *means]

    print_table(headings, with_means())


def deep(race: Race, cores: int) -> None:
    def rows() -> Iterator[list[Any]]:
        for label, *job in race.cases(DEEP):
            peers = race.golly(*job), race.child("lifelib", *job, 1)
            one, every = (race.child("lifelab", *job, "hashlife", n) for n in (1, cores))
            auto = race.child("lifelab", *job, "auto", cores)
            check(label, *peers, one, every, auto)
            ratios = one.seconds / every.seconds, fastest(*peers) / every.seconds
            yield [label, *peers, one, every, auto, *ratios]

    ours = ["hashlife, 1 thread", f"hashlife, {cores}", f"auto, {cores}"]
    ratios = [f"1 thread / {cores}", f"Faster peer / {cores} threads"]
    print_ratios(["Pattern", "Golly", "lifelib", *ours, *ratios], rows(), 2)


def memory(race: Race, cores: int) -> None:
    def rows() -> Iterator[list[Any]]:
        for label, *job in race.cases(DEEP):
            free = race.child("lifelab", *job, "hashlife", cores)
            budget = max(free.details["added"] // 4, 20 * 10**6)
            tight = race.child("lifelab", *job, "hashlife", cores, budget)
            check(label, free, tight)
            sizes = free.details["added"], budget, tight.details["added"]
            yield [label, free, tight, *(f"{size / 1e6:.0f}" for size in sizes)]

    headings = ["Seconds", "Seconds within budget", "MB added", "Budget", "MB added within it"]
    print_table(["Pattern", *headings], rows())


def scaling(race: Race, cores: int) -> None:
    """Predict by Amdahl's law, where a batch keeps as many threads busy as it has shares for."""

    def rows() -> Iterator[list[Any]]:
        for label, *job in race.cases(DEEP):
            one, every = (race.child("lifelab", *job, "hashlife", n) for n in (1, cores))
            serial, batches = 1 - one.details["shared"] / one.seconds, one.details["widths"][1:]
            widths = np.arange(1, len(batches) + 1)
            work = batches * widths / np.dot(batches, widths)
            busy = np.maximum(widths / TASKS_PER_WORKER, 1)
            busy[-1] = np.inf  # A full batch leaves more waiting.
            times = [serial + (1 - serial) * work @ (1 / busy.clip(max=n)) for n in (cores, 16)]
            shape = f"{serial:.0%}", f"{np.average(widths, weights=batches):.0f}", f"{work[-1]:.0%}"
            yield [label, *shape, one.seconds / every.seconds, *(1 / each for each in times)]

    shape = ["Serial share", "Mean batch", "Work in full batches"]
    gains = [f"Measured, {cores} threads", f"Predicted, {cores}", "Predicted, 16"]
    print_ratios(["Pattern", *shape, *gains], rows(), 3)


def machines(race: Race, cores: int) -> None:
    """Each run is stopped once it can no longer be the fastest of ours, or of the peers."""

    def rows() -> Iterator[list[Any]]:
        for label, *job in race.cases(MACHINES):
            auto = race.child("lifelab", *job, "auto", cores)
            forced = [
                race.child("lifelab", *job, engine, cores, limit=1.5 * auto.seconds)
                for engine in ("hashlife", "streamlife", "tiles")
            ]
            streams_first = auto.details["engines"][-1] == "streamlife"
            lifelib, limit = {}, race.limit
            for layers in (-1, 1) if streams_first else (1, -1):
                lifelib[layers] = race.child("lifelib", *job, layers, limit=limit)
                limit = lifelib[layers].seconds
            peers = race.golly(*job, limit=fastest(*lifelib.values())), lifelib[1], lifelib[-1]
            check(label, auto, *forced, *peers)
            ratios = fastest(*peers) / auto.seconds, auto.seconds / fastest(*forced)
            yield [label, *peers, *forced, auto, ", ".join(auto.details["engines"]), *ratios]

    peers = ["Golly", "lifelib's HashLife", "lifelib's StreamLife"]
    ours = ["hashlife", "streamlife", "tiles", "auto", "auto used"]
    print_ratios(["Pattern", *peers, *ours, "Fastest peer / auto", "auto / best"], rows(), 2)


def tables(race: Race, _: int) -> None:
    def rows() -> Iterator[list[Any]]:
        for label, path, steps in race.cases(TABLES):
            golly = race.golly(path, steps, "JvN" if "sphinx" in path.name else "RuleLoader")
            ours = [race.child("lifelab", path, steps, name, 1) for name in ("hashlife", "auto")]
            check(label, golly, *ours)
            yield [label, golly, *ours, *(golly.seconds / run.seconds for run in ours)]

    ratios = ["Golly / hashlife", "Golly / auto"]
    print_ratios(["Pattern", "Golly", "hashlife", "auto", *ratios], rows(), 2)


def demonoid(race: Race, _: int) -> None:
    import lifelab

    before, start = lifelab.load(race.find(next(iter(MACHINES)))), time.perf_counter()
    after = before.evolve(DEMONOID_PERIOD)
    seconds = time.perf_counter() - start
    dx, dy = (
        new - old for new, old in zip(after.bounding_box, before.bounding_box[:2], strict=False)
    )
    assert after == before.translate(dx, dy)
    print(f"After {DEMONOID_PERIOD:,} generations, its {after.population:,} cells are the same,")
    print(f"moved by ({dx}, {dy}). That took {seconds:.1f} s on auto, start-up included.")


def main() -> None:
    from lifelab._host.threads import core_count

    groups = {
        group.__name__: group for group in (deep, memory, scaling, machines, tables, demonoid)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("group", choices=groups, nargs="?", default="deep")
    parser.add_argument("names", nargs="*", help="parts of the names of the patterns to run")
    parser.add_argument("--patterns", type=Path, action="append", default=[], metavar="FOLDER")
    parser.add_argument("--rules", type=Path, default=GOLLY_PATTERNS.with_name("Rules"))
    parser.add_argument("--bgolly", default="bgolly", metavar="PROGRAM")
    parser.add_argument("--limit", type=float, default=70, help="seconds for any one run")
    parser.add_argument("--record", type=Path, help="a file that keeps finished runs for next time")
    options = parser.parse_args()
    os.environ["LIFELAB_RULES"] = str(options.rules.resolve())
    print_machine()
    banner = subprocess.run([options.bgolly], capture_output=True, text=True, check=False)
    golly = " ".join((banner.stdout + banner.stderr).split()[2:4])
    print(f"Seconds, beside {golly} and lifelib {version('python-lifelib')}:\n")
    groups[options.group](Race(options), core_count())


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        program, *job = json.loads(sys.argv[2])
        print("\n", json.dumps({"lifelab": run_lifelab, "lifelib": run_lifelib}[program](*job)))
    else:
        main()
