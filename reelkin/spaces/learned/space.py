"""The default space: neighbors in a learned space, joined with signals about the movies."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reelkin.arrays import Floats, Rows, SparseRows, kernel
from reelkin.neighbors import Neighbors, VectorIndex
from reelkin.spaces.base import Predictions, Ranked, Viewer
from reelkin.spaces.learned.blend import Blend, first_pass_odds
from reelkin.spaces.learned.encoder import Encoder
from reelkin.spaces.learned.factors import RatingModel
from reelkin.spaces.learned.signals import Signals, Survey


@dataclass(frozen=True)
class LearnedSpace:
    encoder: Encoder
    index: VectorIndex
    neighbor_count: int
    signals: Signals
    blend: Blend | None = None  # None: the first pass alone orders a list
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

    def survey(self, viewer: Viewer, neighbors: Neighbors) -> Survey:
        return self.signals.survey(viewer, self.encoder.weights(viewer.history.stars), neighbors)

    def scores(self, viewer: Viewer, neighbors: Neighbors) -> Floats:
        """The shortlist scores above 0, by the blend. Other movies score below, in the order of the first pass."""
        survey = self.survey(viewer, neighbors)
        blended = self._blended(survey, self.signals.evidence(survey), survey.shortlist)
        scores = _below_zero(survey.scores)
        scores.put(survey.shortlist, blended)
        return scores

    def contributions(self, viewer: Viewer, neighbors: Neighbors, movies: Rows) -> Floats:
        """How far each score falls when one movie's links, and the votes that it brought, are taken away."""
        survey = self.survey(viewer, neighbors)
        terms = self.signals.terms(survey, movies)
        first = survey.scores[movies]
        falls = _below_zero(first) - _below_zero((first - terms[:, 0]).ravel()).reshape(len(terms), -1)
        asked, listed = np.nonzero(movies[:, None] == survey.shortlist)
        evidence = self.signals.evidence(survey)[:, listed]
        # The whole evidence, then the evidence less each movie's terms, side by side.
        variants = np.concatenate([evidence[None], evidence - terms[:, :, asked]])
        side_by_side = variants.transpose(1, 0, 2).reshape(len(evidence), -1)
        blended = self._blended(survey, np.ascontiguousarray(side_by_side), np.tile(movies[asked], len(variants)))
        blended = blended.reshape(len(variants), -1)
        falls[:, asked] = blended[0] - blended[1:]
        return np.ascontiguousarray(falls.T)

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
        if self.signals.is_active(viewer) or (viewer.erased is not None and not self._stored_neighbors(viewer)):
            return None
        return Ranked(*self.stored_lists.row(viewer.user_row))

    def _stored_neighbors(self, viewer: Viewer) -> Neighbors | None:
        if self.stored_neighbors is None or viewer.user_row is None or not viewer.unchanged:
            return None
        neighbors = Neighbors(*self.stored_neighbors.row(viewer.user_row))
        stale = viewer.erased is not None and viewer.erased[neighbors.users].any()
        return neighbors if len(neighbors.users) and not stale else None

    def _blended(self, survey: Survey, evidence: Floats, targets: Rows) -> Floats:
        features = self.signals.features(evidence, targets)
        if self.blend is None:
            return _chances(first_pass_odds(features))
        return _chances(self.blend.log_odds(features, self.signals.context(survey)))


@kernel
def _chances(log_odds: Floats) -> Floats:
    """log(1 + odds): close to the chance of a watch where that is small, and never flat."""
    chances = np.empty_like(log_odds)
    for at in range(len(log_odds)):
        chances[at] = max(log_odds[at], 0) + np.log1p(np.exp(-min(abs(log_odds[at]), 60)))
    return chances


@kernel
def _below_zero(first_pass: Floats) -> Floats:
    """A smooth, rising map that is the same for every viewer, so that their scores compare."""
    scores, one = np.empty_like(first_pass), np.float32(1)
    for at in range(len(scores)):
        scores[at] = min(first_pass[at], np.float32(0)) - one / (one + max(first_pass[at], np.float32(0)))
    return scores
