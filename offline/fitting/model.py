"""Fits a whole model: the parts that every space shares, and the chosen space."""

from collections.abc import Callable

from offline.compute.executor import Executor, Threads
from offline.compute.memory import require_memory
from offline.fitting import classic
from offline.fitting.activity import fit_activity
from offline.fitting.biases import fit_biases
from offline.fitting.content import fit_content
from offline.fitting.embedding import fit_embedding, usual_dimensions
from offline.fitting.options import FitOptions, Fitted
from offline.fitting.ranker import fit_ranker
from offline.fitting.ranker.precompute import precompute
from offline.fitting.ranker.signals import HEAD, Tuning
from offline.fitting.stars import fit_rating_model
from reelkin.base.errors import InputError
from reelkin.data.dataset import Dataset
from reelkin.data.ratings import Ratings
from reelkin.models.activity.activity import Activity
from reelkin.models.audiences import Audiences
from reelkin.models.biases import DAMPING, Biases
from reelkin.models.config import describe
from reelkin.models.model import Model
from reelkin.models.names import SpaceName

_WEIGHTS = ("factor_weight", "neighbor_correction", "movie_correction")  # as the summary names them
_WORKING_BYTES = 100_000_000
_MAX_NEIGHBORS = 2_000
_MAX_DIMENSIONS = 1_024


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
    fit = _fit_learned if options.space == SpaceName.LEARNED else _fit_classic
    return fit(data, biases, activity, options, executor, on_stage)


def _fit_learned(
    data: Dataset, biases: Biases | None, activity: Activity, options: FitOptions, executor: Executor,
    on_stage: Callable[[str], None],
) -> Fitted:  # fmt: skip
    ranker = fit_ranker(data, activity, options, executor, on_stage)
    space, embedding, choices, scores = ranker.space, ranker.embedding, ranker.choices, ranker.validation
    rating_model = None
    if biases is not None and biases.user_weights.max() > DAMPING:
        on_stage("Fitting the rating model")
        rating_model, rated = fit_rating_model(
            data.ratings, biases.scale, embedding, space.neighbors, options.seed, executor
        )
        scores = scores + rated
        choices |= dict(zip(_WEIGHTS, rating_model.weights[1:].astype(float).round(3).tolist(), strict=True))
        space = space.with_taste(rating_model, activity) if choices["ranks_by"] == "stars" else space
    on_stage("Finding every user's candidates")
    space = precompute(space, data.ratings, executor, filtered=bool(data.catalog.listed.any()))
    content = fit_content(data, embedding, rating_model, activity, space, options.seed, executor)
    model = Model(data, space, activity, biases, rating_model, embedding.movie_vectors, ranker.audiences, content)
    config = describe(activity.tally.config) | describe(space.config)
    return Fitted(model, choices, scores, config | (describe(content.config, "content_") if content else {}))


def _fit_classic(
    data: Dataset, biases: Biases | None, activity: Activity, options: FitOptions, executor: Executor,
    on_stage: Callable[[str], None],
) -> Fitted:  # fmt: skip
    on_stage(f"Fitting the {options.space} space")
    space, choices = classic.fit_classic(data, options, executor)
    watches = data.ratings.watches()
    embedding = fit_embedding(watches, usual_dimensions(watches), options.seed, executor)
    content = fit_content(data, embedding, None, activity, space, options.seed, executor)
    model = Model(data, space, activity, biases, None, embedding.movie_vectors, Audiences.of(watches), content)
    return Fitted(model, choices, [], describe(activity.tally.config))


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
