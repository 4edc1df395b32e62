"""The files behind a path, whether they lie on disk, in a zip or under gzip."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, cast

from reelkin.base.errors import InputError

# Ratings pack about 5 to 1, and JSON Lines up to 30 to 1. A small file may do better.
MAX_PACKING = 100
ANY_PACKING_BYTES = 64_000_000

_GZIP = b"\x1f\x8b"
_PROBE_BYTES = 4_000_000
# zipfile raises RuntimeError for a member that is encrypted or packed by a method that it lacks.
_DAMAGED = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


@dataclass(frozen=True)
class Source:
    """A file on disk, or a member of the zip at `path`."""

    path: Path
    member: zipfile.ZipInfo | None = None

    def __str__(self) -> str:
        return str(self.path / self.member.filename if self.member else self.path)

    @property
    def name(self) -> str:
        return Path(str(self)).name

    @property
    def packed_size(self) -> int:
        return self.member.compress_size if self.member else self.path.stat().st_size

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes."""
        with self._open_stored() as stored:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stored)) if _is_gzip(stored) else stored

    def size(self) -> int:
        """The unpacked size. Gzip does not record it, so there it is estimated from how the start unpacks."""
        size = self.member.file_size if self.member else self.packed_size
        with self._open_stored() as stored:
            if _is_gzip(stored):
                size = len(gzip.GzipFile(fileobj=stored).read(_PROBE_BYTES)) * size // stored.tell()
        self.check_size(size)
        return size

    def check_size(self, unpacked: int) -> None:
        if unpacked > max(ANY_PACKING_BYTES, MAX_PACKING * self.packed_size):
            raise InputError(
                f"{self} unpacks to more than {MAX_PACKING} times its size, which is the limit: "
                "if it does hold ratings or titles, unpack it first"
            )

    @contextmanager
    def _open_stored(self) -> Iterator[IO[bytes]]:
        with unpacking(self), _zip(self.path).open(self.member) if self.member else self.path.open("rb") as stream:
            yield stream


@contextmanager
def unpacking(source: Source) -> Iterator[None]:
    try:
        yield
    except _DAMAGED as error:
        cause = "it needs a password" if "encrypted" in str(error) else f"it is damaged or cut short ({error})"
        raise InputError(f"{source} can't be unpacked: {cause}") from None


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist())


def sources_at(path: Path) -> list[Source]:
    """The file itself, or what a folder or a zip holds. Hidden files are left out."""
    if path.is_dir():
        files = [file for file in path.rglob("*") if _is_visible(file.relative_to(path).parts) and file.is_file()]
        return [source for file in files for source in (_members(file) if file.suffix == ".zip" else [Source(file)])]
    if not path.is_file():
        raise InputError(f"{path} is neither a file nor a folder" if path.exists() else f"{path} does not exist")
    with path.open("rb") as file:
        return _members(path) if file.read(4) in {b"PK\x03\x04", b"PK\x05\x06"} else [Source(path)]


def _members(path: Path) -> list[Source]:
    with unpacking(Source(path)):
        archive = _zip(path)
    if is_workbook(archive):
        return [Source(path)]
    files = [member for member in archive.infolist() if not member.is_dir()]
    return [Source(path, member) for member in files if _is_visible(PurePosixPath(member.filename).parts)]


def _zip(path: Path) -> zipfile.ZipFile:
    status = path.stat()
    return _open_zip(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=1)
def _open_zip(path: Path, _version: tuple[int, ...]) -> zipfile.ZipFile:
    """Kept open, since listing thousands of members again for each one would take quadratic time."""
    return zipfile.ZipFile(path)


def _is_visible(parts: tuple[str, ...]) -> bool:
    """False for the likes of .DS_Store, __MACOSX, Spark's _SUCCESS and Excel's lock files."""
    return not any(part.startswith((".", "_", "~$")) for part in parts)


def _is_gzip(stream: IO[bytes]) -> bool:
    start = stream.read(len(_GZIP))
    stream.seek(0)
    return start == _GZIP
