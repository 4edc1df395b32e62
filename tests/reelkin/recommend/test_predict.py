"""Predicted stars: for any history and any movie, and as live ratings arrive."""

from dataclasses import replace

import numpy as np
import pytest

from offline.fitting.biases import fit_biases
from reelkin.base.errors import NoRatingsError
from reelkin.catalog.movie import Movie
from reelkin.data.events import Kind
from reelkin.data.history import NO_HISTORY, History
from reelkin.models.names import SpaceName
from reelkin.models.space import Viewer
from reelkin.recommend.predict import predict
from tests.support.studio import NOW, USERS, added, film, rated_live, visitor
from tests.support.tables import model_of, rows_of, viewer_of

HORROR_FAN, WESTERN_FAN = "u000", "u001"
HORRORS = ["Horror0", "Horror2", "Horror4"]


def stars(model, viewer, *rows):
    viewer = viewer_of(model, viewer) if isinstance(viewer, str) else viewer
    return predict(model, viewer, np.int32(rows)).ratings


def test_a_prediction_is_its_documented_sum(model):
    fit, viewer, movie = model.rating_model, viewer_of(model, WESTERN_FAN), model.data.movies.row("Western7")
    center, spread, means = fit.factors.center, fit.factors.spread, fit.factors.movies.means
    user, factors = fit.users[viewer.user_row], model.factors(np.int32([movie]))[0]

    def estimate(user, movie):
        return center + spread * (user[0] + movie[0] + user[1:] @ movie[1:])

    def cosine(first, second):
        return max(first[1:] @ second[1:] / np.linalg.norm(first[1:]) / np.linalg.norm(second[1:]), 0)

    def damped_mean(pairs, damping):
        return sum(weight * miss for weight, miss in pairs) / (sum(weight for weight, _ in pairs) + damping)

    def opinions(history):
        return dict(zip(history.movies, (history.stars - 1) / 4, strict=True))

    by_neighbors = [
        (near**2 * (cosine(user, fit.users[other]) ** 4 + 0.001), given[movie] - estimate(fit.users[other], factors))
        for other, near in zip(*model.space.neighbors(viewer), strict=True)
        if movie in (given := opinions(model.data.ratings.history(other))) and near > 0
    ]
    by_movies = [
        (cosine(factors, means[other]) ** 5, given - estimate(user, means[other]))
        for other, given in opinions(viewer.history).items()
        if other != movie
    ]
    plain = (model.biases.predict(viewer.history, np.int32([movie]))[0] - 1) / 4
    terms = plain, estimate(user, factors) - plain, damped_mean(by_neighbors, 0.5), damped_mean(by_movies, 1)
    parts = fit.parts(
        model.biases, viewer.history, user, model.space.neighbors(viewer), np.int32([movie]), factors[None]
    )
    assert parts.terms[0] == pytest.approx(terms, abs=1e-5)
    assert parts.neighbors[0] == len(by_neighbors) > 0
    assert stars(model, viewer, movie) == pytest.approx(1 + 4 * fit.weights @ terms, abs=1e-4)


@pytest.mark.parametrize(("kind", "rating"), [(Kind.LIKED, 4.6), (Kind.DISLIKED, 1.4)])
def test_a_like_is_a_high_rating_and_a_dislike_a_low_one(model, kind, rating):
    rated, rows = visitor(model, HORRORS, rating), rows_of(model, "Horror6", "Western6")
    thumbed = Viewer(History.of(rated.history.movies)._replace(kinds=np.full(3, kind, np.uint8)), NOW)
    assert stars(model, thumbed, *rows) == pytest.approx(stars(model, rated, *rows), abs=1e-4)


def test_likes_in_the_input_count_as_those_ratings(model):
    ratings, scale = model.data.ratings, model.data.scale
    loved = ratings.stars == 5
    liked = replace(ratings, stars=np.where(loved, np.nan, ratings.stars), kinds=np.uint8(loved * Kind.LIKED))
    rated = replace(ratings, stars=np.where(loved, 4.6, ratings.stars))
    assert fit_biases(liked, scale).movies == pytest.approx(fit_biases(rated, scale).movies, abs=1e-6)


