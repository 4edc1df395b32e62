"""How near a movie lies to the viewer, in the space where their neighbors are found."""

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.kernels import LINE, kernel, prefetch

FEATURES = ("embedding_product", "embedding_cosine")


@kernel
def write_nearness(projection: Floats, vector: Floats, targets: Rows, out: Floats) -> None:
    """`out` has a row for each feature, and a column for each of `targets`."""
    width = len(vector)
    for target in targets:
        for entry in range(target * width, (target + 1) * width, LINE):
            prefetch(projection, entry)
    for at in range(len(targets)):
        row, product, squares = np.uint32(targets[at]), np.float32(0), np.float32(1e-30)
        for dimension in range(width):
            product += projection[row, dimension] * vector[dimension]
            squares += projection[row, dimension] * projection[row, dimension]
        out[0, at], out[1, at] = product, product / np.sqrt(squares)
