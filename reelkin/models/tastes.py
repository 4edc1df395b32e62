"""From a history to its user's factors."""

from typing import NamedTuple, cast

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Offsets, Rows
from reelkin.base.kernels import kernel
from reelkin.base.simd import dot, filled, load, store
from reelkin.base.tags import stored
from reelkin.data.events import Kind
from reelkin.data.scale import Scale, opinions
from reelkin.models.factors import FACTORS, TASTE, Posterior, Prior, infer

_ROUGH_STEPS = cast(int, np.int64(3))  # a plain int would be a type of its own to Numba, and compile all this again


@stored("tastes")
class Tastes(NamedTuple):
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


_NONE, _ONES = np.zeros((0, FACTORS), np.float32), np.ones((2, FACTORS), np.float32)
NO_TASTES = Tastes(Scale(0.0, 0.0), 0.0, 1.0, Posterior(_NONE, _NONE), _NONE, _ONES, _ONES[0], 1.0)


@kernel
def user_factors(tastes: Tastes, movies: Rows, stars: Floats, kinds: Kinds, steps: int) -> Floats:
    """With steps enough, those that the build would have given this history."""
    whole = np.empty(2, np.int64)
    whole[0], whole[1] = 0, len(movies)
    prior_means, counts = watch_features(whole, movies, kinds, tastes.watch_effects)
    by_count = load(tastes.count_effects, 0) * counts[0, 0] + load(tastes.count_effects, 1)
    own = Posterior(np.empty((1, FACTORS), np.float32), np.empty((1, FACTORS), np.float32))
    store(own.means, 0, load(prior_means, 0) + by_count)
    store(prior_means, 0, load(own.means, 0))
    given = opinions(stars, kinds, tastes.scale.lowest, tastes.scale.highest)
    for at in range(len(given)):
        given[at] = (given[at] - tastes.center) / tastes.spread
    infer(
        whole, movies, given, tastes.movies, Prior(prior_means, tastes.precisions, tastes.noise_precision), own, steps
    )
    factors: Floats = own.means[0]
    return factors


@kernel
def taste_of(tastes: Tastes, movies: Rows, stars: Floats, kinds: Kinds, targets: Rows) -> Floats:
    """About what this history's taste adds to an opinion of each of `targets`, biases aside. 0 if unknown."""
    user = load(user_factors(tastes, movies, stars, kinds, _ROUGH_STEPS), 0) * load(TASTE, 0) * tastes.spread
    added, means = np.empty(len(targets), np.float32), tastes.movies.means
    for at in range(len(targets)):
        added[at] = dot(user, load(means, targets[at])) if 0 <= targets[at] < len(means) else 0
    return added


@kernel
def watch_features(offsets: Offsets, movies: Rows, kinds: Kinds, table: Floats) -> tuple[Floats, Floats]:
    """For each history of n watches: the sum of their rows of `table` over sqrt(n), and (log(1 + n) - 4, 1)."""
    sums, counts = np.empty((len(offsets) - 1, FACTORS), np.float32), np.empty((len(offsets) - 1, 2), np.float32)
    for user in range(len(sums)):
        total, count = filled(0), 0.0
        for at in range(offsets[user], offsets[user + 1]):
            if kinds[at] < Kind.SAVED.value and movies[at] < len(table):
                total += load(table, movies[at])
                count += 1
        store(sums, user, total / np.sqrt(max(count, 1.0)))
        counts[user, 0], counts[user, 1] = np.log1p(count) - 4, 1
    return sums, counts
