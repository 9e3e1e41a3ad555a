"""`lifelab predecessor`: run a pattern backwards by one generation."""

from pathlib import Path

import click

from lifelab._cli.options import count_option, file_option
from lifelab._cli.pattern_argument import PatternArgument, pattern_argument
from lifelab._formats import check_output


@click.command()
@file_option("--output", "Save the parent here, and not as RLE on standard output.")
@count_option("--margin", "Cells to search round the bounding box.  [default: 4, or a whole grid]")
@click.option(
    "--timeout", type=float, metavar="SECONDS", default=60, show_default=True, help="Or inf."
)
@pattern_argument()
def command(
    given: PatternArgument, output: Path | None, margin: int | None, timeout: float
) -> None:
    """Find a pattern that evolves into this one. If there is none, exit with status 1.

    \b
    Examples:
      lifelab predecessor pulsar
      lifelab predecessor letters.cells --output parent.rle
      lifelab predecessor garden-of-eden
    """
    child = given.open()
    if output:
        check_output(output, child.rule)
    parent = child.predecessor(margin=margin, timeout=timeout)
    if parent is None:
        click.echo("no parent exists within the margin searched", err=True)
        raise click.exceptions.Exit(1)
    if output:
        parent.save(output)
    else:
        click.echo(parent.to_rle(), nl=False)
