"""Why a movie is on a viewer's list."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Rows
from reelkin.base.selection import highest
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.models.votes import count_votes
from reelkin.recommend.predict import predict

_REASONS = 3
_PAIRS_AT_ONCE = 200_000  # of a listed movie and a movie of the history, which bounds the memory


class Explanation(NamedTuple):
    predicted_rating: float | None  # None: the model holds only watches
    because: list[tuple[int, float]]  # (movie row, what it added to the score), largest first, all above 0
    neighbors: int  # how many of the viewer's neighbors watched it


def explain(model: Model, viewer: Viewer, movies: Rows) -> list[Explanation]:
    ratings = [None] * len(movies) if model.baseline is None else predict(model, viewer, movies).ratings.tolist()
    history = viewer.history.movies
    if not len(history):
        return [Explanation(rating, [], 0) for rating in ratings]
    neighbors = model.space.neighbors(viewer)
    watchers = count_votes(model.data.ratings, neighbors.users, np.ones(len(neighbors.users), np.float32))[movies]
    batches = np.array_split(movies, 1 + len(movies) * len(history) // _PAIRS_AT_ONCE)
    reasons = [
        [(int(history[at]), float(added[at])) for at in highest(added, _REASONS) if added[at] > 0]
        for batch in batches
        for added in model.space.contributions(viewer, neighbors, batch)
    ]
    return list(map(Explanation, ratings, reasons, map(int, watchers)))
