"""From a table of ratings in any order to each user's history, in time linear in the rows."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Offsets, Rows, Times, offsets_of
from reelkin.base.ids import IdMap
from reelkin.base.kernels import kernel
from reelkin.catalog.columns import Catalog
from reelkin.data.dataset import Dataset
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale

Codes = NDArray[np.uint32]
Arrays = tuple[Rows, Floats, Times]  # movies, stars and times, the last empty if no row is dated

_SLICE_ROWS = 250_000


def assemble(table: pl.DataFrame, catalog: Catalog) -> tuple[Dataset, int]:
    """Group the rows by user, and count those that a later rating of the same movie replaced.

    Columns: `user` and `movie`, clean ids as String or Categorical; `rating` and `timestamp`, numbers or null. Of a
    repeated pair the newest row counts, then the last one. An undated row is older than any dated one.
    """
    user_codes, movie_codes = _categorical(table["user"]), _categorical(table["movie"])
    users, user_row_of, lengths = _number(user_codes)
    movie_ids, movie_row_of, _ = _number(movie_codes)
    dated = table["timestamp"].null_count() < len(table)

    offsets = offsets_of(lengths)
    free = offsets[:-1].copy()
    movies, stars = np.empty(len(table), np.int32), np.empty(len(table), np.float32)
    times = np.empty(len(table) if dated else 0)
    # A slice at a time, since NumPy needs a copy of a column that is in pieces or has nulls.
    for start in range(0, len(table), _SLICE_ROWS):
        rows = slice(start, start + _SLICE_ROWS)
        codes = (user_codes[rows].to_physical().to_numpy(), movie_codes[rows].to_physical().to_numpy())
        given_stars = table["rating"][rows].cast(pl.Float32).to_numpy(writable=True)
        given_times = table["timestamp"][rows].cast(pl.Float64).to_numpy(writable=True) if dated else times
        _place(*codes, given_stars, given_times, user_row_of, movie_row_of, free, (movies, stars, times))

    if dated:
        _order_by_time(offsets, movies, stars, times)
    count = _drop_repeats(offsets, movies, stars, times, len(movie_ids))
    kinds = np.zeros(count, np.uint8)
    ratings = Ratings(offsets, movies[:count], stars[:count], times[:count] if dated else None, kinds, len(movie_ids))
    lowest, highest = float(np.fmin.reduce(ratings.stars)), float(np.fmax.reduce(ratings.stars))
    scale = None if np.isnan(lowest) else Scale(lowest, highest)
    return Dataset(users, movie_ids, ratings, catalog, scale), len(table) - count


def _categorical(ids: pl.Series) -> pl.Series:
    return ids if isinstance(ids.dtype, pl.Categorical) else ids.cast(pl.Categorical(pl.Categories.random()))


def _number(ids: pl.Series) -> tuple[IdMap, Rows, Offsets]:
    """The ids that occur, the row of each category's code, and how often each row occurs."""
    assert isinstance(ids.dtype, pl.Categorical)
    names = ids.dtype.categories.to_series()
    counts = np.zeros(len(names), np.int64)
    for piece in ids.to_physical().get_chunks():
        _tally(piece.to_numpy(), counts)
    used = np.flatnonzero(counts)
    codes = used[names.gather(used).arg_sort().to_numpy()]  # UTF-8 bytes sort as code points do
    row_of = np.zeros(len(names), np.int32)
    row_of[codes] = np.arange(len(codes))
    return IdMap.of(names.gather(codes).to_list()), row_of, counts[codes]


@kernel
def _tally(codes: Codes, counts: Offsets) -> None:
    for code in codes:
        counts[code] += 1


@kernel
def _place(
    users: Codes,
    movies: Codes,
    stars: Floats,
    times: Times,
    user_row_of: Rows,
    movie_row_of: Rows,
    free: Offsets,
    target: Arrays,
) -> None:
    """The step of a counting sort: each rating takes the next free place of its user."""
    to_movies, to_stars, to_times = target
    user, dated = users[0], len(times) > 0
    to = np.uint64(free[user_row_of[user]])
    for at in range(len(users)):
        if users[at] != user:  # a user's rows often come together, and then `to` stays in a register
            free[user_row_of[user]], user = to, users[at]
            to = np.uint64(free[user_row_of[user]])
        to_movies[to], to_stars[to] = movie_row_of[movies[at]], stars[at]
        if dated:
            to_times[to] = times[at]
        to += np.uint64(1)
    free[user_row_of[user]] = to


@kernel
def _order_by_time(offsets: Offsets, movies: Rows, stars: Floats, times: Times) -> None:
    for user in range(len(offsets) - 1):
        start, stop = offsets[user], offsets[user + 1]
        keys = np.empty(stop - start)
        ordered = True
        for at in range(stop - start):
            keys[at] = -np.inf if np.isnan(times[start + at]) else times[start + at]
            ordered = ordered and (at == 0 or keys[at - 1] <= keys[at])
        if not ordered:
            order = start + np.argsort(keys, kind="mergesort")
            sorted_movies, sorted_stars, sorted_times = movies[order], stars[order], times[order]
            for at in range(stop - start):
                to = start + at
                movies[to], stars[to], times[to] = sorted_movies[at], sorted_stars[at], sorted_times[at]


@kernel
def _drop_repeats(offsets: Offsets, movies: Rows, stars: Floats, times: Times, movie_count: int) -> int:
    """Keep the last place of each movie in each history, closing the gaps in place. Returns how many are kept."""
    last = np.empty(movie_count, np.int64)
    kept = start = 0
    for user in range(1, len(offsets)):
        for at in range(start, offsets[user]):
            last[movies[at]] = at
        for at in range(start, offsets[user]):
            if last[movies[at]] == at:
                movies[kept], stars[kept] = movies[at], stars[at]
                if len(times):
                    times[kept] = times[at]
                kept += 1
        start, offsets[user] = offsets[user], kept
    return kept
