"""Fits the rating model: factors first, then the weights of its parts on held-out ratings."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
from scipy.optimize import lsq_linear

from offline.compute.executor import Executor, Threads, even_shards
from offline.fitting.biases import fit_biases
from offline.fitting.embedding import Embedding
from offline.fitting.factors import Factorization, standardized
from offline.fitting.holdout import hold_out_at
from reelkin.artifacts.manifest import Score
from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.data.history import History
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale, opinions
from reelkin.models.biases import Biases, to_stars
from reelkin.models.neighbors import Neighbors
from reelkin.models.rating_model import RatingModel
from reelkin.models.space import Viewer

_HELD_SHARE = 0.1
_MOST_HELD, _MOST_USERS, _FEWEST_HELD = 30_000, 3_000, 100
_LARGE = 2_000_000  # ratings
_ROUNDS, _ROUNDS_IF_LARGE, _FINAL_ROUNDS = 10, 6, 2
_USUAL_WEIGHTS = np.array([1, 1, 0.5, 1], np.float32)
_HIGHEST_WEIGHTS = (1.0, 1.5, 1.5)
_PULL = 1.5  # how firmly the weights are drawn to the usual ones, in units of the opinions' spread


def fit_rating_model(
    ratings: Ratings, scale: Scale, embedding: Embedding, neighbors: Callable[[Viewer], Neighbors], seed: int,
    executor: Executor,
) -> tuple[RatingModel, list[Score]]:  # fmt: skip
    """A held-out rating is gone from the history that gives its user's factors and neighbors, as a future one is."""
    factorization = Factorization(embedding, ratings.user_count)
    rounds = _ROUNDS if len(ratings) < _LARGE else _ROUNDS_IF_LARGE
    places = _draw(ratings, scale, np.random.default_rng(seed))
    if len(places) < _FEWEST_HELD:
        whole = standardized(ratings, scale, executor)
        return factorization.run(whole, rounds + _FINAL_ROUNDS, _USUAL_WEIGHTS, executor), []
    train, held = hold_out_at(ratings, places)
    biases = fit_biases(train, scale)
    asked = [(user, deepcopy(train.history(user)), movies) for user, movies in held.by_user()]
    standard = executor.share(standardized(train, scale, executor))
    del train
    terms = _terms(factorization.run(standard, rounds, _USUAL_WEIGHTS, executor), biases, neighbors, asked)
    truth = opinions(held.stars, ratings.kinds[places], *scale)
    weights = _weigh(terms, truth, standard.spread)
    del standard
    ours, plain, stars = (to_stars(each, *scale) for each in (terms @ weights, terms[:, 0].copy(), truth))
    score = _score(held.users, (ours - stars) ** 2, (plain - stars) ** 2)
    return factorization.run(standardized(ratings, scale, executor), _FINAL_ROUNDS, weights, executor), [score]


def _draw(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Offsets:
    """The positions, ascending, of a random tenth of the opinions of some random users.

    As in `reelkin evaluate`, it takes a movie that someone else has watched.
    """
    chosen = rng.permutation(ratings.user_count)
    lengths = np.diff(ratings.offsets)[chosen]
    held = rng.binomial(lengths, _HELD_SHARE)
    wanted = (held > 0) & (np.cumsum(held) - held < _MOST_HELD) & (np.cumsum(held > 0) <= _MOST_USERS)
    drawn = zip(ratings.offsets[chosen[wanted]], lengths[wanted], held[wanted], strict=True)
    places = np.sort(
        np.array([start + at for start, length, count in drawn for at in rng.choice(length, count, False)], int)
    )
    movies = ratings.movies[places]
    others = ratings.watch_counts() - np.bincount(movies, minlength=ratings.movie_count)
    usable = (others[movies] > 0) & ~np.isnan(opinions(ratings.stars[places], ratings.kinds[places], *scale))
    return places.compress(usable)


def _terms(
    model: RatingModel, biases: Biases, neighbors: Callable[[Viewer], Neighbors], asked: list[tuple[int, History, Rows]]
) -> Floats:
    def terms_of(user: int, history: History, movies: Rows) -> Floats:
        nearest, factors = neighbors(Viewer(history, np.inf, user)), model.factors.movies.means[movies]
        return model.parts(biases, history, model.users[user], nearest, movies, factors).terms

    def shard(span: range) -> Floats:
        return np.concatenate([terms_of(*asked[at]) for at in span])

    return np.concatenate(list(Threads().map(shard, even_shards(len(asked)))))


def _weigh(terms: Floats, truth: Floats, spread: float) -> Floats:
    """Least squares. The biases always count in full and the rest may fall to 0, so that it does no worse than they."""
    pull = _PULL * spread
    system = np.vstack([terms[:, 1:], pull * np.eye(3)]), np.append(truth - terms[:, 0], pull * _USUAL_WEIGHTS[1:])
    return np.array([1, *lsq_linear(*system, bounds=(0, _HIGHEST_WEIGHTS), method="bvls").x], np.float32)


def _score(users: Rows, ours: Floats, plain: Floats) -> Score:
    """From squared errors. The standard error of their difference is carried over to that of the roots."""
    value, baseline = (float(np.sqrt(errors.mean(dtype=np.float64))) for errors in (ours, plain))
    by_user = np.bincount(users, ours - plain - (value**2 - baseline**2))
    return Score(
        protocol="ratings",
        metric="rmse",
        cases=len(users),
        value=round(value, 4),
        baseline="bias",
        baseline_value=round(baseline, 4),
        standard_error=round(float(np.linalg.norm(by_user)) / len(users) / (value + baseline or 1), 5),
        higher_is_better=False,
    )
