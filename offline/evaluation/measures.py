"""Figures with 95% confidence intervals. A case here is all of one user's answers, since they go together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Values = NDArray[Any]


@dataclass(frozen=True)
class Measure:
    value: float
    low: float | None = None  # None: there is one case, or the figure is not a mean
    high: float | None = None
    influences: Values = field(default_factory=lambda: np.empty(0), compare=False)  # how far each case pulls `value`

    def differs_from(self, other: "Measure") -> bool:
        """By more than chance. Both come from the same cases, so what makes a case hard for both cancels out."""
        return len(self.influences) > 1 and abs(self.value - other.value) > _margin(self.influences - other.influences)


def mean(by_case: Sequence[Values], highest: float = math.inf) -> Measure:
    """The mean of all the cases' values, which lie between 0 and `highest`."""
    return _with_interval(*_mean_and_influences(by_case), highest)


def root_mean(by_case: Sequence[Values]) -> Measure:
    square, influences = _mean_and_influences(by_case)
    root = math.sqrt(square)
    return _with_interval(root, influences / (2 * root or 1), math.inf)


def auc(positives: Sequence[Values], negatives: Sequence[Values]) -> Measure:
    """The chance that a positive outscores a negative, pooled over the cases, with a tie as half.

    The interval is DeLong's, with each case as a cluster (Obuchowski, 1997).
    """
    value, of_positives = _mean_and_influences(_shares_below(positives, negatives))
    _, of_negatives = _mean_and_influences(_shares_below(negatives, positives))
    return _with_interval(value, of_positives - of_negatives, 1)


def _shares_below(by_case: Sequence[Values], others: Sequence[Values]) -> list[Values]:
    ordered = np.sort(np.concatenate(others))
    return [(ordered.searchsorted(own) + ordered.searchsorted(own, "right")) / (2 * len(ordered)) for own in by_case]


def _mean_and_influences(by_case: Sequence[Values]) -> tuple[float, Values]:
    sums = np.array([values.sum(dtype=np.float64) for values in by_case])
    counts = np.array([values.size for values in by_case])
    value = float(sums.sum() / counts.sum())
    return value, (sums - value * counts) / counts.sum()


def _with_interval(value: float, influences: Values, highest: float) -> Measure:
    if len(influences) < 2:
        return Measure(value)
    margin = _margin(influences)
    return Measure(value, max(value - margin, 0.0), min(value + margin, highest), influences)


def _margin(influences: Values) -> float:
    cases = len(influences)
    return float(stdtrit(cases - 1, 0.975)) * math.sqrt(influences @ influences * cases / (cases - 1))
