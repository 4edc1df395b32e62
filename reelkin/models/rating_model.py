"""Predicts stars from latent factors, corrected by the nearest users who rated the movie and by the nearest movies."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Mask, Offsets, Rows, SparseRows
from reelkin.base.handle import Handle, handle
from reelkin.base.kernels import LINE, kernel, prefetch
from reelkin.base.simd import WIDTH, Lanes, dot, filled, load, store, where_positive
from reelkin.base.tags import stored
from reelkin.data.history import History
from reelkin.data.scale import opinions
from reelkin.models.biases import Biases, entry, usual_opinion
from reelkin.models.factors import BIAS, FACTORS, TASTE, taste_direction
from reelkin.models.neighbors import Neighbors
from reelkin.models.space import Viewer
from reelkin.models.user_factors import FactorModel

_LEAST_WEIGHT = 0.001
_NEIGHBOR_DAMPING, _MOVIE_DAMPING = 0.5, 1.0


class Parts(NamedTuple):
    """A row for each movie asked about."""

    terms: Floats  # (movies, 4): the biases' estimate, what the factors add to it, and the two corrections
    neighbors: Rows  # how many of them rated it
    personal: Mask  # false where the movie has no factors, so that only the biases speak


@stored("rating_model")
@dataclass(frozen=True)
class RatingModel:
    """An opinion is a weighted sum of `Parts.terms`."""

    factors: FactorModel
    users: Floats  # the stored users' factors
    typical_user: Floats  # their mean, weighted by their opinions
    raters: SparseRows  # for each movie, who gave which opinion, in standard units
    weights: Floats

    def user_factors(self, viewer: Viewer) -> Floats:
        is_stored = viewer.unchanged and viewer.user_row is not None
        return self.users[viewer.user_row] if is_stored else self.factors.of_user(viewer.history)

    @cached_property
    def directions(self) -> Floats:
        """By movie row, its factors without the bias, at unit length."""
        tastes: Floats = self.factors.movies.means * TASTE
        tastes /= np.linalg.norm(tastes, axis=1, keepdims=True) + 1e-6
        return tastes

    def parts(
        self, biases: Biases, history: History, user: Floats, neighbors: Neighbors, movies: Rows, factors: Floats
    ) -> Parts:
        """`user` holds the viewer's factors, and `factors` those of each of `movies`."""
        (lowest, highest), (near, similarities) = biases.scale, neighbors
        return Parts(*_parts(
            self._handle, lowest, highest, biases.mean, biases.movies, biases.shifts, biases.live_shares,
            history.movies, history.stars, history.kinds, user, near, similarities, movies, factors,
        ))  # fmt: skip

    @cached_property
    def _handle(self) -> "_Fit":
        fit, raters = self.factors, self.raters
        by_movie = raters.offsets, raters.columns, raters.values
        return handle((fit.center, fit.spread, fit.movies.means, self.users, self.typical_user, by_movie))


_Fit = Handle[tuple[float, float, Floats, Floats, Floats, tuple[Offsets, Rows, Floats]]]


@kernel
def _parts(
    fit: _Fit, lowest: float, highest: float, mean: float, movie_biases: Floats, shifts: Floats, live_shares: Floats,
    watched: Rows, stars: Floats, kinds: Kinds, user: Floats, neighbors: Rows, similarities: Floats, movies: Rows,
    factors: Floats,
) -> tuple[Floats, Rows, Mask]:  # fmt: skip
    center, spread, means, users, typical_user, (offsets, raters, ratings) = fit.value
    for movie in watched:
        for place in range(movie * FACTORS, (movie + 1) * FACTORS, LINE):
            prefetch(means, place)
    given = opinions(stars, kinds, lowest, highest)
    usual = usual_opinion(mean, movie_biases, watched, given)
    terms, personal = _estimates(
        user, typical_user, factors, movies, center, spread, mean, usual, movie_biases, shifts, live_shares
    )
    counts = _correct_by_neighbors(
        terms, user, factors, movies, spread, neighbors, similarities, users, offsets, raters, ratings
    )
    _correct_by_movies(terms, user, factors, movies, center, spread, watched, given, means)
    return terms, counts, personal


