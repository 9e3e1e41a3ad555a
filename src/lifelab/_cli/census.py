"""`lifelab census`: count what a pattern leaves behind."""

import json

import click

from lifelab._cli.identify import budget_option
from lifelab._cli.options import json_option
from lifelab._cli.pattern_argument import PatternArgument, pattern_argument


@click.command()
@pattern_argument()
@budget_option
@click.option("--places", is_flag=True, help="Give each object's x, y, width and height too.")
@json_option
def command(given: PatternArgument, steps: int | None, places: bool, as_json: bool) -> None:
    """Run a pattern until it settles, and count its objects.

    \b
    Examples:
      lifelab census r-pentomino
      lifelab census acorn --places
      lifelab census soup:256x256 --seed 1 --json
    """
    pattern = given.open()
    from lifelab._analysis.census import census  # Numba loads only if it is needed.
    from lifelab._analysis.reports import digits
    from lifelab._analysis.scope import STEPS

    found = census(pattern, steps=STEPS if steps is None else steps, progress=True)
    if as_json:
        print(json.dumps({k: v for k, v in vars(found).items() if places or k != "places"}))
        return
    print(found)
    for code, boxes in found.places.items() if places else ():
        print(f"\n{found.names.get(code, code)}")
        for box in boxes:  # There may be millions, too many to set in columns.
            print("", *map(digits, box), sep="  ")
