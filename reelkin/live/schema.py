"""Brings a database up to the tables that the live store uses. They are described in migrations/versions."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from alembic import command, config
from sqlalchemy import NullPool, create_engine, text
from sqlalchemy.exc import DBAPIError

from reelkin.live.database import REVISION


def migrate(dialect: str, connect: Callable[[], Any], lock: str) -> None:
    """In one transaction, which `lock` starts and keeps to itself. A new store gets a name."""
    try:
        with create_engine(dialect, creator=connect, poolclass=NullPool).begin() as connection:
            connection.exec_driver_sql(lock)
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
            command.upgrade(settings, REVISION)
            if not connection.scalar(text("SELECT store FROM reelkin_head")):
                first = text("INSERT INTO reelkin_head (store, position) VALUES (:name, 0)")
                connection.execute(first, {"name": secrets.token_hex(8)})
    except DBAPIError as error:
        raise error.orig or error from None
