"""A text file being read: what it has said so far, and errors that say where.

A place is an index into the text. It becomes a line number only when an error needs one.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from lifelab._cells import Cells
from lifelab._cells.grids import holds
from lifelab._errors import InputError, quoted, warn
from lifelab._formats.document import Document
from lifelab._formats.limits import MOST_DIGITS
from lifelab._formats.parameter_lines import PARAMETER
from lifelab._formats.rules import TABLE_PREFIXES, spellings, unsaved_error
from lifelab._rules import Grid, Rule, automaton_of, fitted, rule_of
from lifelab._rules.names import UnknownRuleError
from lifelab._rules.parsing import parse_rule
from lifelab._rules.places import Place

SECOND_PATTERN = "a second pattern starts here; give each its own file"


class Source:
    """The text of a file, with the rule, generation and credits found in it."""

    def __init__(self, label: str, override: Rule | None, alive: str, format: str) -> None:
        self.label = label
        self.text = ""  # Every line ends in a bare \n.
        self.override = override
        self.alive, self.format = alive, format  # What the caller said of a typed board, or "".
        self.rule = override or Rule()  # The one that the cells will run under.
        self.own_grid: Grid | None = None  # Of the file's own rule, which places the cells.
        self.places: list[Place] = []  # Where a rule's name is looked for first.
        self.has_table = False
        self.generation = 0
        self.name = ""
        self.author = ""
        self.comments: list[str] = []

    def lines(self, start: int = 0) -> Iterator[tuple[int, str]]:
        """Yield the place of each line from `start` on that is not blank, and the line stripped."""
        for match in re.compile(r"\S.*").finditer(self.text, start):
            if not (self.has_table and match[0].startswith(TABLE_PREFIXES)):
                yield match.start(), match[0].rstrip()

    def error(self, place: int, cause: str, *, column: bool = False) -> InputError:
        """Return the error 'file:line: cause', or 'file:line:column: cause'."""
        return InputError(f"{self._where(place, column)}: {cause}")

    def warn(self, place: int, doubt: str) -> None:
        """Give the warning 'file:line: doubt'."""
        warn(f"{self._where(place, False)}: {doubt}")

    def _where(self, place: int, column: bool) -> str:
        where = str(self.text.count("\n", 0, place) + 1)
        if column:
            where += ":" + str(place - self.text.rfind("\n", 0, place))
        return f"{self.label}:{where}"

    def integer(self, place: int, text: str, what: str, *, signed: bool = True) -> int:
        """Return the whole number that `text` spells."""
        if not re.fullmatch("[+-]?[0-9]+" if signed else "[0-9]+", text):
            kind = "a whole number" if signed else "a whole number from 0 up"
            raise self.error(place, f"{what} must be {kind}, not {quoted(text)}")
        if len(text.lstrip("+-")) > MOST_DIGITS:
            raise self.error(place, f"{what} has more than {MOST_DIGITS:,} digits")
        return int(text)

    def set_rule(self, place: int, text: str) -> None:
        """Take the file's own rule. If the caller gave another, only its grid matters.

        That places the cells. It is also kept if the caller gives a table or function again.
        """
        texts, unsaved = spellings(text), unsaved_error(text)
        if self.override:
            for spelling in texts[:2]:
                with suppress(InputError):
                    self.own_grid = Rule().with_grid(spelling.partition(":")[2]).grid
                    break
            automaton = automaton_of(self.override)
            given_again = (unsaved or self.has_table) and not automaton.built_in
            if automaton.model and PARAMETER in self.text:  # Some values make it a notation.
                given_again = True
            if given_again and not self.override.grid:
                self.rule = self.override.with_grid(self.own_grid)
            return
        errors = [unsaved] if unsaved else []
        for spelling in [] if unsaved else texts:
            try:
                self.rule = rule_of(*parse_rule(spelling, self.places))
            except InputError as error:
                errors.append(error)
            else:
                self.own_grid = self.rule.grid
                if errors:
                    self.warn(place, f"of {quoted(texts[0])}, only {quoted(spelling)} is a rule")
                return
        # A broken table says more than an unknown name does.
        raise self.error(place, str(min(errors, key=lambda e: isinstance(e, UnknownRuleError))))

    def set_generation(self, place: int, text: str) -> None:
        self.generation = self.integer(place, text.replace(",", ""), "the generation", signed=False)

    def add_comment(self, text: str) -> None:
        """Keep what follows a comment's prefix."""
        self.comments.append(text.removeprefix(" "))

    def add_remark(self, line: str) -> None:
        """Keep a line of RLE or macrocell that is for people: #N, #O, any other # or a title."""
        tag = re.match(r"#(?:([A-Za-z])(?![A-Za-z]))?|", line)
        assert tag
        text = line[tag.end() :]
        if tag[1] in ("N", "n") and not self.name:
            self.name = text.strip()
        elif tag[1] in ("O", "o") and not self.author:
            self.author = text.strip()
        else:
            self.add_comment(text)

    def add_titles(self, end: int) -> None:
        """Keep the lines above the one at `end`, where the format proper starts."""
        for place, line in self.lines():
            if place >= end:
                break
            self.add_remark(line)

    def placed(self, cells: Cells, width: int, height: int) -> Cells:
        """Move cells read at (0, 0), from a file that gives a size and no position, onto the grid.

        They go where Golly puts them. If that is outside the caller's grid, they go to its middle.
        """
        return cells.translate(*self.corner(cells, width, height))

    def corner(self, cells: Cells, width: int, height: int) -> tuple[int, int]:
        """Return where `placed` puts the cell at (0, 0)."""
        corner = top_left_on(self.own_grid, width, height)
        box, grid = cells.bounding_box, self.rule.grid
        moved = cells.translate(*corner)
        if self.override and grid and box and not holds(grid, moved.bounding_box):
            return top_left_on(grid, max(width, box.right), max(height, box.bottom))
        return corner

    def placed_picture(self, cells: Cells, width: int, height: int) -> Cells:
        """Move a picture onto the grid. One of the grid's size, margins included, is the grid."""
        if width and height:
            self.rule = fitted(self.rule, width, height)
        grid, corner = self.rule.grid, self.own_grid
        x, y = (corner.left, corner.top) if corner else self.corner(cells, 0, 0)
        if grid and width and grid.width in (0, width) and grid.height in (0, height):
            x, y = grid.left if grid.width else x, grid.top if grid.height else y
        return cells.translate(x, y)

    def document(self, cells: Cells) -> Document:
        """Return the cells with all else that the file said."""
        comments = tuple(self.comments)
        return Document(cells, self.rule, self.generation, self.name, self.author, comments)


def option(name: str, value: str = "") -> str:
    """Return an argument of `load` as a message offers it, for Python and for the shell."""
    return f"--{name} or {name}={value!r}" if value else f"--{name} or {name}="


def top_left_on(grid: Grid | None, width: int, height: int) -> tuple[int, int]:
    """Return the top left of a board of this size in the middle of the grid, if it fits there."""
    if grid is None or not (grid.width or grid.height):
        return 0, 0
    if 0 < width <= (grid.width or width) and 0 < height <= (grid.height or height):
        return -(width // 2), -(height // 2)
    return grid.left, grid.top
