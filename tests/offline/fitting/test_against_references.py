"""The compiled fits, beside their definitions in dense NumPy."""

import numpy as np
import pytest
from offline.fitting.learned.moments import in_sequence, together
from offline.fitting.learned.ridge import solve_links
from reelkin.models.ranker.links import spread

from offline.compute.executor import Threads
from offline.fitting.embedding import fit_embedding
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.base.arrays import NO_ENTRIES, SparseRows
from reelkin.models.factors import Prior, Side, infer
from tests.support.tables import camps, dataset, user_rows

RIDGE = 3.0


@pytest.fixture(scope="module")
def data():
    return dataset(camps(90, 24))


@pytest.fixture(scope="module")
def watched(data):
    table = np.zeros((len(data.users), len(data.movies)))
    table[user_rows(data.ratings), data.ratings.movies] = 1
    return table


def link_table(moments, movie_count):
    links = solve_links(moments, RIDGE, SparseRows.of([NO_ENTRIES] * movie_count))
    return np.array([spread(links, np.int32([movie]), np.float32([1])) for movie in range(movie_count)])


def regress_each_on_the_others(gram, cross):
    weights, penalized = np.zeros_like(gram), gram + np.diag(RIDGE * np.sqrt(np.diag(gram) + 1))
    for target in range(len(gram)):
        others = np.arange(len(gram)) != target
        weights[others, target] = np.linalg.solve(penalized[others][:, others], cross[others, target])
    return weights


def test_links_are_ridge_weights_to_within_a_byte(data, watched):
    lengths = watched.sum(axis=1)
    gram = watched.T * np.sqrt(lengths.mean() / lengths) @ watched
    head = np.random.default_rng(0).permutation(len(gram)).astype(np.int32)
    expected = regress_each_on_the_others(gram, gram)
    found = link_table(together(data.ratings, head, dated=False, executor=Threads()), len(gram))
    assert found == pytest.approx(expected, abs=np.abs(expected).max() / 250)


def test_follows_regress_what_comes_after_each_point_on_what_came_before(data):
    size, decay = len(data.movies), 0.8
    gram, cross = np.zeros((2, size, size))
    for user in range(len(data.users)):
        movies = data.ratings.history(user).movies
        for point in range(len(movies) + 60):
            before, after = np.zeros((2, size))
            before[movies[:point]] = decay ** (point - 1.0 - np.arange(len(movies))[:point])
            after[movies[point:]] = (1 - decay) * decay ** np.arange(len(movies[point:]))
            gram += (1 - decay**2) * np.outer(before, before)
            cross += (1 - decay**2) * np.outer(before, after)
    expected = regress_each_on_the_others(gram, cross + 0.3 * cross.T)
    found = link_table(in_sequence(data.ratings, np.arange(size, dtype=np.int32), Threads()), size)
    assert found == pytest.approx(expected, abs=np.abs(expected).max() / 250)


def test_the_embedding_is_the_softened_svd(data, watched):
    weights = watched.sum(axis=0) ** -0.25
    rows = watched * weights
    _, singular, directions = np.linalg.svd(rows / np.linalg.norm(rows, axis=1, keepdims=True))
    values = singular[:12] ** 2
    expected = weights[:, None] * directions[:12].T / np.sqrt(values + values[9] + 1e-3 * values[0])
    found = fit_embedding(data.ratings, 12, 0, Threads()).projection
    assert found @ found.T == pytest.approx(expected @ expected.T, abs=1e-5)


@pytest.mark.parametrize("length", [0, 1, 256, 700])
def test_a_rows_factors_are_its_gaussian_posterior(length):
    rng, noise = np.random.default_rng(length), 2.0
    other = Side(*np.float32([rng.normal(0, 0.4, (length + 1, 6)), rng.uniform(0, 0.1, (length + 1, 6))]))
    stars = np.float32([*rng.integers(1, 6, length), np.nan])
    prior = Prior(np.float32(rng.normal(size=(1, 6))), np.float32(rng.uniform(5, 9, 6)), noise)
    found, error = infer(SparseRows.of([(np.arange(length + 1, dtype=np.int32), stars)]), 3.0, 1.5, other, prior)

    design, doubts = other.means[:length].astype(float), other.variances[:length].sum(axis=0)
    targets, bias_doubt = (stars[:length] - 3) / 1.5 - design[:, 0], doubts[0]
    design[:, 0], doubts[0] = 1, 0
    moments = design.T @ design + np.diag(doubts)
    precision = noise * moments + np.diag(prior.precisions)
    mean = np.linalg.solve(precision, noise * design.T @ targets + prior.precisions * prior.means[0])
    variances = 1 / np.diag(precision)
    expected = ((targets - design @ mean) ** 2).sum() + bias_doubt + doubts @ mean**2 + np.diag(moments) @ variances
    assert found.means[0] == pytest.approx(mean, abs=1e-4)
    assert found.variances[0] == pytest.approx(variances, rel=1e-4)
    assert error == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_the_baseline_settles_on_damped_mean_residuals(data):
    ratings, baseline = data.ratings, fit_model(data, FitOptions()).model.baseline
    user_means = np.array([baseline.user_mean(ratings.history(user)) for user in range(ratings.user_count)])
    residuals = np.bincount(ratings.movies, ratings.stars - user_means[user_rows(ratings)])
    assert baseline.mean == pytest.approx(ratings.stars.mean())
    assert baseline.movie_biases == pytest.approx(residuals / (ratings.watch_counts() + 5), abs=0.01)
