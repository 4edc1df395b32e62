"""The tables of impressions, plays, counts and enrollments, which take many small rows that nobody waits for.

Their writers take turns by the one row of `reelkin_sink`, never by the head's, and don't wait for the disk. As with the
head, the row's position tells a follower what has changed. An erasure takes that row too, so a writer that holds it
has seen every erasure that could concern it.
"""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import orjson

from reelkin.data.events import UNDATED
from reelkin.live.database import Database
from reelkin.live.erasures import time_at
from reelkin.live.snapshot import Snapshot
from reelkin.measuring.impressions import KEPT_DAYS, Impression, Record, day_of, oldest_day, summary_of, updated

REPORTED_DAYS = 400
MOST_FOLLOWED = 200_000  # users with movies that they passed over: the latest to be shown anything

_PATIENCE_SECONDS = 0.01  # of giving way, for each transaction

SINKS_TURN = "UPDATE reelkin_sink SET position = position + 1 RETURNING position"
_SAVE_RECORDS = """
    INSERT INTO reelkin_impressions (user_id, position, oldest, passed, shown) VALUES {} ON CONFLICT (user_id) DO UPDATE
    SET position = excluded.position, oldest = excluded.oldest, passed = excluded.passed, shown = excluded.shown"""
_SAVE_PLAYS = """
    INSERT INTO reelkin_plays (user_id, movie_id, list, day) VALUES {} ON CONFLICT DO NOTHING RETURNING day, list"""
_ADD_COUNTS = """
    INSERT INTO reelkin_counts AS old (day, list, impressions, plays) VALUES {} ON CONFLICT (day, list) DO UPDATE
    SET impressions = old.impressions + excluded.impressions, plays = old.plays + excluded.plays"""
_ENROLL = """
    INSERT INTO reelkin_enrollments AS old (user_id, enrolled, experiment, variant, watched) VALUES {}
    ON CONFLICT (user_id, experiment) DO UPDATE SET enrolled = excluded.enrolled, watched = excluded.watched
    WHERE excluded.enrolled < old.enrolled"""
_MOVE_PLAYS = """
    INSERT INTO reelkin_plays (user_id, movie_id, list, day)
    SELECT ?, movie_id, list, day FROM reelkin_plays WHERE user_id = ? ON CONFLICT DO NOTHING"""
_MOVE_ENROLLMENTS = """
    INSERT INTO reelkin_enrollments (user_id, moved, enrolled, experiment, variant, watched)
    SELECT ?, ?, enrolled, experiment, variant, watched FROM reelkin_enrollments WHERE user_id = ?
    ON CONFLICT DO NOTHING"""


class Play(NamedTuple):
    user: str
    time: float
    list: str
    movie: str


class Enrollment(NamedTuple):
    user: str
    time: float
    experiment: int
    variant: int
    watched: int  # in the weeks before


class Mark(NamedTuple):
    origin: str = ""
    head: int = 0
    position: int = 0


class News(NamedTuple):
    mark: Mark
    is_fresh: bool  # the database is new to the follower, and what follows is all that it has
    erased: list[str]
    passed: list[tuple[str, str | None]]  # users and their summaries, oldest first
    moved: list[tuple[str, int, int]]  # users who took over a visitor's variant, with the experiment and the variant


