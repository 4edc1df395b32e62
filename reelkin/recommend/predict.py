"""From a viewer and some movies to the ratings that they would give."""

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.errors import NoRatingsError
from reelkin.base.kernels import kernel
from reelkin.models.biases import Baseline
from reelkin.models.model import Model
from reelkin.models.space import Predictions, Viewer


def predict(model: Model, viewer: Viewer, movies: Rows) -> Predictions:
    """Ratings within the data's scale. The baseline answers for an empty history, and wherever the space can't."""
    baseline, history = _baseline(model), viewer.history
    if len(history.movies):
        answer = model.space.predict(viewer, movies)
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
