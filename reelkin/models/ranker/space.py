"""The default space: neighbors in a learned space, joined with signals about the movies."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows, SparseRows
from reelkin.base.errors import ModelError
from reelkin.base.handle import Handle, handle
from reelkin.base.kernels import brief_kernel
from reelkin.base.selection import ALL, Ranked, top
from reelkin.base.tags import stored
from reelkin.models.activity.activity import Activity
from reelkin.models.activity.trends import LIKING
from reelkin.models.config import RankerConfig
from reelkin.models.neighbors import Neighbors, VectorIndex
from reelkin.models.ranker.candidates import Candidates, Signals, first_pass
from reelkin.models.ranker.encoder import Encoder, Encoding, Query, encode
from reelkin.models.ranker.features import CONTEXT, FEATURES
from reelkin.models.ranker.scoring import Scored, Scorer, Scoring, best_candidates, score
from reelkin.models.ranker.signals.genres import Genres, bits_of, genre_factors
from reelkin.models.ranker.signals.item_weights import Bytes
from reelkin.models.ranker.signals.liking import liking_chances
from reelkin.models.ranker.signals.taste import Taste
from reelkin.models.rating_model import RatingModel
from reelkin.models.space import Viewer

_NO_LEVEL = 1e-3  # the highest score where there is no candidate
_USABLE = 0.5  # stored candidates serve a filter that leaves this share of the usual number


@stored("prepared")
class Prepared(NamedTuple):
    """What the build found for stored users, asked long after their last rating."""

    slots: Rows  # by user row: where in the rest, or -1
    neighbors: SparseRows
    movies: Rows  # with the next two, each user's `Candidates`, of one round or more
    evidence: Bytes
    steps: Floats


@stored("learned_space")
@dataclass(frozen=True)
class LearnedSpace:
    config: RankerConfig
    encoder: Encoder
    index: VectorIndex
    neighbor_count: int
    signals: Signals
    scorer: Scorer
    genre_names: tuple[str, ...]
    prepared: Prepared | None = None
    feature_names: tuple[str, ...] = (*FEATURES, *CONTEXT)  # that the blend's weights belong to

    def __post_init__(self) -> None:
        if self.feature_names != (*FEATURES, *CONTEXT):
            raise ModelError("the model was fitted on other features than this Reelkin has: build again")

    def with_neighbors(self, count: int) -> Self:
        return replace(self, neighbor_count=count, prepared=None)

    def with_taste(self, rating_model: RatingModel, activity: Activity) -> Self:
        taste = Taste.of(rating_model, activity.built_opinions())
        return replace(self, signals=self.signals._replace(taste=taste), prepared=None)

    def with_genres(self, genres: Mapping[int, tuple[str, ...]]) -> Self:
        """With those of movies that were added or edited, by row."""
        bits = {row: bits_of(names, self.genre_names) for row, names in genres.items()}
        return replace(self, scorer=self.scorer._replace(genres=self.scorer.genres.with_movies(bits))) if bits else self

    def neighbors(self, viewer: Viewer, query: Query | None = None) -> Neighbors:
        if (slot := self._slot(viewer)) >= 0:
            return self._stored_neighbors(slot)
        vector = (query or self.query(viewer)).vector
        return self.index.search(vector, self.neighbor_count, viewer.user_row, viewer.erased)

    def knows(self, viewer: Viewer) -> bool:
        """It takes a movie that the build saw watched, or one with genres."""
        places, bits = self.encoder.places, self.scorer.genres.bits
        for at in range(len(viewer.history.movies)):
            row = viewer.history.movies.item(at)
            if (row < len(places) and places.item(row) >= 0) or (row < len(bits) and bits.item(row)):
                return True
        return False

    def rank(self, viewer: Viewer, activity: Activity, count: int, allowed: Mask | None) -> Ranked:
        active, mask = self.is_active(viewer), ALL if allowed is None else allowed
        personal, candidates = None, None if active else self._stored_candidates(viewer, allowed)
        if candidates is None:
            personal, candidates = self.first_pass(viewer, active, mask)
        if count <= self.config.sure_candidates:
            movies, scores = best_candidates(
                self._scoring, activity.handle, candidates, *viewer.history, viewer.now, active, mask, count
            )
            if len(movies) == count:
                return Ranked(movies, scores)
        personal = self.first_pass(viewer, active, mask)[0] if personal is None else personal
        scored = self.score(viewer, activity, candidates, mask)
        taken = np.concatenate([viewer.history.movies, scored.input.movies])
        others = top(self._other_scores(viewer, activity, personal, scored), count, taken, allowed)
        movies, scores = np.append(scored.input.movies, others.movies), np.append(scored.scores, others.scores)
        order = np.argsort(-scores, kind="stable")[:count]
        return Ranked(movies[order], scores[order])

    def scores(self, viewer: Viewer, activity: Activity) -> Floats:
        personal, candidates = self.first_pass(viewer, self.is_active(viewer), ALL)
        scored = self.score(viewer, activity, candidates, ALL)
        scores = self._other_scores(viewer, activity, personal, scored)
        scores[scored.input.movies] = scored.scores
        return scores

    def query(self, viewer: Viewer) -> Query:
        history = viewer.history
        return encode(self._encoding, history.movies, history.stars, history.kinds)

    def is_active(self, viewer: Viewer) -> bool:
        """In the middle of a visit. Only a model of dated ratings knows what to make of that."""
        return (
            self.signals.next_item.window > 0
            and viewer.now - viewer.history.times.item(-1) < self.config.active_seconds
        )

    def locate(self, viewer: Viewer) -> tuple[Query, Neighbors]:
        query = self.query(viewer)
        return query, self.neighbors(viewer, query)

    def first_pass(
        self, viewer: Viewer, active: bool, allowed: Mask, located: tuple[Query, Neighbors] | None = None,
        rounds: int = 1,
    ) -> tuple[Floats, Candidates]:  # fmt: skip
        query, neighbors = located or self.locate(viewer)
        return first_pass(self._retrieval, query, *viewer.history, active, *neighbors, allowed, rounds)

    def score(self, viewer: Viewer, activity: Activity, candidates: Candidates, allowed: Mask) -> Scored:
        asking = *viewer.history, viewer.now, self.is_active(viewer)
        return score(self._scoring, activity.handle, candidates, *asking, allowed)

    def _other_scores(self, viewer: Viewer, activity: Activity, personal: Floats, scored: Scored) -> Floats:
        """For movies that are not candidates: below the sure ones, falling with the first pass and with dislike.

        One that nobody has watched scores 0.
        """
        config, live, rows = self.config, activity.signals, activity.watched
        first = live.priors[int(self.is_active(viewer))].copy()
        first[self.signals.rows] += personal
        best = np.sort(scored.scores)[-config.sure_candidates :]
        level, height = (best[0], np.median(first[scored.input.movies])) if len(best) else (_NO_LEVEL, first.max())
        gaps = np.copysign(np.sqrt(abs(height)), height) - np.copysign(np.sqrt(np.abs(first[rows])), first[rows])
        others = np.float32(0.99 * level) / np.square(np.square(1 + np.maximum(gaps, 0) + np.exp(np.minimum(gaps, 0))))
        others *= liking_chances(config, self.scorer.opinion_spread, live.features[rows, LIKING], np.zeros_like(others))
        if scored.genre_chances.any():
            factors = genre_factors(config, self.scorer.genres, scored.genre_chances, rows)
            others *= factors / factors.max()
        scores = np.zeros(len(first), np.float32)
        scores[rows] = others
        return scores

    @cached_property
    def _encoding(self) -> Encoding:
        return handle((self.config, self.encoder))

    @cached_property
    def _retrieval(self) -> Handle[tuple[RankerConfig, Signals, Genres]]:
        return handle((self.config, self.signals, self.scorer.genres))

    @cached_property
    def _scoring(self) -> Scoring:
        return handle((self.config, self.scorer))

    def _slot(self, viewer: Viewer) -> int:
        """Where the build put this viewer's answers, or -1 if it has none that still hold."""
        if self.prepared is None or viewer.user_row is None or not viewer.unchanged:
            return -1
        slot: int = self.prepared.slots.item(viewer.user_row)
        if slot >= 0 and viewer.erased is not None and viewer.erased[self._stored_neighbors(slot).users].any():
            return -1
        return slot

    def _stored_neighbors(self, slot: int) -> Neighbors:
        assert self.prepared is not None
        return Neighbors(*self.prepared.neighbors.row(slot))

    def _stored_candidates(self, viewer: Viewer, allowed: Mask | None) -> Candidates | None:
        prepared, slot = self.prepared, self._slot(viewer)
        if prepared is None or slot < 0:
            return None
        movies = prepared.movies[slot]
        if allowed is not None and _count_allowed(movies, allowed) < _USABLE * self.config.candidates:
            return None
        return Candidates(movies, prepared.evidence[slot], prepared.steps[slot])


@brief_kernel
def _count_allowed(movies: Rows, allowed: Mask) -> int:
    """Padding counts, since it shows that a first pass would find no more."""
    count = 0
    for movie in movies:
        count += movie < 0 or allowed[movie]
    return count
