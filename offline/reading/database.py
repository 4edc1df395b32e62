"""A query's result as a table, in batches, from a session that can't write.

PostgreSQL and MySQL send each value as their own text, so every type is read as it would be from an exported file.
"""

import asyncio
import csv
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
from sqlalchemy import URL

from offline.reading.delimited import read_cells
from offline.reading.table import Table, numbered
from reelkin.base.errors import InputError
from reelkin.base.settings import describe_url, parse_url

Batches = Iterator[tuple[list[str], pl.DataFrame]]  # each with the names of the columns

_BATCH_ROWS = 100_000
_CONNECT_SECONDS = 10


def database_at(location: str, option: str) -> URL:
    """From a URL, or the path of a SQLite file. A refusal repeats none of the text, which may hold a password."""
    expected = f"{option} must be postgresql://USER:PASSWORD@HOST/DATABASE, the same with mysql://, or sqlite:///PATH"
    try:
        is_file = "://" not in location and Path(location).expanduser().is_file()
        url = parse_url(f"sqlite:///{location}" if is_file else location)
    except (ValueError, OSError):
        raise InputError(f"with a query, {expected}") from None
    if url.get_backend_name() not in _READERS or not (url.database or url.host or url.query):
        raise InputError(expected)
    return url


def query_table(url: URL, query: str, what: str) -> Table:
    name, names = f"the {what} query on {describe_url(url)}", []

    def batches() -> Iterator[pl.DataFrame]:
        line = 1
        try:
            for names[:], cells in _READERS[url.get_backend_name()](url, query.strip().rstrip(";")):
                yield numbered(cells, line)
                line += len(cells)
        except Exception as error:  # each driver has errors of its own, and any of them may quote the password
            cause = " ".join(str(error).partition("\nLINE ")[0].split())
            for password in filter(None, (url.password, *url.normalized_query.get("password", ()))):
                cause = cause.replace(password, "***")
            raise InputError(f"{name} failed: {cause}") from None

    return Table(name, batches(), names, unit="row")


def _postgresql(url: URL, query: str) -> Batches:
    """COPY, straight from libpq, takes a third of the time of a cursor."""
    import psycopg

    options = {"connect_timeout": _CONNECT_SECONDS, **_arguments(url, "postgresql+psycopg"), "client_encoding": "utf8"}
    with psycopg.connect(**options, prepare_threshold=None) as connection:
        connection.read_only = True
        connection.execute("SET LOCAL TIME ZONE 'UTC'; SET LOCAL DateStyle = ISO")
        with connection.cursor().copy(f"COPY ({query}\n) TO STDOUT (FORMAT csv, HEADER)".encode()) as copy:
            names = next(csv.reader([bytes(copy.read()).decode()]))
            rows = iter(lambda: connection.pgconn.get_copy_data(0)[1], b"")
            while True:
                batch = list(islice(rows, _BATCH_ROWS))
                if is_last := len(batch) < _BATCH_ROWS:
                    if (result := connection.pgconn.get_result()) and result.error_message:
                        raise psycopg.DatabaseError(result.get_error_message())
                    connection.close()
                yield names, read_cells(b"".join(batch), len(names))
                if is_last:
                    return


def _mysql(url: URL, query: str) -> Batches:
    from asyncmy.connection import Connection
    from asyncmy.constants.FIELD_TYPE import TINY
    from asyncmy.cursors import SSCursor

    async def execute() -> tuple[Connection, Any]:
        connection = Connection(**{"connect_timeout": _CONNECT_SECONDS, **_arguments(url, "mysql+asyncmy")}, conv={})
        await connection.connect()
        cursor = connection.cursor(SSCursor)
        for statement in ("SET time_zone = '+00:00'", "START TRANSACTION READ ONLY", query):
            await cursor.execute(statement)
        return connection, cursor

    with closing(asyncio.new_event_loop()) as loop:
        connection, cursor = loop.run_until_complete(execute())
        names = [column[0] for column in cursor.description]
        flags = [str(place) for place, column in enumerate(cursor.description) if (column[1], column[3]) == (TINY, 1)]
        with closing(connection):
            while True:
                cells = _frame(rows := loop.run_until_complete(cursor.fetchmany(_BATCH_ROWS)), len(names))
                # BOOLEAN is another name for TINYINT(1), which can also hold stars.
                booleans = [flag for flag in flags if set(cells[flag].unique()) <= {"0", "1", None}]
                yield names, cells.with_columns(pl.col(booleans).cast(pl.UInt8).cast(pl.Boolean))
                if not rows:
                    return


def _sqlite(url: URL, query: str) -> Batches:
    for declared in ("DATE", "TIMESTAMP"):  # Python's own converters fail on Unix time
        sqlite3.register_converter(declared, bytes.decode)
    sqlite3.register_converter("BOOLEAN", lambda value: {b"0": "false", b"1": "true"}.get(value) or value.decode())
    address = f"{Path(url.database or '').absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True, detect_types=sqlite3.PARSE_DECLTYPES)) as connection:
        cursor = connection.execute(query)
        names = [column[0] for column in cursor.description]
        while True:
            yield names, _frame(rows := cursor.fetchmany(_BATCH_ROWS), len(names))
            if not rows:
                return


def _arguments(url: URL, driver: str) -> dict[str, Any]:
    """What the URL means to the driver, its TLS options included."""
    url = url.set(drivername=driver)
    return dict(url.get_dialect()().create_connect_args(url)[1])


def _frame(rows: Sequence[Sequence[Any]], width: int) -> pl.DataFrame:
    return pl.DataFrame(pl.Series(str(place), [row[place] for row in rows], strict=False) for place in range(width))


_READERS = {"postgresql": _postgresql, "postgres": _postgresql, "mysql": _mysql, "mariadb": _mysql, "sqlite": _sqlite}