@kernel
def _estimates(
    user: Floats, typical_user: Floats, factors: Floats, movies: Rows, center: float, spread: float, mean: float,
    usual: float, movie_biases: Floats, shifts: Floats, live_shares: Floats,
) -> tuple[Floats, Mask]:  # fmt: skip
    """As live ratings take over a movie's bias, the factors keep only how this user differs from a typical one, and
    less of that where the ratings leave less room to differ: if all hate a movie, so will its likely fans.
    """
    terms, personal = np.empty((len(movies), 4), np.float32), np.empty(len(movies), np.bool_)
    for at in range(len(movies)):
        movie, bias = load(factors, at), entry(movie_biases, movies[at])
        own = center + spread * _estimate(load(user, 0), movie) - usual - bias
        anyones = center + spread * _estimate(load(typical_user, 0), movie) - mean - bias
        personal[at] = dot(movie, movie) > 0
        terms[at, 0] = usual + bias + entry(shifts, movies[at])
        room = min(_room(mean + bias + entry(shifts, movies[at])) / _room(mean + bias), 1.0)
        terms[at, 1] = personal[at] * ((own - anyones) * room + (1 - entry(live_shares, movies[at])) * anyones)
    return terms, personal


@kernel
def _correct_by_neighbors(
    terms: Floats, user: Floats, factors: Floats, movies: Rows, spread: float, neighbors: Rows, similarities: Floats,
    users: Floats, offsets: Offsets, raters: Rows, given: Floats,
) -> Rows:  # fmt: skip
    """The damped mean of what the factors miss in the neighbors' opinions, by similarity^2 * (cosine of tastes)^4.

    The binary searches among a movie's raters go in step, so that their cache misses overlap.
    """
    counts, places = np.empty(len(movies), np.int32), np.empty(len(neighbors), np.int64)
    taste = taste_direction(load(user, 0))
    for at in range(len(movies)):
        start, stop = offsets[min(movies[at], len(offsets) - 1)], offsets[min(movies[at] + 1, len(offsets) - 1)]
        for rank in range(len(neighbors)):
            places[rank] = start
        left = stop - start
        while left > 1:
            for rank in range(len(neighbors)):
                places[rank] += (left >> 1) * (raters[np.uint64(places[rank] + (left >> 1))] <= neighbors[rank])
            left -= left >> 1
        total, weights, counts[at] = 0.0, _NEIGHBOR_DAMPING, 0
        for rank in range(len(neighbors) if left else 0):
            if raters[places[rank]] == neighbors[rank] and similarities[rank] > 0:
                neighbor = load(users, neighbors[rank])
                weight = similarities[rank] ** 2 * (
                    max(dot(taste, taste_direction(neighbor)), 0.0) ** 4 + _LEAST_WEIGHT
                )
                total += weight * (given[places[rank]] - _estimate(neighbor, load(factors, at)))
                weights += weight
                counts[at] += 1
        terms[at, 2] = spread * total / weights
    return counts


@kernel
def _correct_by_movies(
    terms: Floats, user: Floats, factors: Floats, movies: Rows, center: float, spread: float, watched: Rows,
    given: Floats, means: Floats,
) -> None:  # fmt: skip
    """The damped mean of what the factors miss in the user's opinions of other movies, by (cosine of tastes)^5.

    Each lane is one movie of the history, which is taken in blocks.
    """
    blocks, direction = -(-len(watched) // WIDTH), np.empty((1, FACTORS), np.float32)
    directions = np.zeros((blocks * FACTORS, WIDTH), np.float32)
    misses, rows = np.zeros((blocks, WIDTH), np.float32), np.zeros((blocks, WIDTH), np.float32)
    for own in range(len(watched)):
        if watched[own] < len(means) and not np.isnan(given[own]):
            block, lane, other = own // WIDTH, own % WIDTH, load(means, watched[own])
            store(direction, 0, taste_direction(other))
            for factor in range(FACTORS):
                directions[block * FACTORS + factor, lane] = direction[0, factor]
            misses[block, lane] = given[own] - center - spread * _estimate(load(user, 0), other)
            rows[block, lane] = watched[own]
    for at in range(len(movies)):
        store(direction, 0, taste_direction(load(factors, at)))
        totals = weights = filled(0)
        for block in range(blocks):
            cosines, apart = filled(0), load(rows, block) - movies[at]
            for factor in range(FACTORS):
                cosines += load(directions, block * FACTORS + factor) * direction[0, factor]
            squares = cosines * cosines
            powers = where_positive(cosines * apart * apart, squares * squares * cosines)
            totals, weights = totals + powers * load(misses, block), weights + powers
        terms[at, 3] = dot(totals, filled(1)) / (dot(weights, filled(1)) + _MOVIE_DAMPING)


@kernel
def _estimate(user: Lanes, movie: Lanes) -> float:
    return dot(user, movie * load(TASTE, 0) + load(BIAS, 0)) + dot(movie, load(BIAS, 0))


@kernel
def _room(mean: float) -> float:
    """The most that opinions with this mean can vary."""
    return max(mean * (1 - mean), 0.01)
