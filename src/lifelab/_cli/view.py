"""`lifelab view`: serve the interactive viewer and open it in a browser."""

from pathlib import Path

import click

from lifelab._cli.pattern_argument import PatternArgument, pattern_argument
from lifelab._errors import warn, warnings_gathered
from lifelab._view.browser.session import Session
from lifelab._view.show import serve


@click.command()
@pattern_argument(required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=0,
    help="The port on 127.0.0.1.  [default: any free one]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(given: PatternArgument, port: int, no_browser: bool) -> None:
    """Watch, explore and edit a pattern in your browser.

    With no PATTERN it plays the Gosper glider gun. It needs no internet.
    Press ? in the page for its keys, and Ctrl-C here to stop.

    \b
    Examples:
      lifelab view
      lifelab view breeder.rle
      lifelab view soup:512x512 --rule B36/S23:T
      lifelab view soup:512x512 --rule examples/forest_fire.py
    """
    with warnings_gathered() as doubts:
        opened = given._replace(source=given.source or "gosper-gun").open()
    for doubt in doubts:
        warn(doubt)
    opened = opened.with_metadata(name=opened.name or Path(given.source or "").name)
    session = Session(opened, playing=not given.source, seed=given.seed, notices=doubts)
    serve(session, port=port, browser=not no_browser)
