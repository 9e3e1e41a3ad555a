"""Patterns from files and from text, in any format, told by content."""

import os
from pathlib import Path
from typing import Any

from lifelab._errors import InputError
from lifelab._formats.reading import read
from lifelab._host.files import StrPath, checked_path, file_errors
from lifelab._host.memory import memory_errors, require_memory
from lifelab._pattern import Pattern, flat_rule, pattern_of
from lifelab._rules import RuleLike


@memory_errors()
def load(
    path: StrPath,
    *,
    rule: RuleLike | None = None,
    alive: str | None = None,
    format: str | None = None,
) -> Pattern:
    """Return the pattern in a file, or in a zip archive, as "all.zip/gun.rle" if it has several.

    A `rule` replaces the file's own. Where a typed board could be read in two ways, `alive` gives
    its live marks, and `format` is "picture", "matrix", "positions", "dblife" or "rle".
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load takes a file's path, not {type(path).__name__}; see also loads")
    name = os.fspath(path)
    if "\n" in name or "\0" in name:
        raise InputError("load takes a file's path; for a pattern's text, use loads")
    with file_errors("read", name):
        file, member = split_archive_path(checked_path(name))
        require_memory(file.stat().st_size, name, "it is too large to be read")
        data = file.read_bytes()
    label = str(file) if member else name
    options = {"alive": alive, "format": format, "member": member, "folder": file.parent}
    return pattern_in(data, label, rule, **options)


@memory_errors()
def loads(
    text: str | bytes,
    *,
    rule: RuleLike | None = None,
    alive: str | None = None,
    format: str | None = None,
) -> Pattern:
    """Return the pattern that a file's text, or an apgcode such as "xq4_153", describes.

    The options are those of `load`.
    """
    if not isinstance(text, str | bytes | bytearray | memoryview):
        raise InputError(f"loads takes text or bytes, not {type(text).__name__}; see also load")
    data = text if isinstance(text, str) else bytes(text)
    return pattern_in(data, "<text>", rule, alive=alive, format=format)


def pattern_in(
    data: bytes | str, label: str, rule: RuleLike | None = None, **options: Any
) -> Pattern:
    """Return the pattern in a file's content. Errors call it `label`, which is never opened."""
    document = read(data, label, rule=None if rule is None else flat_rule(rule), **options)
    try:
        return pattern_of(document)
    except InputError as error:
        raise type(error)(f"{label}: {error}") from None


def split_archive_path(path: Path) -> tuple[Path, str]:
    """Return the file that a path leads to, and any rest of the path, which is inside that file."""
    for file in path.parents:
        if os.path.isfile(file):  # noqa: PTH113 (pathlib raises on a name that is too long)
            return file, path.relative_to(file).as_posix()
    return path, ""