class Sink:
    """For one thread at a time. Every method may raise StoreUnavailableError.

    SQLite has one writer at a time, so give each call a few dozen users at most.
    """

    def __init__(self, database: Database, writer_idle: threading.Event | None = None) -> None:
        """While `writer_idle` is clear, a durable write of this process needs the interpreter and the database."""
        self._database, self._writer_idle, self._patience = database, writer_idle, _PATIENCE_SECONDS

    def add_impressions(self, impressions: Sequence[Impression], today: int) -> None:
        shown, counts = defaultdict[str, list[Impression]](list), Counter[tuple[int, str]]()
        for one in impressions:
            shown[one.user].append(one)
            counts[day_of(one.time), one.list] += len(one.movies)
        while not self._try_rewriting(shown, counts, today):
            pass

    def add_plays(self, plays: Sequence[Play]) -> None:
        """A user's plays of one movie from one list count once, however many reports and retries there are."""
        with self._turn():
            erased = self._erasures({one.user for one in plays})
            rows = [(one.user, one.movie, one.list, day_of(one.time)) for one in plays if one.time >= erased[one.user]]
            counts = Counter(self._database.for_rows(_SAVE_PLAYS, rows))
            self._database.for_rows(_ADD_COUNTS, [(*key, 0, count) for key, count in counts.items()])

    def add_enrollments(self, enrollments: Sequence[Enrollment]) -> None:
        """A user's first in an experiment holds."""
        with self._turn():
            erased = self._erasures({one.user for one in enrollments})
            first = {(one.user, one.experiment): one for one in reversed(enrollments) if one.time >= erased[one.user]}
            self._database.for_rows(_ENROLL, list(first.values()))

    def merge(self, user: str, visitor: str, today: int) -> None:
        """In an experiment that has both, the user's enrollment holds."""
        with self._turn() as position:
            records = self._records([user, visitor])
            if seen := records.get(visitor):
                shown = [(day, [movie]) for movie, days in seen.items() for day in days]
                records = {user: updated(records.get(user, {}), shown, today), visitor: {}}
                self._database.for_rows(_SAVE_RECORDS, [(one, position, *_row(records[one], today)) for one in records])
            self._database.execute(_MOVE_PLAYS, [user, visitor])
            self._database.execute(_MOVE_ENROLLMENTS, [user, position, visitor])
            for table in ("reelkin_plays", "reelkin_enrollments"):
                self._database.execute(f"DELETE FROM {table} WHERE user_id = ?", [visitor])

    def expire(self, today: int, most: int) -> bool:
        """Some of what is too old. False if there was nothing."""
        database, expired = self._database, [today - KEPT_DAYS, most]
        with database.transaction():
            users = database.execute("SELECT user_id FROM reelkin_impressions WHERE oldest <= ? LIMIT ?", expired)
            plays = database.execute("SELECT user_id FROM reelkin_plays WHERE day <= ? LIMIT ?", expired)
            counts = database.execute("SELECT day FROM reelkin_counts WHERE day <= ? LIMIT 1", [today - REPORTED_DAYS])
        if users:
            self._try_rewriting({user: [] for (user,) in users}, {}, today)
        if plays or counts:
            with self._turn():
                old = f"day <= {today - KEPT_DAYS:d}"
                database.for_rows(f"DELETE FROM reelkin_plays WHERE {old} AND user_id IN (VALUES {{}})", plays)
                database.for_rows("DELETE FROM reelkin_counts WHERE day IN (VALUES {})", counts)
        return bool(users or plays or counts)

    def news(self, since: Mark) -> News:
        database = self._database
        with database.transaction():
            snapshot = Snapshot(database)
            mark = Mark(snapshot.origin, snapshot.mark.position, self._position())
            is_fresh = mark.origin != since.origin or mark.position < since.position
            if mark.position == since.position and not is_fresh:
                return News(mark, False, [], [], [])
            after, which = (0, "AND passed IS NOT NULL") if is_fresh else (since.position, "")
            passed = f"SELECT user_id, passed FROM reelkin_impressions WHERE position > ? {which}"
            moved = "SELECT user_id, experiment, variant FROM reelkin_enrollments WHERE moved > ?"
            return News(
                mark,
                is_fresh,
                [] if is_fresh else [one.user for one in snapshot.erasures(since.head)],
                database.execute(f"{passed} ORDER BY position DESC LIMIT {MOST_FOLLOWED}", [after])[::-1],
                database.execute(moved, [after]),
            )

    def counts(self, first_day: int) -> list[tuple[int, str, int, int]]:
        """Days in order, each with a list, its impressions and its plays."""
        query = "SELECT day, list, impressions, plays FROM reelkin_counts WHERE day >= ? ORDER BY day"
        with self._database.transaction():
            return self._database.execute(query, [first_day])

    def enrollments(self, experiment: int, after: str, most: int) -> list[Enrollment]:
        """Of the next users, in the database's order of ids."""
        query = """
            SELECT user_id, enrolled, experiment, variant, watched FROM reelkin_enrollments
            WHERE experiment = ? AND user_id > ? ORDER BY user_id LIMIT ?"""
        with self._database.transaction():
            return list(map(Enrollment._make, self._database.execute(query, [experiment, after, most])))

    def _try_rewriting(
        self, shown: Mapping[str, Sequence[Impression]], counts: Mapping[tuple[int, str], int], today: int
    ) -> bool:
        """The work is done before taking a turn. False if one of the users was changed or erased meanwhile."""
        database, users = self._database, [(user,) for user in shown]
        with database.transaction():
            read_at, records, erased = self._position(), self._records(shown), self._erasures(shown)
        rows, emptied = [], []
        for user, own in shown.items():
            self._give_way()
            days = [(day_of(one.time), one.movies) for one in own if one.time >= erased[user]]
            if record := updated(records.get(user, {}), days, today):
                rows.append((user, *_row(record, today)))
            elif user in records:
                emptied.append((user,))
        changed = f"SELECT 1 FROM reelkin_impressions WHERE user_id IN (VALUES {{}}) AND +position > {read_at:d}"
        with self._turn() as position:
            if database.for_rows(changed, users) or self._erasures(shown) != erased:
                return False
            database.for_rows(_SAVE_RECORDS, [(user, position, *rest) for user, *rest in rows])
            database.for_rows("DELETE FROM reelkin_impressions WHERE user_id IN (VALUES {})", emptied)
            database.for_rows(_ADD_COUNTS, [(*key, count, 0) for key, count in counts.items()])
        return True

    @contextmanager
    def _turn(self) -> Iterator[int]:
        """A transaction, and the position for its rows."""
        self._give_way()
        self._patience = _PATIENCE_SECONDS
        with self._database.transaction(writing=True):
            yield self._database.execute(SINKS_TURN)[0][0]

    def _give_way(self) -> None:
        if self._writer_idle and self._patience > 0 and not self._writer_idle.is_set():
            start = time.monotonic()
            self._writer_idle.wait(self._patience)
            self._patience -= time.monotonic() - start

    def _position(self) -> int:
        return int(self._database.execute("SELECT position FROM reelkin_sink")[0][0])

    def _records(self, users: Iterable[str]) -> dict[str, Record]:
        query = "SELECT user_id, shown FROM reelkin_impressions WHERE user_id IN (VALUES {})"
        return {user: orjson.loads(shown) for user, shown in self._database.for_rows(query, [(one,) for one in users])}

    def _erasures(self, users: Collection[str]) -> dict[str, float]:
        """When each was last erased."""
        query = "SELECT user_id, position FROM reelkin_erasures WHERE user_id IN (VALUES {})"
        found = self._database.for_rows(query, [(user,) for user in users])
        return dict.fromkeys(users, UNDATED) | {user: time_at(position) for user, position in found}


def _row(record: Record, today: int) -> tuple[int, str | None, str]:
    return oldest_day(record) if record else today, summary_of(record), orjson.dumps(record).decode()
