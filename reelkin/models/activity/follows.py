"""What has followed what since the build: for each movie, the movies that people watched around it."""

import numpy as np

from reelkin.base.arrays import NO_ENTRIES, Floats, Offsets, Rows, SparseRows, Times
from reelkin.base.kernels import brief_kernel, kernel
from reelkin.base.selection import highest
from reelkin.data.ratings import Ratings

NO_FOLLOWS = SparseRows(np.zeros(1, np.int64), *NO_ENTRIES)

_LATEST = 30_000  # ratings that are paired
_REACH = 8  # movies further apart in a history are not paired
_BACKWARD = 0.4  # what came just before a movie also hints at what comes after it
_KEPT = 32  # for each movie
_DAMPING = 5.0


def follows_of(ratings: Ratings, people: Floats, ages: Times, decay: float) -> SparseRows:
    """A row sums, over its movie's watchers, their trust * decay^(movies between), divided by sqrt(their trust + 5)."""
    paired = (people > 0) & ~np.isnan(ages)
    if (stride := int(np.count_nonzero(paired)) // _LATEST) > 0:
        sample = np.sort(ages[paired][::stride])
        paired &= ages <= sample[min(_LATEST // stride, len(sample) - 1)]
    latest = np.flatnonzero(paired)
    users, movies = ratings.users_at(latest), ratings.movies[latest]
    by_movie = np.argsort(movies, kind="stable")
    return SparseRows(*_pair(users, movies, people[latest], by_movie, ratings.movie_count, decay))


@kernel
def _pair(
    users: Rows, movies: Rows, people: Floats, by_movie: Offsets, movie_count: int, decay: float
) -> tuple[Offsets, Rows, Floats]:
    offsets, room = np.zeros(movie_count + 1, np.int64), min(2 * _REACH * len(movies), _KEPT * movie_count)
    columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
    met, sums = np.empty(movie_count, np.int32), np.empty(movie_count, np.float32)
    places, turn = np.full(movie_count, -1, np.int32), 0
    for movie in range(movie_count):
        size, watchers = 0, _DAMPING
        while turn < len(movies) and movies[by_movie[turn]] == movie:
            own = by_movie[turn]
            turn, watchers = turn + 1, watchers + people[own]
            for step in (1, -1):
                other, weight = own + step, 1.0 if step > 0 else _BACKWARD
                while 0 <= other < len(movies) and users[other] == users[own] and abs(other - own) <= _REACH:
                    if places[movies[other]] < 0:
                        places[movies[other]], met[size], sums[size] = size, movies[other], 0
                        size += 1
                    sums[places[movies[other]]] += weight * people[other]
                    other, weight = other + step, weight * decay
        best = highest(sums[:size], min(size, _KEPT)) if size > _KEPT else np.empty(0, np.int32)
        offsets[movie + 1] = offsets[movie] + min(size, _KEPT)
        for at in range(min(size, _KEPT)):
            place = best[at] if len(best) else at
            columns[offsets[movie] + at], values[offsets[movie] + at] = met[place], sums[place] / np.sqrt(watchers)
        for at in range(size):
            places[met[at]] = -1
    return offsets, columns, values


def followers(follows: SparseRows, movies: Rows, weights: Floats, sums: Floats) -> Rows:
    """Adds what follows the latest of `movies` to `sums`, which starts at zero. Returns the movies that got any."""
    met = np.empty(_REACH * _KEPT, np.int32)
    return met[: _add_follows(follows.offsets, follows.columns, follows.values, movies, weights, sums, met)]


@brief_kernel
def _add_follows(
    offsets: Offsets, columns: Rows, values: Floats, movies: Rows, weights: Floats, sums: Floats, met: Rows
) -> int:
    size, fade = 0, np.float32(1)
    for at in range(len(movies) - 1, max(len(movies) - _REACH, 0) - 1, -1):
        if movies[at] < len(offsets) - 1 and weights[at] > 0:
            for link in range(offsets[movies[at]], offsets[movies[at] + 1]):
                met[size] = columns[link]
                size += sums[columns[link]] == 0
                sums[columns[link]] += fade * weights[at] * values[link]
        fade *= np.float32(0.7)
    return size
