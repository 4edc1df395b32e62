"""The rows of MySQL or MariaDB."""

import asyncio
import re
from contextlib import closing
from socket import SO_RCVBUF, SOL_SOCKET
from typing import TYPE_CHECKING, Any
from uuid import UUID

import polars as pl

from offline.reading.databases.drivers import Batches, batch_of, connect_arguments

if TYPE_CHECKING:
    from sqlalchemy import URL

_TINYINT, _BIT, _BINARY = 1, 16, 254  # the protocol's numbers for these types
_SSL_OPTION = re.compile(r"ssl[-_]?(?=\w)", re.IGNORECASE)  # clients write ssl-mode, ssl_mode, sslMode and sslmode
_SSL_MODES: dict[str, dict[str, bool] | None] = {
    "DISABLED": None,
    "PREFERRED": {"verify_mode": False},
    "REQUIRED": {"verify_mode": False},
    "VERIFY_CA": {"check_hostname": False},
    "VERIFY_IDENTITY": {"verify_mode": True},
}


def read(url: "URL", query: str, batch_rows: int) -> Batches:
    from asyncmy.cursors import SSCursor

    async def execute(connection: Any) -> Any:
        # asyncmy takes in all that arrives whenever its loop turns, so less than a batch may wait in the socket.
        connection._transport.get_extra_info("socket").setsockopt(SOL_SOCKET, SO_RCVBUF, 1 << 17)
        cursor = connection.cursor(SSCursor)
        # Of the session, since DROP and TRUNCATE end a transaction before they run.
        for statement in ("SET time_zone = '+00:00'", "SET SESSION TRANSACTION READ ONLY"):
            await cursor.execute(statement)
        await connection.prepare(query)  # which runs nothing, and refuses a second statement
        if not re.match(r"(?is)(\s|\(|(--|#).*?\n|/\*[^!M].*?\*/)*+(select|with|table|values)\b", query):
            raise ValueError("it must be one SELECT, since the session is read-only")
        await cursor.execute(query)
        return cursor

    with closing(asyncio.new_event_loop()) as loop, closing(loop.run_until_complete(_connect(url))) as connection:
        cursor = loop.run_until_complete(execute(connection))
        while True:
            names, cells = batch_of(cursor, loop.run_until_complete(cursor.fetchmany(batch_rows)))
            yield names, pl.DataFrame(map(_typed, cells, cursor.description))


def _typed(cells: pl.Series, column: tuple[Any, ...]) -> pl.Series:
    """BOOLEAN is another name for TINYINT(1), which can also hold stars."""
    declared = column[1], column[3]  # the type and its width
    if declared in {(_TINYINT, 1), (_BIT, 1)}:
        flags = {"0": False, "1": True} if cells.dtype == pl.String else {b"\0": False, b"\1": True}
        return (
            cells.replace_strict(flags, default=None)
            if cells.count() and {*cells.unique()} <= {*flags, None}
            else cells
        )
    if declared == (_BINARY, 16) and cells.dtype == pl.Binary:
        return cells.replace_strict({data: str(UUID(bytes=data)) for data in cells.unique() if data}, default=None)
    return cells


async def _connect(url: "URL") -> Any:
    """As MySQL's own client does: unless told otherwise, over TLS if the server has it."""
    from asyncmy.connection import connect
    from asyncmy.constants.CR import CR_CONN_HOST_ERROR
    from asyncmy.errors import OperationalError

    options = {_SSL_OPTION.sub("ssl_", name).lower(): value for name, value in url.query.items()}
    mode = str(options.pop("ssl_mode", "")).upper().replace("-", "_")
    if mode and mode not in _SSL_MODES:
        raise ValueError(f"ssl-mode must be one of {', '.join(_SSL_MODES)}")
    arguments: dict[str, Any] = connect_arguments(url.set(query=options), "mysql+asyncmy") | {"conv": {}}
    arguments["password"] = arguments.get("password", "").encode()  # the driver would make it Latin-1
    given = arguments.pop("ssl", {})
    mode = mode or ("VERIFY_IDENTITY" if given else "PREFERRED")
    if (checks := _SSL_MODES[mode]) is not None:
        try:
            return await connect(**arguments, ssl=checks | given)
        except OperationalError as error:
            if mode != "PREFERRED" or error.args[0] != CR_CONN_HOST_ERROR:
                raise
    return await connect(**{"allow_public_key_retrieval": True} | arguments)  # for MySQL's usual login, without TLS
