"""Read the PATTERN of a command line, with the options that every such command has."""

import os
import re
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from lifelab._cli.options import Decorator, argument, count_option
from lifelab._cli.rule_argument import chosen_rule, rule_option
from lifelab._errors import InputError
from lifelab._formats.apgcode import is_apgcode
from lifelab._host.counts import parse_count
from lifelab._pattern import Pattern
from lifelab._rules import Rule, automaton_of
from lifelab._sources import load, loads, named, soup
from lifelab._sources.catalogue import find

_OPTIONS = (
    rule_option,
    click.option(
        "--density", type=float, metavar="P", help="A soup's share of live cells.  [default: 0.3]"
    ),
    count_option("--seed", "Make the same soup, and the same chance, every time."),
    click.option(
        "--alive", metavar="MARKS", help="A typed board's live marks, such as X; or black or white."
    ),
    click.option(
        "--format", metavar="NAME", help="Settle an ambiguous file: picture, matrix, positions..."
    ),
    click.option(
        "--live-cells",
        is_flag=True,
        help="Take only the live cells of a History, Super or Generations pattern.",
    ),
)


class PatternArgument(NamedTuple):
    """What the user said of a pattern."""

    source: str
    rule: str | None
    density: float | None
    seed: int | None
    alive: str | None
    format: str | None
    live_cells: bool

    @property
    def reading(self) -> dict[str, Any]:
        """Those of --alive and --format that were given, as arguments of `load`."""
        options = {"alive": self.alive, "format": self.format}
        return {name: value for name, value in options.items() if value is not None}

    def open(self) -> Pattern:
        """Return the pattern. A file of its name comes before any other meaning."""
        return self.under(chosen_rule(self.rule))

    def under(self, rule: Rule | None) -> Pattern:
        """Do the same, for a caller that has already read --rule."""
        text = self.source
        kind = "file" if is_file(text) else text.lower().partition(":")[0] if ":" in text else ""
        has_chance = rule and not automaton_of(rule).deterministic
        if kind != "soup" and self.density is not None:
            raise InputError("--density is only for a soup, such as soup:256x256")
        if kind != "soup" and self.seed is not None and not has_chance:
            raise InputError(
                "--seed is only for a soup, such as soup:256x256, or a rule with chance"
            )
        if not self.live_cells:
            return self._read(rule, kind)
        live = self._read(None, kind).live_cells()
        return live.with_rule(rule) if rule else live

    def _read(self, rule: Rule | None, kind: str) -> Pattern:
        text = self.source
        if text.lower().endswith(".py"):
            raise InputError(f"{text} is code, and no pattern; give a rule as --rule {text}")
        if kind not in ("soup", "seed"):
            if kind == "file" or Path(text).suffix or Path(text).name != text:
                return load(text, rule=rule, **self.reading)
            if text == "-":
                if sys.stdin is None:
                    raise InputError("- is for standard input, which is closed")
                return loads(sys.stdin.buffer.read(), rule=rule, **self.reading)
        if self.reading:
            raise InputError("--alive and --format are only for a file")
        if kind == "soup":
            return self._soup(rule or Rule())
        if kind == "seed":
            from lifelab._analysis.soups import parse_seeded

            return parse_seeded(text.partition(":")[2], rule or Rule())
        if is_apgcode(text):
            return loads(text, rule=rule)
        if not find(text):
            from lifelab._view.starts import library

            if text.lower().replace("_", "-") in library():
                raise InputError(f"{text} is a model, which only show, view and render take")
        return named(text, rule=rule)

    def _soup(self, rule: Rule) -> Pattern:
        size = re.fullmatch(r"soup:([^x]+)x([^x]+)", self.source.lower())
        if not size:
            raise InputError(
                f"write a soup as soup:WIDTHxHEIGHT, such as soup:256x256, not {self.source!r}"
            )
        width, height = map(parse_count, size.groups())
        density = 0.3 if self.density is None else self.density
        return soup(width, height, density=density, seed=self.seed, rule=rule)


def pattern_argument(*, required: bool = True) -> Decorator:
    """Return the decorator that adds PATTERN and its options, and passes them on as `given`."""
    source = argument(
        "source",
        metavar="PATTERN" if required else "[PATTERN]",
        type=click.Path(readable=False),
        required=required,
        help="A file, - for standard input, a built-in name, an apgcode, soup:WxH or seed:TEXT.",
    )

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def gathering(**values: Any) -> None:
            given = PatternArgument(*map(values.pop, PatternArgument._fields))
            command(given=given, **values)

        decorated: Callable[..., None] = gathering
        for add in reversed((source, *_OPTIONS)):
            decorated = add(decorated)
        return decorated

    return decorate


def is_file(text: str) -> bool:
    """Tell whether a PATTERN argument names a file or a pipe. Unlike Path, this takes any text."""
    return os.path.exists(text) and not os.path.isdir(text)  # noqa: PTH110, PTH112
