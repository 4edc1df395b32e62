"""Intervals and tests that stay valid however often they are looked at, and whenever the looking stops.

Each rests on Ville's inequality: if a hypothesis holds, the ratio of a mixture of its alternatives' likelihoods to its
own ever reaches 1 / alpha with a chance of at most alpha.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

ALPHA = 0.05
FEWEST_USERS = 50  # in each variant, before a mean is taken to be normal

_LIFT_SIZES = np.array([0.03, 0.1, 0.3, 1])  # the deviations of the normal mixture, each with the same weight
_SQUARES = np.geomspace(4, 400, 200)[:, None]  # of the numbers of standard errors at which it is worked out
_SPLIT_ALPHA = 0.001
_SPLIT_PRIOR = 100  # users


class Lift(NamedTuple):
    """A variant's mean over the control's, less 1."""

    estimate: float  # infinite if the control's mean is 0
    low: float
    high: float  # infinite while the control's mean may be 0
    error: float  # the standard error of the difference, as a share of the two means' average


def lifts(variants: NDArray[np.intp], outcomes: Numbers, covariates: Numbers, count: int) -> list[Lift] | None:
    """Of each variant after the first. The intervals all hold together, at every look, with chance 1 - ALPHA.

    There is an entry for each user, and `covariates` has a row for each thing that was known before their variant
    could affect them. None if it is too early to say anything.
    """
    users = np.bincount(variants, minlength=count)
    if users.min() < FEWEST_USERS or not outcomes.any():
        return None
    means, covariance = _adjusted_means(variants, outcomes, covariates, users)
    return [
        _lift(means[0], means[at], covariance[0, 0], covariance[at, at], covariance[0, at], ALPHA / (count - 1))
        for at in range(1, count)
    ]


def errors_needed(error: float, alpha: float) -> float:
    """The z at which the mean of sqrt(1 - s) exp(s z^2 / 2) is 1 / alpha, where s = size^2 / (size^2 + error^2).

    This is Robbins's normal mixture. It is a little over 3 where a test that is looked at once has 1.96.
    """
    shrinkage = _LIFT_SIZES**2 / (_LIFT_SIZES**2 + error**2)
    ratios = np.exp(shrinkage * _SQUARES / 2) @ np.sqrt(1 - shrinkage) / len(shrinkage)
    return math.sqrt(np.interp(-math.log(alpha), np.log(ratios), _SQUARES[:, 0]))


def growth_needed(error: float, lift: float, comparisons: int) -> float:
    """How many times as much data it takes until a lift of this size stands out, to within a fifth."""
    growth = 1.2
    while errors_needed(then := error / math.sqrt(growth), ALPHA / comparisons) * then > lift:
        growth *= 1.2
    return growth


def is_lopsided(users: Sequence[int], shares: Sequence[float]) -> bool:
    """Whether the split is further from its shares than chance allows, by a Dirichlet mixture of multinomials."""
    evidence = math.lgamma(_SPLIT_PRIOR) - math.lgamma(_SPLIT_PRIOR + sum(users))
    for count, share in zip(users, shares, strict=True):
        prior = _SPLIT_PRIOR * share
        evidence += math.lgamma(prior + count) - math.lgamma(prior) - count * math.log(share)
    return evidence > -math.log(_SPLIT_ALPHA)


def _adjusted_means(
    variants: NDArray[np.intp], outcomes: Numbers, covariates: Numbers, users: NDArray[np.intp]
) -> tuple[Numbers, Numbers]:
    """What each variant's mean would be if its users had everyone's covariates, and the covariance of those means.

    This is least squares. Each residual is that of a fit without its user (HC3), so that a heavy user can't hide
    their own error by bending the line. A small variant may have no heavy user yet, so it is taken to vary at least as
    much as all users do, and by one more watch.
    """
    count = len(users)
    centered = covariates - covariates.mean(axis=1, keepdims=True)
    centered /= np.linalg.norm(centered, axis=1, keepdims=True) + 1e-6
    design = np.concatenate([variants == np.arange(count)[:, None], centered])
    weights = np.linalg.inv(design @ design.T + 1e-9 * np.eye(len(design))) @ design
    fit, leverage = weights @ outcomes, np.einsum("ij,ij->j", weights, design)
    residuals = (outcomes - fit @ design) / np.maximum(1 - leverage, 0.01)
    covariance = (weights[:count] * residuals**2) @ weights[:count].T
    least = (residuals @ residuals / len(outcomes) + 1 / users) / users
    np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), least))
    explained = fit[count:] @ centered  # whose mean is itself uncertain, for all variants alike
    return np.maximum(fit[:count], 0), covariance + explained @ explained / len(outcomes) ** 2


def _lift(base: float, mean: float, base_variance: float, variance: float, covariance: float, alpha: float) -> Lift:
    """Fieller's interval: the ratios r for which mean - r * base is within so many standard errors of 0."""
    error = 2 * math.sqrt(base_variance + variance - 2 * covariance) / max(base + mean, 1e-9)
    square = errors_needed(error, alpha) ** 2
    a, b, c = base**2 - square * base_variance, base * mean - square * covariance, mean**2 - square * variance
    root = b + math.sqrt(max(b * b - a * c, 0))  # of a r^2 - 2 b r + c = 0, whose solutions are c / root and root / a
    low, high = c / root if c > 0 else 0, root / a if a > 0 else math.inf
    return Lift(float(mean / base - 1) if base > 1e-9 else math.inf, float(low - 1), float(high - 1), float(error))
