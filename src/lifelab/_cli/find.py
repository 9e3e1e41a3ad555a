"""`lifelab find`: say where a part stands in a pattern, or where all its components are."""

import json
from pathlib import Path

import click

from lifelab._cli.options import argument, count_option, json_option
from lifelab._cli.pattern_argument import PatternArgument, is_file, pattern_argument
from lifelab._errors import InputError
from lifelab._formats.apgcode import is_apgcode
from lifelab._pattern import Pattern
from lifelab._sources import load, loads, named

_COLUMNS = ("x", "y", "width", "height", "population")


@click.command()
@count_option("--steps", "Look this many generations on.", default=0)
@click.option("--orientations", is_flag=True, help="Find the part's turns and flips too.")
@click.option("--phases", is_flag=True, help="Find an oscillator or spaceship in any phase.")
@json_option
@pattern_argument()
@argument("part", required=False, help="A file, a built-in name or an apgcode.")
def command(
    given: PatternArgument,
    steps: int,
    orientations: bool,
    phases: bool,
    as_json: bool,
    part: str | None,
) -> None:
    """List the places where PART stands alone, as CSV. Without PART, list the components.

    \b
    Examples:
      lifelab find gosper-gun glider --steps 300 --orientations --phases
      lifelab find r-pentomino --steps 1103 --json
    """
    if part is None and (orientations or phases):
        raise InputError("--orientations and --phases are only for a PART, such as glider")
    pattern = given.open()
    wanted = None if part is None else _part(part)
    if steps:
        pattern = pattern.evolve(steps, progress=True, seed=given.seed)
    if wanted is None:
        places = pattern.components()
    else:
        places = pattern.find(wanted, orientations=orientations, phases=phases)
    rows = [(*(place.bounding_box or ()), place.population) for place in places]
    if as_json:
        print(json.dumps({"places": [dict(zip(_COLUMNS, row, strict=True)) for row in rows]}))
    else:
        print("\n".join(",".join(map(str, row)) for row in (_COLUMNS, *rows)))


def _part(text: str) -> Pattern:
    """Return the part as it is written. The options of the command are for the whole pattern."""
    if is_file(text) or Path(text).suffix:
        return load(text)
    return loads(text) if is_apgcode(text) else named(text)
