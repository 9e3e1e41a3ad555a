"""`lifelab rule`: explain a rule."""

import json
from collections.abc import Iterator
from textwrap import fill
from typing import Any

import click

from lifelab._cli.options import argument, json_option
from lifelab._cli.rule_argument import named_rule, set_option
from lifelab._engines.description import how_it_runs
from lifelab._host.columns import in_columns
from lifelab._rules.explain import explain

_LONGEST_TABLE = 32  # Totals.


@click.command()
@argument("spec", help="A rule in any notation, its name, or a .py or .rule file.")
@set_option
@json_option
def command(spec: str, as_json: bool) -> None:
    """Explain a rule, and write it in the other notations.

    \b
    Examples:
      lifelab rule B36/S23
      lifelab rule "Brian's Brain"
      lifelab rule model.py:forest --set growth=0.05
      lifelab rule "{224,{2,{{2,2,2},{2,1,2},{2,2,2}}},{1,1}}"
    """
    rule = named_rule(spec)
    facts = explain(rule, spec) | {"running": how_it_runs(rule)}
    print(json.dumps(facts) if as_json else "\n".join(_lines(facts)))


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    yield facts["rule"] + (f" ({facts['name']})" if facts["name"] else "")
    yield from (fill(sentence, 80) for sentence in facts["description"])
    if facts["grid"]:
        yield f"Grid: {facts['grid']}."
    yield fill(facts["running"], 80)
    if facts["notations"]:
        yield "\nNotations"
        yield in_columns(facts["notations"].items())
    if facts["wolfram"]:
        yield from _wolfram_lines(**facts["wolfram"])


def _wolfram_lines(
    number: int, kind: str, weights: list[list[int]], totals: list[dict[str, Any]]
) -> Iterator[str]:
    yield f"\nWolfram's form is {{number, {{colours, weights}}, range}}; this one is {kind}."
    yield "There are 2 colours. The range {1,1} reaches one row and one column each way."
    yield "Each cell of that 3x3 square is multiplied by its weight:\n"
    yield in_columns(([*map(str, row)] for row in weights), right=range(3), indent=5)
    yield "\nThe total selects a bit of the number, and that bit is the cell's next state."
    if len(totals) > _LONGEST_TABLE:
        live = sum(total["next"] for total in totals)
        yield f"Of the {len(totals)} totals, {live} select a 1; --json lists them."
        return
    bits = [str(bit) for bit in range(number.bit_length()) if number >> bit & 1]
    yield f"{number} is {number:b} in binary, with these bits set: {', '.join(bits) or 'none'}.\n"
    rows = [("total", "next", "cell and live neighbours")]
    for total in totals:
        cases = (f"{('dead', 'live')[c['cell']]} with {c['neighbours']}" for c in total["cases"])
        rows.append((str(total["total"]), str(total["next"]), ", ".join(cases)))
    yield in_columns(rows, right=[0, 1])
