"""A query's result as a table, in batches. It must be one SELECT, and runs in a session that can't write.

PostgreSQL and MySQL send each value as their own text, so every type is read as it would be from an exported file.
"""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from offline.reading.databases import mysql, postgresql, sqlite
from offline.reading.table import Table, numbered
from reelkin.base.errors import InputError
from reelkin.base.settings import describe_url, parse_url

_BATCH_ROWS = 100_000
_READERS = {
    "postgresql": postgresql.read,
    "postgres": postgresql.read,
    "mysql": mysql.read,
    "mariadb": mysql.read,
    "sqlite": sqlite.read,
}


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
            for number, (names[:], cells) in enumerate(read(url, query.strip().rstrip(";"), _BATCH_ROWS)):
                yield numbered(cells, 1 + number * _BATCH_ROWS)
                if len(cells) < _BATCH_ROWS:
                    return
        except Exception as error:  # each driver has a family of its own, and a bad option in a URL raises others
            cause = " ".join(str(error).partition("\nLINE ")[0].split())
            raise InputError(f"the {what} query on {describe_url(url)} failed: {cause}") from None

    return Table(f"the {what} query on {Path(url.database or url.drivername).name}", batches(), names, unit="row")
