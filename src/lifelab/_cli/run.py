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
    open_pattern,
)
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
    as_json: JsonOption = False,
) -> None:
    """Evolve a pattern, and report or save the result.

    \b
    Examples:
      lifelab run gosper-gun --steps 1e12
      lifelab run breeder.rle --steps 2^20 --output later.mc
      lifelab run soup:4096x4096 --rule B3/S23:T --seed 1 --steps 10000 --json
    """
    start = open_pattern(source, rule=rule, density=density, seed=seed)
    if output:
        check_output(output, start.rule)
    simulation = Simulation(start, engine=engine, threads=threads, memory=memory, progress=True)
    del start  # A board may be a large part of the memory.
    began = perf_counter()
    simulation.advance(steps)
    seconds = perf_counter() - began
    result = simulation.pattern
    if output:
        result.save(output)
    (_print_json if as_json else _print_summary)(result, simulation.engine, seconds)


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
