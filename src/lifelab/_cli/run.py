"""`lifelab run`: evolve a pattern or an array, and report or save the result."""

import json
import math
from pathlib import Path
from typing import Any

import click
import numpy as np

from lifelab._cli.board_argument import boundary_option, origin, started
from lifelab._cli.options import count_option, file_option, json_option, threads_option
from lifelab._cli.pattern_argument import PatternArgument, pattern_argument
from lifelab._errors import InputError
from lifelab._formats import check_output
from lifelab._host.counts import parse_size
from lifelab._host.files import check_writable, write_whole
from lifelab._host.loading import working_clock
from lifelab._pattern import Pattern
from lifelab._rules import Rule
from lifelab._simulation import Simulation, Snapshot

_DRAWN_WIDTH, _DRAWN_HEIGHT = 80, 40


@click.command()
@count_option("--steps", "Generations: 1000, 1e12 or 2^40.", required=True)
@pattern_argument()
@boundary_option
@click.option(
    "--engine",
    metavar="NAME",
    default="auto",
    show_default=True,
    help="auto, dense, tiles, hashlife, streamlife or cuda.",
)
@threads_option
@click.option(
    "--memory",
    type=parse_size,
    metavar="SIZE",
    help="The engine's limit, such as 2GB.  [default: two thirds of the machine's]",
)
@file_option("--output", "Save the result, in the format of the file's suffix.")
@file_option("--history", "Record generation, population, bounding box and states.", "FILE.csv")
@file_option("--plot", "Draw the population curve.", "FILE.png")
@count_option(
    "--every", "Record each K-th generation.  [default: 1, or steps/1000 past 10,000]", "K"
)
@file_option("--checkpoint", "Keep progress in this .npz, .mc or .rle, and resume from it.")
@click.option(
    "--checkpoint-seconds",
    type=click.FloatRange(min=0),
    metavar="S",
    default=60,
    show_default=True,
    help="The time between checkpoints.",
)
@json_option
def command(
    given: PatternArgument,
    steps: int,
    boundary: str | None,
    engine: str,
    threads: int | None,
    memory: int | None,
    output: Path | None,
    history: Path | None,
    plot: Path | None,
    every: int | None,
    checkpoint: Path | None,
    checkpoint_seconds: float,
    as_json: bool,
) -> None:
    """Evolve a pattern or an array, and report or save the result.

    \b
    Examples:
      lifelab run gosper-gun --steps 1e12
      lifelab run breeder.rle --steps 2^20 --output later.mc
      lifelab run soup:4096x4096 --rule B3/S23:T --seed 1 --steps 10000 --json
      lifelab run acorn --steps 5206 --history acorn.csv --plot acorn.png
      lifelab run big.mc --steps 1e9 --checkpoint progress.mc
      lifelab run start.npz --rule model.py --boundary reflect --steps 1e4 --output end.npz
    """
    _check_files(given.source, output, history, plot, checkpoint)
    if every is not None and not (history or plot):
        raise InputError("--every is only for --history and --plot")
    if not checkpoint and _was_set("checkpoint_seconds"):
        raise InputError("--checkpoint-seconds is only for --checkpoint")
    if math.isnan(checkpoint_seconds):
        raise InputError("--checkpoint-seconds must be a number, not nan")
    start, seed = started(given, boundary)
    if output:
        _check_output(output, start)
    record = keeper = None
    if history or plot:
        from lifelab._view.history import History

        record = History(csv=history, plot=plot)
    if checkpoint:
        from lifelab._simulation.checkpoint import Checkpoint

        reading = " live cells" * given.live_cells
        keeper = Checkpoint(checkpoint, start, steps, seed, origin(given), reading)
        start, seed = keeper.resumed(start)

    simulation = Simulation(
        start, engine=engine, threads=threads, memory=memory, progress=True, seed=seed
    )
    is_pattern = isinstance(start, Pattern)
    del start  # A board may be a large part of the memory.
    began = working_clock()
    if keeper:
        keeper.run(simulation, checkpoint_seconds)
    elif record:
        record.follow(simulation, steps, every)
    else:
        simulation.advance(steps)
    seconds = working_clock() - began

    if record:
        record.save()
    if output and output.suffix.lower() == ".npz":
        simulation.save(output)
    elif output and is_pattern:
        simulation.pattern.save(output)
    elif output:
        with write_whole(output) as file:
            np.save(file, simulation.board)
    pattern = simulation.pattern if is_pattern else None
    (_print_json if as_json else _print_summary)(simulation, pattern, seconds)


def _check_output(path: Path, start: Pattern | Snapshot) -> None:
    """Refuse now a file that could not be written at the end."""
    suffix = path.suffix.lower()
    if suffix != ".npz" and isinstance(start, Pattern):
        check_output(path, start.rule)
        return
    if suffix != ".npz" and (suffix != ".npy" or isinstance(start.board, dict)):  # type: ignore[union-attr]
        raise InputError(f"{path}: save an array as .npz, or as .npy if its cells have no fields")
    check_writable(path)


def _was_set(option: str) -> bool:
    source = click.get_current_context().get_parameter_source(option)
    return source is not click.core.ParameterSource.DEFAULT


def _check_files(
    source: str, output: Path | None, history: Path | None, plot: Path | None, kept: Path | None
) -> None:
    """Refuse files that would overwrite one another, or the pattern that a rerun needs."""
    if kept and (history or plot):
        raise InputError("a resumed run has no history; use --checkpoint or --history and --plot")
    written = [path.resolve() for path in (output, history, plot, kept) if path]
    if len(set(written)) < len(written):
        raise InputError("--output, --history, --plot and --checkpoint each need their own file")
    if (kept or history or plot) and Path(source).resolve() in written:
        raise InputError(f"{source} is the pattern to run; write to another file")


def _totals(simulation: Simulation) -> Any:
    """Return the population as plain data: by field if there are fields, by board in a stack."""

    def plain(total: Any) -> Any:
        return total.tolist() if isinstance(total, np.ndarray) else total

    totals = simulation.population
    if isinstance(totals, tuple):
        return {name: plain(total) for name, total in totals._asdict().items()}  # type: ignore[attr-defined]
    return plain(totals)


def _rule_text(rule: Rule | list[Rule]) -> str:
    return f"{len(rule):,} rules" if isinstance(rule, list) else str(rule)


def _print_json(simulation: Simulation, pattern: Pattern | None, seconds: float) -> None:
    box = None if pattern is None else pattern.bounding_box
    report = {
        "generation": simulation.generation,
        "population": _totals(simulation) if pattern is None else pattern.population,
        "bounding_box": box and box._asdict(),
        "rule": _rule_text(simulation.rule),
        "engine": simulation.engine,
        "seconds": seconds,
    }
    print(json.dumps(report))


def _print_summary(simulation: Simulation, pattern: Pattern | None, seconds: float) -> None:
    box = None if pattern is None else pattern.bounding_box
    print(f"generation    {simulation.generation:,}")
    if pattern is None:
        print(f"population    {json.dumps(_totals(simulation))}")
    else:
        extent = f"{box.width:,} x {box.height:,} at ({box.x}, {box.y})" if box else "none"
        print(f"population    {pattern.population:,}")
        print(f"bounding box  {extent}")
    print(f"rule          {_rule_text(simulation.rule)}")
    print(f"engine        {simulation.engine}, {seconds:.3f} s")
    if pattern and box and box.width <= _DRAWN_WIDTH and box.height <= _DRAWN_HEIGHT:
        print()
        for row in pattern.to_numpy(box=box):
            print("".join(".O+"[min(state, 2)] for state in row))
