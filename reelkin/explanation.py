"""Why a movie is on a viewer's list."""

from typing import NamedTuple

import numpy as np

from reelkin.arrays import Offsets, Rows, kernel
from reelkin.model import Model
from reelkin.prediction import predict
from reelkin.selection import highest
from reelkin.spaces.base import Viewer

_REASONS = 3


class Explanation(NamedTuple):
    predicted_rating: float | None  # None: the model holds only watches
    because: list[tuple[int, float]]  # (movie row, what it added to the score), largest first, all above 0
    neighbors: int  # how many of the viewer's neighbors watched it


def explain(model: Model, viewer: Viewer, movies: Rows) -> list[Explanation]:
    ratings = [None] * len(movies) if model.baseline is None else predict(model, viewer, movies).ratings.tolist()
    history, stored = viewer.history.movies, model.data.ratings
    if not len(history):
        return [Explanation(rating, [], 0) for rating in ratings]
    neighbors = model.space.neighbors(viewer)
    watchers = _watchers(stored.offsets, stored.movies, stored.movie_count, neighbors.users)[movies].tolist()
    reasons = [
        [(int(history[at]), float(added[at])) for at in highest(added, _REASONS) if added[at] > 0]
        for added in model.space.contributions(viewer, neighbors, movies)
    ]
    return list(map(Explanation, ratings, reasons, watchers))


@kernel
def _watchers(offsets: Offsets, movies: Rows, movie_count: int, users: Rows) -> Rows:
    counts = np.zeros(movie_count, np.int32)
    for user in users:
        for movie in movies[offsets[user] : offsets[user + 1]]:
            counts[np.uint32(movie)] += 1
    return counts
