"""Predicts stars from latent factors, corrected by the nearest users who rated the movie and by the nearest movies."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows, SparseRows
from reelkin.base.kernels import LINE, kernel, prefetch
from reelkin.base.tags import stored
from reelkin.data.history import History
from reelkin.models.neighbors import Neighbors

_BLOCK = 256  # rows gathered for one matrix product, few enough to stay in cache
_AHEAD = 12  # rows on their way from memory
_LEAST_WEIGHT = 0.001
_TASTE_DAMPING, _LIKENESS_DAMPING = 0.5, 1.0


@stored("side")
@dataclass(frozen=True)
class Side:
    """Gaussian beliefs about the factors of every user, or of every movie. Factor 0 is the bias.

    In units of the data's spread, stars = user[0] + movie[0] + user[1:] . movie[1:] + noise.
    """

    means: Floats
    variances: Floats


class Prior(NamedTuple):
    """What is believed before the stars are seen."""

    means: Floats  # (rows, factors)
    precisions: Floats  # (factors,)
    noise_precision: float


@stored("rating_model")
@dataclass(frozen=True)
class RatingModel:
    center: float
    spread: float
    movies: Side
    users: Floats  # the means of the stored users
    raters: SparseRows  # for each movie, who rated it and how
    regression: Floats  # from `watch_traits` to the prior mean of a user's factors
    precisions: Floats
    noise_precision: float
    corrections: Floats  # the weights of the neighbors' residuals, and of the user's own on like movies

    def user_factors(self, history: History, vector: Floats) -> Floats:
        """The factors that the build would have given this history."""
        whole = np.array([0, len(history.movies)])
        means = watch_traits(vector[None], whole[1:]) @ self.regression
        prior = Prior(means, self.precisions, self.noise_precision)
        rows = SparseRows(whole, history.movies, history.stars)
        factors: Floats = infer(rows, self.center, self.spread, self.movies, prior)[0].means[0]
        return factors

    def predict(self, history: History, factors: Floats, neighbors: Neighbors, movies: Rows) -> tuple[Floats, Rows]:
        """Stars, and how many neighbors rated each movie."""
        parts, counts = self.parts(history, factors, neighbors, movies)
        return self.combine(parts), counts

    def combine(self, parts: Floats) -> Floats:
        return _combine(parts, self.corrections, self.center, self.spread)

    def parts(self, history: History, factors: Floats, neighbors: Neighbors, movies: Rows) -> tuple[Floats, Rows]:
        """Shape (movies, 3): the factors' estimate and the two corrections, before weighting."""
        raters = self.raters
        return _parts(
            history.movies, history.stars, factors, neighbors.users, neighbors.similarities, movies, self.center,
            self.spread, self.movies.means, self.users, raters.offsets, raters.columns, raters.values,
        )  # fmt: skip


def watch_traits(vectors: Floats, counts: Offsets) -> Floats:
    """What watching alone says about users or movies: their vectors, the log of their watches, and a constant."""
    traits = np.ones((len(vectors), vectors.shape[1] + 2), np.float32)
    traits[:, :-2], traits[:, -2] = vectors, np.log1p(counts) - 4
    return traits


def infer(rows: SparseRows, center: float, spread: float, other: Side, prior: Prior) -> tuple[Side, float]:
    """One side's beliefs, given its stars and the other side: half a round of variational Bayes.

    Also returns the expected sum of squared errors. Stars that are NaN are passed over.
    """
    means, variances, error = _infer(
        rows.offsets, rows.columns, rows.values, center, spread, other.means, other.variances, *prior
    )
    return Side(means, variances), error


@kernel
def _infer(
    offsets: Offsets, columns: Rows, stars: Floats, center: float, spread: float, other_means: Floats,
    other_variances: Floats, prior_means: Floats, precisions: Floats, noise_precision: float,
) -> tuple[Floats, Floats, float]:  # fmt: skip
    size = len(precisions)
    means, variances, error = np.empty_like(prior_means), np.empty_like(prior_means), 0.0
    block, product = np.empty((_BLOCK, size), np.float32), np.empty((size, size), np.float32)
    gram, moments, doubts = np.empty((size, size), np.float32), np.empty(size, np.float32), np.empty(size, np.float32)
    targets, pulls = np.empty(_BLOCK, np.float32), np.empty(size, np.float32)
    for row in range(len(means)):
        gram[:], moments[:], doubts[:] = 0, 0, 0
        filled = 0
        for at in range(offsets[row], offsets[row + 1]):
            if at + _AHEAD < len(columns):
                for place in range(columns[at + _AHEAD] * size, (columns[at + _AHEAD] + 1) * size + 1, LINE):
                    prefetch(other_means, place)
                    prefetch(other_variances, place)
            if not np.isnan(stars[at]):
                partner = np.uint32(columns[at])
                for factor in range(size):
                    block[filled, factor] = other_means[partner, factor]
                for factor in range(size):
                    doubts[factor] += other_variances[partner, factor]
                # The partner's bias goes into the target. In its place stands the 1 that multiplies this row's bias.
                target = (stars[at] - center) / spread - other_means[partner, 0]
                block[filled, 0], targets[filled] = 1, target
                error += target * target
                filled += 1
            if filled == _BLOCK or (filled and at == offsets[row + 1] - 1):
                np.dot(block[:filled].T, block[:filled], product)
                np.dot(targets[:filled], block[:filled], pulls)
                for factor in range(size):
                    moments[factor] += pulls[factor]
                    for other in range(size):
                        gram[factor, other] += product[factor, other]
                filled = 0
        error += doubts[0]
        for factor in range(size):
            gram[factor, factor] += (doubts[factor] if factor else 0) + precisions[factor] / noise_precision
            variances[row, factor] = 1 / (gram[factor, factor] * noise_precision)
            means[row, factor] = moments[factor] + precisions[factor] / noise_precision * prior_means[row, factor]
        _solve(gram, means[row])
        for factor in range(size):
            mean, pull = means[row, factor], precisions[factor] / noise_precision
            error += mean * (pull * (prior_means[row, factor] - mean) - moments[factor])
            error += 1 / noise_precision - pull * variances[row, factor]
    return means, variances, error


