"""Why a movie is on a viewer's list. A movie is named as a reason only once the list has been made again without it."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Rows
from reelkin.base.selection import Ranked, highest
from reelkin.data.events import Kind
from reelkin.data.history import NO_HISTORY
from reelkin.data.scale import opinions
from reelkin.models.activity.trends import TREND
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.models.votes import add_votes
from reelkin.recommend.predict import predict

Rerank = Callable[[Viewer, Rows, int], Ranked]  # the same list for another history: without those rows, that deep

_REASONS = 3
_DISLIKED = 0.5  # an opinion below the middle of the scale
_TRIALS = 60  # lists made again for one request; fewer for a long history or a deep list
_TRIAL_WORK = 30_000  # movies, of the history and of the list, over all of them
_SUSPECTS = 500  # of a longer history, only the latest are tried
_DEEPER = 30
_CLEAR_FALL = 0.03  # of the score; less than this can swap two close movies, and explains nothing
_LEAST_LIKENESS = 0.1
_FEW_WATCHERS = 3


class Reason(StrEnum):
    HISTORY = "history"
    TRENDING = "trending"
    POPULAR = "popular"
    NEW = "new"


class Explanation(NamedTuple):
    predicted_rating: float | None  # None: the model holds only watches
    reason: Reason
    because: list[tuple[int, float]]  # (movie row, how far the score falls without it), largest first
    neighbors: int  # how many of the viewer's neighbors watched it


def explain(model: Model, viewer: Viewer, ranked: Ranked, offset: int, rerank: Rerank) -> list[Explanation]:
    """For the movies of `ranked` from `offset` on."""
    movies = ranked.movies[offset:]
    if not len(movies):
        return []
    ratings = [None] * len(movies) if model.data.scale is None else predict(model, viewer, movies).ratings.tolist()
    if not model.space.knows(viewer):
        return [Explanation(rating, _appeal(model, row), [], 0) for row, rating in zip(movies, ratings, strict=True)]

    trials, anyones = _Trials(viewer, ranked, rerank), None
    explanations = []
    for place, rating, suspects, neighbors in zip(
        range(offset, len(ranked.movies)), ratings, _suspects(model, viewer, movies), _watchers(model, viewer, movies),
        strict=True,
    ):  # fmt: skip
        because, reason = trials.confirmed(place, suspects), Reason.HISTORY
        if not because:
            anyones = anyones or rerank(Viewer(NO_HISTORY, viewer.now), viewer.history.movies, trials.depth)
            # What a newcomer would not get is there for the history as a whole.
            if ranked.movies[place] in anyones.movies[: place + _DEEPER]:
                reason = _appeal(model, ranked.movies[place])
        explanations.append(Explanation(rating, reason, because, neighbors))
    return explanations


class _Trials:
    """The list as it would be without some movies of the history."""

    def __init__(self, viewer: Viewer, ranked: Ranked, rerank: Rerank) -> None:
        self._viewer, self._ranked, self._rerank = viewer, ranked, rerank
        self.depth = len(ranked.movies) + _DEEPER
        self._most = min(_TRIALS, max(_TRIAL_WORK // (len(viewer.history.movies) + self.depth), _REASONS))
        self._made: dict[frozenset[int], Ranked] = {}

    def confirmed(self, place: int, suspects: list[int]) -> list[tuple[int, float]]:
        """Those without which the movie at `place` ranks lower: without each, and without all of them."""
        falls = [(row, fall) for row in suspects if (fall := self._fall(place, frozenset([row]))) > 0]
        falls.sort(key=lambda pair: -pair[1])
        together = len(falls) < 2 or self._fall(place, frozenset(row for row, _ in falls)) > 0
        return falls if together else falls[:1]

    def _fall(self, place: int, rows: frozenset[int]) -> float:
        """How far the movie's score falls. 0 if it holds its place, barely moves or was not tried."""
        if rows not in self._made:
            if len(self._made) >= self._most:
                return 0.0
            viewer, removed = self._viewer, np.fromiter(rows, np.int32)
            rest = viewer.history.keep(~np.isin(viewer.history.movies, removed))
            self._made[rows] = self._rerank(viewer._replace(history=rest, unchanged=False), removed, self.depth)
        movies, scores = self._made[rows]
        now = int(np.append(np.flatnonzero(movies == self._ranked.movies[place]), len(movies))[0])
        before = float(self._ranked.scores[place])
        fall = before - (float(scores[min(now, len(scores) - 1)]) if len(scores) else 0)
        return fall if now > place and fall > _CLEAR_FALL * before else 0.0


def _suspects(model: Model, viewer: Viewer, movies: Rows) -> list[list[int]]:
    """For each of `movies`, the most alike of those in the history that were not disliked. Recent ones count more."""
    history = viewer.history.keep(slice(-_SUSPECTS, None))
    liking = opinions(history.stars, history.kinds, *model.activity.tally.opinion_scale)
    kept = ~(liking < _DISLIKED) & (history.kinds != Kind.DISMISSED)
    weights = np.nan_to_num(liking, nan=0.7) * (1 + ~np.isnan(history.times) * 0.8 ** np.arange(len(liking))[::-1])
    rows = history.movies[kept]
    likeness = model.vectors(movies) @ model.vectors(rows).T
    likeness = np.where(likeness > _LEAST_LIKENESS, likeness * weights[kept], -np.inf).astype(np.float32)
    return [rows[highest(row, _REASONS)].tolist() for row in likeness]


def _watchers(model: Model, viewer: Viewer, movies: Rows) -> list[int]:
    users = model.space.neighbors(viewer).users
    counts, watches = np.zeros(len(model.data.movies), np.float32), model.audiences
    add_votes(watches.user_offsets, watches.movies, users, np.ones(len(users), np.float32), counts)
    return [int(counts[row]) if row < len(counts) else 0 for row in movies.tolist()]


def _appeal(model: Model, row: int) -> Reason:
    """What a movie has to offer anyone."""
    activity = model.activity
    if row >= len(activity.popular) or activity.popular[row] < _FEW_WATCHERS:
        return Reason.NEW
    return Reason.TRENDING if activity.signals.features[row, TREND] > 0.1 else Reason.POPULAR
