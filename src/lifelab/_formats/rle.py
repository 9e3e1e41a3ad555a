"""Extended RLE: # comments, the line 'x = 3, y = 3, rule = B3/S23', then runs up to a '!'."""

import re
from collections.abc import Iterator

from lifelab._cells import Box
from lifelab._cells.text import number_text
from lifelab._errors import quoted
from lifelab._formats import runlength
from lifelab._formats.document import Document, credit_lines
from lifelab._formats.limits import require_few_cells
from lifelab._formats.runlength import RLE_PREFIXES, Dialect
from lifelab._formats.source import Source

# As in Golly, a prefix letter on its own is a live cell: old files mark cells with x and y.
_DIALECT = Dialect(dead="b.", live="o" + RLE_PREFIXES, prefixes=RLE_PREFIXES)
_CAPITALS = Dialect(dead="B", live="O", prefixes=RLE_PREFIXES)

_HEADER = r"(?i)x\s*=\s*+([^\s,]*)[\s,]*y\s*=\s*+([^\s,]*)[\s,]*(?:rule\s*=\s*(.*))?"
# A pattern pasted as one line has its cells after the rule.
_RULE_THEN_CELLS = r"(\S+)\s++([0-9bo.A-Xp-y$\s]*[$!].*)"


def read(source: Source, start: int) -> Document:
    """Read a file whose first line that is no comment or title stands at `start`."""
    text, position, size = source.text, None, (0, 0)
    body_start = len(text)
    for place, line in source.lines():
        if line.upper().startswith("#CXRLE"):
            position = _read_extension(source, place, line) or position
        elif re.match(r"#r\s+\S+$|#R\s+[0-9]*[A-Za-z/]\S*$|(?i:rule\s*=)", line):
            source.set_rule(place, re.sub(r"^(?i:#r|rule\s*=)\s*", "", line))
        elif line.startswith("#") or place < start:
            if not re.fullmatch(r"#[PR][\s0-9+-]*", line):  # Golly ignores these offsets.
                source.add_remark(line)
        elif re.match(r"[xX]\s*=", line):
            size, length = _read_header(source, place, line)
            if length < len(line):
                body_start = place + length
                break
        else:
            body_start = place
            break

    body, end = _body(text, body_start)
    for _, line in source.lines(end):
        source.add_remark(line)
    capitals = source.rule.states == 2 and "O" in body and not re.search("[A.bo]", body)
    cells = runlength.decode(source, body, body_start, _CAPITALS if capitals else _DIALECT)
    rows = box.bottom if (box := cells.bounding_box) else 0
    # On a grid, the header's size is often the grid's and says nothing of the cells.
    if end > len(text) and rows < size[1] and not source.own_grid:
        raise source.error(
            len(text.rstrip()),
            f"the cells stop after {number_text(rows)} of {number_text(size[1])} rows; "
            "is the file cut short? If not, end it with '!'",
        )
    return source.document(cells.translate(*position) if position else source.placed(cells, *size))


def _read_extension(source: Source, place: int, line: str) -> tuple[int, int] | None:
    """Take the generation of a #CXRLE line, and return its position."""
    if match := re.search(r"(?i)\bGen\s*=\s*(\S*)", line):
        source.set_generation(place, match[1])
    if match := re.search(r"(?i)\bPos\s*=\s*([^\s,]*)\s*,?\s*(\S*)", line):
        x, y = match.groups()
        return source.integer(place, x, "Pos's x"), source.integer(place, y, "Pos's y")
    return None


def _read_header(source: Source, place: int, line: str) -> tuple[tuple[int, int], int]:
    """Take the rule; return the size, and where the header ends, since cells may share its line."""
    header = re.match(_HEADER, line)
    if not header or (header[3] is None and "=" in line[header.end() :]):
        cause = f"the header should be like 'x = 3, y = 3, rule = B3/S23', not {quoted(line)}"
        raise source.error(place, cause)
    size = source.integer(place, header[1], "x"), source.integer(place, header[2], "y")
    rule, end = header[3], header.end()
    if rule and (shared := re.fullmatch(_RULE_THEN_CELLS, rule)):
        rule, end = shared[1], header.start(3) + shared.start(2)
    if rule:
        source.set_rule(place, rule.rstrip(", \t"))
    return size, end


def _body(text: str, start: int) -> tuple[str, int]:
    """Return the runs from `start`, with spaces for comments among them, and the place past '!'."""
    end = text.find("!", start)
    if end >= 0 and text.find("#", start, end) < 0:
        return text[start:end], end + 1
    rest = re.sub("#.*", lambda comment: " " * len(comment[0]), text[start:])
    body = rest.partition("!")[0]
    return body, start + len(body) + 1


def write(document: Document) -> Iterator[bytes]:
    """Yield the file. Golly looks for #CXRLE only at the very top."""
    cells, rule = document.cells, document.rule
    require_few_cells(cells.population, "RLE")
    x, y, width, height = cells.bounding_box or Box(0, 0, 0, 0)
    generation = f" Gen={document.generation}" if document.generation else ""
    yield f"#CXRLE Pos={x},{y}{generation}\n".encode()
    credits = credit_lines(document, "#N", "#O", "#C")
    # To a reader that assumes Latin-1, this byte of UTF-8 ends a line. Past the '!' it is harmless.
    above, below = (b"", credits) if b"\x85" in credits else (credits, b"")
    yield above
    yield f"x = {width}, y = {height}, rule = {rule}\n".encode()
    yield from runlength.encode(cells, rule.states)
    yield below
