"""Results as tables: in a terminal, in a notebook, and in pandas. Text stays text in all three."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

from lifelab._cells.text import number_text
from lifelab._errors import UnavailableError

Columns = Mapping[str, Sequence[object]]

_MOST_ROWS = 50  # Shown in a notebook.


class Tabular(ABC):
    """A result, itself a dataclass, whose `str` begins with a line that sums it up."""

    @abstractmethod
    def _columns(self) -> Columns: ...

    def to_pandas(self) -> Any:
        """Return the table that a notebook shows, with all its rows, as a pandas DataFrame."""
        try:
            import pandas as pd  # type: ignore[import-untyped]
        except ImportError as error:
            raise UnavailableError("this needs pandas; run: pip install pandas") from error
        return pd.DataFrame(self._columns())

    def _repr_html_(self) -> str:
        columns = self._columns()
        rows = list(zip(*columns.values(), strict=True))
        lines = [_html_row("th", columns), *(_html_row("td", row) for row in rows[:_MOST_ROWS])]
        caption = str(self).partition("\n")[0]
        if len(rows) > _MOST_ROWS:
            caption += f"; here are the first {_MOST_ROWS} of {len(rows):,} rows"
        # The class keeps MathJax from reading a seed's dollar signs as a formula.
        start = f'<table class="tex2jax_ignore mathjax_ignore"><caption>{html.escape(caption)}'
        return f"{start}</caption>{''.join(lines)}</table>"

    def __repr__(self) -> str:
        shown = {f.name: getattr(self, f.name) for f in fields(self) if f.repr}  # type: ignore[arg-type]
        texts = (f"{k}={digits(v) if isinstance(v, int) else repr(v)}" for k, v in shown.items())
        return f"{type(self).__name__}({', '.join(texts)})"


def _html_row(tag: str, values: Iterable[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(_text(v))}</{tag}>" for v in values) + "</tr>"


def _text(value: object) -> str:
    if isinstance(value, int):
        return number_text(value)
    return f"{value:.3%}" if isinstance(value, float) else "" if value is None else str(value)


def digits(number: int) -> str:
    """Return a number without commas, or rounded if Python would refuse to spell it out."""
    try:
        return str(number)
    except ValueError:
        return number_text(number)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def commonest_first(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
