"""The `lr-hashing` baseline: logistic regression on hashed (candidate, other watched movie) pairs.

A user of n movies has 2 n^2 features to learn from, so they are hashed as they are needed and never held as a matrix.
"""

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.kernels import kernel

Candidates = NDArray[np.int64]

_BITS = 24
_INTERCEPT = 2**_BITS  # its place, after the buckets
_RATE = 0.01
_L2 = 1e-4


class HashedPairs:
    def __init__(self) -> None:
        self._weights = np.zeros(_INTERCEPT + 1, np.float32)

    def learn(self, watched: Rows, candidates: Candidates, labels: Mask) -> None:
        """One step of stochastic gradient descent for each candidate. L2 shrinks the weights that a step touches."""
        _descend(self._weights, watched, candidates, labels)

    def scores(self, watched: Rows, candidates: Candidates) -> Floats:
        """Log odds of having watched each candidate."""
        return _scores(self._weights, watched, candidates)


@kernel
def _descend(weights: Floats, watched: Rows, candidates: Candidates, labels: Mask) -> None:
    for at, candidate in enumerate(candidates):
        buckets = _buckets(watched, candidate)
        error = labels[at] - 1 / (1 + np.exp(-weights[buckets].sum()))
        for bucket in buckets:
            weights[bucket] += _RATE * (error - _L2 * weights[bucket])


@kernel
def _scores(weights: Floats, watched: Rows, candidates: Candidates) -> Floats:
    return np.array([weights[_buckets(watched, candidate)].sum() for candidate in candidates], np.float32)


@kernel
def _buckets(watched: Rows, candidate: int) -> NDArray[np.uint64]:
    """The intercept and the candidate's pairs, by multiplicative hashing with the golden ratio."""
    golden, half = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
    buckets, count = np.full(len(watched) + 1, _INTERCEPT, np.uint64), 1
    for movie in watched:
        if movie != candidate:
            mixed = ((np.uint64(candidate) << half) + np.uint64(movie)) * golden
            buckets[count] = ((mixed ^ (mixed >> half)) * golden) >> np.uint64(64 - _BITS)
            count += 1
    return buckets[:count]
