"""Fits a whole model: the parts that every space shares, and the chosen space."""

from collections.abc import Callable

from offline.compute.executor import Executor, Threads
from offline.compute.memory import require_memory
from offline.fitting import classic
from offline.fitting.activity import fit_activity
from offline.fitting.biases import fit_biases
from offline.fitting.embedding import fit_embedding, usual_dimensions
from offline.fitting.options import FitOptions, Fitted
from offline.fitting.ranker import fit_ranker
from offline.fitting.ranker.precompute import precompute
from offline.fitting.ranker.signals import HEAD, Tuning
from offline.fitting.stars import fit_rating_model
from reelkin.base.errors import InputError
from reelkin.data.dataset import Dataset
from reelkin.data.ratings import Ratings
from reelkin.models.audiences import Audiences
from reelkin.models.biases import DAMPING
from reelkin.models.config import describe
from reelkin.models.model import Model
from reelkin.models.names import SpaceName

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
    executor, ratings = executor or Threads(), data.ratings
    _check_memory(ratings, options)
    biases = None if data.scale is None else fit_biases(ratings, data.scale)
    activity = fit_activity(ratings, data.scale, executor)
    config = describe(activity.tally.config)
    if options.space != SpaceName.LEARNED:
        on_stage(f"Fitting the {options.space} space")
        space, choices = classic.fit_classic(data, options, executor)
        vectors = fit_embedding(ratings, usual_dimensions(ratings), options.seed, executor).movie_vectors
        return Fitted(Model(data, space, activity, biases, None, vectors, Audiences.of(ratings)), choices, [], config)
    ranker = fit_ranker(data, activity, options, executor, on_stage)
    rating_model, scores, vectors = None, ranker.validation, ranker.embedding.movie_vectors
    choices = ranker.choices
    if biases is not None and biases.user_weights.max() > DAMPING:
        on_stage("Fitting the rating model")
        rating_model, rated = fit_rating_model(
            ratings, biases.scale, ranker.embedding, ranker.space.neighbors, options.seed, executor
        )
        scores = scores + rated
        names = "factor_weight", "neighbor_correction", "movie_correction"
        choices |= {name: round(float(weight), 3) for name, weight in zip(names, rating_model.weights[1:], strict=True)}
    on_stage("Finding every user's candidates")
    by_stars = choices["ranks_by"] == "stars"
    learned = ranker.space.with_tastes(rating_model.tastes) if rating_model and by_stars else ranker.space
    model = Model(
        data, precompute(learned, ratings, executor), activity, biases, rating_model, vectors, ranker.audiences
    )
    return Fitted(model, choices, scores, config | describe(ranker.space.config))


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
