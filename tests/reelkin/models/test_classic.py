"""The classic spaces against their definitions, worked out on dense tables."""

from collections import Counter

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from offline.fitting.classic import check_options, fit_classic
from offline.fitting.holdout import stored_viewer
from offline.fitting.options import FitOptions
from reelkin.base.errors import InputError
from reelkin.models.names import Aggregate, SpaceName
from reelkin.recommend.predict import predict
from tests.support.tables import CLASSIC, dataset, model_of, rows_of, user_rows, viewer_of

SPARSE = [space for space in CLASSIC if space != SpaceName.LPP]

tables = st.dictionaries(
    st.tuples(st.sampled_from("abcdefghi"), st.sampled_from("uvwxyz")),
    st.sampled_from([None, -1.0, 0.0, 1.0, 2.5, 4.0, 5.0]),
    min_size=8,
).map(lambda cells: dataset([(*pair, stars) for pair, stars in cells.items()]))


def dense(data):
    """Users by movies, with NaN for a gap: the watches, and the stars."""
    watches, stars = np.full((2, len(data.users), len(data.movies)), np.nan)
    cells = user_rows(data.ratings), data.ratings.movies
    watches[cells], stars[cells] = 1, data.ratings.stars
    return watches, stars


def cosines(vectors):
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    return unit @ unit.T


def weights_of(space, table):
    vectors = np.nan_to_num(table, nan=0.1 if space == SpaceName.COSINE_DEFAULT else 0)
    if space == SpaceName.EUCLIDEAN:
        return 1 / (1 + cdist(vectors, vectors))
    return cosines(vectors)


def nearest(weights, user, among, count):
    others = [other for other in among if other != user and weights[user, other] > 1e-9]
    return sorted(others, key=lambda other: (-round(weights[user, other], 9), other))[:count]


def aggregated(aggregate, stars, weights):
    if aggregate == Aggregate.MAJORITY:
        return max(Counter(stars).items(), key=lambda item: (item[1], item[0]))[0]
    return np.average(stars, weights=weights if aggregate == Aggregate.WEIGHTED else None)


def lpp_cosines(table, dimensions):
    rows = np.nan_to_num(table)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    squared, joined = cdist(rows, rows, "sqeuclidean"), np.zeros((len(rows), len(rows)), bool)
    closeness = cosines(rows)
    for user in range(len(rows)):
        joined[user, nearest(closeness, user, range(len(rows)), 10)] = True
    joined |= joined.T
    edges = np.exp(-squared / squared[joined].mean()) * joined
    degrees = np.diag(edges.sum(axis=1))
    span = scipy.linalg.orth(rows.T)
    reduced = rows @ span
    _, solutions = scipy.linalg.eigh(reduced.T @ (degrees - edges) @ reduced, reduced.T @ degrees @ reduced)
    projection = span @ solutions[:, :dimensions]
    return cosines(rows @ (projection / np.linalg.norm(projection, axis=0)))


def assert_lists_match(data, space, weights, count):
    watched = np.nan_to_num(dense(data)[0])
    for user in range(len(data.users)):
        viewer, expected = stored_viewer(data.ratings, user), nearest(weights, user, range(len(data.users)), count)
        found = space.neighbors(viewer)
        assert found.users.tolist() == expected
        assert found.similarities == pytest.approx(weights[user, expected], abs=1e-4)
        assert space.scores(viewer) == pytest.approx(watched[expected].sum(axis=0) / max(len(expected), 1))


def assert_ratings_match(data, space, weights, count, aggregate):
    stars, movies = dense(data)[1], np.arange(len(data.movies), dtype=np.int32)
    for user in range(len(data.users))[:40]:
        found = space.predict(stored_viewer(data.ratings, user), movies)
        for movie in movies:
            raters = [] if np.isnan(stars[user]).all() else np.flatnonzero(~np.isnan(stars[:, movie]))
            voters = nearest(weights, user, raters, count)
            assert (found.neighbors[movie], found.personal[movie]) == (len(voters), bool(voters))
            if voters:
                expected = aggregated(aggregate, stars[voters, movie], weights[user, voters])
                assert found.ratings[movie] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("name", SPARSE)
