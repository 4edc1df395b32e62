"""Fits a whole model: the parts that every space shares, and the chosen space."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from offline.compute.executor import Executor, Threads, meanwhile
from offline.compute.memory import require_memory
from offline.fitting import classic
from offline.fitting.activity import fit_activity
from offline.fitting.biases import fit_biases
from offline.fitting.content import fit_content, widened
from offline.fitting.content.details import fit_details
from offline.fitting.embedding import Embedding, fit_embedding, usual_dimensions
from offline.fitting.options import FitOptions, Fitted, OnStage
from offline.fitting.ranker.folds import MAX_RATINGS, folds_of
from offline.fitting.ranker.precompute import precompute
from offline.fitting.ranker.statistics import HEAD, NEIGHBORS, Ridges, gather
from offline.fitting.ranker.validation import validate
from offline.fitting.similar import with_similar
from offline.fitting.stars import fit_rating_model
from reelkin.artifacts.manifest import Score
from reelkin.base.errors import InputError
from reelkin.data.dataset import Dataset
from reelkin.data.events import Kind
from reelkin.data.ratings import Ratings
from reelkin.models.activity.activity import Activity
from reelkin.models.audiences import Audiences
from reelkin.models.biases import DAMPING, Biases
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.config import describe
from reelkin.models.content.details import Details
from reelkin.models.model import Model
from reelkin.models.names import SpaceName
from reelkin.models.ranker.space import LearnedSpace
from reelkin.models.rating_model import RatingModel
from reelkin.recommend.ranking import new_scorer

_WEIGHTS = ("factor_weight", "neighbor_correction", "movie_correction")  # as the summary names them
_WORKING_BYTES = 100_000_000
_MAX_NEIGHBORS = 2_000
_MAX_DIMENSIONS = 1_024


class _Shared(NamedTuple):
    """The parts that every space has."""

    data: Dataset
    biases: Biases | None
    activity: Activity
    embedding: Embedding
    wide: Embedding  # for the content model
    details: Details | None

    def model(
        self, space: LearnedSpace | ClassicSpace, rating_model: RatingModel | None, audiences: Audiences
    ) -> Model:
        vectors = self.embedding.movie_vectors
        return Model(self.data, space, self.activity, self.biases, rating_model, vectors, audiences, self.details, None)

    def with_content(self, model: Model, executor: Executor) -> Model:
        return replace(model, content=fit_content(model, self.embedding, self.wide, executor))


def fit_model(
    data: Dataset, options: FitOptions, executor: Executor | None = None, on_stage: OnStage = lambda _stage: None
) -> Fitted:
    """A movie row may have no rating, and so may a user row."""
    check_options(options)
    if data.ratings.kinds.min(initial=Kind.SAVED) >= Kind.SAVED:
        raise InputError(
            "nobody has watched or rated a movie, and saves and dismissals alone are too little to learn from"
        )
    _check_memory(data.ratings, options)
    executor = executor or Threads()
    fitted = (_fit_learned if options.space == SpaceName.LEARNED else _fit_classic)(data, options, executor, on_stage)
    return fitted._replace(model=with_similar(fitted.model, executor), choices=fitted.choices | {"seed": options.seed})


def _fit_shared(data: Dataset, watches: Ratings, dimensions: int, seed: int, executor: Executor) -> _Shared:
    biases = None if data.scale is None else fit_biases(data.ratings, data.scale)
    activity = fit_activity(data.ratings, data.scale, executor)
    embedding = fit_embedding(watches, dimensions, seed, executor)
    details = fit_details(data.catalog, activity, embedding)
    wide = widened(embedding, watches, data.catalog, seed, executor) if details else embedding
    return _Shared(data, biases, activity, embedding, wide, details)


def _fit_learned(data: Dataset, options: FitOptions, executor: Executor, on_stage: OnStage) -> Fitted:
    watches, seed = data.ratings.watches(), options.seed
    watches = watches if watches is data.ratings else executor.share(watches)
    shared = _fit_shared(data, watches, options.dimensions or usual_dimensions(watches), seed, executor)
    _, biases, activity, embedding, _, details = shared
    options, rng = replace(options, dimensions=embedding.projection.shape[1]), np.random.default_rng(seed)

    on_stage("Choosing settings on held-out ratings")
    rating_model, rated = None, list[Score]()
    folds = folds_of(watches, activity.counting, rng)
    with meanwhile(validate, data, folds, activity, details, options, rng) as validation:
        del folds
        if len(watches) > MAX_RATINGS:  # where memory is dearer than the seconds that this takes
            validation.result()
        on_stage("Fitting user vectors, the index and the weights between movies")
        statistics = gather(watches, activity, embedding, options, executor)
        del watches
        if biases is not None and biases.user_weights.max() > DAMPING:
            on_stage("Fitting the rating model")
            neighbors = statistics.space.neighbors
            rating_model, rated = fit_rating_model(data.ratings, biases.scale, embedding, neighbors, seed, executor)
    ridges, scorer, scores = validation.result()

    on_stage("Finding every user's candidates")
    model = shared.model(space := statistics.solve(ridges), rating_model, statistics.audiences)
    del statistics
    space = replace(space, scorer=scorer or new_scorer(model))
    model = shared.with_content(replace(model, space=space), executor)
    config = describe(activity.counting.config) | describe(space.config)
    config |= describe(model.content.config, "content_") if model.content else {}
    choices = _choices(space, ridges, rating_model)
    return Fitted(replace(model, space=precompute(model, space, executor)), choices, scores + rated, config)


def _choices(space: LearnedSpace, ridges: Ridges, rating_model: RatingModel | None) -> dict[str, Any]:
    weights = rating_model.weights[1:].astype(float).round(3).tolist() if rating_model else ()
    return {
        "neighbors": space.neighbor_count,
        "dimensions": space.encoder.projection.shape[1],
        "index": "exact" if space.index.is_exact else "approximate",
        "ranks_by": "stars" if space.opinion_scale.highest > space.opinion_scale.lowest else "watches",
        "link_ridge": ridges.ease,
        **({"next_ridge": ridges.next_item} if space.next_item else {}),
        **dict(zip(_WEIGHTS, weights, strict=False)),
        "blend": "fixed" if space.scorer.blend is None else "fitted",
        "liking_slack": space.scorer.slack,
        **({"counter_lean": space.scorer.lean} if space.next_item else {}),
    }


def _fit_classic(data: Dataset, options: FitOptions, executor: Executor, on_stage: OnStage) -> Fitted:
    watches = data.ratings.watches()
    shared = _fit_shared(data, watches, usual_dimensions(watches), options.seed, executor)
    on_stage(f"Fitting the {options.space} space")
    space, choices = classic.fit_classic(replace(data, ratings=watches), options, executor)
    model = shared.with_content(shared.model(space, None, Audiences.of(watches)), executor)
    return Fitted(model, choices, [], describe(shared.activity.counting.config))


def check_options(options: FitOptions) -> None:
    """Refuse, with the reason, an option that the space can't honor."""
    if options.neighbors is not None and options.neighbors > _MAX_NEIGHBORS:
        raise InputError(f"--neighbors is at most {_MAX_NEIGHBORS:,}, not {options.neighbors:,}")
    if options.space != SpaceName.LEARNED:
        classic.check_options(options)
    elif options.aggregate is not None:
        raise InputError(
            "--aggregate does not apply to --space learned, which fits the weight of its neighbors' ratings"
        )
    elif options.dimensions is not None and options.dimensions > _MAX_DIMENSIONS:
        raise InputError(f"--dimensions is at most {_MAX_DIMENSIONS} for --space learned, not {options.dimensions}")


def _check_memory(ratings: Ratings, options: FitOptions) -> None:
    """What a fit adds to the ratings themselves: regrouped copies, rows for users and movies, and the ridge solve."""
    per_row = 8 * (options.dimensions or usual_dimensions(ratings)) + 1_000
    per_user = per_row + 16 * (options.neighbors or NEIGHBORS)
    head = min(ratings.movie_count, HEAD)
    needed = 20 * len(ratings) + per_user * ratings.user_count + 4 * per_row * ratings.movie_count + 16 * head**2
    require_memory(
        needed + _WORKING_BYTES,
        f"Fitting {len(ratings):,} ratings by {ratings.user_count:,} users",
        "use a machine with more, lower --dimensions or --neighbors, or leave out old ratings or inactive users",
    )
