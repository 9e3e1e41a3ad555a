"""`lifelab view`: serve the interactive viewer and open it in a browser."""

import click

from lifelab._cli.board_argument import boundary_option
from lifelab._cli.opening import opening_of
from lifelab._cli.pattern_argument import PatternArgument, pattern_argument
from lifelab._errors import warn, warnings_gathered
from lifelab._view.browser.session import Session
from lifelab._view.show import serve


@click.command()
@pattern_argument(required=False)
@boundary_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=0,
    help="The port on 127.0.0.1.  [default: any free one]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(given: PatternArgument, boundary: str | None, port: int, no_browser: bool) -> None:
    """Watch, explore and edit a pattern or a model in your browser.

    PATTERN may also be a .npy or .npz file, or a model of the library, such as gray-scott.
    With none it plays the Gosper glider gun, or a board that suits --rule. It needs no internet.
    Press ? in the page for its keys, and Ctrl-C here to stop.

    \b
    Examples:
      lifelab view
      lifelab view breeder.rle
      lifelab view soup:512x512 --rule B36/S23:T
      lifelab view gray-scott --set feed=0.035
      lifelab view --rule model.py
    """
    with warnings_gathered() as doubts:
        opening = opening_of(given, boundary)
    for doubt in doubts:
        warn(doubt)
    serve(Session(opening, notices=doubts), port=port, browser=not no_browser)
