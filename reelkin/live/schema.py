"""The tables of the live store, and bringing a database up to them."""

import secrets
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock
from sqlalchemy import BigInteger, Column, Connection, MetaData, Table, Text, func, inspect, select

from reelkin.base.errors import StoreUnavailableError

REVISION = "0001"  # the newest in migrations/versions
VERSION_TABLE = "reelkin_schema"
_MIGRATION_LOCK = int.from_bytes(b"reelkin")

metadata = MetaData()

head = Table(
    "reelkin_head",
    metadata,
    Column("store", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
)
users = Table(
    "reelkin_users",
    metadata,
    Column("id", Text, primary_key=True),
    Column("position", BigInteger, nullable=False, index=True),
    Column("erased_position", BigInteger, index=True),
    Column("record", Text, nullable=False),
)
movies = Table(
    "reelkin_movies",
    metadata,
    Column("id", Text, primary_key=True),
    Column("position", BigInteger, nullable=False, index=True),
    Column("record", Text, nullable=False),
)
_version = Table(VERSION_TABLE, MetaData(), Column("version_num", Text))


def prepare(connection: Connection) -> None:
    """Migrate if that is due, and name a new store. Any number of processes may do so at once."""
    if _revision(connection) == REVISION and connection.scalar(select(head.c.store)):
        return
    with ExitStack() as held:
        if connection.dialect.name == "sqlite":
            # SQLite does not wait its turn to change the journal mode, so a file lock does that.
            held.enter_context(FileLock(f"{connection.engine.url.database}.lock"))
            connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        _migrate(connection)
        if not connection.scalar(select(head.c.store)):
            connection.execute(head.insert().values(store=secrets.token_hex(8), position=0))
        connection.commit()


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = connection.scalar(select(_version))
    if revision is not None and revision > REVISION:
        raise StoreUnavailableError("the database of live ratings was set up by a newer Reelkin: upgrade this one")
    return revision


def _migrate(connection: Connection) -> None:
    # Imported here, since Alembic would add a good part of a second to every start.
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(settings, REVISION)
