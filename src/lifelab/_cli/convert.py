"""`lifelab convert`: save a pattern in another format."""

from pathlib import Path

import click

from lifelab._cli.options import FILE, open_pattern, pattern_argument
from lifelab._formats import check_output
from lifelab._rules import Rule


@click.command()
@pattern_argument()
@click.argument(
    "output", type=FILE, help="Ends in .rle, .mc, .cells, .lif or .npy, then .gz if you like."
)
def command(
    source: str, rule: str | None, density: float | None, seed: int | None, output: Path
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
    open_pattern(source, rule=rule, density=density, seed=seed).save(output)
