"""The durable record of live changes, which every worker and every build follows.

Each write first advances the position in the one row of `head`, and holds that row's lock until it commits. Positions
therefore become visible in order, which a sequence would not promise, and a follower needs only the last that it saw.

A user's ratings share one row. A worker that starts reads one string for each user who changed, and parses none.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import orjson
from sqlalchemy import Connection, Table, case, select
from sqlalchemy.dialects import postgresql, sqlite

from reelkin.artifacts.manifest import LiveMark
from reelkin.base.settings import Settings
from reelkin.live.database import Database
from reelkin.live.records import MoviePatch, Rating, UserRecord
from reelkin.live.schema import head, movies, users


class Changes(NamedTuple):
    """The present state of whatever changed after one mark, at least up to `mark`."""

    mark: LiveMark
    users: dict[str, str]  # encoded `UserRecord`s
    erased: list[str]
    movies: dict[str, MoviePatch]


class LiveStore:
    """Every method may raise StoreUnavailableError. A write is on disk when it returns."""

    def __init__(self, settings: Settings) -> None:
        self.database = Database(settings.database)

    @classmethod
    def read_once(cls, settings: Settings, since: LiveMark | None = None) -> Changes | None:
        """For commands. None if the SQLite file is yet to be made, though a configured one needs its folder."""
        with cls(settings) as store:
            file = store.database.file
            if file and not file.exists() and (settings.database_url is None or file.parent.is_dir()):
                return None
            return store.changes(since)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.database.close()

    def check(self) -> None:
        with self.database.connect() as connection:
            connection.execute(select(head)).one()

    def changes(self, since: LiveMark | None = None) -> Changes:
        """With no mark, or the mark of another store, everything."""
        with self.database.connect() as connection:
            mark = LiveMark(**connection.execute(select(head)).mappings().one())
            if mark == since:
                return Changes(mark, {}, [], {})
            after = since.position if since and since.store == mark.store else 0
            records = _records(connection, users, users.c.position > after)
            erased = list(connection.scalars(select(users.c.id).where(users.c.erased_position > after)))
            patches = _records(connection, movies, movies.c.position > after)
        return Changes(mark, records, erased, {movie: orjson.loads(text) for movie, text in patches.items()})

    def rate(self, ratings: Iterable[tuple[str, Rating]], now: float) -> None:
        """Store (user, rating) pairs, all or none. Of repeats among them the newest counts, then the last given."""
        by_user = defaultdict(list)
        for user, rating in ratings:
            by_user[user].append((rating.movie, rating.stars, now if rating.time is None else rating.time))
        with self._editing(list(by_user)) as records:
            for user, given in by_user.items():
                for entry in sorted(given, key=lambda entry: entry[2]):
                    records[user].rate(*entry)

    def remove(self, user: str, movie: str, now: float) -> None:
        with self._editing([user]) as records:
            records[user].remove(movie, now)

    def erase(self, user: str) -> None:
        """Leave nothing but the id, which keeps the user out of later builds."""
        with self._writing() as (connection, position):
            _save(connection, users, {user: UserRecord(erased=True).encode()}, position, erased_position=position)
        self.database.drop_old_pages()

    def change_movie(self, movie: str, patch: MoviePatch) -> None:
        with self._writing() as (connection, position):
            earlier = orjson.loads(_records(connection, movies, movies.c.id == movie).get(movie, "{}"))
            _save(connection, movies, {movie: orjson.dumps(earlier | patch).decode()}, position)

    @contextmanager
    def _editing(self, user_ids: list[str]) -> Iterator[Mapping[str, UserRecord]]:
        with self._writing() as (connection, position):
            found = _records(connection, users, users.c.id.in_(user_ids))
            records = {user: UserRecord.decode(found[user]) if user in found else UserRecord() for user in user_ids}
            yield records
            _save(connection, users, {user: record.encode() for user, record in records.items()}, position)

    @contextmanager
    def _writing(self) -> Iterator[tuple[Connection, int]]:
        # Positions keep up with the clock, so a database restored from a backup reuses none that a model has passed.
        clock = time.time_ns() // 1000
        advance = head.update().values(position=case((head.c.position < clock, clock), else_=head.c.position + 1))
        with self.database.write() as connection:
            yield connection, connection.execute(advance.returning(head.c.position)).scalar_one()


def _records(connection: Connection, table: Table, condition: Any) -> dict[str, str]:
    records: dict[str, str] = {}
    for rows in connection.execute(select(table.c.id, table.c.record).where(condition)).partitions(500):
        records.update(rows)
    return records


def _save(connection: Connection, table: Table, records: dict[str, str], position: int, **others: int) -> None:
    if not records:
        return
    insert = sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
    replaced = {name: insert.excluded[name] for name in ("record", "position", *others)}
    rows = [{"id": key, "record": record, "position": position, **others} for key, record in records.items()]
    connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=replaced), rows)
