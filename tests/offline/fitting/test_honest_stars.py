"""The summary's RMSE beside that on ratings which the build never saw, over shapes of data."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest

from offline.compute.executor import Threads
from offline.fitting.embedding import fit_embedding
from offline.fitting.factors import Factorization, standardized
from offline.fitting.holdout import hold_out_ratings, stored_viewer
from offline.fitting.model import fit_model
from offline.fitting.options import FitOptions
from reelkin.recommend.predict import predict
from tests.support.tables import dataset


class Shape(NamedTuple):
    users: int
    movies: int
    length: int  # of each history
    factors: int  # that are planted; with none, the stars are uniform noise


SHAPES = {
    "dense and narrow": Shape(300, 40, 32, 3),
    "sparse and wide": Shape(500, 900, 20, 2),
    "short histories": Shape(2500, 60, 3, 1),
    "noise": Shape(300, 200, 30, 0),
    "noise in short histories": Shape(2000, 100, 4, 0),
}


def drawn(shape):
    rng = np.random.default_rng(0)
    users = np.repeat(np.arange(shape.users), shape.length)
    movies = rng.random((shape.users, shape.movies)).argsort()[:, : shape.length].ravel()
    tastes, traits = (rng.normal(size=(count, shape.factors + 1)) for count in shape[:2])
    if shape.factors:
        planted = (tastes[users, 1:] * traits[movies, 1:]).sum(axis=1) / shape.factors**0.5
        stars = 3 + 0.3 * (tastes[users, 0] + traits[movies, 0]) + 0.7 * planted + rng.normal(0, 0.4, len(users))
    else:
        stars = rng.integers(1, 6, len(users))
    return dataset(list(zip(map(str, users), map(str, movies), stars.clip(1, 5).astype(float).tolist(), strict=True)))


@cache
def trial(name):
    """The summary's score, and the squared errors of the model and of its biases on unseen ratings."""
    data = drawn(SHAPES[name])
    train, held = hold_out_ratings(data.ratings, np.random.default_rng(1))
    model, _, scores, _ = fit_model(replace(data, ratings=train), FitOptions())
    asked = [(stored_viewer(train, user), movies) for user, movies in held.by_user()]
    ours = np.concatenate([predict(model, viewer, movies).ratings for viewer, movies in asked])
    plain = np.concatenate([model.biases.predict(viewer.history, movies) for viewer, movies in asked])
    return (
        next(score for score in scores if score.metric == "rmse"),
        (ours - held.stars) ** 2,
        (plain - held.stars) ** 2,
    )


def standard_error(squares):
    """Of the root of their mean."""
    return squares.std() / np.sqrt(len(squares)) / (2 * np.sqrt(squares.mean()))


@pytest.mark.parametrize("name", SHAPES)
def test_the_summary_agrees_with_unseen_ratings(name):
    score, ours, plain = trial(name)
    for claimed, squares in ((score.value, ours), (score.baseline_value, plain)):
        assert claimed == pytest.approx(np.sqrt(squares.mean()), abs=3 * np.sqrt(2) * standard_error(squares))


@pytest.mark.parametrize("name", SHAPES)
def test_the_model_is_never_worse_than_its_biases(name):
    score, ours, plain = trial(name)
    assert score.lead > -score.standard_error
    assert (ours - plain).mean() < 2 * (ours - plain).std() / np.sqrt(len(ours))


def test_planted_factors_are_found():
    _, ours, plain = trial("dense and narrow")
    assert np.sqrt(ours.mean()) < 0.7 * np.sqrt(plain.mean())


def test_factors_catch_on_in_sparse_data_where_watches_say_nothing_of_them():
    data = drawn(Shape(2000, 700, 16, 2))
    train, held = hold_out_ratings(data.ratings, np.random.default_rng(1))
    embedding = fit_embedding(train, 24, 0, Threads())
    standard = standardized(train, data.scale, Threads())
    fit = Factorization(embedding, train.user_count).run(standard, 10, np.ones(4, np.float32), Threads())
    tastes = (fit.users[held.users, 1:] * fit.factors.movies.means[held.movies, 1:]).sum(axis=1)
    assert np.corrcoef(tastes, held.stars)[0, 1] > 0.6
