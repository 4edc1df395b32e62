"""Kernel ridge regression from a movie's details to what ratings would tell of it."""

from dataclasses import dataclass

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows, SparseRows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.models.factors import FACTORS

FAME = 0.55  # loadings are regressed over watchers ** FAME, so that the hits do not rule the fit

_BATCH = 256


@stored("content_regression")
@dataclass(frozen=True)
class Regression:
    """targets = mean + sum over the anchors of (features . the anchor's)^2 * its coefficients.

    The square lets attributes act together, as a genre does with a decade. The anchors are a bounded set of movies.
    """

    anchors: SparseRows  # for each feature, the anchors that have it
    coefficients: Floats  # (anchors, targets)
    mean: Floats  # of the targets: rating factors, loadings over fame, and watchers

    def forecasts(self, features: SparseRows, rows: range) -> Floats:
        """For each of `rows`, its rating factors and then its loadings. All 0 for one with no features."""
        targets = np.empty((len(rows), len(self.mean)), np.float32)
        for at in range(0, len(rows), _BATCH):
            likeness = kernel_rows(features, np.array(rows[at : at + _BATCH]), self.anchors, len(self.coefficients))
            # A product for each movie, so that its rounding does not depend on what came with it.
            targets[at : at + _BATCH] = (likeness[:, None] @ self.coefficients)[:, 0] + self.mean
        targets[:, FACTORS:-1] *= np.maximum(targets[:, -1:], 1) ** FAME
        return targets[:, :-1] * (np.diff(features.offsets[rows.start : rows.stop + 1]) > 0)[:, None]


def kernel_rows(features: SparseRows, rows: Offsets, anchors: SparseRows, anchor_count: int) -> Floats:
    """Shape (rows, anchors)."""
    products = np.zeros((len(rows), anchor_count), np.float32)
    for row, sums in zip(rows.tolist(), products, strict=True):
        add_products(*features.row(row), anchors.offsets, anchors.columns, anchors.values, sums)
    products *= products
    return products


@kernel
def add_products(codes: Rows, weights: Floats, offsets: Offsets, holders: Rows, values: Floats, sums: Floats) -> None:
    """The inner products of one sparse vector with many, which are given as the holders of each feature."""
    for at in range(len(codes)):
        weight = weights[at]
        for place in range(offsets[codes[at]], offsets[codes[at] + 1]):
            sums[np.uint32(holders[np.uint64(place)])] += weight * values[np.uint64(place)]
