"""What the viewer's nearest neighbors watched, and how near a movie lies in the space where they are found."""

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.base.kernels import LINE, brief_kernel, prefetch
from reelkin.models.model import Model
from reelkin.models.ranker.scorer import Feature, Use
from reelkin.models.votes import add_votes
from reelkin.recommend.sources.source import Pool, Query, Source


class NeighborVotes(Source):
    """A neighbor weighs similarity^2 / sqrt(their history's length), and all sum to 1."""

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        space, nearest = query.space, query.space.config.nearest
        users, similarities = query.neighbors
        shares, watches = np.empty_like(similarities), (space.watch_offsets, space.watch_columns)
        _write_shares(space.watch_offsets, users, similarities, shares)
        self._near_votes = np.zeros(len(space.encoder.projection), np.float32)
        add_votes(*watches, users[:nearest], shares[:nearest], self._near_votes)
        self._votes = self._near_votes.copy()
        add_votes(*watches, users[nearest:], shares[nearest:], self._votes)
        self._scores = query.standardize(self._votes.copy())

    @staticmethod
    def features(model: Model) -> list[Feature]:
        others = map(Feature, ("votes", "near_votes", "embedding_product", "embedding_cosine"))
        return [Feature("neighbors", Use.ROOT, 0.5 if model.activity.counting.dated else 1), *others]

    def propose(self, pool: Pool, reach: int) -> None:
        pool.take_highest(self._scores, reach * self.query.space.config.neighbor_candidates)

    def describe(self, movies: Rows, out: Floats) -> None:
        encoder, votes = self.query.space.encoder, (self._scores, self._votes, self._near_votes)
        _describe(*votes, encoder.projection, self.query.encoded.vector, encoder.columns_of(movies), out)


@brief_kernel
def _write_shares(offsets: Offsets, users: Rows, similarities: Floats, shares: Floats) -> None:
    total = 1e-30
    for at in range(len(users)):
        shares[at] = max(similarities[at], 0) ** 2 / np.sqrt(offsets[users[at] + 1] - offsets[users[at]])
        total += shares[at]
    for at in range(len(users)):
        shares[at] /= total


@brief_kernel
def _describe(
    scores: Floats, votes: Floats, near_votes: Floats, projection: Floats, vector: Floats, columns: Rows, out: Floats
) -> None:
    width = len(vector)
    for column in columns:
        for entry in range(column * width, (column + 1) * width, LINE):
            prefetch(projection, entry)
    for at in range(len(columns)):
        column, product, squares = np.uint32(columns[at]), np.float32(0), np.float32(1e-30)
        for dimension in range(width):
            product += projection[column, dimension] * vector[dimension]
            squares += projection[column, dimension] * projection[column, dimension]
        out[0, at], out[1, at], out[2, at] = scores[column], votes[column], near_votes[column]
        out[3, at], out[4, at] = product, product / np.sqrt(squares)
