"""`lifelab identify`: say what a pattern is."""

import json
from dataclasses import asdict

import click

from lifelab._cli.options import count_option, json_option
from lifelab._cli.pattern_argument import PatternArgument, pattern_argument

budget_option = count_option("--steps", "Give up after N generations.  [default: 2^17]")


@click.command()
@pattern_argument()
@budget_option
@json_option
def command(given: PatternArgument, steps: int | None, as_json: bool) -> None:
    """Say what a pattern is, or what becomes of it.

    \b
    Examples:
      lifelab identify xq4_153
      lifelab identify acorn
      lifelab identify mystery.rle --json
    """
    pattern = given.open()
    from lifelab._analysis.identify import identify  # Numba loads only if it is needed.
    from lifelab._analysis.scope import STEPS

    found = identify(pattern, steps=STEPS if steps is None else steps, progress=True)
    print(json.dumps({**asdict(found), "speed": found.speed}) if as_json else found)
