"""Write a Document in the format that a file's name ends in, or say why that format cannot."""

import zlib
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import NamedTuple

from lifelab._errors import InputError, TooLargeError
from lifelab._formats import arrays, lif, macrocell, plaintext, rle
from lifelab._formats.document import Document
from lifelab._formats.limits import MOST_DIGITS, most_unpacked
from lifelab._host.files import StrPath, check_writable, checked_path, write_whole
from lifelab._rules import Rule, automaton_of


class _Format(NamedTuple):
    name: str
    write: Callable[[Document], Iterator[bytes]]
    holds_states: bool = False  # More than two.
    holds_generation: bool = False


_LIFE_106 = _Format("Life 1.06", lif.write)
_FORMATS = {
    ".rle": _Format("RLE", rle.write, holds_states=True, holds_generation=True),
    ".mc": _Format("macrocell", macrocell.write, holds_states=True, holds_generation=True),
    ".cells": _Format("plaintext", plaintext.write),
    ".lif": _LIFE_106,
    ".life": _LIFE_106,
    ".npy": _Format("an array", arrays.write_npy, holds_states=True),
}


def write(document: Document, path: StrPath) -> None:
    """Write the file, whole or not at all."""
    content = chunks(document, str(checked_path(path)))
    with write_whole(path) as file:
        file.writelines(content)


def encode(document: Document, suffix: str) -> bytes:
    """Return the file that a name with this suffix, such as '.mc.gz', would get."""
    return b"".join(chunks(document, "." + suffix.lstrip(".")))


def check_output(path: StrPath, rule: Rule) -> None:
    """Raise now, before any long work, if a pattern of this rule cannot be written to `path`."""
    _format_for(str(checked_path(path)), rule)
    check_writable(path)


def _format_for(path: str, rule: Rule) -> _Format:
    suffix = "." + PurePath(path).name.lower().removesuffix(".gz").rpartition(".")[2]
    if suffix not in _FORMATS or not path.lower().endswith((suffix, suffix + ".gz")):
        known = ", ".join(_FORMATS)
        raise InputError(
            f"cannot write {path}: end the name in one of {known}, then .gz if you like"
        )
    form = _FORMATS[suffix]
    if rule.states > 2 and not form.holds_states:
        raise InputError(
            f"cannot write {path}: {form.name} holds two states, and {rule} has {rule.states}; "
            "use .rle or .mc"
        )
    return form


def chunks(document: Document, path: str) -> Iterator[bytes]:
    """Return the file that this name would get, to be taken a chunk at a time."""
    rule, generation = document.rule, document.generation
    form = _format_for(path, rule)
    if not form.holds_generation and generation % automaton_of(rule).beat:
        raise InputError(
            f"cannot write {path}: {form.name} holds no generation, and under {rule} the cells of "
            "an odd one mean something else; use .rle or .mc"
        )
    if max(generation, *map(abs, document.cells.bounding_box or [0])) >= 10**MOST_DIGITS // 2:
        raise TooLargeError(f"cannot write {path}: numbers have at most {MOST_DIGITS:,} digits")
    content = form.write(document)
    return _packed(content, path) if path.lower().endswith(".gz") else content


def _packed(content: Iterator[bytes], path: str) -> Iterator[bytes]:
    """Yield the gzip file of some bytes, unless we would refuse to read it back."""
    packer = zlib.compressobj(4, wbits=16 + zlib.MAX_WBITS)  # Higher levels gain little, slowly.
    size = packed = 0
    for chunk in content:
        output = packer.compress(chunk)
        size, packed = size + len(chunk), packed + len(output)
        yield output
    yield (output := packer.flush())
    if size > most_unpacked(packed + len(output)):
        raise TooLargeError(
            f"cannot write {path}: it packs so well that it would be refused as a gzip bomb; "
            "use .mc, or leave out .gz"
        )
