"""Everyone's events that hold, from which the ratings are derived."""

from typing import NamedTuple, Self

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Mask, Offsets, Rows, Times
from reelkin.base.kernels import brief_kernel, kernel
from reelkin.base.tags import stored
from reelkin.data.events import EVENT, UNDATED, Action, Events
from reelkin.data.facts import history_columns
from reelkin.data.ratings import Ratings

NO_TIMES: Times = np.empty(0)


@stored("event_log")
class EventLog(NamedTuple):
    """User row u owns `offsets[u]:offsets[u + 1]`, in order of time, with the undated events first."""

    offsets: Offsets
    movies: Rows
    values: Floats
    times: Times  # NaN: not known; empty if none is
    actions: Kinds

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        """Of ratings that each stand for one event. It shares their arrays."""
        times = NO_TIMES if ratings.times is None else ratings.times
        return cls(ratings.offsets, ratings.movies, ratings.stars, times, ratings.kinds)

    @property
    def latest(self) -> float:
        """The time of the newest event."""
        lasts = self.times.take(self.offsets[1:] - 1) if len(self.times) else NO_TIMES
        return float(np.fmax.reduce(lasts, initial=UNDATED))

    def derive(self, movie_count: int, shows: Rows) -> tuple[Ratings, Self | None]:
        """The ratings, and this log unless they say all that it does, as they do on a site that has only ratings."""
        is_plain = _is_plain(self, movie_count, shows)
        offsets, movies, stars, times, kinds = self if is_plain else _histories(self, shows)
        ratings = Ratings(offsets, movies, stars, times if len(self.times) else None, kinds, movie_count)
        return ratings, None if is_plain else self


@brief_kernel
def events_of(log: EventLog, user: int) -> Events:
    """A user past the last has none."""
    last = len(log.offsets) - 1
    start, stop = log.offsets[min(user, last)], log.offsets[min(user + 1, last)]
    events = np.empty(stop - start, EVENT)
    for at in range(start, stop):
        event = events[at - start]
        event["user"], event["movie"], event["value"] = user, log.movies[at], log.values[at]
        event["time"] = log.times[at] if len(log.times) and not np.isnan(log.times[at]) else UNDATED
        event["action"] = log.actions[at]
    return events


@kernel
def empty_log(users: int, size: int, dated: bool) -> EventLog:
    """With room for so many events, for `append`."""
    movies, values, actions = np.empty(size, np.int32), np.empty(size, np.float32), np.empty(size, np.uint8)
    return EventLog(np.zeros(users + 1, np.int64), movies, values, np.empty(size * dated), actions)


@kernel
def append(log: EventLog, user: int, events: Events, kept: Mask) -> None:
    """Gives the next user the events that are marked as kept."""
    to = log.offsets[user]
    for at, event in enumerate(events):
        if kept[at]:
            log.movies[to], log.values[to], log.actions[to] = event["movie"], event["value"], event["action"]
            if len(log.times):
                log.times[to] = event["time"] if event["time"] > UNDATED else np.nan
            to += 1
    log.offsets[user + 1] = to


@kernel
def trimmed(log: EventLog) -> EventLog:
    """Without the room that is left."""
    size = log.offsets[-1]
    return EventLog(log.offsets, log.movies[:size], log.values[:size], log.times[:size], log.actions[:size])


@kernel
def _is_plain(log: EventLog, movie_count: int, shows: Rows) -> bool:
    """Whether each event is its pair's only one, has the number of a `Kind`, and is of no episode."""
    last_users = np.full(movie_count, -1, np.int32)
    for user in range(len(log.offsets) - 1):
        for at in range(log.offsets[user], log.offsets[user + 1]):
            movie, action = log.movies[at], log.actions[at]
            if action == Action.PLAY.value or action > Action.DISMISS.value or last_users[movie] == user:
                return False
            if movie < len(shows) and shows[movie] >= 0:
                return False
            last_users[movie] = user
    return True


@kernel
def _histories(log: EventLog, shows: Rows) -> EventLog:
    """The columns of `Ratings`."""
    out = empty_log(len(log.offsets) - 1, len(log.movies), len(log.times) > 0)
    for user in range(len(log.offsets) - 1):
        movies, stars, times, kinds = history_columns(events_of(log, user), shows)
        start = out.offsets[user]
        for at in range(len(movies)):
            out.movies[start + at], out.values[start + at], out.actions[start + at] = movies[at], stars[at], kinds[at]
            if len(out.times):
                out.times[start + at] = times[at]
        out.offsets[user + 1] = start + len(movies)
    return trimmed(out)
