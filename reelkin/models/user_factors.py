"""From a history to its user's factors."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Offsets, Rows
from reelkin.base.kernels import brief_kernel, kernel
from reelkin.base.tags import stored
from reelkin.data.events import Kind
from reelkin.data.history import History
from reelkin.data.scale import Scale, opinions
from reelkin.models.factors import FACTORS, TO_THE_END, Posterior, infer


@stored("factor_model")
class FactorModel(NamedTuple):
    """Factors are in standard units: (opinion - center) / spread.

    A user's prior mean is linear in what they watched, whatever they thought of it: see `watch_features`.
    """

    scale: Scale
    center: float
    spread: float
    movies: Posterior  # the means are 0 for a movie that nobody has watched
    watch_effects: Floats  # (movies, factors)
    count_effects: Floats  # (2, factors)
    precisions: Floats
    noise_precision: float

    def of_user(self, history: History, steps: int = TO_THE_END) -> Floats:
        """With steps enough, the factors that the build would have given this history."""
        given, prior = opinions(history.stars, history.kinds, *self.scale), (self.precisions, self.noise_precision)
        effects = self.center, self.spread, self.watch_effects, self.count_effects
        return _of_user(*effects, *self.movies, *prior, history.movies, history.kinds, given, steps)


@brief_kernel
def _of_user(
    center: float, spread: float, watch_effects: Floats, count_effects: Floats, means: Floats, variances: Floats,
    precisions: Floats, noise_precision: float, movies: Rows, kinds: Kinds, given: Floats, steps: int,
) -> Floats:  # fmt: skip
    prior, own, whole = np.zeros((1, FACTORS), np.float32), np.empty((2, FACTORS), np.float32), np.empty(2, np.int64)
    size, whole[0], whole[1] = _add_watches(watch_effects, movies, kinds, prior[0]), 0, len(movies)
    for factor in range(FACTORS):
        prior[0, factor] += size * count_effects[0, factor] + count_effects[1, factor]
        own[0, factor] = prior[0, factor]
    for at in range(len(given)):
        given[at] = (given[at] - center) / spread
    infer(whole, movies, given, means, variances, prior, precisions, noise_precision, own[:1], own[1:], steps)
    factors: Floats = own[0]
    return factors


@kernel
def watch_features(offsets: Offsets, movies: Rows, kinds: Kinds, table: Floats, features: Floats) -> None:
    """Into zeros, for each history of n watches: their summed rows of `table` over sqrt(n), log(1 + n) - 4, and 1."""
    for user in range(len(features)):
        start, stop = offsets[user], offsets[user + 1]
        features[user, -2] = _add_watches(table, movies[start:stop], kinds[start:stop], features[user])
        features[user, -1] = 1


@kernel
def _add_watches(table: Floats, movies: Rows, kinds: Kinds, sums: Floats) -> float:
    count = 0.0
    for at in range(len(movies)):
        movie = np.uint32(movies[at])
        if kinds[at] < Kind.SAVED.value and movie < len(table):
            count += 1
            for column in range(table.shape[1]):
                sums[column] += table[movie, column]
    for column in range(table.shape[1]):
        sums[column] /= np.sqrt(max(count, 1.0))
    size: float = np.log1p(count) - 4
    return size
