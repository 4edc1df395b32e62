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

    scores: Floats

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        space, (users, similarities) = query.space, query.neighbors
        shares, votes = np.empty_like(similarities), np.zeros(len(space.encoder.projection), np.float32)
        _write_shares(space.watch_offsets, users, similarities, shares)
        add_votes(space.watch_offsets, space.watch_columns, users, shares, votes)
        self.scores = query.standardize(votes)

    @staticmethod
    def features(model: Model) -> list[Feature]:
        others = map(Feature, ("embedding_product", "embedding_cosine"))
        return [Feature("neighbors", Use.ROOT, 0.5 if model.activity.counting.dated else 1), *others]

    def propose(self, pool: Pool, reach: int) -> None:
        pool.take_highest(self.scores, reach * self.query.space.config.neighbor_candidates)

    def describe(self, movies: Rows, out: Floats) -> None:
        encoder = self.query.space.encoder
        _describe(self.scores, encoder.projection, self.query.encoded.vector, encoder.columns_of(movies), out)


@brief_kernel
def _write_shares(offsets: Offsets, users: Rows, similarities: Floats, shares: Floats) -> None:
    total = 1e-30
    for at in range(len(users)):
        shares[at] = max(similarities[at], 0) ** 2 / np.sqrt(offsets[users[at] + 1] - offsets[users[at]])
        total += shares[at]
    for at in range(len(users)):
        shares[at] /= total


@brief_kernel
def _describe(scores: Floats, projection: Floats, vector: Floats, columns: Rows, out: Floats) -> None:
    width = len(vector)
    for column in columns:
        for entry in range(column * width, (column + 1) * width, LINE):
            prefetch(projection, entry)
    for at in range(len(columns)):
        column, product, squares = np.uint32(columns[at]), np.float32(0), np.float32(1e-30)
        for dimension in range(width):
            product += projection[column, dimension] * vector[dimension]
            squares += projection[column, dimension] * projection[column, dimension]
        out[0, at], out[1, at], out[2, at] = scores[column], product, product / np.sqrt(squares)
