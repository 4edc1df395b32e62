"""Compares users by their whole vectors, through an inverted index. A dense table of users by movies would not fit."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Mask, Offsets, Rows, SparseRows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.models.classic.weights import nearest_by_watches
from reelkin.models.neighbors import Neighbors
from reelkin.models.space import Viewer

Doubles = NDArray[np.float64]
Reals = NDArray[np.floating]


@stored("sparse_vectors")
@dataclass(frozen=True)
class SparseVectors:
    """A user's vector is a sparse row s plus the constant `missing`, so that over m movies

    x . y = s_x . s_y + missing * (sum(s_x) + sum(s_y)) + missing^2 * m.
    """

    by_movie: SparseRows  # for each movie, its users and their values
    movie_count: int  # m: those that someone has watched
    missing: float
    euclidean: bool  # the weight is 1 / (1 + distance) rather than the cosine
    present: Mask  # by user row: has any value
    sums: Doubles  # by user row: sum(s)
    lengths: Doubles  # by user row: |x|

    @classmethod
    def of(
        cls, by_movie: SparseRows, user_count: int, movie_count: int, *, missing: float = 0.0, euclidean: bool = False
    ) -> Self:
        counts, sums, squares = _moments(by_movie.columns, by_movie.values, missing, user_count)
        lengths = np.sqrt(squares + missing**2 * (movie_count - counts))
        return cls(by_movie, movie_count, missing, euclidean, counts > 0, sums, lengths)

    def weights(self, movies: Rows, values: Floats) -> Floats:
        """The weight of every user as a neighbor of the vector with `values` at `movies`. 0 or less is no neighbor."""
        index, missing, exact = self.by_movie, self.missing, values.astype(np.float64)
        products = self.sums * missing + missing * ((exact - missing).sum() + missing * self.movie_count)
        add_products(index.offsets, index.columns, index.values, movies, values, missing, products)
        length = math.sqrt(exact @ exact + missing**2 * (self.movie_count - len(movies)))
        return (_inverse_distances if self.euclidean else _cosines)(products, length, self.lengths, self.present)

    def nearest(self, viewer: Viewer, count: int) -> Neighbors:
        return nearest_by_watches(self.weights, viewer, count)


@kernel
def add_products(
    offsets: Offsets, users: Rows, stored: Floats, movies: Rows, values: Floats, missing: float, products: Reals
) -> None:
    """Add s . s_user to each user's product, visiting only those who share a movie."""
    for at, movie in enumerate(movies):
        value, span = values[at] - missing, slice(offsets[movie], offsets[movie + 1])
        sharing, theirs = users[span], stored[span]
        for entry in range(len(sharing)):
            products[np.uint32(sharing[entry])] += value * (theirs[entry] - missing)


@kernel
def _cosines(products: Doubles, length: float, lengths: Doubles, present: Mask) -> Floats:
    weights = np.empty(len(products), np.float32)
    for user in range(len(products)):
        scale = length * lengths[user]
        weights[user] = products[user] / scale if present[user] & (scale > 0) else 0
    return weights


@kernel
def _inverse_distances(products: Doubles, length: float, lengths: Doubles, present: Mask) -> Floats:
    weights = np.empty(len(products), np.float32)
    for user in range(len(products)):
        squared = length * length + lengths[user] * lengths[user] - 2 * products[user]
        # Rounding leaves equal vectors a trace apart, which the root would magnify.
        distance = np.sqrt(squared) if squared > 1e-12 * length * length else 0.0
        weights[user] = present[user] / (1 + distance)
    return weights


@kernel
def _moments(users: Rows, values: Floats, missing: float, user_count: int) -> tuple[Doubles, Doubles, Doubles]:
    """By user: how many values, the sum of value - missing, and the sum of value^2."""
    counts, sums, squares = np.zeros(user_count), np.zeros(user_count), np.zeros(user_count)
    for at, user in enumerate(users):
        counts[user] += 1
        sums[user] += values[at] - missing
        squares[user] += np.float64(values[at]) ** 2
    return counts, sums, squares
