"""`lifelab census`: count what a pattern leaves behind."""

import json
from dataclasses import asdict

from lifelab._cli.identify import BudgetOption
from lifelab._cli.options import (
    DensityOption,
    JsonOption,
    PatternArgument,
    RuleOption,
    SeedOption,
    open_pattern,
)


def command(
    source: PatternArgument,
    rule: RuleOption = None,
    density: DensityOption = None,
    seed: SeedOption = None,
    steps: BudgetOption = None,
    as_json: JsonOption = False,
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
