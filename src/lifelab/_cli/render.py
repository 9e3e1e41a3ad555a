"""`lifelab render`: draw a pattern, or animate its run."""

from pathlib import Path
from typing import Annotated

import typer

from lifelab._cli.options import (
    DensityOption,
    PatternArgument,
    RuleOption,
    SeedOption,
    count,
    open_pattern,
)
from lifelab._errors import InputError
from lifelab._host.counts import parse_count
from lifelab._view.render import render


def command(
    source: PatternArgument,
    output: Annotated[
        Path,
        typer.Option(metavar="FILE", help="A .png or .svg picture; a .gif, .webp or .apng film."),
    ],
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", parser=count, help="Generations.  [default: 0; animated, 100]"),
    ] = None,
    every: Annotated[
        int, typer.Option(metavar="K", parser=count, help="Generations between frames.")
    ] = 1,
    box: Annotated[
        str | None,
        typer.Option(metavar="X,Y,W,H", help="The cells to show.  [default: all that are drawn]"),
    ] = None,
    cell_size: Annotated[
        float | None,
        typer.Option(metavar="PX", help="Pixels a cell; 0.5, 0.25... zoom out.  [default: to fit]"),
    ] = None,
    fps: Annotated[float, typer.Option(metavar="N", help="Frames a second, up to 50.")] = 20,
    theme: Annotated[str, typer.Option(metavar="NAME", help="light or dark.")] = "light",
    rule: RuleOption = None,
    density: DensityOption = None,
    seed: SeedOption = None,
) -> None:
    """Draw a pattern's last generation, or animate its run.

    \b
    Examples:
      lifelab render pulsar --output pulsar.svg
      lifelab render acorn --steps 5206 --every 20 --box=-130,-130,260,260 --output acorn.gif
      lifelab render gosper-gun --steps 1e12 --theme dark --output far.png
    """
    render(
        open_pattern(source, rule=rule, density=density, seed=seed),
        output,
        steps=steps,
        every=every,
        box=None if box is None else _box(box),
        cell_size=cell_size,
        fps=fps,
        theme=theme,
        progress=True,
    )


def _box(text: str) -> list[int]:
    parts = [part.strip() for part in text.split(",")]
    try:
        x, y, width, height = (
            -parse_count(part[1:]) if part.startswith("-") else parse_count(part) for part in parts
        )
    except ValueError:
        raise InputError(
            f"--box is four whole numbers X,Y,W,H, such as -10,-10,80,40, not {text[:60]!r}"
        ) from None
    return [x, y, width, height]
