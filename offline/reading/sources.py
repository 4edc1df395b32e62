"""The files behind a path, whether they lie on disk, in a zip or under gzip, and their text in blocks."""

import gzip
import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple, cast

import charset_normalizer
import numpy as np

from reelkin.base.errors import InputError

ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_MAX_PACKING, _ANY_PACKING_BYTES = 100, 64_000_000  # ratings pack about 5 to 1, but a small file may do far better
BLOCK_LENGTH = 8_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MEGABYTE, _MOST_FIELD_LINES = 1_000_000, 10_000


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


class Block(NamedTuple):
    """UTF-8 lines that each end in a line feed."""

    data: bytes
    first_line: int
    line_count: int


def read_blocks(source: Source, encoding: str | None) -> Iterator[Block]:
    """A block does not end inside a quoted field."""
    encoding, line, size = encoding or _guess_encoding(source), 1, 0
    try:
        with source.open() as stream, io.TextIOWrapper(stream, encoding, errors="surrogateescape") as file:
            while text := file.read(BLOCK_LENGTH):
                pieces, quotes = [], 0
                while text:
                    pieces.append(text)
                    source.check_size(size := size + len(text))
                    quotes += text.count('"') if '"' in text else 0
                    is_whole = text.endswith("\n") and (quotes % 2 == 0 or len(pieces) > _MOST_FIELD_LINES)
                    text = "" if is_whole else file.readline(_MEGABYTE)
                data = "".join(pieces if is_whole else [*pieces, "\n"]).removeprefix("\ufeff").encode()
                yield (block := Block(data, line, int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))))
                line += block.line_count
    except (LookupError, UnicodeError) as error:
        # A byte that does not decode became a surrogate, which then does not encode: that gives its line.
        line += error.object.count("\n", 0, error.start) if isinstance(error, UnicodeEncodeError) else 0
        raise InputError(f"{source.path}, line {line}: the text is not {encoding}; name its --encoding") from None


def _guess_encoding(source: Source) -> str:
    with source.open() as stream:
        sample = stream.read(_MEGABYTE)
    if len(sample) == _MEGABYTE:
        sample = sample.rstrip(bytes(range(128, 256)))  # half a character is no evidence against UTF-8
    # Ids and numbers look like no language, so of the encodings that decode the sample the strictest is taken.
    fits = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
    return min((fit.encoding for fit in fits), key=_ENCODINGS.index, default="utf_8")
