"""The default space: neighbors in a learned space, joined with signals about the movies."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reelkin.base.arrays import Floats, Rows, SparseRows
from reelkin.base.selection import Ranked
from reelkin.base.tags import stored
from reelkin.data.ratings import Ratings
from reelkin.models.factors import RatingModel
from reelkin.models.neighbors import Neighbors, VectorIndex
from reelkin.models.ranker.attribution import contributions
from reelkin.models.ranker.blend import Blend, final_scores
from reelkin.models.ranker.encoder import Encoder
from reelkin.models.ranker.signals import ACTIVE_SECONDS, Question, Signals
from reelkin.models.space import Predictions, Viewer


@stored("learned_space")
@dataclass(frozen=True)
class LearnedSpace:
    ratings: Ratings
    encoder: Encoder
    index: VectorIndex
    neighbor_count: int
    signals: Signals
    blend: Blend
    rating_model: RatingModel | None = None
    # What the methods below gave for each stored user, asked long after their last rating. A row may be empty.
    stored_neighbors: SparseRows | None = None
    stored_lists: SparseRows | None = None

    def with_neighbors(self, count: int) -> Self:
        return replace(self, neighbor_count=count, stored_neighbors=None, stored_lists=None)

    def neighbors(self, viewer: Viewer) -> Neighbors:
        return self._stored_neighbors(viewer) or self.index.search(
            self.encoder.vector(viewer.history), self.neighbor_count, viewer.user_row, viewer.erased
        )

    def question(self, viewer: Viewer, neighbors: Neighbors) -> Question:
        movies, stars, times, _ = viewer.history
        return Question(movies, self.encoder.weights(stars), times, self._is_active(viewer), *neighbors)

    def scores(self, viewer: Viewer, neighbors: Neighbors) -> Floats:
        return final_scores(self.signals, self.blend, self.question(viewer, neighbors))

    def contributions(self, viewer: Viewer, neighbors: Neighbors, movies: Rows) -> Floats:
        return contributions(self.ratings, self.signals, self.blend, self.question(viewer, neighbors), movies)

    def predict(self, viewer: Viewer, movies: Rows) -> Predictions:
        model, history = self.rating_model, viewer.history
        assert model is not None
        if viewer.unchanged:
            factors = model.users[viewer.user_row]
        else:
            factors = model.user_factors(history, self.encoder.vector(history))
        return Predictions(*model.predict(history, factors, self.neighbors(viewer), movies), np.ones(len(movies), bool))

    def precomputed(self, viewer: Viewer) -> Ranked | None:
        if self.stored_lists is None or viewer.user_row is None or not viewer.unchanged:
            return None
        if self._is_active(viewer) or (viewer.erased is not None and not self._stored_neighbors(viewer)):
            return None
        return Ranked(*self.stored_lists.row(viewer.user_row))

    def _is_active(self, viewer: Viewer) -> bool:
        return self.signals.follows.window > 0 and viewer.now - viewer.history.times.item(-1) < ACTIVE_SECONDS

    def _stored_neighbors(self, viewer: Viewer) -> Neighbors | None:
        if self.stored_neighbors is None or viewer.user_row is None or not viewer.unchanged:
            return None
        neighbors = Neighbors(*self.stored_neighbors.row(viewer.user_row))
        stale = viewer.erased is not None and viewer.erased[neighbors.users].any()
        return neighbors if len(neighbors.users) and not stale else None
