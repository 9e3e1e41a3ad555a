"""The arguments that several commands share, so that each is spelled and read in one way."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from lifelab._errors import InputError
from lifelab._formats.apgcode import is_apgcode
from lifelab._host.counts import parse_count, parse_size
from lifelab._pattern import Pattern
from lifelab._sources import load, loads, named, soup


def _parser(parse: Callable[[str], int]) -> Callable[[object], int]:
    """Wrap a parser so that its complaint is given with the option's name."""

    def convert(value: object) -> int:
        try:
            return parse(str(value))
        except InputError as error:
            raise typer.BadParameter(str(error)) from None

    return convert


count = _parser(parse_count)

PatternArgument = Annotated[
    str,
    typer.Argument(
        metavar="PATTERN",
        help="A file, - for standard input, a built-in name, an apgcode, soup:WxH or seed:TEXT.",
    ),
]
RuleOption = Annotated[
    str | None,
    typer.Option("--rule", metavar="RULE", help="Use this rule, such as B36/S23 or B3/S23:T64,64."),
]
DensityOption = Annotated[
    float | None,
    typer.Option("--density", metavar="P", help="A soup's share of live cells.  [default: 0.3]"),
]
SeedOption = Annotated[
    int | None,
    typer.Option("--seed", metavar="N", parser=count, help="Make the same soup every time."),
]
StepsOption = Annotated[
    int,
    typer.Option("--steps", metavar="N", parser=count, help="Generations: 1000, 1e12 or 2^40."),
]
EngineOption = Annotated[
    str,
    typer.Option("--engine", metavar="NAME", help="auto, dense, tiles, hashlife or cuda."),
]
ThreadsOption = Annotated[
    int | None,
    typer.Option("--threads", metavar="N", parser=count, help="Threads.  [default: every core]"),
]
MemoryOption = Annotated[
    int | None,
    typer.Option(
        "--memory",
        metavar="SIZE",
        parser=_parser(parse_size),
        help="The engine's limit, such as 2GB.  [default: two thirds of the machine's]",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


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
        return loads(sys.stdin.buffer.read(), rule=rule)
    if is_apgcode(text):
        return loads(text, rule=rule)
    pattern = named(text)
    return pattern if rule is None else pattern.with_rule(rule)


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


def printable(text: str) -> str:
    """Return users' text as one line that cannot command a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
