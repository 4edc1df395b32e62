"""The live store's database on a PostgreSQL server, directly or behind a pooler."""

import math
import os
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import psycopg
from sqlalchemy import URL, Connection

from reelkin.base.settings import describe_url
from reelkin.live.database import PATIENCE_SECONDS, Database

_SILENCE_SECONDS = PATIENCE_SECONDS + 1  # a server that is alive gives up on a lock before this
_DEFAULTS = {"connect_timeout": PATIENCE_SECONDS, "client_encoding": "utf8", "application_name": "reelkin"}
# A pooler may give each transaction another backend, so nothing is set or prepared for a whole session.
_PATIENT = f"SET LOCAL lock_timeout = '{PATIENCE_SECONDS}s'"
_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PATIENT}"
_WRITE = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_PATIENT}; SET LOCAL idle_in_transaction_session_timeout = '10s'"
_WRITE_IN_HASTE = f"{_WRITE}; SET LOCAL synchronous_commit = off"
_READ_WHOLE = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
_WRITE_WHOLE = f"{_PATIENT}; SELECT pg_advisory_xact_lock({int.from_bytes(b'reelkin')})"


class PostgreSQL(Database):
    error = psycopg.Error
    concatenate, for_update = "string_agg", "FOR UPDATE"
    find_table = "SELECT 1 WHERE to_regclass(?) IS NOT NULL"
    find_user_tables = """
        SELECT relname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
        WHERE relkind = 'r' AND starts_with(relname, 'reelkin_') AND attname = 'user_id'
        AND pg_table_is_visible(pg_class.oid)"""

    def __init__(self, url: URL) -> None:
        self._url = url
        self._options: dict[str, Any] = {**_DEFAULTS, **url.get_dialect()().create_connect_args(url)[1]}
        self._connection: _Watched | None = None

    @property
    def location(self) -> str:
        return describe_url(self._url)

    def execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        assert self._connection
        return self._connection.execute(statement.replace("?", "%s"), values)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[None]:
        try:
            self._begin((_WRITE if self.is_durable else _WRITE_IN_HASTE) if writing else _READ)
            yield
            self.execute("COMMIT")
        except BaseException:
            self.close()  # which rolls back, and needs no answer from the server
            raise

    def _begin(self, statement: str) -> None:
        """A connection that broke or froze while it was idle is replaced, and the caller never knows."""
        if self._connection:
            with suppress(psycopg.Error, TimeoutError):
                self.execute(statement)
                return
            self.close()
        self._connection = _Watched(self._connect(autocommit=True))
        self.execute(statement)

    def _connect(self, *, autocommit: bool = False) -> psycopg.Connection[Any]:
        return psycopg.connect(**self._options, autocommit=autocommit, prepare_threshold=None)

    def _whole(self, *, writing: bool) -> AbstractContextManager[Connection]:
        from reelkin.live.schema import connected  # which is slow to import

        return connected("postgresql+psycopg://", self._connect, _WRITE_WHOLE if writing else _READ_WHOLE)


class _Watched:
    """A connection that is cut when it falls silent. TCP's timeouts miss a frozen backend, whose kernel answers."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection, self._cursor = connection, connection.cursor()
        self._deadline, self._closed = math.inf, threading.Event()
        line = socket.socket(fileno=os.dup(connection.fileno()))
        threading.Thread(target=self._watch, args=(line,), name="watchdog", daemon=True).start()

    def execute(self, statement: str, values: Sequence[object]) -> list[Any]:
        self._deadline = time.monotonic() + _SILENCE_SECONDS
        try:
            self._cursor.execute(statement, values or None)
            return self._cursor.fetchall() if self._cursor.description else []
        except psycopg.OperationalError:
            if time.monotonic() > self._deadline:
                raise TimeoutError(f"it gave no answer for {_SILENCE_SECONDS} seconds") from None
            raise
        finally:
            self._deadline = math.inf

    def close(self) -> None:
        self._closed.set()
        self._connection.close()

    def _watch(self, line: socket.socket) -> None:
        with line, suppress(OSError):
            while not self._closed.wait(0.2):
                if time.monotonic() > self._deadline:
                    line.shutdown(socket.SHUT_RDWR)
