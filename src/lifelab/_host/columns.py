"""Rows of text, set in columns for a report."""

import io
from collections.abc import Iterable, Sequence

from lifelab._host.loading import preload


def in_columns(rows: Iterable[Sequence[str]], right: Sequence[int] = (), indent: int = 2) -> str:
    """Return rows as plain lines. The columns in `right` are set so; an empty one is left out."""
    preload("rich.table")
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    shown = {place: cells for place, cells in enumerate(zip(*rows, strict=True)) if any(cells)}
    columns = (Column(justify="right" if place in right else "left") for place in shown)
    table = Table.grid(*columns, padding=(0, 2))
    for row in zip(*shown.values(), strict=True):
        table.add_row(*map(Text, row))  # A plain string would be read as markup.
    page = io.StringIO()
    plain = Console(file=page, color_system=None, force_jupyter=False, width=1 << 30, height=1)
    plain.print(table)
    return "\n".join((" " * indent + line).rstrip() for line in page.getvalue().splitlines())
