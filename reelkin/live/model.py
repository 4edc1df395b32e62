"""A model version with the live changes laid over it: what is true now."""

import math
import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import Self

import numpy as np

from reelkin.artifacts.versions import Version
from reelkin.base.arrays import NO_ROWS, Mask, Offsets, Rows
from reelkin.base.live_ids import UNKNOWN, LiveIds
from reelkin.base.settings import Settings
from reelkin.catalog.live import LiveCatalog
from reelkin.catalog.movie import MoviePatch
from reelkin.catalog.shows import NO_SHOWS
from reelkin.data.changes import RatingChanges
from reelkin.data.events import NO_EVENTS, UNDATED, Action, Events
from reelkin.data.facts import Facts, as_of, history_of
from reelkin.data.history import NO_HISTORY, History
from reelkin.data.watchlist import facts_with_shows
from reelkin.live.erasures import Erasure
from reelkin.live.fields import LISTED, Field, patches_of
from reelkin.live.histories import Histories
from reelkin.live.records import Entries, off_scale, pack
from reelkin.live.snapshot import Snapshot
from reelkin.live.spans import of_movie
from reelkin.live.store import Commit, LiveStore
from reelkin.live.usage import UsageNote
from reelkin.measuring.impressions import passed_over
from reelkin.models.space import Viewer, no_facts


