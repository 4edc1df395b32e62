"""From a viewer and some movies to the ratings that they would give."""

import numpy as np

from reelkin.arrays import Rows
from reelkin.baseline import Baseline
from reelkin.errors import NoRatingsError
from reelkin.model import Model
from reelkin.spaces.base import Predictions, Viewer


def predict(model: Model, viewer: Viewer, movies: Rows) -> Predictions:
    """Ratings within the data's scale. The baseline answers for an empty history, and wherever the space can't."""
    baseline, history = _baseline(model), viewer.history
    if len(history.movies):
        ratings, neighbors, personal = model.space.predict(viewer, movies)
    else:
        ratings, neighbors, personal = (np.zeros(len(movies), kind) for kind in (np.float32, np.int32, np.bool_))
    if not personal.all():
        ratings = np.where(personal, ratings, baseline.predict(history, movies))
    return Predictions(np.minimum(np.maximum(ratings, baseline.lowest), baseline.highest), neighbors, personal)


def predict_unrated(model: Model, viewer: Viewer) -> float:
    """The baseline for a movie that has no row in the model."""
    baseline = _baseline(model)
    return min(max(baseline.user_mean(viewer.history), baseline.lowest), baseline.highest)


def _baseline(model: Model) -> Baseline:
    if model.baseline is None:
        raise NoRatingsError("this model was built from watches with no ratings, so it can't predict one")
    return model.baseline
