"""A row for each event that holds, in place of one entry for each user and movie.

Versions now record which changes their input took over. What builds had noted in the rows moves to `reelkin_settled`,
where `stamp` is the version's time in microseconds, or negative if no rollback undoes that. The head's `epoch` changes
when the contents are replaced, as by a restore, so that followers start afresh.
"""

import math
import struct
from base64 import b64decode, b64encode
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Index, Integer, Text, text

revision = "0003"
down_revision = "0002"

_STARTED, _NO_EVENT = 1, 255  # of the old kinds. Each other has the number of its action.
_FORGET = 9


def upgrade() -> None:
    database = op.get_bind()
    op.add_column("reelkin_head", Column("epoch", BigInteger, nullable=False, server_default="0"))
    op.drop_column("reelkin_head", "served")
    head = database.scalar(text("SELECT position FROM reelkin_head")) or 0

    op.create_table("reelkin_settled", _position(), Column("stamp", BigInteger, nullable=False))
    for table in ("reelkin_entries", "reelkin_fields"):
        op.execute(f"INSERT INTO reelkin_settled SELECT position, settled FROM {table} WHERE settled != 0")
    op.drop_index("reelkin_fields_settled")
    op.drop_column("reelkin_fields", "settled")

    events = op.create_table(
        "reelkin_events",
        _position(),
        Column("user_id", Text, nullable=False),
        Column("movie_id", Text, nullable=False),
        Column("event", Text, nullable=False),
        Index("reelkin_events_pair", "user_id", "movie_id"),
    )
    positions = count(head + 1)
    rows = _events(positions)
    while batch := list(islice(rows, 5000)):
        database.execute(events.insert(), batch)
    database.execute(text("UPDATE reelkin_head SET position = :last"), {"last": next(positions) - 1})
    op.drop_table("reelkin_entries")
    op.create_table(
        "reelkin_documents",
        Column("kind", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("version", BigInteger, primary_key=True),
        Column("body", Text),
        Column("saved_at", Double, nullable=False),
        Column("previous", BigInteger),
    )
    _add_measuring()


def _add_measuring() -> None:
    """Days count from 1970. `reelkin.live.sink` writes these tables."""
    op.add_column("reelkin_scoreboard", Column("unjudged", BigInteger, nullable=False, server_default="0"))
    op.create_table("reelkin_sink", Column("position", BigInteger, primary_key=True, autoincrement=False))
    op.execute("INSERT INTO reelkin_sink VALUES (0)")
    op.create_table(
        "reelkin_impressions",
        Column("user_id", Text, primary_key=True),
        Column("position", BigInteger, nullable=False, index=True),  # the sink's
        Column("oldest", Integer, nullable=False, index=True),
        Column("passed", Text),
        Column("shown", Text, nullable=False),
    )
    op.create_table(
        "reelkin_plays",
        *(Column(name, Text, primary_key=True) for name in ("user_id", "movie_id", "list")),
        Column("day", Integer, nullable=False, index=True),
    )
    op.create_table(
        "reelkin_counts",
        Column("day", Integer, primary_key=True),
        Column("list", Text, primary_key=True),
        *(Column(name, BigInteger, nullable=False) for name in ("impressions", "plays")),
    )
    op.create_table(
        "reelkin_enrollments",
        Column("user_id", Text, primary_key=True),
        Column("experiment", BigInteger, primary_key=True),
        Column("variant", Integer, nullable=False),
        Column("enrolled", Double, nullable=False),
        Column("watched", Integer, nullable=False),
        Column("moved", BigInteger, index=True),  # the sink's position, if the row came from a visitor
        Index("reelkin_enrollments_experiment", "experiment", "user_id"),
    )


def _position() -> Column[int]:
    # Only as INTEGER is it the key by which SQLite orders the table itself.
    return Column("position", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False)


def _events(new_positions: Iterator[int]) -> Iterator[dict[str, Any]]:
    """An entry could both clear a pair and hold an event. Unless it was settled, it becomes two rows after the head,
    which change nothing for a model that has them already. A start was a play that had reached 0.1.
    """
    query = text("SELECT position, user_id, movie_id, entry, settled FROM reelkin_entries ORDER BY position")
    for position, user, movie, entry, settled in op.get_bind().execute(query):
        kind, stars, time, cleared = struct.unpack("<Bfdd", b64decode(entry))
        events = [(cleared, math.nan, _FORGET)] if cleared > -math.inf else []
        events += [] if kind == _NO_EVENT else [(time, 0.1 if kind == _STARTED else stars, kind)]
        for event in events[-1:] if settled else events:
            yield {
                "position": position if settled or len(events) == 1 else next(new_positions),
                "user_id": user,
                "movie_id": movie,
                "event": b64encode(struct.pack("<dfBxx", *event)).decode(),
            }
