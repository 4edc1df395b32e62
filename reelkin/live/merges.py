"""The record of which visitors were merged into which account. Each function runs within a transaction.

A merge leaves a removal for each of the visitor's movies, and the input may still have the visitor's rows. Both tell
of the account's history, so they must go when it is erased.
"""

from typing import NamedTuple

from reelkin.live.database import Database


class MergedVisitor(NamedTuple):
    visitor: str
    position: int  # the visitor's rows after this one are not the account's
    until: float  # nor is what the input dates after this


def note_merge(database: Database, user: str, merge: MergedVisitor) -> None:
    """Those who were merged into the visitor follow them."""
    database.execute("UPDATE reelkin_merges SET user_id = ? WHERE user_id = ?", [user, merge.visitor])
    database.for_rows("INSERT INTO reelkin_merges (user_id, visitor_id, position, until) VALUES {}", [(user, *merge)])


def merges_into(database: Database, user: str) -> list[MergedVisitor]:
    """The last of each visitor."""
    query = """
        SELECT visitor_id, max(position), max(until) FROM reelkin_merges
        WHERE user_id = ? AND visitor_id != user_id GROUP BY visitor_id"""
    return list(map(MergedVisitor._make, database.execute(query, [user])))


def events_since(database: Database, merge: MergedVisitor) -> list[tuple[str, str, str]]:
    """The rows that were stored under the visitor's id afterwards, as on a device that someone else uses too."""
    query = "SELECT user_id, movie_id, event FROM reelkin_events WHERE user_id = ? AND position > ? ORDER BY position"
    return database.execute(query, [merge.visitor, merge.position])
