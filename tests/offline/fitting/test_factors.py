"""The compiled parts of the rating model and the embedding, beside their definitions in dense NumPy."""

import numpy as np
import pytest

from offline.compute.executor import Threads
from offline.fitting.biases import fit_biases
from offline.fitting.embedding import fit_embedding
from offline.fitting.ranker.tail import tail_weights
from reelkin.models.audiences import Audiences
from reelkin.models.factors import FACTORS, TO_THE_END, Posterior, Prior, infer
from tests.support.tables import camps, dataset, user_rows, watch_table


@pytest.fixture(scope="module")
def data():
    return dataset(camps(90, 40))


@pytest.fixture(scope="module")
def watched(data):
    return watch_table(data)


def test_the_embedding_is_the_softened_svd(data, watched):
    weights = watched.sum(axis=0) ** -0.25
    rows = watched * weights
    _, singular, directions = np.linalg.svd(rows / np.linalg.norm(rows, axis=1, keepdims=True))
    values = singular[:24] ** 2
    expected = weights[:, None] * directions[:24].T / np.sqrt(values + values[9] + 1e-3 * values[0])
    found = fit_embedding(data.ratings, 24, 0, Threads()).projection
    assert found @ found.T == pytest.approx(expected @ expected.T, abs=1e-5)


def test_with_every_dimension_the_loadings_give_back_the_watches(data, watched):
    embedding = fit_embedding(data.ratings, 40, 0, Threads())
    assert watched @ embedding.projection @ embedding.loadings.T == pytest.approx(watched, abs=1e-3)


def test_the_tail_links_to_the_most_alike_audiences(data, watched):
    weights = watched.sum(axis=1) ** -0.5
    shares = watched.T * weights @ watched / (weights @ watched)[:, None]
    alike = (shares - weights @ watched / weights.sum()) / np.sqrt(watched.sum(axis=0) + 10)
    audiences, rows = Audiences.of(data.ratings), np.arange(40, dtype=np.int32)
    links = tail_weights(data.ratings, audiences, rows, rows, 12, Threads())
    assert not links.offsets[:13].any()
    for movie, watchers in list(enumerate(watched.sum(axis=0)))[12:]:
        assert audiences.likeness(movie) == pytest.approx(alike[movie] * np.sqrt(watchers + 10), abs=1e-5)
        expected = np.maximum(alike[movie], 0) * (rows != movie)
        found = np.bincount(*links.row(movie), minlength=40)
        assert found == pytest.approx(expected / expected.sum() * watchers / (watchers + 20), abs=1e-5)


@pytest.mark.parametrize("length", [0, 1, 20, 700])
def test_a_rows_factors_are_its_gaussian_posterior(length):
    rng, noise, shape = np.random.default_rng(length), 2.0, (length + 1, FACTORS)
    other = Posterior(*np.float32([rng.normal(0, 0.4, shape), rng.uniform(0, 0.1, shape)]))
    given = np.float32([*rng.normal(size=length), np.nan, 1])  # then a watch, and a movie that is not known
    prior = Prior(np.float32(rng.normal(size=(1, FACTORS))), np.float32(rng.uniform(5, 9, FACTORS)), noise)
    found = Posterior(*np.float32(rng.normal(size=(2, 1, FACTORS))))
    error = infer(
        np.array([0, len(given)]), np.arange(len(given), dtype="i4"), given, *other, *prior, *found, TO_THE_END
    )

    design, unsure = other.means[:length].astype(float), other.variances[:length].sum(axis=0)
    targets, unsure_bias = given[:length] - design[:, 0], unsure[0]
    design[:, 0], unsure[0] = 1, 0
    moments = design.T @ design + np.diag(unsure)
    precision = noise * moments + np.diag(prior.precisions)
    mean = np.linalg.solve(precision, noise * design.T @ targets + prior.precisions * prior.means[0])
    variances = 1 / np.diag(precision)
    expected = ((targets - design @ mean) ** 2).sum() + unsure_bias + unsure @ mean**2 + np.diag(moments) @ variances
    assert found.means[0] == pytest.approx(mean, abs=1e-4)
    assert found.variances[0] == pytest.approx(variances, rel=1e-4)
    assert error == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_biases_settle_on_damped_mean_residuals(data):
    ratings, users, biases = data.ratings, user_rows(data.ratings), fit_biases(data.ratings, data.scale)
    centered = (ratings.stars - ratings.stars.mean()) / data.scale.span
    by_movie = np.bincount(ratings.movies, centered - biases.users[users]) / (ratings.watch_counts() + 5)
    by_user = np.bincount(users, centered - biases.movies[ratings.movies]) / (np.diff(ratings.offsets) + 5)
    assert biases.movies == pytest.approx(by_movie, abs=1e-5)
    assert biases.users == pytest.approx(by_user, abs=0.003)
