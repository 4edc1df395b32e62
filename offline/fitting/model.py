"""Fits a whole model: the parts that every space shares, and the chosen space."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from offline.compute.executor import Executor, Threads
from offline.compute.memory import require_memory
from offline.fitting import classic
from offline.fitting.activity import fit_activity
from offline.fitting.biases import fit_biases
from offline.fitting.content import fit_content
from offline.fitting.content.details import fit_details
from offline.fitting.embedding import Embedding, fit_embedding, usual_dimensions
from offline.fitting.options import FitOptions, Fitted
from offline.fitting.ranker.precompute import precompute
from offline.fitting.ranker.statistics import HEAD, Tuning, gather
from offline.fitting.ranker.validation import validate
from offline.fitting.similar import prepare_similar
from offline.fitting.stars import fit_rating_model
from reelkin.base.errors import InputError
from reelkin.data.dataset import Dataset
from reelkin.data.ratings import Ratings
from reelkin.models.activity.activity import Activity
from reelkin.models.audiences import Audiences
from reelkin.models.biases import DAMPING, Biases
from reelkin.models.config import describe
from reelkin.models.content.details import Details
from reelkin.models.model import Model
from reelkin.models.names import SpaceName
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
    details: Details | None


def fit_model(
    data: Dataset,
    options: FitOptions,
    executor: Executor | None = None,
    on_stage: Callable[[str], None] = lambda _stage: None,
) -> Fitted:
    """`on_stage` hears the name of each step as it starts. A movie row may have no rating, and so may a user row."""
    check_options(options)
    if not len(data.ratings.watches()):
        raise InputError(
            "nobody has watched or rated a movie, and saves and dismissals alone are too little to learn from"
        )
    _check_memory(data.ratings, options)
    executor = executor or Threads()
    biases = None if data.scale is None else fit_biases(data.ratings, data.scale)
    activity = fit_activity(data.ratings, data.scale, executor)
    watches, is_learned = data.ratings.watches(), options.space == SpaceName.LEARNED
    dimensions = (options.dimensions if is_learned else None) or usual_dimensions(watches)
    embedding = fit_embedding(watches, dimensions, options.seed, executor)
    shared = _Shared(data, biases, activity, embedding, fit_details(data.catalog, activity, embedding))
    fitted = (_fit_learned if is_learned else _fit_classic)(shared, options, executor, on_stage)
    return fitted._replace(model=replace(fitted.model, similar=prepare_similar(fitted.model, executor)))


def _fit_learned(shared: _Shared, options: FitOptions, executor: Executor, on_stage: Callable[[str], None]) -> Fitted:
    (data, biases, activity, embedding, details), seed = shared, options.seed
    on_stage("Choosing settings on held-out ratings")
    dimensions = embedding.projection.shape[1]
    tuning, scorer, scores = validate(data, activity, details, dimensions, options.neighbors, seed)

    on_stage("Fitting user vectors, the index and the weights between movies")
    statistics = gather(data.ratings.watches(), activity, embedding, seed, executor)
    space, audiences, rating_model = statistics.space(tuning), statistics.audiences, None
    del statistics
    choices: dict[str, Any] = {
        "neighbors": tuning.neighbors,
        "dimensions": dimensions,
        "index": "exact" if space.index.is_exact else "approximate",
        "ranks_by": "stars" if space.opinion_scale.highest > space.opinion_scale.lowest else "watches",
        "link_ridge": tuning.ease_ridge,
        **({"next_ridge": tuning.next_ridge} if activity.counting.dated else {}),
    }
    if biases is not None and biases.user_weights.max() > DAMPING:
        on_stage("Fitting the rating model")
        rating_model, rated = fit_rating_model(data.ratings, biases.scale, embedding, space.neighbors, seed, executor)
        scores = scores + rated
        choices |= dict(zip(_WEIGHTS, rating_model.weights[1:].astype(float).round(3).tolist(), strict=True))

    on_stage("Finding every user's candidates")
    model = Model(data, space, activity, biases, rating_model, embedding.movie_vectors, audiences, details, None)
    space = replace(space, scorer=scorer or new_scorer(model))
    choices |= {"blend": "fixed" if space.scorer.blend is None else "fitted", "liking_slack": space.scorer.slack}
    choices |= {"counter_lean": space.scorer.lean} if activity.counting.dated else {}
    model = replace(model, space=space)
    model = replace(model, content=fit_content(model, embedding, seed, executor))
    config = describe(activity.counting.config) | describe(space.config)
    config |= describe(model.content.config, "content_") if model.content else {}
    return Fitted(replace(model, space=precompute(model, space, executor)), choices, scores, config)


def _fit_classic(shared: _Shared, options: FitOptions, executor: Executor, on_stage: Callable[[str], None]) -> Fitted:
    data, biases, activity, embedding, details = shared
    on_stage(f"Fitting the {options.space} space")
    (space, choices), audiences = classic.fit_classic(data, options, executor), Audiences.of(data.ratings.watches())
    model = Model(data, space, activity, biases, None, embedding.movie_vectors, audiences, details, None)
    model = replace(model, content=fit_content(model, embedding, options.seed, executor))
    return Fitted(model, choices, [], describe(activity.counting.config))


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
    per_row = 16 * (options.dimensions or usual_dimensions(ratings)) + 1_000
    per_user = per_row + 16 * (options.neighbors or Tuning().neighbors)
    head = min(ratings.movie_count, HEAD)
    needed = 24 * len(ratings) + per_user * ratings.user_count + 4 * per_row * ratings.movie_count + 16 * head**2
    require_memory(
        needed + _WORKING_BYTES,
        f"Fitting {len(ratings):,} ratings by {ratings.user_count:,} users",
        "use a machine with more, lower --dimensions or --neighbors, or leave out old ratings or inactive users",
    )
