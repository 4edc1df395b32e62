"""The movies most like one: by their audiences, and by their details where ratings say little."""

import numpy as np

from reelkin.base.arrays import NO_ENTRIES, Floats, Mask
from reelkin.base.kernels import kernel
from reelkin.base.selection import Ranked, top
from reelkin.base.simd import dot, load
from reelkin.models.biases import entry
from reelkin.models.factors import taste_direction
from reelkin.models.model import Model
from reelkin.recommend.diversify import diversify, pool_depth

_HALF_TRUST = 15.0  # watchers from which a movie's audience says more than its details
_HALF_KNOWN, _KINSHIP, _TIE_BREAK = np.array([30, 1, 1e-4], np.float32)


def similar_movies(model: Model, movie: int, count: int, allowed: Mask | None, diversity: float = 0) -> Ranked:
    """Scores are 0 or more. Where `has_likeness` is false, the list is what is trending."""
    activity, audiences, content = model.activity, model.audiences, model.content
    by_details = NO_ENTRIES[1] if content is None else content.likeness(movie)
    by_audience = audiences.likeness(movie)
    if model.rating_model is not None:
        _weigh_by_taste(by_audience, movie, model.rating_model.tastes.movies.means)
    scores = np.empty(max(len(activity.popular), len(by_details)), np.float32)
    _blend(movie, by_audience, audiences.size(movie), by_details, activity.popular, activity.trending, scores)
    ranked = top(scores, pool_depth(count, diversity), np.array([movie], np.int32), allowed)
    return diversify(model, ranked, count, diversity)


def has_likeness(model: Model, movie: int) -> bool:
    """Whether it shares a watcher or a detail with any other movie."""
    return model.audiences.overlaps(movie) or (model.content is not None and model.content.overlaps(movie))


@kernel
def _weigh_by_taste(by_audience: Floats, movie: int, factors: Floats) -> None:
    """Two movies that the same people watch are more alike if the same people like them."""
    for row in range(len(by_audience)):
        if by_audience[row] > 0:
            cosine = dot(taste_direction(load(factors, movie)), taste_direction(load(factors, row)))
            by_audience[row] *= (1 + cosine) ** 2


@kernel
def _blend(
    movie: int, by_audience: Floats, audience: int, by_details: Floats, watchers: Floats, trending: Floats,
    scores: Floats,
) -> None:  # fmt: skip
    """known * (t * a * agreement + (1 - t) * d + kinship * d^2), with a = the audiences' likeness as a share of the
    best, d = the details', and t = the trust in this movie's audience. `known` grows with the other's watchers.

    `agreement` sets d against its mean. It holds back the hits that share an audience only by being of the same time.
    """
    best, total = np.float32(1e-9), np.float32(0)
    for row in range(len(by_audience)):
        best = max(best, by_audience[row] if row != movie else np.float32(0))
    for row in range(len(by_details)):
        total += by_details[row]
    # All in float32, which lets the loop take twice as many movies at a time.
    trust, usual = np.float32(audience / (audience + _HALF_TRUST)), np.float32(total / len(scores) + 1e-9)
    for row in range(len(scores)):
        shared, details = np.maximum(entry(by_audience, row), np.float32(0)) / best, entry(by_details, row)
        agreement = (details + np.float32(0.5) * usual) / (details + np.float32(4) * usual)
        known = np.sqrt((entry(watchers, row) + np.float32(3)) / (entry(watchers, row) + _HALF_KNOWN))
        alike = trust * shared * agreement + details * (np.float32(1) - trust + _KINSHIP * details)
        scores[row] = known * alike + _TIE_BREAK * entry(trending, row)
