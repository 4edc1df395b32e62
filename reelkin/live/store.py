"""The durable record of live changes, which every worker and every build follows.

Each write locks the one row of `reelkin_head`, gives its rows the next positions, and holds the lock until it commits.
Positions therefore become visible in order, which a sequence would not promise, and a follower needs only the last that
it saw.
"""

import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

import orjson

from reelkin.artifacts.manifest import LiveMark
from reelkin.base.arrays import Offsets
from reelkin.base.settings import Settings
from reelkin.data.events import UNDATED, Action
from reelkin.live.database import Database
from reelkin.live.erasures import Erasure, Journal, not_among, time_at
from reelkin.live.merges import MergedVisitor, events_since, merges_into, note_merge
from reelkin.live.records import PACKED_LENGTH, Arrival, Entries, Event, Pair, Stored, settle
from reelkin.live.sink import SINKS_TURN
from reelkin.live.snapshot import Snapshot
from reelkin.live.sqlite import SQLite
from reelkin.live.tallies import Tally, add_tallies

_BALLAST = 256 * 1024  # bytes: more than a usual commit needs

# Not joins, for which PostgreSQL may choose to read a whole table. The first gap takes the database's `concatenate`.
_FIND_STORED = """
    SELECT column1, column2, (
        SELECT {}(event || CAST(position AS TEXT), ' ') FROM reelkin_events
        WHERE user_id = wanted.column1 AND movie_id = wanted.column2
    ), (SELECT position FROM reelkin_erasures WHERE user_id = wanted.column1) FROM (VALUES {{}}) AS wanted"""
_SAVE_EVENTS = "INSERT INTO reelkin_events (position, user_id, movie_id, event) VALUES {}"
_SAVE_FIELDS = """
    INSERT INTO reelkin_fields (position, movie_id, field, value) VALUES {}
    ON CONFLICT (movie_id, field) DO UPDATE SET position = excluded.position, value = excluded.value"""
_SAVE_ERASURE = """
    INSERT INTO reelkin_erasures AS old (user_id, position, until) VALUES {} ON CONFLICT (user_id) DO UPDATE
    SET position = excluded.position,
        until = CASE WHEN old.until > excluded.until THEN old.until ELSE excluded.until END"""


class Commit(NamedTuple):
    before: int  # the position of the head
    after: int
    entries: Entries


