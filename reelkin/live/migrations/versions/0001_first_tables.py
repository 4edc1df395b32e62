"""The head of the log, and a record for each user and movie."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "reelkin_head",
        Column("store", Text, primary_key=True),
        Column("position", BigInteger, nullable=False),
    )
    op.create_table(
        "reelkin_users",
        Column("id", Text, primary_key=True),
        Column("position", BigInteger, nullable=False, index=True),
        Column("erased_position", BigInteger, index=True),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "reelkin_movies",
        Column("id", Text, primary_key=True),
        Column("position", BigInteger, nullable=False, index=True),
        Column("record", Text, nullable=False),
    )
