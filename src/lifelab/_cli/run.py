"""`lifelab run`: evolve a pattern, and report or save the result."""

import json
import math
from pathlib import Path

import click

from lifelab._cli.options import count_option, file_option, json_option, threads_option
from lifelab._cli.pattern_argument import PatternArgument, pattern_argument
from lifelab._errors import InputError
from lifelab._formats import check_output
from lifelab._host.counts import parse_size
from lifelab._host.loading import working_clock
from lifelab._pattern import Pattern
from lifelab._simulation import Simulation

_DRAWN_WIDTH, _DRAWN_HEIGHT = 80, 40


@click.command()
@count_option("--steps", "Generations: 1000, 1e12 or 2^40.", required=True)
@pattern_argument()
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
@file_option("--checkpoint", "Keep progress in this .mc or .rle, and resume from it.")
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
    """Evolve a pattern, and report or save the result.

    \b
    Examples:
      lifelab run gosper-gun --steps 1e12
      lifelab run breeder.rle --steps 2^20 --output later.mc
      lifelab run soup:4096x4096 --rule B3/S23:T --seed 1 --steps 10000 --json
      lifelab run acorn --steps 5206 --history acorn.csv --plot acorn.png
      lifelab run big.mc --steps 1e9 --checkpoint progress.mc
    """
    _check_files(given.source, output, history, plot, checkpoint)
    if every is not None and not (history or plot):
        raise InputError("--every is only for --history and --plot")
    if not checkpoint and _was_set("checkpoint_seconds"):
        raise InputError("--checkpoint-seconds is only for --checkpoint")
    if math.isnan(checkpoint_seconds):
        raise InputError("--checkpoint-seconds must be a number, not nan")
    start = given.open()
    if output:
        check_output(output, start.rule)
    record = keeper = None
    if history or plot:
        from lifelab._view.history import History

        record = History(csv=history, plot=plot)
    if checkpoint:
        from lifelab._cli.checkpoint import Checkpoint

        keeper = Checkpoint(checkpoint, given, start, steps)
        start = keeper.resumed(start)

    simulation = Simulation(
        start, engine=engine, threads=threads, memory=memory, progress=True, seed=given.seed
    )
    del start  # A board may be a large part of the memory.
    began = working_clock()
    if keeper:
        keeper.run(simulation, checkpoint_seconds)
    elif record:
        record.follow(simulation, steps, every)
    else:
        simulation.advance(steps)
    seconds = working_clock() - began

    result = simulation.pattern
    if record:
        record.save()
    if output:
        result.save(output)
    (_print_json if as_json else _print_summary)(result, simulation.engine, seconds)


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


def _print_json(result: Pattern, engine: str, seconds: float) -> None:
    box = result.bounding_box
    report = {
        "generation": result.generation,
        "population": result.population,
        "bounding_box": box and box._asdict(),
        "rule": str(result.rule),
        "engine": engine,
        "seconds": seconds,
    }
    print(json.dumps(report))


def _print_summary(result: Pattern, engine: str, seconds: float) -> None:
    box = result.bounding_box
    extent = f"{box.width:,} x {box.height:,} at ({box.x}, {box.y})" if box else "none"
    print(f"generation    {result.generation:,}")
    print(f"population    {result.population:,}")
    print(f"bounding box  {extent}")
    print(f"rule          {result.rule}")
    print(f"engine        {engine}, {seconds:.3f} s")
    if box and box.width <= _DRAWN_WIDTH and box.height <= _DRAWN_HEIGHT:
        print()
        for row in result.to_numpy(box=box):
            print("".join(".O+"[min(state, 2)] for state in row))
