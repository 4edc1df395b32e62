"""What everyone has done."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reelkin.base.arrays import Allocate, Floats, Kinds, Mask, Offsets, Rows, SparseRows, Sums, Times, offsets_of
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.data.events import Kind
from reelkin.data.history import History
from reelkin.data.scale import Scale, opinions

_SAMPLE = 1_000_000


@stored("ratings")
@dataclass(frozen=True)
class Ratings:
    """Every user's history, laid end to end: user row u owns `offsets[u]:offsets[u + 1]`, which may be empty."""

    offsets: Offsets
    movies: Rows
    stars: Floats
    times: Times | None  # None: no row is dated
    kinds: Kinds
    movie_count: int

    def __len__(self) -> int:
        return len(self.movies)

    @property
    def user_count(self) -> int:
        return len(self.offsets) - 1

    def history(self, user_row: int) -> History:
        own = slice(self.offsets.item(user_row), self.offsets.item(user_row + 1))
        times = self._no_times[: own.stop - own.start] if self.times is None else self.times[own]
        return History(self.movies[own], self.stars[own], times, self.kinds[own])

    def users_at(self, positions: Offsets) -> Rows:
        """The user row of each of these ratings."""
        return (self.offsets.searchsorted(positions, side="right") - 1).astype(np.int32)

    def star_sample(self) -> Sums:
        """The stars of up to a million evenly spaced rows."""
        sample = self.stars[:: 1 + len(self) // _SAMPLE].astype(np.float64)
        return sample[~np.isnan(sample)]

    def opinion_sample(self, scale: Scale) -> Sums:
        """The same for opinions."""
        rows = slice(None, None, 1 + len(self) // _SAMPLE)
        sample = opinions(self.stars[rows].copy(), self.kinds[rows].copy(), *scale).astype(np.float64)
        return sample[~np.isnan(sample)]

    def undated(self) -> Self:
        return replace(self, times=None)

    def watches(self) -> Self:
        """Without starts, saves and dismissals. The same object if there is none, so that it is stored once."""
        return self.keep(self.kinds < Kind.SAVED) if self.kinds.max(initial=0) >= Kind.SAVED else self

    def watch_counts(self) -> Offsets:
        """How many users have each movie."""
        return _count(self.movies, self.movie_count, self.stars[:0])

    def count_by_user(self, marked: Mask) -> Offsets:
        return _count_marked(self.offsets, marked)

    def keep(self, kept: Mask) -> Self:
        """The ratings marked in `kept`. Users and movies keep their rows."""
        return self._select(offsets_of(self.count_by_user(kept)), kept)

    def users_between(self, start: int, stop: int) -> Self:
        """A view of consecutive users, numbered from 0."""
        offsets = self.offsets[start : stop + 1]
        return self._select(offsets - offsets[0], slice(offsets[0], offsets[-1]))

    def by_movie(self, values: Floats, empty: Allocate = np.empty) -> SparseRows:
        """One value per rating, regrouped as a row of users (ascending) for each movie. NaN values are left out."""
        offsets = offsets_of(_count(self.movies, self.movie_count, values))
        rows = SparseRows(offsets, empty(offsets[-1], np.int32), empty(offsets[-1], np.float32))
        _transpose(self.offsets, self.movies, values, offsets[:-1].copy(), rows.columns, rows.values)
        return rows

    @cached_property
    def _no_times(self) -> Times:
        """Enough for any history."""
        return np.full(self.movie_count, np.nan)

    def _select(self, offsets: Offsets, which: Mask | slice) -> Self:
        times = None if self.times is None else self.times[which]
        return type(self)(offsets, self.movies[which], self.stars[which], times, self.kinds[which], self.movie_count)


@kernel
def _count(rows: Rows, size: int, values: Floats) -> Offsets:
    """As `np.bincount`, without its 64-bit copy of the input. Any `values` given mark with NaN what to leave out."""
    counts = np.zeros(size, np.int64)
    for at, row in enumerate(rows):
        counts[row] += not (len(values) and np.isnan(values[at]))
    return counts


@kernel
def _count_marked(offsets: Offsets, marked: Mask) -> Offsets:
    counts = np.zeros(len(offsets) - 1, np.int64)
    for user in range(len(counts)):
        for mark in marked[offsets[user] : offsets[user + 1]]:
            counts[user] += mark
    return counts


@kernel
def _transpose(offsets: Offsets, movies: Rows, values: Floats, free: Offsets, users: Rows, moved: Floats) -> None:
    for user in range(len(offsets) - 1):
        for at in range(offsets[user], offsets[user + 1]):
            if not np.isnan(values[at]):
                to = free[movies[at]]
                users[to], moved[to] = user, values[at]
                free[movies[at]] += 1