@kernel
def _solve(matrix: Floats, vector: Floats) -> None:
    """Solve a positive definite system in place. At this size, LAPACK's overhead exceeds the work."""
    size, upper = len(vector), np.empty_like(vector)
    for pivot in range(size):
        for column in range(size):
            upper[column] = matrix[pivot, column]
        for below in range(pivot + 1, size):
            ratio = matrix[below, pivot] / upper[pivot]
            for column in range(size):
                matrix[below, column] -= ratio * upper[column]
            vector[below] -= ratio * vector[pivot]
    for pivot in range(size - 1, -1, -1):
        total = vector[pivot]
        for column in range(pivot + 1, size):
            total -= matrix[pivot, column] * vector[column]
        vector[pivot] = total / matrix[pivot, pivot]


@kernel
def _parts(
    watched: Rows, stars: Floats, factors: Floats, neighbors: Rows, similarities: Floats, movies: Rows, center: float,
    spread: float, movie_means: Floats, user_means: Floats, offsets: Offsets, raters: Rows, given: Floats,
) -> tuple[Floats, Rows]:  # fmt: skip
    """Each correction is a damped, weighted mean of residuals (stars less the factors' estimate).

    A neighbor weighs similarity^2 * (cosine of the two users' factors)^4; a rated movie, (that of the movies')^5.
    """
    parts, counts = np.zeros((len(movies), 3), np.float32), np.zeros(len(movies), np.int32)
    for at in range(len(movies)):
        movie, start = movie_means[movies[at]], offsets[movies[at]]
        parts[at, 0] = _estimate(factors, movie)

        theirs = raters[start : offsets[movies[at] + 1]]
        places = _places(theirs, neighbors)
        total, weights = 0.0, _TASTE_DAMPING
        for rank in range(len(neighbors) if len(theirs) else 0):
            place = start + places[rank]
            if raters[place] == neighbors[rank] and similarities[rank] > 0:
                neighbor = user_means[neighbors[rank]]
                weight = similarities[rank] ** 2 * (_likeness(factors, neighbor) ** 4 + _LEAST_WEIGHT)
                total += weight * ((given[place] - center) / spread - _estimate(neighbor, movie))
                weights += weight
                counts[at] += 1
        parts[at, 1] = total / weights

        total, weights = 0.0, _LIKENESS_DAMPING
        for own in range(len(watched)):
            if not np.isnan(stars[own]) and watched[own] != movies[at]:
                other = movie_means[watched[own]]
                weight = _likeness(movie, other) ** 5
                total += weight * ((stars[own] - center) / spread - _estimate(factors, other))
                weights += weight
        parts[at, 2] = total / weights
    return parts, counts


@kernel
def _places(ordered: Rows, wanted: Rows) -> Rows:
    """Where each of `wanted` is, if it is there. The binary searches go in step, so their cache misses overlap."""
    places, left = np.zeros(len(wanted), np.int32), len(ordered)
    while left > 1:
        half = left // 2
        for at in range(len(wanted)):
            places[at] += half * (ordered[np.uint32(places[at] + half)] <= wanted[at])
        left -= half
    return places


@kernel
def _estimate(user: Floats, movie: Floats) -> float:
    total = user[0] + movie[0] - user[0] * movie[0]
    for factor in range(len(user)):
        total += user[factor] * movie[factor]
    return float(total)


@kernel
def _likeness(first: Floats, second: Floats) -> float:
    """The cosine of two sets of factors without their biases, or 0 if that is negative."""
    product, first_squares, second_squares = -first[0] * second[0], -(first[0] ** 2), -(second[0] ** 2)
    for factor in range(len(first)):
        product += first[factor] * second[factor]
        first_squares += first[factor] * first[factor]
        second_squares += second[factor] * second[factor]
    return float(min(max(product, 0) / np.sqrt(max(first_squares * second_squares, 1e-12)), 1))


@kernel
def _combine(parts: Floats, corrections: Floats, center: float, spread: float) -> Floats:
    stars = np.empty(len(parts), np.float32)
    for at in range(len(parts)):
        stars[at] = center + spread * (parts[at, 0] + corrections[0] * parts[at, 1] + corrections[1] * parts[at, 2])
    return stars
