"""Users' files. Each is written whole or not at all: as a draft beside its target, then renamed.

A draft's name tells which process is writing it, so that a later one can clear away what a killed
one left.
"""

import errno
import os
import platform
import re
import signal
import stat
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import BinaryIO

from lifelab._errors import FileError, InputError, quoted, warn
from lifelab._host.loading import STARTED, preload

StrPath = str | os.PathLike[str]

_ABANDONED = 7 * 24 * 3600  # Seconds without a write, for a draft whose writer cannot be asked.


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
    if not data:  # UnicodeDammit would log that it could not be decoded.
        return ""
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
        try:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            draft.replace(target)
        except OSError as error:  # As on Windows, while another program has the target open.
            cause = error.strerror or error
            raise OSError(f"{cause}; the result is kept as {_kept(draft, target)}") from error


def _kept(draft: Path, target: Path) -> Path:
    """Keep a whole draft that cannot take its target's place, and return where it is.

    A job that saves again and again leaves only its latest.
    """
    run = zlib.crc32(f"{os.getpid()} {STARTED}".encode())
    kept = target.with_name(f"unsaved-{run:08x}-{target.name}")
    with suppress(OSError):
        return draft.replace(kept)
    with suppress(OSError):
        draft.chmod(stat.S_IRUSR)  # No draft is removed once it is read-only.
    return draft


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
    _remove_abandoned(target.parent)
    draft = target.with_name(f".lifelab-{_machine()}-{os.getpid()}-{os.urandom(4).hex()}.tmp")
    with _removed_if_terminated(draft):
        try:
            draft.touch(exist_ok=False)
            yield draft, target
        finally:
            _discard(draft)


def _discard(draft: Path) -> None:
    with suppress(OSError):  # It has been renamed, or was never made.
        if draft.stat().st_mode & stat.S_IWUSR:
            draft.unlink()


@cache
def _machine() -> str:
    """Return a name for this machine or container, within which a process's number holds."""
    space = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return f"{zlib.crc32(ascii((platform.node(), space)).encode()):08x}"


@lru_cache(maxsize=1024)  # Once is enough, or saving many files would list their folder for each.
def _remove_abandoned(folder: Path) -> None:
    """Remove the drafts that killed processes have left in a folder."""
    for draft in folder.glob(".lifelab-*.tmp"):
        with suppress(OSError):
            ours = re.fullmatch(rf"\.lifelab-{_machine()}-(\d{{1,9}})-\w+\.tmp", draft.name)
            if (ours and _has_ended(int(ours[1]))) or _is_stale(draft):
                _discard(draft)


def _is_stale(draft: Path) -> bool:
    return time.time() - draft.stat().st_mtime > _ABANDONED


def _has_ended(process: int) -> bool:
    """Tell whether a process is known to be gone. On Windows, asking would send it Ctrl-C."""
    try:
        if os.name == "posix":
            os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False


@contextmanager
def _removed_if_terminated(draft: Path) -> Iterator[None]:
    """Remove a file before SIGTERM ends the process, which it does with no `finally`."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return

    def terminate(number: int, _: object) -> None:
        _discard(draft)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
