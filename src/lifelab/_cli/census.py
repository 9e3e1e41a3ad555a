"""`lifelab census`: count what a pattern leaves behind."""

import json
from dataclasses import asdict

import click

from lifelab._cli.identify import budget_option
from lifelab._cli.options import json_option, open_pattern, pattern_argument


@click.command()
@pattern_argument()
@budget_option
@json_option
def command(
    source: str,
    rule: str | None,
    density: float | None,
    seed: int | None,
    steps: int | None,
    as_json: bool,
) -> None:
    """Run a pattern until it settles, and count its objects.

    \b
    Examples:
      lifelab census r-pentomino
      lifelab census soup:256x256 --seed 1 --json
    """
    pattern = open_pattern(source, rule=rule, density=density, seed=seed)
    from lifelab._analysis.census import census  # Numba loads only if it is needed.
    from lifelab._analysis.laboratory import STEPS

    found = census(pattern, steps=STEPS if steps is None else steps, progress=True)
    print(json.dumps(asdict(found)) if as_json else found)
