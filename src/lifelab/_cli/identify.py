"""`lifelab identify`: say what a pattern is."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from lifelab._cli.options import (
    DensityOption,
    JsonOption,
    PatternArgument,
    RuleOption,
    SeedOption,
    count,
    open_pattern,
)

BudgetOption = Annotated[
    int | None,
    typer.Option(
        "--steps", metavar="N", parser=count, help="Give up after N generations.  [default: 2^17]"
    ),
]


def command(
    source: PatternArgument,
    rule: RuleOption = None,
    density: DensityOption = None,
    seed: SeedOption = None,
    steps: BudgetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say what a pattern is, or what becomes of it.

    \b
    Examples:
      lifelab identify xq4_153
      lifelab identify acorn
      lifelab identify mystery.rle --json
    """
    pattern = open_pattern(source, rule=rule, density=density, seed=seed)
    from lifelab._analysis.identify import identify  # Numba loads only if it is needed.
    from lifelab._analysis.laboratory import STEPS

    found = identify(pattern, steps=STEPS if steps is None else steps, progress=True)
    print(json.dumps({**asdict(found), "speed": found.speed}) if as_json else found)
