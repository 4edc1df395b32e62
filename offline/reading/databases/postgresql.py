"""PostgreSQL's rows by COPY, straight from libpq, which is several times as fast as a cursor."""

import csv
from contextlib import closing
from typing import TYPE_CHECKING

import polars as pl

from offline.reading.databases.drivers import Batches, connect_arguments
from offline.reading.delimited import read_cells

if TYPE_CHECKING:
    from psycopg.pq.abc import PGresult
    from sqlalchemy import URL


def read(url: "URL", query: str, batch_rows: int) -> Batches:
    import psycopg

    def checked(result: "PGresult") -> "PGresult":
        if result.error_message:
            raise psycopg.DatabaseError(result.get_error_message())
        return result

    with closing(psycopg.connect(**connect_arguments(url, "postgresql+psycopg"), client_encoding="utf8")) as connection:
        link = connection.pgconn
        checked(link.exec_(b"BEGIN READ ONLY; SET LOCAL TIME ZONE 'UTC'; SET LOCAL DateStyle = ISO"))
        checked(link.prepare(b"", query.encode()))  # which refuses a second statement
        types, one_bit = checked(link.describe_prepared(b"")), (psycopg.postgres.types["bit"].oid, 1)
        flags = [str(at) for at in range(types.nfields) if (types.ftype(at), types.fmod(at)) == one_bit]
        checked(link.exec_(f"COPY ({query}\n) TO STDOUT (FORMAT csv, HEADER)".encode()))
        header = bytes(link.get_copy_data(0)[1])
        while True:
            data, rows = bytearray(), batch_rows
            while rows and header and (row := link.get_copy_data(0)[1]):
                data += row
                rows -= 1
            if rows and (end := link.get_result()):
                checked(end)
            names = next(csv.reader([header.decode()]))
            yield names, read_cells(bytes(data), len(names)).with_columns(pl.col(flags) == "1")
