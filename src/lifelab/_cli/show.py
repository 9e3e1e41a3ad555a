"""`lifelab show`: watch a pattern in the terminal."""

import shutil

import click

from lifelab._cli.options import count_option
from lifelab._cli.pattern_argument import PatternArgument, pattern_argument
from lifelab._errors import whole_number
from lifelab._pattern import document_of
from lifelab._view import screen
from lifelab._view.terminal import Terminal
from lifelab._view.text import as_text


@click.command()
@count_option("--steps", "Begin this many generations on.", default=0)
@count_option("--speed", "Generations a second.", default=16)
@click.option("--paused", is_flag=True, help="Wait for a key to start.")
@pattern_argument()
def command(given: PatternArgument, steps: int, speed: int, paused: bool) -> None:
    """Watch a pattern in the terminal. Into a pipe or a file, print one frame.

    \b
    Keys:
      space   pause or go on        + -   zoom in, zoom out
      n b     one step on, or back  [ ]   half or twice the speed
      arrows  pan (or h j k l)      f     fit, and follow the pattern
      r       back to the start     q     quit

    \b
    Examples:
      lifelab show gosper-gun
      lifelab show soup:150x80 --rule B3/S23:T
      lifelab show r-pentomino --steps 100 > frame.txt
    """
    speed = whole_number(speed, "--speed", least=1)
    pattern = given.open()
    if steps:
        pattern = pattern.evolve(steps, progress=True, seed=given.seed)
    if screen.is_screen():
        Terminal(pattern, speed=speed, paused=paused, seed=given.seed).play()
    else:
        drawing = as_text(pattern, *shutil.get_terminal_size())
        screen.write(f"{drawing}\n{document_of(pattern).summary}\n")
