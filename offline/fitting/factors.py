"""Fits latent factors by variational Bayes, which sets its own regularization."""

import numpy as np

from offline.compute.executor import Executor, one_blas_thread, shards
from reelkin.base.arrays import Floats, Offsets, SparseRows
from reelkin.data.ratings import Ratings
from reelkin.models.biases import Baseline
from reelkin.models.factors import Prior, RatingModel, Side, infer, watch_traits

FACTORS = 32

_REGRESSION_RIDGE = 1.0
_HALF_TRUST = 50  # ratings at which a row counts half in the fit of the prior
_PSEUDO_ROWS = 2.0  # what the first guess at a precision is worth
_USER_PRECISION, _MOVIE_PRECISION, _BIAS_PRECISION, _NOISE_PRECISION = 10.0, 100.0, 10.0, 1.6
_FIRST_SCALE = 0.7


class _Half:
    """The users or the movies. Each row's prior mean is a regression on what watching alone says."""

    def __init__(self, vectors: Floats, counts: Offsets, first_scale: float, precision: float) -> None:
        """At first, factor f is `first_scale` times dimension f - 1 of the vectors."""
        self._traits = watch_traits(vectors, counts)
        self._trust = (counts / (counts + _HALF_TRUST)).astype(np.float32)
        self._gram = (self._traits.T * self._trust) @ self._traits + _REGRESSION_RIDGE * np.eye(self._traits.shape[1])
        self.regression = first_scale * np.eye(len(self._gram), FACTORS, 1, np.float32)
        self.regression[-2:] = 0
        self.precisions = self._first_precisions = np.array([_BIAS_PRECISION, *[precision] * (FACTORS - 1)], np.float32)
        self.prior_means = self._traits @ self.regression
        self.beliefs = Side(self.prior_means, np.zeros_like(self.prior_means))

    def fit_prior(self) -> None:
        beliefs, trust = self.beliefs, self._trust
        with one_blas_thread():
            moments = self._traits.T @ (beliefs.means * trust[:, None])
            self.regression = np.linalg.solve(self._gram, moments).astype(np.float32)
            self.prior_means = self._traits @ self.regression
            scatter = trust @ ((beliefs.means - self.prior_means) ** 2 + beliefs.variances)
        self.precisions = (trust.sum() + _PSEUDO_ROWS) / (scatter + _PSEUDO_ROWS / self._first_precisions)


class Factorization:
    """A fit in progress. Later rounds may see more ratings than earlier ones."""

    def __init__(self, ratings: Ratings, baseline: Baseline, user_vectors: Floats, movie_vectors: Floats) -> None:
        squares = (ratings.star_sample() - baseline.mean) ** 2
        self._center, self._spread = baseline.mean, float(np.sqrt(squares.mean())) if squares.any() else baseline.span
        self._noise_precision = _NOISE_PRECISION
        self._users = _Half(user_vectors, np.diff(ratings.offsets), 0, _USER_PRECISION)
        self._movies = _Half(movie_vectors, ratings.watch_counts(), _FIRST_SCALE, _MOVIE_PRECISION)

    def run(self, ratings: Ratings, rounds: int, executor: Executor) -> RatingModel:
        """Ends on the users, so that each has the factors that serving would infer from their history."""
        users, movies = self._users, self._movies
        by_user = SparseRows(ratings.offsets, ratings.movies, ratings.stars)
        by_movie = ratings.by_movie(ratings.stars, executor.empty)
        self._update(users, by_user, movies, executor)
        for _ in range(rounds):
            users.fit_prior()
            error = self._update(movies, by_movie, users, executor)
            self._noise_precision = (len(by_movie.values) + _PSEUDO_ROWS) / (error + _PSEUDO_ROWS / _NOISE_PRECISION)
            movies.fit_prior()
            self._update(users, by_user, movies, executor)
        return RatingModel(
            self._center, self._spread, movies.beliefs, users.beliefs.means, by_movie, users.regression,
            users.precisions, self._noise_precision, np.zeros(2, np.float32),
        )  # fmt: skip

    def _update(self, half: _Half, rows: SparseRows, other: _Half, executor: Executor) -> float:
        prior = Prior(half.prior_means, half.precisions, self._noise_precision)
        arguments = rows, self._center, self._spread, other.beliefs, prior
        sides, errors = zip(*executor.map(_infer_shard, shards(rows.offsets), *arguments), strict=True)
        half.beliefs = Side(np.vstack([side.means for side in sides]), np.vstack([side.variances for side in sides]))
        return max(float(sum(errors)), 0.0)


def _infer_shard(
    span: range, rows: SparseRows, center: float, spread: float, other: Side, prior: Prior
) -> tuple[Side, float]:
    shard = SparseRows(rows.offsets[span.start : span.stop + 1], rows.columns, rows.values)
    return infer(shard, center, spread, other, prior._replace(means=prior.means[span.start : span.stop]))
