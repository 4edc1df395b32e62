"""A query's result as a table, in batches, from a session that can't write.

PostgreSQL and MySQL send each value as their own text, so every type is read as it would be from an exported file.
"""

import asyncio
import csv
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from socket import SO_RCVBUF, SOL_SOCKET
from typing import TYPE_CHECKING, Any

import polars as pl

from offline.reading.delimited import read_cells
from offline.reading.table import Table, numbered
from reelkin.base.errors import InputError
from reelkin.base.settings import describe_url, parse_url

if TYPE_CHECKING:
    from sqlalchemy import URL

Batches = Iterator[tuple[list[str], pl.DataFrame]]  # each with the columns' names; the first short one is the last

_BATCH_ROWS = 100_000


def query_table(location: str, query: str, what: str) -> Table:
    """From a URL, or the path of a SQLite file. No refusal repeats that text, which may hold a password."""
    try:
        is_file = "://" not in location and Path(location).expanduser().is_file()
        url = parse_url(f"sqlite:///{location}" if is_file else location)
        read = _READERS[url.get_backend_name()]
    except (KeyError, OSError, ValueError):
        forms = "postgresql://USER:PASSWORD@HOST/DATABASE, the same with mysql://, or sqlite:///PATH"
        raise InputError(f"with --{what}-query, --{what} must be {forms}") from None
    names: list[str] = []

    def batches() -> Iterator[pl.DataFrame]:
        try:
            for number, (names[:], cells) in enumerate(read(url, query.strip().rstrip(";"))):
                yield numbered(cells, 1 + number * _BATCH_ROWS)
                if len(cells) < _BATCH_ROWS:
                    return
        except Exception as error:  # each driver has a family of its own, and a bad option in a URL raises others
            cause = " ".join(str(error).partition("\nLINE ")[0].split())
            raise InputError(f"the {what} query on {describe_url(url)} failed: {cause}") from None

    return Table(f"the {what} query on {Path(url.database or url.drivername).name}", batches(), names, unit="row")


def _postgresql(url: "URL", query: str) -> Batches:
    """COPY, straight from libpq, is several times as fast as a cursor."""
    import psycopg

    with closing(psycopg.connect(**_arguments(url, "postgresql+psycopg"), client_encoding="utf8")) as connection:
        link = connection.pgconn
        settings = "BEGIN READ ONLY; SET LOCAL TIME ZONE 'UTC'; SET LOCAL DateStyle = ISO"
        result = link.exec_(f"{settings}; COPY ({query}\n) TO STDOUT (FORMAT csv, HEADER)".encode())
        if result.status != psycopg.pq.ExecStatus.COPY_OUT:
            raise psycopg.DatabaseError(result.get_error_message())
        header = bytes(link.get_copy_data(0)[1])
        while True:
            data, rows = bytearray(), _BATCH_ROWS
            while rows and header and (row := link.get_copy_data(0)[1]):
                data += row
                rows -= 1
            if rows and (end := link.get_result()) and end.error_message:
                raise psycopg.DatabaseError(end.get_error_message())
            names = next(csv.reader([header.decode()]))
            yield names, read_cells(bytes(data), len(names))


def _mysql(url: "URL", query: str) -> Batches:
    from asyncmy.cursors import SSCursor

    async def execute() -> tuple[Any, Any]:
        connection = await _connect_mysql(url)
        # asyncmy takes in all that arrives whenever its loop turns, so less than a batch may wait in the socket.
        connection._transport.get_extra_info("socket").setsockopt(SOL_SOCKET, SO_RCVBUF, 1 << 17)
        cursor = connection.cursor(SSCursor)
        for statement in ("SET time_zone = '+00:00'", "START TRANSACTION READ ONLY", query):
            await cursor.execute(statement)
        return connection, cursor

    with closing(asyncio.new_event_loop()) as loop:
        connection, cursor = loop.run_until_complete(execute())
        flags = [str(place) for place, column in enumerate(cursor.description) if (column[1], column[3]) == (1, 1)]
        with closing(connection):
            while True:
                names, cells = _batch(cursor, loop.run_until_complete(cursor.fetchmany(_BATCH_ROWS)))
                # BOOLEAN is another name for TINYINT(1), type 1 of width 1, which can also hold stars.
                booleans = [flag for flag in flags if set(cells[flag].unique()) <= {"0", "1", None}]
                yield names, cells.with_columns(pl.col(booleans).cast(pl.UInt8).cast(pl.Boolean))


async def _connect_mysql(url: "URL") -> Any:
    """As MySQL's own client does unless told otherwise: over TLS if the server has it, which its usual login needs."""
    from asyncmy.connection import connect
    from asyncmy.constants.CR import CR_CONN_HOST_ERROR
    from asyncmy.errors import OperationalError

    arguments: dict[str, Any] = _arguments(url, "mysql+asyncmy") | {"conv": {}}
    try:
        return await connect(**{"ssl": {"verify_mode": False}} | arguments)
    except OperationalError as error:
        if "ssl" in arguments or error.args[0] != CR_CONN_HOST_ERROR:
            raise
    return await connect(**arguments)


def _sqlite(url: "URL", query: str) -> Batches:
    for declared in ("DATE", "TIMESTAMP"):  # Python's own converters fail on Unix time
        sqlite3.register_converter(declared, bytes.decode)
    sqlite3.register_converter("BOOLEAN", lambda value: {b"0": "false", b"1": "true"}.get(value) or value.decode())
    address = f"{Path(url.database or '').absolute().as_uri()}?mode=ro"
    connection = sqlite3.connect(address, uri=True, detect_types=sqlite3.PARSE_DECLTYPES, check_same_thread=False)
    with closing(connection):  # perhaps by the collector, on any thread
        cursor = connection.execute(query)
        while True:
            yield _batch(cursor, cursor.fetchmany(_BATCH_ROWS))


def _arguments(url: "URL", driver: str) -> dict[str, Any]:
    """What the URL means to the driver, its TLS options included."""
    url = url.set(drivername=driver)
    return {"connect_timeout": 10, **url.get_dialect()().create_connect_args(url)[1]}


def _batch(cursor: Any, rows: Sequence[Sequence[Any]]) -> tuple[list[str], pl.DataFrame]:
    names = [column[0] for column in cursor.description]
    return names, pl.DataFrame(pl.Series(str(at), [row[at] for row in rows], strict=False) for at in range(len(names)))


_READERS = {"postgresql": _postgresql, "postgres": _postgresql, "mysql": _mysql, "mariadb": _mysql, "sqlite": _sqlite}
