"""Trading some score for variety."""

import numpy as np

from reelkin.base.arrays import Floats, Mask
from reelkin.models.model import Model
from reelkin.recommend.picks import Order, Picks

_BLOCK = 100


def diversified(order: Order, model: Model, diversity: float) -> Order:
    """Whole blocks of a fixed size are put in their new order, so that pages of any length join up."""

    def reordered(count: int, allowed: Mask) -> Picks:
        picks = order(-(-count // _BLOCK) * _BLOCK, allowed)
        places: list[int] = []
        for start in range(0, len(picks.movies), _BLOCK):
            movies, scores, _ = picks.take(slice(start, start + _BLOCK))
            chosen = _spread(model.vectors(movies), scores, min(count - start, len(movies)), diversity)
            places += [start + place for place in chosen]
        return picks.take(places)

    return reordered


def _spread(vectors: Floats, scores: Floats, count: int, diversity: float) -> list[int]:
    """Maximal marginal relevance: next is the most (1 - diversity) * score - diversity * likeness to any pick so far.

    Scores are scaled to run from 0 to 1.
    """
    worth = (1 - diversity) * (scores - scores.min()) / max(np.ptp(scores), 1e-12)
    likeness, chosen = np.zeros_like(scores), []
    for _ in range(count):
        chosen.append(pick := int((worth - diversity * likeness).argmax()))
        np.maximum(likeness, vectors @ vectors[pick], out=likeness)
        worth[pick] = -np.inf
    return chosen
