"""Ridge regressions from movies to movies, over the head of the catalog."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from reelkin.base.arrays import Floats, SparseRows
from reelkin.base.kernels import kernel
from reelkin.models.ranker.item_weights import Bytes, ItemWeights

TILE = 8  # rows and columns that are transposed together, so that they stay in cache


class Moments(NamedTuple):
    """The sums over users that a regression of Y on X needs. They cover the encoder's first columns."""

    gram: Floats  # X'X
    cross: Floats | None  # X'Y; None where Y is X
    decays: tuple[float, ...]
    window: int

    def leading(self, size: int) -> "Moments":
        """A copy for the first `size` columns."""
        cross = None if self.cross is None else self.cross[:size, :size].copy()
        return self._replace(gram=self.gram[:size, :size].copy(), cross=cross)


def solve_weights(moments: Moments, ridge: float, tail: SparseRows) -> ItemWeights:
    """Least squares with no movie allowed to predict itself (EASE; Steck, 2019). Overwrites `moments.gram`.

    A movie's penalty is `ridge` * sqrt(its diagonal entry). With P the inverse of the penalized Gram matrix and
    B = P X'Y, the weights are B - P diag(B) / diag(P). Where Y is X, that is -P / diag(P) off the diagonal.
    """
    weights = moments.gram
    if len(weights):
        diagonal = np.diagonal(weights)
        np.fill_diagonal(weights, diagonal + ridge * np.sqrt(diagonal + 1))
        # The transpose is the same matrix in LAPACK's order, so both calls work in place.
        inverse = lapack.spotri(lapack.spotrf(weights.T, overwrite_a=True, clean=False)[0], overwrite_c=True)[0].T
        mirror(inverse)
        if moments.cross is None:
            weights = np.multiply(inverse, -1 / np.diagonal(inverse), out=inverse)
        else:
            weights = inverse @ moments.cross
            weights -= np.multiply(inverse, np.diagonal(weights) / np.diagonal(inverse), out=inverse)
        np.fill_diagonal(weights, 0)
    table, steps = _to_bytes(weights)
    decays = np.array(moments.decays, np.float32)
    return ItemWeights(table, steps, tail.offsets, tail.columns, tail.values, decays, moments.window)


def _to_bytes(weights: Floats) -> tuple[Bytes, Floats]:
    steps = np.maximum(weights.max(axis=1, initial=1e-12), -weights.min(axis=1, initial=0)) / np.float32(127)
    weights /= steps[:, None]
    return np.rint(weights, out=weights).astype(np.int8), steps


@kernel
def mirror(matrix: Floats) -> None:
    """Copy the lower triangle over the upper, tile by tile."""
    for top in range(0, len(matrix), TILE):
        for left in range(0, top + 1, TILE):
            for row in range(top, min(top + TILE, len(matrix))):
                for column in range(left, min(left + TILE, row)):
                    matrix[column, row] = matrix[row, column]
