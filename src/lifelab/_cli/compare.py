"""`lifelab compare`: race the classic programs, lifelab's engine and Golly."""

import json
from pathlib import Path

import click

from lifelab._cli.options import count_option, file_option, json_option
from lifelab._errors import InputError
from lifelab._host.columns import in_columns
from lifelab._host.files import check_writable
from lifelab._host.progress import progress_bar
from lifelab.classic import _compare
from lifelab.classic._compare import Timing

_SEED = 0


@click.command()
@count_option("--size", "The side of the board.", default=512)
@count_option("--steps", "Generations.", default=200)
@file_option("--plot", "Also draw the times.", "FILE.png")
@json_option
def command(size: int, steps: int, plot: Path | None, as_json: bool) -> None:
    """Time the classic Life programs against lifelab and Golly.

    The four Wolfram Language programs, Life as three morph calls, lifelab's engine, and bgolly if
    it is on PATH, run one random torus on one thread. The exit status is 1 if they disagree.

    \b
    Examples:
      lifelab compare
      lifelab compare --size 1024 --steps 100 --plot times.png
    """
    if plot is not None:
        if plot.suffix.lower() != ".png":
            raise InputError(f"--plot writes a .png file, not {plot}")
        check_writable(plot)
    timings = []
    with progress_bar("Comparing") as report:
        for timing in _compare.race(size, steps, _SEED):
            timings.append(timing)
            report(len(timings) / (len(_compare.PROGRAMS) + 1))
    engine = timings[0]
    timings.sort(key=lambda timing: timing.seconds)
    wrong = [timing.name for timing in timings if not timing.agrees]
    title = f"{size:,} x {size:,} torus, {steps:,} steps, one thread"

    if as_json:
        rows = [
            {**timing._asdict(), "ratio": timing.seconds / engine.seconds} for timing in timings
        ]
        print(json.dumps({"size": size, "steps": steps, "agree": not wrong, "programs": rows}))
    else:
        print(f"{title}\n\n{_table(timings, engine)}\n")
        if wrong:
            print(f"These disagree with lifelab: {', '.join(wrong)}.")
        else:
            print(f"All {len(timings)} agree, with a population of {engine.population:,}.")
        if len(timings) == len(_compare.PROGRAMS):
            print("Golly was left out: bgolly is not on PATH.")
    if plot is not None:
        _compare.plot(timings, title, plot)
    if wrong:
        raise SystemExit(1)


def _table(timings: list[Timing], engine: Timing) -> str:
    rows = [("program", "method", "seconds", "x lifelab")]
    for name, method, seconds, *_ in timings:
        rows.append((name, method, f"{seconds:.5f}", f"{seconds / engine.seconds:,.1f}"))
    return in_columns(rows, right=[2, 3], indent=0)
