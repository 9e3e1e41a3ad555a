"""`lifelab render`: draw a pattern, or animate its run."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from lifelab._cells import checked_states
from lifelab._cli.board_argument import array_in, boundary_option
from lifelab._cli.opening import opening_of
from lifelab._cli.options import count_option, file_option
from lifelab._cli.pattern_argument import PatternArgument, pattern_argument
from lifelab._errors import InputError
from lifelab._host.counts import parse_coordinate, parse_count
from lifelab._pattern import Pattern
from lifelab._rules.about import checked_colour
from lifelab._simulation import Simulation
from lifelab._view.render import render


@click.command()
@file_option(
    "--output", "A .png, .svg or .pdf picture; a .gif, .webp, .apng or .mp4 film.", required=True
)
@count_option("--steps", "Generations.  [default: 0; animated, 100]")
@count_option("--every", "Generations between frames.  [default: 1, or the model's]", "K")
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
@click.option(
    "--colours", metavar="C0,C1,...", help="A name or #rrggbb for each state, or a colour map."
)
@click.option("--field", metavar="A,B,...", help="The fields to draw.  [default: all]")
@click.option("--limits", metavar="LOW,HIGH", help="The ends of the colour bar.  [default: to fit]")
@click.option(
    "--legend/--no-legend", default=None, help="Show the states' legend, or hide the bar."
)
@click.option(
    "--label", "labels", metavar="TEXT", multiple=True, help="For all frames, or again for each."
)
@click.option("--stamp", is_flag=True, help="Write the generation under each frame.")
@click.option("--page", metavar="COLOUR", help="The margins' colour.  [default: the theme's]")
@boundary_option
@pattern_argument(required=False)
def command(
    given: PatternArgument,
    output: Path,
    steps: int | None,
    every: int | None,
    generations: str | None,
    box: str | None,
    cell_size: float | None,
    fps: float,
    theme: str,
    colours: str | None,
    field: str | None,
    limits: str | None,
    legend: bool | None,
    labels: tuple[str, ...],
    stamp: bool,
    page: str | None,
    boundary: str | None,
) -> None:
    """Draw a pattern's last generation, or animate its run.

    \b
    Examples:
      lifelab render pulsar --output pulsar.svg
      lifelab render glider --generations 0,1,2,3,4 --colours white,teal --output strip.png
      lifelab render acorn --steps 5206 --every 20 --box=-130,-130,260,260 --output acorn.gif
      lifelab render gosper-gun --steps 1e12 --theme dark --output far.png
      lifelab render gray-scott --set feed=0.035 --steps 9000 --output spots.mp4
      lifelab render run.npz --rule model.py --field v --limits 0,0.5 --output v.pdf
    """
    if stamp and labels:
        raise InputError("give either --stamp or --label, in which {generation} is filled in")
    if not (given.source or given.rule):
        raise InputError("give a PATTERN, such as glider or gray-scott, or a --rule")
    source, seed = _array_with_no_rule(given) if boundary is None else None, None
    if source is None:
        opening = opening_of(given, boundary)
        field = opening.field or None if field is None else field
        if every is None and generations is None and opening.code:
            every = opening.every
        if isinstance(opening.still, Pattern):
            source, seed = opening.still, opening.seed
        else:
            source = Simulation(opening.still, seed=opening.seed)
    render(
        source,
        output,
        steps=steps,
        every=1 if every is None else every,
        generations=None if generations is None else list(map(parse_count, _items(generations))),
        seed=seed,
        field=None if field is None else _items(field),
        box=None if box is None else _box(box),
        cell_size=cell_size,
        fps=fps,
        theme=theme,
        colours=None if colours is None else _colours(colours),
        limits=None if limits is None else _limits(limits),
        legend=legend,
        labels=labels[0] if len(labels) == 1 else labels or stamp or None,
        page=page,
        progress=True,
    )


def _array_with_no_rule(given: PatternArgument) -> Any:
    """Return the numbers, or the frames, in a .npy file. A matrix of states is a Pattern."""
    if given.rule or not (given.source.lower().endswith(".npy") and Path(given.source).is_file()):
        return None
    array = array_in(given.source)
    with suppress(InputError):
        if checked_states(array, 256).ndim == 2:
            return None
    return array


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


def _colours(text: str) -> str | list[str | None]:
    """Return a list of colours, or the name of a colour map. A name such as gray is a colour."""
    colours = [colour or None for colour in _items(text)]
    try:
        checked_colour(colours[0])
    except InputError:
        return text if len(colours) == 1 else colours
    return colours


def _limits(text: str) -> list[float]:
    try:
        return [float(item) for item in _items(text)]
    except ValueError:
        raise InputError(f"--limits is two numbers LOW,HIGH, not {text[:60]!r}") from None
