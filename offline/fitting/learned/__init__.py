"""Fits the default space."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from offline.executor import Executor
from offline.fitting.embedding import DIMENSIONS
from offline.fitting.learned.precompute import precompute
from offline.fitting.learned.ranker import gather
from offline.fitting.learned.stars import fit_rating_model
from offline.fitting.learned.validation import validate
from offline.fitting.options import FitOptions
from reelkin.arrays import Floats
from reelkin.baseline import Baseline
from reelkin.history import Ratings
from reelkin.manifest import Score
from reelkin.spaces.learned.space import LearnedSpace


class Learned(NamedTuple):
    space: LearnedSpace
    popularity: Floats
    movie_vectors: Floats
    choices: dict[str, Any]
    validation: list[Score]


def fit_learned(
    ratings: Ratings,
    baseline: Baseline | None,
    options: FitOptions,
    executor: Executor,
    on_stage: Callable[[str], None],
) -> Learned:
    dimensions, seed = options.dimensions or DIMENSIONS, options.seed
    on_stage("Choosing settings on held-out ratings")
    tuning, blend, scores = validate(ratings, baseline, dimensions, options.neighbors, seed)

    on_stage("Fitting user vectors, the index and the links between movies")
    ingredients = gather(ratings, baseline, dimensions, seed, executor)
    space = replace(ingredients.space(tuning), blend=blend)
    popularity, movie_vectors = ingredients.traits.popularity, ingredients.embedding.movie_vectors
    user_vectors = ingredients.vectors
    del ingredients

    on_stage("Ranking for every user")
    space = precompute(space, executor)
    choices: dict[str, Any] = {
        "neighbors": tuning.neighbors,
        "dimensions": user_vectors.shape[1],
        "index": "exact" if space.index.is_exact else "approximate",
        "blend": "fixed" if blend is None else "fitted",
        "link_ridge": tuning.link_ridge,
    }
    if space.signals.follows is not None:
        choices["follow_ridge"] = tuning.follow_ridge

    if baseline is not None:
        on_stage("Fitting the rating model")
        rating_model, rating_scores = fit_rating_model(space, baseline, (user_vectors, movie_vectors), seed, executor)
        space, scores = replace(space, rating_model=rating_model), scores + rating_scores
        by_neighbors, by_movies = (round(float(weight), 3) for weight in rating_model.corrections)
        choices |= {"neighbor_correction": by_neighbors, "movie_correction": by_movies}
    return Learned(space, popularity, movie_vectors, choices, scores)
