"""Which visitors were merged into which account, so that erasing the account can erase them too."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "reelkin_merges",
        Column("position", BigInteger, primary_key=True, autoincrement=False),
        Column("user_id", Text, nullable=False, index=True),
        Column("visitor_id", Text, nullable=False),
        Column("until", Double, nullable=False),
    )
