"""Tell a file's format from its content, and read it.

A signature near the top decides. Failing that, the first line that looks like cells does, and the
lines above it are titles.
"""

import re
from collections.abc import Callable, Iterator

from lifelab._errors import InputError, TooLargeError, quoted
from lifelab._formats import apgcode, arrays, lif, macrocell, matrix, mcell, plaintext, rle
from lifelab._formats.document import Document
from lifelab._formats.limits import most_unpacked
from lifelab._formats.source import Source
from lifelab._host.memory import require_memory, size_text
from lifelab._rules import Rule

Reader = Callable[[Source, int], Document]

_MOST_TITLES = 20
_SEEN = 4096  # The characters of a line that can decide its format.
_LONGEST_CODE = 1 << 20
_PIECE = 1 << 22
_KEPT_UNMEASURED = 32 << 20

_NUMBER = rf"(?i)[+-]?[0-9]+(\.[0-9]*)?(e[+-]?[0-9]+)?|true|false|{matrix.MISSING}"
_SIGNATURES: dict[str, Reader] = {
    r"(?i)\[M2\]": macrocell.read,
    r"(?i)#MCell\b": mcell.read,
    r"(?i)#Life\s*1\.0[56]": lif.read,
    r"(?i)x\s*=": rle.read,
}
# In a title, or at the start of a comment such as np.savetxt's header.
_STATED_RULE = re.compile(r"(?im)^[ \t]*+(?:#[ \t]*|(?![#!]).*?\b)rule[ \t]*[=:][ \t]*(\S.*)")

_NOT_PATTERNS = {
    b"PK\x03\x04": "a zip archive or a workbook; unpack it, or save the sheet as CSV",
    b"\x89PNG": "a picture",
    b"GIF8": "a picture",
    b"@RULE": "a .rule table, and those are not supported",
}


def read(data: bytes, source: str, *, rule: Rule | None = None) -> Document:
    """Return the pattern in a file of any format. Errors call the file `source`.

    `rule` replaces the file's own, once that has placed the cells.
    """
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(data, source)
    if data.startswith(arrays.NPY_MAGIC):
        return arrays.read_npy(Source(source, "", rule), data)
    for magic, what in _NOT_PATTERNS.items():
        if data.startswith(magic):
            raise InputError(f"{source}: this is not a pattern but {what}")
    require_memory(3 * len(data), f"reading {source}", "use a smaller file")
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    if "```" in text:  # Copied from a chat or a forum, with its fence.
        text = re.sub(r"(?m)^```\w*$", "", text)
    file = Source(source, text, rule)
    reader, start = _recognise(file)
    try:
        return reader(file, start)
    except TooLargeError as error:
        raise TooLargeError(f"{source}: {error}") from None


def _recognise(source: Source) -> tuple[Reader, int]:
    """Return the reader for a text, and the place of the line that told."""
    if len(source.text) < _LONGEST_CODE and apgcode.is_apgcode(source.text.strip()):
        return apgcode.read, 0
    titles: list[tuple[int, str]] = []
    guess: tuple[Reader, int] | None = None
    for place, whole_line in source.lines():
        line = whole_line[:_SEEN]
        for signature, reader in _SIGNATURES.items():
            if re.match(signature, line):
                return reader, place
        if line[0] == "!" or matrix.is_comment(line):
            continue
        if re.match("(?i)<(!doctype|html|[?]xml)", line):
            raise source.error(place, "this is a web page, not a pattern; download the raw file")
        if not guess and (likely := _reader_for(line)):
            guess = likely, place
        titles.append((place, line))
        if len(titles) > _MOST_TITLES or "\0" in line or (guess and "!" in line):
            break
    if guess:
        reader, start = guess
        for stated in _STATED_RULE.finditer(source.text, 0, start):
            source.set_rule(stated.start(1), stated[1].strip(' \t,;"'))
        blocks = reader is plaintext.read and re.search(r"(?m)^[ \t]*#[PR]\b", source.text[:start])
        return lif.read if blocks else reader, start
    if titles:
        cause = f"{quoted(titles[0][1])} starts no pattern in a format that lifelab reads"
        raise source.error(titles[0][0], cause + " (text must be UTF-8)" * ("\0" in source.text))
    if source.text.lstrip().startswith("!"):  # Comments alone are an empty picture.
        return plaintext.read, len(source.text)
    raise InputError(f"{source.label}: there is no pattern in this file")


def _reader_for(line: str) -> Reader | None:
    """Return the reader of the format whose cells this line could be, unless it is a title.

    A row with one wrong symbol must still reach its reader, to be refused and not skipped.
    """
    if re.match(r"[{\[(]\s*([{\[(]|$)", line) or _is_numbers(line):
        return matrix.read
    marks = "".join(line.split())
    if _mostly(marks, "." + plaintext.LIVE) and not re.search("[0-9$!bAB]", marks):
        return plaintext.read
    if re.match(r"(?=\S*\.)(?=\S*[O*])[.O*]{3,}\s", line):  # A row with a note beside it.
        return plaintext.read
    if marks.strip("-_") and not marks.strip("-_" + plaintext.LIVE):  # Other marks for dead cells.
        return plaintext.read
    if not marks.strip(".01"):  # Digits for live cells, which RLE would take for counts.
        return plaintext.read
    if not re.search("[0-9$!.]|^[bo]+$", marks):
        return None
    runs = marks.partition("!")[0]
    if _mostly(runs, "0123456789bo$.ABO") or re.fullmatch(r"[0-9A-Xp-y]*[$.][0-9.A-Xp-y$]*", runs):
        return rle.read
    return None


def _mostly(text: str, symbols: str) -> bool:
    return 3 * sum(map(text.count, symbols)) >= 2 * len(text)


def _is_numbers(line: str) -> bool:
    """Tell whether most fields of a line are numbers, but for a first that may name the row."""
    fields = re.findall(r'"[^"]*"|\[[0-9,]*\]|[^\s,;]+', line)
    numbers = [bool(re.fullmatch(_NUMBER, field.strip('"'))) for field in fields]
    named_pair = numbers == [False, True] and not re.fullmatch(r"\w+ \w+", line)
    return 2 * sum(numbers) > len(numbers) or named_pair


def _unpacked(data: bytes, source: str) -> bytes:
    """Return what a gzip file holds. Much is measured before it is kept, so a bomb costs little."""
    limit, size = most_unpacked(len(data)), 0
    kept = []
    for piece in _pieces(data, source):
        size += len(piece)
        if size > limit:
            raise TooLargeError(
                f"{source}: this unpacks to more than {size_text(limit)}, the limit for a gzip "
                "file of its size; if you trust it, unpack it first"
            )
        if size <= _KEPT_UNMEASURED:
            kept.append(piece)
    if size <= _KEPT_UNMEASURED:
        return b"".join(kept)
    require_memory(3 * size, f"reading {source}", "use a smaller file")
    return b"".join(_pieces(data, source))


def _pieces(data: bytes, source: str) -> Iterator[bytes]:
    import gzip
    import io
    import zlib

    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while piece := file.read(_PIECE):
                yield piece
    except EOFError:
        raise InputError(f"{source}: the gzip data end early; is the file cut short?") from None
    except (OSError, zlib.error) as error:
        raise InputError(f"{source}: the gzip data are damaged: {error}") from None
