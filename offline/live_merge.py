"""Takes the live ratings, removals, erasures and catalog changes into the data of a build."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from reelkin.artifacts.manifest import LiveMark
from reelkin.base.arrays import Rows, offsets_of
from reelkin.base.errors import InputError
from reelkin.base.ids import IdMap
from reelkin.base.settings import Settings
from reelkin.catalog.columns import Catalog, Movie
from reelkin.data.dataset import Dataset
from reelkin.data.history import NO_HISTORY, History
from reelkin.data.ratings import Ratings
from reelkin.live.records import MoviePatch, UserRecord, patched
from reelkin.live.store import LiveStore

_CHUNK = 1 << 20


class Merged(NamedTuple):
    data: Dataset
    mark: LiveMark | None  # None: there is no database yet
    summary: list[tuple[str, str]]


def merge_live(data: Dataset, settings: Settings) -> Merged:
    """Costs one copy of the ratings, and none if no user changed."""
    changes = LiveStore.read_once(settings)
    if changes is None or not (changes.users or changes.movies):
        return Merged(data, changes.mark if changes else None, [])
    merged = _with_users(data, changes.users) if changes.users else data
    # A movie whose last rating went stays known.
    patches = {movie: MoviePatch() for movie in set(data.movies).difference(merged.movies)} | changes.movies
    counts = (
        f"{len(changes.users):,} users ({len(changes.erased):,} erased), {len(changes.movies):,} movies; "
        f"{len(merged.ratings) - len(data.ratings):+,} ratings"
    )
    return Merged(replace(merged, catalog=_patched(data.catalog, patches)), changes.mark, [("Live changes", counts)])


def _patched(catalog: Catalog, patches: dict[str, MoviePatch]) -> Catalog:
    if not patches:
        return catalog
    known = {movie.id: movie for movie in catalog}
    changed = [patched(known.get(movie, Movie(movie)), patch) for movie, patch in patches.items()]
    return Catalog.of([*known.values(), *changed])


def _with_users(data: Dataset, records: dict[str, str]) -> Dataset:
    """Users and movies that are left with no rating lose their row, so an erased id is nowhere in the model."""
    movie_rows = {movie: row for row, movie in enumerate(data.movies)}
    users: list[str] = []
    parts = []
    for ids, ratings in _runs(data, records, movie_rows):
        users += ids
        parts.append(ratings)
    lengths = np.concatenate([np.diff(part.offsets) for part in parts])
    if not lengths.any():
        raise InputError("every rating in the input has been removed or erased, so there is nothing to build from")
    ratings = Ratings(
        offsets_of(lengths[lengths > 0]),
        np.concatenate([part.movies for part in parts]),
        np.concatenate([part.stars for part in parts]),
        np.concatenate([np.broadcast_to(np.nan, len(part)) if part.times is None else part.times for part in parts]),
        np.concatenate([part.kinds for part in parts]),
        len(movie_rows),
    )
    movies = sorted(movie_rows)
    new_rows = np.zeros(len(movie_rows), np.int32)
    new_rows[[movie_rows[movie] for movie in movies]] = np.arange(len(movies))
    _renumber(ratings.movies, new_rows)
    dated = ratings.times is not None and not np.isnan(np.fmax.reduce(ratings.times))
    ratings = replace(ratings, times=ratings.times if dated else None, movie_count=len(movies))
    return Dataset(IdMap.of(compress(users, lengths)), IdMap.of(movies), ratings, data.catalog, data.scale)


def _runs(data: Dataset, records: dict[str, str], movie_rows: dict[str, int]) -> Iterator[tuple[list[str], Ratings]]:
    """All users in id order: views of the runs that did not change, and each one who did. Adds to `movie_rows`."""
    users, start = list(data.users), 0
    for user in sorted(records):
        place = bisect_left(users, user, start)
        if place > start:
            yield users[start:place], data.ratings.users_between(start, place)
        in_file = users[place : place + 1] == [user]
        record = UserRecord.decode(records[user])
        rows = [movie_rows.setdefault(movie, len(movie_rows)) for movie in record.ratings]
        yield [user], _alone(record.lay_over(data.ratings.history(place) if in_file else NO_HISTORY, rows))
        start = place + in_file
    yield users[start:], data.ratings.users_between(start, len(users))


def _alone(history: History) -> Ratings:
    return Ratings(np.array([0, len(history.movies)]), *history, movie_count=0)


def _renumber(rows: Rows, new_rows: Rows) -> None:
    """In place and in chunks, since indexing makes a 64-bit copy of the index."""
    for start in range(0, len(rows), _CHUNK):
        rows[start : start + _CHUNK] = new_rows[rows[start : start + _CHUNK]]
