"""`lifelab render`: draw a pattern, or animate its run."""

from pathlib import Path

import click

from lifelab._cli.options import count_option, file_option
from lifelab._cli.pattern_argument import PatternArgument, pattern_argument
from lifelab._errors import InputError
from lifelab._host.counts import parse_coordinate, parse_count
from lifelab._view.render import render


@click.command()
@file_option("--output", "A .png or .svg picture; a .gif, .webp or .apng animation.", required=True)
@count_option("--steps", "Generations.  [default: 0; animated, 100]")
@count_option("--every", "Generations between frames.", "K", default=1)
@click.option("--generations", metavar="A,B,...", help="Draw these, side by side in a picture.")
@click.option("--box", metavar="X,Y,W,H", help="The cells to show.  [default: all that are drawn]")
@click.option(
    "--cell-size",
    type=float,
    metavar="PX",
    help="Pixels a cell; 0.5, 0.25... zoom out.  [default: to fit]",
)
@click.option(
    "--fps",
    type=float,
    metavar="N",
    default=20,
    show_default=True,
    help="Frames a second, up to 50.",
)
@click.option("--theme", metavar="NAME", default="light", show_default=True, help="light or dark.")
@click.option("--colours", metavar="C0,C1,...", help="A name or #rrggbb for each state, from 0.")
@pattern_argument()
def command(
    given: PatternArgument,
    output: Path,
    steps: int | None,
    every: int,
    generations: str | None,
    box: str | None,
    cell_size: float | None,
    fps: float,
    theme: str,
    colours: str | None,
) -> None:
    """Draw a pattern's last generation, or animate its run.

    \b
    Examples:
      lifelab render pulsar --output pulsar.svg
      lifelab render glider --generations 0,1,2,3,4 --colours white,teal --output strip.png
      lifelab render acorn --steps 5206 --every 20 --box=-130,-130,260,260 --output acorn.gif
      lifelab render gosper-gun --steps 1e12 --theme dark --output far.png
    """
    render(
        given.open(),
        output,
        steps=steps,
        every=every,
        generations=None if generations is None else list(map(parse_count, _items(generations))),
        seed=given.seed,
        box=None if box is None else _box(box),
        cell_size=cell_size,
        fps=fps,
        theme=theme,
        colours=None if colours is None else [colour or None for colour in _items(colours)],
        progress=True,
    )


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _box(text: str) -> list[int]:
    try:
        x, y, width, height = map(parse_coordinate, _items(text))
    except ValueError:
        raise InputError(
            f"--box is four whole numbers X,Y,W,H, such as -10,-10,80,40, not {text[:60]!r}"
        ) from None
    return [x, y, width, height]
