"""Whole tables, through SQLAlchemy, which is slow to import. The tables are described in migrations/versions."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command, config
from sqlalchemy import Connection, MetaData, NullPool, Table, create_engine, text
from sqlalchemy.exc import DBAPIError

from reelkin.live.database import REVISION, VERSION_TABLE

_BATCH_ROWS = 5_000


@contextmanager
def connected(dialect: str, connect: Callable[[], Any], begin: str) -> Iterator[Connection]:
    """One transaction, which `begin` starts. A failure is the driver's own."""
    try:
        with create_engine(dialect, creator=connect, poolclass=NullPool).begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection
    except DBAPIError as error:
        raise error.orig or error from None


def migrate(connection: Connection, revision: str = REVISION) -> None:
    """A new store gets a name."""
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(settings, revision)
    if not connection.scalar(text("SELECT store FROM reelkin_head")):
        first = text("INSERT INTO reelkin_head (store, position) VALUES (:name, 0)")
        connection.execute(first, {"name": secrets.token_hex(8)})


def tables_of(connection: Connection) -> dict[str, Table]:
    """Reelkin's own, by name, each after those that it refers to."""
    found = MetaData()
    found.reflect(connection, only=lambda name, _: name.startswith("reelkin_"))
    return {table.name: table for table in found.sorted_tables}


def revision_of(connection: Connection) -> str | None:
    """None for a database that Reelkin has not set up."""
    table = tables_of(connection).get(VERSION_TABLE)
    return None if table is None else connection.scalar(table.select())


def copy_tables(source: Connection, target: Connection) -> int:
    """Replaces the target's rows with the source's, and counts them. Both are at the same revision."""
    old, new, count = tables_of(source), tables_of(target), 0
    for table in reversed(new.values()):
        target.execute(table.delete())
    for name, table in new.items():
        for rows in source.execute(old[name].select().execution_options(yield_per=_BATCH_ROWS)).mappings().partitions():
            target.execute(table.insert(), list(map(dict, rows)))
            count += len(rows)
    return count
