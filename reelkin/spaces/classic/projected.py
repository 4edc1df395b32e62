"""Compares users by the cosine of their vectors after a linear projection."""

from dataclasses import dataclass

import numpy as np

from reelkin.arrays import Floats, Rows
from reelkin.neighbors import Neighbors, VectorIndex
from reelkin.spaces.base import Viewer

_ZERO = 1e-6  # a cosine up to this is rounding error around 0


def project(projection: Floats, movies: Rows, values: Floats) -> Floats:
    """xA at unit length, for the row x with `values` at `movies`. Summed in doubles, so equal rows come out equal."""
    vector = values.astype(np.float64) @ projection[movies]
    return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)


@dataclass(frozen=True)
class ProjectedWatches:
    """Watched-or-not vectors, searched for the nearest of all users."""

    projection: Floats  # (movies, dimensions)
    index: VectorIndex

    def nearest(self, viewer: Viewer, count: int) -> Neighbors:
        movies = viewer.history.movies
        vector = project(self.projection, movies, np.ones(len(movies), np.float32))
        wanted = count + 1
        while True:
            users, cosines = self.index.search(vector, wanted, viewer.user_row, viewer.erased)
            # The index cuts a run of equal users anywhere, so look past the run to take its first ids.
            if len(users) < wanted or cosines[-1] < cosines[count - 1] or cosines[-1] <= _ZERO:
                kept = cosines[:count] > _ZERO
                return Neighbors(users[:count][kept], cosines[:count][kept])
            wanted *= 4


@dataclass(frozen=True)
class ProjectedStars:
    """Vectors of ratings. They are in no index, since each movie has its own raters to choose among."""

    projection: Floats  # (movies, dimensions)
    vectors: Floats  # (users, dimensions)

    def weights(self, movies: Rows, values: Floats) -> Floats:
        cosines: Floats = np.vecdot(self.vectors, project(self.projection, movies, values))
        return cosines * (cosines > _ZERO)
