"""The prediction that needs no neighbors, and how live ratings move it."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.data.changes import RatingChanges
from reelkin.data.history import History
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale, opinions

DAMPING = 5.0

_ESTABLISHED = 10.0  # opinions from which a user's live ones count in full
_NONE = np.zeros(0, np.float32)


@stored("biases")
class Biases(NamedTuple):
    """opinion = mean + user bias + movie bias, from 0 to 1 (see `reelkin.data.scale`). Arrays are by row.

    A bias is a sum of residuals over a weight: their count plus `DAMPING`, which draws it to 0 where they are few.
    """

    scale: Scale
    mean: float
    users: Floats
    user_weights: Floats
    movies: Floats
    movie_weights: Floats
    # How far the ratings since the build have moved each movie's bias, and the share of its weight that they make up.
    shifts: Floats = _NONE
    live_shares: Floats = _NONE

    def predict(self, history: History, movies: Rows) -> Floats:
        """Stars within the scale, for any rows."""
        given = opinions(history.stars, history.kinds, *self.scale)
        usual = usual_opinion(self.mean, self.movies, history.movies, given)
        return to_stars(_estimates(usual, self.movies, self.shifts, movies), *self.scale)

    def with_ratings(self, ratings: Ratings, changes: RatingChanges, movie_count: int) -> "Biases":
        """`ratings` are the build's. A new opinion weighs as much as its user is established: a tenth for a first."""
        sums, added, removed = np.zeros((3, movie_count), np.float32)
        user_sums, user_counts = np.zeros((2, changes.users.max(initial=-1) + 1), np.float32)
        given = opinions(changes.stars, changes.kinds, *self.scale)
        _add_residuals(self, changes.users, changes.movies, given, user_sums, user_counts, sums, added)
        taken_back = opinions(ratings.stars[changes.dropped], ratings.kinds[changes.dropped], *self.scale)
        _remove_residuals(self, ratings.offsets, ratings.movies, changes.dropped, taken_back, sums, removed)
        weights = np.full(movie_count, DAMPING, np.float32)
        weights[: len(self.movies)] = self.movie_weights
        weights += added - removed
        return self._replace(shifts=sums / weights, live_shares=added / weights)


@kernel
def entry(values: Floats, row: int) -> float:
    """0 for a row past the last."""
    return values[row] if row < len(values) else np.float32(0)  # type: ignore[return-value]


@kernel
def usual_opinion(mean: float, movie_biases: Floats, movies: Rows, given: Floats) -> float:
    """The mean plus the bias of the user with this history."""
    total, weight = 0.0, DAMPING
    for at in range(len(movies)):
        if not np.isnan(given[at]):
            total += given[at] - mean - entry(movie_biases, movies[at])
            weight += 1
    return mean + total / weight


@kernel
def to_stars(estimates: Floats, lowest: float, highest: float) -> Floats:
    """From opinions, in place, and clipped to the scale."""
    for at in range(len(estimates)):
        estimates[at] = min(max(lowest + (highest - lowest) * estimates[at], lowest), highest)
    return estimates


@kernel
def _estimates(usual: float, movie_biases: Floats, shifts: Floats, movies: Rows) -> Floats:
    estimates = np.empty(len(movies), np.float32)
    for at in range(len(movies)):
        estimates[at] = usual + entry(movie_biases, movies[at]) + entry(shifts, movies[at])
    return estimates


@kernel
def _add_residuals(
    biases: Biases, users: Rows, movies: Rows, given: Floats, user_sums: Floats, user_counts: Floats, sums: Floats,
    weights: Floats,
) -> None:  # fmt: skip
    """The users' biases move first, so that a harsh newcomer does not lower all that they rate. Overwrites `given`."""
    for at in range(len(users)):
        if not np.isnan(given[at]):
            given[at] -= biases.mean + entry(biases.users, users[at]) + entry(biases.movies, movies[at])
            user_sums[users[at]] += given[at]
            user_counts[users[at]] += 1
    for at in range(len(users)):
        if not np.isnan(given[at]):
            user_weight = max(entry(biases.user_weights, users[at]), DAMPING) + user_counts[users[at]]
            weight = min((user_weight - DAMPING) / _ESTABLISHED, 1.0)
            sums[movies[at]] += weight * (given[at] - user_sums[users[at]] / user_weight)
            weights[movies[at]] += weight


@kernel
def _remove_residuals(
    biases: Biases, offsets: Offsets, movies: Rows, places: Offsets, given: Floats, sums: Floats, weights: Floats
) -> None:
    user = 0
    for at in range(len(places)):
        while offsets[user + 1] <= places[at]:
            user += 1
        if not np.isnan(given[at]):
            movie = movies[places[at]]
            sums[movie] -= given[at] - biases.mean - biases.users[user] - biases.movies[movie]
            weights[movie] += 1
