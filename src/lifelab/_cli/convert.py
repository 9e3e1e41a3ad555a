"""`lifelab convert`: save a pattern in another format."""

from typing import Annotated

import typer

from lifelab._cli.options import (
    DensityOption,
    PatternArgument,
    RuleOption,
    SeedOption,
    open_pattern,
)
from lifelab._formats import check_output
from lifelab._rules import Rule


def command(
    pattern: PatternArgument,
    output: Annotated[
        str,
        typer.Argument(
            metavar="OUTPUT", help="Ends in .rle, .mc, .cells, .lif or .npy, then .gz if you like."
        ),
    ],
    rule: RuleOption = None,
    density: DensityOption = None,
    seed: SeedOption = None,
) -> None:
    """Save a pattern in another format.

    RLE and macrocell keep everything: cells, position, rule, generation and comments.

    \b
    Examples:
      lifelab convert breeder.lif breeder.rle
      lifelab convert board.csv board.mc.gz --rule HighLife
      lifelab convert gosper-gun gun.cells
    """
    check_output(output, Rule() if rule is None else Rule(rule))
    open_pattern(pattern, rule=rule, density=density, seed=seed).save(output)
