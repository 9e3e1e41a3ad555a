"""`lifelab view`: serve the interactive viewer and open it in a browser."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lifelab._cli.options import (
    DensityOption,
    PatternArgument,
    RuleOption,
    SeedOption,
    open_pattern,
)
from lifelab._pattern import Pattern
from lifelab._view.show import serve

PortOption = Annotated[
    int,
    typer.Option(
        "--port",
        metavar="N",
        min=0,
        max=65535,
        show_default=False,
        help="The port on 127.0.0.1.  [default: any free one]",
    ),
]
NoBrowserOption = Annotated[bool, typer.Option("--no-browser", help="Only print the address.")]


def command(
    pattern: PatternArgument = "",
    rule: RuleOption = None,
    density: DensityOption = None,
    seed: SeedOption = None,
    port: PortOption = 0,
    no_browser: NoBrowserOption = False,
) -> None:
    """Watch, explore and edit a pattern in your browser.

    With no PATTERN it plays the Gosper glider gun. It needs no internet.
    Press ? in the page for its keys, and Ctrl-C here to stop.

    \b
    Examples:
      lifelab view
      lifelab view breeder.rle
      lifelab view soup:512x512 --rule B36/S23:T
    """
    opened = open_pattern(pattern or "gosper-gun", rule=rule, density=density, seed=seed)
    opened = Pattern._of(replace(opened._document, name=opened.name or Path(pattern).name))
    serve(opened, port=port, playing=not pattern, browser=not no_browser)
