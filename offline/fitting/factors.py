"""Fits latent factors by variational Bayes, which sets its own regularization."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offline.compute.executor import Executor, one_blas_thread, shards
from offline.compute.memory import aligned, aligned_zeros
from offline.fitting.embedding import Embedding
from reelkin.base.arrays import Floats, Offsets, SparseRows
from reelkin.data.events import Kind
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale, opinions
from reelkin.models.factors import FACTORS, TO_THE_END, Posterior, Prior, infer
from reelkin.models.rating_model import RatingModel
from reelkin.models.user_factors import FactorModel, watch_features

_STEPS = 3  # of conjugate gradients in a round
_OVERSHOOT = 1.5  # going this much of the way each round about halves the rounds needed
_REGRESSION_RIDGE = 0.5
_HALF_TRUST = 20  # opinions at which a row counts half in the fit of the prior
_FIRST_SCALE = 0.7

# First guesses, each worth `_PSEUDO_ROWS`. The leading factors start wide: were all alike, none would be wide enough
# to catch on in sparse data, and the prior would shrink them all to nothing.
_PSEUDO_ROWS = 2.0
_NOISE_PRECISION = 1.6
_WIDENING = np.minimum(np.arange(1, FACTORS) / 16, 1)
_USER_PRECISIONS = np.array([10, *8 * _WIDENING], np.float32)
_MOVIE_PRECISIONS = np.array([10, *40 * _WIDENING], np.float32)


class Standardized(NamedTuple):
    ratings: Ratings  # undated, and with opinions for stars, at a mean of 0 and a deviation of 1
    scale: Scale
    center: float  # the mean and the deviation that the opinions had
    spread: float


def standardized(ratings: Ratings, scale: Scale, executor: Executor) -> Standardized:
    sample, standard = ratings.opinion_sample(scale), executor.empty(len(ratings), np.float32)
    center, spread = (float(sample.mean()), max(float(sample.std()), 1e-3)) if len(sample) else (0.5, 0.25)
    for users in shards(ratings.offsets):
        rows = slice(ratings.offsets[users.start], ratings.offsets[users.stop])
        standard[rows] = (opinions(ratings.stars[rows], ratings.kinds[rows], *scale) - center) / spread
    return Standardized(replace(ratings, stars=standard, times=None), scale, center, spread)


class _Half:
    """The users or the movies. A prior mean is a regression on features that know of watches and not of stars."""

    def __init__(self, means: Floats, precisions: Floats) -> None:
        self.posterior, self._prior_means = Posterior(means, np.zeros_like(means)), means
        self.precisions = self._first_precisions = precisions

    def observe(self, rows: SparseRows, features: Floats, counts: Offsets) -> None:
        self.rows, self._features = rows, features
        self._trust = (counts / (counts + _HALF_TRUST)).astype(np.float32)
        self._gram = (features.T * self._trust) @ features + _REGRESSION_RIDGE * np.eye(features.shape[1])

    def forget(self) -> None:
        """Frees what was observed, so that it is never held twice."""
        del self.rows, self._features

    def fit_prior(self) -> None:
        (means, variances), trust = self.posterior, self._trust
        self.regression = np.linalg.solve(self._gram, self._features.T @ (means * trust[:, None])).astype(np.float32)
        self._prior_means = self._features @ self.regression
        scatter = trust @ ((means - self._prior_means) ** 2 + variances)
        self.precisions = (trust.sum() + _PSEUDO_ROWS) / (scatter + _PSEUDO_ROWS / self._first_precisions)

    def update(self, other: "_Half", noise_precision: float, executor: Executor, *, last: bool = False) -> float:
        """Returns the expected sum of squared errors."""
        prior, before = Prior(self._prior_means, self.precisions, noise_precision), self.posterior.means
        arguments = self.rows, other.posterior, prior, before, TO_THE_END if last else _STEPS
        spans, after = shards(self.rows.offsets), Posterior(aligned_zeros(before.shape), aligned_zeros(before.shape))
        total = 0.0
        for span, (means, variances, error) in zip(spans, executor.map(_infer_shard, spans, *arguments), strict=True):
            rows = slice(span.start, span.stop)
            after.means[rows] = means if last else before[rows] + _OVERSHOOT * (means - before[rows])
            after.variances[rows], total = variances, total + error
        self.posterior = after
        return max(total, 0.0)


class Factorization:
    """A fit in progress. A later run goes on from an earlier one, and may see more ratings."""

    def __init__(self, embedding: Embedding, user_count: int) -> None:
        self._embedding, self._noise_precision = embedding, _NOISE_PRECISION
        first = embedding.movie_vectors @ np.eye(embedding.movie_vectors.shape[1], FACTORS, 1, np.float32)
        self._users = _Half(np.zeros((user_count, FACTORS), np.float32), _USER_PRECISIONS)
        self._movies = _Half(_FIRST_SCALE * first, _MOVIE_PRECISIONS)

    def run(self, standard: Standardized, rounds: int, weights: Floats, executor: Executor) -> RatingModel:
        """Ends on the users, so that each has the factors that serving would infer from their history."""
        (ratings, scale, center, spread), given = standard, standard.ratings.stars
        users, movies, watchers = self._users, self._movies, ratings.watch_counts()
        watchers -= np.bincount(ratings.movies[ratings.kinds >= Kind.SAVED.value], minlength=len(watchers))
        by_user, by_movie = SparseRows(ratings.offsets, ratings.movies, given), ratings.by_movie(given, executor.empty)
        with one_blas_thread():
            user_features, projection = self._user_features(ratings, executor)
            movie_features = [self._embedding.movie_vectors, np.log1p(watchers) - 4, np.ones(len(watchers))]
            counts = ratings.count_by_user(~np.isnan(given))
            users.observe(by_user, user_features, counts)
            movies.observe(by_movie, np.column_stack(movie_features).astype(np.float32), np.diff(by_movie.offsets))
            users.update(movies, self._noise_precision, executor)
            for left in reversed(range(rounds)):
                users.fit_prior()
                error = movies.update(users, self._noise_precision, executor)
                self._noise_precision = (len(by_movie.values) + _PSEUDO_ROWS) / (
                    error + _PSEUDO_ROWS / _NOISE_PRECISION
                )
                movies.fit_prior()
                movies.posterior.means[watchers == 0] = 0
                users.update(movies, self._noise_precision, executor, last=not left)
        users.forget()
        movies.forget()
        typical = (counts @ users.posterior.means / max(counts.sum(), 1)).astype(np.float32)
        effects = projection @ users.regression[:-2], users.regression[-2:]
        factors = FactorModel(
            scale, center, spread, movies.posterior, *effects, users.precisions, self._noise_precision
        )
        return RatingModel(factors, users.posterior.means, typical, by_movie, weights)

    def _user_features(self, ratings: Ratings, executor: Executor) -> tuple[Floats, Floats]:
        """Also returns the projection that makes them, scaled so that their mean square is about 1."""
        projection, lengths = self._embedding.projection, np.diff(ratings.offsets)
        features, spans = np.empty((ratings.user_count, projection.shape[1] + 2), np.float32), shards(ratings.offsets)
        for span, part in zip(spans, executor.map(_shard_features, spans, ratings, aligned(projection)), strict=True):
            features[span.start : span.stop] = part
        vectors = features[:, :-2]
        size = float(np.sqrt(np.einsum("ij,ij->i", vectors, vectors) @ lengths / len(ratings))) or 1.0
        vectors /= size
        return features, projection / size


def _shard_features(users: range, ratings: Ratings, projection: Floats) -> Floats:
    features = np.zeros((len(users), projection.shape[1] + 2), np.float32)
    watch_features(ratings.offsets[users.start : users.stop + 1], ratings.movies, ratings.kinds, projection, features)
    return features


def _infer_shard(
    span: range, rows: SparseRows, other: Posterior, prior: Prior, means: Floats, steps: int
) -> tuple[Floats, Floats, float]:
    part = slice(span.start, span.stop)
    own = Posterior(means[part].copy(), np.empty_like(means[part]))
    offsets, (prior_means, precisions, noise_precision) = rows.offsets[span.start : span.stop + 1], prior
    error = infer(
        offsets, rows.columns, rows.values, *other, prior_means[part], precisions, noise_precision, *own, steps
    )
    return *own, error