class LiveModel:
    """Reading needs no database. It is safe while one thread catches up and another learns."""

    def __init__(self, version: Version) -> None:
        self._version = version
        self.manifest, self.model = version
        self._data = self.model.data
        self.catalog = LiveCatalog(self._data.catalog)
        self.origin = ""  # of the database that it follows
        self.position = 0  # up to which it has followed
        self._revision = self._learned = 0  # of the histories and the movie count: now, and as `model` knows them
        self._pressing = 0  # the last revision that was more than reports of progress
        self.users, self._histories = LiveIds(self._data.users), Histories(self._data)
        self._built_until = self._data.log.latest
        self._erased: Mask | None = None
        self._added: set[str] = set()  # to the catalog, live
        self._learning = threading.Lock()

    @classmethod
    def read_once(cls, version: Version, settings: Settings) -> Self:
        """For commands: as things stand now, whether or not there is a database yet."""
        with LiveStore(settings) as store:
            UsageNote(settings, store).check(version.manifest.live)
            return cls(version) if store.is_unmade else cls(version).caught_up(store)

    @classmethod
    def rehearsal(cls, version: Version) -> Self:
        """With one made-up change of each sort, for warming up: making it compiles the kernels that follow a store."""
        live, data = cls(version), version.model.data
        user, movie, made_up = data.users[0], data.movies[0], "rehearsal"
        like = live.catalog.movie(int(data.catalog.listed.argmax()), ())
        fields = {LISTED: True, "title": like.title, "year": like.year, "genres": list(like.genres)}
        live._take_fields([Field(0, made_up, name, value) for name, value in fields.items()])
        live._take_erasures([Erasure(data.users[len(data.users) - 1], 3, 0.0)])
        for pair in [(user, movie), (made_up, movie), (user, made_up), (user, movie)]:
            live.take_entries(Entries.of(pair[:1], pair[1:], pack(time.time(), math.nan, Action.WATCH)))
            live.history(pair[0])
            live.facts(*pair)
        live.learn()
        return live

    def caught_up(self, store: LiveStore) -> Self:
        """Itself, or a new one if the database was emptied, replaced or restored. Only a new one has learned it all."""
        with store.reading() as snapshot:
            if snapshot.origin == self.origin and snapshot.mark.position >= self.position:
                if snapshot.mark.position > self.position:
                    self._take(snapshot, self.position)
                return self
        store.check_journal()
        live = type(self)(self._version) if self.origin else self
        with store.reading() as snapshot:
            live._take(snapshot, snapshot.position_of(self.manifest.live))
        live.learn()
        return live

    def take_commit(self, commit: Commit) -> bool:
        """Catches up with a commit of entries without a query, if no other came before it."""
        if commit.before != self.position:
            return False
        self.take_entries(commit.entries)
        self.position = commit.after
        return True

    def take_entries(self, entries: Entries) -> None:
        """A rating off the model's scale is set aside."""
        if not entries.users:
            return
        movies = self.catalog.rows(entries.movies)
        for at in np.flatnonzero(movies == UNKNOWN).tolist():  # as after a rollback
            movies[at] = self.catalog.reserve(entries.movies[at])
        events = entries.events(self.users.add(entries.users), movies)
        set_aside = off_scale(events, self._data.scale)
        self._histories.add(events.compress(~set_aside) if set_aside.any() else events)
        if Action.FORGET in events["action"].tobytes():  # as in a merge, which may leave a built user with nothing
            users = np.unique(events["user"][events["action"] == Action.FORGET]).tolist()
            if gone := [row for row in users if row < len(self._data.users) and not self._has_history(row)]:
                self._drop_from_neighbors(np.array(gone, np.int32))
        self._revise(pressing=not entries.packed["is_report"].all())

    def learn(self) -> None:
        """Brings the model's live signals up to date, at a cost that grows with the changes since the build."""
        with self._learning:
            if (revision := self._revision) > self._learned:
                self.model = self.model.with_ratings(self._histories.changes(self.shows), len(self.catalog))
                self._learned = revision

    @property
    def has_to_learn(self) -> bool:
        """Whether a read should wait for that. Reports of progress alone only shift some dates a little."""
        return self._pressing > self._learned

    @property
    def can_learn(self) -> bool:
        return self._revision > self._learned

    @property
    def shows(self) -> Rows:
        """By movie row, an episode's show."""
        return NO_ROWS if (shows := self.catalog.shows) is NO_SHOWS else shows.parents

    @property
    def changes(self) -> RatingChanges:
        """As they were last learned."""
        return self._histories.last_changes

    @property
    def changed_users(self) -> int:
        return int(np.count_nonzero(self._histories.touched)) + len(self.users) - len(self._data.users)

    def user_ids(self) -> list[str]:
        """Everyone who has a history now, in id order."""
        return sorted(user for row, user in enumerate(self.users.ids()) if self._has_history(row))

    def viewer(self, user: str, now: float) -> Viewer:
        """An unknown user has an empty history."""
        row = self.users.row(user)
        return self.visitor(NO_HISTORY, now) if row is None else self.viewer_at(row, now)

    def viewer_at(self, row: int, now: float) -> Viewer:
        facts = partial(self._facts, row)
        if row >= len(self._histories.touched):
            return self.visitor(self._history(row), now, facts)
        if self._histories.touched[row]:
            return Viewer(as_of(self._history(row), now), now, row, False, self._erased, facts)
        built = self._data.ratings.history(row)
        history = built if self._data.events is None else as_of(built, now)
        return Viewer(history, now, row, True, self._erased, facts)

    def visitor(self, history: History, now: float, facts: Callable[[], Facts] = no_facts) -> Viewer:
        return Viewer(as_of(history, now), now, None, False, self._erased, facts)

    def passing_over(self, viewer: Viewer, summary: str | None) -> Viewer:
        """With the movies that they were shown and did not play, from the sink's summary."""
        if summary is None:
            return viewer
        movies, days = passed_over(summary, viewer.now)
        return viewer._replace(passed_over=dict(zip(self.catalog.rows(movies).tolist(), days, strict=True)))

    def history(self, user: str) -> History:
        return self.viewer(user, math.nan).history

    def events(self, user: str, movie: str | None = None) -> Events:
        """The user's, or those for one movie, in order of time. Some may no longer hold."""
        row = self.users.row(user)
        events = NO_EVENTS if row is None else self._histories.events(row)
        if movie is None:
            return events
        return NO_EVENTS if (movie_row := self.catalog.row(movie)) is None else of_movie(events, movie_row)

    def facts(self, user: str, movie: str | None = None) -> Facts:
        shows = self.catalog.shows
        row = None if movie is None or shows is NO_SHOWS else self.catalog.row(movie)
        if row is None or not len(shows.episodes(row)):
            return facts_with_shows(self.events(user, movie), shows)
        facts = facts_with_shows(self.events(user), shows)  # since a show's depend on its episodes
        return facts.compress(facts["movie"] == row)

    def savers(self, movies: Rows) -> Rows:
        """The rows of the users who have saved any of these. Some have since taken that back."""
        return self._histories.users_who(Action.SAVE, movies)

    def after_all(self, user: str, movie: str | None, now: float) -> float:
        """Now, or else the time from which a change overrules what the build read for the user, or for the pair."""
        lead = self._data.handover.lead
        if movie is not None and self._built_until - lead <= now:  # and the store knows of the live events
            return now
        return max(now, float(self.events(user, movie)["time"].max(initial=UNDATED)) - lead)

    def would_add(self, movie: str, patch: MoviePatch) -> bool:
        """A new id joins the catalog. Any other may have been dropped from it, so it needs a title."""
        is_new = self.catalog.row(movie) is None and self._data.handover.catalogued.row(movie) is None
        return not self._was_listed(movie) and (is_new or bool(patch.get("title")))

    def takes_edits(self, movie: str) -> bool:
        """An edit does not bring back a movie that the catalog has dropped."""
        lenient = self._data.catalog.show_uncatalogued and self.catalog.row(movie) is not None
        return lenient or movie in self._added or self._was_listed(movie)

    def _was_listed(self, movie: str) -> bool:
        """Whether the build's catalog has it."""
        row = self._data.movies.row(movie)
        return row is not None and bool(self._data.catalog.listed[row])

    def _history(self, row: int) -> History:
        return history_of(self._histories.events(row), self.shows)

    def _facts(self, row: int) -> Facts:
        return facts_with_shows(self._histories.events(row), self.catalog.shows)

    def _has_history(self, row: int) -> bool:
        touched = row >= len(self._data.users) or self._histories.touched[row]
        return bool(len((self._history(row) if touched else self._data.ratings.history(row)).movies))

    def _revise(self, *, pressing: bool = True) -> None:
        self._revision += 1
        if pressing:
            self._pressing = self._revision

    def _take(self, snapshot: Snapshot, after: int) -> None:
        if fields := snapshot.fields(after):
            handover, positions = self._data.handover, [field.position for field in fields]
            is_over = _among(positions, handover.agreed) | _among(positions, handover.yielded)
            self._take_fields(list(compress(fields, ~is_over)))
        if erasures := snapshot.erasures(after):
            self._take_erasures(erasures)
        for entries in snapshot.entries(after):
            self.take_entries(entries)
        self.origin, self.position = snapshot.origin, snapshot.mark.position

    def _take_fields(self, fields: list[Field]) -> None:
        patches, added = patches_of(fields, self._data.catalog)
        self._added |= added
        size = len(self.catalog)
        movies = self.catalog.apply({movie: patch for movie, patch in patches.items() if self.takes_edits(movie)})
        with self._learning:
            self.model = self.model.with_movies(movies)
        if len(self.catalog) > size:  # the live signals have a row for each movie
            self._revise()

    def _take_erasures(self, erasures: list[Erasure]) -> None:
        """Whatever a build read before an erasure goes, however it is dated."""
        built_at = self.manifest.live.position if self.manifest.live else 0
        known = [(row, one) for one in erasures if (row := self.users.row(one.user)) is not None]
        if not known:
            return
        rows = np.array([row for row, _ in known], np.int32)
        until = np.array([math.inf if one.position > built_at else one.until for _, one in known])
        self._drop_from_neighbors(rows)
        self._histories.erase(rows, until)
        self._revise()

    def _drop_from_neighbors(self, rows: Rows) -> None:
        erased = np.zeros(len(self._data.users), np.bool_) if self._erased is None else self._erased.copy()
        erased[rows[rows < len(erased)]] = True
        self._erased = erased


def _among(positions: list[int], ascending: Offsets) -> Mask:
    return np.asarray(ascending.searchsorted(positions, "right") > ascending.searchsorted(positions))
