"""Trading some score for variety."""

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.kernels import kernel
from reelkin.base.selection import Ranked
from reelkin.models.model import Model

_POOL = 100


def pool_depth(count: int, diversity: float) -> int:
    """How many to rank first. Whole pools of a fixed size are reordered, so that pages of any length join up."""
    return -(-count // _POOL) * _POOL if diversity else count


def diversify(model: Model, ranked: Ranked, count: int, diversity: float) -> Ranked:
    """The first `count` of a ranking of `pool_depth`."""
    if not diversity:
        return ranked
    order = _spread(model.vectors(ranked.movies), ranked.scores, min(count, len(ranked.movies)), float(diversity))
    return Ranked(ranked.movies[order], ranked.scores[order])


@kernel
def _spread(vectors: Floats, scores: Floats, count: int, diversity: float) -> Rows:
    """Maximal marginal relevance: next is the most (1 - diversity) * score - diversity * likeness to any pick so far.

    Scores are scaled to run from 0 to 1 within a pool.
    """
    order, likeness = np.empty(count, np.int32), np.zeros(len(scores), np.float32)
    for place in range(count):
        start = place - place % _POOL
        stop = min(start + _POOL, len(scores))
        pick, best, span = start, -np.inf, max(scores[start] - scores[stop - 1], 1e-12)
        for other in range(start, stop):
            value = (1 - diversity) * (scores[other] - scores[stop - 1]) / span - diversity * likeness[other]
            if value > best:
                pick, best = other, value
        order[place] = pick
        for other in range(start, stop):
            product = np.float32(0)
            for dimension in range(vectors.shape[1]):
                product += vectors[other, dimension] * vectors[pick, dimension]
            likeness[other] = max(likeness[other], product)
        likeness[pick] = np.inf
    return order
