"""Connections to SQLite or PostgreSQL that write durably, fail soon and recover by themselves."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from reelkin.base.errors import StoreUnavailableError
from reelkin.live import schema

_PATIENCE_SECONDS = 4  # for a connection or a lock
_POSTGRESQL_DEFAULTS = {
    "connect_timeout": str(_PATIENCE_SECONDS),
    "tcp_user_timeout": str(2000 * _PATIENCE_SECONDS),
    "keepalives_idle": str(_PATIENCE_SECONDS),
    "client_encoding": "utf8",
}


class Database:
    """Connects, and migrates, at first use and again after any failure."""

    def __init__(self, url: URL) -> None:
        self.file = Path(url.database or "") if url.drivername == "sqlite" else None
        self._name = self.file or url.set(query={}).render_as_string(hide_password=True)
        self._engine = _sqlite_engine(url) if self.file else _postgresql_engine(url)
        self._prepared = False
        self._watcher: sqlite3.Cursor | None = None

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Commits when the block ends."""
        try:
            with self._engine.connect() as connection:
                if not self._prepared:
                    schema.prepare(connection)
                    self._prepared = True
                yield connection
                connection.commit()
        except (SQLAlchemyError, OSError) as error:
            self._prepared = False
            cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
            raise StoreUnavailableError(f"can't use the database of live ratings, {self._name}: {cause}") from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """As `connect`, for a transaction that takes locks: it neither waits long for them nor holds them idle."""
        with self.connect() as connection:
            if not self.file:
                connection.exec_driver_sql(
                    f"SET LOCAL lock_timeout = '{_PATIENCE_SECONDS}s';"
                    f"SET LOCAL idle_in_transaction_session_timeout = '{5 * _PATIENCE_SECONDS}s'"
                )
            yield connection

    def stamp(self) -> int | None:
        """A number that changes with each commit to a SQLite file, or None where that can't be told at once.

        Takes microseconds and never waits. Call it from one thread only.
        """
        if not (self.file and (self._watcher or self._prepared)):
            return None
        try:
            if self._watcher is None:
                self._watcher = sqlite3.connect(self.file, timeout=0, check_same_thread=False).cursor()
            stamp: int = self._watcher.execute("PRAGMA data_version").fetchone()[0]
        except sqlite3.Error:
            return None
        return stamp

    def drop_old_pages(self) -> None:
        """Empty SQLite's write-ahead log, which still holds what was overwritten."""
        if self.file:
            with self.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    def close(self) -> None:
        if self._watcher is not None:
            self._watcher.connection.close()
        self._engine.dispose()


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": _PATIENCE_SECONDS}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: Any) -> None:
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")

    return engine


def _postgresql_engine(url: URL) -> Engine:
    url = url.set(query={**_POSTGRESQL_DEFAULTS, **url.query})
    return create_engine(url, isolation_level="READ COMMITTED", pool_pre_ping=True, hide_parameters=True)
