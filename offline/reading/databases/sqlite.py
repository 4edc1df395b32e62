"""The rows of a site's SQLite file, read from a copy, so that its writers wait for no query and no parsing.

The copy is one of SQLite's temporary databases, which have no name on disk and end with their connection.
"""

import fcntl
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID

from offline.reading.databases.drivers import Batches, batch_of

if TYPE_CHECKING:
    from sqlalchemy import URL

_PATIENCE_SECONDS = 30
_WAL_MARK, _WAL_MARK_AT = b"\2", 18  # in the header; see sqlite.org/fileformat.html
_SHARED_BYTES, _SHARED_AT = 510, 2**30 + 2  # what a reader locks, in the lock-byte page


def _flag(value: bytes) -> str:
    return {b"0": "false", b"1": "true"}.get(value) or value.decode()


def _uuid(value: bytes) -> str:
    return str(UUID(bytes=value)) if len(value) == 16 else value.decode(errors="backslashreplace")


# By the first word of a column's declared type. Python's own converters of dates fail on Unix time.
_CONVERTERS: dict[str, Callable[[bytes], str]] = {
    **dict.fromkeys(["DATE", "TIMESTAMP"], bytes.decode),
    **dict.fromkeys(["BOOLEAN", "BOOL", "BIT"], _flag),
    **dict.fromkeys(["BINARY", "UUID"], _uuid),
}


def read(url: "URL", query: str, batch_rows: int) -> Batches:
    for declared, converter in _CONVERTERS.items():
        sqlite3.register_converter(declared, converter)
    # It may be closed by the collector, on any thread.
    with closing(sqlite3.connect("", detect_types=sqlite3.PARSE_DECLTYPES, check_same_thread=False)) as copy:
        _copy(Path(url.database or "").resolve(), copy)
        copy.execute("PRAGMA query_only = true")
        cursor = copy.execute(query)
        while True:
            yield batch_of(cursor, cursor.fetchmany(batch_rows))


def _copy(path: Path, copy: sqlite3.Connection) -> None:
    """Leaves no file beside the site's.

    To open a database in WAL mode that nobody has open is to make its -wal and -shm files, which the site could not
    write if it runs as another user. So such a one is copied as a file that never changes. If the site opens it
    meanwhile, it is copied again, through the site's own files.
    """
    index, log = Path(f"{path}-shm"), Path(f"{path}-wal")
    with _keeping_wal_files(path) as is_wal, ExitStack() as sources:  # to close any would release the lock
        if is_wal and not index.exists() and not (log.exists() and log.stat().st_size):
            sources.enter_context(_open(path, "immutable=1")).backup(copy)
            if not index.exists():
                return
        source = sources.enter_context(_open(path, "mode=ro"))
        source.executescript("BEGIN; SELECT 1 FROM sqlite_master")  # `backup` would wait for a lock without end
        source.backup(copy)


def _open(path: Path, option: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.as_uri()}?{option}", uri=True, timeout=_PATIENCE_SECONDS))


@contextmanager
def _keeping_wal_files(path: Path) -> Iterator[bool]:
    """Whether it is in WAL mode. If so, holds a reader's lock, which stops no writer but the removal of those files."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with path.open("rb") as file:
        is_wal = file.read(_WAL_MARK_AT + 1)[_WAL_MARK_AT:] == _WAL_MARK
        while is_wal:
            with suppress(BlockingIOError, PermissionError):
                fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, _SHARED_BYTES, _SHARED_AT)
                break
            if time.monotonic() > deadline:
                raise TimeoutError("database is locked")
            time.sleep(0.01)
        yield is_wal
