"""The options that several commands share, so that each is spelled and read in one way."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lifelab._host.counts import parse_count

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

# Unchecked here: the code that opens a file explains what is wrong with it. Shells complete it.
FILE = click.Path(readable=False, path_type=Path)


def count_option(flag: str, text: str, metavar: str = "N", **settings: Any) -> Decorator:
    """Return an option that takes a whole number, such as 1000, 1e6 or 2^20."""
    return click.option(
        flag,
        type=lambda value: parse_count(str(value)),
        metavar=metavar,
        help=text,
        show_default=True,
        **settings,
    )


def file_option(flag: str, text: str, metavar: str = "FILE", **settings: Any) -> Decorator:
    """Return an option that takes a path."""
    return click.option(flag, type=FILE, metavar=metavar, help=text, **settings)


def argument(name: str, *, help: str, **settings: Any) -> Decorator:
    """Return an argument. Click shows its help only from version 8.5."""
    if "help" in inspect.signature(click.Argument).parameters:
        settings["help"] = help
    return click.argument(name, **settings)


threads_option = count_option("--threads", "Threads to use.  [default: every core]")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
