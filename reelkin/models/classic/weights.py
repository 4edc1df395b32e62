"""From a weight for every user to the neighbors. A weight of 0 or less makes no neighbor."""

from collections.abc import Callable

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.kernels import kernel
from reelkin.base.selection import highest
from reelkin.models.neighbors import Neighbors
from reelkin.models.space import Viewer

Weigher = Callable[[Rows, Floats], Floats]  # from a vector's movies and values to the weight of every user


def nearest_by_watches(weigh: Weigher, viewer: Viewer, count: int) -> Neighbors:
    movies = viewer.history.movies
    weights = without_barred(weigh(movies, np.ones(len(movies), np.float32)), viewer)
    users = heaviest(weights, count)
    return Neighbors(users, weights[users])


def without_barred(weights: Floats, viewer: Viewer) -> Floats:
    """Zero, in place, the weights of the viewer and of erased users."""
    if viewer.user_row is not None:
        weights[viewer.user_row] = 0
    if viewer.erased is not None:
        weights[viewer.erased] = 0
    return weights


@kernel
def heaviest(weights: Floats, count: int) -> Rows:
    """The positions of up to `count` weights above 0, heaviest first, ties by position."""
    positions = highest(weights, min(count, len(weights)))
    return positions[weights[positions] > 0]
