"""`lifelab coarse-grain`: list the rules that predict a rule on blocks of its cells."""

import json
from itertools import islice
from pathlib import Path

import click
import numpy as np

from lifelab._cli.options import argument, count_option, file_option, json_option
from lifelab._cli.rule_argument import named_rule, set_option
from lifelab._coarse import coarse_grain
from lifelab._coarse.result import CoarseGraining
from lifelab._errors import InputError
from lifelab._host.counts import parse_count
from lifelab._host.files import check_writable

_CELLS_DRAWN = 180  # Each way.


@click.command()
@argument("spec", metavar="RULE", help="Such as 'Rule 105', 105, B3/S23 or model.py.")
@count_option("--size", "Cells in a block, and fine steps in a coarse one.", default=2)
@click.option(
    "--states", default="2", metavar="N", show_default=True, help="Coarse states, or 'any'."
)
@click.option("--distinct", is_flag=True, help="Give one projection for each coarse rule.")
@count_option("--most", "Stop after N results.", default=100)
@file_option("--output", "Draw the first result on a soup, as .png or .svg.")
@set_option
@json_option
def command(
    spec: str, size: int, states: str, distinct: bool, most: int, output: Path | None, as_json: bool
) -> None:
    """Find the rules that predict a rule exactly, on blocks of its cells.

    Each line gives a coarse rule and its projection: the coarse state of block 0...0, of 0...01,
    and so on.

    \b
    Examples:
      lifelab coarse-grain 105 --output both.png
      lifelab coarse-grain "Rule 146" --size 3 --distinct
      lifelab coarse-grain 184 --states 3
      lifelab coarse-grain Life
    """
    rule = named_rule(f"Rule {spec}" if spec.isdigit() else spec)
    wanted = None if states.lower() == "any" else parse_count(states)
    if most < 1:
        raise InputError("--most must be at least 1")
    if output:
        check_writable(output)
    search = coarse_grain(rule, size, distinct=distinct, states=wanted, progress=True)
    found: list[CoarseGraining] = []
    complete = False
    try:
        found.extend(islice(search, min(most, 1 << 62) + 1))
        complete = len(found) <= most
    finally:  # Ctrl-C loses nothing that was found.
        del search, found[most:]
        if as_json:
            results = [_facts(each) for each in found]
            facts = {"rule": str(rule), "size": size, "complete": complete, "results": results}
            print(json.dumps(facts))
        else:
            print(*map(_line, found), _summary(len(found), complete), sep="\n")
    if output and found:
        _draw(found[0], output)
    elif output:
        click.echo(f"there is nothing to draw in {output}", err=True)


def _facts(result: CoarseGraining) -> dict[str, object]:
    return {"rule": str(result.rule), "states": result.rule.states, "projection": result.projection}


def _line(result: CoarseGraining) -> str:
    states = result.rule.states
    projection = ("" if states <= 10 else ",").join(map(str, result.projection))
    return f"{result.rule!s:<9} {projection}" + (f"  ({states} states)" if states > 2 else "")


def _summary(count: int, complete: bool) -> str:
    if complete:
        return f"{count:,} in all" if count else "no such coarse-graining exists"
    return f"{count:,} so far; the search stopped before its end"


def _draw(result: CoarseGraining, path: Path) -> None:
    blocks, fine = _CELLS_DRAWN // result.size, result.fine
    shape = [blocks * result.size] * fine.dimensions
    result.render(np.random.default_rng(0).integers(fine.states, size=shape), path, steps=blocks)
