"""The compiled fits, beside their definitions in dense NumPy."""

import numpy as np
import pytest

from offline.compute.executor import Threads
from offline.fitting.ranker.blend import add_gradient, zero_blend
from offline.fitting.ranker.moments import in_sequence, together
from offline.fitting.ranker.ridge import solve_weights
from reelkin.base.arrays import NO_ENTRIES, SparseRows
from reelkin.models.config import RankerConfig
from reelkin.models.ranker.blend import UNITS, forward
from reelkin.models.ranker.encoder import Encoded
from tests.support.tables import camps, dataset, watch_table

RIDGE = 3.0


@pytest.fixture(scope="module")
def data():
    return dataset(camps(90, 24))


@pytest.fixture(scope="module")
def watched(data):
    return watch_table(data)


def weight_table(moments, movie_count):
    links = solve_weights(moments, RIDGE, SparseRows.of([NO_ENTRIES] * movie_count))
    one = np.float32([1])
    return np.array([links.spread(Encoded(np.int32([movie]), one, one, one))[:-1] for movie in range(movie_count)])


def regress_each_on_the_others(gram, cross):
    weights, penalized = np.zeros_like(gram), gram + np.diag(RIDGE * np.sqrt(np.diag(gram) + 1))
    for target in range(len(gram)):
        others = np.arange(len(gram)) != target
        weights[others, target] = np.linalg.solve(penalized[others][:, others], cross[others, target])
    return weights


def test_the_gram_matrix_counts_the_pairs_within_the_head():
    data, head = dataset(camps(90, 100)), 70
    watched, columns = watch_table(data), np.random.default_rng(0).permutation(len(data.movies)).astype(np.int32)
    lengths, leading = watched.sum(axis=1), watched[:, columns.argsort()[:head]]
    expected = leading.T * np.sqrt(lengths.mean() / lengths) @ leading
    assert together(data.ratings, columns, head, RankerConfig(), Threads()).gram == pytest.approx(expected, rel=1e-5)


def test_ease_gives_ridge_weights_to_within_a_byte(data, watched):
    lengths = watched.sum(axis=1)
    gram = watched.T * np.sqrt(lengths.mean() / lengths) @ watched
    places = np.random.default_rng(0).permutation(len(gram)).astype(np.int32)
    expected = regress_each_on_the_others(gram, gram)
    found = weight_table(together(data.ratings, places, len(gram), RankerConfig(), Threads()), len(gram))[
        np.ix_(places, places)
    ]
    assert found == pytest.approx(expected, abs=np.abs(expected).max() / 250)


def test_next_item_regresses_what_comes_after_each_point_on_what_came_before(data):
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
    found = weight_table(
        in_sequence(data.ratings, np.arange(size, dtype=np.int32), size, RankerConfig(), Threads()), size
    )
    assert found == pytest.approx(expected, abs=np.abs(expected).max() / 250)


def dense_odds(blend, features, context):
    units = np.maximum(features.T @ blend.inner.astype(float) + context @ blend.shifts, 0)
    return context @ blend.linear @ features + context @ blend.offset + units @ blend.outer[0]


def test_the_blends_gradient_is_that_of_its_loss():
    rng, (flat, blend), (gradient, parts) = np.random.default_rng(0), zero_blend(5, 3), zero_blend(5, 3)
    flat[:] = rng.normal(0, 0.3, len(flat))
    features, contexts = rng.normal(size=(4, 5, 7)).astype("f4"), rng.normal(size=(4, 3)).astype("f4")
    hits, weights = (rng.random((4, 7)) < 0.3).astype("f4"), rng.uniform(0.5, 1, (4, 7)).astype("f4")
    weights[1, 4:] = 0  # padding

    def loss(at, step):
        before, flat[at] = flat[at], flat[at] + step
        odds = np.array(
            [dense_odds(blend, *case) for case in zip(features.astype(float), contexts.astype(float), strict=True)]
        )
        moved, flat[at] = float(flat[at]), before
        return np.sum(weights * (np.logaddexp(0, odds) - hits * odds)), moved

    add_gradient(blend, features, contexts, hits, weights, np.arange(4), parts)
    sides = np.array([np.subtract(loss(at, 1e-5), loss(at, -1e-5)) for at in range(len(flat))])
    assert gradient == pytest.approx(sides[:, 0] / sides[:, 1], abs=1e-3)

    odds = np.empty(7, np.float32)
    forward(*blend, features[0], contexts[0], odds, np.empty((7, UNITS), np.float32))
    assert odds == pytest.approx(dense_odds(blend, features[0], contexts[0]), abs=1e-4)
