"""Why a movie is on a viewer's list. A reason is given only if it is both true and believable."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Rows
from reelkin.base.selection import top
from reelkin.catalog.filters import Visible, is_visible
from reelkin.catalog.live import LiveCatalog
from reelkin.models.activity.trends import TREND
from reelkin.models.model import Model
from reelkin.models.space import Viewer
from reelkin.models.votes import add_votes
from reelkin.recommend.picks import Picks
from reelkin.recommend.predict import Rater
from reelkin.recommend.similar import most_related
from reelkin.recommend.tastes import Likes, Taste, value_of

Rerank = Callable[[Viewer, int], Picks]  # the same list for another history, that deep

_REASONS = 3
_TRIALS = 12  # lists made again for one request; fewer for a long history or a deep list
_TRIAL_WORK = 4_000  # movies, of the history and of the list, over all of them
_TRIED = 50  # places of a page for which a like is sought
_DEEPER = 10
_CLEAR_FALL = 0.03  # of the score; less than this can swap two close movies, and explains nothing
_NEARLY = 30  # places by which a newcomer's list may have a movie lower, for it to be there for anyone
_FEW_WATCHERS = 3
_BONDS = ("series", "directors", "director")  # sharing one of these with a single like is a reason


class Reason(StrEnum):
    HISTORY = "history"
    TASTE = "taste"
    NEIGHBORS = "neighbors"
    TRENDING = "trending"
    POPULAR = "popular"
    NEW = "new"


class Explanation(NamedTuple):
    predicted_rating: float | None  # None: the model holds only watches
    neighbors: int  # how many of the viewer's neighbors watched it
    reason: Reason | None = None
    because: Sequence[tuple[int, float]] = ()  # (movie row, how far the score falls without it), largest first
    taste: tuple[str, str] | None = None  # an attribute, and its value that the viewer favors


class Explainer(NamedTuple):
    model: Model
    catalog: LiveCatalog
    viewer: Viewer
    rater: Rater
    likes: Likes  # those that may be named
    tastes: Sequence[Taste]
    visible: Visible

    def known(
        self, page: Picks, reason: Reason | int | None, taste: tuple[str, str] | None = None
    ) -> list[Explanation]:
        """With one reason for all: a kind, or the row of the movie that they are like."""
        facts = self._facts(page.movies)
        if not isinstance(reason, int):
            return [one._replace(reason=reason, taste=taste) for one in facts]
        is_shown = self.catalog.is_shown(reason)
        return [
            one._replace(reason=Reason.HISTORY, because=[(reason, score)]) if score > 0 and is_shown else one
            for one, score in zip(facts, page.scores.tolist(), strict=True)
        ]

    def personal(self, picks: Picks, offset: int, rerank: Rerank | None) -> list[Explanation]:
        """For the movies from `offset` on. A like is named if it is plainly related to the movie, and the list, made
        again without it, has that movie lower. With no `rerank`, none is.
        """
        movies = picks.movies[offset:].tolist()
        causes: list[list[tuple[int, float]]] = [[] for _ in movies]
        if rerank is not None:
            suspects = [most_related(self.model, movie, self.likes.movies, _REASONS) for movie in movies[:_TRIED]]
            causes[:_TRIED] = _Trials(self.viewer, picks, rerank).confirmed(suspects, offset)
        anyones = top(self.model.activity.trending, offset + len(movies) + _NEARLY, self.viewer.history.movies).movies
        explanations, counts = [], self._counts()
        for movie, facts, because in zip(movies, self._facts(picks.movies[offset:]), causes, strict=True):
            if because:
                explanations.append(facts._replace(reason=Reason.HISTORY, because=because))
            elif counts is not None and (taste := self._taste(movie, counts)):
                explanations.append(facts._replace(reason=Reason.TASTE, taste=taste))
            else:
                explanations.append(facts._replace(reason=self._appeal(movie, facts, movie in anyones)))
        return explanations

    def _facts(self, movies: Rows) -> list[Explanation]:
        model, viewer, watchers = self.model, self.viewer, np.zeros(self.model.movie_count + 1, np.float32)
        ratings = [None] * len(movies) if model.data.scale is None else self.rater(movies).tolist()
        if model.space.knows(viewer):
            users, watches = model.space.neighbors(viewer).users, model.audiences
            add_votes(watches.user_offsets, watches.movies, users, np.ones(len(users), np.float32), watchers)
        return list(map(Explanation, ratings, map(int, watchers.take(movies, mode="clip"))))

    def _counts(self) -> Floats | None:
        """By code, how many likes have it."""
        details, likes = self.model.details, self.likes.movies
        return None if details is None else details.profile(likes, np.ones(len(likes), np.float32), counted=True).sums

    def _taste(self, movie: int, counts: Floats) -> tuple[str, str] | None:
        """A bond of the movie with one of the likes, or else a value of it that the viewer clearly favors."""
        details = self.model.details
        assert details is not None
        own = details.vector(movie)[0]
        shared = own[counts.take(own) > 0].tolist()
        bonds = [code for code in shared if details.attribute(code) in _BONDS]
        for code in bonds + [taste.code for taste in self.tastes if taste.odds > 0 and taste.code in shared]:
            name = details.attribute(code)
            if is_visible(name, self.visible) and (value := value_of(details, self.catalog, code)):
                return name, value
        return None

    def _appeal(self, row: int, facts: Explanation, anyone_gets_it: bool) -> Reason | None:
        """What a movie has to offer, short of a bond with the history."""
        activity, content = self.model.activity, self.model.content
        if row >= len(activity.popular) or activity.popular[row] < _FEW_WATCHERS:
            is_new = row >= len(self.model.data.movies) or (content is not None and row in content.new)
            return Reason.NEW if is_new else None
        if anyone_gets_it:
            return Reason.TRENDING if activity.features[row, TREND] > 0.1 else Reason.POPULAR
        return Reason.NEIGHBORS if facts.neighbors >= 2 else None


class _Trials:
    """The list as it would be without some movies of the history."""

    def __init__(self, viewer: Viewer, picks: Picks, rerank: Rerank) -> None:
        self._viewer, self._picks, self._rerank = viewer, picks, rerank
        self._depth = len(picks.movies) + _DEEPER
        self._most = min(_TRIALS, max(_TRIAL_WORK // (len(viewer.history.movies) + self._depth), _REASONS))
        self._made: dict[frozenset[int], Picks] = {}

    def confirmed(self, suspects: list[list[int]], offset: int) -> list[list[tuple[int, float]]]:
        """For the movies from `offset` on, the suspects without which each ranks lower: without each, and without all.

        Every movie's first suspect is tried before anyone's second.
        """
        causes: list[list[tuple[int, float]]] = [[] for _ in suspects]
        for turn in range(_REASONS):
            for place, (own, found) in enumerate(zip(suspects, causes, strict=True), offset):
                if turn < len(own) and (fall := self._fall(place, frozenset([own[turn]]))) > 0:
                    found.append((own[turn], fall))
        for place, found in enumerate(causes, offset):
            found.sort(key=lambda pair: -pair[1])
            if len(found) > 1 and not self._fall(place, frozenset(row for row, _ in found)):
                del found[1:]
        return causes

    def _fall(self, place: int, rows: frozenset[int]) -> float:
        """How far the movie's score falls. 0 if it holds its place, barely moves or was not tried."""
        if rows not in self._made:
            if len(self._made) >= self._most:
                return 0.0
            viewer = self._viewer
            rest = viewer.history.keep((viewer.history.movies != np.array([*rows])[:, None]).all(axis=0))
            self._made[rows] = self._rerank(viewer._replace(history=rest, unchanged=False), self._depth)
        movies, scores, _ = self._made[rows]
        now = [*movies.tolist(), movie := self._picks.movies.item(place)].index(movie)
        before = float(self._picks.scores[place])
        fall = before - (float(scores[min(now, len(scores) - 1)]) if len(scores) else 0)
        return fall if now > place and fall > _CLEAR_FALL * before else 0.0
