"""Live entries laid over a build's ratings, kept as the net difference between the two."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import NO_ROWS, Floats, Kinds, Mask, Offsets, Rows, Times, offsets_of
from reelkin.base.kernels import brief_kernel, kernel
from reelkin.data.changes import RatingChanges
from reelkin.data.history import NO_HISTORY, History
from reelkin.data.ratings import Ratings
from reelkin.live.records import NEVER, NO_EVENT, PACKED, Entry, gives_way

UPDATE = np.dtype([("user", "i4"), ("movie", "i4"), *PACKED.descr])  # an `Entry`, with the rows of its pair
Updates = NDArray[np.void]

_Row = int | np.int64
_Built = tuple[Offsets, Rows, Floats, Times, Kinds]  # of `Ratings`, with no times where none is dated
_Changes = tuple[Offsets, Rows, Rows, Floats, Times, Kinds]  # of `RatingChanges`


def updates_of(users: Rows, movies: Rows, packed: NDArray[np.void]) -> Updates:
    updates = np.empty(len(packed), UPDATE)
    updates["user"], updates["movie"] = users, movies
    for field in Entry._fields:
        updates[field] = packed[field]
    return updates


class Meetings(NamedTuple):
    """What happens to each of some updates, laid over the ratings in turn.

    A place counts through the build's ratings, then the live ones, then these updates.
    """

    met: Offsets  # the place of the event that the pair held, or -1
    displaced: Mask  # whether that event goes
    before: Offsets  # the live event ahead of which this one belongs


@dataclass(frozen=True)
class Overlay:
    """Immutable, at 21 bytes for a live event. `changes` is sorted by user, then by time, then by order of writing."""

    ratings: Ratings
    changes: RatingChanges = RatingChanges(np.empty(0, np.int64), NO_ROWS, *NO_HISTORY)  # noqa: RUF009 (immutable)

    @cached_property
    def _arrays(self) -> tuple[_Built, _Changes]:
        built = self.ratings
        times = NO_HISTORY.times if built.times is None else built.times
        return (built.offsets, built.movies, built.stars, times, built.kinds), (*self.changes,)

    @property
    def _columns(self) -> tuple[NDArray[Any], ...]:
        """Of the live events."""
        return self.changes[1:]

    def history(self, user: int) -> History:
        return History(*_histories(*self._arrays, np.array((user,), np.int32))[1:])

    def histories(self, users: Rows, movie_count: int) -> Ratings:
        return Ratings(*_histories(*self._arrays, users), movie_count)

    def held(self, user: int, movie: int, after: float) -> Entry | None:
        kind, stars, time = _held(*self._arrays, user, movie, after)
        return None if kind == NO_EVENT else Entry(kind, stars, time)

    def length(self, user: int) -> int:
        return _length(*self._arrays, user)

    def of_user(self, user: int) -> Self:
        """With no one else's changes, so that updating it is cheap."""
        _, stop, skip, first, last = _spans(*self._arrays, user)
        dropped = self.changes.dropped[skip : self.changes.dropped.searchsorted(stop)]
        return replace(self, changes=RatingChanges(dropped, *(column[first:last] for column in self._columns)))

    def meetings(self, updates: Updates) -> Meetings:
        """For updates that are sorted by user. Costs one pass over the history of each of their users."""
        return Meetings(*_meet(*self._arrays, updates, int(updates["movie"].max(initial=0)) + 1))

    def with_updates(self, updates: Updates) -> Self:
        """For updates in the order of writing. Costs one copy of the live events."""
        updates = updates.take(updates["user"].argsort(kind="stable"))
        met, displaced, before = self.meetings(updates)
        built, live = len(self.ratings), len(self.changes.users)
        gone = np.sort(met[displaced])
        dropped, removed, replaced = np.split(gone, gone.searchsorted([built, built + live]))
        holds = (updates["kind"] != NO_EVENT) & (displaced | (met < 0))
        holds[replaced - built - live] = False
        new = np.flatnonzero(holds)
        new = new[np.lexsort((updates["time"][new], updates["user"][new]))]
        added = [updates[field][new] for field in ("user", "movie", "stars", "time", "kind")]
        return self._spliced(dropped, removed - built, before[new], added)

    def without_users(self, users: Rows, until: Times) -> Self:
        """Without these distinct users' live events, or their built ones that are undated or dated up to `until`."""
        offsets, known = self.ratings.offsets, users < self.ratings.user_count
        starts, lengths = offsets[users[known]], offsets[users[known] + 1] - offsets[users[known]]
        dropped = np.arange(lengths.sum()) + np.repeat(starts - offsets_of(lengths)[:-1], lengths)
        if self.ratings.times is not None:
            dropped = dropped[~(self.ratings.times[dropped] > np.repeat(until[known], lengths))]
        removed, nothing = np.flatnonzero(np.isin(self.changes.users, users)), self.changes.dropped[:0]
        dropped = np.setdiff1d(dropped, self.changes.dropped, assume_unique=True)
        return self._spliced(np.sort(dropped), removed, nothing, [column[:0] for column in self._columns])

    def _spliced(self, dropped: Offsets, removed: Offsets, before: Offsets, added: list[NDArray[Any]]) -> Self:
        """Also without the built events at `dropped` and the live ones at `removed`, and with `added`."""
        places = before - removed.searchsorted(before) + np.arange(len(before))
        old = self.changes
        kept, is_old = np.ones(len(old.users), np.bool_), np.ones(len(old.users) - len(removed) + len(places), np.bool_)
        kept[removed] = is_old[places] = False
        columns = [np.empty(len(is_old), column.dtype) for column in self._columns]
        for column, old_values, new_values in zip(columns, self._columns, added, strict=True):
            column[is_old], column[places] = old_values[kept], new_values
        dropped = np.insert(old.dropped, old.dropped.searchsorted(dropped), dropped)
        return replace(self, changes=RatingChanges(dropped, *columns))


