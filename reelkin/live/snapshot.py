"""Reading the live store as it stood at one moment."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np
import orjson

from reelkin.artifacts.manifest import LiveMark
from reelkin.base.arrays import Offsets
from reelkin.catalog.movie import MoviePatch
from reelkin.live.database import Database
from reelkin.live.erasures import Erasure
from reelkin.live.records import Entries

LISTED = "listed"  # a field of its own, which says that the movie was added to the catalog live

_ATTRIBUTE = "attributes."
_CHUNK = 100_000


class Field(NamedTuple):
    """One field or attribute of a movie, as it was set live."""

    position: int
    movie: str
    name: str
    value: Any


def fields_of(patch: MoviePatch) -> dict[str, object]:
    attributes = {_ATTRIBUTE + name: value for name, value in patch.get("attributes", {}).items()}
    return {name: value for name, value in patch.items() if name != "attributes"} | attributes


def patches_of(fields: Iterable[Field]) -> tuple[dict[str, MoviePatch], set[str]]:
    """A patch for each movie, and which of them were added live."""
    patches: dict[str, Any] = {}
    added = set()
    for _, movie, name, value in fields:
        patch = patches.setdefault(movie, {})
        if name == LISTED:
            added.add(movie)
        elif name.startswith(_ATTRIBUTE):
            patch.setdefault("attributes", {})[name.removeprefix(_ATTRIBUTE)] = value
        else:
            patch[name] = value
    return patches, added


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

    def served(self) -> str | None:
        """The version that a server last took up."""
        return cast(str | None, self._database.execute("SELECT served FROM reelkin_head")[0][0])

    def erasures(self, after: int = 0) -> list[Erasure]:
        query = "SELECT user_id, position, until FROM reelkin_erasures WHERE position > ? ORDER BY position"
        return list(map(Erasure._make, self._database.execute(query, [after])))

    def fields(self, after: int) -> list[Field]:
        """Those set after a position, with the other unsettled ones of the same movies."""
        changed = "movie_id IN (SELECT movie_id FROM reelkin_fields WHERE position > ?)"
        return self._fields(f"{changed} AND (position > ? OR settled = 0)", after, after)

    def unsettled_fields(self, up_to: int) -> list[Field]:
        return self._fields("position <= ? AND settled = 0", up_to)

    def entries(self, after: int) -> Iterator[Entries]:
        return (entries for entries, _ in self._entries(after, "", "''"))

    def unsettled_entries(self, up_to: int) -> Iterator[tuple[Entries, Offsets]]:
        """With their positions."""
        positions = f"{self._database.concatenate}(CAST(position AS TEXT), ' ')"
        for entries, listed in self._entries(0, f"AND position <= {up_to:d} AND settled = 0", positions):
            yield entries, np.array(listed.split(), np.int64)

    def _fields(self, condition: str, *values: int) -> list[Field]:
        query = f"SELECT position, movie_id, field, value FROM reelkin_fields WHERE {condition} ORDER BY position"
        rows = self._database.execute(query, values)
        return [Field(position, movie, name, orjson.loads(value)) for position, movie, name, value in rows]

    def _entries(self, after: int, condition: str, extra: str) -> Iterator[tuple[Entries, str]]:
        """The database joins each column into one text, which is twice as fast as fetching rows."""
        join = self._database.concatenate
        query = f"""
            SELECT count(*), max(position), {join}(user_id, '\n'), {join}(movie_id, '\n'), {join}(entry, ''), {extra}
            FROM (
                SELECT position, user_id, movie_id, entry FROM reelkin_entries
                WHERE position > ? {condition} ORDER BY position LIMIT {_CHUNK}
            ) AS chunk
        """
        size = _CHUNK
        while size == _CHUNK:
            size, after, users, movies, packed, more = self._database.execute(query, [after])[0]
            if size:
                yield Entries.of(users.split("\n"), movies.split("\n"), packed), more
