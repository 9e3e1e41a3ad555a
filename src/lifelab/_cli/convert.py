"""`lifelab convert`: save a pattern in another format."""

import sys

import click

from lifelab._cli.pattern_argument import PatternArgument, pattern_argument
from lifelab._formats import check_output
from lifelab._formats.writing import chunks
from lifelab._pattern import document_of
from lifelab._rules import Rule


@click.command()
@pattern_argument()
@click.argument("output", type=click.Path(readable=False))
@click.option("--name", metavar="TEXT", help="Give the pattern this name.")
@click.option("--author", metavar="TEXT", help="Credit this author.")
@click.option("--comment", metavar="TEXT", multiple=True, help="Add a comment. It may be repeated.")
def command(
    given: PatternArgument,
    output: str,
    name: str | None,
    author: str | None,
    comment: tuple[str, ...],
) -> None:
    """Save a pattern in another format.

    OUTPUT ends in .rle, .mc, .cells, .lif or .npy, then .gz if you like; - prints RLE.
    RLE and macrocell keep everything: cells, position, rule, generation and comments.

    \b
    Examples:
      lifelab convert breeder.lif breeder.rle
      lifelab convert board.csv board.mc.gz --rule HighLife
      lifelab convert gosper-gun gun.cells
      lifelab convert glider - --name "My ship" --author Ada
    """
    if output != "-":
        check_output(output, Rule())
    pattern = given.open()
    comments = (*pattern.comments, *comment)
    pattern = pattern.with_metadata(name=name, author=author, comments=comments)
    if output == "-":
        sys.stdout.buffer.writelines(chunks(document_of(pattern), ".rle"))
    else:
        pattern.save(output)
