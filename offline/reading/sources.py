"""The files behind a path, whether they lie on disk, in a zip or under gzip."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple, cast

from reelkin.base.errors import InputError

ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_MAX_PACKING, _ANY_PACKING_BYTES = 100, 64_000_000  # ratings pack about 5 to 1, but a small file may do far better


class Source(NamedTuple):
    """A file on disk, or a member of the zip at `file`."""

    file: Path
    member: zipfile.ZipInfo | None = None

    @property
    def path(self) -> Path:
        return self.file / self.member.filename if self.member else self.file

    @property
    def size(self) -> int:
        return self.member.file_size if self.member else self.file.stat().st_size

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes."""
        with unpacking(self.path), _zip(self.file).open(self.member) if self.member else self.file.open("rb") as stream:
            is_gzip = stream.read(len(_GZIP)) == _GZIP
            stream.seek(0)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_gzip else stream

    def check_size(self, unpacked: int) -> None:
        if unpacked > max(_ANY_PACKING_BYTES, _MAX_PACKING * (self.member.compress_size if self.member else self.size)):
            raise InputError(f"{self.path} unpacks to more than {_MAX_PACKING} times its size: unpack it first")


@contextmanager
def unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        cause = "it needs a password" if "encrypted" in str(error) else f"it is damaged or cut short ({error})"
        raise InputError(f"{path} can't be unpacked: {cause}") from None


def sources_at(path: Path) -> list[Source]:
    """The file itself, or what a folder or a zip holds. A workbook is a zip too, but counts as one file."""
    if path.is_dir():
        files = [file for file in path.rglob("*") if _is_visible(file.relative_to(path)) and file.is_file()]
        return [source for file in files for source in (sources_at(file) if file.suffix == ".zip" else [Source(file)])]
    if not path.is_file():
        raise InputError(f"{path} is neither a file nor a folder" if path.exists() else f"{path} does not exist")
    with unpacking(path), path.open("rb") as file:
        if file.read(4) != ZIP or {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & {*_zip(path).namelist()}:
            return [Source(path)]
    return [Source(path, one) for one in _zip(path).infolist() if not one.is_dir() and _is_visible(Path(one.filename))]


def _zip(path: Path) -> zipfile.ZipFile:
    status = path.stat()
    return _open_zip(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=1)
def _open_zip(path: Path, _version: tuple[int, ...]) -> zipfile.ZipFile:
    """Kept open, since listing thousands of members again for each one would take quadratic time."""
    return zipfile.ZipFile(path)


def _is_visible(path: Path) -> bool:
    """False for the likes of .DS_Store, __MACOSX, Spark's _SUCCESS and Excel's lock files."""
    return not any(part.startswith((".", "_", "~$")) for part in path.parts)
