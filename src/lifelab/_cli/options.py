"""The arguments that several commands share, so that each is spelled and read in one way."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lifelab._errors import InputError
from lifelab._formats.apgcode import is_apgcode
from lifelab._host.counts import parse_count
from lifelab._pattern import Pattern
from lifelab._sources import load, loads, named, soup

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


rule_option = click.option(
    "--rule", metavar="RULE", help="Use this rule, such as B36/S23 or B3/S23:T64,64."
)
threads_option = count_option("--threads", "Threads to use.  [default: every core]")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def pattern_argument(*, required: bool = True) -> Decorator:
    """Return the decorator that adds PATTERN and its options: the arguments of `open_pattern`."""
    source = click.argument(
        "source",
        metavar="PATTERN" if required else "[PATTERN]",
        type=click.Path(readable=False),
        required=required,
        help="A file, - for standard input, a built-in name, an apgcode, soup:WxH or seed:TEXT.",
    )
    density = click.option(
        "--density", type=float, metavar="P", help="A soup's share of live cells.  [default: 0.3]"
    )
    seed = count_option("--seed", "Make the same soup every time.")
    return lambda command: source(rule_option(density(seed(command))))


def open_pattern(
    text: str, *, rule: str | None = None, density: float | None = None, seed: int | None = None
) -> Pattern:
    """Return the pattern that a PATTERN argument names. A file of that name comes first."""
    if text.lower().startswith("soup:") and not is_file(text):
        return _soup(text, rule, density, seed)
    if density is not None or seed is not None:
        raise InputError("--density and --seed are only for a soup, such as soup:256x256")
    if text.lower().startswith("seed:") and not is_file(text):
        from lifelab._analysis.soups import parse_seeded

        return parse_seeded(text.partition(":")[2], "B3/S23" if rule is None else rule)
    if is_file(text) or Path(text).suffix or Path(text).name != text:
        return load(text, rule=rule)
    if text == "-":
        if sys.stdin is None:
            raise InputError("- is for standard input, which is closed")
        return loads(sys.stdin.buffer.read(), rule=rule)
    if is_apgcode(text):
        return loads(text, rule=rule)
    return named(text, rule=rule)


def is_file(text: str) -> bool:
    """Tell whether a PATTERN argument names a file or a pipe. Unlike Path, this takes any text."""
    return os.path.exists(text) and not os.path.isdir(text)  # noqa: PTH110, PTH112


def _soup(text: str, rule: str | None, density: float | None, seed: int | None) -> Pattern:
    size = re.fullmatch(r"soup:([^x]+)x([^x]+)", text.lower())
    if not size:
        raise InputError(f"write a soup as soup:WIDTHxHEIGHT, such as soup:256x256, not {text!r}")
    width, height = map(parse_count, size.groups())
    density = 0.3 if density is None else density
    return soup(width, height, density=density, seed=seed, rule="B3/S23" if rule is None else rule)
