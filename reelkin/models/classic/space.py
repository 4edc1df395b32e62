"""Lists by the neighbors' share, and ratings from the nearest users who rated the movie."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reelkin.base.arrays import Floats, Mask, Offsets, Rows, SparseRows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.data.events import Kind
from reelkin.data.history import History
from reelkin.data.ratings import Ratings
from reelkin.models.classic.projected import IndexedVectors, ProjectedVectors
from reelkin.models.classic.sparse import SparseVectors
from reelkin.models.classic.weights import heaviest, without_barred
from reelkin.models.names import Aggregate
from reelkin.models.neighbors import Neighbors
from reelkin.models.space import Predictions, Viewer
from reelkin.models.votes import count_votes


@stored("classic_space")
@dataclass(frozen=True)
class ClassicSpace:
    """The four classic spaces differ only in `watches` and `stars`, which say how near two users are."""

    ratings: Ratings  # the watches
    watched: Mask  # by movie row
    raters: SparseRows  # for each movie, who rated it and how
    watches: SparseVectors | IndexedVectors
    stars: SparseVectors | ProjectedVectors
    list_neighbors: int
    rating_neighbors: int
    aggregate: Aggregate

    def with_neighbors(self, count: int) -> Self:
        return replace(self, list_neighbors=count, rating_neighbors=count)

    def neighbors(self, viewer: Viewer) -> Neighbors:
        return self.watches.nearest(viewer._replace(history=self._known(viewer.history)), self.list_neighbors)

    def knows(self, viewer: Viewer) -> bool:
        return len(self._known(viewer.history).movies) > 0

    def scores(self, viewer: Viewer) -> Floats:
        """The share of the neighbors who watched each movie."""
        users, similarities = self.neighbors(viewer)
        return count_votes(self.ratings, users, np.ones_like(similarities)) / np.float32(max(len(users), 1))

    def predict(self, viewer: Viewer, movies: Rows) -> Predictions:
        history, raters = self._known(viewer.history), self.raters
        rated = ~np.isnan(history.stars)
        weights = without_barred(self.stars.weights(history.movies[rated], history.stars[rated]), viewer)
        count = self.rating_neighbors if rated.any() else 0
        rule = self.aggregate == Aggregate.WEIGHTED, self.aggregate == Aggregate.MAJORITY
        ratings, voters = _ratings(raters.offsets, raters.columns, raters.values, weights, movies, count, *rule)
        return Predictions(ratings, voters, voters > 0)

    def _known(self, history: History) -> History:
        """The watches of movies that someone had watched at the build."""
        history = history.keep((history.movies < len(self.watched)) & (history.kinds < Kind.SAVED))
        return history.keep(self.watched[history.movies])


@kernel
def _ratings(
    offsets: Offsets, users: Rows, stars: Floats, weights: Floats, movies: Rows, count: int, weigh: bool, majority: bool
) -> tuple[Floats, Rows]:
    """For each movie, the aggregate rating of its `count` heaviest raters, and how many they were."""
    ratings, voters = np.zeros(len(movies), np.float32), np.zeros(len(movies), np.int32)
    for at, movie in enumerate(movies):
        if movie >= len(offsets) - 1:
            continue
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
