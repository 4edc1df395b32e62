"""From a viewer to a list of movies. Serving, evaluation and export all come through here."""

import numpy as np

from reelkin.base.arrays import NO_ROWS, Floats, Mask, Rows
from reelkin.base.kernels import kernel
from reelkin.base.selection import Ranked, top
from reelkin.models.model import Model
from reelkin.models.space import Viewer

MAX_DEPTH = 1_000  # the longest list that can be asked for

_DIVERSITY_POOL = 100


def recommend(model: Model, viewer: Viewer, count: int, allowed: Mask | None = None, diversity: float = 0) -> Ranked:
    """The best min(count, eligible) movies that are `allowed` and not in the history. No history gets the popular."""
    return _diversify(model, _best(model, viewer, _depth(count, diversity), allowed), count, diversity)


def similar_movies(model: Model, movie_row: int, count: int, allowed: Mask | None, diversity: float = 0) -> Ranked:
    """The movies whose audience is most like that of `movie_row`."""
    scores = model.audiences.likeness(model.data.ratings, movie_row)
    ranked = top(scores, _depth(count, diversity), np.array([movie_row], np.int32), allowed)
    return _diversify(model, ranked, count, diversity)


def _best(model: Model, viewer: Viewer, count: int, allowed: Mask | None) -> Ranked:
    if not len(viewer.history.movies):
        return top(model.popularity.copy(), count, NO_ROWS, allowed)
    if (ready := model.space.precomputed(viewer)) is not None:
        movies, scores = ready
        if allowed is not None:
            kept = allowed[movies]
            movies, scores = movies[kept], scores[kept]
        if len(movies) >= count:
            return Ranked(movies[:count], scores[:count])
    return top(model.space.scores(viewer, model.space.neighbors(viewer)), count, viewer.history.movies, allowed)


def _depth(count: int, diversity: float) -> int:
    """Diversity reorders whole pools of a fixed size, so that pages join up whatever their length."""
    return -(-count // _DIVERSITY_POOL) * _DIVERSITY_POOL if diversity else count


def _diversify(model: Model, ranked: Ranked, count: int, diversity: float) -> Ranked:
    if not diversity:
        return ranked
    order = _spread(model.movie_vectors[ranked.movies], ranked.scores, min(count, len(ranked.movies)), float(diversity))
    return Ranked(ranked.movies[order], ranked.scores[order])


@kernel
def _spread(vectors: Floats, scores: Floats, count: int, diversity: float) -> Rows:
    """Maximal marginal relevance: next is the most (1 - diversity) * score - diversity * likeness to any pick so far.

    Scores are scaled to run from 0 to 1 within a pool.
    """
    order, likeness = np.empty(count, np.int32), np.zeros(len(scores), np.float32)
    for place in range(count):
        start = place - place % _DIVERSITY_POOL
        stop = min(start + _DIVERSITY_POOL, len(scores))
        relevance = (scores[start:stop] - scores[stop - 1]) / max(scores[start] - scores[stop - 1], 1e-9)
        pick = start + np.argmax((1 - diversity) * relevance - max(diversity, 1e-9) * likeness[start:stop])
        order[place] = pick
        for other in range(start, stop):
            product = np.float32(0)
            for dimension in range(vectors.shape[1]):
                product += vectors[other, dimension] * vectors[pick, dimension]
            likeness[other] = max(likeness[other], product)
        likeness[pick] = np.inf
    return order