def test_a_movie_with_no_ratings_is_predicted_from_its_details(model):
    edited, horror, western = added(model, film("x", "Horror", 0), film("y", "Western", 0))
    for rows in ((horror, western), rows_of(model, "oldHorror0", "oldWestern0")):
        assert predict(edited, viewer_of(model, HORROR_FAN), np.int32(rows)).personal.all()
        assert stars(edited, HORROR_FAN, *rows) == pytest.approx([4.7, 1.5], abs=0.7)
        assert stars(edited, WESTERN_FAN, *rows) == pytest.approx([1.5, 4.7], abs=0.7)


def test_a_movie_of_which_nothing_is_known_gets_the_users_usual_rating(model):
    edited, blank = added(model, Movie("x", "Qwzx"))
    viewer, rows = viewer_of(model, HORROR_FAN), np.int32([blank, 10**6])
    answer = predict(edited, viewer, rows)
    assert not answer.personal.any()
    assert answer.ratings == pytest.approx(model.biases.predict(viewer.history, rows))
    assert not predict(model, Viewer(NO_HISTORY, NOW), rows_of(model, "Horror6")).personal.any()


def test_unknown_rows_in_a_history_teach_no_taste(model):
    known = visitor(model, HORRORS).history
    longer = History.of([*known.movies, 10**6], 5)
    factors = (model.rating_model.user_factors(Viewer(history, NOW)) for history in (known, longer))
    assert next(factors) == pytest.approx(next(factors))
    assert np.isfinite(stars(model, Viewer(longer, NOW), 0, 10**6)).all()


def test_the_first_ratings_of_a_new_movie_take_over_step_by_step(model):
    edited, movie = added(model, film("x", "Horror", 0))
    path = [
        stars(rated_live(edited, range(count), movie, 1), HORROR_FAN, movie)[0] for count in (0, 1, 2, 5, 20, USERS)
    ]
    assert path == sorted(path, reverse=True)
    assert 0 < path[0] - path[1] < 0.6
    assert path[-1] < 2


def test_live_ratings_move_a_bias_as_a_build_would(model):
    ratings, movie = model.data.ratings, model.data.movies.row("Western3")
    others = [user for user in range(60) if movie not in ratings.history(user).movies]
    shift = rated_live(model, others, movie, 5).biases.shifts[movie]
    ends = ratings.offsets[np.add(others, 1)]
    rebuilt = replace(
        ratings,
        offsets=ratings.offsets + np.searchsorted(others, np.arange(USERS + 1)),
        **{
            name: np.insert(getattr(ratings, name), ends, new)
            for name, new in (("movies", movie), ("stars", 5), ("kinds", 0))
        },
    )
    assert shift == pytest.approx(
        fit_biases(rebuilt, model.data.scale).movies[movie] - model.biases.movies[movie], rel=0.1
    )


def test_five_new_accounts_count_for_less_than_one_regular(model):
    edited, movie = added(model, film("x", "Horror", 0))
    before, pushed, regular = (
        stars(rated_live(edited, users, movie, 1), HORROR_FAN, movie)[0] for users in ([], range(USERS, USERS + 5), [7])
    )
    assert regular < pushed < before


def test_a_removed_rating_takes_its_part_back(model):
    movie = model.data.movies.row("once")
    emptied = rated_live(model, [], movie, 1, dropped=np.flatnonzero(model.data.ratings.movies == movie)).biases
    assert emptied.shifts[movie] == pytest.approx(-emptied.movies[movie], abs=1e-6)
    undone = rated_live(rated_live(model, range(50), movie, 1), [], movie, 1)
    assert stars(undone, HORROR_FAN, movie) == stars(model, HORROR_FAN, movie)


def test_watches_alone_predict_nothing():
    watches = model_of([("a", "x", None), ("b", "x", None)], SpaceName.LEARNED)
    with pytest.raises(NoRatingsError):
        predict(watches, viewer_of(watches, "a"), np.int32([0]))
