"""The live store's database as a SQLite file."""

import fcntl
import logging
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reelkin.base.privacy import make_private_file
from reelkin.live.database import PATIENCE_SECONDS, Database
from reelkin.live.erasures import READ_ERASURES, Erasure, Journal, not_among

if TYPE_CHECKING:
    from sqlalchemy import Connection

_QUIET_SECONDS = 1
_CHECKPOINT_MILLISECONDS = 1000  # of waiting for readers, while writers wait in turn
# On macOS, only a full fsync reaches the disk.
_PRAGMAS = "PRAGMA synchronous = {}; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON"

_log = logging.getLogger(__name__)


class SQLite(Database):
    """Writers and checkpoints take turns, by a lock on a file beside the database.

    Up to 3.51.2, SQLite can lose a commit that restarts the write-ahead log while another connection begins a
    checkpoint (sqlite.org/wal.html#walresetbug). Under the lock the two never meet. The lock's file also holds the
    position of the last write, which lets every worker look for news before each request.
    """

    error = sqlite3.Error
    concatenate, for_update = "group_concat", ""
    find_table = "SELECT name FROM sqlite_master WHERE name = ?"
    find_user_tables = """
        SELECT own.name FROM sqlite_master AS own, pragma_table_info(own.name) AS columns
        WHERE own.type = 'table' AND own.name GLOB 'reelkin_*' AND columns.name = 'user_id'"""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._files: list[str] = []  # the database and its log, and their inodes, when the connection was made
        self._inodes: list[int | None] = []
        self._connection: sqlite3.Connection | None = None
        self._lock_file = -1
        self._announcement: int | None = None

    @property
    def location(self) -> str:
        return str(self.path.resolve())

    def execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        assert self._connection
        return self._connection.execute(statement, values).fetchall()

    def close(self) -> None:
        with suppress(OSError, sqlite3.Error):
            self._carry_over()
        self._disconnect()

    def file_identity(self) -> str:
        return str(self._inodes[0])

    def announce(self, position: int) -> None:
        self._announcement = position

    def announced(self) -> int:
        try:
            return int.from_bytes(os.pread(self._lock_file, 8, 0))
        except OSError:  # it is not open
            return 0

    def drop_old_pages(self, *, waiting: bool = True) -> bool:
        """The write-ahead log still holds what was overwritten. It is left alone while a long read needs it."""
        with suppress(OSError, sqlite3.Error), _locked(self._lock_file):
            self.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_MILLISECONDS * waiting}")
            try:
                is_busy, *_ = self.execute("PRAGMA wal_checkpoint(TRUNCATE)")[0]
            finally:
                self.execute(f"PRAGMA busy_timeout = {1000 * PATIENCE_SECONDS}")
            return not is_busy
        return False

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[None]:
        connection = self._connected()
        if not writing:
            with connection:
                connection.execute("BEGIN")
                yield
            return
        with _locked(self._lock_file):
            self._announcement = None
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                yield
            if self._announcement is not None:
                os.pwrite(self._lock_file, self._announcement.to_bytes(8), 0)
        if self._moved():
            raise OSError("its file was moved or removed")

    def _connected(self) -> sqlite3.Connection:
        """To the file that is at the path now, which is the one that the next start will open."""
        if self._connection and self._moved():
            if not _is_quiet(self.path.parent):
                raise OSError("its file was moved or removed")
            self._carry_over()
            self._disconnect()
        if self._connection is None:
            self._prepared = False
            try:
                self._lock_file = self._open_lock()
                self._connection = self._connect()
                if self.execute("PRAGMA journal_mode") != [("wal",)]:
                    with _locked(self._lock_file):  # SQLite does not wait its turn for this
                        self.execute("PRAGMA journal_mode = WAL")
                self.execute("PRAGMA schema_version")  # which opens the log
                for suffix in ("-wal", "-shm"):  # which an earlier release may have left
                    make_private_file(Path(f"{self.location}{suffix}"))
            except BaseException:
                self._disconnect()
                raise
            self._files = [str(self.path), f"{self.location}-wal"]
            self._inodes = list(map(_inode, self._files))
        return self._connection

    def _connect(self) -> sqlite3.Connection:
        make_private_file(Path(self.location))  # SQLite gives the same mode to the files that it adds
        connection = sqlite3.connect(self.path, PATIENCE_SECONDS, isolation_level=None, check_same_thread=False)
        connection.executescript(_PRAGMAS.format("FULL" if self.is_durable else "NORMAL"))
        return connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        lock_file, self._lock_file, self._connection = self._lock_file, -1, None
        if lock_file >= 0:
            os.close(lock_file)

    def _open_lock(self) -> int:
        make_private_file(lock := Path(f"{self.location}.lock"))
        return os.open(lock, os.O_RDWR)

    def _moved(self) -> bool:
        return list(map(_inode, self._files)) != self._inodes

    def _carry_over(self) -> None:
        """From the connection that has a lost file open: all of it, or if another has taken its place, its erasures."""
        if self._connection is None or (self.path.exists() and not self._moved()):
            return
        draft = Path(f"{self.location}.new")
        with os.fdopen(self._open_lock(), "rb") as lock, _locked(lock.fileno()):
            if self.path.exists():
                with suppress(sqlite3.Error):
                    journal, erasures = Journal(self.path), map(Erasure._make, self.execute(READ_ERASURES))
                    journal.add(not_among(erasures, journal.read()))
                return
            for stale in (draft, Path(f"{self.location}-wal"), Path(f"{self.location}-shm")):
                stale.unlink(missing_ok=True)
            make_private_file(draft)
            with closing(sqlite3.connect(draft)) as copy:
                self._connection.backup(copy)
            draft.replace(self.location)
            _log.warning("%s was moved or removed while in use, and has been written again", self.location)

    @contextmanager
    def _whole(self, *, writing: bool) -> Iterator["Connection"]:
        from reelkin.live.schema import connected  # which is slow to import

        with (
            os.fdopen(self._open_lock(), "rb") as lock,
            _locked(lock.fileno()) if writing else nullcontext(),
            connected("sqlite://", self._connect, "BEGIN IMMEDIATE" if writing else "BEGIN") as connection,
        ):
            yield connection


def _is_quiet(folder: Path) -> bool:
    """False while it is missing, or while a model folder is still being copied to it or removed."""
    try:
        changed = max(path.stat().st_ctime for path in (folder, *folder.glob("versions/*/*")))
    except FileNotFoundError:
        return False
    return not 0 <= time.time() - changed < _QUIET_SECONDS


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino  # noqa: PTH116 (twice for each write)
    except FileNotFoundError:
        return None


@contextmanager
def _locked(descriptor: int) -> Iterator[None]:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise TimeoutError("another process has been writing to it for too long") from None
            time.sleep(0.0005)
    try:
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)
