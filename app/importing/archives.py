"""Finds the files that tell of a history in the ZIP archive that Letterboxd exports."""

import io
import zlib
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from reelkin.base.errors import FieldError

RATINGS, LIKES = "ratings.csv", "likes/films.csv"

_WANTED = (RATINGS, "diary.csv", LIKES, "watched.csv", "watchlist.csv")
_LARGEST = 4 << 20  # bytes, for each file once it is unpacked


def is_archive(body: bytes) -> bool:
    return body.startswith(b"PK\x03\x04")


def read_archive(body: bytes) -> dict[str, bytes]:
    """By name. They may lie in a folder. Those under `deleted/` or `lists/` are not the viewer's history."""
    try:
        with ZipFile(io.BytesIO(body)) as archive:
            paths = {PurePosixPath(entry.filename): entry for entry in archive.infolist()}
            folders = (path.parent for path in paths if path.name in _WANTED)
            top = min(folders, key=lambda folder: len(folder.parts), default=None)
            if top is None:
                raise FieldError("body", "this ZIP archive or workbook is no Letterboxd export: it has no ratings.csv")
            files = {}
            for name in _WANTED:
                if entry := paths.get(top / name):
                    if entry.file_size > _LARGEST or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                        raise FieldError(
                            "body", f"{name} must be zipped the usual way, and at most {_LARGEST >> 20} MB"
                        )
                    with archive.open(entry) as file:
                        files[name] = file.read(_LARGEST)  # whatever size it claims
            return files
    except (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error):
        raise FieldError("body", "this ZIP archive is damaged, or needs a password") from None
