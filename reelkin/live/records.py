"""What the store keeps about a user and about a movie, and how that overrides what a build read.

A record holds the whole live state, never a step. Laying it over data that already has some or all of it gives the same
result, so no build, swap or rollback can count a change twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypedDict

import numpy as np
import orjson

from reelkin.base.arrays import Floats, Mask, Offsets, Rows, Times
from reelkin.base.kernels import kernel
from reelkin.catalog.columns import Movie
from reelkin.data.history import NO_HISTORY, History

PASSED_OVER = -1  # in place of the row of a movie that has none


class Rating(NamedTuple):
    movie: str
    stars: float | None  # None: watched, not rated
    time: float | None  # Unix seconds


class MoviePatch(TypedDict, total=False):
    """The fields that were set live. The others follow the catalog file."""

    title: str | None
    year: int | None
    genres: Sequence[str]
    hidden: bool


def patched(movie: Movie, patch: MoviePatch) -> Movie:
    title, year = patch.get("title", movie.title), patch.get("year", movie.year)
    return Movie(movie.id, title, year, tuple(patch.get("genres", movie.genres)), patch.get("hidden", movie.hidden))


@dataclass
class UserRecord:
    """`ratings` maps a movie id to (stars, time, precedence), in the order of writing. A removal has no time.

    Precedence is the newest time of any live write to that movie, and is left out where that is `time`. A built row
    gives way unless it is newer still.
    """

    erased: bool = False  # if so, no built row counts
    ratings: dict[str, tuple[float | None, float | None, float | None]] = field(default_factory=dict)

    @classmethod
    def decode(cls, text: str) -> Self:
        return cls(**orjson.loads(text))

    def encode(self) -> str:
        return orjson.dumps(self).decode()

    def rate(self, movie: str, stars: float | None, time: float) -> None:
        precedence = self._displace(movie, time)
        self.ratings[movie] = (stars, time, precedence if precedence > time else None)

    def remove(self, movie: str, time: float) -> None:
        self.ratings[movie] = (None, None, self._displace(movie, time))

    def lay_over(self, built: History, rows: Sequence[int]) -> History:
        """`rows` has the row of each movie in `ratings`, or `PASSED_OVER`."""
        if self.erased:
            built = NO_HISTORY
        stars, times, precedence = np.array(list(self.ratings.values()), np.float64).reshape(-1, 3).T
        return _settle(
            np.concatenate((built.movies, np.array(rows, np.int32))),
            np.concatenate((built.stars, stars), dtype=np.float32),
            np.concatenate((built.times, times)),
            np.concatenate((built.times, np.fmax(times, precedence))),
            np.concatenate((np.zeros(len(built.movies), np.bool_), np.isnan(times))),
        )

    def _displace(self, movie: str, time: float) -> float:
        _, *earlier = self.ratings.pop(movie, (None,))
        return max(moment for moment in (time, *earlier) if moment is not None)


def history_of(movies: Rows, stars: Floats, times: Times) -> History:
    """From ratings in any order. Of repeats the newest counts, then the last given."""
    return _settle(movies, stars, times, times, np.zeros(len(movies), np.bool_))


def _settle(movies: Rows, stars: Floats, times: Times, precedence: Times, removed: Mask) -> History:
    """Keep each movie's entry of highest precedence (the last of equals) unless it is a removal; order them by time."""
    # NumPy sorts, since a sort takes Numba seconds to compile.
    kept = _kept(movies, stars, times, precedence, removed, times.argsort(kind="stable"))
    return History(*kept, np.zeros(len(kept[0]), np.uint8))


@kernel
def _kept(
    movies: Rows, stars: Floats, times: Times, precedence: Times, removed: Mask, by_time: Offsets
) -> tuple[Rows, Floats, Times]:
    last_row = 0
    for movie in movies:
        last_row = max(last_row, movie)
    winners = np.empty(last_row + 2, np.int32)  # by movie row; `PASSED_OVER` falls on the spare one
    for at in range(len(movies) - 1, -1, -1):
        winners[movies[at]] = at
    for at, movie in enumerate(movies):
        if not precedence[winners[movie]] > precedence[at]:
            winners[movie] = at
    kept_movies, kept_stars, kept_times, size = np.empty_like(movies), np.empty_like(stars), np.empty_like(times), 0
    for undated in (True, False):
        for at in by_time:
            counts = winners[movies[at]] == at and movies[at] != PASSED_OVER and not removed[at]
            if counts and np.isnan(times[at]) == undated:
                kept_movies[size], kept_stars[size], kept_times[size] = movies[at], stars[at], times[at]
                size += 1
    return kept_movies[:size], kept_stars[:size], kept_times[:size]
