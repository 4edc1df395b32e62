"""Lists by the neighbors' share, and ratings from the nearest users who rated the movie."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows, SparseRows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.data.ratings import Ratings
from reelkin.models.classic.projected import IndexedVectors, ProjectedVectors
from reelkin.models.classic.sparse import SparseVectors
from reelkin.models.classic.weights import heaviest, without_barred
from reelkin.models.names import Aggregate
from reelkin.models.neighbors import Neighbors
from reelkin.models.space import Predictions, Viewer
from reelkin.models.votes import count_votes, trace_votes


@stored("classic_space")
@dataclass(frozen=True)
class ClassicSpace:
    """The four classic spaces differ only in `watches` and `stars`, which say how near two users are."""

    ratings: Ratings
    raters: SparseRows  # for each movie, who rated it and how
    watches: SparseVectors | IndexedVectors
    stars: SparseVectors | ProjectedVectors
    list_neighbors: int
    rating_neighbors: int
    aggregate: Aggregate

    def with_neighbors(self, count: int) -> Self:
        return replace(self, list_neighbors=count, rating_neighbors=count)

    def neighbors(self, viewer: Viewer) -> Neighbors:
        return self.watches.nearest(viewer, self.list_neighbors)

    def scores(self, viewer: Viewer, neighbors: Neighbors) -> Floats:
        """The share of the neighbors who watched each movie."""
        votes = count_votes(self.ratings, neighbors.users, np.ones_like(neighbors.similarities))
        return votes / np.float32(max(len(neighbors.users), 1))

    def contributions(self, viewer: Viewer, neighbors: Neighbors, movies: Rows) -> Floats:
        """Each neighbor's vote, split evenly among the movies that they share with the viewer."""
        history, votes = viewer.history.movies, np.full_like(neighbors.similarities, 1 / max(len(neighbors.users), 1))
        return trace_votes(self.ratings, neighbors.users, votes, history, np.ones(len(history), np.float32), movies).T

    def predict(self, viewer: Viewer, movies: Rows) -> Predictions:
        history, raters = viewer.history, self.raters
        rated = ~np.isnan(history.stars)
        weights = without_barred(self.stars.weights(history.movies[rated], history.stars[rated]), viewer)
        count = self.rating_neighbors if rated.any() else 0
        rule = self.aggregate == Aggregate.WEIGHTED, self.aggregate == Aggregate.MAJORITY
        ratings, voters = _ratings(raters.offsets, raters.columns, raters.values, weights, movies, count, *rule)
        return Predictions(ratings, voters, voters > 0)

    def precomputed(self, viewer: Viewer) -> None:
        return None


@kernel
def _ratings(
    offsets: Offsets, users: Rows, stars: Floats, weights: Floats, movies: Rows, count: int, weigh: bool, majority: bool
) -> tuple[Floats, Rows]:
    """For each movie, the aggregate rating of its `count` heaviest raters, and how many they were."""
    ratings, voters = np.zeros(len(movies), np.float32), np.zeros(len(movies), np.int32)
    for at, movie in enumerate(movies):
        span = slice(offsets[movie], offsets[movie + 1])
        theirs = weights[users[span]]
        nearest = heaviest(theirs, count)
        voters[at] = len(nearest)
        if len(nearest):
            given = stars[span][nearest]
            shares = theirs[nearest].astype(np.float64) if weigh else np.ones(len(nearest))
            ratings[at] = _most_frequent(given) if majority else (shares * given).sum() / shares.sum()
    return ratings, voters


@kernel
def _most_frequent(stars: Floats) -> float:
    """On a tie, the higher."""
    ordered = np.sort(stars)
    best, longest, run = ordered[0], 0, 0
    for at in range(len(ordered)):
        run = run + 1 if at and ordered[at] == ordered[at - 1] else 1
        if run >= longest:
            best, longest = ordered[at], run
    return float(best)
