"""Runs Alembic on the connection that `reelkin.live.schema` hands it, inside that connection's transaction."""

from alembic import context

from reelkin.live.database import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
