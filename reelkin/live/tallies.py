"""The scoreboard's table: a row of counts for each day, in UTC."""

from collections.abc import Iterable
from typing import NamedTuple

from reelkin.live.database import Database

_ADD = """
    INSERT INTO reelkin_scoreboard AS old (day, watches, hits, trending_hits, unjudged) VALUES {}
    ON CONFLICT (day) DO UPDATE SET watches = old.watches + excluded.watches, hits = old.hits + excluded.hits,
        trending_hits = old.trending_hits + excluded.trending_hits, unjudged = old.unjudged + excluded.unjudged"""


class Tally(NamedTuple):
    watches: int = 0
    hits: int = 0
    trending_hits: int = 0
    unjudged: int = 0  # watches that came on this day as past history


def add_tallies(database: Database, days: Iterable[tuple[str, Tally]]) -> None:
    """Within a transaction. A day may come several times."""
    for day, tally in days:
        database.for_rows(_ADD, [(day, *tally)])


def last_tallies(database: Database, days: int) -> dict[str, Tally]:
    """Of the last days on which a watch was judged, oldest first."""
    query = "SELECT day, watches, hits, trending_hits, unjudged FROM reelkin_scoreboard WHERE watches > 0"
    with database.transaction():
        rows = database.execute(f"{query} ORDER BY day DESC LIMIT ?", [days])
    return {day: Tally(*counts) for day, *counts in reversed(rows)}


def unjudged_since(database: Database, first_day: str) -> int:
    query = "SELECT sum(unjudged) FROM reelkin_scoreboard WHERE day >= ?"
    with database.transaction():
        return int(database.execute(query, [first_day])[0][0] or 0)