@given(data=tables, count=st.integers(1, 9), aggregate=st.sampled_from(Aggregate))
def test_sparse_spaces_match_the_definitions(name, data, count, aggregate):
    space, _ = fit_classic(data, FitOptions(name, count, aggregate))
    watches, stars = dense(data)
    assert_lists_match(data, space, weights_of(name, watches), count)
    assert_ratings_match(data, space, weights_of(name, stars), count, aggregate)


@pytest.mark.parametrize(
    ("users", "movies", "each"), [(60, 24, 8), (24, 60, 20), (300, 150, 3)], ids=["full rank", "singular", "sparse"]
)
def test_lpp_matches_the_generalized_eigenproblem(users, movies, each):
    rng = np.random.default_rng(0)
    picks = [(user, movie) for user in range(users) for movie in rng.choice(movies, each, replace=False)]
    data = dataset([(str(user), str(movie), rng.uniform(1, 5)) for user, movie in picks])
    space, choices = fit_classic(data, FitOptions(SpaceName.LPP, 4, dimensions=6))
    watches, stars = dense(data)
    assert choices["dimensions"] == 6
    assert_lists_match(data, space, lpp_cosines(watches, 6), 4)
    assert_ratings_match(data, space, lpp_cosines(stars, 6), 4, Aggregate.WEIGHTED)


@pytest.mark.parametrize("name", CLASSIC)
def test_a_crowd_of_equal_users_is_cut_by_id(name):
    twins = [(f"u{number:03}", movie, 4.0) for number in range(60) for movie in "xy"]
    others = [(f"v{number}", movie, 4.0) for number in range(9) for movie in "xyz"]
    model = model_of([*twins, *others, ("z", "x", 4.0), ("z", "y", 4.0)], name, neighbors=5)
    assert model.space.neighbors(viewer_of(model, "z")).users.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("name", CLASSIC)
def test_a_users_own_rating_does_not_vote(name):
    model = model_of("a,x,5 a,y,4 a,z,4 b,x,1 b,y,4 b,z,4", name, neighbors=1)
    assert predict(model, viewer_of(model, "a"), rows_of(model, "x")).ratings.tolist() == [1]


def test_a_rating_of_zero_votes():
    model = model_of("a,y,4 b,x,0 b,y,4 c,x,3 c,y,4", SpaceName.COSINE, aggregate=Aggregate.MEAN)
    ratings, neighbors, _ = predict(model, viewer_of(model, "a"), rows_of(model, "x"))
    assert (ratings.tolist(), neighbors.tolist()) == ([1.5], [2])


@pytest.mark.parametrize(("name", "personal"), [(SpaceName.COSINE, False), (SpaceName.COSINE_DEFAULT, True)])
def test_users_with_nothing_in_common_compare_only_with_a_default(name, personal):
    model = model_of("a,x,5 b,y,1 c,x,4", name)
    viewer, movies = viewer_of(model, "a"), rows_of(model, "y")
    found = predict(model, viewer, movies)
    assert found.personal.tolist() == [personal]
    assert found.ratings == pytest.approx([1] if personal else model.biases.predict(viewer.history, movies))


def test_each_use_has_its_default_k_until_one_is_given():
    data = dataset([(str(user), "x", 3.0) for user in range(250)])
    viewer = stored_viewer(data.ratings, 0)
    for given_count, expected in ((None, (200, 15)), (40, (40, 40)), (2_000, (249, 249))):
        space, _ = fit_classic(data, FitOptions(SpaceName.COSINE, given_count))
        voters = space.predict(viewer, viewer.history.movies).neighbors[0]
        assert (len(space.neighbors(viewer).users), voters) == expected


@pytest.mark.parametrize(("name", "reason"), [*((name, "does not apply") for name in SPARSE), ("lpp", "at most 500")])
def test_dimensions_are_refused_with_the_reason(name, reason):
    with pytest.raises(InputError, match=reason):
        check_options(FitOptions(name, dimensions=501))
