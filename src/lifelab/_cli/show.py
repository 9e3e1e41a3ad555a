"""`lifelab show`: watch a pattern in the terminal."""

import click

from lifelab._cli.board_argument import boundary_option
from lifelab._cli.opening import opening_of
from lifelab._cli.options import count_option
from lifelab._cli.pattern_argument import PatternArgument, pattern_argument
from lifelab._errors import whole_number
from lifelab._simulation import Simulation, snapshot_of
from lifelab._view import screen
from lifelab._view.terminal import Terminal, one_frame


@click.command()
@count_option("--steps", "Begin this many generations on.", default=0)
@count_option("--speed", "Generations a second.", default=16)
@click.option("--paused", is_flag=True, help="Wait for a key to start.")
@pattern_argument(required=False)
@boundary_option
def command(
    given: PatternArgument, steps: int, speed: int, paused: bool, boundary: str | None
) -> None:
    """Watch a pattern in the terminal. Into a pipe or a file, print one frame.

    \b
    Keys:
      space   pause or go on        + -   zoom in, zoom out
      n b     one step on, or back  [ ]   half or twice the speed
      arrows  pan (or h j k l)      f     fit, and follow the pattern
      r       back to the start     v     the next field
      q       quit

    \b
    Examples:
      lifelab show gosper-gun
      lifelab show soup:150x80 --rule B3/S23:T
      lifelab show r-pentomino --steps 100 > frame.txt
      lifelab show gray-scott --speed 512
    """
    speed = whole_number(speed, "--speed", least=1)
    opening = opening_of(given, boundary)
    if steps:
        simulation = Simulation(opening.still, seed=opening.seed, progress=True)
        simulation.advance(steps)
        opening = opening._replace(still=snapshot_of(simulation))
    if screen.is_screen():
        Terminal(opening, speed=speed, paused=paused).play()
    else:
        screen.write(one_frame(opening))
