"""From a viewer and some movies to the ratings that they would give."""

import numpy as np

from reelkin.base.arrays import NO_FLOATS, Floats, Rows, resized
from reelkin.base.errors import NoRatingsError
from reelkin.models.biases import to_stars
from reelkin.models.classic.space import ClassicSpace
from reelkin.models.model import Model
from reelkin.models.space import Predictions, Viewer


class Rater:
    """One viewer's predicted ratings, each worked out once however many lists ask for it."""

    def __init__(self, model: Model, viewer: Viewer) -> None:
        self._model, self._viewer, self._known = model, viewer, NO_FLOATS

    def __call__(self, movies: Rows) -> Floats:
        self._known = resized(self._known, max(len(self._known), movies.max(initial=-1) + 1), np.nan)
        if len(new := movies[np.isnan(self._known.take(movies))]):
            self._known[new] = predict(self._model, self._viewer, new).ratings
        return self._known.take(movies)


def predict(model: Model, viewer: Viewer, movies: Rows) -> Predictions:
    """Stars within the data's scale, for any rows. The biases answer wherever nothing personal can be said."""
    viewer = viewer._replace(history=viewer.history.without_starts())
    biases, fit, history = model.biases, model.rating_model, viewer.history
    if biases is None:
        raise NoRatingsError("this model was built from watches with no ratings, so it can't predict one")
    if fit is not None and len(history.movies):
        user, nearest = fit.user_factors(viewer), model.space.neighbors(viewer)
        parts = fit.parts(biases, history, user, nearest, movies, model.factors(movies))
        return Predictions(to_stars(parts.terms.dot(fit.weights), *biases.scale), parts.neighbors, parts.personal)
    ratings, neighbors = biases.predict(history, movies), np.zeros(len(movies), np.int32)
    if isinstance(model.space, ClassicSpace) and len(history.movies):
        answer = model.space.predict(viewer, movies)
        ratings, neighbors = np.where(answer.personal, answer.ratings.clip(*biases.scale), ratings), answer.neighbors
    return Predictions(ratings, neighbors, neighbors > 0)
