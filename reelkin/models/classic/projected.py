"""Compares users by the cosine of their vectors after a linear projection."""

from dataclasses import dataclass

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.tags import stored
from reelkin.models.classic.weights import nearest_by_watches
from reelkin.models.neighbors import Neighbors, VectorIndex
from reelkin.models.space import Viewer

_ZERO = 1e-6  # a cosine up to this is rounding error around 0


def project(projection: Floats, movies: Rows, values: Floats) -> Floats:
    """xA at unit length, for the row x with `values` at `movies`. Summed in doubles, so equal rows come out equal."""
    vector = values.astype(np.float64) @ projection[movies]
    return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)


@stored("projected_vectors")
@dataclass(frozen=True)
class ProjectedVectors:
    projection: Floats  # (movies, dimensions)
    vectors: Floats  # (users, dimensions)

    def weights(self, movies: Rows, values: Floats) -> Floats:
        cosines: Floats = np.vecdot(self.vectors, project(self.projection, movies, values))
        return cosines * (cosines > _ZERO)


@stored("indexed_vectors")
@dataclass(frozen=True)
class IndexedVectors(ProjectedVectors):
    """For lists. Ratings have no use for an index, since each movie has its own raters to choose among."""

    index: VectorIndex

    def nearest(self, viewer: Viewer, count: int) -> Neighbors:
        movies = viewer.history.movies
        vector = project(self.projection, movies, np.ones(len(movies), np.float32))
        users, cosines = self.index.search(vector, count + 1, viewer.user_row, viewer.erased)
        if len(users) > count and cosines[count] == cosines[count - 1]:
            # The index cuts a run of equal users anywhere, and a scan takes its first ids.
            return nearest_by_watches(self.weights, viewer, count)
        kept = cosines[:count] > _ZERO
        return Neighbors(users[:count][kept], cosines[:count][kept])
