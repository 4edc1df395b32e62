"""The movies most like one: by their audiences, and by their details where ratings say little."""

import numpy as np

from reelkin.base.arrays import NO_ENTRIES, Floats, Mask
from reelkin.base.kernels import kernel
from reelkin.base.selection import Ranked, top
from reelkin.models.biases import entry
from reelkin.models.model import Model
from reelkin.recommend.diversify import diversify, pool_depth

_HALF_TRUST = 15.0  # watchers from which a movie's audience says more than its details
_HALF_KNOWN = 30.0
_KINSHIP = 1.5
_TIE_BREAK = 1e-3


def similar_movies(model: Model, movie: int, count: int, allowed: Mask | None, diversity: float = 0) -> Ranked:
    """Scores are 0 or more. Where `has_likeness` is false, the list is what is trending."""
    activity, audiences, content = model.activity, model.audiences, model.content
    by_details = NO_ENTRIES[1] if content is None else content.likeness(movie)
    scores = np.empty(max(len(activity.popular), len(by_details)), np.float32)
    by_audience = audiences.likeness(movie)
    _blend(movie, by_audience, audiences.size(movie), by_details, activity.popular, activity.trending, scores)
    ranked = top(scores, pool_depth(count, diversity), np.array([movie], np.int32), allowed)
    return diversify(model, ranked, count, diversity)


def has_likeness(model: Model, movie: int) -> bool:
    """Whether it shares a watcher or a detail with any other movie."""
    return model.audiences.overlaps(movie) or (model.content is not None and model.content.overlaps(movie))


@kernel
def _blend(
    movie: int, by_audience: Floats, audience: int, by_details: Floats, watchers: Floats, trending: Floats,
    scores: Floats,
) -> None:  # fmt: skip
    """With a = the audiences' likeness as a share of the best, d = the details', and t = the trust in this audience:

    t * a + known * ((1 - t) * d + kinship * d^2), where `known` grows with the other movie's watchers.
    """
    best = np.float32(1e-9)
    for row in range(len(by_audience)):
        best = max(best, by_audience[row] * (row != movie))
    trust = audience / (audience + _HALF_TRUST)
    for row in range(len(scores)):
        shared, details = max(entry(by_audience, row), 0) / best, entry(by_details, row)
        known = np.sqrt((entry(watchers, row) + 3) / (entry(watchers, row) + _HALF_KNOWN))
        scores[row] = trust * shared * known + known * details * (1 - trust + _KINSHIP * details)
        scores[row] += _TIE_BREAK * entry(trending, row)
