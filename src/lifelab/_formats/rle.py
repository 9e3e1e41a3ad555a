"""Extended RLE: # comments, the line 'x = 3, y = 3, rule = B3/S23', then runs up to a '!'."""

import re
from collections.abc import Iterator

from lifelab._cells import Box
from lifelab._cells.text import number_text
from lifelab._errors import quoted
from lifelab._formats import runlength
from lifelab._formats.alignment import aligned, as_from, with_margin
from lifelab._formats.document import Document, credit_lines
from lifelab._formats.limits import require_few_cells
from lifelab._formats.rules import saved
from lifelab._formats.runlength import RLE_PREFIXES, Dialect
from lifelab._formats.source import Source

# As in Golly, a prefix letter on its own is a live cell: old files draw cells with x and y.
_DIALECT = Dialect(dead="b.", live="o" + RLE_PREFIXES, prefixes=RLE_PREFIXES)
_CAPITALS = Dialect(dead="B", live="O", prefixes=RLE_PREFIXES)

# A pattern pasted as one line has its cells after the rule.
_RULE_THEN_CELLS = r"(\S+)\s++([0-9bo.A-Xp-y$\s]*[$!].*)"
# After the end: a header, or a line that is plainly runs.
_ANOTHER = (
    r"(?m)(?:^|(?<=!))[ \t]*+([xX]\s*=\s*[0-9]+[\s,]*[yY]\s*=|\[M2\]|#Life ?1\.0"
    r"|(?=[^\s!]*?[0-9$])(?=[^\s!]*?[oA-X])[0-9.$A-Xbo-y]++!)"
)
# Of other programs, such as h = -1. One that could be a misspelt rule is not passed over.
_FURTHER_KEYS = r"(?:[a-qs-z]\w*\s*=\s*[^\s,/]++(?!/)[\s,]*)*"
_HEADER = (
    r"(?i)x\s*=\s*+([^\s,]*)[\s,]*y\s*=\s*+([^\s,]*)[\s,]*"
    rf"{_FURTHER_KEYS}(?:rule\b\s*[=:]?\s*(.*))?"
)


def read(source: Source, start: int) -> Document:
    """Read a file whose first line that is no comment or title stands at `start`."""
    text, position, size, has_rule = source.text, None, None, False
    body_start = len(text)
    for place, line in source.lines():
        if line.upper().startswith("#CXRLE"):
            # One below a comment was carried over from an older file, if another stands above.
            if not (position and (source.comments or source.name or source.author)):
                position = _read_extension(source, place, line) or position
        elif re.match(r"#r\s+\S+$|#R\s+[0-9]*[A-Za-z/]\S*$|(?i:rule\s*=)", line):
            if not has_rule:
                source.set_rule(place, re.sub(r"^(?i:#r|rule\s*=)\s*", "", line))
        elif line.startswith("#") or place < start:
            if not re.fullmatch(r"#[PR][\s0-9+-]*", line):  # Golly ignores these offsets.
                source.add_remark(line)
        elif re.match(r"[xX]\s*=", line):
            size, length = _read_header(source, place, line)
            has_rule = "rule" in line.lower()
            if length < len(line):
                body_start = place + length
                break
        else:
            body_start = place
            break

    body, end = _body(text, body_start)
    if end <= len(text):
        body = body.rstrip("0123456789 \t\n")  # As in Golly, a count before the '!' means nothing.
    if second := re.compile(_ANOTHER).search(text, end):
        source.warn(second.start(1), "a second pattern starts here, and is kept only as a comment")
    for _, line in source.lines(end):
        source.add_remark(line)
    capitals = source.rule.states == 2 and "O" in body and not re.search("[A.bo]", body)
    cells = runlength.decode(source, body, body_start, _CAPITALS if capitals else _DIALECT)
    if size and end > len(text):
        _check_whole(source, cells.bounding_box, size, position is not None)
    if not source.override:
        source.rule = as_from(source.rule, source.generation)
    x, y = position or source.corner(cells, *size or (0, 0))
    return source.document(aligned(cells, source.rule, source.generation, x, y))


def _check_whole(source: Source, box: Box | None, size: tuple[int, int], placed: bool) -> None:
    """Refuse a file with no '!' that lacks rows or that a program wrote. Warn of any other."""
    end, rows, grid = len(source.text.rstrip()), box.bottom if box else 0, source.own_grid
    cure = "is the file cut short? If not, end it with '!'"
    # A header typed by hand often gives the grid's size, which says nothing of the cells.
    if rows < size[1] and (placed or not grid or size[1] != grid.height):
        cause = f"the cells stop after {number_text(rows)} of {number_text(size[1])} rows"
        raise source.error(end, f"{cause}; {cure}")
    if placed:
        raise source.error(end, f"the cells have no end mark; {cure}")
    source.warn(end, f"the cells have no end mark; {cure}")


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
        source.set_rule(place, re.sub(r"(?i)[\s,]+[a-z]+\s*=.*", "", rule).rstrip(", \t"))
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
    cells, rule = document.cells, saved(as_from(document.rule, document.generation))
    require_few_cells(cells.population, "RLE")
    box = cells.bounding_box or Box(0, 0, 0, 0)
    x, y, width, height = with_margin(box, document.rule, document.generation)
    generation = f" Gen={document.generation}" if document.generation else ""
    yield f"#CXRLE Pos={x},{y}{generation}\n".encode()
    yield credit_lines(document, "#N", "#O", "#C")
    yield f"x = {width}, y = {height}, rule = {rule.text}\n".encode()
    yield from runlength.encode(cells, document.rule.states, box.x - x, box.y - y)
    if rule.table:
        yield f"\n{rule.table}".encode(errors="replace")
