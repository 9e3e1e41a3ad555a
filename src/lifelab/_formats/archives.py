"""Packed files: gzip, and zip archives. They are unpacked in memory, and only up to a limit."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from lifelab._errors import ChoiceError, InputError, LifelabError, TooLargeError, quoted
from lifelab._formats.limits import most_unpacked
from lifelab._host.memory import require_memory, size_text
from lifelab._rules.places import MOST_BYTES, SUFFIXES, Place, RuleFile, rule_file

GZIP_MAGIC = b"\x1f\x8b"
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")  # The second is of an empty archive.

_PIECE = 1 << 22
_KEPT_UNMEASURED = 32 << 20
_MOST_LISTED = 30
_PATTERN = r"(?i).*\.(rle|mc|cells|lif|life|mcl|npy|csv|asc)(\.gz)?"
_NO_PATTERN = r"(?i).*\.(rule|table|tree|colors|icons|lua|py|pl|html?|md|pdf)|(.*/)?read.?me[^/]*"
_HIDDEN = r"(.*/)?(__MACOSX/|\.[^./]).*|.*/"


class Archive:
    """A zip archive, of which single files are read. Nothing is written to disk, or run."""

    def __init__(self, data: bytes, label: str) -> None:
        import zipfile

        self.label, self._limit = label, most_unpacked(len(data))
        with self._errors():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._entries = {  # By a name that a path can spell.
            PurePosixPath(name).as_posix().lstrip("/"): entry
            for entry in self._zip.infolist()
            if not re.fullmatch(_HIDDEN, name := entry.filename.replace("\\", "/"))
        }
        self.names = sorted(self._entries)

    def pattern_name(self, wanted: str = "") -> str:
        """Return the name of the wanted file, or with none, of the only pattern."""
        if wanted in self.names:
            return wanted
        if {"[Content_Types].xml", "mimetype"} & set(self.names):
            raise InputError(f"{self.label}: this is a workbook or a document; save it as CSV")
        if not wanted and "_lifelab.npy" in self.names:
            raise InputError(
                f"{self.label} is a saved Simulation; open it with Simulation.load, or with "
                "`lifelab run`, `show`, `view` or `render`"
            )
        sure = [name for name in self.names if re.fullmatch(_PATTERN, name)]
        others = {name for name in self.names if not re.fullmatch(_NO_PATTERN, name)}
        names = sorted(others.union(sure))
        if not wanted and len(sure or names) == 1:
            return (sure or names)[0]
        if not names:
            raise InputError(
                f"{self.label}: there is no pattern in this archive, and no script is run"
            )
        listed = ", ".join(repr(name[:200]) for name in names[:_MOST_LISTED])
        if len(names) > _MOST_LISTED:
            listed += f" and {len(names) - _MOST_LISTED:,} more"
        cause = f"has no {quoted(wanted)}, but" if wanted else "holds several patterns:"
        example = f"{self.label}/{(sure or names)[0][:200]}"
        error = ChoiceError.of(
            f"{self.label} {cause} {listed}",
            f"pick one by a path such as {example!r}",
            "member",
            names,
        )
        error.doubt = f"{self.label} holds several patterns"
        raise error

    def tables_near(self, pattern_name: str) -> Place:
        """Return the archive as a place for rules. Of several with one name, the nearest wins."""
        heights = {path: up for up, path in enumerate(PurePosixPath(pattern_name).parents)}

        def find(rule_name: str) -> RuleFile | None:
            files = [rule_name + suffix for suffix in SUFFIXES]
            names = [name for file in files for name in self.names if name.split("/")[-1] == file]
            names.sort(key=lambda name: heights.get(PurePosixPath(name).parent, len(heights)))
            if not names:
                return None
            return rule_file(self.read(names[0], MOST_BYTES), f"{self.label}/{names[0]}")

        return Place(f"in {self.label}", find)

    def read(self, name: str, limit: int | None = None) -> bytes:
        """Return a file's bytes, with any gzip layer removed."""
        import zipfile

        entry, label = self._entries[name], f"{self.label}/{name}"
        limit = limit or self._limit
        _check_size(entry.file_size, limit, label)
        require_memory(3 * entry.file_size, f"reading {label}", "use a smaller file")
        # Python cannot bound what the other methods unpack at a go.
        plain = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if entry.flag_bits & 1 or not plain:
            raise InputError(f"{label} is encrypted, or packed in a rare way; unpack it first")
        with self._errors(), self._zip.open(entry) as file:
            data = file.read(entry.file_size + 1)
        return gunzipped(data, label, limit) if data.startswith(GZIP_MAGIC) else data

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (LifelabError, MemoryError):
            raise
        except Exception:  # The zipfile module lets many kinds escape.
            raise InputError(f"{self.label}: the zip archive is damaged, or cut short") from None


def gunzipped(data: bytes, label: str, limit: int | None = None) -> bytes:
    """Return what a gzip file holds. Much is measured before it is kept, so a bomb costs little."""
    size, kept = 0, []
    for piece in _pieces(data, label):
        size += len(piece)
        _check_size(size, limit or most_unpacked(len(data)), label)
        if size <= _KEPT_UNMEASURED:
            kept.append(piece)
    if size <= _KEPT_UNMEASURED:
        return b"".join(kept)
    require_memory(3 * size, f"reading {label}", "use a smaller file")
    return b"".join(_pieces(data, label))


def _check_size(size: int, limit: int, label: str) -> None:
    if size > limit:
        raise TooLargeError(
            f"{label}: this unpacks to more than {size_text(limit)}, the limit for a packed "
            "file of its size; if you trust it, unpack it first"
        )


def _pieces(data: bytes, label: str) -> Iterator[bytes]:
    import gzip
    import zlib

    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while piece := file.read(_PIECE):
                yield piece
    except EOFError:
        raise InputError(f"{label}: the gzip data end early; is the file cut short?") from None
    except (OSError, zlib.error) as error:
        raise InputError(f"{label}: the gzip data are damaged: {error}") from None