@kernel
def _first(ascending: NDArray[Any], wanted: _Row) -> int:
    """As `np.searchsorted`, which is slow to compile."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < wanted else (low, middle)
    return low


@brief_kernel
def _spans(built: _Built, changes: _Changes, user: _Row) -> tuple[int, int, int, int, int]:
    """Where a user's built events start and stop, the first of `dropped` from there, and the same for live events."""
    offsets = built[0]
    start, stop = offsets[min(user, len(offsets) - 1)], offsets[min(user + 1, len(offsets) - 1)]
    return start, stop, _first(changes[0], start), _first(changes[1], user), _first(changes[1], user + 1)


@brief_kernel
def _length(built: _Built, changes: _Changes, user: _Row) -> int:
    start, stop, first_dropped, first, last = _spans(built, changes, user)
    return stop - start - (_first(changes[0], stop) - first_dropped) + last - first


@kernel
def _event(built: _Built, changes: _Changes, place: int) -> tuple[int, float, float]:
    """The kind, stars and time at a place among the built and the live events."""
    at = place - len(built[1])
    if at >= 0:
        return changes[5][at], changes[3][at], changes[4][at]
    return built[4][place], built[2][place], built[3][place] if len(built[3]) else np.nan


@brief_kernel
def _held(built: _Built, changes: _Changes, user: int, movie: int, after: float) -> tuple[int, float, float]:
    """Looks from the newest event back."""
    start, stop, _, first, last = _spans(built, changes, user)
    for at in range(last - 1, first - 1, -1):
        if changes[4][at] <= after:
            break
        if changes[2][at] == movie:
            return _event(built, changes, len(built[1]) + at)
    for at in range(stop - 1, start - 1, -1):
        if after > NEVER and not (len(built[3]) and built[3][at] > after):
            break
        if built[1][at] == movie and _first(changes[0], at) == _first(changes[0], at + 1):
            return _event(built, changes, at)
    return np.uint8(NO_EVENT), np.float32(np.nan), np.nan  # type: ignore[return-value]


@kernel
def _histories(built: _Built, changes: _Changes, users: Rows) -> _Built:
    """Merges each user's two runs of events by time. Of a tie, the built one leads."""
    dropped, live_movies, live_times = changes[0], changes[2], changes[4]
    offsets = np.zeros(len(users) + 1, np.int64)
    for at, user in enumerate(users):
        offsets[at + 1] = offsets[at] + _length(built, changes, np.int64(user))
    size = offsets[-1]
    movies, stars = np.empty(size, np.int32), np.empty(size, np.float32)
    times, kinds = np.empty(size, np.float64), np.empty(size, np.uint8)
    for row, user in enumerate(users):
        at, stop, skip, live, last = _spans(built, changes, np.int64(user))
        for to in range(offsets[row], offsets[row + 1]):
            while skip < len(dropped) and dropped[skip] == at:
                at, skip = at + 1, skip + 1
            time = built[3][at] if at < stop and len(built[3]) else np.nan
            if at < stop and not (live < last and time > live_times[live]):
                movies[to], stars[to], times[to], kinds[to] = built[1][at], built[2][at], time, built[4][at]
                at += 1
            else:
                movies[to], stars[to] = live_movies[live], changes[3][live]
                times[to], kinds[to] = live_times[live], changes[5][live]
                live += 1
    return offsets, movies, stars, times, kinds


@kernel
def _meet(built: _Built, changes: _Changes, updates: Updates, movie_count: int) -> tuple[Offsets, Mask, Offsets]:
    dropped, settled = changes[0], len(built[1]) + len(changes[1])
    met, before = np.empty(len(updates), np.int64), np.empty(len(updates), np.int64)
    displaced = np.zeros(len(updates), np.bool_)
    # By movie row, the place of the event that holds, and one more than the user for whom it does.
    holders, owners = np.zeros(movie_count + 1, np.int64), np.zeros(movie_count + 1, np.int64)
    first = last = 0
    for at in range(len(updates)):
        new = updates[at]
        user = np.int64(new["user"])
        if at == 0 or user != updates[at - 1]["user"]:
            start, stop, skip, first, last = _spans(built, changes, user)
            for place in range(start, stop):
                if skip < len(dropped) and dropped[skip] == place:
                    skip += 1
                else:
                    movie = min(built[1][place], movie_count)
                    holders[movie], owners[movie] = place, user + 1
            for place in range(first, last):
                movie = min(changes[2][place], movie_count)
                holders[movie], owners[movie] = len(built[1]) + place, user + 1
        movie = new["movie"]
        met[at] = holders[movie] if owners[movie] == user + 1 else -1
        holder = met[at]
        if holder >= settled:
            old = updates[holder - settled]
            kind, stars, time = old["kind"], old["stars"], old["time"]
        elif holder >= 0:
            kind, stars, time = _event(built, changes, holder)
        if holder >= 0:
            displaced[at] = gives_way(kind, stars, time, new["kind"], new["stars"], new["time"], new["cleared"])
        if holder < 0 or displaced[at]:
            holders[movie], owners[movie] = -1 if new["kind"] == NO_EVENT else settled + at, user + 1
        low, high = first, last
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if changes[4][middle] > new["time"] else (middle + 1, high)
        before[at] = low
    return met, displaced, before
