"""Fits the rating model: factors first, then the weights of the two corrections on held-out ratings."""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from offline.compute.executor import Executor
from offline.fitting.biases import fit_baseline
from offline.fitting.factors import Factorization
from offline.fitting.holdout import HeldRatings, draw_ratings, stored_viewer
from reelkin.artifacts.manifest import Score
from reelkin.base.arrays import Floats
from reelkin.data.ratings import Ratings
from reelkin.models.biases import Baseline
from reelkin.models.factors import RatingModel
from reelkin.models.ranker.space import LearnedSpace

_HELD_OUT = 20_000
_FEWEST_HELD = 100
_ROUNDS, _FINAL_ROUNDS = 6, 2
_USUAL_CORRECTIONS = np.array([0.5, 1.0], np.float32)
_PULL = 1.0  # how firmly the fitted weights are drawn to the usual ones, in units of the stars' variance


def fit_rating_model(
    space: LearnedSpace,
    ratings: Ratings,
    baseline: Baseline,
    vectors: tuple[Floats, Floats],
    seed: int,
    executor: Executor,
) -> tuple[RatingModel, list[Score]]:
    """`vectors` are the users' and the movies'. Validation hides stars, but not the fact that a movie was watched."""
    factorization = Factorization(ratings, baseline, *vectors)
    places, held = draw_ratings(ratings, np.random.default_rng(seed), min(len(ratings) // 10, _HELD_OUT))
    if len(held.stars) < _FEWEST_HELD:
        model = factorization.run(ratings, _ROUNDS + _FINAL_ROUNDS, executor)
        return replace(model, corrections=_USUAL_CORRECTIONS), []
    train = replace(ratings, stars=executor.empty(len(ratings), np.float32))
    train.stars[:] = ratings.stars
    train.stars[places] = np.nan
    corrections, score = _validate(space, factorization.run(train, _ROUNDS, executor), train, held)
    del train
    return replace(factorization.run(ratings, _FINAL_ROUNDS, executor), corrections=corrections), [score]


def _validate(space: LearnedSpace, model: RatingModel, train: Ratings, held: HeldRatings) -> tuple[Floats, Score]:
    baseline = fit_baseline(train)
    assert baseline is not None
    rows, plain = [], []
    for user, movies in held.by_user():
        viewer = stored_viewer(train, user)
        rows.append(model.parts(viewer.history, model.users[user], space.neighbors(viewer), movies)[0])
        plain.append(baseline.predict(viewer.history, movies))
    parts = np.concatenate(rows)
    errors = (held.stars - model.center) / model.spread - parts[:, 0]
    system = np.vstack([parts[:, 1:], _PULL * np.eye(2)]), np.concatenate([errors, _PULL * _USUAL_CORRECTIONS])
    corrections = nnls(*system)[0].astype(np.float32)

    def rmse(predicted: Floats) -> float:
        misses = np.clip(predicted, baseline.lowest, baseline.highest) - held.stars
        return round(float(np.sqrt(np.mean(misses.astype(np.float64) ** 2))), 4)

    return corrections, Score(
        protocol="ratings",
        metric="rmse",
        cases=len(held.stars),
        value=rmse(replace(model, corrections=corrections).combine(parts)),
        baseline="bias",
        baseline_value=rmse(np.concatenate(plain)),
    )
