"""`lifelab show`: watch a pattern in the terminal."""

import shutil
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
from lifelab._errors import whole_number
from lifelab._view import screen
from lifelab._view.terminal import Player
from lifelab._view.text import picture


def command(
    source: PatternArgument,
    steps: Annotated[
        int, typer.Option(metavar="N", parser=count, help="Begin this many generations on.")
    ] = 0,
    speed: Annotated[
        int, typer.Option(metavar="N", parser=count, help="Generations a second.")
    ] = 16,
    paused: Annotated[bool, typer.Option("--paused", help="Wait for a key to start.")] = False,
    rule: RuleOption = None,
    density: DensityOption = None,
    seed: SeedOption = None,
) -> None:
    """Watch a pattern in the terminal. Into a pipe or a file, print one frame.

    \b
    Keys:
      space   pause or go on        + -   zoom in, zoom out
      n       one generation        [ ]   half or twice the speed
      arrows  pan (or h j k l)      f     fit, and follow the pattern
      r       back to the start     q     quit

    \b
    Examples:
      lifelab show gosper-gun
      lifelab show soup:150x80 --rule B3/S23:T
      lifelab show r-pentomino --steps 100 > frame.txt
    """
    speed = whole_number(speed, "--speed", least=1)
    pattern = open_pattern(source, rule=rule, density=density, seed=seed)
    if steps:
        pattern = pattern.evolve(steps, progress=True)
    if screen.is_screen():
        Player(pattern, speed=speed, paused=paused).play()
    else:
        screen.write(f"{picture(pattern, *shutil.get_terminal_size())}\n{pattern._summary}\n")