class LiveStore:
    """For one thread at a time. Every method may raise StoreUnavailableError. A write is on disk when it returns."""

    def __init__(self, settings: Settings | Path) -> None:
        """That of the settings, or the one in a SQLite file."""
        self._place = place = settings if isinstance(settings, Path) else settings.database
        self._configured = isinstance(settings, Path) or settings.database_url is not None
        self._has_old_pages = False
        self.journal = Journal(place if isinstance(place, Path) else None)
        self._own = 0, 0  # the head before and after this store's last write
        self.database: Database
        if isinstance(place, Path):
            self.database = SQLite(place)
        else:
            from reelkin.live.postgresql import PostgreSQL  # whose driver takes memory that SQLite can do without

            self.database = PostgreSQL(place)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.database.close()

    @property
    def is_unmade(self) -> bool:
        """Whether it is a SQLite file that no server has made yet. One that a setting names needs its folder."""
        file = self._place
        return isinstance(file, Path) and not file.exists() and (not self._configured or file.parent.is_dir())

    def news(self, position: int) -> int | None:
        """A position past this one to which another process is known to have written. For any thread; no wait."""
        announced = self.database.announced()
        return announced if announced > position and (position, announced) != self._own else None

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        with self.database.transaction():
            yield Snapshot(self.database)

    def write(
        self,
        arrivals: Sequence[Arrival] = (),
        fields: Mapping[tuple[str, str], object] = {},
        tallies: Iterable[tuple[str, Tally]] = (),
        *,
        followed: int = 0,
    ) -> Commit:
        """Stores all or nothing. `fields` has values by movie and name: see `fields.fields_of`.

        `followed` is a position that the writer knows the store to have reached.
        """
        with self.advancing(followed) as positions:
            values = [(next(positions), *key, orjson.dumps(value).decode()) for key, value in fields.items()]
            self.database.for_rows(_SAVE_FIELDS, values)
            entries = self._add(arrivals, positions)
            add_tallies(self.database, tallies)
        return Commit(*self._own, entries)

    def merge(self, user: str, visitor: str, events: Sequence[Event], now: float, followed: int) -> int | None:
        """Gives the user the visitor's dated `events`, and counts the movies that no erasure of the user drops.

        None if the visitor's history has changed since the position followed.
        """
        with self.advancing(followed) as positions:
            changed = "SELECT 1 FROM reelkin_events WHERE user_id = ? AND position > ? LIMIT 1"
            if self.database.execute(changed, [visitor, followed]) or self._erasure_of(visitor) > followed:
                return None
            erased_at = time_at(erased) if (erased := self._erasure_of(user)) else UNDATED
            moved = [event._replace(user=user) for event in events if event.time is None or event.time >= erased_at]
            removals = [Event(visitor, movie, Action.FORGET) for movie in dict.fromkeys(one.movie for one in events)]
            self._add([Arrival(event, now) for event in moved + removals], positions)
            if removals:
                note_merge(self.database, user, MergedVisitor(visitor, next(positions), now))
        return len({event.movie for event in moved})

    def erase(self, user: str, until: float) -> None:
        """Leaves nothing but the id, which keeps the user's rows up to that time out of later builds.

        The visitors who were merged into the user are erased too, but for what they have done since.
        """
        with self.advancing() as positions:
            merges = merges_into(self.database, user)
            since = [row for merge in merges for row in events_since(self.database, merge)]
            erasures = [Erasure(user, next(positions), until)]
            erasures += [Erasure(merge.visitor, next(positions), merge.until) for merge in merges]
            self._erase(erasures)
            self.database.for_rows(_SAVE_EVENTS, [(next(positions), *row) for row in since])
            self.journal.add(erasures)
        self._has_old_pages = not self.database.drop_old_pages()

    def repeat(self, erasures: Iterable[Erasure]) -> int:
        """Carries out those that the database lacks, and counts them. Followers then start afresh."""
        if lacking := not_among(erasures, self.erasures()):
            with self.database.transaction(writing=True):
                position = max(self.database.head(lock=True)[1], lacking[-1].position)
                self._erase(lacking)
                self.database.execute("UPDATE reelkin_head SET position = ?, epoch = epoch + 1", [position])
            self._has_old_pages = not self.database.drop_old_pages()
        return len(lacking)

    def check_journal(self) -> None:
        """Gives the database and its journal each other's erasures."""
        if self.journal.is_kept:
            self.repeat(noted := self.journal.read())
            if unnoted := not_among(self.erasures(), noted):
                with self.database.transaction(writing=True):
                    self.journal.add(unnoted)

    def finish_erasing(self) -> None:
        """Drops the old pages that a long read was holding at the time."""
        self._has_old_pages = self._has_old_pages and not self.database.drop_old_pages(waiting=False)

    def erasures(self) -> list[Erasure]:
        """Oldest first."""
        with self.reading() as snapshot:
            return snapshot.erasures()

    def has_erased(self, user: str) -> bool:
        with self.database.transaction():
            return bool(self._erasure_of(user))

    def probe(self) -> None:
        """Fails as a write would, on a full disk too, and changes nothing."""
        with self.database.transaction(writing=True):
            self.database.head(lock=True)
            self.database.for_rows(_SAVE_FIELDS, [(0, "", "", secrets.token_hex(_BALLAST // 2))])
            self.database.execute("DELETE FROM reelkin_fields WHERE position = 0")

    def take_mark(self) -> LiveMark:
        """For a build: the present position, of which the database keeps a note. See `Snapshot.position_of`."""
        with self.database.transaction(writing=True):
            store, position, _ = self.database.head(lock=True)
            self.database.execute("INSERT INTO reelkin_marks VALUES (?) ON CONFLICT DO NOTHING", [position])
        return LiveMark(store=store, position=position)

    def shed(self, positions: Offsets) -> None:
        """Deletes changes that no kept version needs. One that was written again has moved, and is spared."""
        with self.database.transaction(writing=True):
            self.database.head(lock=True)
            for table in ("reelkin_events", "reelkin_fields", "reelkin_settled"):
                self._delete(table, positions.tolist())

    @contextmanager
    def advancing(self, followed: int = 0) -> Iterator[Iterator[int]]:
        """A transaction, and positions for its rows."""
        with self.database.transaction(writing=True):
            _, before, _ = self.database.head(lock=True)
            if before < followed:
                # A backup was restored. This write would hide that from followers, were it not for a new name.
                self.database.execute("UPDATE reelkin_head SET store = ?", [secrets.token_hex(8)])
            # Positions keep up with the clock, so a restored backup reuses none that a model has passed.
            first = max(before + 1, time.time_ns() // 1000)
            positions = count(first)
            yield positions
            after = last if (last := next(positions) - 1) >= first else before
            if after > before:
                self.database.execute("UPDATE reelkin_head SET position = ?", [after])
                self.database.announce(after)
            self._own = before, after

    def _erasure_of(self, user: str) -> int:
        """Its position, or 0."""
        return self.database.execute("SELECT max(position) FROM reelkin_erasures WHERE user_id = ?", [user])[0][0] or 0

    def _erase(self, erasures: Sequence[Erasure]) -> None:
        """From every table that names users."""
        self.database.execute(SINKS_TURN)
        for (table,) in self.database.execute(self.database.find_user_tables):
            if table != "reelkin_erasures":
                self.database.for_rows(
                    f"DELETE FROM {table} WHERE user_id IN (VALUES {{}})", [one[:1] for one in erasures]
                )
        self.database.for_rows(_SAVE_ERASURE, erasures)

    def _add(self, arrivals: Sequence[Arrival], positions: Iterator[int]) -> Entries:
        """Returns those of the events that hold."""
        pairs, stored = list(dict.fromkeys(arrival.event[:2] for arrival in arrivals)), dict[Pair, Stored]()
        for user, movie, rows, erased in self.database.for_rows(_FIND_STORED.format(self.database.concatenate), pairs):
            if rows or erased:
                found = sorted((int(row[PACKED_LENGTH:]), row[:PACKED_LENGTH]) for row in (rows or "").split())
                stored[user, movie] = Stored(dict(found), time_at(erased) if erased else UNDATED)
        gone, added = settle(arrivals, stored)
        self._delete("reelkin_events", gone)
        self.database.for_rows(_SAVE_EVENTS, [(next(positions), *row) for row in added])
        users, movies, packed = zip(*added, strict=True) if added else ((), (), ())
        return Entries.of(users, movies, "".join(packed))

    def _delete(self, table: str, positions: list[int]) -> None:
        self.database.for_rows(f"DELETE FROM {table} WHERE position IN (VALUES {{}})", [(one,) for one in positions])
