"""Users' files. Each is written whole or not at all: beside its target, and then renamed."""

import errno
import os
import signal
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lifelab._errors import FileError, InputError, quoted, warn
from lifelab._host.loading import preload

StrPath = str | os.PathLike[str]


def checked_path(path: object) -> Path:
    """Return a user's name for a file as a Path, with any ~ expanded."""
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or not name or "\0" in name:
        raise InputError(f"a file's path is text such as 'glider.rle', not {quoted(name)}")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib raises on an unknown ~user)


def text_of(data: bytes) -> str:
    """Return a file's text, with a bare \\n at the end of each line.

    A byte order mark decides, and else the first encoding that fits. Nothing is left to statistics,
    by which RLE is no language at all.
    """
    preload("bs4")
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
    return with_plain_lines(text or "")


def with_plain_lines(text: str) -> str:
    """Return a text with a bare \\n at the end of each line."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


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


@contextmanager
def periodic_save() -> Iterator[None]:
    """Let a long job go on, with a warning, if a save in the block fails. A later one may work."""
    try:
        yield
    except FileError as error:
        warn(f"{error}; the job goes on, and will try again")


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
    with _removed_if_terminated(draft):
        try:
            draft.touch(exist_ok=False)
            yield draft, target
        finally:
            with suppress(OSError):  # It has been renamed, or was never made.
                draft.unlink()


@contextmanager
def _removed_if_terminated(draft: Path) -> Iterator[None]:
    """Remove a file before SIGTERM ends the process, which it does with no `finally`."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return

    def terminate(number: int, _: object) -> None:
        with suppress(OSError):
            draft.unlink()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
