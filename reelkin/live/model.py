"""A model version with the live changes laid over it: what is true now."""

import math
from typing import Self

import numpy as np

from reelkin.artifacts.manifest import LiveMark
from reelkin.artifacts.versions import Version
from reelkin.base.arrays import Mask
from reelkin.base.settings import Settings
from reelkin.catalog.live import Movies
from reelkin.data.history import NO_HISTORY, History
from reelkin.live.records import PASSED_OVER, Rating, UserRecord
from reelkin.live.store import Changes, LiveStore
from reelkin.models.space import Viewer


class LiveModel:
    """Reading needs no database, and is safe while one other thread catches up."""

    def __init__(self, version: Version) -> None:
        self.manifest, self.model = version
        self.movies = self._built_movies = Movies(self.model)
        self._records: dict[str, str] = {}  # of the users who changed since the build
        self._erased: Mask | None = None
        self._followed: LiveMark | None = None

    @classmethod
    def read_once(cls, version: Version, settings: Settings) -> Self:
        """For commands: as things stand now, whether or not there is a database yet."""
        live = cls(version)
        if changes := LiveStore.read_once(settings, version.manifest.live):
            live._apply(changes)
        return live

    def catch_up(self, store: LiveStore) -> None:
        followed = self._followed
        changes = store.changes(followed or self.manifest.live)
        if followed and (changes.mark.store != followed.store or changes.mark.position < followed.position):
            # The database was emptied, replaced or restored.
            changes = store.changes(self.manifest.live)
            self.movies, self._records, self._erased = self._built_movies, {}, None
        self._apply(changes)

    @property
    def changed_users(self) -> int:
        return len(self._records)

    def user_ids(self) -> list[str]:
        """Everyone who has a history now, in id order."""
        unchanged = (user for user in self.model.data.users if user not in self._records)
        return sorted([*unchanged, *filter(self.ratings, list(self._records))])

    def record_size(self, user: str) -> int:
        """How many characters `viewer` has to parse for this user."""
        return len(self._records.get(user, ""))

    def viewer(self, user: str, now: float) -> Viewer:
        """An unknown user has an empty history. So has one who rated only movies that the model has no row for."""
        user_row, history = self._built(user)
        if (text := self._records.get(user)) is None:
            return Viewer(history, now, user_row, user_row is not None, self._erased)
        record, rated_row = UserRecord.decode(text), self.movies.rated_rows.get
        rows = [rated_row(movie, PASSED_OVER) for movie in record.ratings]
        return Viewer(record.lay_over(history, rows), now, user_row, False, self._erased)

    def visitor(self, history: History, now: float) -> Viewer:
        return Viewer(history, now, None, False, self._erased)

    def ratings(self, user: str) -> list[Rating]:
        """The user's whole history, oldest first, with the movies that the model has no row for."""
        history, movies = self._built(user)[1], self.movies
        record = UserRecord.decode(self._records.get(user, "{}"))
        rows = [movies.rows.get(movie, spare) for spare, movie in enumerate(record.ratings, len(movies.details))]
        live_ids = dict(zip(rows, record.ratings, strict=True))
        merged = record.lay_over(history, rows)
        ids = [live_ids.get(row) or movies.details[row].id for row in merged.movies.tolist()]
        # Through text, which gives the shortest decimal of a float32: 3.7, as it was typed.
        stars = merged.stars.astype(str).astype(float).tolist()
        return list(map(Rating, ids, map(_or_none, stars), map(_or_none, merged.times.tolist())))

    def _built(self, user: str) -> tuple[int | None, History]:
        data = self.model.data
        row = data.users.row(user)
        return row, NO_HISTORY if row is None else data.ratings.history(row)

    def _apply(self, changes: Changes) -> None:
        users = self.model.data.users
        if changes.movies:
            self.movies = self.movies.with_patches(changes.movies)
        if rows := [row for row in map(users.row, changes.erased) if row is not None]:
            erased = np.zeros(len(users), np.bool_) if self._erased is None else self._erased.copy()
            erased[rows] = True
            self._erased = erased
        if self._records:
            self._records.update(changes.users)
        else:
            self._records = changes.users
        self._followed = changes.mark


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value
