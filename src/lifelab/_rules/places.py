"""The places where a rule's name is looked for: a pattern's own file, and folders.

Invariant: a name is never a path. It can lead only to NAME.rule, or the like, in those places.
"""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from lifelab._errors import InputError
from lifelab._host.files import file_errors, text_of

MOST_BYTES = 32 << 20  # In a .rule file.
SUFFIXES = (".rule", ".table", ".tree")  # Of a rule's file, the first preferred.

_RULE_LINE = r"(?im)^[^\S\n]*@RULE\b[^\S\n]*([^\s#]*)"


class RuleFile(NamedTuple):
    """The text of a .rule file, or of such a section of a pattern file."""

    text: str
    label: str  # What errors call the file.
    first_line: int = 1


class Place(NamedTuple):
    """Somewhere that may hold the rule of a given name."""

    words: str  # as in "lifelab looked in x.zip"
    find: Callable[[str], RuleFile | None]


def is_name(text: str) -> bool:
    """Tell whether a text could be the name of a .rule file, with nothing of a path in it."""
    return text.isprintable() and bool(re.fullmatch(r"(?!\.)[^\s:/\\]{1,250}", text))


def read_rule_file(path: Path) -> RuleFile:
    with file_errors("read", path), path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise InputError(f"{path}: a .rule file has at most {MOST_BYTES >> 20} MiB")
    return rule_file(data, str(path))


def rule_file(data: bytes, label: str) -> RuleFile:
    """Return a file as a .rule file. Older versions of Golly kept each section in its own."""
    stem, _, suffix = PurePath(label).name.rpartition(".")
    text = text_of(data)
    if suffix.lower() in ("table", "tree") and not re.search(r"(?m)^\s*@(TABLE|TREE)", text):
        name = stem if is_name(stem) else re.sub(r"[^\w-]", "_", stem)
        return RuleFile(f"@RULE {name}\n@{suffix.upper()}\n{text}", label, -1)
    return RuleFile(text, label)


def in_sections(file: RuleFile) -> Place:
    """Return the place that is the @RULE sections at the end of a pattern file."""

    def find(name: str) -> RuleFile | None:
        for match in re.finditer(_RULE_LINE, file.text):
            if match[1].lower() == name.lower():
                line = file.first_line + file.text.count("\n", 0, match.start())
                return RuleFile(file.text[match.start() :], file.label, line)
        return None

    return Place("in the pattern's file", find)


def in_folder(folder: Path) -> Place:
    """Return the place that is the files of one folder."""
    return Place(f"in {folder.absolute()}", partial(_file_in, folder))


def libraries() -> list[Place]:
    """Return the folders of LIFELAB_RULES, then those of an installed Golly."""
    listed = os.environ.get("LIFELAB_RULES", "").split(os.pathsep)
    own = [Path(os.path.expanduser(folder)) for folder in listed if folder]  # noqa: PTH111
    golly = [folder for folder in dict.fromkeys(_golly_folders()) if os.path.isdir(folder)]  # noqa: PTH112
    return [
        _library("the folders of LIFELAB_RULES", own, "it is not set"),
        _library("Golly's Rules folders", golly, "none was found"),
    ]


def _library(what: str, folders: list[Path], if_none: str) -> Place:
    def find(name: str) -> RuleFile | None:
        found = (_file_in(folder, name) or _file_in_any_case(folder, name) for folder in folders)
        return next(filter(None, found), None)

    return Place(f"in {what} ({', '.join(map(str, folders)) or if_none})", find)


def _golly_folders() -> Iterator[Path]:
    """Yield where Golly keeps its user's rules on each system, then where it may keep its own."""
    from shutil import which

    for data in "~/.golly", "~/Library/Application Support/Golly", "~/AppData/Roaming/Golly":
        yield Path(os.path.expanduser(data), "Rules")  # noqa: PTH111
    for program in filter(None, map(which, ("golly", "bgolly"))):
        folder = Path(program).resolve().parent
        yield from (folder / "Rules", folder.parent / "share/golly/Rules")
    yield from (Path("/usr/local/share/golly/Rules"), Path("/usr/share/golly/Rules"))
    yield from sorted(Path("/Applications").glob("[Gg]olly*/Rules"), reverse=True)


def _file_in(folder: Path, name: str) -> RuleFile | None:
    paths = filter(os.path.isfile, (folder / (name + suffix) for suffix in SUFFIXES))
    return next(map(read_rule_file, paths), None)


def _file_in_any_case(folder: Path, name: str) -> RuleFile | None:
    stems = sorted(path.stem for path in folder.glob("*.rule") if path.stem.lower() == name.lower())
    return _file_in(folder, stems[0]) if stems else None
