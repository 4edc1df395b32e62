"""Fits the default space."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from offline.compute.executor import Executor
from offline.fitting.embedding import usual_dimensions
from offline.fitting.learned.precompute import precompute
from offline.fitting.learned.ranker import gather
from offline.fitting.learned.validation import validate
from offline.fitting.options import FitOptions, Fitted
from offline.fitting.stars import fit_rating_model
from reelkin.data.dataset import Dataset
from reelkin.models.biases import Baseline
from reelkin.models.model import Model
from reelkin.models.ranker.blend import NO_BLEND


def fit_learned(
    data: Dataset,
    baseline: Baseline | None,
    options: FitOptions,
    executor: Executor,
    on_stage: Callable[[str], None],
) -> Fitted:
    ratings = data.ratings
    dimensions, seed = options.dimensions or usual_dimensions(ratings), options.seed
    on_stage("Choosing settings on held-out ratings")
    tuning, blend, scores = validate(ratings, baseline, dimensions, options.neighbors, seed)

    on_stage("Fitting user vectors, the index and the links between movies")
    ingredients = gather(ratings, baseline, dimensions, seed, executor)
    space = replace(ingredients.space(tuning), blend=blend)
    popularity, movie_vectors = ingredients.traits.popularity, ingredients.embedding.movie_vectors
    user_vectors, audiences = ingredients.vectors, ingredients.audiences
    del ingredients

    on_stage("Ranking for every user")
    space = precompute(space, executor)
    choices: dict[str, Any] = {
        "neighbors": tuning.neighbors,
        "dimensions": user_vectors.shape[1],
        "index": "exact" if space.index.is_exact else "approximate",
        "ranks_by": "stars" if len(space.encoder.levels) > 1 else "watches",
        "blend": "fixed" if blend is NO_BLEND else "fitted",
        "link_ridge": tuning.link_ridge,
    }
    if space.signals.follows.window:
        choices["follow_ridge"] = tuning.follow_ridge

    if baseline is not None:
        on_stage("Fitting the rating model")
        rating_model, rating_scores = fit_rating_model(space, baseline, (user_vectors, movie_vectors), seed, executor)
        space, scores = replace(space, rating_model=rating_model), scores + rating_scores
        by_neighbors, by_movies = (round(float(weight), 3) for weight in rating_model.corrections)
        choices |= {"neighbor_correction": by_neighbors, "movie_correction": by_movies}
    return Fitted(Model(data, space, baseline, popularity, movie_vectors, audiences), choices, scores)
