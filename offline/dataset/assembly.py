"""From a table of events in any order to each user's history, in time linear in the rows."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from offline.dataset.scale import scale_of
from reelkin.base.arrays import Floats, Kinds, Mask, Offsets, Rows, offsets_of
from reelkin.base.ids import IdMap
from reelkin.base.kernels import kernel
from reelkin.catalog.columns import Catalog
from reelkin.catalog.movie import Movie
from reelkin.data.dataset import Dataset
from reelkin.data.events import strength
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale

_SLICE_ROWS = 1 << 16  # NumPy's temporary arrays then stay in the cache
_ALL_TIME = 2.0**34  # more seconds than the years 1900 to 2200 have


def assemble(
    table: pl.DataFrame,
    movies: Collection[Movie] = (),
    *,
    show_uncatalogued: bool = True,
    filter_only: Sequence[str] = (),
    scale: Scale | None = None,
) -> Dataset:
    """Every movie of the table or of `movies` gets a row. Of a user's events for one movie, the one that holds is kept.

    Columns: `user` and `movie`, clean ids as String or Categorical; `rating` and `timestamp`, numbers or null; and
    optionally `kind`. Of equally strong events the newest holds, then the last. An undated one is older than any other.
    """
    table = table.with_columns(categorical(table["user"]), categorical(table["movie"]))
    user_ids, user_row_of = _number(table["user"], ())
    movie_ids, movie_row_of = _number(table["movie"], [movie.id for movie in movies])
    ratings = _settle(_group_by_user(table, user_row_of, movie_row_of, len(movie_ids)))
    catalog = Catalog.of(movies, movie_ids, show_uncatalogued=show_uncatalogued, filter_only=filter_only)
    return Dataset(user_ids, movie_ids, ratings, catalog, scale or scale_of(table["rating"]))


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


def _group_by_user(table: pl.DataFrame, user_row_of: Rows, movie_row_of: Rows, movie_count: int) -> Ratings:
    """A counting sort, a slice at a time. Each user's rows keep their order."""
    lengths = np.zeros(user_row_of.max() + 1, np.int64)
    for rows in table.select(pl.col("user").to_physical()).iter_slices(_SLICE_ROWS):
        np.add.at(lengths, user_row_of.take(rows["user"].to_numpy()), 1)
    size, dated = len(table), table["timestamp"].null_count() < len(table)
    movies, stars, kinds = np.empty(size, np.int32), np.empty(size, np.float32), np.zeros(size, np.uint8)
    times = np.empty(size) if dated else None
    free = offsets_of(lengths)
    for rows in table.iter_slices(_SLICE_ROWS):
        places = _next_places(user_row_of.take(rows["user"].to_physical().to_numpy()), free)
        movies[places] = movie_row_of.take(rows["movie"].to_physical().to_numpy())
        for name, target in (("rating", stars), ("timestamp", times), ("kind", kinds)):
            if name in rows and target is not None:
                target[places] = rows[name].to_numpy()
    return Ratings(offsets_of(lengths), movies, stars, times, kinds, movie_count)


@kernel
def _next_places(users: Rows, free: Offsets) -> Offsets:
    places = np.empty(len(users), np.int64)
    for at in range(len(users)):
        places[at] = free[users[at]]
        free[users[at]] += 1
    return places


def _settle(ratings: Ratings) -> Ratings:
    """Puts each history in order of time and drops the events that don't hold, in place and some users at a time."""
    columns: list[NDArray[np.generic]] = [ratings.movies, ratings.stars, ratings.kinds]
    columns += [] if ratings.times is None else [ratings.times]
    lengths, holder = np.diff(ratings.offsets), np.zeros(ratings.movie_count, np.int64)
    starts = np.unique(ratings.offsets.searchsorted([*range(0, len(ratings), _SLICE_ROWS), len(ratings)]))
    count = 0
    for start, stop in pairwise(starts):
        part, order = ratings.users_between(start, stop), np.arange(ratings.offsets[stop] - ratings.offsets[start])
        if part.times is not None:
            users = np.repeat(np.arange(stop - start), lengths[start:stop])
            order = np.argsort(users * _ALL_TIME + np.fmax(part.times, -_ALL_TIME / 2), kind="stable")
        holds = _holding(part.offsets, order, part.movies, part.stars, part.kinds, holder)
        lengths[start:stop] = np.add.reduceat(holds, part.offsets[:-1], dtype=np.int64)
        kept = ratings.offsets[start] + order[holds]
        for column in columns:
            column[count : count + len(kept)] = column.take(kept)
        count += len(kept)
    movies, stars, kinds = ratings.movies[:count], ratings.stars[:count], ratings.kinds[:count]
    times = None if ratings.times is None else ratings.times[:count]
    return Ratings(offsets_of(lengths), movies, stars, times, kinds, ratings.movie_count)


@kernel
def _holding(offsets: Offsets, order: Offsets, movies: Rows, stars: Floats, kinds: Kinds, holder: Offsets) -> Mask:
    """For the rows in `order`, whether each is the last of its user's strongest for its movie. `holder` is scratch."""
    holds = np.empty(len(order), np.bool_)
    for user in range(len(offsets) - 1):
        for at in range(offsets[user], offsets[user + 1]):
            holder[movies[at]] = -1
        for at in range(offsets[user], offsets[user + 1]):
            row = order[at]
            rival = holder[movies[row]]
            if rival < 0 or strength(kinds[row], stars[row]) >= strength(kinds[rival], stars[rival]):
                holder[movies[row]] = row
        for at in range(offsets[user], offsets[user + 1]):
            holds[at] = holder[movies[order[at]]] == order[at]
    return holds
