"""The rating scale, and the prediction that needs no neighbors."""

from dataclasses import dataclass

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.data.history import History

USER_DAMPING = 5.0
MOVIE_DAMPING = 5.0


@stored("baseline")
@dataclass(frozen=True)
class Baseline:
    """rating = mean + user bias + movie bias. A bias is a mean residual, damped toward 0 where ratings are few."""

    lowest: float
    highest: float
    mean: float
    movie_biases: Floats

    @property
    def span(self) -> float:
        """The width of the scale, or 1 where all stars are the same."""
        return self.highest - self.lowest or 1.0

    def predict(self, history: History, movies: Rows) -> Floats:
        return self.movie_biases[movies] + np.float32(self.user_mean(history))

    def user_mean(self, history: History) -> float:
        """What the user would give a movie of which nothing is known."""
        return self.mean + user_bias(history.movies, history.stars, self.mean, self.movie_biases)


@kernel
def user_bias(movies: Rows, stars: Floats, mean: float, movie_biases: Floats) -> float:
    total, count = 0.0, USER_DAMPING
    for at in range(len(movies)):
        if not np.isnan(stars[at]):
            total += stars[at] - mean - movie_biases[movies[at]]
            count += 1
    return total / count
