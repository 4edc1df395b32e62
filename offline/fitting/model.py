"""Fits a whole model: the parts that every space shares, and the chosen space."""

from collections.abc import Callable

from offline.executor import Executor, Threads
from offline.fitting import classic
from offline.fitting.baseline import fit_baseline
from offline.fitting.embedding import fit_embedding, usual_dimensions
from offline.fitting.learned import fit_learned
from offline.fitting.learned.traits import fit_traits
from offline.fitting.options import FitOptions, Fitted
from reelkin.audiences import Audiences
from reelkin.dataset import Dataset
from reelkin.errors import InputError
from reelkin.model import Model
from reelkin.spaces.names import SpaceName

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
    baseline = fit_baseline(ratings)
    if options.space == SpaceName.LEARNED:
        return fit_learned(data, baseline, options, executor, on_stage)
    on_stage(f"Fitting the {options.space} space")
    space, choices = classic.fit_classic(data, options, executor)
    popularity = fit_traits(ratings, baseline, executor).popularity
    vectors = fit_embedding(ratings, usual_dimensions(ratings), options.seed, executor).movie_vectors
    return Fitted(Model(data, space, baseline, popularity, vectors, Audiences.of(ratings)), choices, [])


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
