"""Everyone's events as they are now, and how the ratings that follow from them differ from the build's."""

import threading
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from reelkin.base.arrays import NO_ROWS, Offsets, Rows, Times
from reelkin.base.kernels import kernel
from reelkin.data.changes import RatingChanges
from reelkin.data.dataset import Dataset
from reelkin.data.events import EVENT, Action, Events
from reelkin.data.facts import history_columns
from reelkin.data.folding import holding
from reelkin.data.history import NO_HISTORY
from reelkin.data.log import EventLog, empty_log, trimmed
from reelkin.live.overlay import Overlay, merged
from reelkin.live.records import in_order
from reelkin.live.spans import spliced

_MOST_WAITING = 2_000
_FOLDED_EVERY = 16  # of one user's waiting events, so that reports of progress don't pile up

_Event = tuple[int, int, float, float, int]  # as `EVENT`


class _State(NamedTuple):
    overlay: Overlay
    waiting: dict[int, list[_Event]]  # by user row, in the order of writing; a list is replaced, never changed


class Histories:
    """Any thread may read, with no lock, while others write.

    Adding to the overlay copies every live event. So an event first waits beside it, at a cost that depends on nothing
    else, and many are added at once.
    """

    def __init__(self, data: Dataset) -> None:
        self.touched = np.zeros(len(data.users), np.bool_)  # by the build's user rows
        self._ratings = data.ratings
        self._state, self._waiting = _State(Overlay(data.log, data.handover.lead), {}), 0
        self.last_changes = RatingChanges(np.empty(0, np.int64), NO_ROWS, *NO_HISTORY)
        self._stale: list[Rows] = []  # the users whose part of those is out of date
        self._lock = threading.Lock()

    def events(self, user: int) -> Events:
        """In order of time. Some may no longer hold."""
        overlay, waiting = self._state
        if new := waiting.get(user):
            overlay = overlay.of_user(user, np.array(new, EVENT))
        return merged(overlay, user)

    def users_who(self, action: Action, movies: Rows) -> Rows:
        """Have such an event for any of these movies, whether or not it still holds."""
        with self._lock:
            overlay = self._settled()
        built, live = overlay.built, overlay.live.compress(overlay.live["action"] == action)
        places = np.flatnonzero(built.actions == action.value)
        owners = built.offsets.searchsorted(places[np.isin(built.movies[places], movies)], "right") - 1
        return np.union1d(owners, live["user"][np.isin(live["movie"], movies)]).astype(np.int32)

    def add(self, events: Events) -> None:
        """In the order of writing."""
        with self._lock:
            if self._waiting + len(events) > _MOST_WAITING:
                self._touch(events["user"])
                self._state = _State(self._settled().with_events(events), {})
                return
            waiting, changed = self._state.waiting, dict[int, list[_Event]]()
            for event in events.tolist():
                if (own := changed.get(user := event[0])) is None:
                    own = changed[user] = list(waiting.get(user, ()))
                    self.touched[user : user + 1] = True  # unless the build lacks them
                own.append(event)
            waiting.update({user: own if len(own) % _FOLDED_EVERY else _folded(own) for user, own in changed.items()})
            self._waiting += len(events)

    def erase(self, users: Rows, until: Times) -> None:
        with self._lock:
            self._touch(users)
            self._state = _State(self._settled().without_users(users, until), {})

    def changes(self, shows: Rows) -> RatingChanges:
        """For one thread at a time. It goes through the histories of those who have changed since the last call."""
        with self._lock:
            overlay = self._settled()
            users, self._stale = np.unique(np.concatenate([NO_ROWS, *self._stale])), []
        dropped, added = _differences(overlay, EventLog.of(self._ratings), users, shows)
        old, offsets, ends = self.last_changes, self._ratings.offsets, np.column_stack([users, users + 1])
        built, owners = offsets.take(ends, mode="clip"), np.repeat(users, np.diff(added.offsets))
        old_spans, new_spans = old.users.searchsorted(ends), owners.searchsorted(ends)
        columns: Iterator[Any] = zip(old[1:], (owners, *added[1:]), strict=True)
        self.last_changes = RatingChanges(
            spliced(old.dropped, old.dropped.searchsorted(built), dropped, dropped.searchsorted(built)),
            *(spliced(column, old_spans, new, new_spans) for column, new in columns),
        )
        return self.last_changes

    def _touch(self, users: Rows) -> None:
        self.touched[users[users < len(self.touched)]] = True
        self._stale.append(np.unique(users))

    def _settled(self) -> Overlay:
        overlay, waiting = self._state
        if waiting:
            events = np.array(list(chain.from_iterable(waiting.values())), EVENT)
            self._touch(events["user"])
            self._state, self._waiting = _State(overlay.with_events(events), {}), 0
        return self._state.overlay


def _folded(waiting: list[_Event]) -> list[_Event]:
    events = np.array(waiting, EVENT)
    order = in_order(events)
    return [waiting[at] for at in sorted(order[holding(events.take(order))].tolist())]


@kernel
def _differences(overlay: Overlay, ratings: EventLog, users: Rows, shows: Rows) -> tuple[Offsets, EventLog]:
    """For ascending users, the positions of the build's ratings that no longer hold, and the ratings that are new."""
    offsets, last, size = ratings.offsets, len(ratings.offsets) - 1, len(overlay.live)
    for user in users[users < last]:
        size += overlay.built.offsets[user + 1] - overlay.built.offsets[user]
    added, dropped, count = empty_log(len(users), size, True), np.empty(size, np.int64), 0
    places = np.full(1, -1, np.int64)  # by movie row, its position among the user's built ratings
    for row, user in enumerate(users):
        start, stop, to = offsets[min(user, last)], offsets[min(user + 1, last)], added.offsets[row]
        if start < stop and ratings.movies[start:stop].max() >= len(places):
            places = np.full(2 * ratings.movies[start:stop].max() + 1, -1, np.int64)
        for at in range(start, stop):
            places[ratings.movies[at]] = at
        movies, stars, times, kinds = history_columns(merged(overlay, np.int64(user)), shows)  # type: ignore[arg-type]
        for new, movie in enumerate(movies):
            at = places[movie] if movie < len(places) else -1
            time = ratings.times[at] if len(ratings.times) else np.nan
            is_kept = at >= start and ratings.actions[at] == kinds[new]
            if is_kept and _same(ratings.values[at], stars[new]) and _same(time, times[new]):
                places[movie] = -1
            else:
                added.movies[to], added.values[to] = movie, stars[new]
                added.times[to], added.actions[to], to = times[new], kinds[new], to + 1
        added.offsets[row + 1] = to
        for at in range(start, stop):
            if places[ratings.movies[at]] == at:
                dropped[count], count = at, count + 1
    return dropped[:count], trimmed(added)


@kernel
def _same(one: float, other: float) -> bool:
    return one == other or bool(np.isnan(one) and np.isnan(other))
