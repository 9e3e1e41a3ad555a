"""What a pattern file can hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lifelab._cells import Box, Cells
from lifelab._cells.grids import grid_box, spanning
from lifelab._cells.text import number_text
from lifelab._formats.parameter_lines import with_parameter_lines
from lifelab._rules import Rule


@dataclass(frozen=True)
class Document:
    """Cells in their place, with their rule, their generation and what was written about them."""

    cells: Cells
    rule: Rule
    generation: int = 0
    name: str = ""
    author: str = ""
    comments: tuple[str, ...] = ()

    @property
    def frame(self) -> Box:
        """The whole grid along each bounded axis, and the bounding box along any other."""
        grid = self.rule.grid
        if grid and grid.finite:
            return grid_box(grid)
        return spanning(self.cells.bounding_box or Box(0, 0, 0, 0), grid)

    @property
    def summary(self) -> str:
        """The size, rule and generation, in a line."""
        parts = ["empty"]
        if box := self.cells.bounding_box:
            x, y, width, height = map(number_text, box)
            population = self.cells.population
            count = "1 cell" if population == 1 else f"{number_text(population)} cells"
            parts = [f"{count} in {width} x {height} at ({x}, {y})"]
        parts += [str(self.rule), f"generation {number_text(self.generation)}"]
        if self.rule.background(self.generation):
            parts.append("on a live background")
        return ", ".join(parts)


def credit_lines(document: Document, name: str, author: str, comment: str) -> bytes:
    """Return the name, author and comments behind their prefixes. No text can leave its line."""
    lines = [
        f"{prefix} {' '.join(_lines(text))}"
        for prefix, text in ((name, document.name), (author, document.author))
        if text
    ]
    comments = with_parameter_lines(document.comments, document.rule)
    lines += [f"{comment} {line}" for text in comments for line in _lines(text)]
    return "".join(f"{line.rstrip()}\n" for line in lines).encode(errors="replace")


def _lines(text: str) -> Iterator[str]:
    """Yield the lines of a text, with spaces for any control characters but tabs."""
    for line in text.splitlines() or [""]:
        yield re.sub(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]", " ", line)
