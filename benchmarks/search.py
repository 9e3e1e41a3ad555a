"""Soups a second and the counts of every object, beside apgsearch on the same soups.

An apgsearch binary is built for one rule and symmetry, so give --apgsearch once for each race. It
is run offline: `-t 1` stops the upload, and `-v 0` the peer review. Without one, this measures the
gain from more cores, and the memory. --shares compares a million soups with Catagolue's census.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from math import sqrt
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from harness import LIFELAB, measured_process, print_machine, print_table

import lifelab
from lifelab._analysis.batch import Plan, census_soups
from lifelab._host.threads import core_count

ROOT = "lifelab"

# A fresh process, so that it knows no shapes. A search of one soup first loads the kernels.
TIMED_SEARCH = """
import json, sys, time, lifelab
soups, root, rule, symmetry, threads = json.loads(sys.argv[1])
lifelab.search(1, seed=root, rule=rule, symmetry=symmetry)
start = time.perf_counter()
found = lifelab.search(soups, seed=root, rule=rule, symmetry=symmetry, threads=threads)
print(json.dumps([time.perf_counter() - start, found.objects]))
"""

# Per cent of all objects in Catagolue's b3s23/C1 census, as copied on 2026-11-20 into
# docs/data/catagolue-b3s23-C1.tsv of the GitHub repository jprodgers/jetcarp.
PUBLISHED = {
    "xs4_33": 30.887,
    "xp2_7": 28.685,
    "xs6_696": 16.368,
    "xq4_153": 8.791,
    "xs7_2596": 4.829,
    "xs5_253": 4.456,
    "xs6_356": 3.076,
    "xs4_252": 0.972,
    "xs8_6996": 0.946,
    "xs7_25ac": 0.313,
    "xp2_7e": 0.219,
    "xs12_g8o653z11": 0.159,
}


@contextmanager
def only_cores(count: int) -> Iterator[None]:
    """Keep to so many cores, where the system allows it, so that the adding up gets no other."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def our_search(soups: int, rule: str, symmetry: str, threads: int = 1) -> tuple[float, Counter]:
    """Return the seconds of a search, after start-up, and its counts."""
    command = [
        sys.executable,
        "-c",
        TIMED_SEARCH,
        json.dumps([soups, ROOT, rule, symmetry, threads]),
    ]
    with only_cores(threads):
        elapsed, objects = json.loads(subprocess.check_output(command))
    return elapsed, Counter(objects)


def their_search(binary: Path, soups: int, limit: float) -> tuple[float, Counter, str, str]:
    """Return apgsearch's seconds and counts, and the rule and symmetry that it is built for."""
    command = [binary.resolve(), "-t", "1", "-v", "0", "-L", "1", "-n", str(soups), "-s", ROOT]
    with TemporaryDirectory() as folder, only_cores(1):
        start = perf_counter()
        subprocess.run(
            command, cwd=folder, input="", capture_output=True, timeout=limit, check=True
        )
        elapsed, log = perf_counter() - start, next(Path(folder).glob("log.*")).read_text()
    fields = dict(re.findall(r"^@(\w+) (.+)$", log, re.MULTILINE))
    rows = log.partition("@CENSUS TABLE")[2].partition("@SAMPLE")[0].split()
    counts = Counter(dict(zip(rows[::2], map(int, rows[1::2]), strict=True)))
    return elapsed, counts, fields["RULE"], fields["SYMMETRY"]


def race(binary: Path, soups: int, repeats: int, limit: float) -> None:
    """Run the two in turn, and print their median rates and every count that differs."""
    theirs, ours = [], []
    for _ in range(repeats):
        try:
            elapsed, their_counts, rule, symmetry = their_search(binary, soups, limit)
        except subprocess.TimeoutExpired:
            print(f"{binary.name} did not finish {soups:,} soups in {limit:.0f} s\n")
            return
        theirs.append(soups / elapsed)
        elapsed, our_counts = our_search(soups, rule, symmetry)
        ours.append(soups / elapsed)
    peer, own = statistics.median(theirs), statistics.median(ours)
    row = f"{rule} {symmetry}", f"{peer:,.0f}", f"{own:,.0f}", f"{own / peer:.2f}"
    print_table(["One core", "apgsearch, soups/s", "lifelab", "Ratio"], [row])
    codes = sorted(our_counts.keys() | their_counts.keys())
    differing = [
        (c, their_counts[c], our_counts[c]) for c in codes if our_counts[c] != their_counts[c]
    ]
    print(f"{len(codes) - len(differing)} of {len(codes)} kinds of object have the same count")
    print_table(["Object", "apgsearch", "lifelab"], differing)


def scaling(soups: int) -> None:
    counts = sorted({1, min(2, core_count()), core_count()})
    rates = {n: soups / our_search(soups, "B3/S23", "C1", n)[0] for n in counts}
    rows = [(n, f"{rate:,.0f}", f"{rate / rates[1]:.2f}") for n, rate in rates.items()]
    print_table(["Cores", "Soups/s", "x one core"], rows)


def whole_command(soups: int) -> tuple[str, ...]:
    printed, elapsed, peak = measured_process(
        [*LIFELAB, "search", "--soups", soups, "--seed", ROOT, "--json"]
    )
    assert json.loads(printed)["soups"] == soups
    return f"{soups:,}", f"{elapsed:.1f}", f"{peak / 1e6:.0f}"


def shares(soups: int, output: str | None) -> None:
    """Compare shares. Objects come in clumps, so errors are estimated from blocks of soups."""
    findings = lifelab.search(soups, seed=ROOT, output=output, progress=True)
    total, size = sum(findings.objects.values()), 50
    plan = Plan(ROOT, findings.rule, "C1")
    blocks = [census_soups(plan, range(n, n + size)).objects for n in range(0, 400 * size, size)]

    def row(code: str, published: float) -> tuple[str, ...]:
        share = findings.objects.get(code, 0) / total
        spread = statistics.stdev(block[code] - share * block.total() for block in blocks)
        error = 100 * spread * sqrt(soups / size) / total
        # The published figure is rounded to 0.001, which is a small error of its own.
        sigmas = (100 * share - published) / sqrt(error**2 + 0.001**2 / 12)
        figures = f"{100 * share:.3f} ± {error:.3f}", f"{published:.3f}", f"{sigmas:+.1f}"
        return findings.names.get(code, code), *figures

    print(f"{soups:,} soups, {findings.unsettled} unsettled, {total:,} objects\n")
    headings = ["Object", "Found, %", "Published, %", "Standard errors apart"]
    print_table(headings, (row(*item) for item in PUBLISHED.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--apgsearch", action="append", type=Path, default=[], metavar="PATH")
    parser.add_argument("--soups", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--limit", type=float, default=120, help="seconds for one run of apgsearch")
    parser.add_argument("--shares", nargs="?", type=int, const=10**6, metavar="SOUPS")
    parser.add_argument("--output", metavar="FILE", help="a search file that --shares resumes")
    arguments = parser.parse_args()
    print_machine()
    if arguments.shares:
        shares(arguments.shares, arguments.output)
    elif arguments.apgsearch:
        for binary in arguments.apgsearch:
            race(binary, arguments.soups, arguments.repeats, arguments.limit)
    else:
        scaling(arguments.soups)
        headings = ["`lifelab search --soups`", "Seconds, all cores", "Peak MB"]
        print_table(
            headings,
            map(whole_command, (arguments.soups // 10, arguments.soups, 10 * arguments.soups)),
        )
