"""From a viewer and some movies to the ratings that they would give."""

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.errors import NoRatingsError
from reelkin.base.kernels import kernel
from reelkin.models.biases import Baseline
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.model import Model
from reelkin.models.ranker.space import LearnedSpace
from reelkin.models.space import Predictions, Viewer


def predict(model: Model, viewer: Viewer, movies: Rows) -> Predictions:
    """Ratings within the data's scale. The baseline answers for an empty history, and wherever the space can't."""
    baseline, history = _baseline(model), viewer.history
    if len(history.movies) and isinstance(model.space, ClassicSpace):
        answer = model.space.predict(viewer, movies)
    elif len(history.movies) and isinstance(model.space, LearnedSpace) and (fit := model.rating_model):
        stored = viewer.user_row if viewer.unchanged else None
        factors = fit.user_factors(history, model.space.query(viewer).vector) if stored is None else fit.users[stored]
        answer = Predictions(
            *fit.predict(history, factors, model.space.neighbors(viewer), movies), np.ones(len(movies), bool)
        )
    else:
        answer = Predictions(*(np.zeros(len(movies), kind) for kind in ("f4", "i4", "?")))
    if np.count_nonzero(answer.personal) < len(movies):
        np.copyto(answer.ratings, baseline.predict(history, movies), where=~answer.personal)
    _clip(answer.ratings, baseline.lowest, baseline.highest)
    return answer


def predict_unrated(model: Model, viewer: Viewer) -> float:
    """The baseline for a movie that has no row in the model."""
    baseline = _baseline(model)
    return min(max(baseline.user_mean(viewer.history), baseline.lowest), baseline.highest)


def _baseline(model: Model) -> Baseline:
    if model.baseline is None:
        raise NoRatingsError("this model was built from watches with no ratings, so it can't predict one")
    return model.baseline


@kernel
def _clip(ratings: Floats, lowest: float, highest: float) -> None:
    """`np.clip` takes longer than a prediction does."""
    for at in range(len(ratings)):
        ratings[at] = min(max(ratings[at], lowest), highest)
