"""What one user has watched, and what everyone has."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reelkin.arrays import NO_ROWS, Floats, Mask, Offsets, Rows, SparseRows, Times, offsets_of
from reelkin.kernels import kernel


class History(NamedTuple):
    """Distinct movie rows, oldest first. Undated ones lead, and ties keep the order in which they were given."""

    movies: Rows
    stars: Floats  # NaN: watched, not rated
    times: Times  # Unix seconds; NaN: not known


NO_HISTORY = History(NO_ROWS, np.empty(0, np.float32), np.empty(0))


@dataclass(frozen=True)
class Ratings:
    """Every user's history, laid end to end: user row u owns `offsets[u]:offsets[u + 1]`, which may be empty."""

    offsets: Offsets
    movies: Rows
    stars: Floats
    times: Times | None  # None: no row is dated
    movie_count: int

    def __len__(self) -> int:
        return len(self.movies)

    @property
    def user_count(self) -> int:
        return len(self.offsets) - 1

    def history(self, user_row: int) -> History:
        start, stop = self.offsets[user_row], self.offsets[user_row + 1]
        times = np.full(stop - start, np.nan) if self.times is None else self.times[start:stop]
        return History(self.movies[start:stop], self.stars[start:stop], times)

    def user_rows(self) -> Rows:
        """The user of each rating."""
        return np.repeat(np.arange(self.user_count, dtype=np.int32), np.diff(self.offsets))

    def watch_counts(self) -> Offsets:
        """How many users watched each movie."""
        return _count(self.movies, self.movie_count)

    def keep(self, kept: Mask) -> Self:
        """The ratings marked in `kept`. Users and movies keep their rows."""
        offsets = offsets_of(_count_kept(self.offsets, kept))
        return self._select(offsets, kept)

    def users_between(self, start: int, stop: int) -> Self:
        """A view of consecutive users, numbered from 0."""
        offsets = self.offsets[start : stop + 1]
        return self._select(offsets - offsets[0], slice(offsets[0], offsets[-1]))

    def by_movie(self, values: Floats) -> SparseRows:
        """One value per rating, regrouped as a row of users (ascending) for each movie. NaN values are left out."""
        offsets = offsets_of(_count(self.movies[~np.isnan(values)], self.movie_count))
        return SparseRows(offsets, *_transpose(self.offsets, self.movies, values, offsets))

    def _select(self, offsets: Offsets, which: Mask | slice) -> Self:
        times = None if self.times is None else self.times[which]
        return type(self)(offsets, self.movies[which], self.stars[which], times, self.movie_count)


@kernel
def _count(rows: Rows, size: int) -> Offsets:
    """As `np.bincount`, without its 64-bit copy of the input."""
    counts = np.zeros(size, np.int64)
    for row in rows:
        counts[row] += 1
    return counts


@kernel
def _count_kept(offsets: Offsets, kept: Mask) -> Offsets:
    counts = np.zeros(len(offsets) - 1, np.int64)
    for user in range(len(counts)):
        for mark in kept[offsets[user] : offsets[user + 1]]:
            counts[user] += mark
    return counts


@kernel
def _transpose(offsets: Offsets, movies: Rows, values: Floats, movie_offsets: Offsets) -> tuple[Rows, Floats]:
    users, moved = np.empty(movie_offsets[-1], np.int32), np.empty(movie_offsets[-1], np.float32)
    free = movie_offsets[:-1].copy()
    for user in range(len(offsets) - 1):
        for at in range(offsets[user], offsets[user + 1]):
            if not np.isnan(values[at]):
                to = free[movies[at]]
                users[to], moved[to] = user, values[at]
                free[movies[at]] += 1
    return users, moved
