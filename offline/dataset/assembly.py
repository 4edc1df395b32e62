"""From a table of events in any order to each user's history, in time linear in the rows."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from offline.compute.executor import Threads, ahead
from offline.dataset.scale import scale_of
from reelkin.base.arrays import Offsets, Rows, offsets_of
from reelkin.base.ids import IdMap
from reelkin.base.kernels import kernel
from reelkin.catalog.columns import Catalog
from reelkin.catalog.movie import Movie
from reelkin.data.dataset import Dataset
from reelkin.data.events import Action
from reelkin.data.folding import holding
from reelkin.data.log import NO_TIMES, EventLog, append, events_of, trimmed
from reelkin.data.scale import Scale

_SLICE_ROWS = 1 << 16  # NumPy's temporary arrays then stay in the cache
_ALL_TIME = 2.0**34  # more seconds than the years 1900 to 2200 have

_Arrays = dict[str, np.ndarray]


class Grouped(NamedTuple):
    """A table's events by user. It holds nothing of the table, whose memory can go before the rest of the work."""

    users: IdMap
    movies: IdMap
    log: EventLog  # not yet in order of time
    scale: Scale | None

    def assemble(
        self, movies: Collection[Movie], *, show_uncatalogued: bool = True, filter_only: Sequence[str] = ()
    ) -> Dataset:
        """Of a user's events for one movie, those that hold are kept. Uses up the log."""
        catalog = Catalog.of(movies, self.movies, show_uncatalogued=show_uncatalogued, filter_only=filter_only)
        return Dataset.of(self.users, self.movies, _settle(self.log), catalog, self.scale)


def assemble(table: pl.DataFrame, movies: Collection[Movie] = (), scale: Scale | None = None) -> Dataset:
    return group(table, movies, scale).assemble(movies)


def group(table: pl.DataFrame, movies: Collection[Movie], scale: Scale | None = None) -> Grouped:
    """Every movie of the table or of `movies` gets a row.

    Columns: `user` and `movie`, clean ids as String or Categorical; `rating` and `timestamp`, numbers or null; and
    optionally `action` and `progress`. An undated event is older than any other, and ties keep their order.
    """
    scale = scale or scale_of(table["rating"])
    table = table.with_columns(categorical(table["user"]), categorical(table["movie"]))
    user_ids, user_row_of = _number(table["user"], ())
    movie_ids, movie_row_of = _number(table["movie"], [movie.id for movie in movies])
    return Grouped(user_ids, movie_ids, _group_by_user(table, user_row_of, movie_row_of), scale)


def categorical(ids: pl.Series) -> pl.Series:
    return ids if isinstance(ids.dtype, pl.Categorical) else ids.cast(pl.Categorical(pl.Categories.random()))


def _number(ids: pl.Series, others: Collection[str]) -> tuple[IdMap, Rows]:
    """The ids that occur, with the others, and the row of each category's code."""
    used = ids.unique()
    names, codes = used.cast(pl.String), used.to_physical().to_numpy()
    ordered = pl.concat([names, pl.Series(list(others), dtype=pl.String)]).unique().sort()  # as code points sort
    row_of = np.zeros(codes.max(initial=0) + 1, np.int32)
    row_of[codes] = ordered.search_sorted(names).to_numpy()
    return IdMap.of(ordered.to_list()), row_of


def _group_by_user(table: pl.DataFrame, user_row_of: Rows, movie_row_of: Rows) -> EventLog:
    """A counting sort, a slice at a time. Each user's rows keep their order."""
    lengths = np.zeros(user_row_of.max() + 1, np.int64)
    for events in ahead(_slices(table.drop("movie", "timestamp"))):
        np.add.at(lengths, user_row_of.take(events["user"]), 1)
    size, dated = lengths.sum(), table["timestamp"].null_count() < len(table)
    movies, values, actions = np.empty(size, np.int32), np.empty(size, np.float32), np.empty(size, np.uint8)
    times = np.empty(size) if dated else NO_TIMES
    free = offsets_of(lengths)
    for events in ahead(_slices(table)):
        places = _next_places(user_row_of.take(events["user"]), free)
        movies[places], values[places] = movie_row_of.take(events["movie"]), events["rating"]
        actions[places] = events["action"]
        if dated:
            times[places] = events["timestamp"]
    return EventLog(offsets_of(lengths), movies, values, times, actions)


def _slices(table: pl.DataFrame) -> Iterator[_Arrays]:
    """With a row for each event, and the categories' codes for ids."""
    for rows in table.iter_slices(_SLICE_ROWS):
        columns = {column.name: column.to_physical().to_numpy() for column in rows}
        columns.setdefault("action", np.full(len(rows), Action.WATCH, np.uint8))
        yield _with_plays(columns) if "progress" in columns else columns


def _with_plays(rows: _Arrays) -> _Arrays:
    """A play's value goes under `rating`. A row that has both stars and a progress is two events, the play second."""
    is_play = (rows["action"] == Action.WATCH.value) & ~np.isnan(rows["progress"])
    counts = 1 + (is_play & ~np.isnan(rows["rating"]))
    sources, plays = np.arange(len(counts)).repeat(counts), np.flatnonzero(is_play)
    events, lasts = {name: column.take(sources) for name, column in rows.items()}, counts.cumsum().take(plays) - 1
    events["rating"] = events["rating"].astype(np.float32)
    events["rating"][lasts], events["action"][lasts] = rows["progress"].take(plays).clip(0, 1), Action.PLAY
    return events


@kernel
def _next_places(users: Rows, free: Offsets) -> Offsets:
    places = np.empty(len(users), np.int64)
    for at in range(len(users)):
        places[at] = free[users[at]]
        free[users[at]] += 1
    return places


def _settle(log: EventLog) -> EventLog:
    """Puts each user's events in order of time and drops those that don't hold, in place and some users at a time."""
    settled = log._replace(offsets=np.zeros_like(log.offsets))
    starts = np.unique(log.offsets.searchsorted([*range(0, len(log.movies), _SLICE_ROWS), len(log.movies)]))
    for users in Threads().map(_sorted_by_time, [range(*pair) for pair in pairwise(starts.tolist())], log):
        _append_holding(log, users.start, users.stop, settled)
    return trimmed(settled)


def _sorted_by_time(users: range, log: EventLog) -> range:
    if len(log.times):
        offsets = log.offsets[users.start : users.stop + 1]
        rows, owners = slice(offsets[0], offsets[-1]), np.arange(len(users)).repeat(np.diff(offsets))
        order = np.argsort(owners * _ALL_TIME + np.fmax(log.times[rows], -_ALL_TIME / 2), kind="stable")
        for column in log[1:]:
            column[rows] = column[rows].take(order)
    return users


@kernel
def _append_holding(log: EventLog, start: int, stop: int, settled: EventLog) -> None:
    for user in range(start, stop):
        events = events_of(log, user)
        for at in range(1, len(events)):  # the sort's keys were too coarse for fractions of a second
            while at and events[at]["time"] < events[at - 1]["time"]:
                swapped = events[at - 1 : at + 1].copy()
                events[at], events[at - 1] = swapped[0], swapped[1]
                at -= 1
        append(settled, user, events, holding(events))
