"""The head's `epoch` changes when the contents are replaced, as by a restore, so that followers start afresh."""

from alembic import op
from sqlalchemy import BigInteger, Column

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("reelkin_head", Column("epoch", BigInteger, nullable=False, server_default="0"))
