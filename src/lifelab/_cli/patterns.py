"""`lifelab patterns`: list the built-in patterns."""

import json

import click

from lifelab._cli.options import argument, json_option
from lifelab._errors import InputError
from lifelab._host.columns import in_columns
from lifelab._sources.catalogue import CATALOGUE, named, nearest

_COLUMNS = ("name", "kind", "population", "behaviour", "discoverer", "year", "rule")


@click.command()
@argument("word", default="", help="List only those with this in their name, kind, credit or rule.")
@json_option
def command(word: str, as_json: bool) -> None:
    """List the built-in patterns. Any command takes their names.

    \b
    Examples:
      lifelab patterns
      lifelab patterns spaceship
      lifelab show copperhead
    """
    rows = {
        name: {
            "title": entry.title,
            "kind": entry.kind,
            "population": named(name).population,
            "behaviour": entry.behaviour or None,
            "discoverer": entry.discoverer or None,
            "year": entry.year,
            "rule": entry.rule,
        }
        for name, entry in CATALOGUE.items()
        if word.casefold()
        in " ".join([name, entry.title, entry.kind, entry.discoverer, entry.rule]).casefold()
    }
    if not rows:
        hint = f"; did you mean {guess!r}?" if (guess := nearest(word)) else ""
        raise InputError(f"no built-in pattern matches {word[:60]!r}{hint}")
    if as_json:
        print(json.dumps(rows))
        return
    table = [[name, *(str(row[key] or "") for key in _COLUMNS[1:])] for name, row in rows.items()]
    print(in_columns([_COLUMNS, *table], indent=0))
