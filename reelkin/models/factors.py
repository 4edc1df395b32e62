"""Latent factors of users and movies, by variational Bayes.

In standard units, an opinion = user[0] + movie[0] + user[1:] . movie[1:] + noise. So factor 0 is a bias.
"""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.base.kernels import LINE, kernel, prefetch
from reelkin.base.simd import WIDTH, Lanes, dot, filled, load, store
from reelkin.base.tags import stored

FACTORS = WIDTH
BIAS = np.eye(1, FACTORS, dtype=np.float32)  # picks factor 0
TASTE = 1 - BIAS  # picks the others
TO_THE_END = 2 * FACTORS  # more steps than a solve takes

_TOLERANCE = 1e-10  # of the squared residual, as a share of the first
_AHEAD = 12  # partners whose factors are on their way from memory


@stored("posterior")
class Posterior(NamedTuple):
    """Independent Gaussian beliefs about each factor of every user, or of every movie. Shapes (rows, factors)."""

    means: Floats
    variances: Floats


class Prior(NamedTuple):
    """What is believed before the opinions are seen."""

    means: Floats  # (rows, factors)
    precisions: Floats  # (factors,)
    noise_precision: float


@kernel
def taste_direction(factors: Lanes) -> Lanes:
    """Without the bias, at unit length."""
    taste = factors * load(TASTE, 0)
    scale: float = 1 / np.sqrt(dot(taste, taste) + np.float32(1e-12))
    return taste * scale


@kernel
def infer(
    offsets: Offsets, partners: Rows, opinions: Floats, other_means: Floats, other_variances: Floats,
    prior_means: Floats, precisions: Floats, noise_precision: float, own_means: Floats, own_variances: Floats,
    steps: int,
) -> float:  # fmt: skip
    """Update one side's posterior, from its opinions and the other side's: half a round of variational Bayes.

    A row's means solve (X'X + diag(the partners' variances + prior precisions / noise precision)) w = X'y + the prior's
    pull, where X holds its partners' means. They take up to `steps` of conjugate gradients from where they are, so X'X
    is never formed. Opinions that are NaN or of unknown partners are passed over. Returns the expected squared error.
    """
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    design = np.empty((longest, FACTORS), np.float32)
    bias, taste, pull = load(BIAS, 0), load(TASTE, 0), load(precisions, 0) / noise_precision
    error = 0.0
    for row in range(len(offsets) - 1):
        means, size = load(own_means, row), 0
        variances = squares = residual = filled(0)
        for at in range(offsets[row], offsets[row + 1]):
            coming = partners[min(at + _AHEAD, len(partners) - 1)] * FACTORS
            for entry in (coming, coming + LINE):
                prefetch(other_means, entry)
                prefetch(other_variances, entry)
            if not np.isnan(opinions[at]) and partners[at] < len(other_means):
                # The partner's bias leaves the target. In its place stands the 1 that multiplies this row's bias.
                partner = load(other_means, partners[at]) * taste + bias
                miss = opinions[at] - other_means[partners[at], 0] - dot(partner, means)
                store(design, size, partner)
                variances += load(other_variances, partners[at])
                squares += partner * partner
                residual += partner * miss
                error += miss * miss
                size += 1
        ridge = variances * taste + pull
        start, first_residual, diagonal = means, residual, squares + ridge
        residual += pull * load(prior_means, row) - ridge * means
        direction = residual / diagonal
        left = first_left = dot(residual, direction)
        fitted = filled(0)  # X'X (means - start)
        for _ in range(steps):
            if left <= _TOLERANCE * first_left + 1e-20:
                break
            product = filled(0)
            for at in range(size):
                product += load(design, at) * dot(load(design, at), direction)
            length = left / dot(direction, product + ridge * direction)
            means += direction * length
            fitted += product * length
            residual -= (product + ridge * direction) * length
            before, left = left, dot(residual, residual / diagonal)
            direction = residual / diagonal + direction * (left / before)
        spreads = filled(1 / noise_precision) / diagonal
        store(own_means, row, means)
        store(own_variances, row, spreads)
        error += dot(means - start, fitted - first_residual * 2)
        error += dot(variances, means * means * taste + bias) + dot(diagonal - pull, spreads)
    return error
