"""`lifelab run`: evolve a pattern, and report or save the result."""

import json
from pathlib import Path
from time import perf_counter
from typing import Annotated

import typer

from lifelab._cli.options import (
    DensityOption,
    EngineOption,
    JsonOption,
    MemoryOption,
    PatternArgument,
    RuleOption,
    SeedOption,
    StepsOption,
    ThreadsOption,
    count,
    open_pattern,
)
from lifelab._errors import InputError
from lifelab._formats import check_output
from lifelab._pattern import Pattern
from lifelab._simulation import Simulation

_DRAWN_WIDTH, _DRAWN_HEIGHT = 80, 40


def command(
    source: PatternArgument,
    steps: StepsOption,
    rule: RuleOption = None,
    density: DensityOption = None,
    seed: SeedOption = None,
    engine: EngineOption = "auto",
    threads: ThreadsOption = None,
    memory: MemoryOption = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the result, in the format of the file's suffix."),
    ] = None,
    history: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Record generation, population and bounding box."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Draw the population curve.")
    ] = None,
    every: Annotated[
        int | None,
        typer.Option(
            metavar="K",
            parser=count,
            help="Record each K-th generation.  [default: all of up to 10,000, else 1,000]",
        ),
    ] = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep progress in this .mc or .rle, and resume from it."),
    ] = None,
    checkpoint_seconds: Annotated[
        float, typer.Option(metavar="S", min=0, help="The time between checkpoints.")
    ] = 60,
    as_json: JsonOption = False,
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
    _check_files(source, output, history, plot, checkpoint)
    if every is not None and not (history or plot):
        raise InputError("--every is only for --history and --plot")
    start = open_pattern(source, rule=rule, density=density, seed=seed)
    if output:
        check_output(output, start.rule)
    record = keeper = None
    if history or plot:
        from lifelab._view.history import History

        record = History(csv=history, plot=plot)
    if checkpoint:
        from lifelab._cli.checkpoint import Checkpoint, origin_of

        keeper = Checkpoint(checkpoint, origin_of(source, density, seed), start, steps)
        start = keeper.resumed(start)

    simulation = Simulation(start, engine=engine, threads=threads, memory=memory, progress=True)
    del start  # A board may be a large part of the memory.
    began = perf_counter()
    if keeper:
        keeper.run(simulation, checkpoint_seconds)
    elif record:
        record.follow(simulation, steps, every)
    else:
        simulation.advance(steps)
    seconds = perf_counter() - began

    result = simulation.pattern
    if record:
        record.save()
    if output:
        result.save(output)
    (_print_json if as_json else _print_summary)(result, simulation.engine, seconds)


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
