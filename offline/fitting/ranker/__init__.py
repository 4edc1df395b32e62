"""Fits the default space."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from offline.compute.executor import Executor
from offline.fitting.embedding import Embedding, usual_dimensions
from offline.fitting.options import FitOptions
from offline.fitting.ranker.signals import GenreBits, gather
from offline.fitting.ranker.validation import validate
from reelkin.artifacts.manifest import Score
from reelkin.data.dataset import Dataset
from reelkin.models.activity.activity import Activity
from reelkin.models.audiences import Audiences
from reelkin.models.ranker.blend import NO_BLEND
from reelkin.models.ranker.space import LearnedSpace


class FittedRanker(NamedTuple):
    space: LearnedSpace  # with no taste, and nothing prepared
    choices: dict[str, Any]
    validation: list[Score]
    # What the fit made on the way, for the other parts of a model.
    embedding: Embedding
    audiences: Audiences


def fit_ranker(
    data: Dataset, activity: Activity, options: FitOptions, executor: Executor, on_stage: Callable[[str], None]
) -> FittedRanker:
    watches, genres = data.ratings.watches(), GenreBits.of(data.catalog, data.ratings.movie_count)
    dimensions, seed = options.dimensions or usual_dimensions(watches), options.seed
    on_stage("Choosing settings on held-out ratings")
    tuning, blend, config, scores = validate(watches, activity, genres, dimensions, options.neighbors, seed)

    on_stage("Fitting user vectors, the index and the weights between movies")
    statistics = gather(watches, activity, genres, dimensions, seed, executor)
    space = statistics.space(tuning)
    space = replace(space, config=config, scorer=space.scorer._replace(blend=blend))
    made = statistics.embedding, statistics.audiences
    del statistics

    choices: dict[str, Any] = {
        "neighbors": tuning.neighbors,
        "dimensions": space.encoder.projection.shape[1],
        "index": "exact" if space.index.is_exact else "approximate",
        "ranks_by": "stars" if space.encoder.highest > space.encoder.lowest else "watches",
        "blend": "fixed" if blend is NO_BLEND else "fitted",
        "liking_slack": config.liking_slack,
        "link_ridge": tuning.ease_ridge,
        **({"follow_ridge": tuning.next_ridge} if activity.tally.dated else {}),
    }
    return FittedRanker(space, choices, scores, *made)
