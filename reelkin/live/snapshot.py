"""Reading the live store as it stood at one moment."""

from collections.abc import Iterator

import numpy as np
import orjson

from reelkin.artifacts.manifest import LiveMark
from reelkin.base.arrays import Offsets
from reelkin.live.database import Database
from reelkin.live.erasures import READ_ERASURES, Erasure
from reelkin.live.fields import Field
from reelkin.live.records import Entries

_CHUNK = 100_000


class Snapshot:
    """Good for as long as the transaction in which it was made."""

    def __init__(self, database: Database) -> None:
        self._database = database
        store, position, epoch = database.head()
        self.mark = LiveMark(store=store, position=position)
        # Differs for another store, for a copy of its file, and after a restore.
        self.origin = f"{store}/{database.file_identity()}" + (f"/{epoch}" if epoch else "")

    def position_of(self, mark: LiveMark | None) -> int:
        """Up to where a model with this mark holds this database's changes.

        A restored backup may lack changes from before the mark, or have others. It then lacks the build's note of the
        mark too, and the model holds nothing for certain.
        """
        if mark is None or mark.store != self.mark.store:
            return 0
        noted = self._database.execute("SELECT 1 FROM reelkin_marks WHERE position = ?", [mark.position])
        return mark.position if noted else 0

    def erasures(self, after: int = 0) -> list[Erasure]:
        query = f"{READ_ERASURES} WHERE position > ? ORDER BY position"
        return list(map(Erasure._make, self._database.execute(query, [after])))

    def fields(self, after: int) -> list[Field]:
        """All of each movie that has one after this position."""
        changed = "movie_id IN (SELECT movie_id FROM reelkin_fields WHERE position > ?)"
        unsettled = "NOT EXISTS (SELECT 1 FROM reelkin_settled AS old WHERE old.position = reelkin_fields.position)"
        return self._fields(f"{changed} AND (position > ? OR {unsettled})", after, after)

    def fields_up_to(self, position: int) -> list[Field]:
        return self._fields("position <= ?", position)

    def entries(self, after: int) -> Iterator[Entries]:
        return (entries for entries, _ in self._entries(after, "", "''"))

    def entries_up_to(self, position: int) -> Iterator[tuple[Entries, Offsets]]:
        """With their positions."""
        positions = f"{self._database.concatenate}(CAST(position AS TEXT), ' ')"
        for entries, listed in self._entries(0, f"AND position <= {position:d}", positions):
            yield entries, np.array(listed.split(), np.int64)

    def settled(self) -> list[tuple[int, int]]:
        """The positions and stamps of what builds of format 2 handed over."""
        return self._database.execute("SELECT position, stamp FROM reelkin_settled")

    def _fields(self, condition: str, *values: int) -> list[Field]:
        query = f"SELECT position, movie_id, field, value FROM reelkin_fields WHERE {condition} ORDER BY position"
        rows = self._database.execute(query, values)
        return [Field(position, movie, name, orjson.loads(value)) for position, movie, name, value in rows]

    def _entries(self, after: int, condition: str, extra: str) -> Iterator[tuple[Entries, str]]:
        """The database joins each column into one text, which is twice as fast as fetching rows."""
        join = self._database.concatenate
        query = f"""
            SELECT count(*), max(position), {join}(user_id, '\n'), {join}(movie_id, '\n'), {join}(event, ''), {extra}
            FROM (
                SELECT position, user_id, movie_id, event FROM reelkin_events
                WHERE position > ? {condition} ORDER BY position LIMIT {_CHUNK}
            ) AS chunk
        """
        size = _CHUNK
        while size == _CHUNK:
            size, after, users, movies, packed, more = self._database.execute(query, [after])[0]
            if size:
                yield Entries.of(users.split("\n"), movies.split("\n"), packed), more
