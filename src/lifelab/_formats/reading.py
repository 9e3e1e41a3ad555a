"""Tell a file's format from its content, and read it.

A signature near the top decides, and the lines above it are titles. A text with none is a board
that somebody typed.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lifelab._errors import InputError, TooLargeError, quoted
from lifelab._formats import (
    apgcode,
    archives,
    arrays,
    esri,
    images,
    lif,
    macrocell,
    mcell,
    rle,
    typed,
)
from lifelab._formats.document import Document
from lifelab._formats.parameter_lines import taken_parameters
from lifelab._formats.rules import split_table
from lifelab._formats.source import SECOND_PATTERN, Source
from lifelab._formats.typed.lines import is_comment
from lifelab._host.files import text_of, with_plain_lines
from lifelab._host.memory import require_memory
from lifelab._rules import Rule
from lifelab._rules.places import in_folder, in_sections

Reader = Callable[[Source, int], Document]

_MOST_TITLES = 20
_LONGEST_CODE = 1 << 20
_SIGNATURES: dict[str, Reader] = {
    r"(?i)\[M2\]": macrocell.read,
    r"(?i)#MCell\b": mcell.read,
    r"(?i)#Life\s*1\.0[0-9]": lif.read,
    esri.KEY: esri.read,
    r"(?i)x\s*=": rle.read,
}
_CLOSING_TAG = r"(?i:\[/(?:code|pre|quote)\]|</(?:code|pre)>|```)"
_TAG = r"(?i:\[/?(?:code|pre|quote)(?:=[^\]\n]{0,80})?\]|</?(?:code|pre)>|```\w*$|```)"


def read(
    data: bytes | str,
    label: str,
    *,
    rule: Rule | None = None,
    alive: str | None = None,
    format: str | None = None,
    member: str = "",
    folder: Path | None = None,
) -> Document:
    """Return the pattern in a file of any format. Errors call the file `label`.

    `rule` replaces the file's own, once that has placed the cells. `alive` and `format` settle a
    typed board. `member` names a file in a zip archive. Rule tables are looked for in `folder`.
    """
    if alive is not None and not (isinstance(alive, str) and alive):
        raise InputError(f"alive is the marks of live cells, such as 'X', not {quoted(alive)}")
    if format not in (None, *typed.FORMATS):
        raise InputError(f"a format is one of {', '.join(typed.FORMATS)}, not {quoted(format)}")
    places = [in_folder(folder)] if folder else []
    if isinstance(data, bytes) and data.startswith(archives.ZIP_MAGIC):
        archive = archives.Archive(data, label)
        member = archive.pattern_name(member)
        places.insert(0, archive.tables_near(member))
        data, label = archive.read(member), f"{label}/{member}"
    elif member:
        raise InputError(f"{label} is not a folder or a zip archive")
    elif isinstance(data, bytes) and data.startswith(archives.GZIP_MAGIC):
        data = archives.gunzipped(data, label)
    source = Source(label, rule, alive or "", format or "")
    source.places = places
    try:
        if isinstance(data, str):
            document = _read_text(source, with_plain_lines(data.removeprefix("\ufeff")))
        else:
            document = _read_unpacked(source, data)
    except TooLargeError as error:
        raise TooLargeError(f"{label}: {error}") from None
    rule, comments = taken_parameters(document.rule, document.comments, label)
    return replace(document, rule=rule, comments=comments)


def _read_unpacked(source: Source, data: bytes) -> Document:
    if data.startswith(arrays.NPY_MAGIC):
        return arrays.read_npy(source, data)
    if images.is_image(data):
        return images.read(source, data)
    if data.startswith((*archives.ZIP_MAGIC, archives.GZIP_MAGIC)):
        raise InputError(f"{source.label}: this is one archive inside another; unpack it first")
    require_memory(3 * len(data), "reading it", "use a smaller file")
    return _read_text(source, text_of(data))


def _read_text(source: Source, text: str) -> Document:
    text = text.rstrip("\n\x1a") + "\n" if "\x1a" in text[-3:] else text  # DOS ended files so.
    source.text, table = split_table(_without_tags(text), source.label)
    if table:
        source.has_table = True
        source.places.insert(0, in_sections(table))
    if len(text) < _LONGEST_CODE and apgcode.is_apgcode(source.text.strip()):
        return apgcode.read(source)
    if found := _signature(source):
        reader, start = found
        head = re.compile(r"\[M2\]|#MCell |#Life 1\.0").match(source.text, start)
        if head and (again := source.text.find("\n" + head[0], start)) >= 0:
            raise source.error(again + 1, SECOND_PATTERN)
        return reader(source, start)
    if table and not re.search(r"(?m)^[ \t]*[^#\s]", source.text):
        raise InputError(f"{source.label}: this is a table, not a pattern; give it as the rule")
    if "\0" in text:
        cure = "if it is text, save it as UTF-8"
        raise InputError(f"{source.label}: this is in no format that lifelab reads; {cure}")
    return typed.read(source)


def _without_tags(text: str) -> str:
    """Return a text without the tags or the fence that a forum or a chat put round it."""
    # A single character is far quicker to look for.
    if not any(tag[0] in text and tag in text for tag in ("```", "[/", "</")):
        return text
    table = re.search(r"@RULE\b", text)
    if table and re.search(_TAG, text[: table.start()]):  # Each table ends at its closing tag.
        after = re.sub(rf"(?s){_CLOSING_TAG}.*?(?=@RULE\b|\Z)", "\n", text[table.start() :])
        is_carried = text.endswith(("#@ ", "!@ "), 0, table.start())
        text = text if is_carried else text[: table.start()] + after
    end = len(text.rstrip())  # A tag in a comment is text, unless it closes the file.

    def untagged(line: re.Match[str]) -> str:
        parts = re.split(_TAG, line[0])
        is_note = is_comment(parts[0].strip()) or line[0].startswith("#O ")  # O is also a mark.
        if len(parts) == 1 or (is_note and line.end() < end):
            return line[0]
        return "\n".join(part for part in parts if part.strip())

    return re.sub(r"(?m)^[^\[<`\n]*+[\[<`].*", untagged, text)


def _signature(source: Source) -> tuple[Reader, int] | None:
    """Return the reader that the top of a text calls for, and the place where it is to start."""
    titles, blocks = 0, False
    for place, line in source.lines():
        for signature, reader in _SIGNATURES.items():
            if re.match(signature, line):
                return reader, place
        if re.match("(?i)<(!doctype|html|[?]xml)", line):
            raise source.error(place, "this is a web page, not a pattern; download the raw file")
        if blocks and re.fullmatch("[.*Oo]+", line) and "$" not in source.text[place:]:
            return lif.read, place  # Life 1.05 without its first line.
        if re.compile(r"#[AR]\s*\n\s*-?[0-9]+[ \t]+-?[0-9]+[ \t]*\n").match(source.text, place):
            return lif.read, place  # Xlife's absolute or relative positions.
        blocks = blocks or bool(re.match(r"#[PR]\b", line))
        titles += line[0] not in "#!"
        if titles > _MOST_TITLES or re.fullmatch(r"(?=.*[$o])[0-9.$A-Xbo-y]++!", line):
            break
    return None
