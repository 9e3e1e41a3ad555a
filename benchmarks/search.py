"""Soups a second, against a loop in which lifelib only evolves the same soups.

With --shares it instead compares a million soups with Catagolue's published census.
"""

import argparse
import json
import os
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import sqrt

from harness import LIFELAB, measured_process, print_machine, print_table, seconds

import lifelab
from lifelab._analysis.batch import Plan, census_soups
from lifelab._host.threads import core_count

ROOT, STEPS = "lifelab", 1 << 15
PEER_SOUPS, SOUPS, REPEATS = 3000, 24_000, 3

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


def lifelib_rate(findings) -> float:
    """Return lifelib's soups a second. Making the soups and counting their cells are not timed."""
    import lifelib

    tree = lifelib.load_rules("b3s23").lifetree(n_layers=1, memory=1000)
    soups = [tree.hashsoup("b3s23", "C1", f"{ROOT}{number}") for number in range(PEER_SOUPS)]
    ends = []
    elapsed = seconds(lambda: ends.extend(soup[STEPS] for soup in soups))
    for number in range(0, PEER_SOUPS, 100):
        ours = findings.soup(f"{ROOT}{number}").evolve(STEPS)
        assert ours.population == ends[number].population
    return PEER_SOUPS / elapsed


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


def speed() -> None:
    findings = lifelab.search(PEER_SOUPS, seed=ROOT)
    assert sum(findings.objects.values()) == 63_260, "the total that lifelib's classifier gives"
    peer = lifelib_rate(findings)
    expected = lifelab.search(SOUPS, seed=ROOT)  # Every timing then finds the memo equally warm.

    def job(threads: int) -> None:
        with only_cores(threads):
            assert lifelab.search(SOUPS, seed=ROOT, threads=threads) == expected

    counts = sorted({1, min(2, core_count()), core_count()})
    rounds = [{n: seconds(partial(job, n)) for n in counts} for _ in range(REPEATS)]
    rates = {n: SOUPS / statistics.median(times[n] for times in rounds) for n in counts}
    rows = [("lifelib, 2^15 steps and no census", 1, f"{peer:,.0f}", "1.0", "")]
    rows += [
        ("lifelab.search", n, f"{rate:,.0f}", f"{rate / peer:.1f}", f"{rate / rates[1]:.2f}")
        for n, rate in rates.items()
    ]
    print_table(["Soups of Life, C1", "Cores", "Soups/s", "x lifelib", "x one core"], rows)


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
    blocks = [census_soups(plan, first, size).objects for first in range(0, 400 * size, size)]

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
    parser.add_argument("--shares", nargs="?", type=int, const=10**6, metavar="SOUPS")
    parser.add_argument("--output", metavar="FILE", help="a search file that --shares resumes")
    arguments = parser.parse_args()
    print_machine()
    if arguments.shares:
        shares(arguments.shares, arguments.output)
    else:
        speed()
        headings = ["`lifelab search --soups`", "Seconds, all cores", "Peak MB"]
        print_table(headings, map(whole_command, (10_000, 100_000, 300_000)))
