"""Cut a .rule file into its sections, whose lines remember where they stood."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from lifelab._errors import InputError, quoted, warn
from lifelab._rules.places import RuleFile

_LINE = re.compile(r"(?m)^[^\S\n]*+([^#\n]+)")


class Line(NamedTuple):
    """A line without its comment and margins."""

    text: str
    label: str
    number: int

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.label}:{self.number}: {cause}")

    def warn(self, doubt: str) -> None:
        warn(str(self.error(doubt)))

    def whole(self, text: str, what: str, least: int, most: int) -> int:
        """Return the number that a part of the line spells."""
        if re.fullmatch("[0-9]{1,9}", text) and least <= int(text) <= most:
            return int(text)
        raise self.error(f"{what} must be from {least} to {most}, not {quoted(text)}")


class Section(NamedTuple):
    """A line such as @TABLE, and the text up to the next."""

    heading: Line
    body: str

    def lines(self, most: int) -> Iterator[Line]:
        """Yield the lines that say something."""
        if next(islice(_LINE.finditer(self.body), most, None), None):
            raise self.heading.error(f"this section is too large: it may have {most:,} lines")
        number, place = self.heading.number, 0
        for match in _LINE.finditer(self.body):
            number, place = number + self.body.count("\n", place, match.start()), match.start()
            yield Line(match[1].rstrip(), self.heading.label, number)

    def respelled(self, texts: Iterable[str]) -> "Section":
        """Return the section with other texts for its lines, and the same comments."""
        rest = iter(texts)
        body = _LINE.sub(lambda old: next(rest) + old[0][len(old[0].rstrip()) :], self.body)
        return self._replace(body=body)


def sections_of(file: RuleFile) -> dict[str, Section]:
    """Return the first section of each kind, such as "TABLE", up to the start of another rule."""
    text = file.text.replace("\xa0", " ")
    lead, *parts = re.split(r"(?m)^[ \t]*+@([A-Za-z]+)(.*)", text)
    sections: dict[str, Section] = {}
    number = file.first_line + lead.count("\n")
    for kind, rest, body in zip(map(str.upper, parts[::3]), parts[1::3], parts[2::3], strict=True):
        if kind == "RULE" and kind in sections:
            break
        sections.setdefault(kind, Section(Line(rest.strip(), file.label, number), body))
        number += body.count("\n")
    return sections
