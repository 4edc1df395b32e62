"""How much better than its mean opinion the viewer should like a movie, by the rating model's factors."""

from typing import NamedTuple, Self

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Rows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.models.rating_model import RatingModel
from reelkin.models.tastes import NO_TASTES, Tastes, taste_of

FEATURES = ("taste",)


@stored("taste_signal")
class Taste(NamedTuple):
    tastes: Tastes
    offsets: Floats  # by movie row: the factors' estimate for a user with no taste, less the movie's mean opinion

    @classmethod
    def of(cls, model: RatingModel, mean_opinions: Floats) -> Self:
        tastes = model.tastes
        plain = tastes.center + tastes.spread * (model.typical_user[0] + tastes.movies.means[:, 0])
        return cls(tastes, (plain - mean_opinions).astype(np.float32))


NO_TASTE = Taste(NO_TASTES, np.empty(0, np.float32))


@kernel
def write_taste(signal: Taste, movies: Rows, stars: Floats, kinds: Kinds, targets: Rows, out: Floats) -> None:
    if len(signal.offsets):
        added = taste_of(signal.tastes, movies, stars, kinds, targets)
        for at in range(len(targets)):
            out[at] = added[at] + signal.offsets[targets[at]]
