"""The prediction that needs no neighbors, and how live ratings move it."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import NO_FLOATS, Floats, Rows, resized
from reelkin.base.kernels import kernel
from reelkin.base.selection import take_rows
from reelkin.base.tags import stored
from reelkin.data.history import History
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale, opinions
from reelkin.models.activity.arrivals import Arrivals
from reelkin.models.activity.weights import TRUST

DAMPING = 5.0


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
    shifts: Floats = NO_FLOATS
    live_shares: Floats = NO_FLOATS

    def predict(self, history: History, movies: Rows) -> Floats:
        """Stars within the scale, for any rows."""
        given = opinions(history.stars, history.kinds, *self.scale)
        usual = usual_opinion(self.mean, self.movies, history.movies, given)
        return to_stars(_estimates(usual, self.movies, self.shifts, movies), *self.scale)

    def with_arrivals(self, ratings: Ratings, arrivals: Arrivals) -> "Biases":
        """`ratings` are the build's. A new opinion weighs as much as its account is trusted.

        The users' biases move first, so that a harsh newcomer does not lower all that they rate.
        """
        dropped, users, live, _ = arrivals
        size, owners = live.movie_count, np.repeat(np.arange(len(users)), np.diff(live.offsets))
        given = opinions(live.stars, live.kinds, *self.scale)
        rated = ~np.isnan(given)
        owners, movies, trusts = owners[rated], live.movies[rated], arrivals.weights[rated, TRUST]
        residuals = given[rated] - self.mean - take_rows(self.users, users)[owners] - take_rows(self.movies, movies)
        counts = np.maximum(take_rows(self.user_weights, users), DAMPING) + np.bincount(owners, minlength=len(users))
        residuals -= (np.bincount(owners, residuals, len(users)) / counts)[owners]
        sums, added = np.bincount(movies, trusts * residuals, size), np.bincount(movies, trusts, size)

        given = opinions(ratings.stars[dropped], ratings.kinds[dropped], *self.scale)
        dropped, given = dropped[~np.isnan(given)], given[~np.isnan(given)]
        movies = ratings.movies[dropped]
        residuals = given - self.mean - self.users[ratings.users_at(dropped)] - self.movies[movies]
        sums = sums - np.bincount(movies, residuals, size)
        built = resized(self.movie_weights, size, DAMPING)
        weights = built + added - np.bincount(movies, minlength=size)
        return self._replace(
            shifts=(sums / weights).astype(np.float32), live_shares=(added / weights).astype(np.float32)
        )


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
