"""Files are written whole or not at all: to a temporary file beside the target, then renamed."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lifelab._errors import FileError, InputError, quoted

StrPath = str | os.PathLike[str]


def checked_path(path: object) -> Path:
    """Return a user's name for a file as a Path, with any ~ expanded."""
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or not name or "\0" in name:
        raise InputError(f"a file's path is text such as 'glider.rle', not {quoted(name)}")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib raises on an unknown ~user)


@contextmanager
def file_errors(verb: str, path: StrPath) -> Iterator[None]:
    """Turn an OSError inside the block into one line: 'cannot VERB PATH: cause'."""
    try:
        yield
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"cannot {verb} {os.fspath(path)}: {error.strerror or error}") from error


@contextmanager
def write_whole(path: StrPath) -> Iterator[BinaryIO]:
    """Give a file to write, which takes the place of `path` only if the block succeeds."""
    with file_errors("write", path), _draft(path) as (draft, target):
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)


def check_writable(path: StrPath) -> None:
    """Raise now, before any long work, if `write_whole(path)` cannot succeed."""
    with file_errors("write", path), _draft(path):
        pass


@contextmanager
def _draft(path: StrPath) -> Iterator[tuple[Path, Path]]:
    """Give an empty temporary file and the file that it is to replace, links followed."""
    target = Path(os.path.realpath(checked_path(path)))
    if target.exists() and not target.is_file():
        raise OSError("it is a folder" if target.is_dir() else "it is not an ordinary file")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(os.strerror(errno.EACCES))
    draft = target.with_name(f".lifelab-{os.urandom(6).hex()}.tmp")
    draft.touch(exist_ok=False)
    try:
        yield draft, target
    finally:
        draft.unlink(missing_ok=True)
