"""A row for each pair of user and movie and for each field of a movie, in place of one record for each user or movie.

Every row has a position of its own, so a follower reads only what changed. `settled` is 0, or the time of the version
whose input agreed with the row, in microseconds; negative if no rollback undoes that.
The head's `served` names the version that a server last took up.
"""

import json
import math
import struct
from base64 import b64encode
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, Table, Text, UniqueConstraint, text

revision = "0002"
down_revision = "0001"

_Row = dict[str, Any]
_WATCHED, _NO_EVENT = 0, 255


def upgrade() -> None:
    entries = op.create_table(
        "reelkin_entries",
        _position(),
        Column("user_id", Text, nullable=False),
        Column("movie_id", Text, nullable=False),
        Column("entry", Text, nullable=False),
        Column("settled", BigInteger, nullable=False, server_default="0"),
        UniqueConstraint("user_id", "movie_id", "settled"),
    )
    fields = op.create_table(
        "reelkin_fields",
        _position(),
        Column("movie_id", Text, nullable=False),
        Column("field", Text, nullable=False),
        Column("value", Text, nullable=False),
        Column("settled", BigInteger, nullable=False, server_default="0"),
        UniqueConstraint("movie_id", "field"),
    )
    erasures = op.create_table(
        "reelkin_erasures",
        Column("user_id", Text, primary_key=True),
        Column("position", BigInteger, nullable=False, index=True),
        Column("until", Double, nullable=False),
    )
    settled = text("settled != 0")
    for name in (entries.name, fields.name):
        op.create_index(f"{name}_settled", name, ["position"], sqlite_where=settled, postgresql_where=settled)
    op.create_table("reelkin_marks", _position())
    op.add_column("reelkin_head", Column("served", Text))
    op.create_table(
        "reelkin_scoreboard",
        Column("day", Text, primary_key=True),
        *(Column(name, BigInteger, nullable=False) for name in ("watches", "hits", "trending_hits")),
    )

    # The rows go after the head, so that every model built so far takes them all in.
    database = op.get_bind()
    positions = count(
        1 + (database.scalar(text("UPDATE reelkin_head SET position = position RETURNING position")) or 0)
    )
    _fill(erasures, _erasures())
    _fill(fields, (row | {"position": next(positions)} for row in _fields()))
    _fill(entries, (row | {"position": next(positions)} for row in _entries()))
    database.execute(text("UPDATE reelkin_head SET position = :last"), {"last": next(positions)})
    op.drop_table("reelkin_users")
    op.drop_table("reelkin_movies")


def _position() -> Column[int]:
    # Only as INTEGER is it the key by which SQLite orders the table itself.
    return Column("position", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False)


def _fill(table: Table, rows: Iterator[_Row]) -> None:
    while batch := list(islice(rows, 5000)):
        op.get_bind().execute(table.insert(), batch)


def _erasures() -> Iterator[_Row]:
    """A position is the time of its write, in microseconds."""
    found = op.get_bind().execute(text("SELECT id, erased_position FROM reelkin_users WHERE erased_position > 0"))
    return ({"user_id": user, "position": position, "until": position / 1e6} for user, position in found)


def _fields() -> Iterator[_Row]:
    for movie, record in op.get_bind().execute(text("SELECT id, record FROM reelkin_movies ORDER BY position")):
        for field, value in ({"listed": True} | json.loads(record)).items():
            yield {"movie_id": movie, "field": field, "value": json.dumps(value)}


def _entries() -> Iterator[_Row]:
    """A watch used to take the place of a rating, so those that are stored go on doing so."""
    for user, record in op.get_bind().execute(text("SELECT id, record FROM reelkin_users ORDER BY position")):
        for movie, (stars, time, precedence) in json.loads(record)["ratings"].items():
            if time is None:
                entry = _NO_EVENT, math.nan, -math.inf, precedence
            elif stars is None:
                entry = _WATCHED, math.nan, time, time if precedence is None else precedence
            else:
                entry = _WATCHED, stars, time, -math.inf if precedence is None else precedence
            yield {"user_id": user, "movie_id": movie, "entry": b64encode(struct.pack("<Bfdd", *entry)).decode()}
