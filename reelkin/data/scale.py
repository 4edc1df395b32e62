"""The rating scale, and opinions on it."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Kinds
from reelkin.base.kernels import brief_kernel, kernel
from reelkin.base.tags import stored
from reelkin.data.events import Kind

LIKE, DISLIKE = 0.9, 0.1  # where these stand on a scale from 0 to 1


@stored("scale")
class Scale(NamedTuple):
    """Both are floats that a float32 holds exactly, as stars are."""

    lowest: float
    highest: float

    @property
    def span(self) -> float:
        """The width of the scale, or 1 where all stars are the same."""
        return self.highest - self.lowest or 1.0


@kernel
def opinions(stars: Floats, kinds: Kinds, lowest: float, highest: float) -> Floats:
    """Ratings, likes and dislikes from 0 to 1, and NaN for the rest. Stars on a scale of no width say nothing."""
    places = np.empty(len(stars), np.float32)
    for at in range(len(stars)):
        places[at] = opinion(stars[at], kinds[at], lowest, highest)
    return places


@kernel
def opinion(stars: float, kind: int, lowest: float, highest: float) -> float:
    if kind == Kind.LIKED.value or kind == Kind.DISLIKED.value:
        return LIKE if kind == Kind.LIKED.value else DISLIKE
    if np.isnan(stars) or highest <= lowest:
        return np.nan
    return min(max((stars - lowest) / (highest - lowest), 0.0), 1.0)


@brief_kernel
def first_outside(stars: Floats, lowest: float, highest: float) -> int:
    """The position of the first rating off the scale, or the length if there is none."""
    for at, value in enumerate(stars):
        if value < lowest or value > highest:
            return at
    return len(stars)
